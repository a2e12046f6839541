//! A decentralised network engine for MMO games, after Badumna (Kulkarni, 2009).
//!
//! A game implements [`Game`] and acts through a [`Facade`]; a [`Player`] is the actor that runs
//! both. The operator runs a [`Centre`], and all share one [`Settings`]. [`check`] holds a game to
//! the engine's guarantees, and a [`Proxy`] puts the engine in front of an unchanged client.
//! `docs/mmo.md` is the guide.
//!
//! ```
//! use sandtable::apps::mmo::{Centre, Facade, Game, Motion, Packet, Player, Point, Settings};
//! use sandtable::{PeerId, Sim};
//!
//! /// Stands still, and counts those that it sees.
//! struct Sentry(usize);
//!
//! impl Game for Sentry {
//!     type Properties = ();
//!     type Action = ();
//!
//!     fn on_start(&mut self, world: &mut Facade<(), ()>) {
//!         world.log_in("guest", "password");
//!         world.publish(Motion::still(Point::new(0.0, 0.0)), &()).unwrap();
//!     }
//!
//!     fn on_frame(&mut self, world: &mut Facade<(), ()>) {
//!         self.0 = world.others().count();
//!     }
//! }
//!
//! let (mut sim, settings) = (Sim::<Packet>::new(1), Settings::new(PeerId(0).address(), None));
//! let shared = settings.clone();
//! sim.spawn(move |birth| Centre::new(birth, &shared, None));
//! sim.spawn_many(3, move |birth| Player::new(birth, &settings, Sentry(0)));
//! sim.run_for("10s");
//! assert!(sim.view().actors::<Sentry>().all(|sentry| sentry.0 == 2));
//! ```
//!
//! # In front of an unchanged client
//!
//! ```
//! use sandtable::apps::mmo::*;
//! use sandtable::{Actor, Address, Ctx, PeerId, Sim};
//!
//! /// Says "ping" and "buy" to peer 0, and keeps what it is told. It serves as the old server too.
//! #[derive(Default)]
//! struct Old(Vec<String>);
//! # impl Actor for Old {
//! #     type Message = String;
//! #     type Timer = ();
//! #     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
//! #         if ctx.me() != PeerId(0).address() {
//! #             ["ping", "buy"].map(|word| ctx.send(PeerId(0).address(), word.to_owned()));
//! #         }
//! #     }
//! #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, word: String) { self.0.push(word) }
//! # }
//!
//! struct Pings(Vec<String>);
//!
//! impl Game for Pings {
//!     type Properties = ();
//!     type Action = ();
//!
//!     fn on_start(&mut self, world: &mut Facade<(), ()>) {
//!         world.log_in("guest", "password");
//!     }
//! }
//!
//! impl Translator for Pings {
//!     type Message = String;
//!
//!     fn divert(&mut self, _world: &mut Facade<(), ()>, word: String) -> Diversion<String> {
//!         if word != "ping" {
//!             return Diversion::Pass(word);
//!         }
//!         self.0.push("pong".to_owned());
//!         Diversion::Taken
//!     }
//!
//!     fn poll_message(&mut self) -> Option<String> {
//!         self.0.pop()
//!     }
//! }
//!
//! let mut sim = Sim::<Proxied<String>>::new(1);
//! let server = sim.spawn(|_| Unchanged::own(Old::default()));
//! let settings = Settings::new(PeerId(1).address(), None);
//! let shared = settings.clone();
//! sim.spawn(move |birth| Unchanged::engine(Centre::new(birth, &shared, None)));
//! let client = sim.spawn(move |birth| {
//!     Proxy::new(Old::default(), server.address(), Player::new(birth, &settings, Pings(vec![])))
//! });
//! sim.run_for("1s");
//! assert_eq!(sim.view().actor::<Old>(server).unwrap().0, ["buy"]);
//! assert_eq!(sim.view().actor::<Old>(client).unwrap().0, ["pong"]);
//! ```

#[macro_use]
mod example;

mod centre;
pub mod check;
mod codec;
mod content;
mod engine;
mod event;
mod facade;
pub(crate) mod facts;
mod groups;
mod interest;
#[doc(hidden)]
pub mod kind;
mod message;
mod objects;
#[doc(hidden)]
pub mod panel;
mod path;
mod player;
mod proxy;
pub mod safeguards;
mod security;
mod services;
mod settings;
mod space;
mod streams;
#[cfg(test)]
mod tests;
mod tier;
mod transport;

use std::time::Duration;

pub use centre::Centre;
pub(crate) use engine::Cheat;
use engine::Engine;
pub use engine::Timer;
pub use event::{Channel, Event, Refusal};
pub use facade::{Facade, Other};
pub use kind::portable;
use path::Path;
pub use player::{Game, Player};
pub use proxy::{Diversion, Proxied, Proxy, Translator, Unchanged};
pub(crate) use security::Offence;
pub use security::{Level, Operator, OperatorKey};
pub use settings::{Discovery, Interest, Levels, Mode, Settings};
pub use space::{EntityId, Motion, Point, Scene};
pub(crate) use tier::Tier;
pub use transport::Packet;

/// How often a game gets [`Game::on_frame`], and the engine sends what is due.
pub const FRAME: Duration = Duration::from_millis(100);

/// The most bytes of one line of chat, one entity's properties or one action.
pub const MOST_BYTES: usize = 900;
