//! A peer's routing state, and the choice of the next hop.

use super::PastryConfig;
use super::leaves::Leaves;
use super::table::Table;
use crate::overlay::{Key, Node};

/// A Pastry peer's leaf set and routing table. Tests and checkers read it by type.
#[derive(Clone, Debug)]
pub struct Routes {
    pub(super) me: Node,
    pub(super) joined: bool,
    pub(super) leaves: Leaves,
    pub(super) table: Table,
}

impl Routes {
    pub(super) fn new(me: Node, config: &PastryConfig) -> Self {
        let leaves = Leaves::new(me.id, config.leaves_per_side, []);
        Self { me, joined: false, leaves, table: Table::new(me.id, config.digit_bits) }
    }

    /// The peer itself.
    pub fn node(&self) -> Node {
        self.me
    }

    /// Whether it has joined a ring.
    pub fn has_joined(&self) -> bool {
        self.joined
    }

    /// Its leaf set, clockwise from itself.
    #[inline]
    pub fn leaves(&self) -> &[Node] {
        self.leaves.nodes()
    }

    pub(crate) fn leaves_per_side(&self) -> usize {
        self.leaves.per_side()
    }

    /// The entries of its routing table, row by row.
    pub fn table(&self) -> impl Iterator<Item = Node> {
        self.table.nodes()
    }

    #[inline]
    pub(super) fn is_closer(&self, node: Node, key: Key) -> bool {
        key.remoteness(node.id) < key.remoteness(self.me.id)
    }

    /// Up to `count` of this peer and its leaves, the closest to a key first.
    pub(super) fn closest(&self, key: Key, count: usize) -> Vec<Node> {
        // This peer and its leaves lie in order round the ring, so walk both ways from the key.
        let (leaves, offset) = (self.leaves(), |id| self.me.id.clockwise_to(id));
        let all = leaves.len() + 1;
        let node = |place: usize| leaves.get(place).copied().unwrap_or(self.me);
        let mut after = leaves.partition_point(|leaf| offset(leaf.id) < offset(key));
        let mut before = after.checked_sub(1).unwrap_or(leaves.len());
        let next = |_| {
            let (one, other) = (node(before), node(after));
            if key.remoteness(one.id) < key.remoteness(other.id) {
                before = before.checked_sub(1).unwrap_or(leaves.len());
                one
            } else {
                after = if after + 1 < all { after + 1 } else { 0 };
                other
            }
        };
        (0..count.min(all)).map(next).collect()
    }

    /// The next hop among the usable peers; `None` if no usable leaf is closer than this peer.
    ///
    /// Unlike the paper's, every hop here is also numerically closer to the key. So routes and
    /// Scribe's trees cannot loop, however wrong the tables are.
    pub(super) fn next_hop(&self, key: Key, usable: impl Fn(Node) -> bool) -> Option<Node> {
        let helps = |node: &Node| self.is_closer(*node, key) && usable(*node);
        let remoteness = |node: &Node| key.remoteness(node.id);
        let spanned = self.leaves.spans(key);
        if !spanned && let Some(entry) = self.table.towards(key).filter(helps) {
            return Some(entry);
        }
        let leaf = self.leaves().iter().copied().filter(helps).min_by_key(remoteness)?;
        if spanned {
            return Some(leaf);
        }
        self.table().filter(helps).chain([leaf]).min_by_key(remoteness)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use sandtable_sim::actor::PeerId;

    use super::*;
    use crate::overlay::Endpoint;

    fn key(prefix: u16) -> Key {
        Key(u128::from(prefix) << 112)
    }

    fn node(prefix: u16) -> Node {
        Node {
            id: key(prefix),
            endpoint: Endpoint { address: PeerId(prefix.into()).address(), life: 0 },
        }
    }

    /// Peer 5500, with leaves from 54f8 to 5508.
    fn routes(table: &[u16]) -> Routes {
        let mut routes = Routes::new(node(0x5500), &PastryConfig::default());
        routes.leaves = Leaves::new(key(0x5500), 8, (0x54e0..0x5520).map(node));
        table.iter().for_each(|&prefix| routes.table.offer(node(prefix), None));
        routes
    }

    #[test]
    fn the_leaf_set_keeps_the_eight_nearest_on_each_side_across_zero() {
        let leaves = Leaves::new(key(2), 8, (0xffe0..=0xffff).chain(0..40).map(node));
        let expected = (3..=10).chain(0xfffa..=0xffff).chain(0..2).map(node);
        assert!(leaves.nodes().iter().copied().eq(expected));
        assert!(leaves.spans(key(0xfffa)) && !leaves.spans(key(0xfff9)) && !leaves.spans(key(11)));
    }

    #[test]
    fn a_hop_uses_the_leaves_then_the_table_then_anything_closer() {
        let routes = routes(&[0xa000, 0x5a00, 0xc000]);
        let hop = |prefix| routes.next_hop(key(prefix), |_| true);
        assert_eq!(hop(0x5500), None);
        assert_eq!(hop(0x5503), Some(node(0x5503)));
        assert_eq!(hop(0xafff), Some(node(0xa000)));
        assert_eq!(hop(0x5aff), Some(node(0x5a00)));
        assert_eq!(hop(0xbfff), Some(node(0xc000)));
    }

    #[test]
    fn a_hop_goes_round_an_unusable_peer_but_never_away_from_the_key() {
        let routes = routes(&[0xa000, 0x9000, 0x56ff]);
        assert_eq!(routes.next_hop(key(0xa001), |hop| hop != node(0xa000)), Some(node(0x9000)));
        let mut edge = Routes::new(node(0x55f0), &PastryConfig::default());
        edge.leaves = Leaves::new(key(0x55f0), 8, [node(0x55f1)]);
        edge.table.offer(node(0x56ff), None);
        assert_eq!(edge.next_hop(key(0x5600), |_| true), Some(node(0x55f1)));
    }

    #[test]
    fn the_closest_are_those_that_sorting_gives() {
        let mut rng = sandtable_sim::actor::Rng::keyed(1, "closest", []);
        for others in (0..30).cycle().take(600) {
            let mut point = || rng.below(64) as u16 * 1024;
            let mut routes = Routes::new(node(point()), &PastryConfig::default());
            routes.leaves = Leaves::new(routes.me.id, 8, (0..others).map(|_| node(point())));
            let (key, mut sorted) = (key(point()), [routes.leaves(), &[routes.me]].concat());
            sorted.sort_by_key(|node| key.remoteness(node.id));
            assert_eq!(routes.closest(key, 99), sorted);
        }
    }

    #[test]
    fn the_table_prefers_the_nearer_peer() {
        let mut table = Table::new(key(0x5500), 4);
        for (prefix, millis) in [(0xa100, 80), (0xa200, 20), (0xa300, 50)] {
            table.offer(node(prefix), Some(Duration::from_millis(millis)));
        }
        assert_eq!(table.towards(key(0xafff)), Some(node(0xa200)));
    }
}
