//! Measured latencies between hosts.

mod grid;
mod headings;
mod json;
mod labels;
mod measurements;
mod p2psim;
mod shadow;
#[cfg(test)]
mod tests;
mod text_columns;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use self::measurements::Settings;
use self::shadow::{gml, graphml};
use crate::actor::{PeerId, nanos};
use crate::input::text::normalise;
use crate::input::{InputError, format_duration, read_text};

/// Between two peers at a host whose own latency is 0 or missing.
const WITHIN_HOST: Duration = Duration::from_millis(1);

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
    /// Reads a grid, a topology of p2psim or Shadow, or a `{"data": {from: {to: value}}}` file,
    /// told apart by content.
    ///
    /// `unit` is what 1 in the file means: if `None`, what the file says, or else a millisecond.
    /// Round trips are halved. If `round_trip` is `None`, the format says whether the values are
    /// those. A missing pair takes the reverse direction's latency, or else the median of the known
    /// ones.
    pub fn load(
        path: impl AsRef<Path>,
        unit: impl Into<Option<Duration>>,
        round_trip: Option<bool>,
    ) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::parse(&path.display().to_string(), &read_text(path)?, unit, round_trip)
    }

    /// Parses the text of a file as [`load`](Self::load) does. Errors give `name` as the file.
    pub fn parse(
        name: &str,
        text: &str,
        unit: impl Into<Option<Duration>>,
        round_trip: Option<bool>,
    ) -> Result<Self, InputError> {
        let settings = Settings { unit: unit.into(), round_trip };
        Self::read(&normalise(text), settings).map_err(|error| error.in_file(name))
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

    /// A warning, if so many peers share hosts for which the file has no latency of their own.
    #[doc(hidden)]
    pub fn crowding(&self, peers: u64) -> Option<String> {
        let mut shared = (0..self.hosts).take_while(|&host| ((self.hosts + host) as u64) < peers);
        shared.any(|host| self.one_way_nanos(host, host) == 0).then(|| {
            format!(
                "{peers} peers share {} hosts; where the file has no latency within a host, \
                 its peers are {} apart",
                self.hosts,
                format_duration(WITHIN_HOST)
            )
        })
    }

    /// Peer p sits at host p modulo the number of hosts.
    pub(super) fn between(&self, from: PeerId, to: PeerId) -> u64 {
        match self.one_way_nanos(from.index() % self.hosts, to.index() % self.hosts) {
            0 if from != to => nanos(WITHIN_HOST),
            measured => measured,
        }
    }

    fn read(text: &str, settings: Settings) -> Result<Self, InputError> {
        if settings.unit.is_some_and(|unit| unit.is_zero()) {
            return Err(InputError::new("the unit of the latencies must be more than 0"));
        }
        let measurements = if json::detect(text) {
            json::read(text, settings)
        } else if graphml::detect(text) {
            graphml::read(text, settings.scale(false))
        } else if gml::detect(text) {
            gml::read(text, settings)
        } else if p2psim::detect(text) {
            p2psim::read(text, settings)
        } else {
            grid::read(text, settings)
        };
        measurements?.complete()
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
