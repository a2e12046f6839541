//! Experiments: a scenario with keys to vary, run with the same seeds for every variant.
//!
//! `docs/experiments.md` describes the file and the results.
//!
//! ```
//! use sandtable::scenario::Catalogue;
//! use sandtable::scenario::experiment::{Estimate, ExperimentResults, RunResult, VariantResult};
//!
//! let text = "kind = 'lookup'\nlookup.count = 20\nexperiment = { seeds = 2, vary.peers = [2, 8] }";
//! let experiment = Catalogue::default().experiment("sizes", text).load_experiment("sizes", &[])?;
//! let results: ExperimentResults = experiment.runner().run(|_| {})?.expect("nothing stops it");
//! assert!(results.passed());
//!
//! let (small, large): (&VariantResult, _) = (&results.variants[0], &results.variants[1]);
//! let hops: &Estimate = &large.metrics["mean_hops"];
//! assert!(hops.mean > small.metrics["mean_hops"].mean);
//! let first: &RunResult = &large.runs[0];
//! assert!(first.number("mean_hops").is_some_and(|it| it >= hops.min));
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod compare;
#[doc(hidden)]
pub mod files;
mod folder;
mod journal;
mod keys;
mod plot;
mod quantity;
mod results;
mod run;
mod table;
mod variants;

use std::ops::Range;
use std::path::Path;

pub use compare::{Comparison, Gain};
pub(super) use keys::ExperimentKeys;
use keys::PlotKeys;
pub use results::{Estimate, ExperimentResults, FaultTime, RunResult, VariantResult};
pub use run::ExperimentRun;
use sandtable_sim::input::{Document, InputError};
use variants::Variant;

use super::catalogue::find;
use super::{Catalogue, Scenario};

const MOST_RUNS: u64 = 1_000_000;

/// An experiment that has been read, with every variant's scenario.
///
/// ```
/// use sandtable::scenario::experiment::Experiment;
///
/// let experiment = Experiment::load("balancing", &["experiment.seeds=3"])?;
/// assert_eq!(experiment.runs() % 3, 0);
/// assert!(experiment.warnings().is_empty());
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct Experiment {
    name: String,
    document: Document,
    seeds: Range<u64>,
    variants: Vec<Variant>,
    metrics: Option<Vec<String>>,
    plots: Vec<PlotKeys>,
}

impl Experiment {
    /// Reads a built-in experiment by name, or a file. `overrides` are as for [`Scenario::load`].
    pub fn load(source: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, InputError> {
        Catalogue::default().load_experiment(source, overrides)
    }

    /// How many runs it has.
    pub fn runs(&self) -> u64 {
        (self.seeds.end - self.seeds.start).saturating_mul(self.variants.len() as u64)
    }

    /// What is odd about its scenarios or their files, but no error.
    pub fn warnings(&self) -> Vec<&str> {
        let warnings =
            self.variants.iter().flat_map(|variant| Scenario::warnings(&variant.scenario));
        std::collections::BTreeSet::from_iter(warnings.map(String::as_str)).into_iter().collect()
    }
}

impl Catalogue {
    /// As [`Experiment::load`], with this catalogue's names and kinds.
    ///
    /// ```
    /// let catalogue = sandtable::scenario::Catalogue::default();
    /// assert!(catalogue.load_experiment("scribe", &["experiment.seeds=2"])?.runs() >= 2);
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn load_experiment(
        &self,
        source: impl AsRef<Path>,
        overrides: &[&str],
    ) -> Result<Experiment, InputError> {
        let source = source.as_ref();
        let mut document = find(source, self.experiments(), "experiment")?;
        overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        sandtable_kind::keys::check_format(&document)?;
        let failed = |key: &str, cause: String| document.locate(InputError::at_key(key, cause));
        if document.value().get("experiment").is_none() {
            return Err(failed("experiment", "this table is missing, so nothing is varied".into()));
        }
        let keys: ExperimentKeys = document.parse("experiment")?;
        let seeds = keys.seeds().map_err(|error| document.locate(error))?;
        let variants = variants::read(self, &document, &keys, overrides)?;
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (metrics, plots) = (keys.metrics, keys.plot);
        let experiment =
            Experiment { name, document: document.clone(), seeds, variants, metrics, plots };
        if experiment.runs() > MOST_RUNS {
            return Err(failed("experiment.seeds", format!("they make over {MOST_RUNS} runs")));
        }
        Ok(experiment)
    }
}
