//! How each group's tree changed.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::actor::{Instant, PeerId};
use serde::Serialize;
use serde_json::{Value, json};

use super::place;
use crate::overlay::Key;

const MOST_CHANGES: usize = 20_000;

/// In JSON, a parent is a number or null, and membership is true or false.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Change {
    Parent(Option<PeerId>),
    Member(bool),
}

#[derive(Default)]
pub(super) struct Trees {
    groups: BTreeMap<Key, Vec<(u64, PeerId, Change)>>,
    changes: usize,
    /// Groups from this key on have been given up, so that the others stay whole.
    given_up_from: Option<Key>,
    has_lost_history: bool,
}

impl Trees {
    pub fn add(&mut self, group: Key, at: Instant, peer: PeerId, change: Change) {
        if self.given_up_from.is_some_and(|first| group >= first) {
            return;
        }
        self.groups.entry(group).or_default().push((at.as_nanos(), peer, change));
        self.changes += 1;
        if self.changes <= MOST_CHANGES {
            return;
        }
        if self.groups.len() > 1 {
            self.given_up_from = self.groups.pop_last().map(|(group, _)| group);
        } else {
            self.groups.values_mut().for_each(keep_only_the_present);
            self.has_lost_history = true;
        }
        self.changes = self.groups.values().map(Vec::len).sum();
    }

    pub fn data(&self) -> Value {
        json!(Vec::from_iter(self.groups.iter().map(|(&group, changes)| (place(group), changes))))
    }

    pub fn left_out(&self) -> impl Iterator<Item = String> {
        let groups = self.groups.len();
        let groups =
            self.given_up_from.map(|_| format!("The ring has the trees of only {groups} groups."));
        let history = "The ring lacks the earliest changes to its tree.";
        groups.into_iter().chain(self.has_lost_history.then(|| history.to_owned()))
    }
}

fn keep_only_the_present(changes: &mut Vec<(u64, PeerId, Change)>) {
    let mut seen = BTreeSet::new();
    changes.reverse();
    changes.retain(|&(_, peer, change)| seen.insert((peer, matches!(change, Change::Member(_)))));
    changes.truncate(MOST_CHANGES / 2);
    changes.reverse();
}
