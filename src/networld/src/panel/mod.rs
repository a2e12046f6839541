//! NetWorld's maze: its links, its players and their scores.

use sandtable_sim::actor::{Address, Instant, PeerId};
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde_json::json;

use crate::Device;
use crate::facts::{Awarded, Departed, Entered, LinkChanged};

const MOST_ROOMS: usize = 300;
const MOST_CHANGES: usize = 40_000;

pub(crate) struct MazePanel {
    devices: Vec<Device>,
    servers: u32,
    has_more_rooms: bool,
    /// The time, a verb, the peer, and two numbers that `panel.js` explains.
    changes: Vec<(Instant, &'static str, PeerId, u32, u32)>,
    cut_short_at: Option<Instant>,
}

impl MazePanel {
    pub fn new(devices: &[Device], servers: u32) -> Self {
        Self {
            devices: devices.iter().copied().take(MOST_ROOMS).collect(),
            servers,
            has_more_rooms: devices.len() > MOST_ROOMS,
            changes: Vec::new(),
            cut_short_at: None,
        }
    }
}

impl Tap for MazePanel {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let number = |address: Address| PeerId::at(address).0;
        let (verb, peer, one, other) = match *happening {
            Happening::Life { peer, change, .. } if change.is_departure() => ("gone", peer, 0, 0),
            Happening::Observe { peer, fact, .. } => {
                if let Some(&LinkChanged { to, up }) = fact.get() {
                    ("link", peer, number(to), up.into())
                } else if let Some(&Departed { from, to }) = fact.get() {
                    ("move", peer, number(from), number(to))
                } else if let Some(&Entered { room }) = fact.get() {
                    ("move", peer, number(room), number(room))
                } else if let Some(&Awarded { player, points, .. }) = fact.get() {
                    ("score", PeerId::at(player), points, 0)
                } else {
                    return;
                }
            }
            _ => return,
        };
        if self.changes.len() == MOST_CHANGES {
            self.cut_short_at.get_or_insert(at);
        } else if peer.index() < MOST_ROOMS {
            self.changes.push((at, verb, peer, one, other));
        }
    }
}

impl Panel for MazePanel {
    fn figure(&self) -> Figure {
        let data =
            json!({ "devices": self.devices, "servers": self.servers, "changes": self.changes });
        let first = || format!("The maze has the first {MOST_ROOMS} peers.");
        Figure::new("maze", include_str!("panel.js"), data)
            .module("springs.js", include_str!("springs.js"))
            .left_out(self.has_more_rooms.then(first))
            .left_out(self.cut_short_at.map(|at| format!("The maze stands still from {at}.")))
    }
}
