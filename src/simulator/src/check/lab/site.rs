//! The lab's page and its requests.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Request, Session};
use crate::input::InputError;
use crate::serve::{self, Response, Site, StatusCode};
use crate::trace::{DOM_SCRIPT, THEME};

/// Each file's name, type and text.
const FILES: [(&str, &str, &str); 6] = [
    ("", "text/html", include_str!("web/index.html")),
    ("theme.css", "text/css", THEME),
    ("style.css", "text/css", include_str!("web/style.css")),
    ("dom.js", "text/javascript", DOM_SCRIPT),
    ("main.js", "text/javascript", include_str!("web/main.js")),
    ("cards.js", "text/javascript", include_str!("web/cards.js")),
];

/// How soon it notices that it is to stop.
const POLL: Duration = Duration::from_millis(100);

/// A run cannot leave its thread, so the server's thread passes these on.
enum Errand {
    Act(Request),
    Show(usize),
    Quit,
}

impl Session<'_> {
    /// Serves the lab until its page quits, or `is_stopped` says so.
    pub fn serve(
        mut self,
        port: u16,
        announce: &dyn Fn(&str),
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<(), InputError> {
        let (sender, errands) = mpsc::channel::<(Errand, mpsc::Sender<Response>)>();
        let site = Site::open(port, move |request| match read(request) {
            Ok(errand) => {
                let (reply, response) = mpsc::channel();
                let response =
                    sender.send((errand, reply)).ok().and_then(|()| response.recv().ok());
                response.unwrap_or_else(|| Response::text(StatusCode::GONE, "the lab has closed"))
            }
            Err(response) => response,
        })?;
        announce(&site.address());
        while !is_stopped() {
            let (errand, reply) = match errands.recv_timeout(POLL) {
                Ok(errand) => errand,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            let response = match errand {
                Errand::Act(request) => self
                    .act(request)
                    .map(|view| Response::found("application/json", view.to_string())),
                Errand::Show(branch) => self.page(branch).map(Response::framed_page),
                Errand::Quit => break,
            };
            let refuse =
                |error: InputError| Response::text(StatusCode::BAD_REQUEST, error.to_string());
            _ = reply.send(response.unwrap_or_else(refuse));
        }
        Ok(())
    }
}

/// What the session must do, or the response if it need do nothing.
fn read(request: &serve::Request) -> Result<Errand, Response> {
    let file = FILES.iter().find(|(name, ..)| *name == request.path);
    let branch =
        request.path.strip_prefix("page/").and_then(|it| it.split('?').next()?.parse().ok());
    match (request.method, request.path, file, branch) {
        ("GET", _, Some(&(_, media_type, text)), _) => {
            Err(Response::found(media_type, text.replace("sandtable/dom.js", "./dom.js")))
        }
        ("GET", _, _, Some(branch)) => Ok(Errand::Show(branch)),
        ("POST", "act", ..) => serde_json::from_slice(request.body)
            .map(Errand::Act)
            .map_err(|error| Response::text(StatusCode::BAD_REQUEST, error.to_string())),
        ("POST", "quit", ..) => Ok(Errand::Quit),
        _ => Err(Response::text(StatusCode::NOT_FOUND, "there is no such request")),
    }
}
