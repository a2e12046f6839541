//! Names for peers: opaque addresses for protocols, numbers for scenarios and traces.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Rng;

/// Where a message can be sent. A protocol can compare, store and send it, and nothing else.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::PeerId;
///
/// // Actors get addresses from `ctx.me()`, a `Roster` or a message. Only tests make their own.
/// let server = PeerId(3).address();
/// assert_ne!(server.by_stream(), server);
/// assert_eq!(PeerId::at(server.by_stream()), PeerId(3));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Address(pub(crate) u32);

impl Address {
    /// The sender of a message that a test injects. Replies to it are dropped.
    pub const OUTSIDE: Self = Self(u32::MAX);

    /// A broadcast: every other peer on the sender's [LAN](crate::net::Network::lan) is sent a
    /// copy. On the live host it is dropped.
    pub const LAN: Self = Self(u32::MAX - 1);

    /// No peer's number has this bit.
    const SPECIAL: u32 = 1 << 31;

    /// The same peer, reached as if over a TCP or HTTP connection, which crosses firewalls.
    ///
    /// Such a message passes if the receiver is [open](crate::net::Nat::Open), or if the sender is
    /// open and the receiver has lately sent it one. In every other way, loss included, it is an
    /// ordinary message. Use the result only to send: it does not equal the plain address.
    #[must_use]
    pub fn by_stream(self) -> Self {
        Self(self.0 | Self::SPECIAL)
    }

    /// Whether it is more than a peer's number.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_special(self) -> bool {
        self.0 >= Self::SPECIAL
    }

    /// The address as a number, for hashing and signing. It says nothing about the peer.
    #[inline]
    pub fn to_bits(self) -> u32 {
        self.0
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OUTSIDE => f.write_str("@outside"),
            Self::LAN => f.write_str("@lan"),
            _ if self.is_special() => write!(f, "@{} by stream", PeerId::at(*self).0),
            _ => write!(f, "@{}", self.0),
        }
    }
}

/// A peer's number in a scenario, a fault or a trace. Peers are numbered from 0 as they are added.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::PeerId;
///
/// let peer = PeerId::from(3);
/// assert_eq!((peer.index(), peer.to_string().as_str()), (3, "peer 3"));
/// assert_eq!(PeerId::at(peer.address()), peer);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PeerId(pub u32);

impl PeerId {
    /// The address at which this peer is reached in a simulation.
    pub fn address(self) -> Address {
        Address(self.0)
    }

    /// The peer behind an address in a simulation; for tests and checkers.
    pub fn at(address: Address) -> Self {
        match address {
            Address::OUTSIDE | Address::LAN => Self(address.0),
            _ => Self(address.0 & !Address::SPECIAL),
        }
    }

    /// The number, as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<u32> for PeerId {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<Address> for PeerId {
    fn from(address: Address) -> Self {
        Self::at(address)
    }
}

impl fmt::Display for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "peer {}", self.0)
    }
}

/// A list of addresses, as a peer would find in its configuration. It does not say who is up.
///
/// ```
/// # use sandtable::{PeerId, actor::Rng};
#[doc = crate::actor::countdown!()]
/// let roster = Sim::new(1).spawn_many(3, Countdown::new);
/// assert_eq!((roster.len(), roster.is_empty()), (3, false));
/// assert_eq!(roster.get(2), Some(PeerId(2).address()));
/// assert_eq!(roster.iter().last(), roster.get(2));
///
/// let anyone = roster.pick(&mut Rng::keyed(1, "example", [])).unwrap();
/// assert!(roster.contains(anyone));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Roster {
    pub(crate) first: u32,
    pub(crate) len: u32,
}

impl Roster {
    /// How many addresses it holds.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it holds this address.
    pub fn contains(&self, address: Address) -> bool {
        (self.first..self.first + self.len).contains(&address.0)
    }

    /// The address at a place in the list.
    pub fn get(&self, index: usize) -> Option<Address> {
        (index < self.len()).then(|| Address(self.first + index as u32))
    }

    /// One address, drawn evenly. It may be the caller's own.
    #[inline]
    pub fn pick(&self, rng: &mut Rng) -> Option<Address> {
        self.get(rng.below(u64::from(self.len)) as usize)
    }

    /// Every address, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Address> + use<> {
        (self.first..self.first + self.len).map(Address)
    }
}

impl IntoIterator for Roster {
    type Item = Address;
    type IntoIter = std::iter::Map<std::ops::Range<u32>, fn(u32) -> Address>;

    fn into_iter(self) -> Self::IntoIter {
        (self.first..self.first + self.len).map(Address)
    }
}
