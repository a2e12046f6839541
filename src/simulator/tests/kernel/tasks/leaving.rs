//! A peer that is told to leave finishes its shutdown, and its connections deliver what they hold.

use std::future::pending;
use std::io::{BufWriter, Write};

use sandtable_sim::socket::Packet;
use sandtable_sim::tasks::net::{TcpListener, TcpStream};
use sandtable_sim::tasks::{self, Peer, fs};
use sandtable_sim::{Fault, PeerId, Sim};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Diary;

#[test]
fn the_other_end_reads_all_that_was_written_and_then_the_end() {
    for seed in 0..100 {
        let mut sim = Sim::<Packet>::new(seed);
        sim.network().latency("10ms..30ms").loss(0.03);
        let server = sim.spawn_async("server", async |peer| {
            let (mut stream, _) = TcpListener::bind("0.0.0.0:80").await?.accept().await?;
            peer.leaving().await;
            Ok(stream.write_all(&[7; 20_000]).await?)
        });
        sim.spawn_client("client", "2m", async |_| {
            let mut stream = TcpStream::connect("server:80").await?;
            assert_eq!(stream.read_to_end(&mut Vec::new()).await?, 20_000);
            Ok(())
        });
        sim.upgrade_async(server, "60s", async |_| Ok(())).run().assert_pass();
        assert!(sim.view().has_returned(server), "seed {seed}");
    }
}

/// When each life began, in milliseconds, and what it found in its file.
fn lives(faults: &[Fault], main: impl AsyncFn(Peer<()>) -> tasks::Result + 'static) -> String {
    let ([diary, notes], mut sim) = (Diary::pair(), Sim::<()>::new(1));
    sim.disks().sync_takes("2s", "2s");
    sim.spawn_async("peer", async move |peer| {
        let found = fs::read_to_string("state").await.unwrap_or("nothing".into());
        diary.note(format!("{} {found}", peer.now().as_nanos() / 1_000_000));
        if peer.incarnation() == 0 { main(peer).await } else { Ok(()) }
    });
    faults.iter().for_each(|fault| _ = sim.fault(fault.clone()));
    sim.run().assert_pass();
    notes.read()[1..].join(", ")
}

async fn saver(peer: Peer<()>) -> tasks::Result {
    peer.leaving().await;
    let mut file = fs::File::create("new").await?;
    file.write_all(b"saved").await?;
    file.sync_all().await?;
    Ok(fs::rename("new", "state").await?)
}

#[test]
fn a_shutdown_may_wait_and_the_restart_waits_for_it() {
    let leave = |lasting: &str| Fault::leave(0).at("1s").lasting(lasting);
    assert_eq!(lives(&[leave("100ms")], saver), "3000 saved");
    assert_eq!(lives(&[leave("5s")], saver), "6000 saved");
    assert_eq!(lives(&[leave("100ms"), leave("200ms")], saver), "3000 saved");
    assert_eq!(lives(&[leave("100ms").wiping()], saver), "3000 nothing");
    let crash = Fault::crash(0).at("2s").lasting("500ms");
    assert_eq!(lives(&[leave("100ms"), crash], saver), "2500 nothing");
}

#[test]
fn a_shutdown_that_never_ends_is_cut_off() {
    let stubborn = async |peer: Peer<()>| {
        peer.leaving().await;
        pending().await
    };
    assert_eq!(lives(&[Fault::leave(0).at("1s").lasting("1s")], stubborn), "11000 nothing");
}

#[test]
fn what_a_destructor_flushes_is_kept_by_a_leave_and_not_by_a_crash() {
    let buffered = async |peer: Peer<()>| {
        let mut writer = BufWriter::new(peer.files().create("state")?);
        writer.write_all(b"flushed")?;
        pending().await
    };
    assert_eq!(lives(&[Fault::leave(0).at("1s").lasting("1s")], buffered), "2000 flushed");
    assert!(!lives(&[Fault::crash(0).at("1s").lasting("1s")], buffered).contains("flushed"));
}

#[test]
fn a_connection_to_a_crashed_peer_does_not_hold_a_leave_up_for_ever() {
    let mut sim = Sim::<Packet>::new(1);
    sim.spawn_async("server", async |_| {
        let _stream = TcpListener::bind("0.0.0.0:80").await?.accept().await?;
        pending().await
    });
    sim.spawn_async("client", async |_| {
        let _stream = TcpStream::connect("server:80").await?;
        pending().await
    });
    sim.fault(Fault::crash(1).at("1s")).fault(Fault::leave(0).at("2s"));
    assert!(sim.run_for("21s") && sim.view().is_up(PeerId(0)));
    assert!(sim.run_for("2s") && !sim.view().is_up(PeerId(0)));
}
