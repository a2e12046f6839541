//! Delivers items to a peer once and in order, however long the network fails in between.
//!
//! Every batch begins with the oldest unacknowledged item, so a receiver never has a gap to fill.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_protocols::overlay::recent::Sweeper;
use sandtable_sim::actor::{Address, Digest, Instant, Turn};

use super::MOST_BYTES;
use super::facts::Abandoned;
use super::message::{Item, Mail};
use super::safeguards::{RESEND_MAIL, SKIP_SEEN_MAIL};

const MOST_UNACKNOWLEDGED: usize = 1024;
const FIRST_WAIT: Duration = Duration::from_millis(800);
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const GIVE_UP: Duration = Duration::from_secs(600);
/// By then the sender has given up on anything that it could repeat.
const FORGET: Duration = Duration::from_secs(1800);

struct Outgoing {
    life: u32,
    items: VecDeque<(u64, Item)>,
    due: Instant,
    wait: Duration,
    silent_since: Instant,
}

/// The last number taken from a sender, and when.
#[derive(Default)]
struct Taken {
    last: u64,
    at: Instant,
}

#[derive(Default)]
pub(crate) struct Streams {
    life: u32,
    /// One count serves all receivers, so that nothing need be kept for one that is owed nothing.
    numbered: u64,
    outgoing: BTreeMap<Address, Outgoing>,
    taken: BTreeMap<Endpoint, Taken>,
    sweeper: Sweeper<64>,
    receipts: Vec<(Address, Mail)>,
    /// Peers to which items will not be delivered after all.
    pub given_up: Vec<Endpoint>,
}

impl Streams {
    pub fn new(me: Endpoint) -> Self {
        Self { life: me.life, ..Self::default() }
    }

    pub fn has_room(&self, to: Endpoint) -> bool {
        self.outgoing.get(&to.address).is_none_or(|it| it.items.len() < MOST_UNACKNOWLEDGED)
    }

    pub fn send(&mut self, now: Instant, to: Endpoint, item: Item) {
        self.note_life(to);
        let stream = self.outgoing.entry(to.address).or_insert_with(|| Outgoing {
            life: to.life,
            items: VecDeque::new(),
            due: now,
            wait: FIRST_WAIT,
            silent_since: now,
        });
        if stream.life == to.life && stream.items.len() < MOST_UNACKNOWLEDGED {
            self.numbered += 1;
            stream.items.push_back((self.numbered, item));
        } else {
            self.given_up.push(to);
        }
    }

    /// Gives up on what is owed to an earlier life of a peer.
    pub fn note_life(&mut self, peer: Endpoint) {
        if self.outgoing.get(&peer.address).is_some_and(|stream| stream.life < peer.life) {
            self.give_up_on(peer.address);
        }
    }

    pub fn give_up_on(&mut self, address: Address) {
        let stream = self.outgoing.remove(&address);
        self.given_up.extend(stream.map(|Outgoing { life, .. }| Endpoint { address, life }));
    }

    /// Gives the items that are new.
    pub fn on_mail(&mut self, turn: &Turn, from: Endpoint, mail: Mail) -> Vec<Item> {
        self.note_life(from);
        let now = turn.now();
        match mail {
            Mail::Items { to_life, items } if to_life == self.life => {
                self.sweep(now);
                let Taken { last, at } = self.taken.entry(from).or_default();
                let seen = if turn.keeps(SKIP_SEEN_MAIL) { *last } else { 0 };
                (*last, *at) = (items.last().map_or(0, |&(number, _)| number).max(*last), now);
                let receipt = Mail::Receipt { to_life: from.life, up_to: *last };
                self.receipts.push((from.address, receipt));
                let new = items.into_iter().filter(|&(number, _)| number > seen);
                return new.map(|(_, item)| item).collect();
            }
            // An answer from this life shows the sender that the one it means is over.
            Mail::Items { .. } => {
                self.receipts.push((from.address, Mail::Receipt { to_life: from.life, up_to: 0 }));
            }
            Mail::Receipt { to_life, up_to } if to_life == self.life => {
                self.settle(now, from, up_to)
            }
            Mail::Receipt { .. } => {}
        }
        Vec::new()
    }

    fn settle(&mut self, now: Instant, from: Endpoint, up_to: u64) {
        let Some(stream) = self.outgoing.get_mut(&from.address).filter(|it| it.life == from.life)
        else {
            return;
        };
        let settled = stream.items.partition_point(|&(number, _)| number <= up_to);
        if settled == stream.items.len() {
            self.outgoing.remove(&from.address);
        } else if settled > 0 {
            stream.items.drain(..settled);
            (stream.due, stream.wait, stream.silent_since) = (now, FIRST_WAIT, now);
        }
    }

    fn sweep(&mut self, now: Instant) {
        if self.sweeper.is_due(self.taken.len()) {
            self.taken.retain(|_, taken| now - taken.at < FORGET);
            self.sweeper.note_sweep(self.taken.len());
        }
    }

    /// The receipts and batches that should be sent now.
    pub fn due(&mut self, turn: &mut Turn) -> Vec<(Address, Mail)> {
        let (now, mut due) = (turn.now(), std::mem::take(&mut self.receipts));
        let mut silent = Vec::new();
        for (&address, stream) in self.outgoing.iter_mut().filter(|(_, it)| it.due <= now) {
            if now - stream.silent_since > GIVE_UP {
                let from = Endpoint { address: turn.me(), life: self.life };
                turn.observe(Abandoned { from, to: Endpoint { address, life: stream.life } });
                silent.push(address);
                continue;
            }
            stream.due = if turn.keeps(RESEND_MAIL) { now + stream.wait } else { Instant::NEVER };
            stream.wait = (stream.wait * 3 / 2).min(LONGEST_WAIT);
            let mut bytes = 0;
            let batch = stream.items.iter().enumerate().take_while(|(place, item)| {
                bytes += Digest::of(item).bytes() as usize;
                *place == 0 || bytes <= MOST_BYTES
            });
            let items = batch.map(|(_, item)| item.clone()).collect();
            due.push((address, Mail::Items { to_life: stream.life, items }));
        }
        silent.into_iter().for_each(|address| self.give_up_on(address));
        due
    }
}
