//! All that a plot shows, before it has a place on the page.

use super::axis::{Axis, TICK_FONT};
use super::labels::{width, without_folder, wrap};
use crate::experiment::{Estimate, FaultTime};

pub(super) struct Chart {
    pub title: String,
    /// What its only series is called, if nothing else tells that apart.
    pub subject: String,
    pub notes: Vec<String>,
    pub x: Axis,
    pub y: Axis,
    pub diagonal: Option<String>,
    pub mark: Mark,
    pub series: Vec<Series>,
    pub gaps: Vec<Gap>,
    pub faults: Vec<FaultTime>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Line,
    Dot,
    /// Each value holds until the next point.
    Steps,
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
    /// `None` breaks a line.
    pub y: Option<f64>,
    pub spread: Option<Estimate>,
}

/// Runs that did not pass, and are left out of a series at this place.
pub(super) struct Gap {
    pub x: f64,
    /// `None` if no run is left.
    pub y: Option<f64>,
    pub series: usize,
    pub left_out: usize,
    pub runs: usize,
}

impl Point {
    pub fn at(x: f64, y: impl Into<Option<f64>>) -> Self {
        Self { x, y: y.into(), spread: None }
    }

    pub fn mean(x: f64, spread: Option<Estimate>) -> Self {
        Self { x, y: spread.map(|it| it.mean), spread }
    }
}

impl Chart {
    /// Adds points to the series of this name, and gives its place.
    pub fn add(&mut self, name: String, points: impl IntoIterator<Item = Point>) -> usize {
        let place =
            self.series.iter().position(|series| series.name == name).unwrap_or_else(|| {
                self.series.push(Series { name, points: Vec::new() });
                self.series.len() - 1
            });
        self.series[place].points.extend(points);
        place
    }

    /// The top of the lowest so many layers of a bar.
    pub fn stacked(&self, layers: usize, place: usize) -> f64 {
        self.series[..layers].iter().filter_map(|series| series.points.get(place)?.y).sum()
    }

    /// Puts each line in order, and takes out what a logarithmic axis cannot show, with a note.
    pub fn tidy(&mut self) {
        let mut hidden = 0;
        for Series { points, .. } in &mut self.series {
            let count = |points: &[Point]| points.iter().filter(|it| it.y.is_some()).count();
            let before = count(points);
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            points.retain(|point| self.x.can_show(point.x));
            points.iter_mut().for_each(|point| point.y = point.y.filter(|&y| self.y.can_show(y)));
            hidden += before - count(points);
        }
        if !self.gaps.is_empty() {
            let key = "A ring marks a mean without k of its n runs, as k/n, and × a place with none left.";
            self.notes.push(key.to_owned());
        }
        if hidden > 0 {
            self.notes.push("Values of zero or less lie off the logarithmic axis.".to_owned());
        }
    }

    /// Categories whose names would not fit in so many pixels get numbers, and a key in the notes.
    pub fn number_crowded_categories(&mut self, room: f64) {
        let room = room / (self.x.categories.len() as f64 + 0.2) - 4.0;
        let is_crowded = |name: &&str| {
            wrap(name, TICK_FONT, room).len() > 4
                || name.split(' ').any(|word| width(word, TICK_FONT) > room)
        };
        if self.mark != Mark::Stack && without_folder(&self.x.categories).iter().any(is_crowded) {
            for (number, name) in (1..).zip(&mut self.x.categories) {
                self.notes
                    .push(format!("{number}. {}", std::mem::replace(name, format!("{number}"))));
            }
        }
    }

    pub fn xs(&self) -> Vec<f64> {
        self.series.iter().flat_map(|series| &series.points).map(|point| point.x).collect()
    }

    /// Every height that must fit.
    pub fn ys(&self) -> Vec<f64> {
        let points = self.series.iter().flat_map(|series| series.points.iter().enumerate());
        let heights = points.flat_map(|(place, point)| match point.spread {
            _ if self.mark == Mark::Stack => vec![0.0, self.stacked(self.series.len(), place)],
            Some(it) => {
                [it.min, it.max].into_iter().chain(it.interval.into_iter().flatten()).collect()
            }
            None => Vec::from_iter(point.y),
        });
        heights.chain(self.diagonal.iter().flat_map(|_| self.xs())).collect()
    }
}
