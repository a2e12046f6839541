//! The page's views of the overlay and the world. Each folder has a recorder and its script.

mod map;
mod maze;
#[cfg(feature = "mmo")]
mod players;
mod ring;
mod spread;
mod units;

pub use map::Look;
pub(super) use map::MapPanel;
pub(super) use maze::MazePanel;
#[cfg(feature = "mmo")]
pub use players::PlayersPanel;
pub use ring::RingPanel;
pub use spread::SpreadPanel;
pub(super) use units::UnitsPanel;
