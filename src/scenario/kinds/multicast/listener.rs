//! The application of a `multicast` peer.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::actor::{Birth, Padding, PeerId};
use crate::overlay::{GroupEvent, Groups, Key, ScribeApp};

#[derive(Clone, Debug, Serialize)]
pub(super) struct Note {
    pub group: u32,
    pub message: u32,
    pub padding: Padding,
}

/// A member has been handed a message.
#[derive(Debug, Serialize)]
pub(super) struct Got {
    pub group: u32,
    pub message: u32,
    pub origin: PeerId,
}

pub(super) fn key_of(group: u32) -> Key {
    Key::of(&("group", group))
}

pub(super) struct Listener {
    /// A founding peer subscribes when it is told that the ring has formed; others at once.
    is_founding: bool,
    groups: Vec<Key>,
    unattached: BTreeSet<Key>,
}

impl Listener {
    pub fn new(birth: &Birth, groups: &[u32]) -> Self {
        let groups = groups.iter().map(|&group| key_of(group)).collect();
        Self { is_founding: birth.is_founding(), groups, unattached: BTreeSet::new() }
    }

    pub fn subscribe(&mut self, groups: &mut Groups<Note, ()>) {
        for group in self.groups.drain(..) {
            self.unattached.insert(group);
            groups.subscribe(group);
        }
    }

    pub fn is_attached(&self) -> bool {
        self.unattached.is_empty()
    }
}

impl ScribeApp for Listener {
    type Payload = Note;
    type Timer = ();

    fn on_start(&mut self, groups: &mut Groups<Note, ()>) {
        if !self.is_founding {
            self.subscribe(groups);
        }
    }

    fn on_group_event(&mut self, groups: &mut Groups<Note, ()>, event: GroupEvent<Note>) {
        match event {
            GroupEvent::Attached(group) => _ = self.unattached.remove(&group),
            GroupEvent::Message { origin, payload: Note { group, message, .. }, .. } => {
                groups.observe(Got { group, message, origin: PeerId::at(origin.address) });
            }
        }
    }
}
