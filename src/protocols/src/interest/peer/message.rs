//! What matching peers say to each other.

use std::fmt;

use sandtable_sim::actor::{Address, Shared};
use serde::{Deserialize, Serialize};

use crate::interest::map::UnitMap;
use crate::interest::{Entry, Pair};
use crate::overlay::{Endpoint, Frame, LinkTimer};

/// One attempt at a step. No two share a name, so nothing stale is ever taken for new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Round {
    pub coordinator: Endpoint,
    pub serial: u64,
}

/// Who does what in a round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Plan {
    pub round: Round,
    pub step: u32,
    /// The round before, if it finished. Reports may then be changes since that one.
    pub follows: Option<Round>,
    /// The peers that own regions and hold units, in order.
    pub workers: Vec<Endpoint>,
    /// The first owner of each share of the regions. A peer that joined later cannot know them.
    pub homes: Vec<Address>,
    pub map: UnitMap,
}

/// A peer's part of a round's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Findings {
    /// Whether `began` lists all of its pairs, and not just the new ones.
    pub is_whole: bool,
    pub began: Vec<Pair>,
    pub ended: Vec<Pair>,
    /// Each unit's work, and whether that included building it.
    pub loads: Vec<(u32, u64, bool)>,
    pub copies: u64,
}

/// The opaque message type of a simulation of [`MatchingPeer`](super::MatchingPeer)s.
///
/// ```
#[doc = crate::interest::example::two_matchers!()]
/// let sim: &mut Sim<MatchingMessage<2>> = &mut sim;
/// assert!(sim.run().network.delivered > 0);
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MatchingMessage<const D: usize>(pub(super) Frame<Message<D>>);

impl<const D: usize> fmt::Debug for MatchingMessage<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `done` is the count of steps known to be reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
#[expect(private_interfaces, reason = "outside the crate, only its variants' names are read")]
pub enum Message<const D: usize> {
    /// The coordinator starts a round.
    Begin(Shared<Plan>),
    /// An owner's regions that lie in the receiver's units. `count` grows with each of its rounds.
    Regions { round: Round, count: u64, regions: Shared<Vec<Entry<D>>> },
    /// What a holder found.
    Report { round: Round, findings: Shared<Findings> },
    /// The sender takes no part in this round.
    Decline { round: Round, done: u32 },
    /// The sender has no coordinator, or answers a `Call`.
    Hello { done: u32 },
    /// A coordinator looks for more peers, and for rivals.
    Call { done: u32 },
    /// The sender is leaving.
    Bye,
    /// Every step has been reported.
    Finished,
    /// The coordinator lives, and is in this round. Heartbeats are not paced, so they must be small.
    Beat { round: Round },
}

/// The names of a matching peer's timers. It is not exported, so no user can name one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchingTimer {
    /// One of its link's.
    Link(LinkTimer),
    /// Time for heartbeats, and to count silence.
    Tick,
    /// The next step is due.
    NextStep,
    /// Its own regions are hashed into units.
    Hashed,
    /// Its units are matched.
    Matched,
}

impl Plan {
    pub(super) fn addresses(&self) -> Vec<Address> {
        self.workers.iter().map(|worker| worker.address).collect()
    }
}
