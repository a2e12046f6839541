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
mod keys;
mod kinds;
mod load;
mod outputs;
mod result;
mod stage;
mod world_setup;

pub use builtin::{BUILT_IN, BuiltIn, safeguards};
pub use load::Scenario;
pub use outputs::Outputs;
pub use result::{Metrics, ScenarioReport};
pub use world_setup::{WorldPeer, WorldSetup, WorldWire};
