//! Figures that are more than one number: distributions, time series and traffic.

mod distribution;
mod series;
mod traffic;

use std::time::Duration;

pub use distribution::Distribution;
use sandtable_sim::actor::{Instant, Message};
use sandtable_sim::input::{InputError, Span};
use sandtable_sim::sim::Sim;
use serde::Deserialize;
pub use series::{Column, TimeSeries};
use traffic::{Census, Traffic};

use crate::Metrics;

/// The `[measure]` table.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MeasureKeys {
    every: Option<Span>,
    traffic: bool,
}

/// What `[measure]` adds to the run of any kind.
pub(crate) struct Measuring {
    keys: MeasureKeys,
    pub series: TimeSeries,
}

impl Measuring {
    pub fn new(keys: MeasureKeys, is_live: bool) -> Result<Self, InputError> {
        let every = keys.every.map(|Span(every)| every);
        if every.is_some_and(|every| every < Duration::from_millis(1)) {
            Err(InputError::at_key("measure.every", "must be 1ms or more"))
        } else if keys.traffic && is_live {
            Err(InputError::at_key("measure.traffic", "a live run sees no messages"))
        } else {
            Ok(Self { keys, series: TimeSeries::new(every) })
        }
    }

    pub fn attach<M: Message>(&self, sim: &mut Sim<M>, is_live: bool) {
        if self.keys.every.is_some() {
            sim.monitor(Census(self.series.level("live_peers")));
        }
        if !is_live && (self.keys.every.is_some() || self.keys.traffic) {
            sim.tap(Traffic::new(&self.series, self.keys.traffic));
        }
    }

    /// A kind's own metrics stand.
    pub fn report<M: Message>(&self, sim: &mut Sim<M>, end: Instant, metrics: &mut Metrics) {
        if self.keys.every.is_some() {
            metrics.entry("series").or_insert_with(|| self.series.rows(end).into());
        }
        let Some(traffic) = sim.tap_mut::<Traffic>().filter(|_| self.keys.traffic) else { return };
        metrics.entry("traffic").or_insert_with(|| traffic.by_peer().into());
        if self.keys.every.is_some() {
            metrics.entry("traffic_series").or_insert_with(|| traffic.over_time(end).into());
        }
    }
}
