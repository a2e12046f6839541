//! What every matching peer is told at birth.

use std::sync::Arc;
use std::time::Duration;

use sandtable_sim::actor::Address;

use crate::interest::{Source, Units, Variant};

/// The settings of distributed matching, the same on all peers.
///
/// ```
/// use std::{sync::Arc, time::Duration};
/// use sandtable::interest::{MatchingConfig, Movement, Units};
///
/// let mut config = MatchingConfig::new(Arc::new(Movement::uniform(1, 40, 5)), Units::WHOLE);
/// config.interval = Duration::from_millis(50);
/// assert_eq!(config.patience, Duration::from_secs(4));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct MatchingConfig<const D: usize> {
    /// The regions' movement.
    pub source: Arc<dyn Source<D>>,
    /// The work units. [`Variant::Sim`] ignores them.
    pub units: Units<D>,
    /// How units are spread; by default [`Variant::Dim`].
    pub variant: Variant,
    /// The peers that start with the run, in order; by default all that are spawned together.
    #[doc(hidden)]
    pub founders: Option<Vec<Address>>,
    /// The least time from the start of one step to that of the next; by default 100 ms.
    pub interval: Duration,
    /// How long a peer may be silent before others go on without it; by default 4 s, and less
    /// than 8 ms counts as that.
    pub patience: Duration,
    /// The compute for each piece of [work](crate::interest::SerialMatcher::work); by default 100 ns.
    pub cost_of_work: Duration,
    /// The compute to send a region to another peer, and again to receive it; by default 1 µs.
    pub cost_of_copy: Duration,
}

impl<const D: usize> MatchingConfig<D> {
    /// The default settings for these regions and units.
    pub fn new(source: Arc<dyn Source<D>>, units: Units<D>) -> Self {
        Self {
            source,
            units,
            variant: Variant::Dim,
            founders: None,
            interval: Duration::from_millis(100),
            patience: Duration::from_secs(4),
            cost_of_work: Duration::from_nanos(100),
            cost_of_copy: Duration::from_micros(1),
        }
    }

    /// The units that the variant uses.
    #[doc(hidden)]
    pub fn units_in_use(&self) -> Units<D> {
        if self.variant == Variant::Sim { Units::WHOLE } else { self.units }
    }

    pub(super) fn patience(&self) -> Duration {
        self.patience.max(Duration::from_millis(8))
    }

    pub(super) fn cost(&self, work: u64, copies: u64) -> Duration {
        let times = |cost: Duration, count| sandtable_sim::actor::nanos(cost).saturating_mul(count);
        let (work, copies) = (times(self.cost_of_work, work), times(self.cost_of_copy, copies));
        Duration::from_nanos(work.saturating_add(copies))
    }
}
