//! The relay on turmoil's UDP sockets, with its default tick of a millisecond.

use std::cell::Cell;
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::time::Duration;

use sandtable::actor::Rng;
use turmoil::net::UdpSocket;

use super::{BATONS_PER_PEER, LEAST_LATENCY, MOST_LATENCY};

const PORT: u16 = 1;

fn address(peer: u32) -> IpAddr {
    Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 1).to_bits() + peer).into()
}

async fn run(peer: u32, peers: u32, delivered: Rc<Cell<u64>>) -> turmoil::Result {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let mut rng = Rng::keyed(1, "relay", [peer.into()]);
    let mut next = || (address(rng.below(peers.into()) as u32), PORT);
    let mut baton = [0; 16];
    for _ in 0..BATONS_PER_PEER {
        socket.send_to(&baton, next()).await?;
    }
    loop {
        socket.recv_from(&mut baton).await?;
        delivered.set(delivered.get() + 1);
        socket.send_to(&baton, next()).await?;
    }
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    let mut builder = turmoil::Builder::new();
    builder.min_message_latency(LEAST_LATENCY).max_message_latency(MOST_LATENCY);
    let mut sim = builder.simulation_duration(Duration::from_secs(1 << 30)).rng_seed(1).build();
    let delivered = Rc::new(Cell::new(0));
    for peer in 0..peers {
        let delivered = Rc::clone(&delivered);
        sim.host(address(peer), move || run(peer, peers, Rc::clone(&delivered)));
    }
    let mut step = move || {
        sim.step().expect("no host fails");
        delivered.take()
    };
    while step() == 0 {}
    Box::new(step)
}
