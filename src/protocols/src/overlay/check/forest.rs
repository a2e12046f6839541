//! The multicast trees, as the peers' observations show them.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life};

use super::Members;
use crate::overlay::facts::{Child, Member, Parent};
use crate::overlay::{Endpoint, Key};

pub(super) const NO_CYCLE: &str = "trees-have-no-cycle";

#[derive(Default)]
pub(super) struct Forest {
    pub members: Members,
    pub names: BTreeMap<Key, String>,
    places: BTreeMap<PeerId, BTreeMap<Key, Place>>,
}

/// One peer's place in one tree.
#[derive(Default)]
struct Place {
    subscribed: bool,
    parent: Option<Endpoint>,
    parent_since: Instant,
    /// Each with since when it has been one.
    children: BTreeMap<Endpoint, Instant>,
}

impl Forest {
    /// The observations that it needs.
    pub const FACTS: [&str; 4] = ["Parent", "Child", "Member", "Joined"];

    pub fn on_fact(&mut self, check: &Check, peer: PeerId, fact: &Fact) {
        let now = check.now();
        // A live peer's last words may be heard after its death.
        if !check.is_up(peer) {
            return;
        }
        if let Some(&Parent { group, parent }) = fact.get() {
            self.update(peer, group, |place| (place.parent, place.parent_since) = (parent, now));
        } else if let Some(&Child { group, child, linked }) = fact.get() {
            self.update(peer, group, |Place { children, .. }| {
                _ = if linked { children.insert(child, now) } else { children.remove(&child) };
            });
        } else if let Some(&Member { group, subscribed }) = fact.get() {
            self.update(peer, group, |place| place.subscribed = subscribed);
        } else {
            self.members.on_fact(check, peer, fact);
        }
    }

    pub fn on_life(&mut self, peer: PeerId, change: Life) {
        self.members.on_life(peer, change);
        if change.is_departure() {
            self.places.remove(&peer);
        }
    }

    /// The peer at the top of a member's line of parents, if every peer of that line is running,
    /// and has forwarded to the next without a break since a time.
    pub fn root_since(
        &self,
        check: &Check,
        member: PeerId,
        group: Key,
        since: Instant,
    ) -> Option<PeerId> {
        let mut peer = member;
        for _ in 0..self.places.len() {
            let place = self.place(peer, group).filter(|place| place.parent_since <= since)?;
            let me = self.members.node(peer).filter(|_| check.is_running(peer))?.endpoint;
            let Some(parent) = place.parent else { return Some(peer) };
            peer = PeerId::at(parent.address);
            self.place(peer, group)?.children.get(&me).filter(|&&linked| linked <= since)?;
        }
        None
    }

    /// What messages call a group. The page's ring calls it the same.
    pub fn name(&self, group: Key) -> String {
        self.names.get(&group).cloned().unwrap_or_else(|| format!("group {group:?}"))
    }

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

    pub fn check_for_cycle(&self, check: &mut Check, start: PeerId, group: Key) {
        let mut line = vec![start];
        while let Some(parent) = line.last().and_then(|&peer| self.place(peer, group)?.parent) {
            let peer = PeerId::at(parent.address);
            if self.members.node(peer).is_some_and(|node| node.endpoint != parent) {
                return;
            }
            if line.contains(&peer) {
                let line = Vec::from_iter(line.iter().map(|peer| peer.0));
                let message =
                    format!("in {}, the parents of peers {line:?} form a cycle", self.name(group));
                return check.violation(NO_CYCLE, message);
            }
            line.push(peer);
        }
    }

    /// Every place in use is checked, so a member whose own link is sound is reached too.
    pub fn flaw(&self, check: &Check) -> Option<String> {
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
                        .is_some_and(|(children, me)| children.contains_key(&me.endpoint))
                    {
                        return None;
                    } else {
                        format!("has {above} as its parent, which does not forward to it")
                    }
                }
            };
            Some(format!("in {}, {} {flaw}", self.name(group), check.blame(peer)))
        })
    }
}
