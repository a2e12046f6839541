//! The latencies that a file gives, and the rule that fills in the rest.

use std::time::Duration;

use super::Matrix;
use crate::input::table::{Unit, is_number};
use crate::input::wording::{count, quote};
use crate::input::{InputError, format_duration, parse_duration};

/// At this size the matrix takes 200 MB.
pub(super) const MAX_HOSTS: usize = 5_000;
pub(super) const MAX_LATENCY: Duration = Duration::from_secs(24 * 60 * 60);
/// No network has such a median, so the unit is probably wrong.
const SUSPECT_MEDIAN: Duration = Duration::from_secs(10);
const MISSING: u64 = u64::MAX;

/// What is known about a file's values, from the caller or from the file.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub unit: Option<Duration>,
    pub round_trip: Option<bool>,
}

impl Settings {
    pub(super) const USUAL_UNIT: Duration = Duration::from_millis(1);

    pub(super) fn or_unit(self, unit: Duration) -> Self {
        Self { unit: self.unit.or(Some(unit)), ..self }
    }

    /// Adds the unit that the file states, which the caller must not contradict.
    pub(super) fn with_stated(self, stated: &Unit) -> Result<Self, InputError> {
        let Some(unit) = self.unit.filter(|&unit| unit != stated.length) else {
            return Ok(self.or_unit(stated.length));
        };
        let (word, unit) = (quote(&stated.word), format_duration(unit));
        let cause = format!("the file's unit is {word}, but `unit` is {unit}; leave `unit` out");
        Err(InputError::new(cause).at_line(stated.line))
    }

    /// `round_trip` is the format's custom.
    pub(super) fn scale(self, round_trip: bool) -> Scale {
        let unit = self.unit.unwrap_or(Self::USUAL_UNIT).as_nanos() as f64;
        Scale { unit, one_way: if self.round_trip.unwrap_or(round_trip) { 0.5 } else { 1.0 } }
    }
}

/// Turns a file's values into one-way nanoseconds.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// The nanoseconds that a bare 1 stands for.
    unit: f64,
    /// The share of a value that one way takes.
    one_way: f64,
}

impl Scale {
    /// The latency that a value stands for, `None` if it is missing, or the cause of an error.
    pub(super) fn nanos(self, value: &str) -> Result<Option<u64>, String> {
        let (number, scale) = match with_unit(value) {
            Some(time) => (Ok(time.as_nanos() as f64), self.one_way),
            None => (value.parse::<f64>(), self.unit * self.one_way),
        };
        match number {
            Ok(number) if !number.is_finite() => {
                Err(format!("{} is not a finite number; write -1 for a missing pair", quote(value)))
            }
            Ok(number) if number <= 0.0 => Ok(None),
            Ok(number) if number * scale > MAX_LATENCY.as_nanos() as f64 => {
                Err(format!("{} is a latency of over a day; check the unit", quote(value)))
            }
            Ok(number) => Ok(Some((number * scale).round() as u64)),
            Err(_) if marks_missing(value) => Ok(None),
            Err(_) => Err(format!("expected a number, found {}", quote(value))),
        }
    }
}

/// A value with its own unit, such as `50 ms`. Units above seconds would take in labels such as `3d`.
pub(super) fn with_unit(text: &str) -> Option<Duration> {
    text.ends_with(['s', 'S']).then(|| parse_duration(text).ok()).flatten()
}

/// Whether the text is a latency, with or without a unit.
pub(super) fn is_value(text: &str) -> bool {
    is_number(text) || text.ends_with(['s', 'S']) && with_unit(&text.replace(',', ".")).is_some()
}

/// Whether the text is one of the ways to write "no value".
pub(super) fn marks_missing(text: &str) -> bool {
    ["", "-", "?", "na", "n/a", "#n/a", "null", "none"]
        .iter()
        .any(|mark| text.eq_ignore_ascii_case(mark))
}

/// A matrix that may have gaps.
pub(super) struct Measurements {
    hosts: usize,
    nanos: Vec<u64>,
    warnings: Vec<String>,
}

impl Measurements {
    /// A matrix with every pair missing, or the cause of an error.
    pub(super) fn new(hosts: usize) -> Result<Self, String> {
        if hosts > MAX_HOSTS {
            return Err(format!("the matrix has {hosts} hosts, over the limit of {MAX_HOSTS}"));
        }
        Ok(Self { hosts, nanos: vec![MISSING; hosts * hosts], warnings: Vec::new() })
    }

    pub(super) fn get(&self, from: usize, to: usize) -> Option<u64> {
        Some(self.nanos[from * self.hosts + to]).filter(|&nanos| nanos != MISSING)
    }

    pub(super) fn set(&mut self, from: usize, to: usize, nanos: Option<u64>) {
        self.nanos[from * self.hosts + to] = nanos.unwrap_or(MISSING);
    }

    pub(super) fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Names what the file sets and a run does not follow, and the key that does its job.
    pub(super) fn warn_of_unapplied(&mut self, name: &str, key: &str) {
        self.warn(format!("this run ignores the file's `{name}`; set `{key}` instead"));
    }

    /// Fills each gap from the reverse direction, or else with the median. The diagonal's gaps are 0.
    pub(super) fn complete(mut self) -> Result<Matrix, InputError> {
        let median = self
            .median()
            .ok_or_else(|| InputError::new("the matrix has no latencies: every pair is missing"))?;
        let (mut reversed, mut guessed) = (0, 0);
        for from in 0..self.hosts {
            self.set(from, from, self.get(from, from).or(Some(0)));
            for to in 0..from {
                let (there, back) = (self.get(from, to), self.get(to, from));
                match (there, back) {
                    (Some(_), Some(_)) => continue,
                    (None, None) => guessed += 2,
                    _ => reversed += 1,
                }
                let nanos = there.or(back).or(Some(median));
                self.set(from, to, nanos);
                self.set(to, from, nanos);
            }
        }
        let median = Duration::from_nanos(median);
        let median_text = format!("{} one way", format_duration(median));
        if reversed + guessed > 0 {
            let (missing, pairs) =
                (reversed + guessed, count(self.hosts * (self.hosts - 1), "ordered pair"));
            self.warn(format!(
                "filled in {missing} of {pairs}: {reversed} from the reverse direction, \
                 {guessed} with the median ({median_text})"
            ));
        }
        if median > SUSPECT_MEDIAN {
            self.warn(format!("the median latency is {median_text}; check the unit"));
        }
        Ok(Matrix { hosts: self.hosts, nanos: self.nanos.into(), warnings: self.warnings.into() })
    }

    /// The lower median of the known latencies between distinct hosts. A lone host has only its own.
    fn median(&self) -> Option<u64> {
        let pairs = (0..self.hosts).flat_map(|from| (0..self.hosts).map(move |to| (from, to)));
        let distinct = pairs.filter(|(from, to)| from != to || self.hosts == 1);
        let mut known: Vec<u64> = distinct.filter_map(|(from, to)| self.get(from, to)).collect();
        let middle = known.len().checked_sub(1)? / 2;
        Some(*known.select_nth_unstable(middle).1)
    }
}
