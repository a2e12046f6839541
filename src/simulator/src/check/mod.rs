//! Invariants, chaos, sweeps, shrinking and replay.
//!
//! Start with [`check`](fn@check), the one call for a `#[test]`. Its set-up says what must hold
//! with [`invariant`](crate::Sim::invariant), [`always`](crate::Sim::always),
//! [`eventually`](crate::Sim::eventually) or a [`Monitor`], and lets each seed draw faults with
//! [`Chaos`]. A [`Sweep`] gives the failure as a value, and [`replay`] keeps one as a test.
//!
//! - [`explore`](fn@explore) and a [`Search`] check every order of a small case.
//! - [`Linearizable`] and [`Convergence`] are ready-made checkers.
//! - [`fuzz`](fn@fuzz) and `strategies` let a fuzzer or proptest choose the faults.
//!
//! ```
//! # use sandtable::check::{Chaos, FaultKind};
#![doc = crate::actor::countdown!()]
//! let summary = sandtable::check(10, |sim| {
//!     let peers = sim.size("peers", 2..=5);
//!     sim.spawn_many(peers, Countdown::new);
//!     sim.chaos(Chaos::until("1s").kinds([FaultKind::Pause]).without_duplicates());
//!     sim.eventually("zero is reached", "1m", |view| {
//!         view.actors::<Countdown>().any(|peer| peer.heard.contains(&0))
//!     });
//!     sim.inject(0, 10);
//! });
//! assert_eq!(summary.runs, 10);
//! ```

mod behaviours;
mod challenge;
#[doc(hidden)]
pub mod chaos;
mod convergence;
mod event_log;
mod explain;
mod explore;
mod failed_test;
mod failure;
mod feed;
mod fuzz;
mod goals;
mod harness;
mod hidden;
#[cfg(feature = "lab")]
#[doc(hidden)]
pub mod lab;
mod laggards;
mod linearizable;
#[doc(hidden)]
pub mod pool;
mod properties;
#[doc(hidden)]
pub mod saved;
mod sealed;
#[doc(hidden)]
pub mod search;
mod shell;
mod shrink;
#[cfg(feature = "proptest")]
pub mod strategies;
#[doc(hidden)]
pub mod subject;
mod summary;
mod sweep;
mod twice;

pub use behaviours::Behaviours;
#[doc(hidden)]
pub use challenge::Challenge;
pub use chaos::Chaos;
pub use convergence::Convergence;
pub use explain::Misstep;
pub use explore::{Bounds, Exploration, Interruption, Search, explore};
pub use failure::Failure;
#[doc(hidden)]
pub use feed::Feed;
pub use fuzz::fuzz;
#[doc(hidden)]
pub use harness::parse_open_seeds;
pub use harness::{check, check_for, parse_seeds, replay};
pub use linearizable::{Call, Linearizable, Model, Refused, Return, Unknown};
pub use properties::Answer;
pub use summary::{Drawn, FailedSeed, FaultCount, Longest, Summary};
pub use sweep::{Findings, Sweep};

pub use crate::sim::{Budget, Case, Check, FaultKind, Life, Monitor, Status, Strike, View};
