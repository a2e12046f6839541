//! A run's history: as JSON Lines, in words, and as chains of causes.

mod causes;
mod json_lines;
mod words;
mod writer;

pub use causes::Causes;
pub(crate) use json_lines::JsonLines;
pub(crate) use words::describe;
pub use writer::Trace;
