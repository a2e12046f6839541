//! Networks, as data.

use std::fmt;
use std::time::Duration;

use proptest::prelude::Strategy;
use serde::Serialize;

use crate::input::SpanRange;
use crate::net::{Latency, Network};

/// How long a reordered message may be held back: a scenario's default for `reorder_by`.
const REORDER_BY: Duration = Duration::from_millis(100);

/// A generated network. It converts into a [`Network`], and prints as a `[network]` table's keys.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Conditions {
    latency: SpanRange,
    #[serde(skip_serializing_if = "is_zero")]
    loss: f64,
    #[serde(skip_serializing_if = "is_zero")]
    duplicate: f64,
    #[serde(skip_serializing_if = "is_zero")]
    reorder: f64,
}

/// Networks with latencies from 1 to 150 ms, that lose up to `most_loss` of the messages, and
/// duplicate and reorder up to 15%. They shrink towards a fixed 1 ms and no trouble.
///
/// # Panics
/// If `most_loss` is not from 0 to 1.
#[track_caller]
pub fn networks(most_loss: f64) -> impl Strategy<Value = Conditions> + Clone {
    assert!((0.0..=1.0).contains(&most_loss), "the loss must be from 0 to 1, not {most_loss}");
    (shares(most_loss), shares(0.15), shares(0.15), 0..=100_u64, 1..=50_u64).prop_map(
        |(loss, duplicate, reorder, width, least)| {
            let [least, most] = [least, least + width].map(Duration::from_millis);
            Conditions { latency: SpanRange(least, most), loss, duplicate, reorder }
        },
    )
}

/// Zero half of the time, so that each kind of trouble is also met without the others.
fn shares(most: f64) -> impl Strategy<Value = f64> + Clone {
    let steps = (most * 1000.0).ceil() as u32;
    (0..=2 * steps).prop_map(move |step| (f64::from(step.saturating_sub(steps)) / 1000.0).min(most))
}

fn is_zero(share: &f64) -> bool {
    *share == 0.0
}

impl From<Conditions> for Network {
    fn from(conditions: Conditions) -> Self {
        let Conditions { latency: SpanRange(least, most), loss, duplicate, reorder } = conditions;
        let mut network = Self::default();
        network.latency(Latency::uniform(least, most)).loss(loss);
        network.duplicate(duplicate).reorder(reorder, REORDER_BY);
        network
    }
}

impl fmt::Debug for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::input::tree::write_inline_toml(f, self)
    }
}
