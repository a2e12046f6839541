//! A store on the ring that keeps four copies of each entry.
//!
//! A key holds many entries, each named by a number. `docs/overlay.md` describes the protocol.
//!
//! Give each peer's application a [`Store`]. The store is in memory, and does not outlive its
//! peers.
//!
//! ```
//! use sandtable::Sim;
//! use sandtable::overlay::store::RequestId;
//! use sandtable::overlay::{Key, OnRing, Pastry, Ring, RingApp, RingEvent};
//! use sandtable::overlay::{Store, StoreEvent, StoreMessage, StoreTimer};
//!
//! type Ctx<'a> = Ring<'a, StoreMessage<u32>, StoreTimer>;
//!
//! struct Keeper(Store<u32>);
//!
//! impl RingApp for Keeper {
//!     type Payload = StoreMessage<u32>;
//!     type Timer = StoreTimer;
//!
//!     fn on_event(&mut self, ring: &mut Ctx, event: RingEvent<Self::Payload>) {
//!         self.0.on_event(ring, event);
//!     }
//!
//!     fn on_timer(&mut self, ring: &mut Ctx, timer: StoreTimer) {
//!         self.0.on_timer(ring, timer);
//!     }
//! }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(5, |birth| OnRing::new(Pastry::new(birth), Keeper(Store::default())));
//! sim.run_for("5s");
//! let mut request = |peer: u32, ask: fn(&mut Store<u32>, &mut Ctx) -> RequestId| {
//!     let id = sim.call(peer, |peer: &mut OnRing<Keeper>, ctx| {
//!         peer.with_app(ctx, |keeper, ring| ask(&mut keeper.0, ring))
//!     });
//!     sim.run_for("1s");
//!     let event = sim.call(peer, |it: &mut OnRing<Keeper>, _| it.layers_mut().1.0.poll_event());
//!     (id.unwrap(), event.flatten().unwrap())
//! };
//!
//! let (id, event) = request(0, |store, ring| store.put(ring, Key(7), 1, 10, None));
//! assert_eq!(event, StoreEvent::Written(id));
//! request(1, |store, ring| store.put(ring, Key(7), 2, 20, None));
//! request(2, |store, ring| store.remove(ring, Key(7), 1));
//! let (id, event) = request(3, |store, ring| store.get(ring, Key(7)));
//! assert_eq!(event, StoreEvent::Entries(id, vec![(2, 20)]));
//! ```

mod client;
mod copies;
mod entry;
#[doc(hidden)]
pub mod facts;
mod feed;
mod message;
mod owner;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use client::Pending;
use copies::Bucket;
use entry::{Content, Entry};
pub(super) use entry::{REMEMBER_REMOVALS_FOR, Rank};
use feed::Feed;
use message::{Body, Timer};
pub use message::{RequestId, StoreEvent, StoreMessage, StoreTimer};
use owner::OpenRequest;
use sandtable_sim::actor::{Instant, Message};

use super::{Key, Node, Ring, RingEvent};

/// The store's safeguards. `docs/overlay.md` says what breaks without each.
///
/// ```
/// use sandtable::overlay::store::safeguards::{ALL, POLL_REPLICAS};
///
/// assert_eq!(POLL_REPLICAS.name(), "poll-replicas");
/// assert!(ALL.contains(&POLL_REPLICAS));
/// sandtable::Sim::<()>::new(1).disable(POLL_REPLICAS);
/// ```
pub mod safeguards {
    sandtable_sim::safeguards! {
        AWAIT_FOUR_COPIES = "await-four-copies",
            "a write is acknowledged only once four peers hold it";
        POLL_REPLICAS = "poll-replicas",
            "an owner asks the other replicas before it numbers a write or answers a read";
        FOLLOW_NEIGHBOURS = "follow-neighbours",
            "entries are copied to the peers that joins and failures make replicas";
        REMEMBER_REMOVALS = "remember-removals",
            "a removal is kept for a while, so that a stale copy cannot undo it";
    }
}

/// How many peers keep each entry: the key's owner, and the next in line.
pub(crate) const COPIES: usize = 4;
const MOST_ENTRIES: usize = 16_384;

type Ctx<'a, V> = Ring<'a, StoreMessage<V>, StoreTimer>;

/// One peer's part of the store. Every peer of the ring must run one, and pass it all ring events.
///
/// The [module's example](self) makes requests. An application at a key's owner need make none:
///
/// ```
/// use std::time::Duration;
///
/// use sandtable::overlay::Store;
/// # use sandtable::PeerId;
/// # use sandtable::overlay::{Endpoint, Key, Node, RingView};
/// # struct Alone { me: Node }
/// # impl RingView for Alone {
/// #     fn me(&self) -> Node {
/// #         self.me
/// #     }
/// #     fn owns(&self, _: Key) -> bool {
/// #         true
/// #     }
/// #     fn next_hop(&self, _: Key) -> Option<Node> {
/// #         None
/// #     }
/// #     fn replica_set(&self, _: Key, count: usize) -> Vec<Node> {
/// #         vec![self.me; count.min(1)]
/// #     }
/// # }
/// # let me = Node { id: Key(1), endpoint: Endpoint { address: PeerId(0).address(), life: 0 } };
/// # let (mut host, view) = (sandtable::actor::Recorder::new(), Alone { me });
/// # let ring = &mut sandtable::overlay::Ring::new(host.context(), &view);
///
/// let mut store = Store::default().most_entries(1);
/// let (key, minute) = (Key(7), Duration::from_secs(60));
/// assert!(store.hold(ring, key, 1, 10_u32, minute));
/// assert!(!store.hold(ring, key, 2, 20, minute), "the key is full");
/// assert!(store.keys().eq([key]));
/// assert!(store.entries(key, ring.now()).eq([(1, &10)]));
/// assert_eq!(store.entries(key, ring.now() + minute).count(), 0);
/// ```
pub struct Store<V> {
    buckets: BTreeMap<Key, Bucket<V>>,
    most_entries: usize,
    /// The highest version among the entries that have been forgotten. New ones start above it.
    floor: u32,
    writes_until_sweep: usize,
    feeds: BTreeMap<Node, Feed>,
    is_flushing: bool,
    is_tidying: bool,
    pending: BTreeMap<RequestId, Pending<V>>,
    open_requests: BTreeMap<u32, OpenRequest<V>>,
    /// Numbers this peer's requests, polls and batches.
    serial: u32,
    events: VecDeque<StoreEvent<V>>,
}

impl<V> Default for Store<V> {
    fn default() -> Self {
        Self {
            buckets: BTreeMap::new(),
            most_entries: MOST_ENTRIES,
            floor: 0,
            writes_until_sweep: 0,
            feeds: BTreeMap::new(),
            is_flushing: false,
            is_tidying: false,
            pending: BTreeMap::new(),
            open_requests: BTreeMap::new(),
            serial: 0,
            events: VecDeque::new(),
        }
    }
}

impl<V: Message> Store<V> {
    /// How many entries a key has room for, and so a get can bring; by default 16,384. A removed or
    /// expired put takes up room for ten minutes more. Give every peer the same number.
    #[must_use]
    pub fn most_entries(self, most_entries: usize) -> Self {
        Self { most_entries, ..self }
    }

    /// Writes an entry, for ever or for a lifetime. [`StoreEvent::Written`] follows once four peers
    /// hold it, or all that the owner knows of, or [`StoreEvent::Full`] if the key has no room.
    pub fn put(
        &mut self,
        ring: &mut Ctx<V>,
        key: Key,
        name: u64,
        value: V,
        lifetime: Option<Duration>,
    ) -> RequestId {
        self.begin_write(ring, key, name, Some(value), lifetime)
    }

    /// Removes an entry. It is a write like any other, and is answered as one.
    pub fn remove(&mut self, ring: &mut Ctx<V>, key: Key, name: u64) -> RequestId {
        self.begin_write(ring, key, name, None, Some(Duration::ZERO))
    }

    /// Asks for all of a key's entries. [`StoreEvent::Entries`] follows.
    pub fn get(&mut self, ring: &mut Ctx<V>, key: Key) -> RequestId {
        self.begin_read(ring, key)
    }

    /// Writes an entry here and now, for an application that runs at the key's owner. A lifetime of
    /// zero removes it. It says whether the key had room.
    ///
    /// Each other replica is sent one batch of changes a second, of 1,000 bytes at most. If changes
    /// come faster, they wait their turn, and newer values replace older.
    pub fn hold(
        &mut self,
        ring: &mut Ctx<V>,
        key: Key,
        name: u64,
        value: V,
        lifetime: Duration,
    ) -> bool {
        if !self.has_room(key, name, ring.now()) {
            return false;
        }
        let version = self.version(key, name).saturating_add(1);
        let entry = Entry::new(version, Content::Held(value), ring.now() + lifetime);
        self.insert(ring, key, name, Entry { is_held_here: true, ..entry });
        self.pass_on(ring, key, name, ring.node());
        true
    }

    /// This peer's copy of a key's unexpired entries, in order of name. `now` is its own clock.
    pub fn entries(&self, key: Key, now: Instant) -> impl Iterator<Item = (u64, &V)> {
        let entries = self.buckets.get(&key).into_iter().flat_map(|bucket| &bucket.entries);
        entries.filter_map(move |(&name, entry)| Some((name, entry.value(now)?)))
    }

    /// The keys of which this peer keeps a copy, in order. Their entries may all have expired.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.buckets.keys().copied()
    }

    /// The next thing to tell the application. Ask after every other call.
    pub fn poll_event(&mut self) -> Option<StoreEvent<V>> {
        self.events.pop_front()
    }

    /// The ring has something to tell.
    pub fn on_event(&mut self, ring: &mut Ctx<V>, event: RingEvent<StoreMessage<V>>) {
        match event {
            RingEvent::Routed { key, origin, payload, .. } => {
                if let Body::Request { id, query } = payload.0 {
                    self.on_request(ring, origin, id, key, query);
                }
            }
            RingEvent::Direct { from, payload } => self.on_message(ring, from, payload.0),
            RingEvent::Failed(peer) => {
                self.forget_peer(peer);
                self.open_requests.values_mut().for_each(|request| request.forget_peer(peer));
                self.on_new_neighbours(ring);
            }
            RingEvent::Joined | RingEvent::NeighboursChanged => self.on_new_neighbours(ring),
        }
    }

    /// One of the store's timers has run out.
    pub fn on_timer(&mut self, ring: &mut Ctx<V>, timer: StoreTimer) {
        match timer.0 {
            Timer::Flush => self.flush(ring),
            Timer::Tidy => self.tidy(ring),
            Timer::Retry(id) => self.retry(ring, id),
        }
    }

    fn on_message(&mut self, ring: &mut Ctx<V>, from: Node, body: Body<V>) {
        match body {
            Body::Answer { id, reply } => self.on_answer(ring, id, reply),
            Body::Poll { ticket, key, query } => self.on_poll(ring, from, ticket, key, query),
            Body::Polled { ticket, version, records } => {
                self.on_polled(ring, from, ticket, version, records);
            }
            Body::Copies { batch, shelves } => self.on_copies(ring, from, batch, shelves),
            Body::Copied { batch } => self.on_copied(from, batch),
            Body::Dropped { key } => self.pass_on_all(ring, key, from),
            Body::Request { .. } => {}
        }
    }

    fn on_new_neighbours(&mut self, ring: &mut Ctx<V>) {
        Vec::from_iter(self.keys()).into_iter().for_each(|key| self.follow(ring, key));
        let tickets = Vec::from_iter(self.open_requests.keys().copied());
        tickets.into_iter().for_each(|ticket| self.poll_replicas(ring, ticket));
    }

    fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }
}
