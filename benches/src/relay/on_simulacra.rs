//! The relay on simulacra's callback API, which is its faster one. Peers hang off one hub, since a
//! full mesh would need a link for every pair.

use std::sync::mpsc;

use simulacra::{Duration, NetEvent, Network, NodeId, TopologyBuilder, UniformJitter};

use super::{BATONS_PER_PEER, Baton, LEAST_LATENCY, MOST_LATENCY};

const SLICE: u64 = 10_000;

/// A run cannot be left and taken up again, so it waits between slices on a thread of its own.
pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    let (begin, begun) = mpsc::channel();
    let (finish, finished) = mpsc::channel();
    std::thread::spawn(move || {
        let time = |time: std::time::Duration| Duration::from_nanos(time.as_nanos() as u64);
        let spoke = time((LEAST_LATENCY + MOST_LATENCY) / 4);
        let topology = TopologyBuilder::new(peers as usize + 1).star(spoke).build();
        let jitter = UniformJitter::new(time((MOST_LATENCY - LEAST_LATENCY) / 2));
        let mut network = Network::with_latency_model(topology, jitter, 1);
        let mut rng = sandtable::actor::Rng::keyed(1, "relay", []);
        let mut next = || NodeId(1 + rng.below(peers.into()) as u32);
        for (peer, id) in
            (1..=peers).flat_map(|peer| (0..BATONS_PER_PEER).map(move |id| (peer, id)))
        {
            network.send(NodeId(peer), next(), Baton { id, hops: 0 });
        }
        let mut delivered = 0_u64;
        network.run(|ctx, event| {
            if delivered.is_multiple_of(SLICE)
                && (finish.send(()).is_err() || begun.recv().is_err())
            {
                return;
            }
            if let NetEvent::Deliver(message) = event {
                delivered += 1;
                ctx.send(message.dst, next(), message.payload.passed_on());
            }
        });
    });
    finished.recv().expect("the run is set up");
    Box::new(move || {
        begin.send(()).ok().and_then(|()| finished.recv().ok()).expect("the run goes on");
        SLICE
    })
}
