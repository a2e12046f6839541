//! A run's history: as JSON Lines, in words, as chains of causes, as a page, and for other tools.

mod busy;
mod causes;
mod json_lines;
mod lineage;
mod page;
mod perfetto;
mod shiviz;
mod stream;
mod words;
mod writer;

pub use causes::Causes;
pub(crate) use json_lines::JsonLines;
pub(crate) use lineage::{Flights, Recent, Turns};
pub use page::{Figure, Page, Panel};
pub(crate) use page::{base64, grouped, one_in};
pub use perfetto::Perfetto;
pub use shiviz::ShiViz;
pub(crate) use words::describe;
pub use writer::Trace;
