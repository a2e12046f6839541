//! Who holds which states.

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::Life;

use crate::world::facts::{Held, Released};
use crate::world::{Grid, Region};

pub(super) struct Holdings {
    pub grid: Grid,
    by_region: Vec<Vec<Holding>>,
}

#[derive(Clone, Copy)]
pub(super) struct Holding {
    pub step: u32,
    pub peer: PeerId,
    durable: bool,
}

impl Holdings {
    pub fn new(grid: Grid) -> Self {
        Self { grid, by_region: vec![Vec::new(); grid.count()] }
    }

    pub fn on_fact(&mut self, peer: PeerId, fact: &Fact) {
        let (region, step, durable) = match (fact.get(), fact.get()) {
            (Some(&Held { region, step, durable }), _) => (region, step, Some(durable)),
            (_, Some(&Released { region, step })) => (region, step, None),
            _ => return,
        };
        let holdings = &mut self.by_region[self.grid.index(region)];
        if let Some(place) = holdings.iter().position(|it| (it.step, it.peer) == (step, peer)) {
            holdings.remove(place);
        }
        holdings.extend(durable.map(|durable| Holding { step, peer, durable }));
    }

    /// A crashed peer keeps what is on its disk, whether or not it ever returns.
    pub fn on_life(&mut self, peer: PeerId, change: Life) {
        if change.is_departure() || change == Life::Wiped {
            self.retain(|holding| holding.peer != peer || holding.durable && change != Life::Wiped);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Holding) -> bool) {
        self.by_region.iter_mut().for_each(|holdings| holdings.retain(&keep));
    }

    pub fn of(&self, region: Region) -> &[Holding] {
        &self.by_region[self.grid.index(region)]
    }

    pub fn holders(&self, region: Region, step: u32) -> impl Iterator<Item = PeerId> {
        self.of(region)
            .iter()
            .filter(move |holding| holding.step == step)
            .map(|holding| holding.peer)
    }
}
