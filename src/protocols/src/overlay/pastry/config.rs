//! How a ring comes to be, and Pastry's knobs.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::actor::{Address, Birth, Message, PeerId, Rng};

use super::settled::Settled;
use super::{LEAVES_PER_SIDE, Pastry, Routes};
use crate::overlay::{Dht, Endpoint, Key, Node, Ownership};

/// Settings that all peers of a ring share.
///
/// By default the first peer of the spawned group founds the ring, and the others join it.
///
/// ```
/// use std::time::Duration;
///
/// use sandtable::PeerId;
/// use sandtable::overlay::{Dht, Key, PastryConfig};
///
/// let config = PastryConfig::default()
///     .heartbeat(Duration::from_secs(5))
///     .patience(Duration::from_secs(2))
///     .leaves_per_side(4)
///     .digit_bits(2)
///     .join_gap(Duration::from_millis(100))
///     .founders((0..10).map(PeerId))
///     .ids(|peer| Key(u128::from(peer.0) << 120));
/// assert!(config.is_founder(PeerId(9)) && !config.is_founder(PeerId(10)));
/// assert_eq!(config.last_join(10), Duration::from_secs(1));
/// assert_eq!(config.most_replicas(), 9);
///
/// let config = config.settled(1, (0..10).map(PeerId), |_, _| Duration::from_millis(20));
/// assert_eq!(config.last_join(10), Duration::ZERO);
/// ```
#[derive(Clone)]
pub struct PastryConfig {
    pub(super) heartbeat: Duration,
    pub(super) patience: Duration,
    pub(super) leaves_per_side: usize,
    pub(super) digit_bits: u32,
    join_gap: Duration,
    founders: Option<Rc<[PeerId]>>,
    ids: Rc<dyn Fn(u64, PeerId) -> Key>,
    settled: Option<Rc<Settled>>,
}

/// How one peer gets onto the ring.
pub(super) enum Bootstrap {
    Found,
    Settled,
    /// Waits, then asks these peers first.
    Join(Duration, Vec<Address>),
}

impl Default for PastryConfig {
    fn default() -> Self {
        Self {
            heartbeat: Duration::from_secs(20),
            patience: Duration::from_secs(4),
            leaves_per_side: LEAVES_PER_SIDE,
            digit_bits: 4,
            join_gap: Duration::ZERO,
            founders: None,
            ids: Rc::new(Key::of_peer),
            settled: None,
        }
    }
}

impl PastryConfig {
    /// With fewer, a peer could not tell whether it is one of the four that hold a stored value.
    #[doc(hidden)]
    pub const LEAVES_PER_SIDE: RangeInclusive<u32> = 4..=32;
    /// With more, a newcomer would be told of more peers than it measures at once.
    #[doc(hidden)]
    pub const DIGIT_BITS: RangeInclusive<u32> = 1..=6;

    /// How often a peer checks on its neighbour; by default 20 s, and at least 10 ms.
    #[must_use]
    pub fn heartbeat(self, period: Duration) -> Self {
        Self { heartbeat: period.max(Duration::from_millis(10)), ..self }
    }

    /// The least silence after which a probed peer counts as dead; by default 4 s.
    #[must_use]
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// How many neighbours a peer keeps on each side, which is half its leaf set; by default 8.
    ///
    /// # Panics
    /// Unless it is from 4 to 32.
    #[must_use]
    #[track_caller]
    pub fn leaves_per_side(self, count: u32) -> Self {
        assert_within("leaves_per_side", count, Self::LEAVES_PER_SIDE);
        Self { leaves_per_side: count as usize, ..self }
    }

    /// How many bits of the key a hop settles, the paper's *b*; by default 4. Wider digits make
    /// shorter routes and larger tables.
    ///
    /// # Panics
    /// Unless it is from 1 to 6.
    #[must_use]
    #[track_caller]
    pub fn digit_bits(self, bits: u32) -> Self {
        assert_within("digit_bits", bits, Self::DIGIT_BITS);
        Self { digit_bits: bits, ..self }
    }

    /// The time between one founding peer's join and the next one's; by default none.
    #[must_use]
    pub fn join_gap(self, join_gap: Duration) -> Self {
        Self { join_gap, ..self }
    }

    /// The peers that start with the run, if not all of the group do. The lowest founds the ring.
    #[must_use]
    pub fn founders(self, peers: impl IntoIterator<Item = PeerId>) -> Self {
        let mut peers = Vec::from_iter(peers);
        peers.sort_unstable();
        Self { founders: Some(peers.into()), ..self }
    }

    /// Chooses the peers' ids, which must all differ, in place of [`Key::of_peer`].
    #[must_use]
    pub fn ids(self, id_of: impl Fn(PeerId) -> Key + 'static) -> Self {
        Self { ids: Rc::new(move |_, peer| id_of(peer)), ..self }
    }

    /// Gives these peers finished tables at the start, with no joins. `latency` is the typical
    /// one-way time between two, by which entries are chosen. Call it after [`ids`](Self::ids).
    #[must_use]
    pub fn settled(
        self,
        seed: u64,
        peers: impl IntoIterator<Item = PeerId>,
        latency: impl Fn(PeerId, PeerId) -> Duration + 'static,
    ) -> Self {
        let first_life = |peer: PeerId| Endpoint { address: peer.address(), life: 0 };
        let node = |peer| Node { id: self.id_of(seed, peer), endpoint: first_life(peer) };
        let settled = Settled::new(seed, peers.into_iter().map(node).collect(), Box::new(latency));
        Self { settled: Some(Rc::new(settled)), ..self }
    }

    pub(super) fn settled_routes(&self, birth: &Birth, me: Node) -> Option<Routes> {
        self.settled.as_ref().filter(|_| birth.is_founding())?.routes_of(me, self)
    }

    pub(super) fn bootstrap(&self, birth: &Birth) -> Bootstrap {
        let group = birth.group();
        let founder = |place: usize| match &self.founders {
            Some(founders) => founders.get(place).map(|peer| peer.address()),
            None => group.get(place),
        };
        let place = match &self.founders {
            _ if !birth.is_founding() => None,
            Some(founders) => founders.binary_search(&birth.peer()).ok(),
            None => Some(birth.rank() as usize),
        };
        match place {
            Some(0) if self.settled.is_none() => Bootstrap::Found,
            None if group.len() == 1 => Bootstrap::Found,
            None => Bootstrap::Join(Duration::ZERO, Vec::new()),
            Some(place) => {
                let mut rng = Rng::keyed(birth.seed(), "contacts", [place as u64]);
                let mut earlier = || rng.below(place as u64) as usize;
                // The founder is sure to have joined, but a large ring must not all go through it.
                let first = if place < 64 { 0 } else { earlier() };
                let contacts = [first, earlier(), earlier()].into_iter().filter_map(founder);
                Bootstrap::Join(self.join_gap.saturating_mul(place as u32), contacts.collect())
            }
        }
    }
}

#[track_caller]
fn assert_within(name: &str, value: u32, range: RangeInclusive<u32>) {
    let (least, most) = (range.start(), range.end());
    assert!(range.contains(&value), "`{name}` must be from {least} to {most}, not {value}");
}

impl Dht for PastryConfig {
    type Router<P: Message> = Pastry<P>;

    fn router<P: Message>(&self, birth: &Birth) -> Pastry<P> {
        Pastry::with_config(birth, self)
    }

    fn ownership(&self) -> Ownership {
        Ownership::CLOSEST
    }

    fn id_of(&self, seed: u64, peer: PeerId) -> Key {
        (self.ids)(seed, peer)
    }

    fn is_founder(&self, peer: PeerId) -> bool {
        self.founders.as_ref().is_none_or(|founders| founders.binary_search(&peer).is_ok())
    }

    fn most_replicas(&self) -> u32 {
        2 * self.leaves_per_side as u32 + 1
    }

    fn last_join(&self, peers: u32) -> Duration {
        if self.settled.is_some() { Duration::ZERO } else { self.join_gap.saturating_mul(peers) }
    }
}
