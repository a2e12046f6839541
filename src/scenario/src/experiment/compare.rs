//! Compares variants with a baseline at equal cost, which no key can set.

use serde::Serialize;

use super::keys::PlotKeys;
use super::{Estimate, RunResult, VariantResult};

/// How far variants lie above a baseline in one metric, where another metric is equal.
///
/// ```
/// # let text = r#"
/// # kind = "gossip"
/// # peers = 12
/// # gossip.steps = 30
/// # [experiment]
/// # seeds = 1
/// # variant = [
/// #     { name = "fixed", set.gossip.protocol = "fixed", vary.gossip.probability = [0.1, 1.0] },
/// #     { name = "broadcast", set.gossip.protocol = "broadcast" },
/// # ]
/// # plot = [{ x = "overhead_ratio", y = ["coverage"], against = "fixed" }]
/// # "#;
/// # let catalogue = sandtable::scenario::Catalogue::default().experiment("mine", text);
/// let results = catalogue.load_experiment("mine", &[])?.runner().run(|_| {})?.unwrap();
/// let comparison = &results.comparisons[0];
/// assert_eq!([&comparison.y, &comparison.against], ["coverage", "fixed"]);
/// assert_eq!(results.variants[comparison.gains[0].variant].name.as_deref(), Some("broadcast"));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The metric that is held equal.
    pub x: String,
    /// The metric that is compared.
    pub y: String,
    /// The name of the variants that make the baseline.
    pub against: String,
    /// One for each other variant that has runs within the baseline's range.
    pub gains: Vec<Gain>,
}

/// One variant's distance from the baseline.
///
/// ```
/// use sandtable::scenario::experiment::Gain;
///
/// fn is_clearly_better(it: &Gain) -> bool {
///     it.gain.interval.is_some_and(|[low, _]| low > 0.0)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// Its place among the variants.
    pub variant: usize,
    /// The mean `x` of the runs that were compared.
    pub x: f64,
    /// Each run's `y`, less that of its own seed's baseline, which is joined by straight lines.
    pub gain: Estimate,
}

impl Comparison {
    /// One for each `y` of a plot that has `against`.
    pub(super) fn of_plot(plot: &PlotKeys, variants: &[VariantResult]) -> Vec<Self> {
        let Some((x, against)) = plot.x.as_ref().zip(plot.against.as_ref()) else {
            return Vec::new();
        };
        let is_baseline = |variant: &VariantResult| variant.name.as_ref() == Some(against);
        let compare = |y: &String| {
            let point = |run: &RunResult| run.number(x).zip(run.number(y));
            let gain_of_run = |run: &RunResult| {
                let baseline = variants.iter().filter(|it| is_baseline(it));
                let line = baseline.filter_map(|it| point(it.passed_with(run.seed)?));
                let (x, y) = point(run)?;
                Some((x, y - height(line.collect(), x)?))
            };
            let others = variants.iter().enumerate();
            let others = others.filter(|(_, it)| !is_baseline(it) && plot.shows(&it.name));
            let gains = others.filter_map(|(variant, result)| {
                let (xs, gains): (Vec<_>, Vec<_>) = result.passed().filter_map(gain_of_run).unzip();
                Some(Gain { variant, x: Estimate::of(&xs)?.mean, gain: Estimate::of(&gains)? })
            });
            Self { x: x.clone(), y: y.clone(), against: against.clone(), gains: gains.collect() }
        };
        plot.y.iter().map(compare).collect()
    }

    pub(super) fn title(&self) -> String {
        format!("{} less that of {}, at equal {}", self.y, self.against, self.x)
    }
}

impl VariantResult {
    fn passed_with(&self, seed: u64) -> Option<&RunResult> {
        let run = &self.runs[self.runs.binary_search_by_key(&seed, |run| run.seed).ok()?];
        (run.outcome == sandtable_sim::sim::Outcome::Pass).then_some(run)
    }
}

/// The height of the line through the points, which does not go beyond them.
fn height(points: Vec<(f64, f64)>, x: f64) -> Option<f64> {
    let order = |one: &&(f64, f64), other: &&(f64, f64)| one.0.total_cmp(&other.0);
    let &(left, from) = points.iter().filter(|point| point.0 <= x).max_by(order)?;
    let &(right, to) = points.iter().filter(|point| point.0 >= x).min_by(order)?;
    Some(if right > left { from + (to - from) * (x - left) / (right - left) } else { from })
}

#[cfg(test)]
mod tests {
    use super::height;

    #[test]
    fn a_baseline_is_interpolated_but_not_extended() {
        let at = |x| height(vec![(4.0, 0.0), (1.0, 10.0), (2.0, 20.0)], x);
        assert_eq!([1.0, 1.5, 3.5, 4.0].map(at), [10.0, 15.0, 5.0, 0.0].map(Some));
        assert_eq!([0.5, 4.5].map(at), [None, None]);
    }
}
