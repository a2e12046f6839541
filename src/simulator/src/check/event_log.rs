//! Every event of a run, for finding the first in which it differs from another.

use crate::actor::{Digest, Instant, PeerId, mix};
use crate::sim::{Access, Happening, Life, Tap};
use crate::trace::describe;

const MOST_EVENTS: usize = 2_000_000;

#[derive(Default)]
pub(super) struct EventLog {
    events: Vec<Event>,
    handler: Option<(Instant, PeerId)>,
}

#[derive(PartialEq)]
struct Event {
    at: Instant,
    line: String,
    /// A hash of what the line may have cut short.
    content: u64,
    /// The handler that it begins or, if it is an effect, is part of.
    handler: Option<(Instant, PeerId)>,
    is_effect: bool,
}

impl Tap for EventLog {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let begins = match *happening {
            Happening::Deliver { envelope } => Some(envelope.to),
            Happening::Timer { peer, .. }
            | Happening::Call { peer, .. }
            | Happening::Life { peer, change: Life::Up } => Some(peer),
            _ => None,
        };
        self.handler = begins.map(|peer| (at, peer)).or(self.handler);
        let content = match *happening {
            Happening::Disk { access: Access::Read, .. } => return,
            Happening::Send { envelope, leaves, .. } => {
                Some(mix(envelope.digest().hash(), leaves.0))
            }
            Happening::Observe { fact, .. } => Some(fact.hash()),
            Happening::State { parts, .. } => Some(hash_in_any_order(&format!("{parts:?}"))),
            Happening::Disk { value, .. } => Some(hash_in_any_order(&format!("{value:?}"))),
            Happening::Arm { .. } | Happening::Compute { .. } => Some(0),
            _ => None,
        };
        if self.events.len() < MOST_EVENTS {
            let (line, is_effect) = (describe(at, happening), content.is_some());
            let handler = self.handler.filter(|_| is_effect || begins.is_some());
            self.events.push(Event { at, line, content: content.unwrap_or(0), handler, is_effect });
        }
    }
}

/// A `HashMap` prints its entries in another order each time.
fn hash_in_any_order(text: &str) -> u64 {
    let entries = text.split([',', '{', '}']).map(|entry| Digest::of(entry.trim()).hash());
    entries.fold(0, u64::wrapping_add)
}

impl EventLog {
    fn parting(&self, other: &Self) -> Option<usize> {
        let mut places = 0..self.events.len().max(other.events.len());
        places.find(|&place| self.events.get(place) != other.events.get(place))
    }

    pub fn first_difference(&self, other: &Self) -> Option<(Instant, String)> {
        let place = self.parting(other)?;
        let [one, another] = [self, other]
            .map(|log| log.events.get(place).map_or("  the run has ended", |event| &event.line));
        let at = self.events.get(place).or(other.events.get(place))?.at;
        Some((
            at,
            format!("they part at event {}\n  one run  {one}\n  another  {another}", place + 1),
        ))
    }

    /// The first handler of this run that does otherwise than in the other, or is not in it.
    pub fn first_other_handler(&self, other: &Self) -> Option<(Instant, PeerId)> {
        let place = self.parting(other)?;
        let left_undone = other.events.get(place).filter(|event| event.is_effect);
        left_undone.or(self.events.get(place))?.handler
    }
}
