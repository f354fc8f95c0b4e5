use assayist_core::stats::Estimate;

use super::canvas::{Shape, Text};
use super::*;
use crate::{Cell, Change, Rate};

const LONG: &str =
    "compat:an-organisation/A-Coder-Model-480B-A35B-Instruct-2507@http://localhost:8000/v1#temperature=0.";

fn table(models: &[String], variants: usize) -> Table {
    let mut table = Table::new("t", "A title")
        .with_chart(Chart::bars("Rate"))
        .with_chart(Chart::bars("Change"))
        .with_chart(Chart::dots(&["Rate", "Other rate"]))
        .with_chart(Chart::stacked(["Won", "Lost"]))
        .with_chart(Chart::opposed("Lost", "Won"))
        .with_chart(Chart::heat("Change", "Variant"))
        .with_chart(Chart::heat("Rate", "Model"));
    let rate = |value: f64| Rate { estimate: Estimate { value, low: value - 0.1, high: value + 0.3 }, n: 50 };
    let change = Change { estimate: Estimate { value: -0.25, low: -0.401, high: 0.07 }, n: 50, p_value: 1e-6 };
    for (model, variant) in models.iter().flat_map(|model| (0..variants).map(move |variant| (model, variant))) {
        table.push([
            ("Model", Cell::label(model)),
            ("Variant", Cell::label(format!("v{variant}"))),
            ("Rate", rate(0.5).into()),
            ("Other rate", rate(0.2).into()),
            ("Change", change.into()),
            ("Won", variant.into()),
            ("Lost", 0.into()),
        ]);
    }
    table
}

fn drawn(table: &Table, chart: usize, format: ImageFormat) -> Canvas {
    draw(table, &table.charts[chart], format, 85.0).unwrap()
}

fn texts(canvas: &Canvas) -> Vec<&Text> {
    canvas.shapes.iter().filter_map(|shape| if let Shape::Text(text) = shape { Some(text) } else { None }).collect()
}

fn all_text(canvas: &Canvas) -> String {
    texts(canvas).iter().map(|text| text.text.as_str()).collect()
}

#[test]
fn long_names_are_whole_and_no_text_overlaps_or_leaves_the_figure() {
    let models: Vec<String> = (0..9).map(|index| format!("{LONG}{index}")).chain(["m".repeat(90)]).collect();
    let table = table(&models, 7);
    for (chart, millimetres) in table.charts.iter().flat_map(|chart| [(chart, 60.0), (chart, 85.0), (chart, 178.0)]) {
        let canvas = draw(&table, chart, ImageFormat::Pdf, millimetres).unwrap();
        let written = all_text(&canvas);
        assert!(models.iter().all(|model| written.contains(model)), "{chart:?}");
        let bounds = |text: &&Text| {
            [text.left(), text.left() + font::width(&text.text, text.size), text.at.1 - 0.75 * text.size, text.at.1]
        };
        let boxes: Vec<_> = texts(&canvas).iter().map(bounds).collect();
        for (index, [left, right, top, bottom]) in boxes.iter().enumerate() {
            assert!(*left >= 0.0 && *right <= canvas.width && *top >= 0.0 && *bottom <= canvas.height(), "{chart:?}");
            let overlaps =
                |other: &[f32; 4]| other[0] < *right && *left < other[1] && other[2] < *bottom && *top < other[3];
            assert!(!boxes[..index].iter().any(overlaps), "{chart:?}: {:?}", texts(&canvas)[index]);
        }
    }
}

#[test]
fn a_bar_and_its_interval_stand_where_the_axis_says() {
    let canvas = drawn(&table(&["m".to_owned()], 1), 0, ImageFormat::Svg);
    let tick = |number: &str| texts(&canvas).iter().find(|text| text.text == number).unwrap().at.0;
    let percent = |x: f32| (100.0 * (x - tick("0")) / (tick("100") - tick("0"))).round();
    let spans = canvas.shapes.iter().filter_map(|shape| match shape {
        Shape::Area { corners: points, .. } | Shape::Line { points, .. } => {
            Some([points[0].0, points[1].0].map(percent))
        }
        Shape::Text(_) => None,
    });
    let spans: Vec<_> = spans.filter(|[from, to]| from != to).collect();
    assert_eq!(spans, [[0.0, 100.0], [0.0, 50.0], [40.0, 80.0]], "the axis, the bar and the interval");
}

#[test]
fn a_heat_cell_has_its_sign_its_star_and_its_interval_rounded_outwards() {
    let canvas = drawn(&table(&["m".to_owned()], 2), 5, ImageFormat::Svg);
    assert!(all_text(&canvas).contains("−25.0*−41, 7"), "{}", all_text(&canvas));
}

#[test]
fn what_cannot_be_shown_is_spelled_out_and_markup_stays_text() {
    let table = table(&["é模א\u{202e}".to_owned(), "<b>&\u{1}".to_owned()], 1);
    let in_pdf = all_text(&drawn(&table, 0, ImageFormat::Pdf));
    assert!(in_pdf.contains("é[U+6A21][U+05D0][U+202E]"), "{in_pdf}");
    let svg = table.to_svg(&table.charts[0]).unwrap();
    assert!(svg.contains(">é模א[U+202E]<") && svg.contains(">&lt;b&gt;&amp;[U+0001]<"), "{svg}");
}

#[test]
fn a_chart_without_figures_or_with_too_many_rows_is_not_drawn() {
    let mut empty = Table::new("t", "A title").with_chart(Chart::bars("Rate"));
    empty.push([("Rate", Cell::Empty)]);
    assert_eq!(empty.to_svg(&empty.charts[0]), None);
    let tall = table(&["m".to_owned()], MOST_LINES + 1);
    assert_eq!(tall.to_svg(&tall.charts[0]), None);
}
