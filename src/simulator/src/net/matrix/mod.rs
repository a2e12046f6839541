//! Measured latencies between hosts.

mod grid;
mod json;
mod labels;
mod measurements;
mod p2psim;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use self::measurements::Scale;
use crate::input::text::normalise;
use crate::input::{InputError, read_text};

/// Measured one-way latencies between every two hosts. Clones share the data.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use std::time::Duration;
/// use sandtable::net::Matrix;
///
/// let (ms, round_trips) = (Duration::from_millis(1), Some(true));
/// let matrix = Matrix::parse("pings.csv", "host,oslo,lima\noslo,0,210\nlima,NA,0", ms, round_trips)?;
/// assert_eq!((matrix.hosts(), matrix.one_way_nanos(1, 0)), (2, 105_000_000));
/// assert!(matrix.warnings()[0].starts_with("filled in 1 of 2"));
/// assert_eq!(Matrix::load("absent.txt", ms, None).unwrap_err().cause(), "no such file");
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Matrix {
    hosts: usize,
    /// Row by row.
    nanos: Arc<[u64]>,
    warnings: Arc<[String]>,
}

impl Matrix {
    /// Reads a grid, a p2psim topology or a `{"data": {from: {to: value}}}` file, told apart by content.
    ///
    /// `unit` is what 1 in the file means. Round trips are halved. If `round_trip` is `None`, a p2psim
    /// topology holds one-way latencies and the other formats hold round trips. A missing pair takes
    /// the reverse direction's latency, or else the median of the known ones.
    pub fn load(
        path: impl AsRef<Path>,
        unit: Duration,
        round_trip: Option<bool>,
    ) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::parse(&path.display().to_string(), &read_text(path)?, unit, round_trip)
    }

    /// Parses the text of a file as [`load`](Self::load) does. Errors give `name` as the file.
    pub fn parse(
        name: &str,
        text: &str,
        unit: Duration,
        round_trip: Option<bool>,
    ) -> Result<Self, InputError> {
        Self::read(&normalise(text), unit, round_trip).map_err(|error| error.in_file(name))
    }

    /// The number of hosts, which is at least 1.
    pub fn hosts(&self) -> usize {
        self.hosts
    }

    /// The one-way latency from the host of a row to the host of a column.
    ///
    /// # Panics
    ///
    /// If either is not below [`hosts`](Self::hosts).
    #[inline]
    pub fn one_way_nanos(&self, from_host: usize, to_host: usize) -> u64 {
        self.nanos[from_host * self.hosts..][..self.hosts][to_host]
    }

    /// What was assumed or filled in while reading, to be shown to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn read(text: &str, unit: Duration, round_trip: Option<bool>) -> Result<Self, InputError> {
        if unit.is_zero() {
            return Err(InputError::new("the unit of the latencies must be more than 0"));
        }
        let scale = |by_default| Scale::new(unit, round_trip.unwrap_or(by_default));
        if json::detect(text) {
            return json::read(text, scale(true))?.complete();
        }
        if p2psim::detect(text) {
            return p2psim::read(text, scale(false))?.complete();
        }
        let mut measurements = grid::read(text, scale(true))?;
        if round_trip.is_none() {
            measurements.warn("the values are taken as round trips and halved; set `round_trip` to say which they are");
        }
        measurements.complete()
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matrix")
            .field("hosts", &self.hosts)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}
