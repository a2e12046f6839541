//! The application of a `multicast` peer.

use sandtable_protocols::overlay::{GroupEvent, Groups, Key, OnRing, OnScribe, ScribeApp};
use sandtable_sim::actor::{Birth, Ctx, Padding, PeerId};
use sandtable_sim::host::Errand;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Note {
    pub group: u32,
    pub message: u32,
    pub padding: Padding,
}

/// Which message of which group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Publication {
    pub group: u32,
    pub message: u32,
}

impl Note {
    pub fn publication(&self) -> Publication {
        Publication { group: self.group, message: self.message }
    }
}

/// A member has been handed a message.
#[derive(Debug, Serialize, Deserialize)]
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
}

impl Listener {
    pub fn new(birth: &Birth, groups: &[u32]) -> Self {
        let groups = groups.iter().map(|&group| key_of(group)).collect();
        Self { is_founding: birth.is_founding(), groups }
    }

    pub fn subscribe(&mut self, groups: &mut Groups<Note, ()>) {
        self.groups.drain(..).for_each(|group| groups.subscribe(group));
    }
}

/// What the workload has a peer do.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Subscribe,
    /// Subscribes to one more group.
    Join(u32),
    Publish(Note),
}

impl Errand for Request {
    type Actor = OnRing<OnScribe<Listener>>;

    fn run(self, peer: &mut Self::Actor, ctx: &mut Ctx<Self::Actor>) {
        peer.with_app(ctx, |scribe, ring| {
            scribe.with_app(ring, |listener, groups| match self {
                Self::Subscribe => listener.subscribe(groups),
                Self::Join(group) => groups.subscribe(key_of(group)),
                Self::Publish(note) => groups.publish(key_of(note.group), note),
            });
        });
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
        if let GroupEvent::Message { origin, payload: Note { group, message, .. }, .. } = event {
            groups.observe(Got { group, message, origin: PeerId::at(origin.address) });
        }
    }
}
