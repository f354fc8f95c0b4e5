//! The one font: what it can show, and how wide text is in it. A PDF holds the part of it that it uses, as publishers
//! require. It is about as wide as Arial, which stands in where an SVG's reader lacks it.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub use dejavu::sans_condensed::regular as file;

pub static FACE: LazyLock<Face<'static>> = LazyLock::new(|| Face::parse(file(), 0).expect("the bundled font is valid"));

/// Not a control, a mark of direction or a character without width, by which two names could differ unseen.
pub fn is_visible(letter: char) -> bool {
    let is_unseen = matches!(u32::from(letter), 0xAD | 0x61C | 0x200B..=0x200F | 0x2028..=0x202E | 0x2060..=0x206F);
    !(letter.is_control() || is_unseen || matches!(u32::from(letter), 0xFEFF | 0xFFFE | 0xFFFF))
}

/// Glyphs are set one after another from the left, which would garble the scripts that run from the right.
pub fn can_set(letter: char) -> bool {
    let runs_from_right = matches!(u32::from(letter), 0x590..=0x8FF | 0xFB1D..=0xFDFF | 0xFE70..=0xFEFF);
    !runs_from_right && FACE.glyph_index(letter).is_some()
}

/// What stands in for a character that cannot be shown.
pub fn code_point(letter: char) -> String {
    format!("[U+{:04X}]", u32::from(letter))
}

/// A length in the font's own units, as a share of its size.
pub fn ems(units: impl Into<f32>) -> f32 {
    units.into() / f32::from(FACE.units_per_em())
}

pub fn advance(glyph: GlyphId) -> f32 {
    ems(FACE.glyph_hor_advance(glyph).unwrap_or_default())
}

/// A character that the font lacks is taken to be square, as Chinese ones are.
pub fn width(text: &str, size: f32) -> f32 {
    size * text.chars().map(|letter| FACE.glyph_index(letter).map_or(1.0, advance)).sum::<f32>()
}

/// The pieces between which a line may end.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive([' ', '-', '_', '/', ':', '@', ']'])
}

/// Lines no wider than `room`. A piece that no line can hold is broken anywhere.
pub fn wrap(text: &str, size: f32, room: f32) -> Vec<String> {
    // Sums of widths differ in their last digits, and text that was measured to fit must fit.
    let fits = |text: &str| width(text.trim_end(), size) <= room + 0.01;
    let (mut lines, mut line) = (Vec::new(), String::new());
    for piece in pieces(text) {
        let parts = if fits(piece) { vec![piece] } else { piece.split_inclusive(|_| true).collect() };
        for part in parts {
            if !line.is_empty() && !fits(&format!("{line}{part}")) {
                lines.push(std::mem::take(&mut line));
            }
            line += part;
        }
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}
