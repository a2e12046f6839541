//! Remembers what has lately lost or held up messages, on each link and at each peer.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Kernel;
use crate::actor::{Instant, PeerId, nanos};

const KEPT_FOR: Duration = Duration::from_secs(3600);
const LOSSES_KEPT: usize = 8;

#[derive(Default)]
pub(in crate::sim) struct History {
    /// Only monitors ask, so a run with none keeps nothing.
    pub is_wanted: bool,
    /// By the lower peer and the higher. A peer's own backlog is on its link to itself.
    links: FxHashMap<(PeerId, PeerId), Troubles>,
    sweep_at_len: usize,
}

#[derive(Default)]
struct Troubles {
    last: Instant,
    /// Oldest first.
    losses: Vec<Instant>,
    /// Those that no later one has matched, so the longest comes first.
    delays: Vec<Delay>,
}

struct Delay {
    ends: Instant,
    nanos: u64,
}

impl History {
    /// A message was dropped or held.
    pub(super) fn note_loss(&mut self, link: (PeerId, PeerId), now: Instant) {
        let Some(Troubles { losses, .. }) = self.troubles_mut(link, now) else { return };
        if losses.len() == LOSSES_KEPT {
            losses.remove(0);
        }
        losses.push(now);
    }

    /// A message that is sent now will be late by so much.
    pub(super) fn note_delay(&mut self, link: (PeerId, PeerId), now: Instant, nanos: u64) {
        self.push_delay(link, now, Delay { ends: Instant(now.0.saturating_add(nanos)), nanos });
    }

    fn push_delay(&mut self, link: (PeerId, PeerId), now: Instant, delay: Delay) {
        let Some(Troubles { delays, .. }) = self.troubles_mut(link, now) else { return };
        while delays.pop_if(|earlier| earlier.nanos <= delay.nanos).is_some() {}
        delays.push(delay);
    }

    fn troubles_mut(
        &mut self,
        (one, other): (PeerId, PeerId),
        now: Instant,
    ) -> Option<&mut Troubles> {
        if !self.is_wanted {
            return None;
        }
        if self.links.len() > self.sweep_at_len {
            self.links.retain(|_, troubles| now - troubles.last < KEPT_FOR);
            self.sweep_at_len = 2 * self.links.len() + 64;
        }
        let troubles = self.links.entry((one.min(other), one.max(other))).or_default();
        troubles.last = now;
        Some(troubles)
    }

    /// The losses between two peers since a time, and their longest delay.
    pub fn since(&self, one: PeerId, other: PeerId, since: Instant) -> (u32, Duration) {
        let Some(troubles) = self.links.get(&(one.min(other), one.max(other))) else {
            return (0, Duration::ZERO);
        };
        let lost = troubles.losses.iter().filter(|&&at| at >= since).count();
        let delay = troubles.delays.iter().find(|delay| delay.ends >= since);
        (lost as u32, Duration::from_nanos(delay.map_or(0, |delay| delay.nanos)))
    }
}

impl Kernel {
    /// The peer has caught up with the events that a fault kept waiting, or has lost them.
    pub(super) fn end_backlog(&mut self, peer: PeerId) {
        let (now, load) = (self.totals.now, self.peers[peer.index()].load.as_mut());
        if let Some(since) = load.and_then(|load| load.backlog_since.take()) {
            self.history.push_delay(
                (peer, peer),
                now,
                Delay { ends: now, nanos: nanos(now - since) },
            );
        }
    }

    /// The longest that a pause or slowness has kept a peer behind its events since a time.
    pub fn longest_backlog(&self, peer: PeerId, since: Instant) -> Duration {
        let load = self.peers.get(peer.index()).and_then(|peer| peer.load.as_ref());
        let began = load.and_then(|load| load.backlog_since).unwrap_or(self.totals.now);
        self.history.since(peer, peer, since).1.max(self.totals.now - began)
    }
}
