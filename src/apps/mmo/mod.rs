//! A decentralised network engine for MMO games, after Badumna (Kulkarni, 2009).
//!
//! A game implements [`Game`] and acts through a [`Facade`]; a [`Player`] is the actor that runs
//! both. The operator runs a [`Centre`]. `docs/mmo.md` is the guide.

mod centre;
pub mod check;
mod content;
mod engine;
mod event;
mod facade;
pub mod facts;
mod finding;
mod groups;
mod message;
mod objects;
mod player;
mod proxy;
pub mod safeguards;
mod security;
mod services;
mod settings;
mod space;
mod streams;
mod transport;

use std::time::Duration;

pub use centre::Centre;
pub use engine::{Cheat, Engine, Timer};
pub use event::{Channel, Event, Refusal};
pub use facade::{Facade, Other};
pub use finding::Tier;
pub use player::{Game, Player};
pub use proxy::{Diversion, Proxied, Proxy, Translator, Unchanged};
pub use security::{Level, Offence, Operator, OperatorKey};
pub use settings::{Discovery, Interest, Levels, Mode, Settings};
pub use space::{EntityId, Motion, Point, Scene};
pub use transport::{Packet, Path};

/// How often a game gets [`Game::on_frame`], and the engine sends what is due.
pub const FRAME: Duration = Duration::from_millis(100);

/// The most bytes of one line of chat, one entity's properties or one action.
pub const MOST_BYTES: usize = 900;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/mmo.md")]
struct DocExamples;
