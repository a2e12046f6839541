//! What the world's peers observe. A protocol that observes the same is judged by the same
//! [checkers](super::check).
//!
//! They are plain records, since such a protocol must make them. So none will gain a field: what is
//! new will come as a new fact.
//!
//! ```
//! use sandtable::actor::Shared;
//! use sandtable::world::check::{Custody, LoanTally};
//! use sandtable::world::facts::{Began, Borrowed, Computed, Held, Lent, Looking};
//! use sandtable::world::facts::{Mastery, Published, Released, Saw};
//! use sandtable::world::{Plan, Region, State, Stepped, World};
//! # use sandtable::{Actor, Address, Ctx, PeerId, Sim};
//! # struct Mine;
//! # impl Actor for Mine {
//! #     type Message = ();
//! #     type Timer = ();
//! #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: ()) {}
//! # }
//! # use sandtable::apps::battle::{Battle, Settings};
//! # let mut settings = Settings::default();
//! # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
//! # let battle = Battle::new(&settings, 1)?;
//! # let borrower = sandtable::overlay::Endpoint { address: PeerId(1).address(), life: 0 };
//!
//! let Stepped { entities, cost, .. } = battle.step(1, &battle.muster(), &[]);
//! let (region, step, entities) = (Region { x: 0, y: 0 }, 1, Shared::new(entities));
//! let mut sim = Sim::new(1);
//! sim.spawn_many(2, |_| Mine);
//! sim.monitor(Custody::new(&Plan::new(battle, [1, 1], 5, 1)?)).monitor(LoanTally::default());
//!
//! // A master lends its first step, publishes it, and shows it.
//! sim.call(0, |_: &mut Mine, ctx| {
//!     ctx.observe(Mastery { region, taken: true });
//!     ctx.observe(Held { region, step: 0, durable: true });
//!     ctx.observe(Lent { region, step, borrower });
//! });
//! sim.call(1, |_: &mut Mine, ctx| {
//!     ctx.observe(Borrowed { region, step });
//!     ctx.observe(Began { region, step });
//!     ctx.observe(Computed { region, step, cost, entities: entities.clone() });
//! });
//! sim.call(0, |_: &mut Mine, ctx| {
//!     ctx.observe(Held { region, step, durable: true });
//!     ctx.observe(Published { region, step });
//!     ctx.observe(Looking { view: [[0.0, 0.0], [10.0, 10.0]] });
//!     ctx.observe(Saw { state: State::new(region, step, entities) });
//!     // Step 2 does not exist yet, so this is too soon.
//!     ctx.observe(Released { region, step: 0 });
//! });
//! assert!(sim.run().violation("kept-until-superseded").is_some());
//! assert_eq!(sim.monitor_mut::<LoanTally>().unwrap().taken, 1);
//! # Ok::<(), sandtable::InputError>(())
//! ```

use std::time::Duration;

use sandtable_sim::actor::Shared;
use serde::{Deserialize, Serialize};

use super::inputs::{Block, Book, Member, Stamp};
use super::{Input, Region, State};
use crate::overlay::{Endpoint, Key};

/// The peer has become a region's master, or has resigned.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mastery {
    /// The region.
    pub region: Region,
    /// Whether the peer is now its master.
    pub taken: bool,
}

/// The peer now holds a state, which it computed, received, or read from its disk.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Held {
    /// The state's region.
    pub region: Region,
    /// The state's step.
    pub step: u32,
    /// Whether the copy outlives a crash.
    pub durable: bool,
}

/// The peer has deleted a state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Released {
    /// The state's region.
    pub region: Region,
    /// The state's step.
    pub step: u32,
}

/// The peer, as master, has asked another to compute a step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lent {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
    /// The peer that is asked.
    pub borrower: Endpoint,
}

/// The peer has agreed to compute a step for its master, and is about to begin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Borrowed {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
}

/// The peer has begun to compute a step, as its master or as a borrower.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Began {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
}

/// The peer has finished computing a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
pub struct Computed<E> {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
    /// The simulated compute that it asked for.
    pub cost: Duration,
    /// All that were in the region before the step, as they are after it, in id order. The
    /// dead are gone. Their newborns are there, and the inputs that take effect at the next step.
    pub entities: Shared<Vec<E>>,
}

/// The peer has published a state for others to use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Published {
    /// The state's region.
    pub region: Region,
    /// The state's step, from 0.
    pub step: u32,
}

/// The peer's camera has moved so that it overlaps other regions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Looking {
    /// The view's lowest and highest corners.
    pub view: [[f64; 2]; 2],
}

/// The peer's camera shows a state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "E: Serialize + Deserialize<'de>"))]
pub struct Saw<E> {
    /// The state.
    pub state: State<E>,
}

/// The step that the peer has just begun adds or removes entities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lives {
    /// The region.
    pub region: Region,
    /// The step, from 1.
    pub step: u32,
    /// The ids of the newborns and of the inputs.
    pub born: Vec<u64>,
    /// The ids of the dead.
    pub died: Vec<u64>,
}

/// The peer, as a clerk or a master, takes a list of inputs to be final.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closed<E> {
    /// The region.
    pub region: Region,
    /// The step at which they take effect, from 2.
    pub step: u32,
    /// The list, which is often empty.
    pub inputs: Vec<Input<E>>,
}

/// The peer, as a player, has stored an input, and will send it until it is answered.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gave {
    /// The input's number.
    pub number: u32,
    /// The hash of its entity, from [`Digest`](sandtable_sim::actor::Digest).
    pub content: u64,
}

/// The peer, as a clerk, has been sent an input, perhaps not for the first time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Received {
    /// The number of the player's peer.
    pub player: u32,
    /// The input's number.
    pub number: u32,
}

/// The peer, as a player, has learnt what becomes of an input.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Answered {
    /// The input's number.
    pub number: u32,
    /// The step at which it takes effect; `None` if the world ends before.
    pub step: Option<u32>,
}

/// The peer, as a member, tells a clerk that it has stored a version of a book. It is opaque.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Kept {
    pub(super) block: Block,
    pub(super) stamp: Stamp,
}

/// The peer can take part in the agreement on inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Enrolled {
    /// Its id on the ring.
    pub id: Key,
    /// The life in which it began to use its disk.
    pub disk: u32,
    /// The books that it has.
    pub books: Vec<Kept>,
}

/// The peer, as a clerk, has proposed a version of a block's book, or has had it agreed. It is opaque.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agreed {
    pub(super) block: Block,
    pub(super) stamp: (u32, u64),
    pub(super) closed: u32,
    /// Each set of members of which it needs a majority.
    pub(super) sets: Vec<Vec<Member>>,
    pub(super) is_agreed: bool,
}

impl Agreed {
    pub(super) fn of<E>(block: Block, book: &Book<E>, is_agreed: bool) -> Self {
        let sets = [&book.members, &book.former]
            .into_iter()
            .filter(|set| !set.is_empty())
            .cloned()
            .collect();
        Self {
            block,
            stamp: (book.ballot.round, book.version),
            closed: book.closed,
            sets,
            is_agreed,
        }
    }
}
