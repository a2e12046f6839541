//! Which steps are about the same thing: those that share numbers which few others have.

use rustc_hash::FxHashMap;

use super::steps::{Step, Steps};
use crate::actor::{Digest, mix};

/// A long text says no more than its beginning.
const MOST_PER_TEXT: usize = 96;

/// Sorted by hash, with weights whose squares add up to 1.
#[derive(Default)]
pub(super) struct Topic(Vec<(u64, f32)>);

impl Topic {
    /// From 0 for nothing in common to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared = |&(term, weight): &(u64, f32)| {
            let place = other.0.binary_search_by_key(&term, |&(it, _)| it).ok()?;
            Some(weight * other.0[place].1)
        };
        self.0.iter().filter_map(shared).sum()
    }
}

pub(super) struct Topics {
    pub of_steps: Vec<Topic>,
    /// What the checker's words are about.
    pub subject: Topic,
    strays: Vec<bool>,
}

impl Topics {
    pub fn of(steps: &Steps, words: &str) -> Self {
        let terms = Vec::from_iter(steps.all.iter().map(|step| terms_of(texts_of(step))));
        let mut counts = FxHashMap::<u64, u32>::default();
        terms.iter().flatten().for_each(|&term| *counts.entry(term).or_default() += 1);
        let weigh = |terms: Vec<u64>| {
            let rarity = |count: u32| libm::logf(1.0 + steps.all.len() as f32 / count as f32);
            let known = terms.into_iter().filter_map(|it| Some((it, rarity(*counts.get(&it)?))));
            let mut weights = Vec::from_iter(known);
            let length = libm::sqrtf(weights.iter().map(|(_, weight)| weight * weight).sum());
            weights.iter_mut().for_each(|(_, weight)| *weight /= length);
            Topic(weights)
        };
        let wanted = Vec::from_iter(named_numbers(words));
        let strays = |step: &Step| {
            let is_like = |(name, _): &(&str, &str)| wanted.iter().any(|(it, _)| it == name);
            let rivals = Vec::from_iter(texts_of(step).flat_map(named_numbers).filter(is_like));
            !rivals.is_empty() && !rivals.iter().any(|it| wanted.contains(it))
        };
        let strays = steps.all.iter().map(strays).collect();
        let subject = weigh(terms_of(words.split([';', '\n'])));
        Self { of_steps: terms.into_iter().map(weigh).collect(), subject, strays }
    }

    /// Whether a step is of transaction 2, say, where the checker speaks of transaction 1.
    pub fn strays(&self, step: usize) -> bool {
        self.strays[step]
    }

    /// How much of the subject a text mentions, whatever else it does, from 0 to 1.
    pub fn bearing(&self, text: &str) -> f32 {
        self.share_of_subject(&terms_of([text].into_iter()))
    }

    /// Likewise for all of a step.
    pub fn bearing_of(&self, step: usize) -> f32 {
        self.share_of_subject(&Vec::from_iter(self.of_steps[step].0.iter().map(|&(term, _)| term)))
    }

    fn share_of_subject(&self, terms: &[u64]) -> f32 {
        let shared = self.subject.0.iter().filter(|(term, _)| terms.binary_search(term).is_ok());
        shared.fold(0.0, |sum, (_, weight)| sum + weight * weight)
    }
}

fn texts_of<'a>(step: &'a Step) -> impl Iterator<Item = &'a str> {
    let rows = step.effects.iter().copied().chain([step.row.content()]);
    let changes = step.changes.iter().flatten().map(|change| change.after);
    rows.flat_map(|row| [row.label.as_str(), &row.text]).chain(changes)
}

/// Such as `step: 3` and "step 3".
fn named_numbers(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = || {
        text.split([' ', ':', ';', '{', '}']).filter(|word| !word.is_empty()).take(MOST_PER_TEXT)
    };
    let pairs = words().zip(words().skip(1).map(|word| word.trim_end_matches(',')));
    pairs.filter(|(name, number)| *name != "peer" && number.starts_with(char::is_numeric))
}

/// Each number alone, and with the word before it, as in `step: 3` and "step 3".
fn terms_of<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<u64> {
    let mut terms = Vec::new();
    for text in texts {
        let (mut name, most) = (0, terms.len() + MOST_PER_TEXT);
        let words = text.split(|it: char| !it.is_alphanumeric() && !matches!(it, '_' | '@'));
        for word in words.filter(|word| !word.is_empty()) {
            let hash = Digest::of(&word.to_lowercase()).hash();
            if terms.len() >= most {
                break;
            } else if word.contains(char::is_numeric) {
                // So the second of a pair of numbers is told by the first.
                name = mix(name, hash);
                terms.extend([hash, name]);
            } else {
                name = hash;
            }
        }
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}
