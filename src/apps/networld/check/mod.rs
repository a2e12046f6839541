//! NetWorld's checkers. `docs/guarantees.md` says what each demands.

mod crossings;
mod graph;
mod places;
mod puzzles;
mod scores;
mod transfers;

pub use crossings::Crossings;
pub use graph::IndexMatchesGraph;
pub use places::Places;
pub use puzzles::Puzzles;
pub use scores::Scores;
pub use transfers::TransfersIntact;
