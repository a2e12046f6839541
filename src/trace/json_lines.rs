//! Writes one JSON value a line, and keeps the first error for the end of the run.

use std::io::{self, Write};

use serde::Serialize;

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
pub(crate) struct JsonLines<W> {
    /// The format's version, until the first line has carried it.
    format: Option<u32>,
    output: Option<W>,
    error: Option<io::Error>,
}

impl<W: Write> JsonLines<W> {
    /// Writes to `output`, which should be buffered.
    pub fn new(output: W, format: u32) -> Self {
        Self { format: Some(format), output: Some(output), error: None }
    }

    /// Writes a line with a time and some fields, unless an earlier one failed.
    pub fn write(&mut self, t: Instant, fields: impl Serialize) {
        let line = &Line { t, fields, format: self.format.take() };
        if let (Some(output), None) = (&mut self.output, &self.error) {
            let written = serde_json::to_writer(&mut *output, line).map_err(io::Error::from);
            self.error = written.and_then(|()| output.write_all(b"\n")).err();
        }
    }

    /// Gives back the output, flushed, or the first error.
    pub fn finish(&mut self) -> io::Result<W> {
        if let Some(error) = self.error.take() {
            self.output = None;
            return Err(error);
        }
        let mut output = self.output.take().ok_or_else(|| io::Error::other("finished twice"))?;
        output.flush().map(|()| output)
    }
}
