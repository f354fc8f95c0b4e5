//! The list of shapes that a figure is. Lengths are in points, from the top left corner.

use anyhow::Result;

use super::{ImageFormat, font, pdf, svg};

pub type Colour = [u8; 3];
pub type Point = (f32, f32);

pub const INK: Colour = [0, 0, 0];
pub const MUTED: Colour = [70, 70, 70];
pub const FAINT: Colour = [215, 215, 215];
pub const WHITE: Colour = [255, 255, 255];

/// Sizes of text. Publishers ask for no less than 6 points.
pub const TITLE: f32 = 8.0;
pub const BODY: f32 = 7.0;
pub const SMALL: f32 = 6.0;
/// The height of a line of text, as a share of its size.
pub const LEADING: f32 = 1.2;
pub const MARGIN: f32 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Debug)]
pub enum Shape {
    Area { corners: Vec<Point>, colour: Colour },
    Line { points: Vec<Point>, colour: Colour, thickness: f32 },
    Text(Text),
}

#[derive(Debug)]
pub struct Text {
    /// On the baseline.
    pub at: Point,
    pub anchor: Anchor,
    pub size: f32,
    pub colour: Colour,
    pub text: String,
}

impl Text {
    pub fn left(&self) -> f32 {
        let width = font::width(&self.text, self.size);
        match self.anchor {
            Anchor::Start => self.at.0,
            Anchor::Middle => self.at.0 - width / 2.0,
            Anchor::End => self.at.0 - width,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rectangle {
    pub left: f32,
    pub right: f32,
    pub top: f32,
    pub bottom: f32,
}

impl Rectangle {
    /// From one place to another, in either order, and centred on the height `middle`.
    pub fn between(from: f32, to: f32, middle: f32, height: f32) -> Self {
        Self { left: from.min(to), right: from.max(to), top: middle - height / 2.0, bottom: middle + height / 2.0 }
    }

    pub fn corners(self) -> Vec<Point> {
        vec![(self.left, self.top), (self.right, self.top), (self.right, self.bottom), (self.left, self.bottom)]
    }
}

pub struct Canvas {
    format: ImageFormat,
    pub width: f32,
    /// For those who cannot see the figure.
    pub title: String,
    /// How far down it is filled.
    pub y: f32,
    pub shapes: Vec<Shape>,
}

impl Canvas {
    pub fn new(format: ImageFormat, width: f32, title: String) -> Self {
        Self { format, width, title, y: MARGIN, shapes: Vec::new() }
    }

    pub fn height(&self) -> f32 {
        self.y + MARGIN
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        match self.format {
            ImageFormat::Svg => Ok(svg::write(self).into_bytes()),
            ImageFormat::Pdf => pdf::write(self),
        }
    }

    /// `text` with a code point in the place of each character that the format cannot show.
    pub fn spelled(&self, text: &str) -> String {
        let spell = |letter| if self.format.shows(letter) { String::from(letter) } else { font::code_point(letter) };
        text.chars().map(spell).collect()
    }

    pub fn wrap(&self, text: &str, size: f32, room: f32) -> Vec<String> {
        font::wrap(&self.spelled(text), size, room)
    }

    pub fn area(&mut self, corners: Vec<Point>, colour: Colour) {
        self.shapes.push(Shape::Area { corners, colour });
    }

    pub fn line(&mut self, from: Point, to: Point, colour: Colour, thickness: f32) {
        self.shapes.push(Shape::Line { points: vec![from, to], colour, thickness });
    }

    pub fn outline(&mut self, mut points: Vec<Point>, thickness: f32) {
        // Going round the first corner again joins it like the others.
        points.extend_from_within(..2);
        self.shapes.push(Shape::Line { points, colour: INK, thickness });
    }

    /// One line, centred on the height of `at`.
    pub fn text(&mut self, text: &str, at: Point, anchor: Anchor, size: f32, colour: Colour) {
        let at = (at.0, at.1 + 0.35 * size);
        if !text.is_empty() {
            self.shapes.push(Shape::Text(Text { at, anchor, size, colour, text: self.spelled(text) }));
        }
    }

    /// Several lines, centred on the height of `at`.
    pub fn lines(&mut self, lines: &[String], at: Point, anchor: Anchor, size: f32) {
        for (index, line) in lines.iter().enumerate() {
            let offset = index as f32 - (lines.len() - 1) as f32 / 2.0;
            self.text(line, (at.0, at.1 + offset * size * LEADING), anchor, size, INK);
        }
    }

    /// Across the whole width, below all that is there.
    pub fn paragraph(&mut self, text: &str, size: f32, colour: Colour) {
        for line in self.wrap(text, size, self.width - 2.0 * MARGIN) {
            self.text(&line, (MARGIN, self.y + size * LEADING / 2.0), Anchor::Start, size, colour);
            self.y += size * LEADING;
        }
    }
}
