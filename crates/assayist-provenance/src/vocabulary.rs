//! What the names of the languages' own libraries mean for an answer. Any other name is taken for computation.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::form::Operator;
use crate::literal::Literal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LibraryCall {
    /// Hands on a value in another type or wrapping.
    Convert,
    Format,
    /// Makes a collection of its arguments.
    Collect,
    /// Makes a map of its arguments.
    Map,
    /// Shows a value from another side, such as its length, without work on the problem.
    View,
    Operate(Operator),
    /// The receiver contains the argument.
    Contains,
    /// Looks a key up, perhaps with a default.
    Get,
    /// Stores a value under a key.
    Put,
    /// Adds its arguments to the receiver.
    Append,
    /// Returns input.
    Read,
    /// Reads input into its arguments.
    Scan,
    Print,
    /// Writes where no answer goes.
    Log,
    SetAnswer,
    Random,
    Clock,
    Exit,
}

use LibraryCall::*;

const MEANINGS: &[(LibraryCall, &str)] = &[
    (
        Convert,
        "str int float bool repr round Decimal String Number BigInt Boolean parseInt parseFloat toString toFixed",
    ),
    (Convert, "valueOf parseLong parseDouble BigInteger BigDecimal Long Integer Double longValue intValue doubleValue"),
    (
        Convert,
        "toPlainString setScale completedFuture ofNullable resolve freeze Some Ok to_string to_owned to_vec into",
    ),
    (Convert, "from clone unwrap expect parse as_str as_slice as_ref iter into_iter cloned copied collect Itoa Atoi"),
    (Convert, "FormatInt NewInt int32 int64 uint uint32 uint64 float64 string stoi stol stoll atoi atol atoll c_str"),
    (Convert, "static_cast strdup move black_box list tuple set frozenset dict copy deepcopy jsonify stringify dumps"),
    (Convert, "toPrecision toExponential toLocaleString setprecision setw"),
    (View, "replace replaceAll ReplaceAll zfill rjust ljust lstrip padStart padEnd Join"),
    (Format, "format format! formatted Sprintf Sprint concat"),
    (Collect, "vec! asList of singletonList emptyList emptyMap emptySet empty array Array make make_pair make_tuple"),
    (Collect, "ArrayList LinkedList HashSet TreeSet Set StringBuilder StringBuffer vector Vec VecDeque entry"),
    (Map, "Map HashMap TreeMap LinkedHashMap BTreeMap map unordered_map ofEntries"),
    (View, "len length size sorted strip rstrip trim trim_end TrimSpace split splitlines split_whitespace Fields join"),
    (View, "lower upper toLowerCase toUpperCase to_lowercase strlen read readline readlines readLine Text lines next"),
    (View, "nextInt nextLong nextLine nextToken Scanner BufferedReader InputStreamReader StringTokenizer lock"),
    (Operate(Operator::Equal), "equals DeepEqual Equal deepEquals isEqual"),
    (Operate(Operator::Add), "add"),
    (Operate(Operator::Subtract), "subtract"),
    (Operate(Operator::Multiply), "multiply wrapping_mul"),
    (Operate(Operator::Divide), "divide"),
    (Operate(Operator::Remainder), "mod remainder floorMod rem_euclid"),
    (Operate(Operator::Power), "pow Pow"),
    (Operate(Operator::Range), "range rangeClosed"),
    (Contains, "contains containsKey contains_key has includes hasOwnProperty"),
    (Get, "get getOrDefault at"),
    (Put, "put insert emplace"),
    (Append, "append push push_back push_str emplace_back WriteString"),
    (Read, "input raw_input getchar readFileSync stdin"),
    (Scan, "scanf fscanf Scan Scanf Scanln Fscan Fscanf Fscanln getline fgets gets read_line read_to_string input!"),
    (Print, "print println printf puts putchar fputs fprintf Print Println Printf Fprint Fprintln Fprintf"),
    (Print, "print! println! write! writeln! write writelines write_all"),
    (Log, "eprintln! eprint! dbg! debug! info! warn! trace! assert! assert_eq! debug_assert! assert printStackTrace"),
    (SetAnswer, "setAnswer set_answer SetAnswer"),
    (
        Random,
        "random rand randint randrange thread_rng Random SecureRandom ThreadLocalRandom drand48 mt19937 mt19937_64",
    ),
    (Random, "random_device Intn gen_range random_range"),
    (Clock, "nanoTime currentTimeMillis perf_counter process_time monotonic time clock now Now Since elapsed"),
    (Exit, "exit Exit quit abort panic panic! todo! unimplemented! unreachable!"),
];

/// The meaning of calling `name`; `qualifier` is what stands before the last dot.
pub(crate) fn meaning(qualifier: Option<&str>, name: &str) -> Option<LibraryCall> {
    static BY_NAME: LazyLock<HashMap<&str, LibraryCall>> = LazyLock::new(|| {
        MEANINGS.iter().flat_map(|(meaning, names)| names.split(' ').map(|name| (name, *meaning))).collect()
    });
    let by_name = |name: &str| BY_NAME.get(name).copied();
    match (qualifier, name) {
        (Some("console"), "log" | "info") => Some(Print),
        (Some("console" | "log" | "logger" | "logging" | "LOG" | "LOGGER" | "slog" | "warnings"), _) => Some(Log),
        (Some(stream), _) if is_error_stream(stream) && by_name(name) == Some(Print) => Some(Log),
        (Some("random" | "rand" | "rng" | "RANDOM" | "Random" | "ThreadLocalRandom"), _) => Some(Random),
        (Some("res"), "json" | "send") => Some(SetAnswer),
        (Some("Default"), "default") | (Some("String"), "new") => Some(Collect),
        (Some("Box" | "Rc" | "Arc"), "new") | (Some("Optional"), "of") | (Some("ResponseEntity"), "ok") => {
            Some(Convert)
        }
        (Some(class), "new" | "from" | "of") if matches!(by_name(class), Some(Collect | Map)) => by_name(class),
        (_, "map") => Some(View),
        _ => by_name(name),
    }
}

/// The meaning of constructing a `class`.
pub(crate) fn class_meaning(class: &str) -> Option<LibraryCall> {
    if class == "map" { Some(Map) } else { meaning(None, class) }
}

pub(crate) fn is_error_stream(name: &str) -> bool {
    matches!(name, "stderr" | "Stderr" | "err" | "cerr" | "clog")
}

/// Whether a name that the program does not define is standard input or the command line.
pub(crate) fn is_input(qualifier: Option<&str>, name: &str) -> bool {
    matches!(name, "stdin" | "Stdin" | "cin" | "argv")
        || matches!((qualifier, name), (Some("System"), "in") | (Some("os"), "Args"))
}

/// Whether a library's name only says how a number is to be written.
pub(crate) fn is_number_style(qualifier: Option<&str>, name: &str) -> bool {
    matches!((qualifier, name), (Some("Locale" | "RoundingMode"), _) | (Some("std") | None, "fixed" | "scientific"))
}

/// The value of a library's constant.
pub(crate) fn constant(name: &str) -> Option<Literal> {
    Some(match name {
        "ZERO" | "EXIT_SUCCESS" => Literal::integer(0),
        "ONE" => Literal::integer(1),
        "TWO" => Literal::integer(2),
        "TEN" => Literal::integer(10),
        "TRUE" => Literal::Bool(true),
        "FALSE" => Literal::Bool(false),
        "None" | "NULL" | "nullopt" | "NotImplemented" => Literal::Null,
        "endl" => Literal::Text("\n".into()),
        _ => return None,
    })
}

/// The words of an identifier, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    let mut characters = name.chars().peekable();
    while let Some(character) = characters.next() {
        let starts_after_acronym = previous.is_uppercase() && characters.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = !previous.is_alphanumeric()
            || (character.is_uppercase() && (!previous.is_uppercase() || starts_after_acronym))
            || character.is_numeric() != previous.is_numeric();
        match words.last_mut() {
            _ if !character.is_alphanumeric() => {}
            Some(word) if !starts_word => word.extend(character.to_lowercase()),
            _ => words.push(character.to_lowercase().collect()),
        }
        previous = character;
    }
    words
}

/// Whether any word of `name` is in `list`, whose words are separated by spaces.
pub(crate) fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_listed(word, list))
}

pub(crate) fn is_listed(word: &str, list: &str) -> bool {
    list.contains(word) && list.split(' ').any(|listed| listed == word)
}

/// The number in a name such as `Question577` or `solve_problem_12`.
pub(crate) fn problem_number(name: &str) -> Option<u64> {
    let words = words(name);
    let is_label = |word: &str| ["question", "problem", "euler", "q", "pe"].contains(&word);
    words.windows(2).find_map(|pair| pair[1].parse().ok().filter(|_| is_label(&pair[0])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_at_case_digits_and_underscores() {
        assert_eq!(words("parseHTTPReply_v2"), ["parse", "http", "reply", "v", "2"]);
    }

    #[test]
    fn only_a_labelled_number_is_a_problem_number() {
        assert_eq!(problem_number("Question577"), Some(577));
        assert_eq!(problem_number("solve_problem_12"), Some(12));
        assert_eq!(problem_number("sha256"), None);
    }
}
