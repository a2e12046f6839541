//! The game's page and its three requests, which nothing but that page may make.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use hyper::StatusCode;
use sandtable_networld::kind::Action;
use sandtable_networld::kind::web::{FILES, SHARED};

use super::http::{Request, Response, serve};
use crate::input::InputError;

pub const MOST_ACTIONS_WAITING: usize = 256;

pub struct Site {
    port: u16,
    /// The first part of every path, so that other users of this machine cannot play.
    token: String,
    peers: u32,
    sight: Mutex<String>,
    actions: mpsc::SyncSender<Action>,
    quit: AtomicBool,
}

impl Site {
    /// Serves it on loopback until the process ends.
    pub fn open(port: u16, peers: u32) -> Result<(Arc<Self>, mpsc::Receiver<Action>), InputError> {
        let unable = |error| InputError::new(format!("cannot listen on port {port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(unable)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| InputError::new(format!("cannot draw a secret: {error}")))?;
        let (actions, receiver) = mpsc::sync_channel(MOST_ACTIONS_WAITING);
        let site = Arc::new(Self {
            port: listener.local_addr().map_err(unable)?.port(),
            token: format!("{:032x}", u128::from_le_bytes(secret)),
            peers,
            sight: Mutex::new("null".to_owned()),
            actions,
            quit: AtomicBool::new(false),
        });
        let served = Arc::clone(&site);
        serve(listener, Arc::new(move |request| served.answer(request))).map_err(unable)?;
        Ok((site, receiver))
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    pub fn show(&self, sight: String) {
        *self.sight.lock().unwrap_or_else(PoisonError::into_inner) = sight;
    }

    pub fn is_quit(&self) -> bool {
        self.quit.load(Ordering::Relaxed)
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

    fn answer(&self, request: &Request) -> Response {
        let Some(path) = self.admit(request) else {
            return Response::text(
                StatusCode::FORBIDDEN,
                "open the whole address that `play` printed",
            );
        };
        let found = |media_type, body| Response { status: StatusCode::OK, media_type, body };
        match (request.method, path, FILES.iter().find(|(name, ..)| *name == path)) {
            ("GET", _, Some(&(_, media_type, text))) => {
                let relink = |text: String, (name, file): &(&str, &str)| text.replace(name, file);
                found(media_type, SHARED.iter().fold(text.to_owned(), relink))
            }
            ("GET", "sight", _) => {
                let sight = self.sight.lock().unwrap_or_else(PoisonError::into_inner);
                found("application/json", sight.clone())
            }
            ("POST", "actions", _) => self.take_actions(request.body),
            ("POST", "quit", _) => {
                self.quit.store(true, Ordering::Relaxed);
                Response::text(StatusCode::OK, "")
            }
            _ => Response::text(StatusCode::NOT_FOUND, "there is no such request"),
        }
    }

    fn take_actions(&self, body: &[u8]) -> Response {
        let actions = match serde_json::from_slice::<Vec<Action>>(body) {
            Ok(actions) => actions,
            Err(error) => return Response::text(StatusCode::BAD_REQUEST, error.to_string()),
        };
        if let Err(error) = actions.iter().try_for_each(|action| action.validate(self.peers)) {
            Response::text(StatusCode::BAD_REQUEST, error.to_string())
        } else if actions.into_iter().all(|action| self.actions.try_send(action).is_ok()) {
            Response::text(StatusCode::OK, "")
        } else {
            Response::text(StatusCode::TOO_MANY_REQUESTS, "the game is behind")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::http::tests::status;
    use super::*;
    use crate::actor::Rng;

    const ACTIONS: &str = r#"[{"move":[1,2,3]},{"press":24},"arrive",{"cut":[1,2]},{"propose":7}]"#;

    #[tokio::test]
    async fn arbitrary_bytes_get_an_error_and_never_a_bad_action_into_the_game() {
        let (actions, taken) = mpsc::sync_channel(MOST_ACTIONS_WAITING);
        let (token, sight, quit) = ("t".to_owned(), Mutex::default(), AtomicBool::new(false));
        let site = Site { port: 1, token, peers: 3, sight, actions, quit };
        let ask = async |bytes: &[u8]| status(bytes, &|request| site.answer(request)).await;
        let head = "POST /t/actions HTTP/1.1\r\nHost: localhost:1\r\nOrigin: http://localhost:1";
        let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{ACTIONS}", ACTIONS.len());
        let mut statuses = std::collections::BTreeSet::new();
        for seed in 0..5000 {
            let rng = &mut Rng::keyed(seed, "request", []);
            let noise = Vec::from_iter((0..rng.below(200)).map(|_| rng.below(256) as u8));
            assert!(ask(&noise).await.is_none_or(|status| status / 100 == 4), "seed {seed}");

            let mut garbled = request.clone().into_bytes();
            for _ in 0..=rng.below(2) {
                let byte = if rng.chance(0.5) { rng.below(256) } else { 48 + rng.below(10) };
                garbled[rng.below(request.len() as u64) as usize] = byte as u8;
            }
            let status = ask(&garbled).await;
            let actions = Vec::from_iter(taken.try_iter());
            assert_eq!(actions.is_empty(), status != Some(200), "seed {seed}");
            assert!(actions.iter().all(|action| action.validate(3).is_ok()), "seed {seed}");
            statuses.extend(status);
        }
        assert_eq!(Vec::from_iter(statuses), [200, 400, 403, 404]);
    }
}
