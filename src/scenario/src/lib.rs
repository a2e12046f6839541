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
mod console;
#[cfg(feature = "experiments")]
pub mod experiment;
mod explain;
mod explore;
mod kinds;
#[cfg(feature = "lab")]
mod lab;
#[cfg(feature = "actix")]
mod live;
mod load;
mod replay;
mod schema;
#[cfg(feature = "proptest")]
pub mod strategies;
mod sweep;
mod sweep_report;

pub use cases::Severity;
pub use catalogue::Catalogue;
pub use kinds::{LookupKind, LookupWire};
pub use load::Scenario;
pub use replay::Replay;
pub use sandtable_battle::kind::BattleKind;
pub use sandtable_kind::{
    BuiltIn, Column, Distribution, Draws, Keys, Kind, Metrics, Outputs, Play, Records,
    ScenarioReport, Stage, TimeSeries, Vocabulary, WorldKind, WorldSettings,
};
#[cfg(feature = "mmo")]
pub use sandtable_mmo::panel::PlayersPanel;
pub use sandtable_protocols::panels::{Look, RingPanel, SpreadPanel};
pub use sandtable_protocols::{WorldPeer, WorldSetup, WorldWire};
pub use sweep::{ScenarioSweep, SweepFindings};
pub use sweep_report::{Shard, SweepReport};
