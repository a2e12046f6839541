//! What the world's peers say to each other.

use sandtable_sim::actor::Shared;
use serde::{Deserialize, Serialize};

use super::{InputMessage, LoanMessage, Plan, Region, World};

/// What a region computed at a step: its entities, with those that have just left it.
///
/// It is a pure function of the step before, so every peer that computes it gets the same bytes.
///
/// ```
/// use sandtable::actor::Shared;
/// use sandtable::world::{Region, State};
///
/// let state = State::new(Region { x: 0, y: 0 }, 3, Shared::new(vec!["a soldier"]));
/// assert_eq!((state.step, state.entities.len()), (3, 1));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
#[non_exhaustive]
pub struct State<E> {
    /// The region.
    pub region: Region,
    /// The step; 0 for the entities as they were handed out.
    pub step: u32,
    /// The entities, in id order.
    pub entities: Shared<Vec<E>>,
}

impl<E> State<E> {
    /// A region's state at a step, with its entities in id order.
    pub fn new(region: Region, step: u32, entities: Shared<Vec<E>>) -> Self {
        Self { region, step, entities }
    }

    /// Whether it follows another with nothing changed, and has anything that is worth not sending.
    pub(super) fn repeats(&self, before: &Self) -> bool {
        before.step + 1 == self.step
            && before.entities.digest() == self.entities.digest()
            && !self.entities.is_empty()
    }
}

/// The world's payloads, which a test may read, as in a trigger. A state is `replicated` once
/// enough peers have held it.
///
/// ```
/// use sandtable::scenario::{WorldSetup, WorldWire};
/// use sandtable::world::WorldMessage;
/// use sandtable::{Fault, Trigger};
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
/// # let soldiers = battle.muster();
///
/// let mut sim = WorldSetup::new(battle, soldiers).peers(3).steps(3).build(1)?;
/// let copies_step_2 = |wire: &WorldWire<Battle>| {
///     let message = wire.payload().and_then(|on_ring| on_ring.payload());
///     matches!(message, Some(WorldMessage::Copy { state, .. }) if state.step == 2)
/// };
/// sim.fault(Fault::drop_message(Trigger::message(copies_step_2)));
/// let report = sim.run();
/// report.assert_pass();
/// assert!(report.faults[0].hit);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
#[allow(missing_docs, reason = "the fields are described with their variants")]
#[non_exhaustive]
pub enum WorldMessage<E> {
    /// A replicated state, published or in answer to a question.
    State(State<E>),
    /// Keep this state, and answer with `Holding`.
    #[non_exhaustive]
    Copy { state: State<E>, replicated: bool },
    /// The answer to `Copy`.
    #[non_exhaustive]
    Holding { region: Region, step: u32 },
    /// Routed to a master by a neighbour that lacks this step.
    #[non_exhaustive]
    Ask { region: Region, step: u32 },
    /// Routed to a master by a camera that wants the newest step, if it is at least this one.
    #[non_exhaustive]
    Look { region: Region, step: u32 },
    /// Routed to a master by a holder of these steps, each with whether it is replicated.
    #[non_exhaustive]
    Offer { region: Region, steps: Vec<(u32, bool)> },
    /// The answer to `Offer`: send these steps, and know that `newest` exists.
    #[non_exhaustive]
    Want { region: Region, steps: Vec<u32>, newest: Option<u32> },
    /// The balancer's, which is opaque; boxed, so that the other messages stay small.
    #[non_exhaustive]
    Loan(Box<LoanMessage<E>>),
    /// Those of the agreement on inputs, which are opaque too.
    #[non_exhaustive]
    Inputs(Box<InputMessage<E>>),
    /// To a master that is far behind the world's tick: this step is due.
    #[non_exhaustive]
    Hurry { step: u32 },
    /// Published in place of a state whose entities are those of the step before.
    #[non_exhaustive]
    Unchanged { region: Region, step: u32 },
}

impl<E> WorldMessage<E> {
    /// Whether the world has every region and step that it names. Off a socket, it may not.
    pub(super) fn fits<W: World>(&self, plan: &Plan<W>) -> bool {
        let exists = |region: &Region, step: u32| plan.grid.contains(*region) && step <= plan.steps;
        let is_real = |state: &State<E>| exists(&state.region, state.step);
        match self {
            Self::State(state) | Self::Copy { state, .. } => is_real(state),
            Self::Holding { region, step }
            | Self::Ask { region, step }
            | Self::Look { region, step } => exists(region, *step),
            Self::Offer { region, steps } => {
                exists(region, steps.iter().map(|&(step, _)| step).max().unwrap_or(0))
            }
            Self::Want { region, steps, newest } => {
                exists(region, steps.iter().chain(newest).copied().max().unwrap_or(0))
            }
            Self::Inputs(message) => message.fits(plan.grid, plan.steps),
            Self::Unchanged { region, step } => *step > 0 && exists(region, *step),
            Self::Hurry { step } => *step <= plan.steps,
            Self::Loan(loan) => match &**loan {
                LoanMessage::Lend { region, step, inputs, .. } => {
                    *step > 0 && exists(region, *step) && inputs.iter().all(is_real)
                }
                LoanMessage::Refuse { .. } => true,
                LoanMessage::Repay { state, .. } => is_real(state),
            },
        }
    }
}

/// The names of the world's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WorldTimer {
    /// The step being computed is done.
    Computed,
    /// Time to ask and offer again.
    Tick,
    /// The ring has had time to form.
    OpeningOver,
    /// Time to move the camera.
    Pan,
    /// A loan is due, or a peer that could take one should be free.
    ShareOut,
    /// Time for the player's script to run.
    Play,
    /// The next step's tick has come.
    Due,
}
