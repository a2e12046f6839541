//! A run's history: as JSON Lines, in words, as the story of a failure, as a page, and for other tools.
//!
//! Each is a [tap](crate::Sim::tap), which does not change the run. Start with [`Page`], which
//! plays a run in a browser. [`Trace`] is for your own analysis, and [`Perfetto`] and [`ShiViz`]
//! feed those tools.
//!
//! ```
//! # use sandtable::trace::Page;
#![doc = crate::actor::countdown!()]
//! let mut sim = Sim::new(1);
//! sim.spawn_many(3, Countdown::new);
//! sim.tap(Page::new("A countdown")).inject(0, 9);
//! let report = sim.run();
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("run.html");
//! sim.tap_mut::<Page>().unwrap().save(&path, &report)?;
//! assert!(path.exists());
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod busy;
mod json_lines;
mod lineage;
mod log;
mod page;
mod perfetto;
mod shiviz;
mod story;
mod stream;
mod value;
mod words;
mod writer;

#[doc(hidden)]
pub use json_lines::JsonLines;
#[doc(hidden)]
pub use lineage::{Flights, Recent};
pub(crate) use log::Log;
#[doc(hidden)]
pub use page::{DOM_SCRIPT, base64, grouped, one_in};
pub use page::{Figure, Page, Panel};
pub use perfetto::Perfetto;
pub use shiviz::ShiViz;
pub(crate) use story::{Story, Twin};
pub(crate) use words::{describe, names};
pub use writer::Trace;
#[cfg(feature = "lab")]
pub(crate) use {page::THEME, words::abridge};
