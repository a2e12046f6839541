//! The map: entities, regions with their masters and steps, handovers and cameras.

mod film;
mod inputs;
mod progress;

use std::collections::VecDeque;

use film::Film;
pub use film::Look;
use inputs::Inputs;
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
#[doc(hidden)]
pub struct MapPanel<W: World> {
    grid: Grid,
    size: [f64; 2],
    steps: u32,
    film: Film<W>,
    progress: Progress,
    inputs: Inputs,
    /// For each region, when each peer took it or gave it up.
    masters: Vec<VecDeque<(u64, PeerId, bool)>>,
    cameras: VecDeque<(u64, PeerId, [[f32; 2]; 2])>,
    has_forgotten: bool,
}

impl<W: World> MapPanel<W> {
    /// What makes the panel, if a page asks for it. It holds only a sample of the entities.
    pub fn maker(
        plan: &Plan<W>,
        entities: &[W::Entity],
        look: fn(&W::Entity) -> Look,
    ) -> impl Fn() -> Self + use<W> {
        let (grid, size, steps) = (plan.grid(), plan.rules().size(), plan.steps());
        let (cast, total) = (Film::<W>::cast(entities), entities.len());
        move || Self {
            grid,
            size,
            steps,
            film: Film::new(size, &cast, total, look),
            progress: Progress::new(grid),
            inputs: Inputs::default(),
            masters: vec![VecDeque::new(); grid.count()],
            cameras: VecDeque::new(),
            has_forgotten: false,
        }
    }

    /// A region's last master, its last step, and the inputs at that step which never came.
    fn missing(&self, region: Region) -> Option<(PeerId, u32, Vec<usize>)> {
        let &(_, master, _) = self.masters[self.grid.index(region)].iter().rfind(|it| it.2)?;
        let step = Some(self.progress.last_computed(region)).filter(|&step| step < self.steps)?;
        Some((master, step, self.inputs.missing(self.grid, master, region, step)))
    }

    fn note_mastery(&mut self, at: Instant, peer: PeerId, Mastery { region, taken }: Mastery) {
        let most = (MOST_CHANGES_OF_MASTER / self.grid.count()).max(8);
        let changes = &mut self.masters[self.grid.index(region)];
        changes.push_back((at.as_nanos(), peer, taken));
        if changes.len() > most {
            self.has_forgotten |= changes.pop_front().is_some();
        }
    }
}

impl<W: World> Tap for MapPanel<W> {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        self.inputs.hear(at, happening);
        let &Happening::Observe { peer, fact, .. } = happening else { return };
        let grid = self.grid;
        if let Some(&Began { region, step }) = fact.get() {
            let last_input = self.inputs.last(grid, peer, region, step.saturating_sub(1));
            self.progress.began(region, step, peer, at, last_input);
        } else if let Some(Computed::<W::Entity> { region, step, entities, .. }) = fact.get() {
            let homes = entities.iter().map(|entity| grid.region_at(W::position(entity)));
            self.progress.computed(*region, *step, peer, at, homes);
            self.film.shoot(*step, entities);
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
}

impl<W: World> Panel for MapPanel<W> {
    fn figure(&self) -> Figure {
        let Region { x, y } = self.grid.region_at(self.size);
        let data = json!({
            "size": self.size,
            "columns": x + 1,
            "rows": y + 1,
            "steps": self.steps,
            "frames": self.film.data(),
            "progress": self.progress.data(),
            "missing": Vec::from_iter(self.grid.regions().map(|region| self.missing(region))),
            "masters": self.masters,
            "cameras": self.cameras,
        });
        let forgotten = "The map lacks the earliest changes of master or moves of cameras.";
        Figure::new("map", include_str!("panel.js"), data)
            .module("draw.js", include_str!("draw.js"))
            .module("film.js", include_str!("film.js"))
            .module("regions.js", include_str!("regions.js"))
            .left_out(self.film.left_out())
            .left_out(self.progress.left_out())
            .left_out(self.has_forgotten.then(|| forgotten.to_owned()))
    }
}
