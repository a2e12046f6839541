//! Scenario files in, reports out.
//!
//! [`Scenario`] loads and runs one, [`ScenarioSweep`] runs many seeds of it, and [`WorldSetup`]
//! puts a world of your own on peers. To add a kind of scenario, start at [`Kind`].
//!
//! ```
//! use sandtable::scenario::Scenario;
//!
//! let scenario = Scenario::load("lookup", &["peers=50", "lookup.count=100"])?;
//! let result = scenario.run()?;
//! result.report.assert_pass();
//! assert_eq!(result.metrics["wrong"], 0);
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod cases;
mod catalogue;
#[cfg(feature = "experiments")]
pub mod experiment;
mod keys;
mod kinds;
mod load;
mod outputs;
mod panels;
mod play;
mod replay;
mod result;
mod schema;
mod stage;
#[cfg(feature = "proptest")]
pub mod strategies;
mod sweep;
mod sweep_report;
mod venue;
mod world_setup;

pub use cases::Severity;
pub use catalogue::{BuiltIn, Catalogue};
pub use kinds::{BattleKind, Keys, Kind, LookupKind, LookupWire};
#[cfg(feature = "cli")]
pub(crate) use kinds::{Console, Deed};
pub use load::Scenario;
pub use outputs::{Outputs, Records};
#[cfg(feature = "mmo")]
pub use panels::PlayersPanel;
pub use panels::{Look, RingPanel, SpreadPanel};
pub use play::Play;
pub use replay::Replay;
pub use result::{Metrics, ScenarioReport};
pub use stage::Stage;
pub use sweep::{ScenarioSweep, SweepFindings};
pub use sweep_report::{Shard, SweepReport};
pub use world_setup::{WorldPeer, WorldSetup, WorldWire};

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../../docs/extending.md")]
#[doc = include_str!("../../docs/experiments.md")]
struct DocExamples;
