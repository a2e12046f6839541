//! Serves one bounded request on each connection.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use super::wall_clock;

const MOST_HEAD_BYTES: usize = 8192;
const MOST_HEADERS: usize = 64;
const MOST_BODY_BYTES: usize = 4096;
const MOST_CONNECTIONS: usize = 64;
/// For a whole request, so that one that trickles in cannot hold its thread.
const TIME_ALLOWED: Duration = Duration::from_secs(5);
const FIXED_HEADERS: &str = "Connection: close\r\nCache-Control: no-store\r\n\
    X-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'\r\n";

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub host: Option<&'a [u8]>,
    pub origin: Option<&'a [u8]>,
    pub body: &'a [u8],
}

pub struct Response {
    pub status: &'static str,
    pub media_type: &'static str,
    pub body: String,
}

impl Response {
    pub fn text(status: &'static str, body: impl Into<String>) -> Self {
        Self { status, media_type: "text/plain", body: body.into() }
    }
}

pub fn serve(listener: TcpListener, answer: impl Fn(&Request) -> Response + Send + Sync + 'static) {
    let answer = Arc::new(answer);
    for stream in listener.incoming().flatten() {
        if Arc::strong_count(&answer) <= MOST_CONNECTIONS {
            let answer = Arc::clone(&answer);
            _ = std::thread::Builder::new().spawn(move || converse(&stream, &*answer));
        }
    }
}

fn converse(mut stream: &TcpStream, answer: &dyn Fn(&Request) -> Response) -> Option<()> {
    let deadline = wall_clock() + TIME_ALLOWED;
    let mut buffer = [0; 2048];
    let mut read_into = move |bytes: &mut Vec<u8>| {
        stream.set_read_timeout(Some(deadline.checked_duration_since(wall_clock())?)).ok()?;
        let length = stream.read(&mut buffer).ok().filter(|&length| length > 0)?;
        bytes.extend(&buffer[..length]);
        Some(())
    };
    let mut bytes = Vec::new();
    let Response { status, media_type, body } = loop {
        read_into(&mut bytes)?;
        if let Some(response) = respond(&bytes, answer) {
            break response;
        }
    };
    let about =
        format!("Content-Type: {media_type}; charset=utf-8\r\nContent-Length: {}", body.len());
    stream.set_write_timeout(Some(TIME_ALLOWED)).ok()?;
    let whole = format!("HTTP/1.1 {status}\r\n{about}\r\n{FIXED_HEADERS}\r\n{body}");
    stream.write_all(whole.as_bytes()).ok()?;
    // To close with bytes unread would reset the connection, and could lose the answer.
    stream.shutdown(Shutdown::Write).ok()?;
    while read_into(&mut Vec::new()).is_some() {}
    Some(())
}

/// The response to the bytes that have come so far; `None` if more are needed.
pub fn respond(bytes: &[u8], answer: &dyn Fn(&Request) -> Response) -> Option<Response> {
    let bad = |cause: &str| Some(Response::text("400 Bad Request", cause));
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let start = match head.parse(&bytes[..bytes.len().min(MOST_HEAD_BYTES)]) {
        Ok(httparse::Status::Complete(start)) => start,
        Ok(httparse::Status::Partial) if bytes.len() < MOST_HEAD_BYTES => return None,
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            return Some(Response::text("431 Request Header Fields Too Large", "too many headers"));
        }
        Err(error) => return bad(&error.to_string()),
    };
    let all =
        |name: &'static str| head.headers.iter().filter(|it| it.name.eq_ignore_ascii_case(name));
    let one = |name| all(name).next().map(|header| header.value);
    let is_repeated = |name| all(name).count() > 1;
    if ["host", "origin", "content-length"].into_iter().any(is_repeated) {
        return bad("a header is repeated");
    }
    let length = one("content-length").map_or(Some(0), |it| str::from_utf8(it).ok()?.parse().ok());
    let Some(length) = length.filter(|_| one("transfer-encoding").is_none()) else {
        return bad("a body needs a Content-Length");
    };
    if length > MOST_BODY_BYTES {
        let cause = format!("a body may have {MOST_BODY_BYTES} bytes");
        return Some(Response::text("413 Content Too Large", cause));
    }
    let (method, path, body) = (head.method?, head.path?, bytes.get(start..start + length)?);
    Some(answer(&Request { method, path, host: one("host"), origin: one("origin"), body }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actor::Rng;

    const POST: &[u8] = b"POST /a HTTP/1.1\r\nHost: h\r\nContent-Length: 4\r\n\r\nbody";

    fn echo(request: &Request) -> Response {
        assert!(request.body.len() <= MOST_BODY_BYTES);
        Response::text("200 OK", String::from_utf8_lossy(request.body))
    }

    #[test]
    fn a_request_is_answered_only_once_it_is_whole() {
        assert!((0..POST.len()).all(|length| respond(&POST[..length], &echo).is_none()));
        assert_eq!(respond(POST, &echo).unwrap().body, "body");
    }

    #[test]
    fn no_garbled_request_is_read_beyond_the_bounds() {
        for seed in 0..2000 {
            let (rng, mut bytes) = (&mut Rng::keyed(seed, "request", []), POST.to_vec());
            for _ in 0..=rng.below(3) {
                let (place, byte) = (rng.below(bytes.len() as u64) as usize, rng.below(128) as u8);
                bytes.splice(place..place, vec![byte; 1 << rng.below(14)]);
            }
            bytes.resize(bytes.len().max(MOST_HEAD_BYTES + MOST_BODY_BYTES), b'x');
            assert!(respond(&bytes, &echo).is_some(), "seed {seed}");
        }
    }
}
