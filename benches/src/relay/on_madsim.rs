//! The relay on madsim's endpoints, with raw payloads, which it does not serialize.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use madsim::net::Endpoint;
use madsim::runtime::Runtime;
use madsim::time::sleep;
use sandtable::actor::Rng;

use super::{BATONS_PER_PEER, Baton, LEAST_LATENCY, MOST_LATENCY, slice_length};

static DELIVERED: AtomicU64 = AtomicU64::new(0);
/// For every node to bind before any sends. Each poll takes a little simulated time.
const WARM_UP: Duration = Duration::from_secs(1);

fn address(peer: u32) -> SocketAddr {
    (Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 1).to_bits() + peer), 1).into()
}

async fn run(peer: u32, peers: u32) -> std::io::Result<()> {
    let endpoint = Endpoint::bind(address(peer)).await?;
    let mut rng = Rng::keyed(1, "relay", [peer.into()]);
    let mut next = || address(rng.below(peers.into()) as u32);
    sleep(WARM_UP).await;
    for id in 0..BATONS_PER_PEER {
        endpoint.send_to_raw(next(), 0, Box::new(Baton { id, hops: 0 })).await?;
    }
    loop {
        let (mut payload, _) = endpoint.recv_from_raw(0).await?;
        DELIVERED.fetch_add(1, Ordering::Relaxed);
        payload.downcast_mut::<Baton>().into_iter().for_each(|baton| *baton = baton.passed_on());
        endpoint.send_to_raw(next(), 0, payload).await?;
    }
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    let mut config = madsim::Config::default();
    config.net.send_latency = LEAST_LATENCY..MOST_LATENCY;
    let runtime = Runtime::with_seed_and_config(1, config);
    for peer in 0..peers {
        runtime.create_node().ip(address(peer).ip()).build().spawn(run(peer, peers));
    }
    runtime.block_on(async { sleep(WARM_UP + LEAST_LATENCY).await });
    Box::new(move || {
        DELIVERED.store(0, Ordering::Relaxed);
        runtime.block_on(async move { sleep(slice_length(peers) / 4).await });
        DELIVERED.load(Ordering::Relaxed)
    })
}
