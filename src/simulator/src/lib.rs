//! A deterministic simulator for testing distributed protocols under faults.
//!
//! Every peer is an [`Actor`] on a simulated clock, and one seed gives one run. [`check()`] runs
//! many seeds under faults, and shrinks and explains a failure:
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use sandtable::{Actor, Address, Chaos, Ctx, PeerId};
//!
//! /// Asks peer 0 until it answers.
//! struct Asker {
//!     answered: bool,
//! }
//!
//! impl Actor for Asker {
//!     type Message = bool; // whether it is an answer
//!     type Timer = ();
//!
//!     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
//!         self.on_timer(ctx, ());
//!     }
//!
//!     fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
//!         if !self.answered {
//!             ctx.send(PeerId(0).address(), false);
//!             ctx.set_timer((), std::time::Duration::from_secs(1));
//!         }
//!     }
//!
//!     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, is_answer: bool) {
//!         if is_answer { self.answered = true } else { ctx.send(from, true) }
//!     }
//! }
//!
//! sandtable::check(20, |sim| {
//!     sim.spawn_many(3, |_| Asker { answered: false });
//!     sim.network().latency("10ms..80ms").loss(0.1);
//!     sim.chaos(Chaos::until("10s"));
//!     sim.eventually("all are answered", "1m", |view| view.actors::<Asker>().all(|it| it.answered));
//! });
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Write a protocol | [`actor`] |
//! | Run it, with a network and faults | [`sim`], [`net`] |
//! | Test it on many seeds | [`mod@check`] |
//! | See what happened | [`trace`] |
//! | Run async code, or talk over connections | `tasks`, `socket` |
//! | Run on actix or on real sockets | [`host`] |
//!
//! This crate is the core of `sandtable`, which adds protocols, applications, scenario files and a
//! command line. To test a protocol of your own, you need only this one. Under the same name, every
//! example works as it is written:
//!
//! ```text
//! cargo add --dev sandtable-sim --rename sandtable
//! ```
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sockets` | Connections and datagram sockets for ordinary actors |
//! | `tokio` | Those, and async peers |
//! | `actix` | Both, and the actix hosts and live runs |
//! | `proptest` | Strategies for networks and faults |

pub mod actor;
pub mod check;
pub mod host;
pub mod input;
pub mod net;
#[cfg(feature = "lab")]
#[doc(hidden)]
pub mod serve;
pub mod sim;
#[cfg(feature = "sockets")]
pub mod socket;
#[cfg(feature = "tokio")]
pub mod tasks;
pub mod trace;

pub use actor::{Actor, Address, Birth, Context, Ctx, Instant, PeerId, Roster};
#[cfg(feature = "lab")]
pub use check::lab::lab;
pub use check::{Chaos, check, check_for, explore, replay};
pub use input::InputError;
pub use net::Latency;
pub use sim::{Churn, Fault, Outcome, Report, Sim, Target, Trigger, View};

/// Where this crate's source was when it was built, for the lessons to hand out.
#[doc(hidden)]
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
