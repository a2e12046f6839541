//! What a kind of scenario is written with: its keys, its stage, its outputs and its report.
//!
//! The crate `sandtable` has all of this under `scenario`, and the examples use those paths.

mod draws;
#[doc(hidden)]
pub mod keys;
mod kind;
mod measure;
mod outputs;
mod play;
#[doc(hidden)]
pub mod playtime;
#[doc(hidden)]
pub mod registry;
#[doc(hidden)]
pub mod result;
#[doc(hidden)]
pub mod ring;
#[doc(hidden)]
pub mod runner;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod second_phase;
mod stage;
mod world;

pub use draws::Draws;
pub use keys::Vocabulary;
pub use kind::{Keys, Kind};
pub use measure::{Column, Distribution, TimeSeries};
pub use outputs::{Outputs, RecordBook, Records};
pub use play::Play;
pub use registry::BuiltIn;
pub use result::{Metrics, ScenarioReport};
pub use stage::Stage;
#[doc(hidden)]
pub use world::WorldTable;
pub use world::{WorldKind, WorldSettings};
