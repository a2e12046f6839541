//! Hashes the state of a steered run, so that a search can tell which states are the same.

use std::any::{Any, TypeId};

use super::timer_order::hash_of_timers;
use super::waiting::age;
use super::{Event, Kernel};
use crate::actor::{PeerId, hash_of};
use crate::sim::agenda::Item;
use crate::sim::order::Kind;
use crate::sim::process::Process;

/// How to hash and to copy the host of an actor that can be merged.
#[derive(Clone, Copy)]
pub(crate) struct Mergeable {
    pub hash: fn(&dyn Any) -> Option<u64>,
    pub copy: fn(&dyn Any) -> Option<Box<dyn Process>>,
}

#[derive(Default)]
pub(crate) struct Snapshot {
    pub items: Vec<Item>,
    /// For each item, what tells it from an equal one.
    pub ages: Vec<(u8, u64)>,
    pub peers: Vec<PeerSnapshot>,
    /// A hash of who is down, and whether for good.
    pub absent: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PeerSnapshot {
    /// Its actor, timers, disk and randomness; `None` if the actor cannot be hashed.
    pub hash: Option<u64>,
    /// It changes whenever anything happens to the peer.
    pub version: (u64, bool),
}

impl Kernel {
    pub fn snapshot(&mut self) -> Snapshot {
        let (mut items, events) = self.take_agenda();
        for (item, event) in items.iter_mut().zip(&events) {
            let link = [item.kind as u64, item.from.into(), item.to.into()];
            item.id = hash_of([hash_of(link), self.content_of(event)]);
        }
        let mut absent = 0;
        let mut peers = Vec::new();
        for id in self.view().peers() {
            let is_timer = |item: &Item| (item.kind, item.to) == (Kind::Timer, id.0);
            let timers = items.iter().zip(&events).filter(|(item, _)| is_timer(item));
            let timers =
                timers.filter_map(|(item, event)| Some((item.id, self.setting_of(event)?)));
            let timers = hash_of_timers(&Vec::from_iter(timers));
            let hash = self.hash_of_actor(id).map(|actor| {
                let (peer, disk) = (&self.peers[id.index()], self.turn.disks.get(&id.address()));
                let disk = disk.map_or(0, |disk| disk.hash());
                hash_of([id.0.into(), peer.starts.into(), actor, timers, disk])
            });
            if !self.is_up(id) {
                absent = hash_of([absent, id.0.into(), self.will_return(id).into()]);
            }
            peers.push(PeerSnapshot {
                hash,
                version: (self.peers[id.index()].turns, self.is_up(id)),
            });
        }
        let ages = events.iter().map(age).collect();
        self.put_back(&items, events);
        Snapshot { items, ages, peers, absent }
    }

    fn content_of(&self, event: &Event) -> u64 {
        match *event {
            Event::Deliver(it) => self.outbox.messages.content(it.message).digest().hash(),
            Event::Timer { peer, token, .. } => {
                let process = self.peers[peer.index()].process.as_ref();
                let name = process.map_or(0, |process| process.hash_of_timer(token));
                let length = self.setting_of(event).map(|it| [it.after, it.least, it.most]);
                hash_of([name, hash_of(length.unwrap_or_default())])
            }
            Event::Script(key) => key,
            _ => 0,
        }
    }

    fn hash_of_actor(&mut self, id: PeerId) -> Option<u64> {
        if !self.is_up(id) {
            let unmade =
                self.view().cut_off(id).iter().fold(0, |all, it| hash_of([all, it.hash()]));
            return Some(hash_of([unmade, self.will_return(id).into()]));
        }
        let (how, native) = self.mergeable(id)?;
        let actor = (how.hash)(native)?;
        Some(hash_of([actor, self.peers[id.index()].stream.peek(), u64::MAX]))
    }

    fn mergeable(&mut self, id: PeerId) -> Option<(Mergeable, &dyn Any)> {
        let native: &dyn Any = self.peers[id.index()].process.as_mut()?.native()?;
        let host: TypeId = native.type_id();
        Some((*self.merged.get(&host)?, native))
    }

    /// A copy of a peer's actor for checks to read; `Some(None)` if the peer is down.
    pub fn copy_of(&mut self, id: PeerId) -> Option<Option<Box<dyn Process>>> {
        if !self.is_up(id) {
            return Some(None);
        }
        self.mergeable(id).and_then(|(how, native)| (how.copy)(native)).map(Some)
    }

    pub fn swap_process(&mut self, id: PeerId, other: &mut Option<Box<dyn Process>>) {
        std::mem::swap(&mut self.peers[id.index()].process, other);
    }

    /// Why the run's course depends on more than its order and what each peer was told, and
    /// whether that part of it is only sampled.
    pub fn entanglements(&self) -> Vec<(&'static str, bool)> {
        let Some(steering) = &self.steering else { return Vec::new() };
        let planned = (0..self.plan.faults.len()).filter(|it| !steering.crashes.contains(it));
        let mut planned = planned.map(|index| self.plan.strike(index));
        let has_faults = planned.clone().next().is_some();
        let is_random =
            planned.any(|it| it.random.is_some() || it.loss.is_some() || it.delay.is_some());
        let reasons = [
            (self.turn.has_read_clock.get(), "an actor reads its clock", true),
            (self.wire.settings.is_timed(), "the network has uplinks or NATs", true),
            (self.churn.model.is_some(), "the set-up has churn", true),
            (is_random, "a planned fault draws at random", true),
            (has_faults, "the set-up plans faults", false),
            (self.wire.settings.picks_out_drops(), "the set-up picks messages to lose", false),
            (self.budget.asks_the_run(), "the budget asks a closure", false),
            (self.peers.iter().any(|peer| peer.load.is_some()), "an actor computes", false),
        ];
        reasons
            .into_iter()
            .filter(|it| it.0)
            .map(|(_, why, is_sampled)| (why, is_sampled))
            .collect()
    }
}
