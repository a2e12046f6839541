//! Follows each publication to its group's root, and from there down the tree.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use sandtable_protocols::overlay::pastry::Body;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Happening, Tap};

use super::Wire;
use super::listener::Publication;

/// A tap, whose clones share what it has seen.
#[derive(Clone, Default)]
pub(super) struct Paths(Rc<RefCell<BTreeMap<Publication, Visits>>>);

/// How each peer first got the message.
#[derive(Default)]
struct Visits {
    to_root: BTreeMap<PeerId, Path>,
    in_tree: BTreeMap<PeerId, Path>,
}

#[derive(Clone, Copy)]
pub(super) struct Path {
    /// From the publisher.
    pub hops: u32,
    pub root: PeerId,
    /// When the root got it.
    pub rooted: Instant,
}

impl Visits {
    /// A peer that has it from no parent is the root.
    fn path_to(&self, peer: PeerId) -> Option<Path> {
        self.in_tree.get(&peer).or(self.to_root.get(&peer)).copied()
    }
}

impl Paths {
    pub fn begin(&self, publication: Publication, publisher: PeerId, now: Instant) {
        let to_root = BTreeMap::from([(publisher, Path { hops: 0, root: publisher, rooted: now })]);
        self.0.borrow_mut().insert(publication, Visits { to_root, ..Visits::default() });
    }

    pub fn to(&self, publication: Publication, member: PeerId) -> Option<Path> {
        self.0.borrow().get(&publication)?.path_to(member)
    }

    pub fn forget(&self, publication: Publication) {
        self.0.borrow_mut().remove(&publication);
    }
}

impl Tap for Paths {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let Happening::Deliver { envelope, .. } = happening else { return };
        let (from, to, mut all) = (envelope.from, envelope.to, self.0.borrow_mut());
        for body in envelope.get::<Wire>().map_or(&[][..], Wire::bodies) {
            let (payload, is_routed) = match body {
                Body::Routed { body, .. } => (body, true),
                Body::Direct { body, .. } => (body, false),
                _ => continue,
            };
            let Some(visits) = payload.payload().and_then(|note| all.get_mut(&note.publication()))
            else {
                continue;
            };
            if is_routed && let Some(&Path { hops, .. }) = visits.to_root.get(&from) {
                visits.to_root.entry(to).or_insert(Path { hops: hops + 1, root: to, rooted: at });
            } else if !is_routed && let Some(path) = visits.path_to(from) {
                visits.in_tree.entry(to).or_insert(Path { hops: path.hops + 1, ..path });
            }
        }
    }
}
