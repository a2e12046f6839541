//! Turns names into words, and fits text into the room that it has.

use serde_json::Value;

use crate::experiment::VariantResult;
use crate::experiment::quantity::Dimension;
use crate::experiment::variants::plain;

/// The width of an average letter, as a share of the font's size.
const LETTER: f64 = 0.56;

/// The units that a metric's name can end with, the longer first.
const UNITS: [(&str, &str); 6] = [
    ("_per_peer_s", "per peer per s"),
    ("_per_s", "per s"),
    ("_kbps", "kbit/s"),
    ("_bytes", "bytes"),
    ("_ms", "ms"),
    ("_s", "s"),
];

/// A metric, a column or a key, as a reader would say it.
pub(super) struct Name {
    pub words: String,
    pub unit: Option<&'static str>,
}

impl Name {
    pub fn of(name: &str) -> Self {
        let name = if name == "at_s" { "time_s" } else { name };
        let split = UNITS.iter().find_map(|&(end, unit)| Some((name.strip_suffix(end)?, unit)));
        Self { words: in_words(split.map_or(name, |it| it.0)), unit: split.map(|it| it.1) }
    }
}

pub(super) fn in_words(name: &str) -> String {
    let spaced = name.replace(['_', '.'], " ");
    let mut letters = spaced.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A variant by its name and some of its keys.
pub(super) fn variant(variant: &VariantResult, keys: &[&str]) -> String {
    let set = keys.iter().filter_map(|&key| Some((in_words(key), value(variant.keys.get(key)?))));
    let parts =
        variant.name.iter().cloned().chain(set.map(|(key, value)| format!("{key}: {value}")));
    let parts = Vec::from_iter(parts);
    if parts.is_empty() { "The scenario".to_owned() } else { parts.join(", ") }
}

/// A key's value, with a duration or a rate as it is printed in a paper.
pub(super) fn value(value: &Value) -> String {
    let printed = || {
        let dimension = Dimension::of([value].into_iter())?;
        let amount = dimension.read(value)?;
        let (unit, size) = dimension.unit_for(amount)?;
        Some(format!("{} {unit}", super::axis::number(amount / size)))
    };
    printed().unwrap_or_else(|| plain(value))
}

pub(super) fn width(text: &str, size: f64) -> f64 {
    text.chars().count() as f64 * size * LETTER
}

/// Breaks text into lines at its spaces. A word that is too long loses its middle.
pub(super) fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    let most = ((room / (size * LETTER)) as usize).max(3);
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace().map(|word| shortened(word, most)) {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < most) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word),
        }
    }
    lines
}

/// Names without a folder that all of them share.
pub(super) fn without_folder(names: &[String]) -> Vec<&str> {
    let first = names.first().map_or("", String::as_str);
    let mut folders = first.rmatch_indices(['/', '\\']).map(|(at, _)| &first[..=at]);
    let folder = folders.find(|it| names.iter().all(|name| name.starts_with(it)));
    names.iter().map(|name| &name[folder.map_or(0, str::len)..]).collect()
}

fn shortened(text: &str, most: usize) -> String {
    let letters = Vec::from_iter(text.chars());
    if letters.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_a_shared_folder_and_then_their_middles() {
        let files = ["data/a/king.top", "data/b/planetlab-490.txt"].map(str::to_owned);
        assert_eq!(without_folder(&files), ["a/king.top", "b/planetlab-490.txt"]);
        assert_eq!(wrap("a b b/planetlab-490.txt", 10.0, 62.0), ["a b", "b/pla…0.txt"]);
    }
}
