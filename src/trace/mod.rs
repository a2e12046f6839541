//! A run's history, as JSON Lines.

mod json_lines;
mod writer;

pub(crate) use json_lines::JsonLines;
pub use writer::Trace;
