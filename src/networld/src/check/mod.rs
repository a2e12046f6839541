//! Checkers for a simulation of plug-ins: add [`TransfersIntact`] if they fetch resources, and
//! [`Scores`] if they award points. `docs/guarantees.md` says what each demands.
//!
//! ```
#![doc = crate::example::two_peers!()]
//! use std::time::Duration;
//! use sandtable::apps::networld::check::{Scores, TransfersIntact};
//!
//! sim.monitor(TransfersIntact::default()).monitor(Scores::new(2, Duration::from_secs(60)));
//! at(&mut sim, 0, |services| services.award(PeerId(1).address(), 30));
//! assert!(sim.run_for("1s"));
//! assert_eq!(sim.monitor_mut::<Scores>().unwrap().points(), (30, 30));
//! ```

mod crossings;
mod graph;
mod places;
mod puzzles;
mod scores;
mod transfers;

pub(crate) use crossings::Crossings;
pub(crate) use graph::IndexMatchesGraph;
pub(crate) use places::Places;
pub(crate) use puzzles::Puzzles;
pub use scores::Scores;
pub use transfers::TransfersIntact;
