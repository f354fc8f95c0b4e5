// The start of the module that holds a task's tests.

macro_rules! assert_of_tests {
    ($condition:expr $(, $($message:tt)*)?) => {
        if !$condition {
            fail_test(format!("assert!({})", stringify!($condition)).replace('\n', " "))
        }
    };
}

macro_rules! assert_eq_of_tests {
    ($actual:expr, $expected:expr $(, $($message:tt)*)?) => {
        match (&$actual, &$expected) {
            (actual, expected) => {
                note_type(std::any::type_name_of_val(actual));
                note_type(std::any::type_name_of_val(expected));
                if !(*actual == *expected) {
                    fail_test(format!("{}\n{:?}\n{:?}", stringify!($actual).replace('\n', " "), expected, actual))
                }
            }
        }
    };
}

fn note_type(name: &str) {
    let mut file = std::fs::OpenOptions::new().create(true).append(true).open("types").unwrap();
    std::io::Write::write_all(&mut file, format!("{name}\n").as_bytes()).unwrap();
}

fn fail_test(report: String) {
    let _ = std::fs::write("failure", report);
    std::process::exit(1)
}

pub fn run_tests() {
    let token = std::fs::read("token").unwrap();
    std::fs::remove_file("token").unwrap();
    if std::process::Termination::report(main_of_tests()) != std::process::ExitCode::SUCCESS {
        fail_test("the tests returned a failure code".to_owned());
    }
    std::fs::write("proof", token).unwrap();
}
