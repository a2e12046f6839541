//! The unit of time that a title, a comment or a header gives for the numbers below it.

use std::time::Duration;

use super::cells::spaced_words;
use super::{Separator, leading_comments};
use crate::input::InputError;
use crate::input::quantity::time_unit;
use crate::input::wording::quote;

#[rustfmt::skip]
const QUANTITIES: &[&str] = &[
    "latency", "latencies", "delay", "delays", "rtt", "rtts", "ping", "pings", "trip", "trips",
    "time", "times", "timestamp", "timestamps", "unit", "units", "value", "values",
    "owd", "matrix",
];
/// These are also a minimum, an axis or a date, so they need brackets or an `in` to be a unit.
const DOUBTFUL: &[&str] = &["min", "m", "h", "d", "w", "y", "hour", "day", "week", "year"];
/// No heading is longer, and a line of data may be very long.
const MOST_BYTES: usize = 1_000;

/// A unit, as a line of a file spells it.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub word: String,
    pub length: Duration,
    pub line: usize,
}

impl Unit {
    pub fn named(word: &str, line: usize) -> Option<Self> {
        Some(Self { length: time_unit(word)?, word: word.to_lowercase(), line })
    }

    /// The units that a text gives, as `Latency (s)`, `rtt_us` and `Times in hours` do.
    pub fn all_in(text: &str, line: usize) -> Vec<Self> {
        let text = if text.len() > MOST_BYTES { String::new() } else { spaced_words(text) };
        let (mut units, mut previous, mut start) = (Vec::new(), "", 0);
        for piece in text.split_inclusive(|it: char| !it.is_alphanumeric()) {
            let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            let unit = Self::named(word, line);
            units.extend(unit.filter(|_| is_meant_as_unit(word, previous, before, after)));
            previous = if word.is_empty() { previous } else { word };
            start += piece.len();
        }
        units
    }

    /// The units in the comments above the data, where those speak of the values.
    pub fn all_in_comments(text: &str) -> Vec<Self> {
        let comments = leading_comments(text, Separator::Space);
        let on_values = comments.filter(|row| {
            row.headings()
                .any(|(_, words)| words.iter().any(|word| is_quantity(word) || is_spelt_out(word)))
        });
        on_values.flat_map(|row| Self::all_in(row.text(), row.line)).collect()
    }

    /// The one unit that all of these are.
    pub fn agreed(units: impl IntoIterator<Item = Self>) -> Result<Option<Self>, InputError> {
        let mut units = units.into_iter();
        let Some(first) = units.next() else { return Ok(None) };
        let Some(other) = units.find(|other| other.length != first.length) else {
            return Ok(Some(first));
        };
        let (one, another) = (quote(&first.word), quote(&other.word));
        let cause = format!("the file gives two units, {one} and {another}; keep one");
        Err(InputError::new(cause).at_line(other.line))
    }

    /// The warning for a unit that was found in prose, which may have meant something else.
    pub fn warning(&self) -> String {
        format!("line {}: {} is taken as the unit of the values", self.line, quote(&self.word))
    }
}

/// Whether a word names what is measured, as `latency` does.
pub(crate) fn is_quantity(word: &str) -> bool {
    QUANTITIES.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Such a word can be nothing but a unit.
fn is_spelt_out(word: &str) -> bool {
    word.to_lowercase().ends_with("seconds")
}

/// Tells a unit from `host(s)`, `us-east`, `in US cities` and `mean (h): 3`.
fn is_meant_as_unit(word: &str, previous: &str, before: &str, after: &str) -> bool {
    let is_bracketed =
        before.trim_end().ends_with(['(', '[']) && after.trim_start().starts_with([')', ']', ',']);
    let is_plural = word == "s"
        && before.strip_suffix('(').is_some_and(|it| it.ends_with(char::is_alphabetic))
        && !is_quantity(previous);
    let is_country = word == "US" && (!is_bracketed || before.contains(char::is_lowercase));
    let has_figure = (after.trim_start_matches([')', ']']).trim_start_matches([' ', ':', '=']))
        .starts_with(|it: char| it.is_ascii_digit());
    let is_alone =
        previous.is_empty() && (is_spelt_out(word) || !after.contains(char::is_alphanumeric));
    let is_plain =
        (is_quantity(previous) || is_alone) && !DOUBTFUL.contains(&&*word.to_lowercase());
    let is_part = after.starts_with(['-', '_']) || before.ends_with('\'');
    (is_bracketed || is_plain || previous.eq_ignore_ascii_case("in"))
        && !(is_plural || is_country || has_figure || is_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn units(text: &str) -> String {
        Vec::from_iter(Unit::all_in(text, 1).into_iter().map(|unit| unit.word)).join(" ")
    }

    #[test]
    fn a_unit_is_told_from_the_words_that_look_like_one() {
        for text in ["from/to (s)", "RTT [S]", "latency(s)", "delay_s", "rttS", "All in s.", "s"] {
            assert_eq!(units(text), "s", "{text}");
        }
        assert_eq!(["owd_us", "RTT matrix / us"].map(units), ["us", "us"]);
        for comment in ["# seconds", "# all in seconds", "# Seconds since the start"] {
            assert_eq!(Unit::all_in_comments(&format!("{comment}\n1 2"))[0].word, "seconds");
        }
        assert_eq!(units("Pings of 2020 (\u{b5}s), unit: hours"), "\u{b5}s hours");
        for text in [
            "host(s)",
            "Latency in US cities",
            "Boston (US)",
            "latency us-east-1",
            "Measured over 30 seconds",
            "mean time (hours): 3",
            "RTT min",
            "the ping's path",
        ] {
            assert_eq!(units(text), "", "{text}");
        }
    }
}
