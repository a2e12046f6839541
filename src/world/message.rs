//! What the world's peers say to each other.

use serde::{Deserialize, Serialize};

use super::{LoanMessage, Plan, Region};
use crate::actor::Shared;

/// What a region computed at a step: its entities, with those that have just left it.
///
/// It is a pure function of the step before, so every peer that computes it gets the same bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
pub struct State<E> {
    /// The region.
    pub region: Region,
    /// The step; 0 for the entities as they were handed out.
    pub step: u32,
    /// The entities, in id order.
    pub entities: Shared<Vec<E>>,
}

/// The world's payloads. A state is `replicated` once enough peers have held it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
#[allow(missing_docs, reason = "the fields are described with their variants")]
#[non_exhaustive]
pub enum WorldMessage<E> {
    /// A replicated state, published or in answer to a question.
    State(State<E>),
    /// Keep this state, and answer with `Holding`.
    Copy { state: State<E>, replicated: bool },
    /// The answer to `Copy`.
    Holding { region: Region, step: u32 },
    /// Routed to a master by a neighbour that lacks this step.
    Ask { region: Region, step: u32 },
    /// Routed to a master by a camera that wants the newest step, if it is at least this one.
    Look { region: Region, step: u32 },
    /// Routed to a master by a holder of these steps, each with whether it is replicated.
    Offer { region: Region, steps: Vec<(u32, bool)> },
    /// The answer to `Offer`: send these steps, and know that `newest` exists.
    Want { region: Region, steps: Vec<u32>, newest: Option<u32> },
    /// The balancer's; boxed, so that the other messages stay small.
    Loan(Box<LoanMessage<E>>),
}

impl<E> WorldMessage<E> {
    /// Whether the world has every region and step that it names. Off a socket, it may not.
    pub(super) fn fits<W>(&self, plan: &Plan<W>) -> bool {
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
}
