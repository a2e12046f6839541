//! Checks each crossing against the true state of the network.

use std::collections::{BTreeMap, BTreeSet};

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::sim::{Check, Life, Monitor};

use crate::facts::{Entered, Knocked, LinkChanged, Passed};

const INVARIANT: &str = "crossings-use-live-links";

/// `crossings-use-live-links`: no player gets through a link that was cut, or whose near end was
/// down, from its knock to its entry. No room passes a player over a link that it takes for down.
/// The only room that is entered without a link is the player's own.
#[derive(Default)]
pub(crate) struct Crossings {
    knocks: BTreeMap<PeerId, (Knocked, Instant)>,
    down_since: BTreeMap<PeerId, Instant>,
    live_links: BTreeSet<(PeerId, PeerId)>,
}

impl Crossings {
    fn flaw(&self, check: &Check, player: PeerId, room: PeerId) -> Option<String> {
        let knock = self.knocks.get(&player).filter(|(it, _)| PeerId::at(it.room) == room);
        let Some(&(Knocked { via, .. }, at)) = knock else { return Some("unasked".to_owned()) };
        let Some(via) = via.map(PeerId::at) else {
            return (room != player).then(|| "by no link".to_owned());
        };
        let down = self.down_since.get(&via).copied();
        let since = check.cut_since(via, room).into_iter().chain(down).min()?;
        (since < at).then(|| format!("from {via}, by a link that has been down since {since}"))
    }
}

impl Monitor for Crossings {
    fn invariants(&self) -> Vec<&str> {
        vec![INVARIANT]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&knock) = fact.get::<Knocked>() {
            self.knocks.insert(peer, (knock, check.now()));
        } else if let Some(&Entered { room }) = fact.get() {
            let room = PeerId::at(room);
            check.judged(INVARIANT, 1);
            if let Some(flaw) = self.flaw(check, peer, room) {
                check.violation(INVARIANT, format!("the player of {peer} entered {room} {flaw}"));
            }
        } else if let Some(&LinkChanged { to, up }) = fact.get() {
            let link = (peer, PeerId::at(to));
            _ = if up { self.live_links.insert(link) } else { self.live_links.remove(&link) };
        } else if let Some(to) = fact.get().map(|&Passed { to }| PeerId::at(to))
            && to != peer
            && !self.live_links.contains(&(peer, to))
        {
            check.violation(INVARIANT, format!("{peer} has no link to {to}, but passed a player"));
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.down_since.insert(peer, check.now());
            self.live_links.retain(|&(from, _)| from != peer);
        } else if change == Life::Up {
            self.down_since.remove(&peer);
        }
    }
}
