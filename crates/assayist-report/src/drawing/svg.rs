//! Writes a canvas as SVG. Its text stays text, which can be searched and edited.

use super::canvas::{Anchor, Canvas, Colour, Point, Shape, Text};

const FONTS: &str = "'DejaVu Sans Condensed', Arial, Helvetica, 'Liberation Sans', sans-serif";

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn listed(points: &[Point]) -> String {
    points.iter().map(|(x, y)| format!("{x:.2},{y:.2}")).collect::<Vec<_>>().join(" ")
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Area { corners, colour } => {
            format!(r#"<polygon points="{}" fill="{}"/>"#, listed(corners), hex(*colour))
        }
        Shape::Line { points, colour, thickness } => format!(
            r#"<polyline points="{}" fill="none" stroke="{}" stroke-width="{thickness}"/>"#,
            listed(points),
            hex(*colour)
        ),
        Shape::Text(Text { at: (x, y), anchor, size, colour, text }) => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let (colour, text) = (hex(*colour), escape(text));
            format!(
                r#"<text x="{x:.2}" y="{y:.2}" font-size="{size}" text-anchor="{anchor}" fill="{colour}">{text}</text>"#
            )
        }
    }
}

pub fn write(canvas: &Canvas) -> String {
    let (width, height) = (canvas.width, canvas.height());
    let opening = [
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.2}pt" height="{height:.2}pt" viewBox="0 0 {width:.2} {height:.2}""#
        ),
        format!(r#" font-family="{FONTS}" text-rendering="geometricPrecision" xml:space="preserve" role="img">"#),
        format!("<title>{}</title>", escape(&canvas.spelled(&canvas.title))),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    let lines = opening.into_iter().chain(canvas.shapes.iter().map(element));
    lines.map(|line| line + "\n").collect::<String>() + "</svg>\n"
}
