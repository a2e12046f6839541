//! A kind's simulation, with all that a scenario needs to know about it.

use std::rc::Rc;

use super::Metrics;
use super::keys::{Role, Vocabulary};
use super::outputs::{Products, Records};
use crate::actor::{Fact, Message, PeerId};
use crate::host::Portable;
use crate::sim::{Report, Sim, Target};
use crate::trace::Panel;

type Measure<M> = Box<dyn FnOnce(&mut Sim<M>, &Report, &mut Metrics)>;

/// A simulation with its peers and checkers in place, for [`Stage::perform`](super::Stage::perform).
#[must_use]
pub struct Play<M: Message> {
    pub(super) sim: Sim<M>,
    pub(super) vocabulary: Vocabulary,
    pub(super) products: Products,
    pub(super) portable: Option<fn() -> Portable<M>>,
    pub(super) measures: Vec<Measure<M>>,
}

impl<M: Message> Play<M> {
    /// A play with no metrics, no records and no names for triggers.
    pub fn new(sim: Sim<M>) -> Self {
        let products = Products {
            record: Rc::new(|_, _, _| {}),
            is_unit_of_work: |_| false,
            units_of_work: 0,
        };
        Self {
            sim,
            vocabulary: Vocabulary::default(),
            products,
            portable: None,
            measures: Vec::new(),
        }
    }

    /// The simulation, for adding more to it.
    pub fn sim(&mut self) -> &mut Sim<M> {
        &mut self.sim
    }

    /// Adds metrics once the run is over. Give every name on every run, with null for no value.
    pub fn measure(
        mut self,
        measure: impl FnOnce(&mut Sim<M>, &Report, &mut Metrics) + 'static,
    ) -> Self {
        self.measures.push(Box::new(measure));
        self
    }

    /// Lets a fault's `on.message` name these enum variants.
    pub fn messages(mut self, variants: &[&'static str]) -> Self {
        self.vocabulary.messages.extend(variants);
        self
    }

    /// Lets a fault's `on.observation` name these types, and `on.with` their fields.
    pub fn observations(mut self, types: &[(&'static str, &'static [&'static str])]) -> Self {
        self.vocabulary.facts.extend(types);
        self
    }

    /// Turns observations into the lines of `--records`.
    pub fn records(mut self, record: impl Fn(&mut Records, PeerId, &Fact) + 'static) -> Self {
        self.products.record = Rc::new(record);
        self
    }

    /// Adds a view to the page of `--html`. With no page, `make` is never called.
    pub fn panel<P: Panel>(mut self, make: impl Fn() -> P + 'static) -> Self {
        self.sim.panel(make);
        self
    }

    /// Drives the progress bar: a whole run makes about so many of these observations.
    pub fn progress(mut self, units: u64, is_unit: fn(&Fact) -> bool) -> Self {
        (self.products.units_of_work, self.products.is_unit_of_work) = (units, is_unit);
        self
    }

    /// Lets it run [live](crate::host::Live).
    pub fn portable(self, portable: fn() -> Portable<M>) -> Self {
        Self { portable: Some(portable), ..self }
    }

    pub(super) fn roles(
        mut self,
        roles: impl Fn(Role) -> Option<Result<Target, String>> + 'static,
    ) -> Self {
        self.vocabulary.roles = Some(Box::new(roles));
        self
    }
}
