//! The panel of work units: who holds each, and how much work it is.

use sandtable_protocols::interest::check::Totals;
use sandtable_protocols::interest::facts::Surveyed;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde::Serialize;

/// The most units kept, over all frames.
const MOST_CELLS: usize = 150_000;

#[derive(Serialize)]
pub(crate) struct UnitsPanel {
    counts: [u32; 2],
    first: u64,
    peers: u32,
    #[serde(skip)]
    totals: Totals,
    /// One step in so many is kept, and the latest.
    stride: u32,
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct Frame {
    at: u64,
    step: u32,
    holders: Vec<PeerId>,
    loads: Vec<u64>,
    isolated: u32,
    /// The report's `imbalance`, of this step alone and of all up to it.
    imbalance: [Option<f64>; 2],
}

impl UnitsPanel {
    pub fn new(counts: [u32; 2], first: u64, peers: u32) -> Self {
        Self { counts, first, peers, totals: Totals::default(), stride: 1, frames: Vec::new() }
    }
}

impl Tap for UnitsPanel {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let Happening::Observe { fact, .. } = happening else { return };
        let Some(survey @ &Surveyed { step, ref holders, ref loads, isolated, .. }) = fact.get()
        else {
            return;
        };
        if self.frames.last().is_some_and(|last| last.step >= step) {
            return;
        }
        let imbalance = [&mut Totals::default(), &mut self.totals].map(|totals| {
            totals.add_survey(survey);
            totals.imbalance(self.peers)
        });
        self.frames.pop_if(|last| last.step % self.stride != 0);
        if self.frames.len() > 1 && (self.frames.len() + 1) * (holders.len() + 16) > MOST_CELLS {
            self.stride *= 2;
            self.frames.retain(|frame| frame.step % self.stride == 0);
        }
        let holders = holders.iter().copied().map(PeerId::at).collect();
        self.frames.push(Frame {
            at: at.as_nanos(),
            step,
            holders,
            loads: loads.clone(),
            isolated,
            imbalance,
        });
    }
}

impl Panel for UnitsPanel {
    fn figure(&self) -> Figure {
        let thinned = format!("The work units are shown at one step in {}.", self.stride);
        Figure::new("units", include_str!("panel.js"), self)
            .left_out((self.stride > 1).then_some(thinned))
    }
}
