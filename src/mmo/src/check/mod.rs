//! The engine's checkers. [`Checks`] adds them to a simulation, and [`Awareness`] then says how well
//! the players knew where their neighbours were.
//!
//! ```
#![doc = example!(game)]
//! use sandtable::apps::mmo::check::{Awareness, Checks};
//!
//! // `sim` has a centre and three players, and `with` acts as one of them.
//! # let (mut sim, settings) = game(|centre| centre);
//! Checks::new(&settings).attach(&mut sim);
//! sim.run_for("5s");
//! for peer in 1..=3 {
//!     with(&mut sim, peer, |world| world.publish(Motion::default(), &String::new())).unwrap();
//! }
//! assert!(sim.run_for("10s"));
//! assert!(sim.monitor_mut::<Awareness>().unwrap().share() > Some(0.9));
//! ```

mod all;
mod awareness;
mod mail;
mod meter;
mod security;
mod service;

use std::time::Duration;

pub use all::Checks;
pub use awareness::Awareness;
pub(crate) use awareness::TiersHold;
pub(crate) use mail::MailArrives;
pub(crate) use meter::Meter;
use sandtable_sim::check::View;
pub(crate) use security::TunnelsAreOpaque;
use security::{ActionsAreValidated, OnlyCheatsAreRemoved, StrangersGetNothing};
use service::{CentreCountsUsers, PlayersGetOnline, WhileCentreRuns};
pub(crate) use service::{DirectWherePossible, tunnels};

use super::Centre;

/// A fault that is over sooner is no worse than a lost message, which excuses nothing.
const HARMLESS: Duration = Duration::from_secs(1);

/// Without it there are no logins, no introductions across NATs, and no server mode.
fn is_centre_running(view: &View) -> bool {
    view.actors_by_peer::<Centre>().any(|(peer, _)| view.is_running(peer))
}
