//! How a clerk finds that its book needs other members, and chooses them.

use std::collections::{BTreeMap, BTreeSet};

use super::LEAD;
use super::book::{Book, Member, members_for};
use crate::overlay::Key;

/// How long the clerk closes no list, while it waits to hear again from a distant candidate.
const TICKS_OF_HOLD: u32 = 4;
/// Answers count only if all come between two ticks. Where round trips are longer, that takes a
/// question at each of several ticks.
const MOST_ASKS_IN_A_ROW: u32 = 8;

#[derive(Default)]
pub(super) struct Renewal {
    /// Who has stored any version since the last tick.
    pub heard: BTreeSet<Member>,
    /// Whether a member has found the book idle since then.
    pub was_reminded: bool,
    /// Who would be a member, each with the step that was closed when it was asked.
    candidates: BTreeMap<Key, (Member, u32)>,
    /// The ticks that are left of a hold.
    hold: u32,
    asks_left: u32,
}

pub(super) enum Verdict {
    Keep,
    Change(Vec<Member>),
    /// Ask the candidates again, and close no list meanwhile.
    AskAgain,
    Hold,
}

impl Renewal {
    pub fn on_promise(&mut self, member: Member, closed: u32) {
        let known = self.candidates.entry(member.id).or_insert((member, closed));
        if known.1 <= closed {
            *known = (member, closed);
        }
    }

    /// A change to members that are gone could never be finished, so all must have lately answered.
    /// One that is too far away for that is given the time.
    pub fn judge<E>(
        &mut self,
        book: &Book<E>,
        replicas: u32,
        nearest: impl FnOnce() -> Vec<Key>,
    ) -> Verdict {
        if self.candidates.is_empty() || !book.former.is_empty() {
            return Verdict::Keep;
        }
        let answers: Option<Vec<_>> =
            nearest().iter().map(|id| self.candidates.get(id).copied()).collect();
        let is_fresh = answers.iter().flatten().all(|it| it.1.saturating_add(LEAD) >= book.closed);
        match answers.and_then(|it| successors(book, replicas, it.iter().map(|it| it.0).collect()))
        {
            Some(_) if !is_fresh && self.hold > 0 => Verdict::Hold,
            Some(_) if !is_fresh => {
                self.hold = TICKS_OF_HOLD;
                Verdict::AskAgain
            }
            members => {
                self.hold = 0;
                members.map_or(Verdict::Keep, Verdict::Change)
            }
        }
    }

    /// Says whether to ask the nearest peers who they are.
    pub fn on_tick<E>(&mut self, book: &Book<E>, replicas: u32, nearest: &[Key]) -> bool {
        let heard = std::mem::take(&mut self.heard);
        let is_lacking = !heard.is_empty() && book.members.iter().any(|it| !heard.contains(it));
        let mut wanted = nearest.iter().take(members_for(replicas, nearest.len()));
        let has_moved = wanted.any(|&id| book.members.iter().all(|it| it.id != id));
        let have_all_answered = nearest.iter().all(|id| self.candidates.contains_key(id));
        self.asks_left = match std::mem::take(&mut self.was_reminded) || is_lacking || has_moved {
            true => MOST_ASKS_IN_A_ROW,
            false if have_all_answered => 0,
            false => self.asks_left.saturating_sub(1),
        };
        self.hold = self.hold.saturating_sub(1);
        if self.hold == 0 {
            self.candidates.clear();
        }
        self.asks_left > 0
    }
}

/// The members that a book should have instead, given the peers nearest to its key.
fn successors<E>(book: &Book<E>, replicas: u32, mut members: Vec<Member>) -> Option<Vec<Member>> {
    // There are never fewer, or a lone side of a partition could end up with too few to lose one.
    let count = members_for(replicas, members.len()).max(book.members.len());
    let is_absent = |old: &&Member| members.iter().all(|it| it.id != old.id);
    members.extend(Vec::from_iter(book.members.iter().filter(is_absent)));
    members.truncate(count);
    members.sort_unstable();
    (members.len() == count && members != book.members).then_some(members)
}
