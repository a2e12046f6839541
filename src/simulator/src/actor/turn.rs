//! The part of a context that does not depend on message or timer types.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::birth::with_disk;
use super::fact::Namebook;
use super::{
    Address, Device, Disk, Fact, Files, Instant, Position, Rng, Safeguard, Topic, ambient, nanos,
};

/// A peer's clock, randomness, disk and voice during one handler. Every context derefs to it.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use std::time::Duration;
/// # use sandtable::actor::{Recorder, Safeguard};
/// # const SYNC: Safeguard = Safeguard::new("sync", "syncs before it answers");
/// # let mut recorder = Recorder::<(), ()>::new();
/// # let mut ctx = recorder.context();
/// let began = ctx.now();
/// let ticket = (ctx.me(), ctx.rng().below(100));
/// ctx.disk().write("ticket", ticket);
/// if ctx.keeps(SYNC) {
///     ctx.disk().sync();
///     ctx.spend(Duration::from_millis(5));
/// }
/// ctx.observe(ticket);
///
/// assert_eq!(ctx.now() - began, Duration::from_millis(5));
/// assert_eq!(recorder.observed().next(), Some(&ticket));
/// ```
pub struct Turn {
    pub(crate) me: Address,
    pub(crate) clock: Instant,
    pub(crate) has_read_clock: Cell<bool>,
    pub(crate) rng: Rng,
    /// Compute charged so far in this handler, in nanoseconds.
    pub(crate) spent: u64,
    /// How many times longer than asked this peer's compute takes.
    pub(crate) slowdown: f64,
    /// Its clock's seconds in a true second.
    pub(crate) rate: f64,
    pub(crate) sends: u32,
    /// Each with the number of sends before it, so that a crash can fall between the two.
    pub(crate) facts: Vec<(u32, Fact)>,
    pub(crate) disks: FxHashMap<Address, Disk>,
    /// Whether this handler may have left calls pending on its disk.
    pub(crate) has_used_disk: bool,
    /// Whether a tap listens, and so disks note what is read.
    pub(crate) notes_reads: bool,
    /// Whether peers can act with no context: through files, or by sleeping in a sealed run.
    pub(crate) has_side_doors: bool,
    pub(crate) device: Device,
    pub(crate) seed: u64,
    /// The share of packets in which a bit flips.
    pub(crate) corruption: f64,
    pub(crate) disabled: Vec<&'static str>,
    /// How often each mark has been reached.
    pub(crate) marks: BTreeMap<&'static str, u64>,
    /// The seed of rare branches; `None` keeps them all shut.
    pub(crate) rare_seed: Option<u64>,
    pub(crate) is_under_chaos: bool,
    /// Whether the peer is a real process, whose secrets must not follow from the seed.
    #[doc(hidden)]
    pub is_live: bool,
    rare_asks: FxHashMap<(Address, &'static str), u64>,
    namebook: Namebook,
}

impl Turn {
    pub(crate) fn new(me: Address, rng: Rng) -> Self {
        Self {
            me,
            clock: Instant::ZERO,
            has_read_clock: Cell::new(false),
            rng,
            spent: 0,
            slowdown: 1.0,
            rate: 1.0,
            sends: 0,
            facts: Vec::new(),
            disks: FxHashMap::default(),
            has_used_disk: false,
            notes_reads: false,
            has_side_doors: false,
            device: Device::default(),
            seed: 0,
            corruption: 0.0,
            disabled: Vec::new(),
            marks: BTreeMap::new(),
            rare_seed: None,
            is_under_chaos: false,
            is_live: false,
            rare_asks: FxHashMap::default(),
            namebook: Namebook::default(),
        }
    }

    /// This peer's address.
    #[inline]
    pub fn me(&self) -> Address {
        self.me
    }

    /// This peer's clock. Faults can make it differ from other peers', but it never runs backwards.
    #[inline]
    pub fn now(&self) -> Instant {
        self.has_read_clock.set(true);
        self.reading()
    }

    #[inline]
    pub(crate) fn reading(&self) -> Instant {
        let blocked = if self.has_side_doors { ambient::blocked() } else { 0 };
        Instant(self.clock.0.saturating_add(self.as_measured(self.spent.saturating_add(blocked))))
    }

    /// Call before each effect, so that what was done with no context comes before it.
    #[inline(always)]
    pub(crate) fn catch_up(&mut self) {
        if self.has_side_doors {
            self.take_in_side_doors();
        }
    }

    #[inline(never)]
    fn take_in_side_doors(&mut self) {
        self.spent = self.spent.saturating_add(ambient::take_blocked());
        ambient::set_clock(self.reading());
        if let Some(disk) = self.disks.get_mut(&self.me) {
            disk.position = Position { sends: self.sends, facts: self.facts.len() };
            disk.note_file_calls();
            self.has_used_disk |= !disk.pending.is_empty();
        }
    }

    /// Renumbers what came after a send that has been taken back.
    #[cfg(feature = "actix")]
    pub(crate) fn forget_send(&mut self, nth: u32) {
        let calls = self.disks.get_mut(&self.me).into_iter().flat_map(|disk| &mut disk.pending);
        let facts = self.facts.iter_mut().map(|(sends, _)| sends);
        for sends in calls.map(|(at, _)| &mut at.sends).chain(facts).chain([&mut self.sends]) {
            *sends -= u32::from(*sends > nth);
        }
    }

    /// Builds a peer's actor, which can meanwhile read its disk through its [`Birth`](super::Birth).
    pub(crate) fn lend_disk<R>(&mut self, peer: Address, build: impl FnOnce() -> R) -> R {
        let mut disk = self.disks.remove(&peer);
        if let Some(disk) = disk.as_mut().filter(|_| self.notes_reads) {
            disk.reads.get_or_insert_default();
        }
        let device = (!self.is_live).then_some((self.device, self.seed));
        let built = with_disk(&mut disk, device, build);
        if let Some(disk) = disk {
            self.has_side_doors |= disk.files.is_some();
            self.has_used_disk |= disk.reads.is_some();
            self.disks.insert(peer, disk);
        }
        built
    }

    /// True nanoseconds, as its clock counts them.
    #[inline]
    pub(crate) fn as_measured(&self, nanos: u64) -> u64 {
        if self.rate == 1.0 { nanos } else { (nanos as f64 * self.rate) as u64 }
    }

    /// This peer's random stream. Drawing from it changes nothing for other peers or the network.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// Charges compute that holds up the peer: later sends leave after it, and events queue.
    pub fn spend(&mut self, compute: Duration) {
        self.spent = self.spent.saturating_add((nanos(compute) as f64 * self.slowdown) as u64);
        self.catch_up();
    }

    /// Tells the monitors a fact. Peers cannot hear it.
    pub fn observe<F: Any + Debug + Serialize>(&mut self, fact: F) {
        let fact = self.namebook.fact(fact);
        self.tell(fact);
    }

    pub(crate) fn tell(&mut self, fact: Fact) {
        self.catch_up();
        self.facts.push((self.sends, fact));
    }

    /// Notes that a hard case has been met. See [`Sim::sometimes`](crate::Sim::sometimes).
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Actor, Address, Ctx, Sim};
    /// struct Divider;
    ///
    /// impl Actor for Divider {
    ///     type Message = u32;
    ///     type Timer = ();
    ///
    ///     fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, number: u32) {
    ///         if number == 0 {
    ///             ctx.reach("got a zero");
    ///         }
    ///     }
    /// }
    ///
    /// let mut sim = Sim::new(1);
    /// let peer = sim.spawn(|_| Divider);
    /// sim.inject(peer, 0);
    /// assert_eq!(sim.run().marks["got a zero"], 1);
    /// ```
    pub fn reach(&mut self, mark: &'static str) {
        *self.marks.entry(mark).or_default() += 1;
    }

    /// Now and then true, so that a legal but rare branch gets taken: a needless retry, a tiny
    /// buffer. Half of the seeds open each name, and then one call in four is true. Being true
    /// reaches the mark of that name.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{Actor, Address, Ctx, Sim};
    /// struct Sender;
    ///
    /// impl Actor for Sender {
    ///     type Message = u32;
    ///     type Timer = ();
    ///
    ///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
    ///         let copies = if ctx.rarely("sent twice") { 2 } else { 1 };
    ///         (0..copies).for_each(|_| ctx.send(ctx.me(), 7));
    ///     }
    /// #   fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: u32) {}
    /// }
    ///
    /// let sent = |seed| {
    ///     let mut sim = Sim::new(seed);
    ///     sim.spawn(|_| Sender);
    ///     sim.run().network.sent
    /// };
    /// assert!((0..100).map(sent).any(|sent| sent == 2));
    /// ```
    pub fn rarely(&mut self, name: &'static str) -> bool {
        let Some(seed) = self.rare_seed else { return false };
        // Half of the branches are shut for a whole run, and those need no count.
        if self.rng.dice.is_none() && !Rng::keyed(seed, name, []).chance(0.5) {
            return false;
        }
        let asks = self.rare_asks.entry((self.me, name)).or_default();
        *asks += 1;
        let taken = match &mut self.rng.dice {
            Some(dice) => dice.roll(2, |_| Topic::RareBranch(name)) == 1,
            None => Rng::keyed(seed, name, [self.me.0.into(), *asks]).chance(0.25),
        };
        if taken {
            self.reach(name);
        }
        taken
    }

    /// As [`rarely`](Self::rarely), but never true in a run without chaos. It suits a protocol that is
    /// also measured, such as the built-in ones.
    #[inline]
    pub fn rarely_under_chaos(&mut self, name: &'static str) -> bool {
        self.is_under_chaos && self.rarely(name)
    }

    /// This peer's durable storage.
    pub fn disk(&mut self) -> &mut Disk {
        self.catch_up();
        self.has_used_disk = true;
        let disk = self.disks.entry(self.me).or_default();
        disk.position = Position { sends: self.sends, facts: self.facts.len() };
        if self.notes_reads {
            disk.reads.get_or_insert_default();
        }
        disk
    }

    /// A handle on this peer's [`Files`], which lasts for this life.
    ///
    /// # Panics
    /// In a live run.
    pub fn files(&mut self) -> Files {
        let device = (!self.is_live).then_some((self.device, self.seed));
        self.has_side_doors = true;
        super::birth::files_of(self.me, self.disk(), device)
    }

    /// Whether a safeguard is on, as all are unless the run turned it off.
    #[inline]
    pub fn keeps(&self, safeguard: Safeguard) -> bool {
        !self.disabled.contains(&safeguard.name())
    }
}
