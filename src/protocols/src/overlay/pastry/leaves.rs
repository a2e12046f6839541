//! The leaf set: a peer's nearest neighbours on either side.

use crate::overlay::{Endpoint, Key, Node};

/// How many neighbours a peer keeps on each side, unless its settings say otherwise.
pub const LEAVES_PER_SIDE: usize = 8;

const HALF_RING: u128 = 1 << 127;

/// The nearest known peers on either side, or all of them on a small ring, in clockwise order.
#[derive(Clone, Debug)]
pub(super) struct Leaves {
    centre: Key,
    per_side: usize,
    nodes: Vec<Node>,
}

impl Leaves {
    pub fn new(centre: Key, per_side: usize, nodes: impl IntoIterator<Item = Node>) -> Self {
        let mut leaves = Self { centre, per_side, nodes: Vec::new() };
        nodes.into_iter().for_each(|node| _ = leaves.insert(node));
        leaves
    }

    /// Another peer's set, of this one's size.
    pub fn like(&self, centre: Key, nodes: &[Node]) -> Self {
        Self::new(centre, self.per_side, nodes.iter().copied())
    }

    pub fn per_side(&self) -> usize {
        self.per_side
    }

    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.nodes.len() == 2 * self.per_side
    }

    fn search(&self, id: Key) -> Result<usize, usize> {
        let offset = |id| self.centre.clockwise_to(id);
        self.nodes.binary_search_by_key(&offset(id), |node| offset(node.id))
    }

    pub fn contains(&self, node: Node) -> bool {
        self.search(node.id).is_ok_and(|place| self.nodes[place] == node)
    }

    /// Whether a node is near enough to be a member and is none, or is a later life of one.
    pub fn lacks(&self, node: Node) -> bool {
        node.id != self.centre
            && match self.search(node.id) {
                Ok(place) => self.nodes[place].endpoint.life < node.endpoint.life,
                Err(place) => place != self.per_side || !self.is_full(),
            }
    }

    /// Adds a node that the set [lacks](Self::lacks), and says whether it did.
    pub fn insert(&mut self, node: Node) -> bool {
        match self.search(node.id) {
            _ if !self.lacks(node) => return false,
            Ok(place) => self.nodes[place] = node,
            Err(place) => self.nodes.insert(place, node),
        }
        if self.nodes.len() > 2 * self.per_side {
            self.nodes.remove(self.per_side);
        }
        true
    }

    pub fn remove(&mut self, endpoint: Endpoint) -> Option<Node> {
        let place = self.nodes.iter().position(|node| node.endpoint == endpoint)?;
        Some(self.nodes.remove(place))
    }

    /// The members on the clockwise half of the ring, nearest first, and the others, nearest last.
    pub fn sides(&self) -> (&[Node], &[Node]) {
        let clockwise = |node: &Node| self.centre.clockwise_to(node.id) < HALF_RING;
        self.nodes.split_at(self.nodes.partition_point(clockwise))
    }

    /// The furthest member on the side where a key lies.
    pub fn furthest_towards(&self, key: Key) -> Option<Node> {
        let (clockwise, anticlockwise) = self.sides();
        let is_clockwise = self.centre.clockwise_to(key) < HALF_RING;
        if is_clockwise { clockwise.last() } else { anticlockwise.first() }.copied()
    }

    /// Whether a key lies between the two furthest members.
    pub fn spans(&self, key: Key) -> bool {
        let distance = |key| self.centre.remoteness(key).0;
        distance(key) <= self.furthest_towards(key).map_or(0, |node| distance(node.id))
    }

    /// How many peers the ring has, judging by how densely the members lie.
    pub fn estimate_ring_size(&self) -> u32 {
        if !self.is_full() {
            return self.nodes.len() as u32 + 1;
        }
        let span = self.nodes[self.per_side].id.clockwise_to(self.nodes[self.per_side - 1].id);
        (u128::MAX as f64 / span as f64 * self.nodes.len() as f64) as u32
    }
}
