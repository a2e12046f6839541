//! The map: entities, regions with their masters and steps, handovers and cameras.

mod positions;
mod progress;
mod standing;
mod waits;

use std::collections::VecDeque;

pub use positions::Look;
use positions::{Frames, Positions};
use progress::Progress;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::check::Feed;
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde_json::json;
use standing::Standing;

use crate::world::check::{Survival, Waits};
use crate::world::facts::{Began, Computed, Lives, Looking, Mastery, Published};
use crate::world::{Grid, Plan, Region, World};

const MOST_CHANGES_OF_MASTER: usize = 10_000;
const MOST_CAMERA_MOVES: usize = 5000;

/// Records a world from its [observations](crate::world::facts), whatever protocol makes them.
pub(crate) struct MapPanel<W: World> {
    positions: Positions<W>,
    history: History,
}

/// The part that does not depend on the world's type, and so is compiled once.
struct History {
    grid: Grid,
    size: [f64; 2],
    wraps: bool,
    legend: Vec<String>,
    steps: u32,
    progress: Progress,
    waits: Feed<Waits>,
    standing: Standing,
    /// For each region, oldest first.
    masters: Vec<VecDeque<MasterChange>>,
    /// As the script reads them: the nanosecond, the peer, and its view.
    cameras: VecDeque<(u64, PeerId, [[f32; 2]; 2])>,
    has_forgotten: bool,
}

#[derive(Clone, Copy)]
struct MasterChange {
    at: Instant,
    peer: PeerId,
    taken: bool,
}

impl<W: World> MapPanel<W> {
    /// What makes the panel, if a page asks for it. It holds only a sample of the entities.
    pub fn maker(
        plan: &Plan<W>,
        entities: &[W::Entity],
        look: fn(&W::Entity) -> Look,
        legend: Vec<String>,
        survival: &Survival,
    ) -> impl Fn() -> Self + use<W> {
        let (grid, size, steps) = (plan.grid(), plan.rules().size(), plan.steps());
        let (sample, total) = (Positions::<W>::sample(entities), entities.len());
        let (waits, wraps) = (survival.waits().clone(), plan.rules().wraps());
        move || Self {
            positions: Positions::new(size, &sample, total, look),
            history: History {
                wraps,
                legend: legend.clone(),
                ..History::new(grid, size, steps, &waits)
            },
        }
    }
}

impl<W: World> Tap for MapPanel<W> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.history.hear(at, happening);
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        if let Some(lives) = fact.get::<Lives>() {
            self.positions.on_lives(lives);
        } else if let Some(Computed::<W::Entity> { region, step, entities, .. }) = fact.get() {
            let grid = self.history.grid;
            let lasting = entities.iter().filter(|entity| !W::is_passing(entity));
            let homes = lasting.map(|entity| grid.region_at(W::position(entity)));
            self.history.progress.computed(*region, *step, peer, at, homes);
            self.positions.record(*step, entities);
        }
    }
}

impl<W: World> Panel for MapPanel<W> {
    fn figure(&self) -> Figure {
        self.history.figure(&self.positions.frames)
    }

    fn is_recovering(&self) -> bool {
        self.history.standing.is_recovering()
    }
}

impl History {
    fn new(grid: Grid, size: [f64; 2], steps: u32, waits: &Feed<Waits>) -> Self {
        Self {
            grid,
            size,
            wraps: false,
            legend: Vec::new(),
            steps,
            progress: Progress::new(grid),
            waits: waits.open(Waits::new(grid)),
            standing: Standing::new(grid, steps),
            masters: vec![VecDeque::new(); grid.count()],
            cameras: VecDeque::new(),
            has_forgotten: false,
        }
    }

    /// Has the waits kept that a reader is likeliest to look at.
    fn follow_waits(&self) {
        if let Some(mut waits) = self.waits.get() {
            waits.follow((!self.standing.is_recovering()).then(|| self.standing.hindmost()));
        }
    }

    fn note_mastery(&mut self, at: Instant, peer: PeerId, Mastery { region, taken }: Mastery) {
        let most = (MOST_CHANGES_OF_MASTER / self.grid.count()).max(8);
        let changes = &mut self.masters[self.grid.index(region)];
        changes.push_back(MasterChange { at, peer, taken });
        if changes.len() > most {
            self.has_forgotten |= changes.pop_front().is_some();
        }
    }

    fn hear(&mut self, at: Instant, happening: &Happening) {
        if let Happening::Fault { .. } = happening {
            self.standing.on_fault();
            self.follow_waits();
        }
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        let grid = self.grid;
        if let Some(&Began { region, step }) = fact.get() {
            self.progress.began(region, step, peer, at);
        } else if let Some(&Published { region, step }) = fact.get() {
            self.progress.published(region, step, peer, at);
            self.standing.on_published(region, step);
            self.follow_waits();
        } else if let Some(&mastery) = fact.get::<Mastery>().filter(|it| grid.contains(it.region)) {
            self.note_mastery(at, peer, mastery);
        } else if let Some(Looking { view }) = fact.get() {
            self.cameras.push_back((
                at.as_nanos(),
                peer,
                view.map(|corner| corner.map(|it| it as f32)),
            ));
            if self.cameras.len() > MOST_CAMERA_MOVES {
                self.has_forgotten |= self.cameras.pop_front().is_some();
            }
        }
    }

    fn figure(&self, frames: &Frames) -> Figure {
        let row = |it: &MasterChange| (it.at.as_nanos(), it.peer, it.taken);
        let masters = self.masters.iter().map(|changes| Vec::from_iter(changes.iter().map(row)));
        let Region { x, y } = self.grid.region_at(self.size);
        let waits = self.waits.get();
        let data = json!({
            "size": self.size,
            "wraps": self.wraps,
            "legend": self.legend,
            "columns": x + 1,
            "rows": y + 1,
            "steps": self.steps,
            "frames": frames.data(),
            "progress": self.progress.data(),
            "waits": waits.as_deref().map(|waits| waits::data(self.grid, waits)),
            "masters": Vec::from_iter(masters),
            "cameras": self.cameras,
        });
        let forgotten = "The map lacks the earliest changes of master or moves of cameras.";
        Figure::new("map", include_str!("panel.js"), data)
            .module("draw.js", include_str!("draw.js"))
            .module("film.js", include_str!("film.js"))
            .module("regions.js", include_str!("regions.js"))
            .module("tints.js", include_str!("tints.js"))
            .left_out(frames.left_out())
            .left_out(self.progress.left_out())
            .left_out(waits.as_deref().and_then(waits::left_out))
            .left_out(self.has_forgotten.then(|| forgotten.to_owned()))
    }
}
