//! Python's `repr` of plain data, which some training sets store in place of JSON, spelt as JSON.

use std::iter::Peekable;
use std::str::Chars;

/// `None` for text with a name or an unclosed string in it. Whether the result is well formed is not checked.
pub fn as_json(literal: &str) -> Option<String> {
    let (mut json, mut letters) = (String::with_capacity(literal.len()), literal.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\'' | '"' => json += &serde_json::to_string(&string(letter, &mut letters)?).ok()?,
            '(' => json.push('['),
            ')' | ']' | '}' => {
                json.truncate(json.trim_end_matches(',').len());
                json.push(if letter == '}' { '}' } else { ']' });
            }
            '[' | '{' | ',' | ':' => json.push(letter),
            _ if letter.is_whitespace() => {}
            _ => {
                let rest =
                    std::iter::from_fn(|| letters.next_if(|next| next.is_alphanumeric() || "+-._".contains(*next)));
                let word: String = std::iter::once(letter).chain(rest).collect();
                let value = scalar(&word)?;
                // JSON's keys are text.
                json += &if letters.peek() == Some(&':') { format!("\"{value}\"") } else { value.to_owned() };
            }
        }
    }
    Some(json)
}

fn scalar(word: &str) -> Option<&str> {
    match word {
        "True" => Some("true"),
        "False" => Some("false"),
        "None" => Some("null"),
        "nan" => Some("NaN"),
        "inf" => Some("Infinity"),
        "-inf" => Some("-Infinity"),
        _ => word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()).then_some(word),
    }
}

fn string(quote: char, letters: &mut Peekable<Chars>) -> Option<String> {
    let mut text = String::new();
    loop {
        match letters.next()? {
            letter if letter == quote => return Some(text),
            '\\' => match letters.next()? {
                'n' => text.push('\n'),
                'r' => text.push('\r'),
                't' => text.push('\t'),
                'x' => text.push(code_point(2, letters)?),
                'u' => text.push(code_point(4, letters)?),
                'U' => text.push(code_point(8, letters)?),
                plain @ ('\\' | '\'' | '"') => text.push(plain),
                // `repr` writes no other escape, and a guess could change a test.
                _ => return None,
            },
            letter => text.push(letter),
        }
    }
}

fn code_point(digits: usize, letters: &mut Peekable<Chars>) -> Option<char> {
    char::from_u32(u32::from_str_radix(&letters.take(digits).collect::<String>(), 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_repr_writes_is_read_and_code_is_not() {
        let literal = r#"{'a': (1,), -2: [True, None, -inf, 1e-07], "it's": 'x\n\'\x1b\u00e9 (None,)'}"#;
        let json = r#"{"a":[1],"-2":[true,null,-Infinity,1e-07],"it's":"x\n'\u001bé (None,)"}"#;
        assert_eq!(as_json(literal).unwrap(), json);
        assert_eq!(["{'a': f(1)}", "['open", "['\\"].map(as_json), [None, None, None]);
    }
}
