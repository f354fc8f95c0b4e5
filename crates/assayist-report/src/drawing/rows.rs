//! The frame that all charts but the heat map share: names on the left, a plot over an axis, and figures on the right.

use super::canvas::{Anchor, BODY, Canvas, FAINT, INK, LEADING, MARGIN, Rectangle, SMALL};
use super::font;
use super::panels::{GAP, NAMES_SHARE, Names, Panel};
use super::scale::Scale;

/// The place of one row in the plot.
pub struct Track<'a> {
    scale: &'a Scale,
    left: f32,
    right: f32,
    pub middle: f32,
}

impl Track<'_> {
    pub fn x(&self, value: f64) -> f32 {
        self.left + self.scale.share(value) * (self.right - self.left)
    }

    pub fn strip(&self, height: f32) -> Rectangle {
        Rectangle::between(self.left + 0.3, self.right, self.middle, height)
    }

    pub fn bar(&self, from: f64, to: f64, height: f32) -> Rectangle {
        Rectangle::between(self.x(from), self.x(to), self.middle, height)
    }
}

pub struct Frame {
    pub scale: Scale,
    pub axis_title: String,
    /// The least height of a line.
    pub height: f32,
    /// What is written to the right of each of the table's rows.
    pub figures: Vec<String>,
}

impl Frame {
    /// `mark` draws one of the table's rows.
    pub fn draw(&self, canvas: &mut Canvas, panels: &[Panel], mark: impl Fn(&mut Canvas, usize, &Track<'_>)) {
        let names = Names::new(canvas, panels, NAMES_SHARE);
        let figures = self.figures.iter().map(|figure| font::width(figure, BODY)).fold(0.0, f32::max);
        // Half of the first and of the last tick's number lies outside the plot.
        let overhang = 2.0 * GAP;
        let left = (names.right() + GAP).max(overhang + MARGIN);
        let right = canvas.width - MARGIN - (figures + GAP).max(overhang);
        let track = |middle| Track { scale: &self.scale, left, right, middle };
        for panel in panels {
            panel.draw_title(canvas);
            let matrix = &panel.matrix;
            let lines: Vec<_> = matrix.down.iter().map(|key| names.wrap(canvas, key, self.height)).collect();
            let bottom = canvas.y + lines.iter().map(|(_, height)| height).sum::<f32>();
            self.draw_axis(canvas, &track(bottom), canvas.y);
            for (key, (name, height)) in matrix.down.iter().zip(lines) {
                let middle = canvas.y + height / 2.0;
                canvas.lines(&name, (names.right(), middle), Anchor::End, BODY);
                if let Some(row) = matrix.row(key, &Vec::new()) {
                    mark(canvas, row, &track(middle));
                    canvas.text(&self.figures[row], (canvas.width - MARGIN, middle), Anchor::End, BODY, INK);
                }
                canvas.y += height;
            }
            canvas.y += SMALL * LEADING + 3.0;
        }
        let title = canvas.wrap(&self.axis_title, BODY, right - left);
        let height = title.len() as f32 * BODY * LEADING;
        canvas.lines(&title, ((left + right) / 2.0, canvas.y + height / 2.0), Anchor::Middle, BODY);
        canvas.y += height;
    }

    /// The axis along the middle of `track`, and its grid up to `top`.
    fn draw_axis(&self, canvas: &mut Canvas, track: &Track<'_>, top: f32) {
        let bottom = track.middle;
        let mut filled = f32::MIN;
        for (value, number) in self.scale.ticks() {
            let (x, half) = (track.x(value), font::width(&number, SMALL) / 2.0);
            canvas.line((x, top), (x, bottom + 2.0), if value == 0.0 { INK } else { FAINT }, 0.4);
            if x - half > filled + 2.0 {
                canvas.text(&number, (x, bottom + 6.0), Anchor::Middle, SMALL, INK);
                filled = x + half;
            }
        }
        canvas.line((track.left, bottom), (track.right, bottom), INK, 0.4);
    }
}
