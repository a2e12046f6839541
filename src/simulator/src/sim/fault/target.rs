//! Whom a fault is aimed at.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use crate::actor::PeerId;
use crate::sim::{MOST_PEERS, View};

/// The peers that a fault is aimed at. A number, a list and a range of numbers convert into one.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::{Fault, Target, Trigger};
#[doc = crate::actor::countdown!()]
/// let struck = |target: Target| {
///     let mut sim = Sim::new(1);
///     sim.spawn_many(4, Countdown::new);
///     sim.fault(Fault::pause(target).on(Trigger::any_message())).inject(2, 1);
///     Vec::from_iter(sim.run().faults[0].peers.iter().map(|peer| peer.0))
/// };
/// assert_eq!(struck([0, 3].into()), [0, 3]);
/// assert_eq!(struck(Target::everyone()), [0, 1, 2, 3]);
/// assert_eq!(struck(Target::random(3)).len(), 3);
/// assert_eq!([struck(Target::sender()), struck(Target::receiver())], [[2], [3]]);
///
/// let informed = Target::role(|view| {
///     let peers = view.actors_by_peer::<Countdown>();
///     peers.filter(|(_, it)| !it.heard.is_empty()).map(|(peer, _)| peer).collect()
/// });
/// assert_eq!(struck(informed), [2]);
/// ```
#[derive(Clone, Debug)]
pub struct Target(Aim);

type Role = Rc<dyn Fn(&View) -> Vec<PeerId>>;

#[derive(Clone)]
pub(in crate::sim) enum Aim {
    Peers(Vec<PeerId>),
    Everyone,
    Random(u32),
    Sender,
    Receiver,
    Role(Role),
}

impl Target {
    /// All peers. A partition or a hold of everyone isolates each from all the others.
    pub fn everyone() -> Self {
        Self(Aim::Everyone)
    }

    /// So many of the peers that are running when the fault fires, drawn from the seed.
    pub fn random(count: u32) -> Self {
        Self(Aim::Random(count))
    }

    /// The peer that sent the message, or made the observation, that triggered the fault.
    pub fn sender() -> Self {
        Self(Aim::Sender)
    }

    /// The peer to which the message that triggered the fault was sent.
    pub fn receiver() -> Self {
        Self(Aim::Receiver)
    }

    /// Whoever has a role, such as leader, when the fault fires.
    pub fn role(holders: impl Fn(&View) -> Vec<PeerId> + 'static) -> Self {
        Self(Aim::Role(Rc::new(holders)))
    }

    pub(in crate::sim) fn aim(&self) -> &Aim {
        &self.0
    }

    /// The peers, if they are known beforehand.
    pub(in crate::sim) fn named(&self) -> Option<&[PeerId]> {
        match &self.0 {
            Aim::Peers(peers) => Some(peers),
            _ => None,
        }
    }
}

impl fmt::Debug for Aim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Peers(peers) => f.debug_list().entries(peers.iter().map(|peer| peer.0)).finish(),
            Self::Everyone => f.write_str("everyone"),
            Self::Random(count) => write!(f, "{count} at random"),
            Self::Sender => f.write_str("the sender"),
            Self::Receiver => f.write_str("the receiver"),
            Self::Role(_) => f.write_str("a role"),
        }
    }
}

impl<P: Into<PeerId>> FromIterator<P> for Target {
    fn from_iter<I: IntoIterator<Item = P>>(peers: I) -> Self {
        Self(Aim::Peers(peers.into_iter().map(Into::into).collect()))
    }
}

impl From<u32> for Target {
    fn from(peer: u32) -> Self {
        Self::from_iter([peer])
    }
}

impl From<PeerId> for Target {
    fn from(peer: PeerId) -> Self {
        Self::from_iter([peer])
    }
}

impl<P: Into<PeerId>, const N: usize> From<[P; N]> for Target {
    fn from(peers: [P; N]) -> Self {
        Self::from_iter(peers)
    }
}

impl<P: Into<PeerId>> From<Vec<P>> for Target {
    fn from(peers: Vec<P>) -> Self {
        Self::from_iter(peers)
    }
}

impl From<Range<u32>> for Target {
    fn from(peers: Range<u32>) -> Self {
        // One more than can exist is enough for an absurd range to be refused.
        Self::from_iter(peers.take(MOST_PEERS as usize + 1))
    }
}
