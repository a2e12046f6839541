//! A kind's simulation, with all that a scenario needs to know about it.

use std::rc::Rc;

use sandtable_sim::actor::{Fact, Message, PeerId};
use sandtable_sim::host::Portable;
use sandtable_sim::sim::{Report, Sim, Target};
use sandtable_sim::trace::Panel;

use super::Metrics;
use super::keys::{Role, Vocabulary};
use super::outputs::{Products, Records};

type Measure<M> = Box<dyn FnOnce(&mut Sim<M>, &Report, &mut Metrics)>;

/// A simulation with its peers and checkers in place, for [`Stage::perform`](super::Stage::perform).
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, Play, ScenarioReport, Stage};
/// # use sandtable::{InputError, Sim};
/// # use sandtable::{Actor, Address, Ctx, PeerId};
/// # use serde::Serialize;
/// #[derive(Clone, Debug, Serialize)]
/// enum Say { Hello }
///
/// #[derive(Debug, Serialize)]
/// struct Greeted { times: u32 }
///
/// struct Greeter(u32);
///
/// impl Actor for Greeter {
///     type Message = Say;
///     type Timer = ();
///
///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
///         ctx.send(PeerId(0).address(), Say::Hello);
///     }
///
///     fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, _hello: Say) {
///         self.0 += 1;
///         ctx.observe(Greeted { times: self.0 });
///     }
/// }
///
/// # struct Hello;
/// # impl Kind for Hello {
/// #     fn read(_: &Keys) -> Result<Self, InputError> { Ok(Self) }
/// fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///     let mut play = Play::new(Sim::new(stage.seed()));
///     play.sim().spawn_many(stage.peers(), |_| Greeter(0));
///     let play = play
///         .messages(&["Hello"])
///         .observations(&[("Greeted", &["times"])])
///         .progress(stage.peers().into(), |fact| fact.get::<Greeted>().is_some())
///         .records(|records, _, fact| fact.get::<Greeted>().into_iter().for_each(|it| records.write(it)))
///         .measure(|sim, _report, metrics| {
///             let heard: u32 = sim.view().actors::<Greeter>().map(|it| it.0).sum();
///             metrics.insert("heard".into(), heard.into());
///         });
///     stage.perform(play)
/// }
/// # }
/// # let catalogue = Catalogue::default().kind::<Hello>("hello").scenario("hello", "kind = 'hello'");
///
/// let drop_one = "fault=[{do=drop, on={message=Hello, from=3}}]";
/// assert_eq!(catalogue.load("hello", &["peers=5", drop_one])?.run()?.metrics["heard"], 4);
/// # Ok::<(), sandtable::InputError>(())
/// ```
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

    /// Lets triggers name these types of message and observation.
    pub fn vocabulary(mut self, vocabulary: Vocabulary) -> Self {
        self.vocabulary.add(vocabulary);
        self
    }

    /// Lets a fault's `on.message` name these enum variants, of a type with no `Deserialize`.
    pub fn messages(mut self, variants: &[&'static str]) -> Self {
        self.vocabulary.add_variants(variants);
        self
    }

    /// Lets a fault's `on.observation` name these types, and `on.with` their fields, if they have
    /// no `Deserialize`.
    pub fn observations(mut self, types: &[(&'static str, &'static [&'static str])]) -> Self {
        types.iter().for_each(|&(name, fields)| self.vocabulary.add_observation(name, fields));
        self
    }

    /// Turns observations into the lines of `--records`.
    pub fn records(mut self, record: impl Fn(&mut Records, PeerId, &Fact) + 'static) -> Self {
        self.products.record = Rc::new(record);
        self
    }

    /// Adds a view to the page of `--html`. With no page, `make` is never called.
    ///
    /// ```
    /// # use sandtable::scenario::{Play, RingPanel};
    /// let play = Play::new(sandtable::Sim::<()>::new(1)).panel(RingPanel::default);
    /// ```
    pub fn panel<P: Panel>(mut self, make: impl Fn() -> P + 'static) -> Self {
        self.sim.panel(make);
        self
    }

    /// Drives the progress bar: a whole run makes about so many of these observations. Each also
    /// adds to the default event budget.
    pub fn progress(mut self, units: u64, is_unit: fn(&Fact) -> bool) -> Self {
        (self.products.units_of_work, self.products.is_unit_of_work) = (units, is_unit);
        self
    }

    /// Lets it run [live](sandtable_sim::host::Live). The monitors hear the observations named
    /// here, and those of the [vocabulary](Self::vocabulary).
    ///
    /// ```
    /// # use sandtable::{host::Portable, overlay::facts::Joined, scenario::Play};
    /// let play = Play::new(sandtable::Sim::<()>::new(1)).portable(|| Portable::new().fact::<Joined>());
    /// ```
    pub fn portable(self, portable: fn() -> Portable<M>) -> Self {
        Self { portable: Some(portable), ..self }
    }

    #[doc(hidden)]
    pub fn roles(
        mut self,
        roles: impl Fn(Role) -> Option<Result<Target, String>> + 'static,
    ) -> Self {
        self.vocabulary.roles = Some(Box::new(roles));
        self
    }
}
