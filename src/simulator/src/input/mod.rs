//! Reading what users write: text files, scenario documents and quantities with units.
//!
//! Every reader fails with an [`InputError`]. A kind of your own takes
//! durations as [`Span`]s; [`Sessions`] and [`GraphFile`] read the files of `docs/data-files.md`.
//!
//! ```
//! # use sandtable_sim as sandtable;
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
mod kept;
mod protected;
mod quantity;
mod sessions;
#[doc(hidden)]
pub mod table;
mod temporary;
#[doc(hidden)]
pub mod text;
pub(crate) mod tree;
mod whole_file;
#[doc(hidden)]
pub mod wording;

pub use error::InputError;
pub use graph::GraphFile;
pub use quantity::{
    IntoDuration, Span, format_duration, parse_duration, parse_duration_range, parse_rate,
};
pub use sessions::Sessions;

// For Sandtable's other crates.
#[doc(hidden)]
pub use self::{
    document::Document,
    kept::Kept,
    protected::{is_same_file, protect_inputs},
    quantity::{Rate, Share, SignedSpan, SpanRange},
    temporary::abandon_unfinished_files,
    text::read_text,
    whole_file::WholeFile,
    wording::suggest,
};
