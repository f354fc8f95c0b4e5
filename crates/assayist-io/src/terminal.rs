//! Messages for the user, on standard error.

/// Writes a line to standard error. `eprintln!` panics when that is closed or full, and a lost message must not end a
/// run or change its exit code.
#[macro_export]
macro_rules! say {
    ($($message:tt)+) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($message)+)));
    }};
}
