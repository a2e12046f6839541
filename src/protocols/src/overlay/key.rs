//! Points on the ring, and the peers that sit at them.

use std::fmt;

use sandtable_sim::actor::{Address, Birth, Digest, PeerId, Rng};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A point on the 128-bit ring: a peer's id, or what a message is routed to.
///
/// ```
/// use sandtable::PeerId;
/// use sandtable::actor::Rng;
/// use sandtable::overlay::Key;
///
/// assert_eq!(Key::of("lobby"), Key::of("lobby"));
/// assert_ne!(Key::of_peer(1, PeerId(0)), Key::random(&mut Rng::keyed(1, "keys", [])));
///
/// // The ring wraps round.
/// let last = Key(u128::MAX);
/// assert_eq!(last.clockwise_to(Key(1)), 2);
/// assert!(Key(1).remoteness(last) < Key(1).remoteness(Key(5)));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u128);

impl Key {
    /// Hashes any value onto the ring, the same way on every platform.
    pub fn of(name: &(impl Serialize + ?Sized)) -> Self {
        Self::random(&mut Rng::keyed(Digest::of(name).hash(), "key", []))
    }

    /// A key drawn evenly from the ring.
    pub fn random(rng: &mut Rng) -> Self {
        Self(u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64()))
    }

    /// The id that a peer has in a run, unless it is given another. It survives restarts.
    pub fn of_peer(seed: u64, peer: PeerId) -> Self {
        Self::random(&mut Rng::keyed(seed, "ring id", [peer.0.into()]))
    }

    /// Orders ids by closeness to this key: by the shorter way round the ring, then by id.
    #[inline]
    pub fn remoteness(self, id: Key) -> (u128, Key) {
        (self.clockwise_to(id).min(id.clockwise_to(self)), id)
    }

    /// How far it is to another key, going up and round.
    #[inline]
    pub fn clockwise_to(self, other: Key) -> u128 {
        other.0.wrapping_sub(self.0)
    }

    /// How many leading digits of so many bits two keys share.
    #[inline]
    pub(crate) fn shared_digits(self, other: Key, bits: u32) -> u32 {
        (self.0 ^ other.0).leading_zeros() / bits
    }

    /// The digit of so many bits at a place, counted from the left. Zeros fill out the last one.
    #[inline]
    pub(crate) fn digit(self, place: u32, bits: u32) -> u32 {
        (self.0 << (bits * place) >> (u128::BITS - bits)) as u32
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}…", self.0 >> 96)
    }
}

impl Serialize for Key {
    /// 32 hexadecimal digits in JSON, where a number this large would lose digits.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u128(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return u128::deserialize(deserializer).map(Self);
        }
        let digits = String::deserialize(deserializer)?;
        u128::from_str_radix(&digits, 16).map(Self).map_err(serde::de::Error::custom)
    }
}

/// One life of a peer. After a restart the same address is another endpoint, which knows nothing
/// of what the last one promised.
///
/// ```
/// # use sandtable::{Actor, Address, Ctx, Fault, Sim};
/// use sandtable::overlay::Endpoint;
///
/// struct Peer(Endpoint);
/// # impl Actor for Peer {
/// #     type Message = ();
/// #     type Timer = ();
/// #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: ()) {}
/// # }
///
/// let mut sim = Sim::new(1);
/// let peer = sim.spawn(|birth| Peer(Endpoint::of(birth)));
/// sim.fault(Fault::crash(peer).at("1s").lasting("1s")).run_for("3s");
/// let Peer(now) = sim.view().actor(peer).unwrap();
/// assert_eq!(*now, Endpoint { address: peer.address(), life: 1 });
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Endpoint {
    /// Where it is reached.
    pub address: Address,
    /// How many times it had started before.
    pub life: u32,
}

impl Endpoint {
    /// The endpoint of a peer that is being built.
    pub fn of(birth: &Birth) -> Self {
        Self { address: birth.address(), life: birth.incarnation() }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}.{}", self.address, self.life)
    }
}

/// A peer on the ring.
///
/// ```
/// use sandtable::PeerId;
/// use sandtable::overlay::{Endpoint, Key, Node};
///
/// let before = Node { id: Key(7), endpoint: Endpoint { address: PeerId(0).address(), life: 0 } };
/// let restarted = Node { endpoint: Endpoint { life: 1, ..before.endpoint }, ..before };
/// assert!(before.id == restarted.id && before != restarted);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node {
    /// Its place on the ring.
    pub id: Key,
    /// Its address and life.
    pub endpoint: Endpoint,
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{:?}", self.id, self.endpoint)
    }
}
