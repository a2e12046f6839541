//! An output for taps, which have nobody to return an error to.

use std::io::{self, Write};

/// Keeps the first error for the end of the run, and writes nothing after it.
pub(super) struct Stream<W>(io::Result<W>);

impl<W: Write> Stream<W> {
    pub fn new(output: W) -> Self {
        Self(Ok(output))
    }

    pub fn write(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if let Ok(output) = &mut self.0
            && let Err(error) = write(output)
        {
            self.0 = Err(error);
        }
    }

    /// Gives back the output, flushed, or the first error.
    pub fn finish(&mut self) -> io::Result<W> {
        let mut output = std::mem::replace(&mut self.0, Err(io::Error::other("finished twice")))?;
        output.flush().map(|()| output)
    }
}
