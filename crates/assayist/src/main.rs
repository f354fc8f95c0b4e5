fn main() -> std::process::ExitCode {
    assayist::cli_main()
}
