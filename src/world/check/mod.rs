//! The world's checkers. They read only [observations](super::facts), never a peer.

mod cameras;
mod census;
mod custody;
mod derivable;
mod frames;
mod holdings;
mod loans;
mod masters;
mod matches_reference;
mod reference;
mod survival;
mod timesheet;

pub use cameras::CamerasFollow;
pub use census::{Census, WorldTally};
pub use custody::{Custody, StepBarrier};
pub use loans::LoanTally;
pub use masters::OneMaster;
pub use matches_reference::MatchesReference;
pub use reference::world_hash;
pub use survival::Survival;
pub use timesheet::{PeerTime, Timesheet};

use crate::actor::PeerId;

/// Names some peers in a message.
fn name_peers(peers: impl IntoIterator<Item = PeerId>) -> String {
    match Vec::from_iter(peers).as_slice() {
        [] => "nobody".to_owned(),
        [peer] => peer.to_string(),
        several => format!("peers {:?}", Vec::from_iter(several.iter().map(|peer| peer.0))),
    }
}
