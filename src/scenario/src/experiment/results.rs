//! An experiment's runs, and what they add up to.

use std::collections::BTreeMap;
use std::ops::Range;

use distrs::StudentsT;
use sandtable_sim::sim::{Fingerprint, Outcome};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::variants::Settings;
use super::{Comparison, Experiment};
use crate::{Metrics, ScenarioReport};

/// What an experiment came to. As JSON, it is `results.json`; it prints as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct ExperimentResults {
    format: u32,
    /// The experiment's name, or its file's.
    pub name: String,
    /// The seeds that every variant ran.
    pub seeds: Range<u64>,
    /// In the file's order.
    pub variants: Vec<VariantResult>,
    /// One for each metric of each plot that has a baseline.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    /// The metrics that the table shows.
    #[serde(skip)]
    pub(super) shown: Vec<String>,
    /// The rows to print: a metric, and the metric by which the best and worst runs are chosen.
    #[serde(skip)]
    pub(super) extremes: Vec<(String, String)>,
}

/// One variant's runs, and their means.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VariantResult {
    /// Its name, which several may share.
    pub name: Option<String>,
    /// The dotted keys that it sets.
    pub keys: Settings,
    /// How many runs did not pass. They are left out of the means.
    pub not_passed: usize,
    /// An estimate of each metric that is a number.
    pub metrics: BTreeMap<String, Estimate>,
    /// In order of seed.
    pub runs: Vec<RunResult>,
}

/// One run of an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunResult {
    /// Its seed.
    pub seed: u64,
    /// Its verdict.
    pub outcome: Outcome,
    /// The first invariant that failed.
    pub invariant: Option<String>,
    /// Its fingerprint.
    pub fingerprint: Fingerprint,
    /// The kind's metrics, with `simulated_s`, `events`, `messages` and `bytes`.
    pub metrics: Metrics,
    /// The faults that hit something.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<FaultTime>,
}

/// When a fault first struck.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaultTime {
    /// Its verb, such as `crash`.
    #[serde(rename = "do")]
    pub verb: String,
    /// In seconds.
    pub at_s: f64,
}

/// A metric over several runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// How many runs gave it.
    pub runs: usize,
    /// Their mean.
    pub mean: f64,
    /// The least of them.
    pub min: f64,
    /// The greatest of them.
    pub max: f64,
    /// The 95% confidence interval of the mean, by Student's t; `None` for a single run.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    pub(super) fn of(values: &[f64]) -> Option<Self> {
        let (runs, count) = (values.len(), values.len() as f64);
        let (min, max) =
            (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
        let mean = (values.iter().sum::<f64>() / count).clamp(min, max);
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let margin =
            || StudentsT::ppf(0.975, count - 1.0) * (squares / (count - 1.0) / count).sqrt();
        let interval = (runs > 1).then(margin).map(|margin| [mean - margin, mean + margin]);
        Some(Self { runs, mean, min, max, interval })
    }
}

impl From<ScenarioReport> for RunResult {
    fn from(ScenarioReport { report, mut metrics, .. }: ScenarioReport) -> Self {
        metrics.entry("simulated_s").or_insert(report.simulated.as_secs_f64().into());
        let traffic = report.network;
        for (name, count) in
            [("events", report.events), ("messages", traffic.sent), ("bytes", traffic.bytes)]
        {
            metrics.entry(name).or_insert(count.into());
        }
        let invariant = report.violations.into_iter().next().map(|first| first.invariant);
        let faults = report.faults.iter().filter(|fault| fault.hit).filter_map(|fault| {
            Some(FaultTime { verb: fault.verb.to_owned(), at_s: fault.at?.as_secs_f64() })
        });
        Self {
            faults: faults.collect(),
            seed: report.seed,
            outcome: report.outcome,
            invariant,
            fingerprint: report.fingerprint,
            metrics,
        }
    }
}

impl RunResult {
    /// A metric that is a number.
    pub fn number(&self, metric: &str) -> Option<f64> {
        self.metrics.get(metric)?.as_f64()
    }

    /// A metric that is a list of rows; empty if it is anything else.
    pub(super) fn rows(&self, metric: &str) -> Vec<&Metrics> {
        let list = self.metrics.get(metric).and_then(Value::as_array);
        list.into_iter().flatten().filter_map(Value::as_object).collect()
    }
}

impl VariantResult {
    pub(super) fn passed(&self) -> impl Iterator<Item = &RunResult> {
        self.runs.iter().filter(|run| run.outcome == Outcome::Pass)
    }

    /// The passing runs in which a metric is least and greatest, each with a word for that.
    pub(super) fn best_and_worst(&self, metric: &str) -> Vec<(&'static str, &RunResult)> {
        let ranked = || self.passed().filter_map(|run| Some((run.number(metric)?, run)));
        let order = |a: &(f64, _), b: &(f64, _)| a.0.total_cmp(&b.0);
        let ends = [("best", ranked().min_by(order)), ("worst", ranked().max_by(order))];
        ends.into_iter().filter_map(|(word, run)| Some((word, run?.1))).collect()
    }
}

impl ExperimentResults {
    /// `runs` has each variant's, in order of seed.
    pub(super) fn new(
        experiment: &Experiment,
        shown: Vec<String>,
        runs: Vec<Vec<RunResult>>,
    ) -> Self {
        let variants = experiment.variants.iter().zip(runs).map(|(variant, runs)| {
            let (name, keys) = (variant.name.clone(), variant.settings.clone());
            let mut result =
                VariantResult { name, keys, not_passed: 0, metrics: BTreeMap::new(), runs };
            let mut values = BTreeMap::<String, Vec<f64>>::new();
            for (metric, value) in result.passed().flat_map(|run| &run.metrics) {
                values.entry(metric.clone()).or_default().extend(value.as_f64());
            }
            let estimate = |(metric, values): (_, Vec<_>)| Some((metric, Estimate::of(&values)?));
            result.metrics = values.into_iter().filter_map(estimate).collect();
            result.not_passed = result.runs.len() - result.passed().count();
            result
        });
        let variants = Vec::from_iter(variants);
        let comparisons = experiment.plots.iter().flat_map(|it| Comparison::of_plot(it, &variants));
        let extremes =
            experiment.plots.iter().filter_map(|it| it.rows.clone().zip(it.best_and_worst.clone()));
        Self {
            format: 1,
            name: experiment.name.clone(),
            seeds: experiment.seeds.clone(),
            comparisons: comparisons.collect(),
            variants,
            shown,
            extremes: extremes.collect(),
        }
    }

    /// Whether every run passed.
    pub fn passed(&self) -> bool {
        self.variants.iter().all(|variant| variant.not_passed == 0)
    }

    /// The keys that tell variants apart, in order. Those that merely go with a name are left out.
    pub(super) fn telling_keys(&self) -> Vec<&str> {
        let differs = |key: &&str| {
            let mut pairs =
                self.variants.iter().flat_map(|a| self.variants.iter().map(move |b| (a, b)));
            pairs.any(|(a, b)| a.name == b.name && a.keys.get(*key) != b.keys.get(*key))
        };
        let keys = self.variants.iter().flat_map(|variant| variant.keys.keys());
        distinct(keys.map(String::as_str)).into_iter().filter(differs).collect()
    }
}

/// Each item once, in the order in which they first come.
pub(super) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}

#[cfg(test)]
mod tests {
    use super::Estimate;

    #[test]
    fn the_interval_is_students() {
        // The deviation is 1.5811, and t is 2.7764 for four degrees of freedom.
        let estimate = Estimate::of(&[3.0, 1.0, 5.0, 2.0, 4.0]).unwrap();
        assert_eq!((estimate.mean, estimate.min, estimate.max), (3.0, 1.0, 5.0));
        let [low, high] = estimate.interval.unwrap();
        assert!((low - 1.0368).abs() < 1e-4 && (high - 4.9632).abs() < 1e-4, "{low} {high}");
        assert_eq!(Estimate::of(&[7.0]).unwrap().interval, None);
        assert_eq!(Estimate::of(&[]), None);
    }
}
