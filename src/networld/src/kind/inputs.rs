//! What a person does, as the scenario records it and as the simulation acts it out.

use std::time::Duration;

use sandtable_kind::keys::check_range;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::input::{InputError, Span};
use sandtable_sim::sim::Fault;
use serde::{Deserialize, Serialize};

use super::{Peer, Playtime, Sim};
use crate::{Command, Lights, Pose};

/// Inputs take effect at multiples of this, in a game and in its replay alike.
pub(super) const TICK: Duration = Duration::from_millis(50);
pub(super) const MOST_INPUTS: usize = 100_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Input {
    pub at: Span,
    #[serde(rename = "do")]
    pub action: Action,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Move(Pose),
    Press(u8),
    Go(u32),
    Arrive,
    Propose(Lights),
    Crash(u32),
    Restart(u32),
    Cut(u32, u32),
    /// Mends every cut that names this peer first.
    Repair(u32),
}

impl Action {
    pub fn validate(self, peers: u32) -> Result<(), InputError> {
        let is_peer = |key, peer| check_range(key, peer, 0, peers - 1);
        match self {
            Self::Move(_) | Self::Arrive => Ok(()),
            Self::Press(cell) => check_range("press", cell.into(), 0, Lights::CELLS - 1),
            Self::Propose(lights) => check_range("propose", lights.0, 0, (1 << Lights::CELLS) - 1),
            Self::Go(peer) => is_peer("go", peer),
            Self::Crash(peer) => is_peer("crash", peer),
            Self::Restart(peer) => is_peer("restart", peer),
            Self::Repair(peer) => is_peer("repair", peer),
            Self::Cut(one, other) if one == other => {
                Err(InputError::at_key("cut", "needs two peers"))
            }
            Self::Cut(one, other) => is_peer("cut", one.max(other)),
        }
    }

    fn apply(self, sim: &mut Sim, person: PeerId) {
        let now = sim.now() - Instant::ZERO;
        let mut strike = |fault: Fault| _ = sim.fault(fault.at(now));
        let command = match self {
            Self::Move(pose) => Command::Move(pose),
            Self::Press(cell) => Command::Press(cell),
            Self::Go(peer) => Command::Go(PeerId(peer).address()),
            Self::Arrive => Command::Arrive,
            Self::Propose(lights) => Command::Propose(lights),
            Self::Crash(peer) => return strike(Fault::crash(peer)),
            Self::Restart(peer) => return strike(Fault::restart(peer)),
            Self::Cut(one, other) => return strike(Fault::partition(one).towards([other])),
            Self::Repair(peer) => return strike(Fault::repair(peer)),
        };
        sim.call(person, |peer: &mut Peer, ctx| {
            peer.with_plugin(ctx, |game, services| game.on_command(services, command));
        });
    }
}

pub(super) fn validate(inputs: &[Input], peers: u32, duration: Span) -> Result<(), InputError> {
    if inputs.len() > MOST_INPUTS {
        return Err(InputError::at_key("inputs", format!("has over {MOST_INPUTS} entries")));
    }
    let mut last = Span::default();
    for (index, &Input { at, action }) in inputs.iter().enumerate() {
        let place = format!("inputs[{index}]");
        if !(std::mem::replace(&mut last, at)..duration).contains(&at) {
            let cause = "must be no earlier than the input before, and before `duration`";
            return Err(InputError::at_key("at", cause).under(&place));
        }
        action.validate(peers).map_err(|error| error.under("do").under(&place))?;
    }
    Ok(())
}

/// Gives the actions of a tick, or `None` to end the game.
pub(super) type Source = Box<dyn FnMut(&Sim) -> Option<Vec<Action>>>;

pub(super) fn recorded(inputs: &[Input], duration: Duration) -> Source {
    let mut inputs = Vec::from(inputs).into_iter().peekable();
    Box::new(move |sim| {
        let now = sim.now() - Instant::ZERO;
        let is_over = now >= duration && inputs.peek().is_none();
        let due = std::iter::from_fn(|| inputs.next_if(|input| input.at.0 <= now));
        (!is_over).then(|| due.map(|input| input.action).collect())
    })
}

pub(super) fn follow(sim: &mut Sim, person: PeerId, mut source: Source) {
    sim.at(sim.now() - Instant::ZERO + TICK, move |sim| match (source(sim), sim.now()) {
        (Some(actions), _) => {
            actions.into_iter().for_each(|action| action.apply(sim, person));
            follow(sim, person, source);
        }
        (None, now) => sim.monitor_mut::<Playtime>().into_iter().for_each(|it| it.end_at(now)),
    });
}
