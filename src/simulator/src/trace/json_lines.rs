//! Writes one JSON value a line, and keeps the first error for the end of the run.

use std::io::{self, Write};

use serde::Serialize;

use super::stream::Stream;
use crate::actor::Instant;

#[derive(Serialize)]
struct Line<F> {
    t: Instant,
    #[serde(flatten)]
    fields: F,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<u32>,
}

/// A JSON Lines writer for taps and monitors, which have nobody to return an error to.
#[doc(hidden)]
pub struct JsonLines<W> {
    /// The format's version, until the first line has carried it.
    format: Option<u32>,
    output: Stream<W>,
}

impl<W: Write> JsonLines<W> {
    /// Writes to `output`, which should be buffered.
    pub fn new(output: W, format: u32) -> Self {
        Self { format: Some(format), output: Stream::new(output) }
    }

    /// Writes a line with a time and some fields, unless an earlier one failed.
    pub fn write(&mut self, t: Instant, fields: impl Serialize) {
        let line = &Line { t, fields, format: self.format.take() };
        self.output.write(|output| {
            serde_json::to_writer(&mut *output, line)?;
            output.write_all(b"\n")
        });
    }

    /// Gives back the output, flushed, or the first error.
    pub fn finish(&mut self) -> io::Result<W> {
        self.output.finish()
    }
}
