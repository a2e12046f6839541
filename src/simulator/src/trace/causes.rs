//! Follows the chain of messages and timers behind each handler.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::words::stamped;
use super::{Flights, Turns, describe};
use crate::actor::{Instant, PeerId};
use crate::net::DropCause;
use crate::sim::process::Token;
use crate::sim::{Happening, Life, Tap};

/// Chains are cut back to this length whenever they reach twice it.
const LENGTH: usize = 12;
/// A cancelled timer is never heard of again, so only each peer's latest settings are kept.
const TIMERS_KEPT: usize = 256;
const LOSSES_KEPT: usize = 8;

/// A [`Tap`] that can say, in bounded memory, what led to each peer's last handler.
pub(crate) struct Causes {
    turns: Turns,
    last_turn: BTreeMap<PeerId, Rc<Turn>>,
    latest: Option<Rc<Turn>>,
    senders: Flights<Rc<Turn>>,
    setters: BTreeMap<PeerId, VecDeque<(u32, Rc<Turn>)>>,
    losses: VecDeque<String>,
    lost: u64,
}

impl Default for Causes {
    fn default() -> Self {
        Self {
            turns: Turns::default(),
            last_turn: BTreeMap::new(),
            latest: None,
            senders: Flights::new(usize::MAX),
            setters: BTreeMap::new(),
            losses: VecDeque::new(),
            lost: 0,
        }
    }
}

struct Turn {
    at: Instant,
    line: Rc<str>,
    cause: Option<Rc<Turn>>,
    depth: usize,
}

impl Turn {
    fn after(cause: Option<Rc<Self>>, at: Instant, line: Rc<str>) -> Rc<Self> {
        let cause = match cause {
            Some(long) if long.depth >= 2 * LENGTH => {
                let kept = long.chain().into_iter();
                kept.fold(None, |cause, turn| {
                    Some(Self::after(cause, turn.at, Rc::clone(&turn.line)))
                })
            }
            short => short,
        };
        Rc::new(Self { at, line, depth: cause.as_ref().map_or(1, |cause| cause.depth + 1), cause })
    }

    /// The last few turns up to this one, oldest first.
    fn chain(&self) -> Vec<&Self> {
        let mut chain = Vec::from_iter(
            std::iter::successors(Some(self), |turn| turn.cause.as_deref()).take(LENGTH),
        );
        chain.reverse();
        chain
    }
}

impl Causes {
    /// The events that led to a peer's last handler, or else to the run's, oldest first.
    pub fn chain(&self, peer: Option<PeerId>) -> Vec<String> {
        let last = peer.and_then(|peer| self.last_turn.get(&peer)).or(self.latest.as_ref());
        last.iter().flat_map(|turn| turn.chain()).map(|turn| turn.line.to_string()).collect()
    }

    /// When the run's last handler ran.
    pub fn last_handler(&self) -> Option<Instant> {
        self.latest.as_ref().map(|turn| turn.at)
    }

    /// How many messages were lost at random or picked out by a fault, and the last few of them.
    pub fn losses(&self) -> (u64, impl Iterator<Item = &str>) {
        (self.lost, self.losses.iter().map(String::as_str))
    }

    fn begin_turn(&mut self, peer: PeerId, cause: Option<Rc<Turn>>, at: Instant, line: String) {
        // A timer that sets itself again would crowd out all that came before it.
        let repeats = |cause: &Rc<Turn>| without_time(&cause.line) == without_time(&line);
        let cause =
            cause.and_then(|cause| if repeats(&cause) { cause.cause.clone() } else { Some(cause) });
        let turn = Turn::after(cause, at, line.into());
        self.last_turn.insert(peer, Rc::clone(&turn));
        self.latest = Some(turn);
    }
}

fn without_time(line: &str) -> &str {
    line.split_once("s  ").map_or(line, |(_, what)| what)
}

impl Tap for Causes {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if let Some(peer) = self.turns.unannounced(at, happening) {
            let line = stamped(at, &format!("{peer} is called by the test, or leaves"));
            // What it does then follows from the state that its last handler left.
            self.begin_turn(peer, self.last_turn.get(&peer).cloned(), at, line);
        }
        match *happening {
            Happening::Send { envelope, .. } => {
                if let Some(turn) = self.last_turn.get(&envelope.from) {
                    self.senders.depart(envelope.id, Rc::clone(turn));
                }
            }
            Happening::Deliver { envelope } => {
                let cause = self.senders.land(envelope.id).map(|(turn, _)| turn);
                self.begin_turn(envelope.to, cause, at, describe(at, happening));
            }
            Happening::Drop { envelope, cause } => {
                self.senders.land(envelope.id);
                if matches!(cause, DropCause::Loss | DropCause::Burst | DropCause::Fault) {
                    self.lost += 1;
                    self.losses.drain(..self.losses.len().saturating_sub(LOSSES_KEPT - 1));
                    self.losses.push_back(describe(at, happening));
                }
            }
            Happening::Arm { peer, serial } => {
                let setters = self.setters.entry(peer).or_default();
                setters.drain(..setters.len().saturating_sub(TIMERS_KEPT));
                setters.extend(self.last_turn.get(&peer).map(|turn| (serial, Rc::clone(turn))));
            }
            Happening::Timer { peer, serial, .. } => {
                let setter = self
                    .setters
                    .get(&peer)
                    .and_then(|setters| setters.iter().rfind(|(set, _)| *set == serial));
                // Who set one of actix's timers is unknown, so the peer's last handler stands in.
                let unknown = self.last_turn.get(&peer).filter(|_| serial == Token::OUTSIDE.serial);
                let cause = setter.map(|(_, turn)| turn).or(unknown).cloned();
                self.begin_turn(peer, cause, at, describe(at, happening));
            }
            Happening::Life { peer, change: Life::Up } => {
                self.setters.remove(&peer);
                self.begin_turn(peer, None, at, describe(at, happening));
            }
            _ => {}
        }
    }
}
