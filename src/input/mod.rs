//! Reading what users write: text files, scenario documents and quantities with units.
//!
//! Every reader fails with an [`InputError`]. A [kind](crate::scenario::Kind) of your own takes
//! durations as [`Span`]s; [`Sessions`] and [`GraphFile`] read the files of `docs/data-files.md`.
//!
//! ```
//! use std::time::Duration;
//! use sandtable::input::{format_duration, parse_duration, parse_duration_range, parse_rate};
//!
//! assert_eq!(format_duration(parse_duration("90 s")?), "1m30s");
//! assert_eq!(parse_duration_range("10ms..1s")?.1, Duration::from_secs(1));
//! assert_eq!(parse_rate("2MB/s")?, 16_000_000);
//! assert!(parse_duration("20").unwrap_err().cause().contains("missing a unit"));
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod document;
mod error;
mod graph;
mod quantity;
mod sessions;
pub(crate) mod table;
mod temporary;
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
#[cfg(feature = "cli")]
pub(crate) use temporary::abandon_unfinished_files;
pub(crate) use text::read_text;
pub(crate) use whole_file::WholeFile;
pub(crate) use wording::suggest;
