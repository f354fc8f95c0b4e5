//! Values that stand in the code, and what their look says about them.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Literal {
    Null,
    Bool(bool),
    /// In decimal, without separators or a type suffix.
    Number(String),
    Text(String),
    List(Vec<Literal>),
}

/// Primes that problems name as a modulus, and numbers that programmers use for infinity.
const CONVENTIONAL: &[i128] = &[998_244_353, 1_000_000_007, 1_000_000_009, 100_000_007, 1_000_003, 0x3f3f_3f3f];

impl Literal {
    pub fn integer(value: i128) -> Self {
        Self::Number(value.to_string())
    }

    /// Reads a number as any of the languages writes it.
    pub fn parse_number(source: &str) -> Option<Self> {
        let plain: String = source.chars().filter(|c| !matches!(c, '_' | '\'')).collect();
        let plain = plain.to_ascii_lowercase();
        for (prefix, radix) in [("0x", 16), ("0b", 2), ("0o", 8)] {
            if let Some(digits) = plain.strip_prefix(prefix) {
                let end = digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len());
                return i128::from_str_radix(&digits[..end], radix).ok().map(Self::integer);
            }
        }
        let end = plain.find(|c: char| !(c.is_ascii_digit() || ".e+-".contains(c))).unwrap_or(plain.len());
        let digits = &plain[..end];
        let value: f64 = digits.parse().ok()?;
        let is_whole_power = digits.contains('e') && value.fract() == 0.0 && value.abs() < 1e22;
        Some(if is_whole_power { Self::integer(value as i128) } else { Self::Number(digits.to_owned()) })
    }

    pub fn as_integer(&self) -> Option<i128> {
        let Self::Number(digits) = self else { return None };
        digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
    }

    pub fn as_float(&self) -> Option<f64> {
        let Self::Number(digits) = self else { return None };
        digits.parse().ok()
    }

    pub fn is_zero(&self) -> bool {
        self.as_float() == Some(0.0)
    }

    /// The scalars in it, in order.
    pub fn atoms(&self) -> Vec<&Self> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::atoms).collect(),
            scalar => vec![scalar],
        }
    }

    /// Roughly the memory that it takes, in items.
    pub fn weight(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::weight).sum::<usize>(),
            Self::Text(text) | Self::Number(text) => 1 + text.len() / 32,
            Self::Null | Self::Bool(_) => 1,
        }
    }

    /// Whether it is what code returns for "nothing", "no" or "yes", and so tells nothing about a problem.
    pub fn is_trivial(&self) -> bool {
        match self {
            Self::Null | Self::Bool(_) => true,
            Self::Number(_) => self.as_float().is_some_and(|value| [-1.0, 0.0, 1.0].contains(&value)),
            Self::Text(text) => ["", "0", "1", "-1"].contains(&text.trim()) || self.is_yes_or_no(),
            Self::List(items) => items.len() <= 2 && items.iter().all(Self::is_trivial),
        }
    }

    pub fn is_yes_or_no(&self) -> bool {
        match self {
            Self::Bool(_) => true,
            Self::Text(text) => {
                ["yes", "no", "true", "false"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
            }
            _ => false,
        }
    }

    /// Whether it has the many irregular digits of a result, which no limit, modulus or sentinel has.
    pub fn looks_like_a_result(&self) -> bool {
        let (Self::Number(text) | Self::Text(text)) = self else { return false };
        let text = text.trim().trim_start_matches('-');
        if !text.chars().all(|c| c.is_ascii_digit() || ".,/".contains(c)) {
            return false;
        }
        let digits: Vec<char> = text.trim_matches(['0', '.']).chars().filter(char::is_ascii_digit).collect();
        let changes = digits.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let is_limit = |value: i128| {
            CONVENTIONAL.contains(&value) || (0..=1).any(|step| (value.unsigned_abs() + step).is_power_of_two())
        };
        digits.len() >= 5 && changes >= 3 && !text.parse().is_ok_and(is_limit)
    }

    pub fn is_modulus(&self) -> bool {
        self.as_integer().is_some_and(|value| CONVENTIONAL.contains(&value))
    }
}

/// As a program would print it.
impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(value) => value.fmt(out),
            Self::Number(text) | Self::Text(text) => out.write_str(text),
            Self::List(items) => {
                write!(out, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_lose_their_spelling() {
        for (source, plain) in [
            ("1_000L", "1000"),
            ("0xFFu8", "255"),
            ("1e9", "1000000000"),
            ("1'024ULL", "1024"),
            ("2.50f", "2.50"),
            ("7usize", "7"),
        ] {
            assert_eq!(Literal::parse_number(source), Some(Literal::Number(plain.into())), "{source}");
        }
    }

    #[test]
    fn limits_and_moduli_do_not_look_like_results() {
        let looks = |text: &str| Literal::Number(text.into()).looks_like_a_result();
        assert!(["233168", "0.5731441", "-59231"].into_iter().all(looks));
        assert!(!["1000000007", "2147483647", "999999999", "1000000", "65536", "42"].into_iter().any(looks));
    }
}
