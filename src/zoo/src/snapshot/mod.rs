//! Chandy and Lamport's snapshots (1985) of banks that pass money around.
//!
//! The algorithm needs channels that lose nothing and keep their order. Here they are built from
//! numbers, acknowledgements and the disk.

mod channel;
mod check;

use std::collections::{BTreeMap, BTreeSet};

use channel::Channel;
pub use check::{install, setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx, Instant};
use serde::Serialize;

use crate::workload::Workload;
use crate::{about, millis, store};

bugs! {
    KEEP_ORDER = "keep-order", "nothing overtakes a marker, nor a marker anything",
        "Chandy and Lamport (1985), section 2";
    STORE_BEFORE_ACKING = "store-before-acking", "what a channel delivers is stored before it is acknowledged",
        "Chandy and Lamport (1985), section 2, on channels without error";
    NAME_MARKERS = "name-markers", "a marker ends the recording of its own snapshot alone",
        "Spezialetti and Kearns, Efficient Distributed Snapshots (1986)";
}

/// What each bank has at first.
pub const CAPITAL: u32 = 1000;

/// What goes through a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Item {
    /// An amount.
    Money(u32),
    /// The sender has recorded its balance for this snapshot.
    Marker(u64),
}

/// What banks send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Note {
    /// An item, with its number in the channel.
    Data(u64, Item),
    /// So many items have arrived.
    Ack(u64),
}

/// A bank observes this once its part of a snapshot is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Recorded {
    /// Which snapshot.
    pub snapshot: u64,
    /// Its balance, and the money that was on its way to it.
    pub money: u32,
}

/// A bank's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    /// Time to pay another bank.
    Pay,
    /// Time to begin a snapshot.
    Snapshot,
    /// A channel has waited too long for an acknowledgement.
    Resend(Address),
}

/// One bank. It is stored whole after each change, before anything is sent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Bank {
    rank: u32,
    balance: u32,
    channels: BTreeMap<Address, Channel>,
    /// The snapshots for which it has recorded its balance.
    seen: BTreeSet<u64>,
    /// Those that are not yet whole: the money so far, and the channels with no marker yet.
    open: BTreeMap<u64, (u32, BTreeSet<Address>)>,
    /// Those that the last change made whole. A crash may have kept them from being observed.
    whole: Vec<Recorded>,
    #[serde(skip)]
    work: Workload,
}

impl Bank {
    /// One of its group.
    pub fn new(birth: &Birth) -> Self {
        let others = birth.group().iter().filter(|&peer| peer != birth.address());
        let channels = others.map(|peer| (peer, Channel::default())).collect();
        Self {
            rank: birth.rank(),
            balance: CAPITAL,
            channels,
            seen: BTreeSet::new(),
            open: BTreeMap::new(),
            whole: Vec::new(),
            work: Workload::LONG,
        }
    }

    fn record(&mut self, snapshot: u64) {
        if self.seen.insert(snapshot) {
            self.open.insert(snapshot, (self.balance, self.channels.keys().copied().collect()));
            self.channels.values_mut().for_each(|channel| channel.push(Item::Marker(snapshot)));
        }
    }

    fn take(&mut self, ctx: &Ctx<Self>, from: Address, item: Item) {
        match item {
            Item::Money(amount) => {
                self.balance += amount;
                let recording = self.open.values_mut().filter(|(_, open)| open.contains(&from));
                recording.for_each(|(money, _)| *money += amount);
            }
            Item::Marker(snapshot) => {
                self.record(snapshot);
                for (&other, (_, open)) in &mut self.open {
                    if open.contains(&from) && (other == snapshot || !ctx.keeps(NAME_MARKERS)) {
                        open.remove(&from);
                    }
                }
            }
        }
    }

    /// Stores what has changed, and then makes it known.
    fn settle(&mut self, ctx: &mut Ctx<Self>) {
        let whole = self.open.iter().filter(|(_, (_, open))| open.is_empty());
        self.whole =
            Vec::from_iter(whole.map(|(&snapshot, &(money, _))| Recorded { snapshot, money }));
        self.open.retain(|_, (_, open)| !open.is_empty());
        store(ctx, "bank", self.clone());
        self.whole.iter().for_each(|&recorded| ctx.observe(recorded));
        self.channels.iter_mut().for_each(|(&peer, channel)| channel.send_new(ctx, peer));
    }

    fn wait(&self, ctx: &mut Ctx<Self>, timer: Timer) {
        if timer == Timer::Pay || matches!(self.work, Workload::Small(_)) {
            return ctx.set_timer_between(timer, about(100));
        }
        // Two banks begin snapshots by turns, on the half second.
        let now = (ctx.now() - Instant::ZERO).as_millis() as u64;
        ctx.set_timer(timer, millis(1000 - (now + 500 * u64::from(1 - self.rank)) % 1000));
    }
}

impl Actor for Bank {
    type Message = Note;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if let Some(stored) = ctx.disk().read("bank") {
            *self = stored;
        }
        self.whole.iter().for_each(|&recorded| ctx.observe(recorded));
        self.channels.iter_mut().for_each(|(&peer, channel)| channel.resend(ctx, peer));
        self.wait(ctx, Timer::Pay);
        if self.rank < 2 {
            self.wait(ctx, Timer::Snapshot);
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
        match timer {
            Timer::Resend(peer) => return self.channels.entry(peer).or_default().resend(ctx, peer),
            _ if !self.work.goes_on(ctx) => return,
            Timer::Pay => {
                let amount = self.balance.min(1 + self.work.value(ctx, 20));
                let payee = ctx.rng().below(self.channels.len() as u64) as usize;
                self.balance -= amount;
                self.channels
                    .values_mut()
                    .nth(payee)
                    .into_iter()
                    .for_each(|it| it.push(Item::Money(amount)));
            }
            Timer::Snapshot => {
                let unused = (self.rank.into()..).step_by(2).find(|it| !self.seen.contains(it));
                self.record(unused.unwrap_or_default());
            }
        }
        self.settle(ctx);
        self.wait(ctx, timer);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let channel = self.channels.entry(from).or_default();
        let (number, item) = match note {
            Note::Ack(count) => return channel.on_ack(ctx, from, count),
            Note::Data(number, item) => (number, item),
        };
        let (items, ack) = channel.on_data(ctx, number, item);
        if items.is_empty() || !ctx.keeps(STORE_BEFORE_ACKING) {
            ctx.send(from, ack);
        }
        if !items.is_empty() {
            items.into_iter().for_each(|item| self.take(ctx, from, item));
            self.settle(ctx);
            if ctx.keeps(STORE_BEFORE_ACKING) {
                ctx.send(from, ack);
            }
        }
    }
}
