//! Serves one bounded request on each connection.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, ORIGIN, TRANSFER_ENCODING};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::time::{Instant, timeout_at};

pub(super) const MOST_HEAD_BYTES: usize = 8192;
pub(super) const MOST_HEADERS: usize = 64;
pub(super) const MOST_BODY_BYTES: usize = 4096;
pub(super) const MOST_CONNECTIONS: usize = 64;
/// For a request, and again for its answer, so that a request that trickles in cannot keep its place.
pub(super) const TIME_ALLOWED: Duration = Duration::from_secs(5);
const FIXED_HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];
const OWN_FILES_ONLY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'";

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub host: Option<&'a [u8]>,
    pub origin: Option<&'a [u8]>,
    pub body: &'a [u8],
}

pub struct Response {
    pub status: StatusCode,
    media_type: &'static str,
    body: String,
    policy: &'static str,
}

impl Response {
    pub fn text(status: StatusCode, body: impl Into<String>) -> Self {
        Self { status, media_type: "text/plain", body: body.into(), policy: OWN_FILES_ONLY }
    }

    pub fn found(media_type: &'static str, body: String) -> Self {
        Self { media_type, ..Self::text(StatusCode::OK, body) }
    }

    /// A viewer's page, for the site's own page to show in a frame. It has a policy of its own.
    pub(crate) fn framed_page(html: String) -> Self {
        Self { policy: "frame-ancestors 'self'", ..Self::found("text/html", html) }
    }

    fn with_headers(self) -> hyper::http::Result<hyper::Response<String>> {
        let mut response = hyper::Response::builder()
            .status(self.status)
            .header(CONTENT_SECURITY_POLICY, self.policy)
            .header(CONTENT_TYPE, format!("{}; charset=utf-8", self.media_type));
        for (name, value) in FIXED_HEADERS {
            response = response.header(name, value);
        }
        response.body(self.body)
    }
}

pub type Handler<'a> = dyn Fn(&Request) -> Response + Send + Sync + 'a;

/// Answers requests on a thread of its own, until the process ends.
pub fn serve(listener: std::net::TcpListener, handler: Arc<Handler<'static>>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = {
        let _in_runtime = runtime.enter();
        TcpListener::from_std(listener)?
    };
    let accept = async move {
        loop {
            // Every open connection holds the handler. One too many is closed unread.
            if let Ok((stream, _)) = listener.accept().await
                && Arc::strong_count(&handler) <= MOST_CONNECTIONS
            {
                let handler = Arc::clone(&handler);
                tokio::spawn(async move { serve_connection(stream, &*handler).await });
            }
        }
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(accept)).map(drop)
}

pub(super) async fn serve_connection(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    handler: &Handler<'_>,
) {
    let deadline = Mutex::new(Instant::now() + TIME_ALLOWED);
    let deadline = || deadline.lock().unwrap_or_else(PoisonError::into_inner);
    let service = service_fn(|request| async {
        let response = respond(request, handler).await.map_err(io::Error::other)?;
        // The time that the answer took to make is not the client's doing.
        *deadline() = Instant::now() + TIME_ALLOWED;
        response.with_headers().map_err(io::Error::other)
    });
    let exchange = async {
        // A bad request has had its answer by now, and a broken connection needs none.
        _ = http1::Builder::new()
            .max_header_size(MOST_HEAD_BYTES)
            .max_buf_size(MOST_HEAD_BYTES + MOST_BODY_BYTES)
            .max_headers(MOST_HEADERS)
            .keep_alive(false)
            .half_close(true)
            .serve_connection(TokioIo::new(&mut stream), service)
            .await;
        // To close with bytes unread would reset the connection, and could lose the answer.
        _ = stream.shutdown().await;
        _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
    };
    let mut exchange = std::pin::pin!(exchange);
    loop {
        let until = *deadline();
        if timeout_at(until, &mut exchange).await.is_ok() || *deadline() == until {
            return;
        }
    }
}

async fn respond(
    request: hyper::Request<Incoming>,
    handler: &Handler<'_>,
) -> hyper::Result<Response> {
    let (head, mut incoming) = request.into_parts();
    if [HOST, ORIGIN].iter().any(|name| head.headers.get_all(name).iter().count() > 1) {
        return Ok(Response::text(StatusCode::BAD_REQUEST, "a header is repeated"));
    }
    if head.headers.contains_key(TRANSFER_ENCODING) {
        return Ok(Response::text(StatusCode::BAD_REQUEST, "a body needs a Content-Length"));
    }
    if incoming.size_hint().exact().is_none_or(|length| length > MOST_BODY_BYTES as u64) {
        let cause = format!("a body may have {MOST_BODY_BYTES} bytes");
        return Ok(Response::text(StatusCode::PAYLOAD_TOO_LARGE, cause));
    }
    let mut body = Vec::new();
    while let Some(frame) = poll_fn(|context| Pin::new(&mut incoming).poll_frame(context)).await {
        body.extend_from_slice(&frame?.into_data().unwrap_or_default());
    }
    let header = |name| head.headers.get(name).map(|value| value.as_bytes());
    Ok(handler(&Request {
        method: head.method.as_str(),
        path: &head.uri.to_string(),
        host: header(HOST),
        origin: header(ORIGIN),
        body: &body,
    }))
}
