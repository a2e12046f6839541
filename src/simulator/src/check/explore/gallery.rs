//! Copies of actors in every state that they were seen in. Checks can read any set of them
//! together, with no run that leads there.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashMap;

use crate::actor::PeerId;
use crate::sim::AnySim;
use crate::sim::process::Process;

/// `None` is a peer that is down.
type Exhibit = Option<Box<dyn Process>>;

#[derive(Default)]
pub(super) struct Gallery {
    exhibits: Vec<Exhibit>,
    place_of: FxHashMap<u64, usize>,
    lacks_some: bool,
    /// A simulation whose monitors do the reading.
    stand: Option<Box<dyn AnySim>>,
    /// For each of its peers, the state and the place of the copy that it holds.
    shown: Vec<Option<(u64, usize)>>,
}

impl Gallery {
    /// `copy` gives `None` if the actor cannot be copied.
    pub fn add(&mut self, local: u64, copy: impl FnOnce() -> Option<Exhibit>) {
        if self.lacks_some || self.place_of.contains_key(&local) {
            return;
        }
        match copy() {
            Some(exhibit) => {
                self.place_of.insert(local, self.exhibits.len());
                self.exhibits.push(exhibit);
            }
            None => self.lacks_some = true,
        }
    }

    pub fn has_copies(&self) -> bool {
        !self.lacks_some
    }

    pub fn stand(&mut self) -> Option<&mut Box<dyn AnySim>> {
        self.stand.as_mut()
    }

    pub fn set_stand(&mut self, stand: Box<dyn AnySim>) {
        self.stand = Some(stand);
    }

    /// False if a check fails on peers in these states, and also if only a real run can tell.
    pub fn passes(&mut self, locals: &[u64]) -> bool {
        let Some(engine) = self.stand.as_mut().map(|stand| stand.engine()) else { return false };
        self.shown.resize(locals.len(), None);
        for ((peer, &local), shown) in (0..).map(PeerId).zip(locals).zip(&mut self.shown) {
            if shown.is_some_and(|(old, _)| old == local) {
                continue;
            }
            let Some(&place) = self.place_of.get(&local) else { return false };
            let mut exhibit = self.exhibits[place].take();
            engine.kernel.swap_process(peer, &mut exhibit);
            if let Some((_, old_place)) = shown.replace((local, place)) {
                self.exhibits[old_place] = exhibit;
            }
        }
        let glance = || engine.monitors.glance(&mut engine.kernel);
        catch_unwind(AssertUnwindSafe(glance)).unwrap_or(false)
    }
}
