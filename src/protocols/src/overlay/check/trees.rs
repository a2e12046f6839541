//! Multicast trees have no cycle, and reach every member.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status};

use super::{Members, REPAIR_LIMIT};
use crate::overlay::facts::{Child, Member, Parent};
use crate::overlay::{Endpoint, Key, Ownership};

/// Checks `trees-have-no-cycle` at every change, and `trees-reach-members`: once faults stop, an
/// unbroken line of parents leads from each member to the closest peer to the group's key.
pub struct TreesConverge {
    forest: Forest,
    convergence: Convergence,
}

#[derive(Default)]
struct Forest {
    members: Members,
    places: BTreeMap<PeerId, BTreeMap<Key, Place>>,
}

/// One peer's place in one tree.
#[derive(Default)]
struct Place {
    subscribed: bool,
    parent: Option<Endpoint>,
    children: BTreeSet<Endpoint>,
}

impl Default for TreesConverge {
    fn default() -> Self {
        Self::within(REPAIR_LIMIT)
    }
}

impl TreesConverge {
    /// With another limit than [`REPAIR_LIMIT`].
    pub fn within(limit: Duration) -> Self {
        let convergence = Convergence::new("trees-reach-members", limit);
        Self { forest: Forest::default(), convergence }
    }

    /// For a DHT with another rule than Pastry's.
    #[must_use]
    pub fn ruled_by(mut self, ownership: Ownership) -> Self {
        self.forest.members = Members::ruled_by(ownership);
        self
    }
}

impl Forest {
    fn update(&mut self, peer: PeerId, group: Key, change: impl FnOnce(&mut Place)) {
        let places = self.places.entry(peer).or_default();
        let place = places.entry(group).or_default();
        change(place);
        if !place.subscribed && place.parent.is_none() && place.children.is_empty() {
            places.remove(&group);
        }
    }

    fn place(&self, peer: PeerId, group: Key) -> Option<&Place> {
        self.places.get(&peer)?.get(&group)
    }

    fn check_for_cycle(&self, check: &mut Check, start: PeerId, group: Key) {
        let mut line = vec![start];
        while let Some(parent) = line.last().and_then(|&peer| self.place(peer, group)?.parent) {
            let peer = PeerId::at(parent.address);
            if self.members.node(peer).is_some_and(|node| node.endpoint != parent) {
                return;
            }
            if line.contains(&peer) {
                let line = Vec::from_iter(line.iter().map(|peer| peer.0));
                let message =
                    format!("in group {group}, the parents of peers {line:?} form a cycle");
                return check.violation("trees-have-no-cycle", message);
            }
            line.push(peer);
        }
    }

    /// Every place in use is checked, so a member whose own link is sound is reached too.
    fn flaw(&self, check: &Check) -> Option<String> {
        let running = self.places.iter().filter(|&(&peer, _)| check.is_running(peer));
        let mut places = running.flat_map(|(&peer, places)| {
            places.iter().map(move |(&group, place)| (peer, group, place))
        });
        places.find_map(|(peer, group, place)| {
            let flaw = match place.parent {
                None if self.members.closest(check, group) == Some(peer) => return None,
                None => "has no parent, and is not the root".to_owned(),
                Some(parent) => {
                    let (above, me) = (PeerId::at(parent.address), self.members.node(peer));
                    let children = self.place(above, group).map(|place| &place.children);
                    if !self.members.is_running(check, parent) {
                        format!("has {above} as its parent, which is gone")
                    } else if children
                        .zip(me)
                        .is_some_and(|(children, me)| children.contains(&me.endpoint))
                    {
                        return None;
                    } else {
                        format!("has {above} as its parent, which does not forward to it")
                    }
                }
            };
            Some(format!("in group {group}, {} {flaw}", check.blame(peer)))
        })
    }
}

impl Monitor for TreesConverge {
    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Parent { group, parent }) = fact.get() {
            self.forest.update(peer, group, |place| place.parent = parent);
            self.forest.check_for_cycle(check, peer, group);
        } else if let Some(&Child { group, child, linked }) = fact.get() {
            self.forest.update(peer, group, |place| {
                _ = if linked {
                    place.children.insert(child)
                } else {
                    place.children.remove(&child)
                };
            });
        } else if let Some(&Member { group, subscribed }) = fact.get() {
            self.forest.update(peer, group, |place| place.subscribed = subscribed);
        } else {
            self.forest.members.on_fact(check, peer, fact);
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.forest.members.on_life(peer, change);
        if change.is_departure() {
            self.forest.places.remove(&peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| self.forest.flaw(check))
    }
}
