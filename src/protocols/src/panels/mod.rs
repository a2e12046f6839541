//! The page's views of the overlay and the world. Each folder has a recorder and its script.

mod map;
mod ring;
mod spread;

pub use map::Look;
pub(crate) use map::MapPanel;
pub use ring::RingPanel;
pub use spread::SpreadPanel;
