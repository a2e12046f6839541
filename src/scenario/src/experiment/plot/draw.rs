//! Lays a chart out, as SVG.

use svg::node::element::{Circle, Group, Rectangle, Text, Title};
use svg::{Document, Node};

use super::axis::{Scale, TICK_FONT};
use super::chart::{Chart, Gap, Mark, Point};
use super::labels::{width, without_folder, wrap};
use super::pen::{Pen, Spot, stroke};
use crate::experiment::results::distinct;

const WIDTH: f64 = 720.0;
const PLOT_HEIGHT: f64 = 360.0;
const MARGIN: f64 = 14.0;
const LINE: f64 = 19.0;
const FONT: f64 = 16.0;
const NOTE_FONT: f64 = 12.0;
const GREY: &str = "#555555";

struct Page {
    ink: Group,
    x: Scale,
    y: Scale,
    /// How far down it has been filled.
    foot: f64,
}

/// XML has no way to write a control character.
fn legible(words: &str) -> String {
    words.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ")
}

fn text(words: &str, Spot { x, y }: Spot, size: f64, anchor: &str) -> Text {
    let text = Text::new(legible(words)).set("x", format!("{x:.1}")).set("y", format!("{y:.1}"));
    text.set("font-size", size).set("text-anchor", anchor)
}

pub(super) fn svg(mut chart: Chart) -> String {
    chart.tidy();
    let title = wrap(&chart.title, FONT + 2.0, WIDTH - 8.0 * MARGIN);
    let top = 2.0 * MARGIN + 1.2 * LINE * title.len() as f64;
    let y = chart.y.scale(&chart.ys(), top + PLOT_HEIGHT..top, true);
    let y_title = wrap(&chart.y.title, FONT, PLOT_HEIGHT + 2.0 * MARGIN);
    let numbers = chart.y.ticks(&y).iter().map(|(_, it)| width(it, TICK_FONT)).fold(0.0, f64::max);
    let left = 2.0 * MARGIN + LINE * y_title.len() as f64 + numbers + 6.0;
    chart.number_crowded_categories(WIDTH - 2.0 * MARGIN - left);
    let x = chart.x.scale(&chart.xs(), left..WIDTH - 2.0 * MARGIN, false);
    let mut page = Page { ink: Group::new(), x, y, foot: MARGIN };

    page.centred(&title, FONT + 2.0, 1.2 * LINE);
    for (row, line) in (1..).map(f64::from).zip(&y_title) {
        let spot = Spot { x: -(top + PLOT_HEIGHT / 2.0), y: MARGIN / 2.0 + LINE * row };
        page.ink.append(text(line, spot, FONT, "middle").set("transform", "rotate(-90)"));
    }
    page.axes(&chart);
    page.faults(&chart);
    page.series(&chart);
    chart.gaps.iter().for_each(|gap| page.gap(&chart, gap));
    page.legend(&chart);
    for line in chart.notes.iter().flat_map(|note| wrap(note, NOTE_FONT, WIDTH - left)) {
        page.foot += NOTE_FONT + 4.0;
        page.ink.append(
            text(&line, Spot { x: left, y: page.foot }, NOTE_FONT, "start").set("fill", GREY),
        );
    }

    let height = (page.foot + MARGIN).ceil();
    let paper = Rectangle::new().set("width", WIDTH).set("height", height).set("fill", "white");
    let picture = Document::new()
        .set("viewBox", (0.0, 0.0, WIDTH, height))
        .set("width", WIDTH)
        .set("height", height);
    let picture = picture.set("font-family", "Helvetica, Arial, sans-serif").set("role", "img");
    format!("{}\n", picture.add(Title::new(legible(&chart.title))).add(paper).add(page.ink))
}

impl Page {
    fn spot(&self, x: f64, y: f64) -> Spot {
        Spot { x: self.x.place(x), y: self.y.place(y) }
    }

    fn rule(&mut self, from: Spot, to: Spot, colour: &str) {
        self.ink.append(stroke(&[from, to], colour, 1.0));
    }

    fn centred(&mut self, lines: &[String], size: f64, leading: f64) {
        for line in lines {
            self.foot += leading;
            let spot = Spot { x: self.x.pixels.start.midpoint(self.x.pixels.end), y: self.foot };
            self.ink.append(text(line, spot, size, "middle"));
        }
    }

    fn axes(&mut self, chart: &Chart) {
        let (left, right) = (self.x.pixels.start, self.x.pixels.end);
        let (bottom, top) = (self.y.pixels.start, self.y.pixels.end);
        for (value, label) in chart.y.ticks(&self.y) {
            let y = self.y.place(value);
            self.rule(
                Spot { x: left, y },
                Spot { x: right, y },
                if value == 0.0 { GREY } else { "#E4E4E4" },
            );
            self.rule(Spot { x: left - 5.0, y }, Spot { x: left, y }, "black");
            self.ink.append(text(&label, Spot { x: left - 8.0, y: y + 5.0 }, TICK_FONT, "end"));
        }
        let minor = [1, 2, 3, 4, 5, 6, 7, 8, 9];
        for value in self.y.decades(&minor) {
            let y = self.y.place(value);
            self.rule(Spot { x: left, y }, Spot { x: left + 3.0, y }, "black");
        }
        for value in self.x.decades(&minor) {
            let x = self.x.place(value);
            self.rule(Spot { x, y: bottom }, Spot { x, y: bottom - 3.0 }, "black");
        }
        let room = self.x.place(1.0) - self.x.place(0.0);
        let names = (0..).map(f64::from).zip(without_folder(&chart.x.categories));
        let names =
            names.step_by((width("00", TICK_FONT) / room).ceil().clamp(1.0, 1000.0) as usize);
        let ticks = match chart.x.categories.is_empty() {
            true => Vec::from_iter(chart.x.ticks(&self.x).into_iter().map(|(x, it)| (x, vec![it]))),
            false => names.map(|(x, name)| (x, wrap(name, TICK_FONT, room - 4.0))).collect(),
        };
        self.foot = bottom + LINE;
        for (value, lines) in ticks {
            let x = self.x.place(value);
            self.rule(Spot { x, y: bottom }, Spot { x, y: bottom + 5.0 }, "black");
            for (row, line) in (1..).map(f64::from).zip(&lines) {
                let y = bottom + 2.0 + LINE * row;
                self.ink.append(text(line, Spot { x, y }, TICK_FONT, "middle"));
                self.foot = self.foot.max(y);
            }
        }
        let corner = Spot { x: left, y: bottom };
        self.ink.append(stroke(
            &[Spot { y: top, ..corner }, corner, Spot { x: right, ..corner }],
            "black",
            1.0,
        ));
        self.foot += 4.0;
        self.centred(&wrap(&chart.x.title, FONT, right - left), FONT, LINE);
        self.foot += 8.0;
    }

    /// Faults that lie close together share a label.
    fn faults(&mut self, chart: &Chart) {
        let (bottom, top) = (self.y.pixels.start, self.y.pixels.end);
        let mut labels = Vec::<(f64, Vec<&str>)>::new();
        for fault in &chart.faults {
            let x = self.x.place(fault.at_s);
            let line = stroke(&[Spot { x, y: bottom }, Spot { x, y: top }], GREY, 1.0);
            self.ink.append(line.set("stroke-dasharray", "3 3"));
            match labels.last_mut() {
                Some((start, verbs)) if x < *start + width(&verbs.join(", "), NOTE_FONT) + 6.0 => {
                    *verbs = distinct(verbs.iter().copied().chain([&*fault.verb]));
                }
                _ => labels.push((x, vec![&fault.verb])),
            }
        }
        for (x, verbs) in labels {
            let words = verbs.join(", ");
            let spot = Spot { x: x.min(WIDTH - width(&words, NOTE_FONT)), y: top - 3.0 };
            self.ink.append(text(&words, spot, NOTE_FONT, "start").set("fill", GREY));
        }
    }

    /// Among categories the series stand side by side. On a scale that would move their values.
    fn aside(&self, chart: &Chart, series: usize) -> f64 {
        let count = chart.series.len() as f64;
        let step = ((self.x.place(1.0) - self.x.place(0.0)) * 0.6 / count).min(14.0);
        if chart.x.categories.is_empty() {
            0.0
        } else {
            step * (series as f64 - (count - 1.0) / 2.0)
        }
    }

    fn series(&mut self, chart: &Chart) {
        if chart.diagonal.is_some() {
            let values = (0..=100).map(|step| self.x.value_at(f64::from(step) / 100.0));
            let shown =
                values.filter(|it| (self.y.value_at(0.0)..=self.y.value_at(1.0)).contains(it));
            self.ink.append(stroke(&Vec::from_iter(shown.map(|it| self.spot(it, it))), GREY, 1.0));
        }
        for (layer, series) in chart.series.iter().enumerate() {
            match chart.mark {
                Mark::Stack => self.bars(chart, layer),
                Mark::Steps => self.steps(Pen(layer), &series.points),
                Mark::Line | Mark::Dot => self.points(chart, layer),
            }
        }
    }

    fn bars(&mut self, chart: &Chart, layer: usize) {
        self.ink.append(Pen(layer).hatching());
        for (place, &Point { x, .. }) in chart.series[layer].points.iter().enumerate() {
            let [low, high] = [layer, layer + 1].map(|layers| chart.stacked(layers, place));
            self.ink.append(Pen(layer).bar(self.spot(x - 0.4, low), self.spot(x + 0.4, high)));
        }
    }

    /// A few markers along the line name it, at places that differ from pen to pen.
    fn steps(&mut self, pen: Pen, points: &[Point]) {
        let mut next_marker = self.x.pixels.start + 20.0 + (pen.0 * 17 % 90) as f64;
        for run in points.chunk_by(|one, _| one.y.is_some()) {
            let mut line = Vec::new();
            for (place, point) in run.iter().enumerate() {
                let Some(y) = point.y else { continue };
                let [from, to] =
                    [point.x, run.get(place + 1).unwrap_or(point).x].map(|x| self.spot(x, y));
                line.extend([from, to]);
                if to.x >= next_marker {
                    let x = from.x.max(next_marker);
                    self.ink.append(pen.marker(Spot { x, ..from }));
                    next_marker = x + 90.0;
                }
            }
            if !line.is_empty() {
                self.ink.append(pen.line(&line));
            }
        }
    }

    fn points(&mut self, chart: &Chart, layer: usize) {
        let (pen, aside, points) =
            (Pen(layer), self.aside(chart, layer), &chart.series[layer].points);
        let spot = |page: &Self, x, y| Spot { x: page.x.place(x) + aside, y: page.y.place(y) };
        for run in points.split(|point| point.y.is_none()) {
            let spots = Vec::from_iter(run.iter().filter_map(|it| Some(spot(self, it.x, it.y?))));
            if chart.mark == Mark::Line && spots.len() > 1 {
                self.ink.append(pen.line(&spots));
            }
            for (point, &centre) in run.iter().zip(&spots) {
                let bars =
                    point.spread.map(|it| [(Some([it.min, it.max]), 1.0), (it.interval, 3.5)]);
                for (ends, thickness) in bars.into_iter().flatten() {
                    if let Some(ends) = ends {
                        self.ink.append(stroke(
                            &ends.map(|y| spot(self, point.x, y)),
                            pen.colour(),
                            thickness,
                        ));
                    }
                }
                self.ink.append(
                    pen.marker(centre)
                        .set("opacity", if point.spread.is_some() { 1.0 } else { 0.5 }),
                );
            }
        }
    }

    /// A ring round the mean that lacks runs, or a cross on the axis if it has none.
    fn gap(&mut self, chart: &Chart, &Gap { x, y, series, left_out, runs }: &Gap) {
        let (x, colour) = (self.x.place(x) + self.aside(chart, series), Pen(series).colour());
        let Some(y) = y.map(|y| self.y.place(y)) else {
            let spot = Spot { x, y: self.y.pixels.start + 7.0 };
            return self.ink.append(text("×", spot, 24.0, "middle").set("fill", colour));
        };
        let ring =
            Circle::new().set("cx", format!("{x:.1}")).set("cy", format!("{y:.1}")).set("r", 9);
        self.ink.append(ring.set("fill", "none").set("stroke", colour));
        let spot = Spot { x: x + 9.0, y: y - 7.0 };
        self.ink.append(text(&format!("{left_out}/{runs}"), spot, NOTE_FONT, "start"));
    }

    /// A lone series that the axis names needs none.
    fn legend(&mut self, chart: &Chart) {
        let names = chart.series.iter().enumerate().map(|(layer, it)| (Some(Pen(layer)), &it.name));
        let entries = Vec::from_iter(names.chain(chart.diagonal.iter().map(|name| (None, name))));
        if matches!(entries[..], [(_, name)] if *name == chart.subject) {
            return;
        }
        let (left, right) = (self.x.pixels.start, WIDTH - MARGIN);
        let widest = entries.iter().map(|(_, name)| width(name, TICK_FONT)).fold(0.0, f64::max);
        let column = (widest + 64.0).min(right - left);
        for row in entries.chunks((((right - left) / column) as usize).max(1)) {
            let (y, mut lines) = (self.foot + LINE - 5.0, 1);
            for (x, &(pen, name)) in (0..).map(|it| left + column * f64::from(it)).zip(row) {
                let [from, middle, to] = [0.0, 17.0, 34.0].map(|step| Spot { x: x + step, y });
                match (pen, chart.mark) {
                    (None, _) => self.rule(from, to, GREY),
                    (Some(pen), Mark::Stack) => self
                        .ink
                        .append(pen.bar(Spot { y: y - 7.0, ..from }, Spot { y: y + 7.0, ..to })),
                    (Some(pen), Mark::Dot) => self.ink.append(pen.marker(middle)),
                    (Some(pen), _) => self
                        .ink
                        .append(Group::new().add(pen.line(&[from, to])).add(pen.marker(middle))),
                }
                for (row, line) in (0..).zip(wrap(name, TICK_FONT, right - left - 40.0)) {
                    let spot = Spot { x: x + 40.0, y: y + 5.0 + LINE * f64::from(row) };
                    self.ink.append(text(&line, spot, TICK_FONT, "start"));
                    lines = lines.max(row + 1);
                }
            }
            self.foot += LINE * f64::from(lines);
        }
        self.foot += 6.0;
    }
}
