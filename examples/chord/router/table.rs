//! Whom a peer knows, and the choice of the next hop.

use std::collections::BTreeMap;
use std::ops::Range;

use sandtable::overlay::{Key, Node, Ownership};

/// How many neighbours a peer keeps on each side. The ring survives one fewer dying in a row.
const LIST_LENGTH: usize = 8;

/// A Chord peer's routing state. Checkers read it by type.
pub struct Table {
    pub me: Node,
    pub joined: bool,
    pub successors: Vec<Node>,
    /// The first bounds this peer's keys, and the rest say where they end if it dies.
    pub predecessors: Vec<Node>,
    /// Finger i is the first peer that is at least 2^i ahead.
    fingers: BTreeMap<u32, Node>,
    /// The peers that have this one as a finger, by the same measure.
    pointers: BTreeMap<u32, Node>,
}

/// Whether `id` is on the arc that runs clockwise from just after `from` to `to`.
pub fn is_on_arc(from: Key, id: Key, to: Key) -> bool {
    id != from && from.clockwise_to(id) <= from.clockwise_to(to)
}

impl Table {
    pub(super) fn new(me: Node) -> Self {
        Self {
            me,
            joined: false,
            successors: Vec::new(),
            predecessors: Vec::new(),
            fingers: BTreeMap::new(),
            pointers: BTreeMap::new(),
        }
    }

    pub fn successor(&self) -> Option<Node> {
        self.successors.first().copied()
    }

    pub fn predecessor(&self) -> Option<Node> {
        self.predecessors.first().copied()
    }

    pub(super) fn owns(&self, key: Key) -> bool {
        self.joined && self.predecessor().is_none_or(|last| is_on_arc(last.id, key, self.me.id))
    }

    fn known(&self) -> impl Iterator<Item = Node> {
        let far = self.fingers.values().chain(self.pointers.values());
        self.successors.iter().chain(&self.predecessors).chain(far).copied()
    }

    /// A neighbour and its own list, up to where that comes round to this peer.
    pub(super) fn list_from(&self, neighbour: Node, beyond: &[Node]) -> Vec<Node> {
        let beyond = beyond.iter().copied().take_while(|node| node.id != self.me.id);
        let beyond = beyond.filter(|node| node.id != neighbour.id);
        [neighbour].into_iter().chain(beyond).take(LIST_LENGTH).collect()
    }

    pub(super) fn neighbours(&self) -> Vec<Node> {
        [&self.predecessors[..], &self.successors].concat()
    }

    /// Where a peer belongs among the predecessors, and among the successors.
    fn places_of(&self, node: Node) -> [usize; 2] {
        let me = self.me.id;
        let behind = |known: &&Node| known.id.clockwise_to(me) < node.id.clockwise_to(me);
        let ahead = |known: &&Node| me.clockwise_to(known.id) < me.clockwise_to(node.id);
        [
            self.predecessors.iter().filter(behind).count(),
            self.successors.iter().filter(ahead).count(),
        ]
    }

    pub(super) fn has_room_for(&self, node: Node) -> bool {
        node.id != self.me.id && self.places_of(node).iter().any(|&place| place < LIST_LENGTH)
    }

    /// Puts a peer in its place in each list that reaches so far.
    pub(super) fn insert(&mut self, node: Node) {
        let places = self.places_of(node);
        for (list, place) in [&mut self.predecessors, &mut self.successors].into_iter().zip(places)
        {
            list.retain(|known| known.id != node.id);
            list.insert(place, node);
            list.truncate(LIST_LENGTH);
        }
    }

    /// Drops some peers. A list that this empties starts again from the nearest peer that is known.
    pub(super) fn forget(&mut self, gone: impl Fn(&Node) -> bool) {
        self.successors.retain(|node| !gone(node));
        self.predecessors.retain(|node| !gone(node));
        self.forget_fingers(gone);
        let me = self.me.id;
        let ahead = |node: &Node| me.clockwise_to(node.id);
        if self.successors.is_empty() {
            self.successors.extend(self.known().min_by_key(ahead));
        }
        if self.predecessors.is_empty() {
            self.predecessors.extend(self.known().max_by_key(ahead));
        }
    }

    pub(super) fn forget_fingers(&mut self, gone: impl Fn(&Node) -> bool) {
        self.fingers.retain(|_, node| !gone(node));
        self.pointers.retain(|_, node| !gone(node));
    }

    pub(super) fn set_finger(&mut self, node: Node) {
        let level = self.me.id.clockwise_to(node.id).checked_ilog2();
        self.fingers.extend(level.map(|level| (level, node)));
    }

    pub(super) fn set_pointer(&mut self, node: Node) {
        let level = node.id.clockwise_to(self.me.id).checked_ilog2();
        self.pointers.extend(level.map(|level| (level, node)));
    }

    /// The fingers that reach beyond the successor list.
    pub(super) fn levels(&self) -> Range<u32> {
        let reach = self.successors.last().map(|last| self.me.id.clockwise_to(last.id));
        reach.and_then(u128::checked_ilog2).map_or(128, |level| level + 1)..128
    }

    pub fn distinct_fingers(&self) -> usize {
        self.fingers.len()
    }

    pub(super) fn has_finger(&self, level: u32) -> bool {
        self.fingers.contains_key(&level)
    }

    /// Chord's own rule: the successor that should own the key, or else the furthest usable peer
    /// that does not pass it. Says too whether the hop reaches the key.
    pub(super) fn hop_ahead(
        &self,
        key: Key,
        usable: impl Fn(Node) -> bool,
    ) -> Option<(Node, bool)> {
        let me = self.me.id;
        if let Some(&owner) = self.successors.iter().find(|node| is_on_arc(me, key, node.id)) {
            return Some((owner, true));
        }
        let ahead = self.successors.iter().chain(self.fingers.values()).copied();
        let short = ahead.filter(|&node| is_on_arc(me, node.id, key) && usable(node));
        let hop = short.max_by_key(|node| me.clockwise_to(node.id)).or(self.successor())?;
        Some((hop, hop.id == key))
    }

    /// The known peer with the best claim to the key, if that is better than this peer's. Such hops
    /// only ever go back towards the key, so they cannot loop, however wrong the tables are.
    pub(super) fn hop_back(&self, key: Key) -> Option<Node> {
        let rank = |node: &Node| Ownership::SUCCESSOR.rank(key, node.id);
        self.known().min_by_key(rank).filter(|best| rank(best) < rank(&self.me))
    }
}
