//! Which of a peer's timers must run out before which, however long its messages and pauses take.

use super::{Event, Kernel};
use crate::actor::{PeerId, hash_of};
use crate::sim::process::Token;

/// How a timer was set, in nanoseconds.
pub(super) struct Setting {
    token: Token,
    /// Which of its peer's turns set it.
    turn: u64,
    pub after: u64,
    pub least: u64,
    pub most: u64,
    /// The least time that has passed since, to go by the timers that have fired.
    elapsed: u64,
    /// What that was for each older timer, by its serial, when this one was set.
    gaps: Vec<(u32, u64)>,
}

impl Setting {
    /// The least time between its setting and a later one's; `None` if that is not later.
    fn gap_to(&self, later: &Self) -> Option<u64> {
        let gap = later.gaps.iter().find(|&&(serial, _)| serial == self.token.serial);
        gap.map(|&(_, gap)| gap).or((self.turn == later.turn).then_some(0))
    }

    pub fn precedes(&self, other: &Self) -> bool {
        self.gap_to(other).is_some_and(|gap| {
            (self.most, self.token.serial) < (gap.saturating_add(other.least), other.token.serial)
        })
    }
}

/// A hash of one peer's timers, each with its id, and of all that bears on their order.
pub(super) fn hash_of_timers(timers: &[(u64, &Setting)]) -> u64 {
    let pairs = timers.iter().flat_map(|one| timers.iter().map(move |other| (one, other)));
    let hashes = pairs.filter_map(|(&(id, one), &(other_id, other))| {
        let gap = if one.precedes(other) { u64::MAX } else { one.gap_to(other)? };
        Some(hash_of([id, other_id, gap, one.elapsed]))
    });
    hashes.fold(0, u64::wrapping_add)
}

impl Kernel {
    pub(super) fn setting_of(&self, event: &Event) -> Option<&Setting> {
        let Event::Timer { peer, life, token } = *event else { return None };
        self.steering.as_ref()?.settings.get(&(peer, life))?.iter().find(|it| it.token == token)
    }

    #[cold]
    pub(super) fn note_setting(&mut self, id: PeerId, token: Token, after: u64) {
        let spread = self.turn.rng.dice().spreads.iter().find(|spread| spread[0] == after);
        let [_, least, most] = spread.copied().unwrap_or([after; 3]);
        let (peer, Some(steering)) = (&self.peers[id.index()], &mut self.steering) else { return };
        let settings = steering.settings.entry((id, peer.starts)).or_default();
        settings.retain(|it| peer.has_timer(it.token));
        let older = settings.iter().filter(|it| it.turn < peer.turns);
        let gaps = older.map(|it| (it.token.serial, it.elapsed)).collect();
        settings.push(Setting { token, turn: peer.turns, after, least, most, elapsed: 0, gaps });
    }

    pub(super) fn note_firing(&mut self, event: &Event) {
        let Event::Timer { peer, life, token } = *event else { return };
        let settings = self.steering().settings.entry((peer, life)).or_default();
        let Some(place) = settings.iter().position(|it| it.token == token) else { return };
        let fired = settings.remove(place);
        for other in settings {
            let since = other.gap_to(&fired).map_or(0, |gap| gap.saturating_add(fired.least));
            other.elapsed = other.elapsed.max(since).min(other.most);
        }
    }
}
