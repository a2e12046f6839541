//! Undirected graphs, for overlays with no structure.

mod generate;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use generate::Topology;
use sandtable_sim::actor::{Address, Birth, PeerId, Rng};
use sandtable_sim::input::GraphFile;

/// An undirected graph with no loops or repeated edges. Nodes are numbered from 0, and node `n`
/// stands for peer `n`. Clones share the data.
///
/// ```
/// use sandtable::overlay::{Graph, Topology};
///
/// let graph = Graph::generate(Topology::Random, 100, 4, 7)?;
/// assert_eq!((graph.nodes(), graph.edge_count()), (100, 200));
/// assert_eq!(graph.components(), [100]);
///
/// let line = Graph::from_edges(3, [(1, 0), (1, 2)]);
/// assert!(line.edges().eq([(0, 1), (1, 2)]));
/// assert_eq!(line.neighbours(1), [0, 2]);
/// assert_eq!(line.search(0, 8), [(0, 0), (1, 1), (2, 2)]);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    /// Where each node's neighbours begin in `neighbours`, and where the last one's end.
    starts: Arc<[usize]>,
    neighbours: Arc<[u32]>,
}

impl Graph {
    /// A graph with these edges. Loops are dropped, and repeats in either direction count once.
    ///
    /// # Panics
    /// If an edge names a node that is not below `nodes`.
    pub fn from_edges(nodes: u32, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        Self::from_edge_list(nodes, &mut edges.into_iter())
    }

    fn from_edge_list(nodes: u32, edges: &mut dyn Iterator<Item = (u32, u32)>) -> Self {
        let edges = edges.inspect(|&(one, other)| {
            assert!(one.max(other) < nodes, "the edge {one}, {other} is outside {nodes} nodes");
        });
        let edges = edges.filter(|(one, other)| one != other);
        let mut arcs = Vec::from_iter(edges.flat_map(|(one, other)| [(one, other), (other, one)]));
        arcs.sort_unstable();
        arcs.dedup();
        let starts = (0..=nodes).map(|node| arcs.partition_point(|&(from, _)| from < node));
        Self { starts: starts.collect(), neighbours: arcs.iter().map(|&(_, to)| to).collect() }
    }

    /// How many nodes it has.
    pub fn nodes(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// How many edges it has.
    pub fn edge_count(&self) -> usize {
        self.neighbours.len() / 2
    }

    /// Each edge once, with its lower node first.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u32)> {
        let arcs = |from| self.neighbours(from).iter().map(move |&to| (from, to));
        (0..self.nodes()).flat_map(arcs).filter(|(from, to)| from < to)
    }

    /// A node's neighbours, in order. A node that is not in the graph has none.
    pub fn neighbours(&self, node: u32) -> &[u32] {
        match self.starts.get(node as usize..) {
            Some(&[start, end, ..]) => &self.neighbours[start..end],
            _ => &[],
        }
    }

    /// The neighbours that a peer starts with, the same in each of its lives.
    ///
    /// A peer beyond the graph is a joiner. It gets as many earlier peers, drawn evenly, as the
    /// graph has edges for each node, so that the mean degree stays about the same.
    ///
    /// ```
    #[doc = crate::overlay::gossip::example::line_of_three!()]
    /// let (mut sim, graph) = (Sim::new(1), Graph::from_edges(2, [(0, 1)]));
    /// sim.spawn_many(3, move |birth| {
    ///     let neighbours = graph.neighbours_at(birth);
    ///     assert_eq!(neighbours.len(), 1);
    ///     OnGossip::new(Gossip::new(birth, &GossipConfig::default(), neighbours), Quiet)
    /// });
    /// sim.run().assert_pass();
    /// ```
    pub fn neighbours_at(&self, birth: &Birth) -> Vec<Address> {
        let PeerId(node) = birth.peer();
        let mut neighbours = self.neighbours(node).to_vec();
        if node >= self.nodes() {
            let rng = &mut Rng::keyed(birth.seed(), "joiner's neighbours", [node.into()]);
            let each = self.edge_count() as f64 / f64::from(self.nodes().max(1));
            while neighbours.len() < (each.round() as usize).max(1).min(node as usize) {
                let drawn = rng.below(node.into()) as u32;
                neighbours.extend((!neighbours.contains(&drawn)).then_some(drawn));
            }
        }
        neighbours.into_iter().map(|node| PeerId(node).address()).collect()
    }

    /// Breadth-first search: each node within `most_hops` of `from`, with its distance, nearest
    /// first. That includes `from` itself, if it is in the graph.
    pub fn search(&self, from: u32, most_hops: u32) -> Vec<(u32, u32)> {
        self.search_along(from, most_hops, &|_, _| true)
    }

    /// The same, by way of only the edges that are `usable` from one node to another.
    pub(super) fn search_along(
        &self,
        from: u32,
        most_hops: u32,
        usable: &impl Fn(u32, u32) -> bool,
    ) -> Vec<(u32, u32)> {
        self.search_unseen(from, most_hops, usable, &mut vec![false; self.nodes() as usize])
    }

    /// The number of nodes in each connected component, largest first.
    pub fn components(&self) -> Vec<u32> {
        let mut seen = vec![false; self.nodes() as usize];
        let sizes = (0..self.nodes())
            .map(|node| self.search_unseen(node, u32::MAX, &|_, _| true, &mut seen));
        let mut sizes =
            Vec::from_iter(sizes.map(|found| found.len() as u32).filter(|&size| size > 0));
        sizes.sort_unstable_by(|one, other| other.cmp(one));
        sizes
    }

    fn search_unseen(
        &self,
        from: u32,
        most_hops: u32,
        usable: &impl Fn(u32, u32) -> bool,
        seen: &mut [bool],
    ) -> Vec<(u32, u32)> {
        let is_new = seen.get_mut(from as usize).is_some_and(|it| !std::mem::replace(it, true));
        let (mut found, mut next) = (Vec::from_iter(is_new.then_some((from, 0))), 0);
        while let Some(&(node, hops)) = found.get(next).filter(|&&(_, hops)| hops < most_hops) {
            for &neighbour in self.neighbours(node) {
                if !seen[neighbour as usize] && usable(node, neighbour) {
                    seen[neighbour as usize] = true;
                    found.push((neighbour, hops + 1));
                }
            }
            next += 1;
        }
        found
    }
}

impl From<&GraphFile> for Graph {
    fn from(file: &GraphFile) -> Self {
        Self::from_edges(file.names().len() as u32, file.edges().iter().copied())
    }
}
