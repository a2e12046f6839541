//! Whom a fault is aimed at.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use super::{Fault, FaultKind, Role};
use crate::actor::{PeerId, Roster};
use crate::sim::{MOST_PEERS, View};

/// The peers that a fault is aimed at. A number, a list and a range of numbers convert into one.
///
/// ```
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

pub(super) type Holders = Rc<dyn Fn(&View) -> Vec<PeerId>>;

#[derive(Clone)]
pub(in crate::sim) enum Aim {
    Peers(Vec<PeerId>),
    Everyone,
    Random(u32),
    Sender,
    Receiver,
    Role(Holders),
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
}

impl Fault {
    /// Sets the keys that say the same as the target.
    #[doc(hidden)]
    pub fn aimed_at(mut self, Target(aim): Target) -> Self {
        let strike = &mut self.strike;
        match aim {
            Aim::Peers(peers) => strike.peers = Some(peers.iter().map(|peer| peer.0).collect()),
            Aim::Everyone => strike.role = Some(Role::Everyone),
            Aim::Random(count) => strike.random = Some(count),
            Aim::Sender => strike.role = Some(Role::Sender),
            Aim::Receiver => strike.role = Some(Role::Receiver),
            Aim::Role(holders) => self.holders = Some(holders),
        }
        self
    }

    /// Whom it strikes; `None` if it needs a target and has none.
    pub(in crate::sim) fn aim(&self) -> Option<Aim> {
        use FaultKind::{Delay, Join, Loss, Release, Repair, Restart, Resume};
        let strike = &self.strike;
        let by_default = match strike.kind {
            Restart | Join | Resume | Repair | Release | Loss | Delay => Some(Role::Everyone),
            _ => strike.on.as_ref().map(|_| Role::Sender),
        };
        let role = strike.role.or(by_default).map(|role| match role {
            Role::Everyone => Aim::Everyone,
            Role::Sender => Aim::Sender,
            Role::Receiver => Aim::Receiver,
        });
        let peers = strike.peers.as_ref().map(|_| Aim::Peers(strike.peers().collect()));
        self.holders.clone().map(Aim::Role).or(peers).or(strike.random.map(Aim::Random)).or(role)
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

impl From<Roster> for Target {
    fn from(group: Roster) -> Self {
        Self::from_iter(group)
    }
}

impl From<Range<u32>> for Target {
    fn from(peers: Range<u32>) -> Self {
        // One more than can exist is enough for an absurd range to be refused.
        Self::from_iter(peers.take(MOST_PEERS as usize + 1))
    }
}
