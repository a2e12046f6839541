//! Scribe (Castro, Druschel, Kermarrec and Rowstron, 2002): multicast along the routes to a key.
//!
//! A group's root is the owner of its key. Delivery is exactly once while no peer fails, and
//! best-effort while trees are being repaired.

mod adapter;
mod message;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::facts::{Heard, Member, Multicast, MulticastId};
use super::recent::Recent;
use super::safeguards::DROP_REPEATS;
use super::{Key, Node, Ring, RingEvent};
use crate::actor::Message;
pub use adapter::{Groups, OnScribe, ScribeApp, ScribePayload};
pub use message::{GroupEvent, Refresh, ScribeMessage};
use tree::Branch;

type Ctx<'a, P> = Ring<'a, ScribeMessage<P>, Refresh>;

/// How often children tell their parents that they are still there.
const REFRESH_INTERVAL: Duration = Duration::from_secs(10);

/// One peer's Scribe. [`OnScribe`] puts an application on it.
pub struct Scribe<P> {
    branches: BTreeMap<Key, Branch>,
    /// Numbers this peer's publications, and its grafts and prunes, which can overtake each other.
    serial: u32,
    refreshing: bool,
    seen: Recent<MulticastId, 1024>,
    events: VecDeque<GroupEvent<P>>,
}

impl<P> Default for Scribe<P> {
    fn default() -> Self {
        let (branches, events) = (BTreeMap::new(), VecDeque::new());
        Self { branches, serial: 0, refreshing: false, seen: Recent::new(), events }
    }
}

impl<P: Message> Scribe<P> {
    /// Joins a group. [`GroupEvent::Attached`] follows once its messages will arrive.
    pub fn subscribe(&mut self, ring: &mut Ctx<P>, group: Key) {
        let branch = self.branch(ring, group);
        if !std::mem::replace(&mut branch.member, true) {
            ring.observe(Member { group, subscribed: true });
            if branch.attached {
                self.tell_member_attached(ring, group);
            }
            self.tend(ring, group);
        }
    }

    /// Leaves a group, and its tree too unless this peer forwards for others.
    pub fn unsubscribe(&mut self, ring: &mut Ctx<P>, group: Key) {
        if self.branches.get_mut(&group).is_some_and(|branch| std::mem::take(&mut branch.member)) {
            ring.observe(Member { group, subscribed: false });
            self.tend(ring, group);
        }
    }

    /// Sends a payload to every member of a group. The publisher need not be one.
    pub fn publish(&mut self, ring: &mut Ctx<P>, group: Key, body: P) {
        let id = MulticastId { origin: ring.node().endpoint, serial: self.next_serial() };
        ring.observe(Multicast { group, id });
        ring.route(group, ScribeMessage::Publish { id, body });
    }

    /// How many peers this one forwards a group's messages to.
    pub fn children(&self, group: Key) -> usize {
        self.branches.get(&group).map_or(0, |branch| branch.children().count())
    }

    /// The groups in whose trees this peer is, as a member or only to forward.
    pub fn groups(&self) -> impl Iterator<Item = Key> {
        self.branches.iter().filter(|(_, branch)| branch.is_needed()).map(|(&group, _)| group)
    }

    /// The next thing to tell the application. Ask after every other call.
    pub fn poll_event(&mut self) -> Option<GroupEvent<P>> {
        self.events.pop_front()
    }

    /// The ring has something to tell.
    pub fn on_event(&mut self, ring: &mut Ctx<P>, event: RingEvent<ScribeMessage<P>>) {
        match event {
            RingEvent::Routed { key, payload: ScribeMessage::Publish { id, body }, .. } => {
                self.spread(ring, key, id, body);
            }
            RingEvent::Direct { from, payload } => self.on_message(ring, from, payload),
            RingEvent::Failed(peer) => self.on_failure(ring, peer),
            RingEvent::Joined | RingEvent::NeighboursChanged => self.tend_all(ring),
            RingEvent::Routed { .. } => {}
        }
    }

    /// Scribe's timer has run out.
    pub fn on_timer(&mut self, ring: &mut Ctx<P>, _timer: Refresh) {
        self.refresh(ring);
        self.refreshing = !self.branches.is_empty();
        if self.refreshing {
            ring.set_timer(Refresh, REFRESH_INTERVAL);
        }
    }

    fn on_message(&mut self, ring: &mut Ctx<P>, from: Node, message: ScribeMessage<P>) {
        match message {
            ScribeMessage::Forward { group, id, body } => {
                self.prune_if_not_parent(ring, group, from);
                self.spread(ring, group, id, body);
            }
            ScribeMessage::Graft { group, serial } => self.on_graft(ring, group, from, serial),
            ScribeMessage::Grafted { group, serial } => self.on_grafted(ring, group, from, serial),
            ScribeMessage::Prune { group, serial } => self.on_prune(ring, group, from, serial),
            ScribeMessage::Keep { groups, serial } => {
                groups.into_iter().for_each(|group| self.on_keep(ring, group, from, serial));
            }
            ScribeMessage::Publish { .. } => {}
        }
    }

    fn spread(&mut self, ring: &mut Ctx<P>, group: Key, id: MulticastId, body: P) {
        let Some(branch) = self.branches.get(&group) else { return };
        if !self.seen.insert(id) && ring.keeps(DROP_REPEATS) {
            return;
        }
        for child in branch.children() {
            ring.send(child, ScribeMessage::Forward { group, id, body: body.clone() });
        }
        if branch.member {
            ring.observe(Heard { group, id });
            self.events.push_back(GroupEvent::Message { group, origin: id.origin, payload: body });
        }
    }

    fn branch(&mut self, ring: &mut Ctx<P>, group: Key) -> &mut Branch {
        if !std::mem::replace(&mut self.refreshing, true) {
            ring.set_timer(Refresh, REFRESH_INTERVAL);
        }
        self.branches.entry(group).or_default()
    }

    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }
}
