//! Reading what users write: text files, scenario documents and quantities with units.

mod document;
mod error;
mod graph;
mod quantity;
mod sessions;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod tree;
mod whole_file;
pub(crate) mod wording;

pub(crate) use document::Document;
pub use error::InputError;
pub use graph::GraphFile;
pub use quantity::{
    IntoDuration, Span, format_duration, parse_duration, parse_duration_range, parse_rate,
};
pub(crate) use quantity::{Rate, Share, SignedSpan, SpanRange};
pub use sessions::Sessions;
pub(crate) use text::read_text;
pub(crate) use whole_file::WholeFile;
pub(crate) use wording::suggest;
