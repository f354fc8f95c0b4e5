//! Text as LaTeX that any engine compiles and prints as it was written, with no package for fonts or languages.

use crate::drawing::code_point;
use crate::render::text::printable;

/// Letters up to U+017F that LaTeX's default font encoding cannot build.
const BEYOND_THE_FONT: &str = "ÐðÞþĄąĘęĮįŲųĐđĦħĸĿŀŉŊŋŦŧſ";
/// From α to ω.
const GREEK: [&str; 25] = [
    r"\alpha",
    r"\beta",
    r"\gamma",
    r"\delta",
    r"\varepsilon",
    r"\zeta",
    r"\eta",
    r"\theta",
    r"\iota",
    r"\kappa",
    r"\lambda",
    r"\mu",
    r"\nu",
    r"\xi",
    "o",
    r"\pi",
    r"\rho",
    r"\varsigma",
    r"\sigma",
    r"\tau",
    r"\upsilon",
    r"\varphi",
    r"\chi",
    r"\psi",
    r"\omega",
];

/// `None` for a character that cannot be shown.
fn written(letter: char) -> Option<String> {
    let command = match letter {
        '\\' => r"\textbackslash{}",
        '~' => r"\textasciitilde{}",
        '^' => r"\textasciicircum{}",
        '`' => r"\textasciigrave{}",
        '"' => r"\texttt{\char34}",
        '–' => "--",
        '—' => "---",
        '−' => "$-$",
        '→' => r"$\rightarrow$",
        '↓' => r"$\downarrow$",
        '↑' => r"$\uparrow$",
        '†' => r"$^\dagger$",
        '×' => r"$\times$",
        '·' => r"$\cdot$",
        '±' => r"$\pm$",
        '≤' => r"$\leq$",
        '≥' => r"$\geq$",
        'Δ' => r"$\Delta$",
        'α'..='ω' => return Some(format!("${}$", GREEK[letter as usize - 'α' as usize])),
        '<' | '>' | '|' => return Some(format!("${letter}$")),
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => return Some(format!("\\{letter}")),
        // At the start of a row, these would be read as options of the line break before it.
        '[' | ']' | '*' => return Some(format!("{{{letter}}}")),
        '÷' => return None,
        ' '..='~' | 'À'..='ſ' | '‘' | '’' | '“' | '”' | '…' => {
            return (!BEYOND_THE_FONT.contains(letter)).then(|| letter.into());
        }
        _ => return None,
    };
    Some(command.to_owned())
}

/// A control character counts as shown, since it becomes a space.
pub fn shows(letter: char) -> bool {
    letter.is_control() || written(letter).is_some()
}

/// Each character's LaTeX.
pub fn letters(text: &str) -> Vec<String> {
    let mut previous = ' ';
    let write = |letter: char| match (std::mem::replace(&mut previous, letter), letter) {
        (' ' | '(', '-') => "$-$".to_owned(),
        // TeX would join these pairs into dashes and quotation marks.
        ('-' | '–', '-' | '–') | ('\'', '\'') | (',', ',') => {
            format!("{{}}{}", written(letter).unwrap_or_default())
        }
        _ => written(letter).unwrap_or_else(|| escape(&code_point(letter))),
    };
    printable(text).chars().map(write).collect()
}

pub fn escape(text: &str) -> String {
    letters(text).concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_neither_joined_nor_lost() {
        assert_eq!(escape("org--zéphyr-β"), r"org-{}-zéphyr-$\beta$");
        assert_eq!(escape("模ą"), "{[}U+6A21{]}{[}U+0105{]}");
        assert_eq!(escape("-1.5 (-2.0 to +1.0)"), "$-$1.5 ($-$2.0 to +1.0)");
    }
}
