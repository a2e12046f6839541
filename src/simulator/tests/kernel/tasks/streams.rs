//! Connections between peers, under faults.

use std::io::ErrorKind;

use sandtable_sim::check::{FaultKind, Sweep};
use sandtable_sim::net::Nat;
use sandtable_sim::socket::Packet;
use sandtable_sim::tasks::net::{TcpListener, TcpStream, UdpSocket};
use sandtable_sim::tasks::{self, Peer};
use sandtable_sim::{Chaos, Fault, Sim};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep, timeout};

use super::{Diary, ms, quick};

async fn echo(_: Peer) -> tasks::Result {
    let listener = TcpListener::bind("0.0.0.0:7").await?;
    loop {
        let (mut reader, mut writer) = listener.accept().await?.0.into_split();
        tokio::spawn(async move { tokio::io::copy(&mut reader, &mut writer).await });
    }
}

/// Echoes some bytes, and gives what came back before any error.
async fn bounce(sent: &[u8], dawdles: bool) -> (Vec<u8>, std::io::Result<()>) {
    let mut back = Vec::new();
    let trip = async {
        let mut stream = TcpStream::connect("echo:7").await?;
        let (mut reader, mut writer) = stream.split();
        let write = async { writer.write_all(sent).await.and(writer.shutdown().await) };
        let read = async {
            sleep(ms(u64::from(dawdles) * 3000)).await;
            reader.read_to_end(&mut back).await
        };
        tokio::try_join!(write, read).map(drop)
    };
    // As on a real connection, a reader hears nothing of a crash at the other end.
    let result = timeout(ms(900_000), trip).await.unwrap_or_else(|late| Err(late.into()));
    (back, result)
}

fn bouncing(sim: &mut Sim<Packet>, may_break: bool) {
    sim.spawn_async("echo", echo);
    sim.network().latency("1ms..60ms").loss(0.05).duplicate(0.05);
    sim.spawn_client("client", "1h", async move |peer| {
        let mut rng = peer.rng();
        for _ in 0..3 {
            let most = if rng.chance(0.1) { 300_000 } else { 5000 };
            let sent = Vec::from_iter((0..rng.below(most)).map(|_| rng.next_u64() as u8));
            match bounce(&sent, rng.chance(0.3)).await {
                (back, Ok(())) => assert!(back == sent, "{} of {} bytes", back.len(), sent.len()),
                (back, Err(error)) => assert!(may_break && sent.starts_with(&back), "{error}"),
            }
        }
        Ok(())
    });
}

#[test]
fn no_fault_of_the_network_breaks_a_stream() {
    use FaultKind::{Clock, Delay, Hold, Loss, Partition, Pause, Slow};
    sandtable_sim::check(300, |sim| {
        bouncing(sim.sometimes("ragged stream"), false);
        sim.chaos(Chaos::until("10s").kinds([Clock, Delay, Hold, Loss, Partition, Pause, Slow]));
    });
}

#[test]
fn a_stream_that_a_crash_breaks_gives_a_true_start_and_an_error() {
    sandtable_sim::check(300, |sim| bouncing(sim.chaos(Chaos::until("10s")), true));
}

#[test]
fn corruption_reaches_a_stream_and_its_story() {
    let findings = Sweep::new(0..20).run(|sim: &mut Sim<Packet>| {
        sim.spawn_async("echo", echo);
        sim.network().corruption(0.2);
        sim.spawn_client("client", "1m", async |_| {
            assert_eq!(bounce(b"hello", false).await.0, b"hello");
            Ok(())
        });
    });
    assert!(findings.unwrap().failure.unwrap().story().contains("CORRUPTED"));
}

#[test]
fn a_reader_that_takes_one_read_for_one_write_is_caught() {
    for writes in [&["hello"][..], &["he", "llo"]] {
        let findings = Sweep::new(0..200).run(|sim: &mut Sim<Packet>| {
            sim.network().latency("10ms");
            sim.spawn_client("reader", "1m", async move |_| {
                let mut stream = TcpListener::bind("0.0.0.0:1").await?.accept().await?.0;
                let count = stream.read(&mut [0; 64]).await?;
                assert!(if writes.len() == 1 { count == 5 } else { count <= 2 });
                Ok(())
            });
            sim.spawn_async("writer", async move |_| {
                let mut stream = TcpStream::connect("reader:1").await?;
                for text in writes {
                    stream.write_all(text.as_bytes()).await?;
                }
                Ok(())
            });
        });
        assert_eq!(findings.unwrap().failure.unwrap().invariant(), "no-panic");
    }
}

/// What becomes of a byte that is sent at 2 s, on a connection from the start, and when.
fn fate(fault: Fault) -> (Result<(), ErrorKind>, u64) {
    let ([diary, notes], mut sim) = (Diary::pair(), quick());
    sim.spawn_async("echo", echo);
    sim.spawn_async("client", async move |_| {
        let (start, mut stream) = (Instant::now(), TcpStream::connect("echo:7").await?);
        sleep(ms(2000)).await;
        let result = async { stream.write_u8(1).await.and(stream.read_u8().await) }.await;
        diary.note((result.map(drop).map_err(|it| it.kind()), start.elapsed().as_secs()));
        Ok(())
    });
    sim.fault(fault.at("1s")).run().assert_pass();
    notes.read()[0]
}

#[test]
fn each_fault_shows_as_it_would_on_a_real_connection() {
    assert_eq!(fate(Fault::partition(0).lasting("4s")), (Ok(()), 5));
    assert_eq!(fate(Fault::crash(0).lasting("1ms")), (Err(ErrorKind::ConnectionReset), 2));
    assert_eq!(fate(Fault::leave(0)), (Err(ErrorKind::UnexpectedEof), 2));
    let (silence, seconds) = fate(Fault::crash(0));
    assert!(silence == Err(ErrorKind::TimedOut) && (900..1000).contains(&seconds), "{seconds}");
}

#[test]
fn a_connection_that_cannot_be_made_says_why() {
    let mut sim = quick();
    sim.spawn_async("shy", async |_| {
        let _listener = TcpListener::bind("localhost:1").await?;
        std::future::pending().await
    });
    let down = sim.spawn_async("down", echo);
    sim.fault(Fault::crash(down));
    sim.spawn_client("client", "10m", async |_| {
        let why = async |address| TcpStream::connect(address).await.unwrap_err();
        assert_eq!(why("shy:1").await.kind(), ErrorKind::ConnectionRefused);
        assert_eq!(why("peer-0:2").await.kind(), ErrorKind::ConnectionRefused);
        assert_eq!(why("down:7").await.kind(), ErrorKind::TimedOut);
        assert_eq!(why("10.0.0.200:7").await.kind(), ErrorKind::TimedOut);
        assert_eq!(why("192.0.2.1:7").await.kind(), ErrorKind::NetworkUnreachable);
        assert_eq!(why("nobody:7").await.to_string(), "no peer has the host name `nobody`");
        assert_eq!(why("shy").await.to_string(), "`shy` is no HOST:PORT");
        let foreign = TcpListener::bind("shy:9").await.unwrap_err();
        assert_eq!(foreign.kind(), ErrorKind::AddrNotAvailable);
        Ok(())
    });
    sim.run().assert_pass();
}

#[test]
fn late_copies_of_a_connection_are_not_accepted_again() {
    sandtable_sim::check(200, |sim: &mut Sim<Packet>| {
        sim.network().latency("1ms..2s").duplicate(0.9);
        sim.spawn_async("server", async |_| {
            let listener = TcpListener::bind("0.0.0.0:1").await?;
            listener.accept().await?.0.read_u8().await?;
            listener.accept().await?;
            Err("a second connection came".into())
        });
        sim.spawn_async("client", async |_| {
            Ok(TcpStream::connect("server:1").await?.write_u8(1).await?)
        });
    });
}

#[test]
fn a_peer_behind_a_nat_can_call_out_and_a_lan_hears_a_broadcast() {
    let mut sim = quick();
    sim.spawn_async("echo", echo);
    let client = sim.spawn_client("client", "1m", async |_| {
        let socket = UdpSocket::bind("0.0.0.0:5").await?;
        assert_eq!(bounce(b"hello", false).await.0, b"hello");
        assert_eq!(socket.recv(&mut [0; 9]).await?, 3);
        Ok(())
    });
    let mate = sim.spawn_async("mate", async |_| {
        UdpSocket::bind("0.0.0.0:0").await?.send_to(b"all", "255.255.255.255:5").await?;
        Ok(())
    });
    sim.network().nat(client, Nat::Symmetric).lan([client, mate]);
    sim.run().assert_pass();
}

#[test]
fn a_slow_uplink_sets_a_streams_pace() {
    let mut sim = quick();
    sim.network().bandwidth(800_000).queue("100ms");
    sim.spawn_async("echo", echo);
    sim.spawn_client("client", "1m", async |_| {
        let start = Instant::now();
        assert_eq!(bounce(&[1; 200_000], false).await.0.len(), 200_000);
        assert!((2..15).contains(&start.elapsed().as_secs()), "{:?}", start.elapsed());
        Ok(())
    });
    sim.run().assert_pass();
}
