//! Grows, prunes and repairs the trees.

use std::collections::BTreeMap;

use sandtable_sim::actor::Message;

use super::{Body, Ctx, GroupEvent, Scribe, ScribeMessage};
use crate::overlay::facts::{Attached, Child, Parent};
use crate::overlay::safeguards::{MOVE_ROOTS, REPAIR_TREES};
use crate::overlay::{Endpoint, Key, Node};

/// A child that misses this many refreshes is dropped.
const REFRESHES_TO_EXPIRE: u32 = 4;
/// Enough for a region's neighbours and the cameras of a busy game.
const MOST_AT_ROOT: usize = 24;

/// This peer's part of one group's tree.
#[derive(Default)]
pub(super) struct Branch {
    pub member: bool,
    /// Whether it would be the root's own child.
    pub wants_root: bool,
    /// Whether the way to the root has been confirmed.
    pub attached: bool,
    /// How many members it has asked up to the root since the last refresh, who have yet to come.
    invited: usize,
    parent: Option<Graft>,
    /// The parent from which it has moved up to the root, and whether a refresh has come since.
    /// That one still has messages that were published before the root knew of this child.
    former: Option<(Node, bool)>,
    child_states: BTreeMap<Node, ChildState>,
}

/// A graft that this peer has sent.
#[derive(Clone, Copy)]
struct Graft {
    parent: Node,
    serial: u32,
    /// Whether the parent is the root, or the root has no room.
    is_highest: bool,
}

/// A child, or a pruned one, which is remembered so that an overtaken graft cannot bring it back.
#[derive(Default)]
struct ChildState {
    linked: bool,
    latest: u32,
    /// The serial of a graft that is still to be answered.
    unanswered: Option<u32>,
    silent_refreshes: u32,
}

impl Branch {
    pub fn children(&self) -> impl Iterator<Item = Node> {
        self.child_states.iter().filter(|(_, state)| state.linked).map(|(&child, _)| child)
    }

    pub fn is_needed(&self) -> bool {
        self.member || self.children().next().is_some()
    }

    pub fn expects_from(&self, peer: Node) -> bool {
        self.parent.is_some_and(|graft| graft.parent == peer)
            || self.former.is_some_and(|(former, _)| former == peer)
    }

    pub fn leave_former<P>(&mut self, ring: &mut Ctx<P>, group: Key, serial: u32) {
        if let Some((former, _)) = self.former.take() {
            ring.send(former, ScribeMessage(Body::Prune { group, serial }));
        }
    }

    /// The tree serves meanwhile, so a question that is lost costs nothing but hops.
    pub fn seek_root<P>(&self, ring: &mut Ctx<P>, group: Key) {
        if self.wants_root && self.attached && self.parent.is_some_and(|graft| !graft.is_highest) {
            ring.route(group, ScribeMessage(Body::FindRoot));
        }
    }
}

impl<P: Message> Scribe<P> {
    pub(super) fn reconcile_all(&mut self, ring: &mut Ctx<P>) {
        for group in Vec::from_iter(self.branches.keys().copied()) {
            self.reconcile(ring, group);
        }
    }

    /// Makes a branch what it should be: pruned, the root, or grafted onto the next hop.
    pub(super) fn reconcile(&mut self, ring: &mut Ctx<P>, group: Key) {
        let Some(branch) = self.branches.get(&group) else { return };
        let (needed, has_parent) = (branch.is_needed(), branch.parent.is_some());
        let was_root = branch.attached && !has_parent;
        if !needed || ring.owns(group) {
            if has_parent || !needed {
                self.set_parent(ring, group, None);
            }
            if needed {
                self.attach(ring, group);
            }
        } else if !has_parent && (!was_root || ring.keeps(MOVE_ROOTS)) {
            if was_root {
                ring.reach("scribe: a root moves");
                // Each child is answered again, and so learns of it.
                let children = self.branch(ring, group).child_states.values_mut();
                children.filter(|it| it.linked).for_each(|it| it.unanswered = Some(it.latest));
            }
            self.set_parent(ring, group, ring.next_hop(group));
        }
    }

    fn set_parent(&mut self, ring: &mut Ctx<P>, group: Key, parent: Option<Node>) {
        let serial = self.next_serial();
        let branch = self.branch(ring, group);
        branch.attached = false;
        branch.former.take_if(|(former, _)| Some(*former) == parent);
        branch.leave_former(ring, group, serial);
        let graft = parent.map(|parent| Graft { parent, serial, is_highest: false });
        let old = std::mem::replace(&mut branch.parent, graft);
        if let Some(old) = old {
            ring.send(old.parent, ScribeMessage(Body::Prune { group, serial }));
        }
        if let Some(parent) = parent {
            ring.send(parent, ScribeMessage(Body::Graft { group, serial }));
        }
        if old.is_some() || parent.is_some() {
            ring.observe(Parent { group, parent: parent.map(|parent| parent.endpoint) });
        }
    }

    /// Notes that the branch reaches the root, and tells those who wait to hear it.
    fn attach(&mut self, ring: &mut Ctx<P>, group: Key) {
        let branch = self.branch(ring, group);
        let is_root = branch.parent.is_none();
        for (&child, state) in &mut branch.child_states {
            if let Some(serial) = state.unanswered.take() {
                ring.send(child, ScribeMessage(Body::Grafted { group, serial, is_root }));
            }
        }
        if !std::mem::replace(&mut branch.attached, true) && branch.member {
            self.tell_member_attached(ring, group);
        }
    }

    pub(super) fn tell_member_attached(&mut self, ring: &mut Ctx<P>, group: Key) {
        ring.observe(Attached { group });
        self.events.push_back(GroupEvent::Attached(group));
    }

    /// Links or unlinks a child, unless it has said something later already.
    fn hear_child(
        &mut self,
        ring: &mut Ctx<P>,
        group: Key,
        child: Node,
        serial: u32,
        linked: bool,
    ) -> Option<&mut ChildState> {
        let state = self.branch(ring, group).child_states.entry(child).or_default();
        if serial < state.latest {
            return None;
        }
        (state.latest, state.silent_refreshes) = (serial, 0);
        if std::mem::replace(&mut state.linked, linked) != linked {
            ring.observe(Child { group, child: child.endpoint, linked });
        }
        Some(state)
    }

    pub(super) fn on_graft(&mut self, ring: &mut Ctx<P>, group: Key, child: Node, serial: u32) {
        if let Some(state) = self.hear_child(ring, group, child, serial, true) {
            state.unanswered = Some(serial);
            self.reconcile(ring, group);
            let branch = self.branch(ring, group);
            branch.invited = branch.invited.saturating_sub(1);
            if branch.attached {
                self.attach(ring, group);
            }
        }
    }

    pub(super) fn on_grafted(
        &mut self,
        ring: &mut Ctx<P>,
        group: Key,
        from: Node,
        serial: u32,
        is_root: bool,
    ) {
        let graft = self.branches.get_mut(&group).and_then(|branch| branch.parent.as_mut());
        if let Some(graft) = graft.filter(|graft| graft.parent == from && graft.serial <= serial) {
            graft.is_highest = is_root;
            self.attach(ring, group);
            self.branches[&group].seek_root(ring, group);
        }
    }

    pub(super) fn on_find_root(&mut self, ring: &mut Ctx<P>, group: Key, member: Node) {
        let branch = self.branch(ring, group);
        let has_room = branch.children().count() + branch.invited < MOST_AT_ROOT;
        branch.invited += usize::from(has_room);
        ring.send(member, ScribeMessage(Body::Root { group, has_room }));
    }

    /// The question was routed from here, so the root is closer to the key, and makes no cycle.
    pub(super) fn on_root(&mut self, ring: &mut Ctx<P>, group: Key, root: Node, has_room: bool) {
        let branch = self.branches.get_mut(&group).filter(|branch| branch.wants_root);
        match branch.and_then(|branch| branch.parent.as_mut()) {
            Some(graft) if graft.parent == root || !has_room => graft.is_highest = true,
            Some(_) if root != ring.node() => {
                ring.reach("scribe: a member moves up to the root");
                let branch = self.branch(ring, group);
                let (former, attached) = (branch.parent.take(), branch.attached);
                self.set_parent(ring, group, Some(root));
                // It misses nothing, so its application need not ask for what it lacks.
                let branch = self.branch(ring, group);
                branch.former = former.map(|graft| (graft.parent, false));
                branch.attached = attached;
            }
            _ => {}
        }
    }

    pub(super) fn on_keep(&mut self, ring: &mut Ctx<P>, group: Key, child: Node, serial: u32) {
        self.hear_child(ring, group, child, serial, true);
        self.reconcile(ring, group);
    }

    pub(super) fn on_prune(&mut self, ring: &mut Ctx<P>, group: Key, child: Node, serial: u32) {
        self.hear_child(ring, group, child, serial, false);
        self.reconcile(ring, group);
    }

    pub(super) fn on_failure(&mut self, ring: &mut Ctx<P>, peer: Endpoint) {
        for (&group, branch) in &mut self.branches {
            let failed = |graft: &mut Graft| graft.parent.endpoint == peer;
            if ring.keeps(REPAIR_TREES) && branch.parent.take_if(failed).is_some() {
                branch.attached = false;
                ring.reach("scribe: a child loses its parent");
                ring.observe(Parent { group, parent: None });
            }
        }
        self.drop_children(ring, |child, _| child.endpoint == peer);
    }

    fn drop_children(
        &mut self,
        ring: &mut Ctx<P>,
        mut gone: impl FnMut(Node, &mut ChildState) -> bool,
    ) {
        for (&group, branch) in &mut self.branches {
            branch.child_states.retain(|&child, state| {
                let gone = gone(child, state);
                if gone && state.linked {
                    ring.observe(Child { group, child: child.endpoint, linked: false });
                }
                !gone
            });
        }
        self.reconcile_all(ring);
        self.branches.retain(|_, branch| branch.member || !branch.child_states.is_empty());
    }

    /// Drops silent children, and reminds each parent of this one, which also tests that it lives.
    pub(super) fn refresh(&mut self, ring: &mut Ctx<P>) {
        self.drop_children(ring, |_, state| {
            state.silent_refreshes += 1;
            state.silent_refreshes > REFRESHES_TO_EXPIRE
        });
        let serial = self.next_serial();
        let mut kept: BTreeMap<Node, Vec<Key>> = BTreeMap::new();
        for (&group, branch) in &mut self.branches {
            branch.invited = 0;
            if branch.former.as_mut().is_some_and(|(_, is_old)| std::mem::replace(is_old, true)) {
                branch.leave_former(ring, group, serial);
            }
            branch.seek_root(ring, group);
            match &branch.parent {
                Some(Graft { parent, .. })
                    if branch.attached
                        && !ring.rarely_under_chaos("scribe: a child grafts again") =>
                {
                    kept.entry(*parent).or_default().push(group)
                }
                Some(Graft { parent, .. }) => {
                    ring.send(*parent, ScribeMessage(Body::Graft { group, serial }))
                }
                None => {}
            }
        }
        for (parent, groups) in kept {
            ring.send(parent, ScribeMessage(Body::Keep { groups, serial }));
        }
    }
}
