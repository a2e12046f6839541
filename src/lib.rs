//! A deterministic testbed for peer-to-peer protocols and virtual worlds.
//!
//! Every peer is an [`Actor`] on a simulated clock, and one seed gives one run. [`check()`] runs
//! many seeds under faults, and shrinks and explains a failure:
//!
//! ```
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
//! | Study Raft, Paxos and other classics, and their bugs | [`zoo`] |
//! | Build on Pastry, Scribe, gossip, a store or leases | [`overlay`] |
//! | Build a virtual world | [`world`], [`interest`], [`apps`] |
//! | Run scenario files, or add a kind of your own | [`scenario`] |
//! | Run on actix or on real sockets | [`host`] |
//!
//! # Features
//!
//! All are on by default. With `default-features = false`, the crate pulls in no actix, tokio, clap
//! or cryptography, and keeps all of the table above but the last row and the MMO engine.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sockets` | Connections and datagram sockets for ordinary actors |
//! | `tokio` | Those, and async peers |
//! | `actix` | Both, and the actix hosts and live runs |
//! | `proptest` | Strategies for faults and scenarios |
//! | `mmo` | The MMO engine, with its cryptography |
//! | `experiments` | Experiments, with statistics and plots |
//! | `lab` | The lab, in which a run is changed by hand in a browser |
//! | `cli` | The command line and the lessons, with `actix`, `lab`, `mmo` and `experiments` |

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(doctest)]
mod doc_examples;
#[cfg(feature = "cli")]
pub mod lessons;

#[doc(inline)]
pub use sandtable_protocols::{interest, overlay, world};
#[doc(inline)]
pub use sandtable_scenario as scenario;
#[cfg(feature = "lab")]
#[doc(inline)]
pub use sandtable_sim::lab;
#[cfg(feature = "sockets")]
#[doc(inline)]
pub use sandtable_sim::socket;
#[cfg(feature = "tokio")]
#[doc(inline)]
pub use sandtable_sim::tasks;
#[doc(inline)]
pub use sandtable_sim::{
    Actor, Address, Birth, Chaos, Churn, Context, Ctx, Fault, InputError, Instant, Latency,
    Outcome, PeerId, Report, Roster, Sim, Target, Trigger, View, actor, check, check_for, explore,
    host, input, net, replay, sim, trace,
};
#[doc(inline)]
pub use sandtable_zoo as zoo;

/// Applications that run on the world and the overlay.
///
/// ```
/// // Each has a built-in scenario that plays it.
/// let game = sandtable::scenario::Scenario::load("networld", &["peers=4", "networld.duration=5s"])?;
/// game.run()?.report.assert_pass();
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub mod apps {
    #[doc(inline)]
    pub use sandtable_battle as battle;
    #[cfg(feature = "mmo")]
    #[doc(inline)]
    pub use sandtable_mmo as mmo;
    #[doc(inline)]
    pub use sandtable_networld as networld;
}
