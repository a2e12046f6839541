use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::http::*;
use super::*;
use crate::actor::Rng;

const POST: &[u8] = b"POST /a HTTP/1.1\r\nHost: h\r\nContent-Length: 4\r\n\r\nbody";

/// All that the server says to a client that sends these bytes and no more.
async fn exchange(bytes: &[u8], handler: &Handler<'_>) -> String {
    let (mut client, server) = tokio::io::duplex(1 << 20);
    client.write_all(bytes).await.unwrap();
    client.shutdown().await.unwrap();
    serve_connection(server, handler).await;
    let mut answer = String::new();
    client.read_to_string(&mut answer).await.unwrap();
    answer
}

/// The status of the answer, if there is one.
async fn status(bytes: &[u8], handler: &Handler<'_>) -> Option<u16> {
    exchange(bytes, handler).await.get(9..12).map(|digits| digits.parse().unwrap())
}

fn echo(request: &Request) -> Response {
    assert!(request.body.len() <= MOST_BODY_BYTES);
    Response::text(StatusCode::OK, String::from_utf8_lossy(request.body))
}

#[tokio::test]
async fn a_request_is_answered_only_once_it_is_whole() {
    for length in 0..POST.len() {
        assert_eq!(status(&POST[..length], &echo).await, None, "{length}");
    }
    assert!(exchange(POST, &echo).await.ends_with("\r\n\r\nbody"));
}

#[tokio::test]
async fn no_garbled_request_is_read_beyond_the_bounds() {
    for seed in 0..2000 {
        let (rng, mut bytes) = (&mut Rng::keyed(seed, "request", []), POST.to_vec());
        for _ in 0..=rng.below(3) {
            let (place, byte) = (rng.below(bytes.len() as u64) as usize, rng.below(128) as u8);
            bytes.splice(place..place, vec![byte; 1 << rng.below(14)]);
        }
        bytes.resize(bytes.len().max(MOST_HEAD_BYTES + MOST_BODY_BYTES), b'x');
        assert!(status(&bytes, &echo).await.is_some(), "seed {seed}");
    }
}

#[tokio::test]
async fn each_bound_on_a_request_is_exact() {
    let get = |headers: String| format!("GET / HTTP/1.1\r\n{headers}\r\n");
    let head = |bytes: usize| get(format!("a: {}\r\n", "x".repeat(bytes - 23)));
    let headers = |count| get("a: b\r\n".repeat(count));
    let body = |bytes| get(format!("Content-Length: {bytes}\r\n")) + &"x".repeat(bytes);
    assert_eq!(head(8192).len(), 8192);
    for (request, expected) in [
        (head(8192), 200),
        (head(8193), 431),
        (headers(64), 200),
        (headers(65), 431),
        (body(4096), 200),
        (body(4097), 413),
        (get("Transfer-Encoding: chunked\r\n".into()) + "0\r\n\r\n", 400),
        (get("Content-Length: 0\r\nContent-Length: 1\r\n".into()) + "x", 400),
        (get("Origin: a\r\nOrigin: a\r\n".into()), 400),
    ] {
        assert_eq!(status(request.as_bytes(), &echo).await, Some(expected), "{request:.60}");
    }
}

#[tokio::test]
async fn a_connection_gets_one_answer_with_the_fixed_headers() {
    let answer = exchange(&POST.repeat(2), &echo).await;
    assert_eq!(answer.matches("HTTP/1.1").count(), 1);
    for header in [
        "connection: close",
        "content-type: text/plain; charset=utf-8",
        "cache-control: no-store",
        "x-content-type-options: nosniff",
        "referrer-policy: same-origin",
        "cross-origin-resource-policy: same-origin",
        "content-security-policy: default-src 'self'; img-src data:; frame-ancestors 'none'",
    ] {
        assert!(answer.lines().any(|line| line == header), "{header} in {answer}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stalled_connection_is_closed_after_five_seconds() {
    for length in [0, 10, POST.len() - 1, POST.len()] {
        let (mut client, server) = tokio::io::duplex(1 << 20);
        client.write_all(&POST[..length]).await.unwrap();
        let start = tokio::time::Instant::now();
        serve_connection(server, &echo).await;
        assert_eq!(start.elapsed().as_secs(), 5, "{length}");
    }
}

#[test]
fn the_sixty_fifth_connection_is_closed_and_the_others_are_served() {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    serve(listener, Arc::new(echo)).unwrap();
    let streams = Vec::from_iter((0..65).map(|_| TcpStream::connect(address).unwrap()));
    let is_served = |mut stream: &TcpStream| {
        let mut answer = String::new();
        _ = stream.write_all(POST).and_then(|()| stream.read_to_string(&mut answer));
        answer.ends_with("body")
    };
    assert!(!is_served(&streams[64]));
    assert!(streams[..64].iter().all(is_served));
}

#[tokio::test]
async fn only_the_pages_own_request_gets_past_the_guard() {
    let site = Site { port: 1, token: "t".to_owned() };
    let request = "POST /t/a HTTP/1.1\r\nHost: localhost:1\r\nOrigin: http://localhost:1\r\n\r\n";
    let guarded = |request: &Request| site.guard(request, &echo);
    assert_eq!(status(request.as_bytes(), &guarded).await, Some(200));
    for (own, other) in [
        ("/t/", "/u/"),
        ("/t/", "/tt/"),
        ("localhost:1", "example.com:1"),
        ("localhost:1", "localhost:2"),
        ("http://localhost", "http://example.com"),
        ("Origin", "Other"),
    ] {
        let request = request.replace(own, other);
        assert_eq!(status(request.as_bytes(), &guarded).await, Some(403), "{request}");
    }
}
