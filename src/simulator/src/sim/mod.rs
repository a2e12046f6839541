//! The event loop, peers' lives, fault plans and the fingerprint.
//!
//! Start with [`Sim`]: add peers, plan [`Fault`]s or [`Churn`], state what must hold, and run it
//! for a [`Report`]. A [`Monitor`] judges a run through a [`View`], and a [`Tap`] hears all that
//! happens. [`check`](fn@crate::check) runs one set-up with many seeds.
//!
//! Most examples in this crate use the actor of this one.
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use sandtable::{Actor, Address, Birth, Ctx, Fault, Sim};
//!
//! /// Observes each number that it gets, and sends one less to the next peer of a ring.
//! struct Countdown { next: Address, heard: Vec<u32> }
//!
//! impl Countdown {
//!     fn new(birth: &Birth) -> Self {
//!         let (ring, me) = (birth.group(), birth.peer().index());
//!         Self { next: ring.get((me + 1) % ring.len()).unwrap(), heard: Vec::new() }
//!     }
//! }
//!
//! impl Actor for Countdown {
//!     type Message = u32;
//!     type Timer = ();
//!
//!     fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, number: u32) {
//!         self.heard.push(number);
//!         ctx.observe(number);
//!         if number > 0 {
//!             ctx.send(self.next, number - 1);
//!         }
//!     }
//! }
//!
//! let mut sim = Sim::new(7);
//! sim.spawn_many(3, Countdown::new);
//! sim.network().latency("10ms");
//! sim.fault(Fault::crash(2).at("25ms"));
//! sim.inject(0, 9);
//!
//! let report = sim.run();
//! report.assert_pass();
//! assert_eq!(sim.view().actor::<Countdown>(0).unwrap().heard, [9, 6]);
//! assert_eq!(report.network.dropped, 1);
//! ```

pub(crate) mod agenda;
mod case;
mod checks;
mod disks;
mod disturbance;
mod engine;
mod event_loop;
mod fault;
mod guided;
mod hearing;
mod kernel;
mod limits;
mod log;
pub(crate) mod messages;
mod monitor;
mod monitors;
pub(crate) mod native;
pub(crate) mod order;
mod outside;
#[doc(hidden)]
pub mod panics;
pub(crate) mod process;
mod report;
mod running;
mod simulation;
mod steered;
mod tap;
pub(crate) mod upgrade;
mod view;
pub(crate) mod vigil;
mod watchdog;
mod wheel;

pub use case::Case;
#[doc(hidden)]
pub use case::{Disturbance, Probe, Setup, Storm};
pub use checks::Checked;
pub(crate) use checks::write_checks;
pub use disks::Disks;
pub use disturbance::Interference;
pub(crate) use engine::{Engine, HasEngine, guarded};
#[doc(hidden)]
pub use fault::Condition;
pub use fault::{Budget, Churn, Fault, FaultKind, Strike, Target, Trigger};
pub(crate) use fault::{Direction, EffectKind, Role};
#[doc(hidden)]
pub use hearing::Recall;
pub(crate) use hearing::{Hearing, Looks};
pub(crate) use kernel::{Clocks, Deed, Directive, Nemesis, Prompt, Snapshot};
pub(crate) use log::is_on as is_logging;
pub use log::log_to;
pub use monitor::{Check, Life, Monitor, Status};
#[doc(hidden)]
pub use order::Order;
#[cfg(feature = "tokio")]
pub(crate) use outside::Surroundings;
pub(crate) use outside::{Detached, OutsideClock, OutsideEvent};
pub(crate) use report::MOST_FAULTS_LISTED;
pub use report::{FaultReport, Fingerprint, Outcome, Population, Report, Traffic, Violation};
pub(crate) use running::AnySim;
pub use simulation::{MOST_PEERS, Sim};
pub(crate) use steered::{Sample, Steered};
#[doc(hidden)]
pub use tap::{Access, Mishap, Written};
pub use tap::{Envelope, Happening, Tap};
pub use view::View;
