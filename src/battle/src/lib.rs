//! A battle to run on Sandtable's distributed world: two armies of platoons march through
//! checkpoints and fight. [`Battle`] has the rules, and [`Settings`] sizes it.
//!
//! A soldier's next state depends only on its own state, the step's number and its nearest
//! neighbours, so a battle gives the same bits however its map is cut into regions.
//!
//! ```
//! use sandtable::apps::battle::{Battle, Settings, standing_per_army};
//! use sandtable::world::World;
//!
//! let mut settings = Settings::default();
//! (settings.platoons, settings.soldiers, settings.map) = (4, 25, [100.0, 100.0]);
//! let battle = Battle::new(&settings, 1)?;
//!
//! let mut soldiers = battle.muster();
//! assert_eq!(standing_per_army(&soldiers), [50, 50]);
//! for step in 1..=60 {
//!     soldiers = battle.step(step, &soldiers, &[]).entities;
//! }
//! assert!(standing_per_army(&soldiers).iter().all(|&standing| standing < 50));
//! # Ok::<(), sandtable::input::InputError>(())
//! ```

mod batch;
mod campaign;
mod combat;
mod crowd;
mod deployment;
mod grid;
#[doc(hidden)]
pub mod kind;
mod limits;
mod nearest;
mod platoon;
mod rules;
mod settings;
mod simd;
mod soldier;
mod sorting_network;
mod steering;
mod step;
mod terrain;
mod vector;

#[cfg(test)]
mod tests;

pub use campaign::{Campaign, Command, Trooper, Unit};
pub use rules::Battle;
pub use settings::{PlatoonSettings, Settings, Weights};
pub use soldier::{Soldier, standing_per_army};
