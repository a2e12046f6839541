//! Each peer connects to the next, and sends it requests of 64 bytes, one after another. A task
//! there answers each with 64 bytes. Latency is 1 to 10 ms, and the unit is an answer. Making the
//! connections is not timed. All three engines run the same two functions.

use std::net::Ipv4Addr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::harness::Suite;

pub const SUITE: Suite = Suite {
    name: "streams",
    sizes: &[100, 10_000],
    time_cap: Some(Duration::from_secs(20)),
    engines: &[("sandtable", on_sandtable), ("madsim", on_madsim), ("turmoil", on_turmoil)],
};

const LEAST_LATENCY: Duration = Duration::from_millis(1);
const MOST_LATENCY: Duration = Duration::from_millis(10);
/// For every peer to listen before any connects.
const PAUSE: Duration = Duration::from_millis(20);
const WARM_UP: Duration = Duration::from_millis(100);
const ANY: (Ipv4Addr, u16) = (Ipv4Addr::UNSPECIFIED, 1);

static ANSWERS: AtomicU64 = AtomicU64::new(0);

async fn ask(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<()> {
    let mut bytes = [7; 64];
    loop {
        stream.write_all(&bytes).await?;
        stream.flush().await?;
        stream.read_exact(&mut bytes).await?;
        ANSWERS.fetch_add(1, Relaxed);
    }
}

async fn answer(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<()> {
    let mut bytes = [0; 64];
    loop {
        stream.read_exact(&mut bytes).await?;
        stream.write_all(&bytes).await?;
        stream.flush().await?;
    }
}

fn ip(peer: u32) -> Ipv4Addr {
    Ipv4Addr::from_bits(Ipv4Addr::new(10, 0, 0, 1).to_bits() + peer)
}

/// Counts the answers in slices of simulated time, which `pass` lets go by.
fn in_slices(peers: u32, mut pass: impl FnMut(Duration) + 'static) -> Box<dyn FnMut() -> u64> {
    pass(WARM_UP);
    Box::new(move || {
        ANSWERS.store(0, Relaxed);
        pass(Duration::from_secs(100) / peers);
        ANSWERS.load(Relaxed)
    })
}

fn on_sandtable(peers: u32) -> Box<dyn FnMut() -> u64> {
    use sandtable::tasks::net::{TcpListener, TcpStream};

    let mut sim = sandtable::Sim::<sandtable::socket::Packet>::new(1);
    sim.network().latency(sandtable::Latency::uniform(LEAST_LATENCY, MOST_LATENCY));
    sim.event_budget(u64::MAX).spawn_many_async("node", peers, async move |peer| {
        let listener = TcpListener::bind(ANY).await?;
        tokio::spawn(async move { answer(listener.accept().await?.0).await });
        tokio::time::sleep(PAUSE).await;
        Ok(ask(TcpStream::connect((ip((peer.rank() + 1) % peers), ANY.1)).await?).await?)
    });
    in_slices(peers, move |time| assert!(sim.run_for(time)))
}

fn on_madsim(peers: u32) -> Box<dyn FnMut() -> u64> {
    use madsim::net::{TcpListener, TcpStream};

    let mut config = madsim::Config::default();
    config.net.send_latency = LEAST_LATENCY..MOST_LATENCY;
    let runtime = madsim::runtime::Runtime::with_seed_and_config(1, config);
    for peer in 0..peers {
        runtime.create_node().ip(ip(peer).into()).build().spawn(async move {
            let listener = TcpListener::bind(ANY).await?;
            madsim::task::spawn(async move { answer(listener.accept().await?.0).await });
            madsim::time::sleep(PAUSE).await;
            ask(TcpStream::connect((ip((peer + 1) % peers), ANY.1)).await?).await
        });
    }
    in_slices(peers, move |time| runtime.block_on(async move { madsim::time::sleep(time).await }))
}

/// With its default tick of a millisecond.
fn on_turmoil(peers: u32) -> Box<dyn FnMut() -> u64> {
    use turmoil::net::{TcpListener, TcpStream};

    let mut builder = turmoil::Builder::new();
    builder.min_message_latency(LEAST_LATENCY).max_message_latency(MOST_LATENCY);
    let mut sim = builder.simulation_duration(Duration::from_secs(1 << 30)).rng_seed(1).build();
    for peer in 0..peers {
        sim.host(ip(peer), move || async move {
            let listener = TcpListener::bind(ANY).await?;
            tokio::spawn(async move { answer(listener.accept().await?.0).await });
            tokio::time::sleep(PAUSE).await;
            Ok(ask(TcpStream::connect((ip((peer + 1) % peers), ANY.1)).await?).await?)
        });
    }
    in_slices(peers, move |time| {
        let until = sim.elapsed() + time;
        while sim.elapsed() < until {
            sim.step().expect("no host fails");
        }
    })
}
