//! A scenario's report.

use std::fmt;

use sandtable_sim::sim::Report;
use serde::Serialize;
use serde_json::Value;

/// A kind's figures, by name.
pub type Metrics = serde_json::Map<String, Value>;

/// What a scenario came to. As JSON, it is the report that `docs/outputs.md` describes.
///
/// ```
/// let result = sandtable::scenario::Scenario::load("lookup", &["peers=3", "lookup.count=5"])?.run()?;
/// assert_eq!((result.kind.as_str(), &result.metrics["lost"]), ("lookup", &0.into()));
/// assert_eq!(serde_json::to_value(&result).unwrap()["outcome"], "pass");
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct ScenarioReport {
    format: u32,
    /// The scenario's kind.
    pub kind: String,
    /// What any run reports.
    #[serde(flatten)]
    pub report: Report,
    /// The kind's own figures.
    pub metrics: Metrics,
}

impl ScenarioReport {
    pub(super) fn new(kind: &str, report: Report, mut metrics: Metrics) -> Self {
        // A kind's own metric stands, so that adding one here can never change a kind's results.
        metrics.entry("live_peers").or_insert(report.peers.live.into());
        metrics.entry("largest_departure").or_insert(report.peers.largest_departure.into());
        Self { format: 1, kind: kind.to_owned(), report, metrics }
    }
}

impl fmt::Display for ScenarioReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, {}", self.kind, self.report)?;
        // A list of rows would fill the screen, so only the JSON has it.
        let shown = || self.metrics.iter().filter(|(_, value)| !is_rows(value));
        let width = shown().map(|(name, _)| name.len()).max().unwrap_or(0);
        shown().try_for_each(|(name, value)| {
            write!(f, "\n  {name:width$}  ")?;
            match value {
                Value::String(text) => f.write_str(text),
                Value::Number(number) if number.is_f64() => {
                    // A share that falls short must not read as all.
                    let number = number.as_f64().unwrap_or(0.0);
                    write!(f, "{:.3}", if number < 1.0 { number.min(0.999) } else { number })
                }
                Value::Null => f.write_str("none"),
                other => write!(f, "{other}"),
            }
        })
    }
}

/// Whether a metric is a list of rows.
pub fn is_rows(metric: &Value) -> bool {
    metric.as_array().is_some_and(|list| list.iter().all(Value::is_object))
}

/// Builds [`Metrics`] from names and values.
#[doc(hidden)]
#[macro_export]
macro_rules! metrics {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::Metrics::from_iter([$((stringify!($name).to_owned(), serde_json::json!($value))),*])
    };
}

/// A ratio or a mean; `None`, and so null in a report, when there was nothing to measure.
pub fn ratio(total: f64, count: f64) -> Option<f64> {
    (count > 0.0).then(|| total / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kinds_own_metric_is_not_overwritten() {
        let own = Metrics::from_iter([("live_peers".to_owned(), "mine".into())]);
        let metrics =
            ScenarioReport::new("own", sandtable_sim::Sim::<()>::new(1).run(), own).metrics;
        assert_eq!(metrics["live_peers"], "mine");
        assert_eq!(metrics["largest_departure"], 0);
    }
}
