//! A web site on loopback, which only its own page may use. The lab and the maze game share it.

mod http;
#[cfg(test)]
mod tests;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

pub use http::{Request, Response};
pub use hyper::StatusCode;

use crate::input::InputError;

/// Where a site is served.
#[derive(Clone)]
pub struct Site {
    port: u16,
    /// The first part of every path, so that other users of this machine cannot get in.
    token: String,
}

impl Site {
    /// Serves until the process ends. `answer` gets only the page's own requests, with the path
    /// that follows the token. Port 0 is any that is free.
    pub fn open(
        port: u16,
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        let unable = |error| InputError::new(format!("cannot listen on port {port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(unable)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| InputError::new(format!("cannot draw a secret: {error}")))?;
        let site = Self {
            port: listener.local_addr().map_err(unable)?.port(),
            token: format!("{:032x}", u128::from_le_bytes(secret)),
        };
        let served = site.clone();
        let handler = Arc::new(move |request: &Request| served.guard(request, &answer));
        http::serve(listener, handler).map_err(unable)?;
        Ok(site)
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    fn guard(&self, request: &Request, answer: &dyn Fn(&Request) -> Response) -> Response {
        match self.admit(request) {
            Some(path) => answer(&Request { path, ..*request }),
            None => {
                Response::text(StatusCode::FORBIDDEN, "open the whole address that was printed")
            }
        }
    }

    /// The path after the token, if the request is the page's own. The host shuts out another
    /// site's name that leads here, and the origin another site's scripts.
    fn admit<'a>(&self, request: &Request<'a>) -> Option<&'a str> {
        let host = str::from_utf8(request.host?).ok()?;
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_own_host =
            matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string();
        let is_own_origin = match request.origin {
            Some(origin) => origin.strip_prefix(b"http://") == Some(host.as_bytes()),
            None => request.method == "GET",
        };
        let (token, rest) = request.path.strip_prefix('/')?.split_once('/')?;
        // Every byte is compared, so that the time taken does not tell how many were right.
        let pairs = token.bytes().zip(self.token.bytes());
        let difference = pairs.fold(0, |difference, (one, other)| difference | (one ^ other));
        let has_token = token.len() == self.token.len() && difference == 0;
        (is_own_host && is_own_origin && has_token).then_some(rest)
    }
}
