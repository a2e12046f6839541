//! Connected random graphs.

use rustc_hash::FxHashSet;
use sandtable_sim::actor::Rng;
use sandtable_sim::input::{GraphFile, InputError};

use super::Graph;

/// A random graph with more nodes expected to have no edge is too rarely connected to draw again.
const MOST_LONE_NODES: f64 = 4.0;
const MOST_DRAWS: u32 = 500;
const SWAPS_PER_EDGE: usize = 5;

/// A family of graphs, for [`Graph::generate`].
///
/// ```
/// use sandtable::overlay::{Graph, Topology};
///
/// let graph = Graph::generate(Topology::Regular, 10, 3, 1)?;
/// assert!((0..10).all(|node| graph.neighbours(node).len() == 3));
/// assert!(Graph::generate(Topology::Regular, 9, 3, 1).is_err());
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Topology {
    /// Erdős and Rényi's: every connected graph with that many edges is as likely. A large, sparse
    /// one is hardly ever connected, so it has an edge moved to each stray component instead.
    Random,
    /// Barabási and Albert's: each node links to earlier ones, in proportion to their degrees.
    ScaleFree,
    /// Watts and Strogatz's: a ring lattice in which some edges lead to random nodes.
    SmallWorld {
        /// The share of edges that are moved, from 0 to 1.
        rewire: f64,
    },
    /// A random graph in which every node has the same degree.
    Regular,
}

impl Topology {
    /// Says why there is no such graph, if there is none. The error's key is the argument at fault.
    #[doc(hidden)]
    pub fn check(self, nodes: u32, degree: u32) -> Result<(), InputError> {
        let ends = u64::from(nodes) * u64::from(degree.min(nodes.saturating_sub(1)));
        let (most, is_complete) = (GraphFile::MOST_EDGES, degree >= nodes.saturating_sub(1));
        let (key, cause) = match self {
            Self::SmallWorld { rewire } if !(0.0..=1.0).contains(&rewire) => {
                ("rewire", format!("must be from 0 to 1, not {rewire}"))
            }
            _ if ends / 2 > most as u64 => ("degree", format!("it makes over {most} edges")),
            _ if is_complete => return Ok(()),
            _ if degree < 2 => ("degree", "a connected graph needs 2 or more".to_owned()),
            Self::ScaleFree | Self::SmallWorld { .. } if degree % 2 == 1 => {
                ("degree", "must be even for this topology".to_owned())
            }
            Self::Regular if ends % 2 == 1 => {
                ("degree", format!("no graph of {nodes} nodes has {degree} edges at each"))
            }
            _ => return Ok(()),
        };
        Err(InputError::at_key(key, cause))
    }
}

impl Graph {
    /// A connected graph with this mean degree, so with half as many edges for each node. A
    /// scale-free one has a few fewer. With too few nodes for the degree, it is the complete graph.
    pub fn generate(
        topology: Topology,
        nodes: u32,
        degree: u32,
        seed: u64,
    ) -> Result<Self, InputError> {
        topology.check(nodes, degree)?;
        let rng = &mut Rng::keyed(seed, "graph", []);
        let edges = match topology {
            _ if degree >= nodes.saturating_sub(1) => complete(nodes),
            Topology::Random => random(nodes, degree, rng),
            Topology::ScaleFree => scale_free(nodes, degree / 2, rng),
            Topology::SmallWorld { rewire } => small_world(nodes, degree, rewire, rng),
            Topology::Regular => regular(nodes, degree, rng),
        };
        Ok(Self::from_edges(nodes, edges))
    }
}

type Edge = (u32, u32);

/// The edges so far, for refusing loops and repeats.
#[derive(Default)]
struct Taken(FxHashSet<Edge>);

impl Taken {
    fn of(edges: &[Edge]) -> Self {
        Self(edges.iter().map(|&edge| ordered(edge)).collect())
    }

    fn is_free(&self, edge: Edge) -> bool {
        edge.0 != edge.1 && !self.0.contains(&ordered(edge))
    }

    fn replace(&mut self, old: &mut Edge, new: Edge) {
        self.0.remove(&ordered(std::mem::replace(old, new)));
        self.0.insert(ordered(new));
    }
}

fn ordered((one, other): Edge) -> Edge {
    (one.min(other), one.max(other))
}

fn any_node(nodes: u32, rng: &mut Rng) -> u32 {
    rng.below(nodes.into()) as u32
}

fn is_connected(nodes: u32, edges: &[Edge]) -> bool {
    Graph::from_edges(nodes, edges.iter().copied()).components().len() <= 1
}

fn complete(nodes: u32) -> Vec<Edge> {
    (0..nodes).flat_map(|one| (0..one).map(move |other| (one, other))).collect()
}

/// Each node with its nearest on a ring, and for an odd degree with the one opposite.
fn lattice(nodes: u32, degree: u32) -> Vec<Edge> {
    let at_gap = |gap| (0..nodes).map(move |node| (node, (node + gap) % nodes));
    let across = at_gap(nodes / 2).take((degree % 2 * nodes / 2) as usize);
    (1..=degree / 2).flat_map(at_gap).chain(across).collect()
}

fn random(nodes: u32, degree: u32, rng: &mut Rng) -> Vec<Edge> {
    let count = nodes as usize * degree as usize / 2;
    let draw = |rng: &mut Rng| {
        let mut taken = FxHashSet::default();
        let pairs = std::iter::repeat_with(|| (any_node(nodes, rng), any_node(nodes, rng)));
        let edges = pairs.filter(|&edge| edge.0 != edge.1 && taken.insert(ordered(edge)));
        Vec::from_iter(edges.take(count))
    };
    let lone_nodes = f64::from(nodes) * libm::exp(-f64::from(degree));
    let draws = if lone_nodes <= MOST_LONE_NODES { MOST_DRAWS } else { 0 };
    let connected = (0..draws).map(|_| draw(rng)).find(|edges| is_connected(nodes, edges));
    connected.unwrap_or_else(|| connect(nodes, draw(rng), rng))
}

fn scale_free(nodes: u32, links: u32, rng: &mut Rng) -> Vec<Edge> {
    let mut edges = complete(links + 1);
    for node in links + 1..nodes {
        let before = edges.len();
        while edges.len() < before + links as usize {
            // A random end of a random edge is a node drawn in proportion to its degree.
            let (one, other) = edges[rng.below(before as u64) as usize];
            let edge = (node, if rng.chance(0.5) { one } else { other });
            edges.extend((!edges[before..].contains(&edge)).then_some(edge));
        }
    }
    edges
}

fn small_world(nodes: u32, degree: u32, rewire: f64, rng: &mut Rng) -> Vec<Edge> {
    let mut edges = lattice(nodes, degree);
    let mut taken = Taken::of(&edges);
    for edge in &mut edges {
        // A node may have an edge to every other already, so the tries are bounded.
        let tries = if rng.chance(rewire) { 64 } else { 0 };
        let mut moves = (0..tries).map(|_| (edge.0, any_node(nodes, rng)));
        if let Some(moved) = moves.find(|&moved| taken.is_free(moved)) {
            taken.replace(edge, moved);
        }
    }
    connect(nodes, edges, rng)
}

/// Swaps the ends of pairs of edges, which keeps every degree.
fn regular(nodes: u32, degree: u32, rng: &mut Rng) -> Vec<Edge> {
    let mut edges = lattice(nodes, degree);
    if degree == 2 {
        // Only a ring is connected.
        let mut order = Vec::from_iter(0..nodes);
        rng.shuffle(&mut order);
        return edges.iter().map(|&(a, b)| (order[a as usize], order[b as usize])).collect();
    }
    let mut taken = Taken::of(&edges);
    loop {
        for _ in 0..SWAPS_PER_EDGE * edges.len() {
            let [first, second] = [(); 2].map(|()| rng.below(edges.len() as u64) as usize);
            let ((a, b), (c, d)) = (edges[first], edges[second]);
            let (c, d) = if rng.chance(0.5) { (c, d) } else { (d, c) };
            if taken.is_free((a, d)) && taken.is_free((c, b)) {
                taken.replace(&mut edges[first], (a, d));
                taken.replace(&mut edges[second], (c, b));
            }
        }
        if is_connected(nodes, &edges) {
            return edges;
        }
    }
}

/// Joins the components with edges that only closed cycles, so that their number stays the same.
fn connect(nodes: u32, mut edges: Vec<Edge>, rng: &mut Rng) -> Vec<Edge> {
    let mut leaders = Vec::from_iter(0..nodes);
    let mut joins = |(one, other): Edge| {
        let [one, other] = [one, other].map(|mut node| {
            while leaders[node as usize] != node {
                leaders[node as usize] = leaders[leaders[node as usize] as usize];
                node = leaders[node as usize];
            }
            node
        });
        leaders[one.max(other) as usize] = one.min(other);
        one != other
    };
    rng.shuffle(&mut edges);
    let (mut tree, mut spare): (Vec<_>, Vec<_>) = edges.into_iter().partition(|&edge| joins(edge));
    while tree.len() + 1 < nodes as usize {
        let edge = (any_node(nodes, rng), any_node(nodes, rng));
        if joins(edge) {
            tree.push(edge);
            spare.pop();
        }
    }
    [tree, spare].concat()
}
