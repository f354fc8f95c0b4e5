//! Writes a canvas as a PDF of one page, with the glyphs that it uses. It holds no date, so the same table gives the
//! same file.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use subsetter::GlyphRemapper;
use ttf_parser::GlyphId;

use super::canvas::{Canvas, Colour, Point, Shape};
use super::font::{self, FACE};

const FONT: Name<'_> = Name(b"F");
/// Six capitals and a plus sign mark a part of a font.
const FONT_NAME: Name<'_> = Name(b"ASSAYS+DejaVuSansCondensed");
const IDENTITY: SystemInfo<'_> = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// The glyphs in use, numbered anew from 0.
struct Glyphs {
    numbers: GlyphRemapper,
    letters: BTreeMap<u16, char>,
}

impl Glyphs {
    fn encode(&mut self, text: &str) -> Vec<u8> {
        let number = |letter| {
            let number = self.numbers.remap(FACE.glyph_index(letter).unwrap_or_default().0);
            self.letters.insert(number, letter);
            number.to_be_bytes()
        };
        text.chars().flat_map(number).collect()
    }
}

pub fn write(canvas: &Canvas) -> Result<Vec<u8>> {
    let [catalog, pages, page, contents, info, font] = [1, 2, 3, 4, 5, 6].map(Ref::new);
    let mut pdf = Pdf::new();
    // pdfTeX warns of a figure whose version is above its own 1.5.
    pdf.set_version(1, 4);
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    pdf.document_info(info).title(TextStr(&canvas.spelled(&canvas.title)));
    let mut sheet = pdf.page(page);
    sheet.parent(pages).media_box(Rect::new(0.0, 0.0, canvas.width, canvas.height())).contents(contents);
    sheet.resources().fonts().pair(FONT, font);
    sheet.finish();

    let mut glyphs = Glyphs { numbers: GlyphRemapper::new(), letters: BTreeMap::new() };
    pdf.stream(contents, &paint(canvas, &mut glyphs));
    embed(&mut pdf, font, &glyphs)?;
    Ok(pdf.finish())
}

fn paint(canvas: &Canvas, glyphs: &mut Glyphs) -> Vec<u8> {
    // A PDF counts from the bottom.
    let flip = |y: f32| canvas.height() - y;
    let shares = |colour: &Colour| colour.map(|part| f32::from(part) / 255.0);
    let trace = |content: &mut Content, points: &[Point]| {
        content.move_to(points[0].0, flip(points[0].1));
        for &(x, y) in &points[1..] {
            content.line_to(x, flip(y));
        }
    };
    let mut content = Content::new();
    for shape in &canvas.shapes {
        match shape {
            Shape::Area { corners, colour } => {
                let [red, green, blue] = shares(colour);
                trace(content.set_fill_rgb(red, green, blue), corners);
                content.fill_nonzero();
            }
            Shape::Line { points, colour, thickness } => {
                let [red, green, blue] = shares(colour);
                trace(content.set_stroke_rgb(red, green, blue).set_line_width(*thickness), points);
                content.stroke();
            }
            Shape::Text(text) => {
                let [red, green, blue] = shares(&text.colour);
                content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT, text.size);
                content.next_line(text.left(), flip(text.at.1)).show(Str(&glyphs.encode(&text.text))).end_text();
            }
        }
    }
    content.finish().to_vec()
}

/// Writes the font as the object `id`, and its parts as the four after it.
fn embed(pdf: &mut Pdf, id: Ref, glyphs: &Glyphs) -> Result<()> {
    let [descendant, descriptor, file, unicode] = [1, 2, 3, 4].map(|offset| Ref::new(id.get() + offset));
    pdf.type0_font(id)
        .base_font(FONT_NAME)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(unicode);

    // A PDF measures glyphs in thousandths of the font's size.
    let widths = glyphs.numbers.remapped_gids().map(|glyph| 1000.0 * font::advance(GlyphId(glyph)));
    let thousandths = |units: i16| 1000.0 * font::ems(units);
    pdf.cid_font(descendant)
        .subtype(CidFontType::Type2)
        .base_font(FONT_NAME)
        .system_info(IDENTITY)
        .font_descriptor(descriptor)
        .cid_to_gid_map_predefined(Name(b"Identity"))
        .widths()
        .consecutive(0, widths);
    let bounds = FACE.global_bounding_box();
    let [left, bottom, right, top] = [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(thousandths);
    // The heights of capitals and the widths of stems are required, but only guide a reader that ignores the glyphs.
    pdf.font_descriptor(descriptor)
        .name(FONT_NAME)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(thousandths(FACE.ascender()))
        .descent(thousandths(FACE.descender()))
        .cap_height(730.0)
        .stem_v(80.0)
        .font_file2(file);

    let subset = subsetter::subset(font::file(), 0, &glyphs.numbers);
    let subset = subset.map_err(|error| anyhow!("the font could not be embedded: {error}"))?;
    pdf.stream(file, &subset).pair(Name(b"Length1"), subset.len() as i32);
    let mut letters = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
    glyphs.letters.iter().for_each(|(number, letter)| letters.pair(*number, *letter));
    pdf.cmap(unicode, &letters.finish());
    Ok(())
}
