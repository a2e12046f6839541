//! A run in words: where two branches part, and what each peer is left as.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::actor::{Instant, PeerId};
use crate::sim::{Happening, Tap};
use crate::trace::{abridge, describe};

/// A comparison looks so far into each run, and shows so much from where they part.
const MOST_LINES: usize = 100_000;
const LINES_SHOWN: usize = 40;
const SHARED_LINES_SHOWN: usize = 3;
const MOST_PEERS_SHOWN: u32 = 32;

#[derive(Default)]
pub(super) struct Transcript {
    /// Nothing earlier is put into words.
    pub from: Instant,
    /// Whether the run is stopped early, so that its verdict means nothing.
    pub is_partial: bool,
    pub lines: Vec<String>,
    pub states: BTreeMap<PeerId, String>,
}

impl Tap for Transcript {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        match happening {
            Happening::State { peer, parts } if peer.0 < MOST_PEERS_SHOWN => {
                let texts = Vec::from_iter(parts.iter().map(|part| abridge(*part)));
                self.states.insert(*peer, texts.join(", "));
            }
            Happening::Violation { .. } if self.is_partial => {}
            Happening::Deliver { .. }
            | Happening::Drop { .. }
            | Happening::Timer { .. }
            | Happening::Call { .. }
            | Happening::Life { .. }
            | Happening::Observe { .. }
            | Happening::Fault { .. }
            | Happening::Violation { .. }
                if at >= self.from && self.lines.len() < MOST_LINES =>
            {
                self.lines.push(describe(at, happening).trim_start().to_owned());
            }
            _ => {}
        }
    }
}

/// The last lines that two runs share, what follows in each, and the peers that end unlike.
pub(super) fn compare(runs: [Transcript; 2]) -> Value {
    let [one, other] = &runs;
    let shared = one.lines.iter().zip(&other.lines).take_while(|(a, b)| a == b).count();
    let lines = |run: &Transcript, from: usize, count| {
        Vec::from_iter(run.lines.iter().skip(from).take(count).cloned())
    };
    let unlike = one.states.iter().filter(|&(peer, state)| other.states.get(peer) != Some(state));
    let states = unlike.map(|(peer, state)| json!([peer, state, other.states.get(peer)]));
    let first_shown = shared.saturating_sub(SHARED_LINES_SHOWN);
    json!({
        "shared": lines(one, first_shown, shared - first_shown),
        "lines": runs.each_ref().map(|run| lines(run, shared, LINES_SHOWN)),
        "is_cut_short": shared == MOST_LINES,
        "states": Vec::from_iter(states),
    })
}
