//! Applications that run on the world and the overlay.
//!
//! ```
//! // Each has a built-in scenario that plays it.
//! let game = sandtable::scenario::Scenario::load("networld", &["peers=4", "networld.duration=5s"])?;
//! game.run()?.report.assert_pass();
//! # Ok::<(), sandtable::InputError>(())
//! ```

pub mod battle;
#[cfg(feature = "mmo")]
pub mod mmo;
pub mod networld;
