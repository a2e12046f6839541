//! The map: entities, regions with their masters and steps, handovers and cameras.

mod inputs;
mod positions;
mod progress;

use std::collections::VecDeque;

use inputs::Inputs;
pub use positions::Look;
use positions::{Frames, Positions};
use progress::Progress;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::trace::{Figure, Panel};
use serde_json::json;

use crate::world::facts::{Began, Computed, Looking, Mastery, Published};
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
    steps: u32,
    progress: Progress,
    inputs: Inputs,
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
    ) -> impl Fn() -> Self + use<W> {
        let (grid, size, steps) = (plan.grid(), plan.rules().size(), plan.steps());
        let (sample, total) = (Positions::<W>::sample(entities), entities.len());
        move || Self {
            positions: Positions::new(size, &sample, total, look),
            history: History::new(grid, size, steps),
        }
    }
}

impl<W: World> Tap for MapPanel<W> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.history.hear(at, happening);
        if let &Happening::Observe { peer, fact, .. } = happening
            && let Some(Computed::<W::Entity> { region, step, entities, .. }) = fact.get()
        {
            let grid = self.history.grid;
            let homes = entities.iter().map(|entity| grid.region_at(W::position(entity)));
            self.history.progress.computed(*region, *step, peer, at, homes);
            self.positions.record(*step, entities);
        }
    }
}

impl<W: World> Panel for MapPanel<W> {
    fn figure(&self) -> Figure {
        self.history.figure(&self.positions.frames)
    }
}

impl History {
    fn new(grid: Grid, size: [f64; 2], steps: u32) -> Self {
        Self {
            grid,
            size,
            steps,
            progress: Progress::new(grid),
            inputs: Inputs::default(),
            masters: vec![VecDeque::new(); grid.count()],
            cameras: VecDeque::new(),
            has_forgotten: false,
        }
    }

    /// A region's last master, its last step, and the inputs at that step which never came.
    fn missing(&self, region: Region) -> Option<(PeerId, u32, Vec<usize>)> {
        let master = self.masters[self.grid.index(region)].iter().rfind(|it| it.taken)?.peer;
        let step = Some(self.progress.last_computed(region)).filter(|&step| step < self.steps)?;
        Some((master, step, self.inputs.missing(self.grid, master, region, step)))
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
        self.inputs.hear(at, happening);
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        let grid = self.grid;
        if let Some(&Began { region, step }) = fact.get() {
            let last_input = self.inputs.last(grid, peer, region, step.saturating_sub(1));
            self.progress.began(region, step, peer, at, last_input);
        } else if let Some(&Published { region, step }) = fact.get() {
            self.progress.published(region, step, peer, at);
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
        let data = json!({
            "size": self.size,
            "columns": x + 1,
            "rows": y + 1,
            "steps": self.steps,
            "frames": frames.data(),
            "progress": self.progress.data(),
            "missing": Vec::from_iter(self.grid.regions().map(|region| self.missing(region))),
            "masters": Vec::from_iter(masters),
            "cameras": self.cameras,
        });
        let forgotten = "The map lacks the earliest changes of master or moves of cameras.";
        Figure::new("map", include_str!("panel.js"), data)
            .module("draw.js", include_str!("draw.js"))
            .module("film.js", include_str!("film.js"))
            .module("regions.js", include_str!("regions.js"))
            .left_out(frames.left_out())
            .left_out(self.progress.left_out())
            .left_out(self.has_forgotten.then(|| forgotten.to_owned()))
    }
}
