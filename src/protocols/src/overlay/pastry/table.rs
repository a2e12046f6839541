//! The routing table: for each prefix of a peer's id and each next digit, one near peer.

use std::time::Duration;

use crate::overlay::{Endpoint, Key, Node};

/// Most slots are empty for good, so only the filled ones are kept, in order.
#[derive(Clone, Debug)]
pub(super) struct Table {
    centre: Key,
    digit_bits: u32,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    id: Key,
    endpoint: Endpoint,
    /// The row, and below it the bits of the digit.
    slot: u32,
    /// The round trip; the most possible if it is unknown.
    micros: u32,
}

impl Entry {
    #[inline]
    fn node(&self) -> Node {
        Node { id: self.id, endpoint: self.endpoint }
    }
}

impl Table {
    pub fn new(centre: Key, digit_bits: u32) -> Self {
        Self { centre, digit_bits, entries: Vec::new() }
    }

    pub fn digit_bits(&self) -> u32 {
        self.digit_bits
    }

    /// The row in which a key belongs.
    pub fn row_for(&self, key: Key) -> u32 {
        self.centre.shared_digits(key, self.digit_bits)
    }

    fn row_of(&self, entry: &Entry) -> u32 {
        entry.slot >> self.digit_bits
    }

    fn slot_for(&self, key: Key) -> Option<u32> {
        let row = self.row_for(key);
        (key != self.centre).then(|| row << self.digit_bits | key.digit(row, self.digit_bits))
    }

    fn search(&self, slot: u32) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&slot, |entry| entry.slot)
    }

    /// The entry that shares one more digit with the key than this peer does.
    pub fn towards(&self, key: Key) -> Option<Node> {
        Some(self.entries[self.search(self.slot_for(key)?).ok()?].node())
    }

    /// Takes a node if its slot is empty or holds one that is further away.
    pub fn offer(&mut self, Node { id, endpoint }: Node, round_trip: Option<Duration>) {
        let Some(slot) = self.slot_for(id) else { return };
        let micros = round_trip.and_then(|time| u32::try_from(time.as_micros()).ok());
        let entry = Entry { id, endpoint, slot, micros: micros.unwrap_or(u32::MAX) };
        match self.search(slot) {
            Err(place) => self.entries.insert(place, entry),
            Ok(place) => {
                let held = &mut self.entries[place];
                let later_life = held.id == id && held.endpoint.life < endpoint.life;
                if later_life || entry.micros < held.micros {
                    *held = entry;
                }
            }
        }
    }

    pub fn remove(&mut self, endpoint: Endpoint) {
        self.entries.retain(|entry| entry.endpoint != endpoint);
    }

    #[inline]
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.entries.iter().map(Entry::node)
    }

    /// A row's peers, each with its round trip in microseconds.
    pub fn row(&self, row: u32) -> impl Iterator<Item = (Node, u32)> {
        let entries = self.entries.iter().filter(move |entry| self.row_of(entry) == row);
        entries.map(|entry| (entry.node(), entry.micros))
    }

    /// The nearest of the wanted peers in this row and the later ones.
    pub fn nearest_from_row(&self, row: u32, wanted: impl Fn(Node) -> bool) -> Option<Node> {
        let entries = self.entries.iter().filter(|entry| self.row_of(entry) >= row);
        let nearest = entries.filter(|entry| wanted(entry.node())).min_by_key(|entry| entry.micros);
        nearest.map(Entry::node)
    }

    /// The round trip to an entry, if it has been measured.
    pub fn micros_to(&self, peer: Endpoint) -> Option<u32> {
        let entry = self.entries.iter().find(|entry| entry.endpoint == peer)?;
        (entry.micros != u32::MAX).then_some(entry.micros)
    }

    /// Whether it would be news to find a node this near.
    pub fn would_take(&self, node: Node, micros: u32) -> bool {
        self.slot_for(node.id).is_some_and(|slot| match self.search(slot) {
            Ok(place) => {
                let held = &self.entries[place];
                held.micros == u32::MAX || held.node() != node && micros < held.micros
            }
            Err(_) => true,
        })
    }

    pub fn rows(&self) -> u32 {
        self.entries.last().map_or(0, |entry| self.row_of(entry) + 1)
    }
}
