use super::{Graph, Topology};

const ALL: [Topology; 4] = [
    Topology::Random,
    Topology::ScaleFree,
    Topology::SmallWorld { rewire: 0.3 },
    Topology::Regular,
];

fn degrees(graph: &Graph) -> Vec<usize> {
    (0..graph.nodes()).map(|node| graph.neighbours(node).len()).collect()
}

#[test]
fn edges_are_undirected_and_searches_stop_at_their_limit() {
    let graph = Graph::from_edges(6, [(0, 1), (1, 0), (2, 1), (2, 2), (4, 3)]);
    assert_eq!(Vec::from_iter(graph.edges()), [(0, 1), (1, 2), (3, 4)]);
    assert_eq!(graph.components(), [3, 2, 1]);
    assert_eq!(graph.search(2, 9), [(2, 0), (1, 1), (0, 2)]);
    assert_eq!(graph.search(2, 1), [(2, 0), (1, 1)]);
    assert!(graph.search(6, 1).is_empty() && graph.neighbours(6).is_empty());
}

#[test]
fn every_topology_is_connected_and_has_its_edges_at_every_size() {
    for topology in ALL {
        for (nodes, degree) in (1..14).chain([100, 1000]).flat_map(|it| [(it, 2), (it, 4)]) {
            let graph = Graph::generate(topology, nodes, degree, nodes.into()).unwrap();
            let edges = match topology {
                _ if degree + 1 >= nodes => nodes * (nodes - 1) / 2,
                Topology::ScaleFree => nodes * degree / 2 - degree / 2 * (degree / 2 + 1) / 2,
                _ => nodes * degree / 2,
            };
            let found = (graph.components(), graph.edge_count() as u32);
            assert_eq!(found, (vec![nodes], edges), "{topology:?}, {nodes}, {degree}");
        }
        let of_seed = |seed| Graph::generate(topology, 50, 4, seed).unwrap();
        assert!(of_seed(1) == of_seed(1) && of_seed(1) != of_seed(2));
    }
}

#[test]
fn each_topology_has_its_mark() {
    let generate = |topology, degree| Graph::generate(topology, 1000, degree, 1).unwrap();
    let busiest = |topology| degrees(&generate(topology, 4)).into_iter().max().unwrap();
    assert!(busiest(Topology::Random) < 16 && busiest(Topology::ScaleFree) > 40);
    assert_eq!(degrees(&generate(Topology::Regular, 3)), [3; 1000]);

    let farthest = |graph: &Graph| graph.search(0, u32::MAX).last().unwrap().1;
    let triangles = |graph: &Graph| {
        let is_shared =
            |(a, b)| graph.neighbours(a).iter().any(|it| graph.neighbours(b).contains(it));
        graph.edges().filter(|&edge| is_shared(edge)).count()
    };
    let [lattice, small] = [0.0, 0.1].map(|rewire| generate(Topology::SmallWorld { rewire }, 4));
    let regular = generate(Topology::Regular, 4);
    assert_eq!(farthest(&lattice), 250);
    assert!(farthest(&small) < 25 && triangles(&small) > 1400);
    assert!(farthest(&regular) < 12 && triangles(&regular) < 50);
}

#[test]
fn impossible_graphs_are_refused() {
    let error = |topology, nodes, degree| {
        Graph::generate(topology, nodes, degree, 1).unwrap_err().to_string()
    };
    assert_eq!(error(Topology::Regular, 9, 3), "degree: no graph of 9 nodes has 3 edges at each");
    assert_eq!(error(Topology::Random, 9, 1), "degree: a connected graph needs 2 or more");
    assert_eq!(error(Topology::ScaleFree, 9, 3), "degree: must be even for this topology");
    assert_eq!(error(Topology::Random, u32::MAX, 4), "degree: it makes over 20000000 edges");
    assert!(error(Topology::SmallWorld { rewire: f64::NAN }, 9, 4).starts_with("rewire: must"));
}
