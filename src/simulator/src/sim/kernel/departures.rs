//! Puts a steered run's departures into words.

use std::fmt::Debug;

use super::steering::place_of;
use super::{Event, InFlight, Kernel};
use crate::actor::{Address, PeerId};
use crate::sim::agenda::{Item, Move};
use crate::sim::order::{Kind, Return};

/// The story has the rest.
const MOST_CHARACTERS: usize = 60;

impl Kernel {
    pub(super) fn name_of(&self, item: &Item, event: &Event) -> String {
        match *event {
            Event::Deliver(InFlight { from, to, message, .. }) => {
                let name = abridged(self.outbox.messages.content(message));
                let is_injected = from.address() == Address::OUTSIDE;
                let from = if is_injected { "the test".to_owned() } else { from.to_string() };
                format!("`{name}` from {from} to {to}")
            }
            Event::Timer { peer, token, .. } => {
                let process = self.peers[peer.index()].process.as_ref();
                let name = process.and_then(|it| it.timer(token)).unwrap_or(&());
                format!("{peer}'s timer `{}`", abridged(name))
            }
            Event::Wake(peer) => format!("the end of {peer}'s work"),
            Event::Script(_) => "the test's script".to_owned(),
            _ if item.kind == Kind::Restart => {
                format!("the restart of {}", PeerId(item.to))
            }
            Event::FaultEnds { fault, .. } => {
                format!("the end of the {}", self.plan.strike(fault).kind.verb())
            }
            Event::FaultBegins(fault) | Event::FaultTriggered { fault, .. } => {
                format!("the planned {}", self.plan.strike(fault).kind.verb())
            }
            _ => "a planned fault".to_owned(),
        }
    }

    pub(super) fn describe(&self, step: Move, items: &[Item], events: &[Event]) -> String {
        let name = |place: usize| self.name_of(&items[place], &events[place]);
        let normal = self.steering.as_ref().and_then(|steering| {
            place_of(steering.agenda(items, self.wire.settings.is_fifo()).normal()?)
        });
        let early = |place| {
            let normal = normal.filter(|&normal| normal != place);
            normal.map(|normal| format!(" before {}", name(normal))).unwrap_or_default()
        };
        match (step, place_of(step).unwrap_or_default()) {
            (Move::Take(_), place) => format!("{} comes{}", name(place), early(place)),
            (Move::Lose(_), place) => format!("{} is lost", name(place)),
            (Move::Repeat(_), place) => {
                format!("{} arrives{}, and a copy follows", name(place), early(place))
            }
            (Move::Crash(peer, then), _) => {
                format!("{} crashes{}", PeerId(peer.into()), fate(then))
            }
        }
    }
}

pub(super) fn fate(then: Return) -> &'static str {
    match then {
        Return::Restarts => "",
        Return::Wiped => ", and loses its disk",
        Return::Never => ", for good",
    }
}

fn abridged(value: &dyn Debug) -> String {
    let mut text = format!("{value:?}");
    if let Some((end, _)) = text.char_indices().nth(MOST_CHARACTERS) {
        text.replace_range(end.., "…");
    }
    text
}
