//! The engine's checkers. Those of controllers are the leases', in [`crate::overlay::check`].

mod awareness;
mod mail;
mod meter;
mod security;
mod service;

pub use awareness::{Awareness, TiersHold};
pub use mail::MailArrives;
pub use meter::{Meter, Readings};
pub use security::{
    ActionsAreValidated, OnlyCheatsAreRemoved, StrangersGetNothing, TunnelsAreOpaque,
};
pub use service::{CentreCountsUsers, DirectWherePossible, PlayersGetOnline, PlayersShareARing};

use super::Centre;
use crate::check::View;

/// Without it there are no logins, no introductions across NATs, and no server mode.
fn is_centre_running(view: &View) -> bool {
    view.actors_by_peer::<Centre>().any(|(peer, _)| view.is_running(peer))
}
