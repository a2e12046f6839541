//! Busy loops that end on a real runtime end here too, and wake-ups past the network are noticed.

use std::sync::Arc;

use sandtable_sim::Sim;
use sandtable_sim::socket::Packet;
use sandtable_sim::tasks::fs;
use sandtable_sim::tasks::net::{TcpListener, TcpStream, UdpSocket, lookup_host};
use tokio::io::AsyncReadExt;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::ms;

#[test]
fn a_loop_that_yields_sees_time_pass() {
    let mut sim = Sim::<()>::new(1);
    sim.spawn_client("spinner", "10ms", async |_| {
        let sleeper = tokio::spawn(sleep(ms(5)));
        while !sleeper.is_finished() {
            tokio::task::yield_now().await;
        }
        Ok(())
    });
    sim.run().assert_pass();
}

#[test]
fn a_loop_that_reads_past_the_end_can_be_timed_out() {
    let mut sim = Sim::<Packet>::new(1);
    sim.spawn_async("server", async |_| {
        Ok(TcpListener::bind("0.0.0.0:80").await?.accept().await.map(drop)?)
    });
    sim.spawn_client("client", "5s", async |_| {
        let mut stream = TcpStream::connect("server:80").await?;
        stream.read_to_end(&mut Vec::new()).await?;
        let reading = async { while stream.read(&mut [0]).await.is_ok_and(|count| count == 0) {} };
        assert!(timeout(ms(3), reading).await.is_err());
        Ok(())
    });
    sim.run().assert_pass();
}

#[test]
fn a_loop_that_connects_to_no_host_can_be_timed_out() {
    let mut sim = Sim::<Packet>::new(1);
    sim.spawn_client("client", "5s", async |_| {
        for address in ["nobody:80", "192.0.2.1:80"] {
            let retrying = async { while TcpStream::connect(address).await.is_err() {} };
            assert!(timeout(ms(3), retrying).await.is_err());
        }
        Ok(())
    });
    sim.run().assert_pass();
}

#[test]
fn a_loop_of_any_call_that_fails_at_once_can_be_timed_out() {
    async fn times_out<T>(call: impl AsyncFn() -> std::io::Result<T>) {
        assert!(timeout(ms(3), async { while call().await.is_err() {} }).await.is_err());
    }
    let mut sim = Sim::<Packet>::new(1);
    sim.spawn_client("client", "5s", async |_| {
        let socket = UdpSocket::bind("0.0.0.0:9").await?;
        times_out(async || lookup_host("nobody:80").await).await;
        times_out(async || socket.send_to(b"x", "nobody:80").await).await;
        times_out(async || socket.connect("nobody:80").await).await;
        times_out(async || UdpSocket::bind("0.0.0.0:9").await).await;
        times_out(async || TcpListener::bind("192.0.2.1:80").await).await;
        times_out(async || fs::read("none").await).await;
        times_out(async || fs::OpenOptions::new().read(true).open("none").await).await;
        Ok(())
    });
    sim.run().assert_pass();
}

#[test]
fn a_wake_up_past_the_network_fails_a_run_that_has_a_stop() {
    let (mut sim, bell) = (Sim::<()>::new(1), Arc::new(Notify::new()));
    let rope = Arc::clone(&bell);
    sim.spawn_async("sleeper", async move |_| {
        tokio::spawn(Arc::clone(&bell).notified_owned());
        Ok(())
    });
    sim.spawn_async("ringer", async move |_| {
        sleep(ms(30)).await;
        rope.notify_one();
        Ok(())
    });
    assert!(sim.stop_at("10s").run().to_string().contains("without the network"));
}
