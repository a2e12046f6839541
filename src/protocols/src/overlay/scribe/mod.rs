//! Scribe (Castro, Druschel, Kermarrec and Rowstron, 2002): multicast along the routes to a key.
//!
//! A group's root is the owner of its key. Delivery is exactly once while no peer fails, and
//! best-effort while trees are being repaired.
//!
//! Implement [`ScribeApp`], and put it on [`OnScribe`]. To run Scribe beside other layers, embed a
//! [`Scribe`] yourself.
//!
//! ```
//! use sandtable::Sim;
//! use sandtable::overlay::{GroupEvent, Groups, Key, OnRing, OnScribe, Pastry, ScribeApp};
//!
//! const LOBBY: Key = Key(7);
//!
//! /// It hears one message, and leaves.
//! struct Guest(Option<u32>);
//!
//! impl ScribeApp for Guest {
//!     type Payload = u32;
//!     type Timer = ();
//!
//!     fn on_start(&mut self, groups: &mut Groups<u32, ()>) {
//!         groups.subscribe(LOBBY);
//!     }
//!
//!     fn on_group_event(&mut self, groups: &mut Groups<u32, ()>, event: GroupEvent<u32>) {
//!         if let GroupEvent::Message { group, payload, .. } = event {
//!             self.0 = Some(payload);
//!             groups.unsubscribe(group);
//!         }
//!     }
//! }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(4, |birth| OnRing::new(Pastry::new(birth), OnScribe::new(Guest(None))));
//! for number in [1, 2] {
//!     sim.run_for("5s");
//!     sim.call(0, |peer: &mut OnRing<OnScribe<Guest>>, ctx| {
//!         peer.with_app(ctx, |scribe, ring| {
//!             scribe.with_app(ring, |_, groups| groups.publish(LOBBY, number))
//!         })
//!     });
//! }
//! sim.run_for("5s");
//! assert!(sim.view().actors::<Guest>().all(|guest| guest.0 == Some(1)));
//! ```

mod adapter;
mod message;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

pub use adapter::{Groups, OnScribe, ScribeApp, ScribePayload};
use message::{Body, REFRESH};
pub use message::{GroupEvent, ScribeMessage, ScribeTimer};
use sandtable_sim::actor::Message;
use tree::Branch;

use super::facts::{Heard, Member, Multicast, MulticastId};
use super::recent::Recent;
use super::safeguards::DROP_REPEATS;
use super::{Key, Node, Ring, RingEvent};

type Ctx<'a, P> = Ring<'a, ScribeMessage<P>, ScribeTimer>;

/// How often children tell their parents that they are still there.
const REFRESH_INTERVAL: Duration = Duration::from_secs(10);

/// One peer's Scribe. [`OnScribe`] puts an application on it.
///
/// ```
/// use sandtable::Sim;
/// use sandtable::overlay::{GroupEvent, Key, OnRing, Pastry, Ring, RingApp, RingEvent};
/// use sandtable::overlay::{Scribe, ScribeMessage, ScribeTimer};
///
/// const NEWS: Key = Key(7);
///
/// #[derive(Default)]
/// struct Reader {
///     scribe: Scribe<u32>,
///     has_read: bool,
/// }
///
/// impl RingApp for Reader {
///     type Payload = ScribeMessage<u32>;
///     type Timer = ScribeTimer;
///
///     fn on_start(&mut self, ring: &mut Ring<Self::Payload, ScribeTimer>) {
///         self.scribe.subscribe(ring, NEWS);
///     }
///
///     fn on_event(
///         &mut self,
///         ring: &mut Ring<Self::Payload, ScribeTimer>,
///         event: RingEvent<Self::Payload>,
///     ) {
///         self.scribe.on_event(ring, event);
///         while let Some(event) = self.scribe.poll_event() {
///             match event {
///                 GroupEvent::Attached(group) => self.scribe.publish(ring, group, 1),
///                 _ => self.has_read = true,
///             }
///         }
///     }
///
///     fn on_timer(&mut self, ring: &mut Ring<Self::Payload, ScribeTimer>, timer: ScribeTimer) {
///         self.scribe.on_timer(ring, timer);
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, |birth| OnRing::new(Pastry::new(birth), Reader::default()));
/// sim.run_for("5s");
/// let readers = || sim.view().actors::<Reader>();
/// assert!(readers().all(|it| it.has_read && it.scribe.groups().eq([NEWS])));
/// assert_eq!(readers().map(|it| it.scribe.children(NEWS)).sum::<usize>(), 2);
/// ```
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
        self.join(ring, group, false);
    }

    /// As [`subscribe`](Self::subscribe), but it then becomes a child of the root itself, so that
    /// messages take one hop and nobody else forwards them. A root with 24 children takes no more
    /// in this way, so a crowd still shares the work.
    pub fn subscribe_at_root(&mut self, ring: &mut Ctx<P>, group: Key) {
        self.join(ring, group, true);
    }

    fn join(&mut self, ring: &mut Ctx<P>, group: Key, wants_root: bool) {
        let branch = self.branch(ring, group);
        if std::mem::replace(&mut branch.wants_root, wants_root) != wants_root {
            branch.seek_root(ring, group);
        }
        if !std::mem::replace(&mut branch.member, true) {
            ring.observe(Member { group, subscribed: true });
            if branch.attached {
                self.tell_member_attached(ring, group);
            }
            self.reconcile(ring, group);
        }
    }

    /// Leaves a group, and its tree too unless this peer forwards for others.
    pub fn unsubscribe(&mut self, ring: &mut Ctx<P>, group: Key) {
        if let Some(branch) = self.branches.get_mut(&group).filter(|branch| branch.member) {
            (branch.member, branch.wants_root) = (false, false);
            ring.observe(Member { group, subscribed: false });
            self.reconcile(ring, group);
        }
    }

    /// Sends a payload to every member of a group. The publisher need not be one.
    pub fn publish(&mut self, ring: &mut Ctx<P>, group: Key, body: P) {
        let id = MulticastId { origin: ring.node().endpoint, serial: self.next_serial() };
        ring.observe(Multicast { group, id });
        ring.route(group, ScribeMessage(Body::Publish { id, body }));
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
            RingEvent::Routed {
                key, payload: ScribeMessage(Body::Publish { id, body }), ..
            } => {
                self.spread(ring, key, id, body, None);
            }
            RingEvent::Routed { key, origin, payload: ScribeMessage(Body::FindRoot), .. }
                if ring.owns(key) =>
            {
                self.on_find_root(ring, key, origin)
            }
            RingEvent::Direct { from, payload } => self.on_message(ring, from, payload),
            RingEvent::Failed(peer) => self.on_failure(ring, peer),
            RingEvent::Joined | RingEvent::NeighboursChanged => self.reconcile_all(ring),
            RingEvent::Routed { .. } => {}
        }
    }

    /// Scribe's timer has run out.
    pub fn on_timer(&mut self, ring: &mut Ctx<P>, _timer: ScribeTimer) {
        self.refresh(ring);
        self.refreshing = !self.branches.is_empty();
        if self.refreshing {
            ring.set_timer(REFRESH, REFRESH_INTERVAL);
        }
    }

    fn on_message(&mut self, ring: &mut Ctx<P>, from: Node, message: ScribeMessage<P>) {
        match message.0 {
            Body::Forward { group, id, body } => self.spread(ring, group, id, body, Some(from)),
            Body::Graft { group, serial } => self.on_graft(ring, group, from, serial),
            Body::Grafted { group, serial, is_root } => {
                self.on_grafted(ring, group, from, serial, is_root)
            }
            Body::Root { group, has_room } => self.on_root(ring, group, from, has_room),
            Body::Prune { group, serial } => self.on_prune(ring, group, from, serial),
            Body::Keep { groups, serial } => {
                groups.into_iter().for_each(|group| self.on_keep(ring, group, from, serial));
            }
            Body::Publish { .. } | Body::FindRoot => {}
        }
    }

    fn spread(
        &mut self,
        ring: &mut Ctx<P>,
        group: Key,
        id: MulticastId,
        body: P,
        from: Option<Node>,
    ) {
        let branch = self.branches.get_mut(&group);
        // A peer that forwards to this one and is not its parent has missed a prune.
        if let Some(sender) =
            from.filter(|&from| branch.as_ref().is_none_or(|it| !it.expects_from(from)))
        {
            self.serial += 1;
            ring.send(sender, ScribeMessage(Body::Prune { group, serial: self.serial }));
        }
        let Some(branch) = branch else { return };
        if !self.seen.insert(id) {
            // It has come both ways, so the old way has nothing earlier left to bring.
            branch.leave_former(ring, group, self.serial);
            if ring.keeps(DROP_REPEATS) {
                return;
            }
        }
        for child in branch.children() {
            ring.send(child, ScribeMessage(Body::Forward { group, id, body: body.clone() }));
        }
        if branch.member {
            ring.observe(Heard { group, id });
            self.events.push_back(GroupEvent::Message { group, origin: id.origin, payload: body });
        }
    }

    fn branch(&mut self, ring: &mut Ctx<P>, group: Key) -> &mut Branch {
        if !std::mem::replace(&mut self.refreshing, true) {
            ring.set_timer(REFRESH, REFRESH_INTERVAL);
        }
        self.branches.entry(group).or_default()
    }

    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }
}
