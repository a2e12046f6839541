//! The game's page and its three requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use sandtable_networld::kind::Action;
use sandtable_networld::kind::web::{FILES, SHARED};
use sandtable_sim::serve::{Request, Response, Site, StatusCode};

use crate::input::InputError;

pub const MOST_ACTIONS_WAITING: usize = 256;

/// What the game and its page share.
pub struct Table {
    peers: u32,
    sight: Mutex<String>,
    actions: mpsc::SyncSender<Action>,
    quit: AtomicBool,
}

impl Table {
    pub fn new(peers: u32) -> (Arc<Self>, mpsc::Receiver<Action>) {
        let (actions, receiver) = mpsc::sync_channel(MOST_ACTIONS_WAITING);
        let (sight, quit) = (Mutex::new("null".to_owned()), AtomicBool::new(false));
        (Arc::new(Self { peers, sight, actions, quit }), receiver)
    }

    /// Serves it on loopback until the process ends.
    pub fn serve(self: Arc<Self>, port: u16) -> Result<Site, InputError> {
        Site::open(port, move |request| self.answer(request))
    }

    pub fn show(&self, sight: String) {
        *self.sight.lock().unwrap_or_else(PoisonError::into_inner) = sight;
    }

    /// Tells the page that the game is over, and gives it time to ask.
    pub fn end(&self) {
        self.show(r#""over""#.to_owned());
        std::thread::sleep(Duration::from_millis(if self.is_quit() { 0 } else { 300 }));
    }

    pub fn is_quit(&self) -> bool {
        self.quit.load(Ordering::Relaxed)
    }

    fn answer(&self, &Request { method, path, body, .. }: &Request) -> Response {
        match (method, path, FILES.iter().find(|(name, ..)| *name == path)) {
            ("GET", _, Some(&(_, media_type, text))) => {
                let relink = |text: String, (name, file): &(&str, &str)| text.replace(name, file);
                Response::found(media_type, SHARED.iter().fold(text.to_owned(), relink))
            }
            ("GET", "sight", _) => {
                let sight = self.sight.lock().unwrap_or_else(PoisonError::into_inner);
                Response::found("application/json", sight.clone())
            }
            ("POST", "actions", _) => self.take_actions(body),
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
    use super::*;
    use crate::actor::Rng;

    const ACTIONS: &str = r#"[{"move":[1,2,3]},{"press":24},"arrive",{"cut":[1,2]},{"propose":7}]"#;

    #[test]
    fn garbled_actions_get_an_error_and_never_a_bad_action_into_the_game() {
        let ((table, taken), mut statuses) = (Table::new(3), std::collections::BTreeSet::new());
        for seed in 0..5000 {
            let (rng, mut garbled) =
                (&mut Rng::keyed(seed, "request", []), ACTIONS.as_bytes().to_vec());
            for _ in 0..=rng.below(2) {
                let byte = if rng.chance(0.5) { rng.below(256) } else { 48 + rng.below(10) };
                garbled[rng.below(ACTIONS.len() as u64) as usize] = byte as u8;
            }
            let status = table.take_actions(&garbled).status.as_u16();
            let actions = Vec::from_iter(taken.try_iter());
            assert_eq!(actions.is_empty(), status != 200, "seed {seed}");
            assert!(actions.iter().all(|action| action.validate(3).is_ok()), "seed {seed}");
            statuses.insert(status);
        }
        assert_eq!(Vec::from_iter(statuses), [200, 400]);
    }
}
