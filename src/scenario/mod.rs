//! Scenario files in, reports out.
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

mod builtin;
mod cases;
mod keys;
mod kinds;
mod load;
mod outputs;
mod replay;
mod result;
mod stage;
#[cfg(feature = "proptest")]
pub mod strategies;
mod sweep;
mod sweep_report;
mod venue;
mod world_setup;

pub use builtin::{BUILT_IN, BuiltIn, safeguards};
pub use cases::Severity;
pub use load::Scenario;
pub use outputs::Outputs;
pub use replay::Replay;
pub use result::{Metrics, ScenarioReport};
pub use sweep::{ScenarioSweep, SweepFindings};
pub use sweep_report::{Shard, SweepReport};
pub use world_setup::{WorldPeer, WorldSetup, WorldWire};
