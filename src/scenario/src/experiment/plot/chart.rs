//! Draws a chart as SVG.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use sandtable_sim::input::InputError;

use super::labels;
use crate::experiment::Estimate;

/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(240, 228, 66),
];
const GREY: RGBColor = RGBColor(110, 110, 110);
const FONT: &str = "sans-serif";
const WIDTH: u32 = 900;
const PLOT_HEIGHT: u32 = 520;
const LEGEND_LINE: u32 = 22;
const LEGEND_COLUMNS: usize = 3;

pub(super) struct Chart {
    pub title: String,
    pub note: String,
    pub x_name: String,
    pub y_name: String,
    pub log_x: bool,
    pub diagonal: Option<String>,
    pub mark: Mark,
    /// Places on the x axis with their labels; without any, round numbers are chosen.
    pub ticks: Vec<(f64, String)>,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Line,
    Dot,
    /// Bars, each series on top of those before it.
    Stack,
}

pub(super) struct Series {
    pub name: String,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    pub spread: Option<Estimate>,
}

type Page<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Axes<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn = Result<(), Box<dyn Error>>;

fn text(size: u32, colour: &RGBColor, across: HPos) -> TextStyle<'static> {
    (FONT, size).into_font().color(colour).pos(Pos::new(across, VPos::Center))
}

/// XML has no way to write a control character.
fn legible(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl Chart {
    pub fn to_svg(&self) -> Result<String, InputError> {
        let mut svg = String::new();
        let legend = self.legend().len().div_ceil(LEGEND_COLUMNS) as u32 * LEGEND_LINE;
        let size = (WIDTH, PLOT_HEIGHT + legend + 2 * LEGEND_LINE);
        let drawn = self.draw(SVGBackend::with_string(&mut svg, size).into_drawing_area());
        drawn.map_err(|error| InputError::new(format!("cannot draw a plot: {error}")))?;
        Ok(svg)
    }

    fn legend(&self) -> Vec<(&str, RGBColor)> {
        let series =
            self.series.iter().map(|series| &*series.name).zip(COLOURS.into_iter().cycle());
        series.chain(self.diagonal.as_deref().map(|name| (name, GREY))).collect()
    }

    fn across(&self, x: f64) -> f64 {
        if self.log_x { libm::log10(x) } else { x }
    }

    /// The top of a series' bar at a place.
    fn stacked(&self, layers: usize, place: usize) -> f64 {
        self.series[..layers]
            .iter()
            .filter_map(|series| series.points.get(place))
            .map(|it| it.y)
            .sum()
    }

    fn ranges(&self) -> (Range<f64>, Range<f64>) {
        let points = || self.series.iter().flat_map(|series| series.points.iter().enumerate());
        let heights = |(place, point): (usize, &Point)| match point.spread {
            _ if self.mark == Mark::Stack => vec![self.stacked(self.series.len(), place)],
            Some(spread) => [spread.min, spread.max]
                .into_iter()
                .chain(spread.interval.into_iter().flatten())
                .collect(),
            None => vec![point.y],
        };
        let diagonal = points().map(|(_, point)| point.x).filter(|_| self.diagonal.is_some());
        let is_categories = self.mark != Mark::Line && !self.ticks.is_empty();
        let span = |values: Vec<f64>, least_margin: f64| {
            let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
            let high = values.iter().copied().reduce(f64::max).unwrap_or(0.0);
            let margin = if high > low { 0.05 * (high - low) } else { 0.05 * high.abs().max(1.0) };
            (low, high, margin.max(least_margin))
        };
        let xs = points().map(|(_, point)| self.across(point.x)).collect();
        let (left, right, aside) = span(xs, if is_categories { 0.6 } else { 0.0 });
        let (low, high, above) =
            span(points().flat_map(heights).chain(diagonal).chain([0.0]).collect(), 0.0);
        (left - aside..right + aside, if low < 0.0 { low - above } else { low }..high + above)
    }

    fn draw(&self, page: Page) -> Drawn {
        page.fill(&WHITE)?;
        let (top, foot) = page.split_vertically(PLOT_HEIGHT);
        let (xs, ys) = self.ranges();
        let mut builder = ChartBuilder::on(&top);
        builder.caption(legible(&self.title), (FONT, 26)).margin(16).margin_right(32);
        builder.x_label_area_size(56).y_label_area_size(84);
        let mut chart = builder.build_cartesian_2d(xs.clone(), ys.clone())?;
        // Adding zero turns -0 into 0.
        let number = |number: &f64| format!("{}", (number * 1e9).round() / 1e9 + 0.0);
        let x_number = |&x: &f64| match self.log_x {
            _ if !self.ticks.is_empty() => String::new(),
            true => crate::experiment::table::figure(libm::exp10(x)),
            false => number(&x),
        };
        let mut mesh = chart.configure_mesh();
        mesh.disable_x_mesh().max_light_lines(0).bold_line_style(RGBColor(228, 228, 228));
        mesh.label_style((FONT, 17)).axis_desc_style((FONT, 19));
        mesh.x_label_formatter(&x_number).y_label_formatter(&number);
        if !self.ticks.is_empty() {
            mesh.set_tick_mark_size(LabelAreaPosition::Bottom, 0);
        }
        mesh.x_desc(legible(&self.x_name)).y_desc(legible(&self.y_name)).draw()?;

        let place = |(x, label): &(f64, String)| {
            (chart.backend_coord(&(self.across(*x), ys.start)), legible(label))
        };
        let mut ticks = Vec::from_iter(self.ticks.iter().map(place));
        ticks.sort();
        for ((x, y), label) in labels::fit(ticks) {
            page.draw_text(&label, &text(17, &BLACK, HPos::Center), (x, y + 16))?;
        }
        self.draw_series(chart.plotting_area(), xs.end - xs.start)?;
        self.draw_foot(&foot)?;
        Ok(page.present()?)
    }

    fn draw_series(&self, axes: &Axes, width: f64) -> Drawn {
        let sorted = |points: &mut dyn Iterator<Item = (f64, f64)>| {
            let mut line = Vec::from_iter(points);
            line.sort_by(|a, b| a.0.total_cmp(&b.0));
            line
        };
        if self.diagonal.is_some() {
            let points = self.series.iter().flat_map(|series| &series.points);
            let line = sorted(&mut points.map(|point| (self.across(point.x), point.x)));
            axes.draw(&PathElement::new(line, GREY.stroke_width(1)))?;
        }
        for (layer, (series, colour)) in self.series.iter().zip(COLOURS.iter().cycle()).enumerate()
        {
            // Error bars at one tick stand side by side.
            let step = (width / 130.0).min(width / 20.0 / self.series.len() as f64);
            let step = if self.ticks.is_empty() { 0.0 } else { step };
            let shift = step * (layer as f64 - (self.series.len() - 1) as f64 / 2.0);
            let across = |point: &Point| self.across(point.x) + point.spread.map_or(0.0, |_| shift);
            if self.mark == Mark::Line {
                let line = sorted(&mut series.points.iter().map(|point| (across(point), point.y)));
                axes.draw(&PathElement::new(line, colour.stroke_width(2)))?;
            }
            for (place, point) in series.points.iter().enumerate() {
                let x = across(point);
                if self.mark == Mark::Stack {
                    let [low, high] = [layer, layer + 1].map(|layers| self.stacked(layers, place));
                    axes.draw(&Rectangle::new([(x - 0.4, low), (x + 0.4, high)], colour.filled()))?;
                    continue;
                }
                let bars = point.spread.map(|it| [(Some([it.min, it.max]), 1), (it.interval, 4)]);
                for (ends, thickness) in bars.into_iter().flatten() {
                    let line = Vec::from_iter(ends.into_iter().flatten().map(|y| (x, y)));
                    axes.draw(&PathElement::new(line, colour.stroke_width(thickness)))?;
                }
                let (radius, opacity) = if point.spread.is_some() { (5, 1.0) } else { (4, 0.5) };
                axes.draw(&Circle::new((x, point.y), radius, colour.mix(opacity).filled()))?;
            }
        }
        Ok(())
    }

    fn draw_foot(&self, foot: &Page) -> Drawn {
        let (line, mut y) = (LEGEND_LINE as i32, LEGEND_LINE as i32 / 2);
        for row in self.legend().chunks(LEGEND_COLUMNS) {
            for (x, (name, colour)) in (100..).step_by(260).zip(row) {
                foot.draw(&Rectangle::new([(x, y - 6), (x + 12, y + 6)], colour.filled()))?;
                foot.draw_text(&legible(name), &text(17, &BLACK, HPos::Left), (x + 20, y))?;
            }
            y += line;
        }
        Ok(foot.draw_text(&legible(&self.note), &text(15, &GREY, HPos::Left), (100, y + 4))?)
    }
}
