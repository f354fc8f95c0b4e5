//! Text for the user's eyes. Much of it comes from files, models and servers, which must not drive the terminal.

use std::io::Write;

/// `text` with each control character but tabs and line ends written as in JSON, so that JSON keeps its meaning.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (offset, letter) in text.char_indices() {
        let is_layout = matches!(letter, '\t' | '\n') || text[offset..].starts_with("\r\n");
        if letter.is_control() && !is_layout {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown
}

#[doc(hidden)]
pub fn say_line(line: &str) {
    let _ = std::io::stderr().write_all((harmless(line) + "\n").as_bytes());
}

/// Writes a line to standard error. `eprintln!` panics when that is closed or full, and a lost message must not end a
/// run or change its exit code.
#[macro_export]
macro_rules! say {
    ($($message:tt)+) => {
        $crate::say_line(&format!($($message)+))
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_are_spelt_out_and_layout_stays() {
        assert_eq!(harmless("a\x1b[2J\u{9b}\rb\té\r\n"), "a\\u001b[2J\\u009b\\u000db\té\r\n");
    }
}
