//! `eprint!` and `eprintln!` for the whole crate. The standard ones panic when standard error is closed or full, and a
//! lost message must not end a run or change its exit code.

macro_rules! eprint {
    ($($message:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!($($message)*));
    }};
}

macro_rules! eprintln {
    ($($message:tt)+) => {
        eprint!("{}\n", format_args!($($message)+))
    };
}
