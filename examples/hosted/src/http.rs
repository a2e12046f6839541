//! An axum server that takes deposits, and a hyper client that repeats each until it is answered.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, State};
use axum::routing::post;
use hyper::Request;
use hyper_util::rt::TokioIo;
use sandtable::actor::Safeguard;
use sandtable::tasks::net::{TcpListener, TcpStream};
use sandtable::tasks::{self, Peer};
use tokio::time::{sleep, timeout};

pub const IDEMPOTENT: Safeguard = Safeguard::new("idempotent", "credits each deposit once");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Credited(pub u32);

/// All that axum needs to serve on simulated sockets.
struct Listener(TcpListener);

impl axum::serve::Listener for Listener {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        self.0.accept().await.expect("a simulated listener does not fail")
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

pub async fn bank(peer: Peer) -> tasks::Result {
    let router = Router::new().route("/deposit/{number}", post(deposit)).with_state(peer);
    Ok(axum::serve(Listener(TcpListener::bind("0.0.0.0:80").await?), router).await?)
}

async fn deposit(State(peer): State<Peer>, Path(number): Path<u32>) {
    let key = format!("deposit {number}");
    if peer.keeps(IDEMPOTENT) && peer.disk(|disk| disk.read::<()>(&key)).is_some() {
        return;
    }
    peer.disk(|disk| {
        disk.write(key, ());
        disk.sync();
    });
    peer.observe(Credited(number));
}

pub async fn client(deposits: u32) -> tasks::Result {
    for number in 0..deposits {
        while !matches!(timeout(Duration::from_secs(1), pay(number)).await, Ok(Ok(()))) {
            sleep(Duration::from_millis(100)).await;
        }
    }
    Ok(())
}

async fn pay(number: u32) -> tasks::Result {
    let stream = TokioIo::new(TcpStream::connect("bank:80").await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let request = Request::post(format!("/deposit/{number}")).header("host", "bank");
    let status = sender.send_request(request.body(String::new())?).await?.status();
    assert!(status.is_success(), "the bank answers {status}");
    Ok(())
}
