//! The `[experiment]` table.

use std::ops::Range;

use sandtable_sim::check::parse_seeds;
use sandtable_sim::input::InputError;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ExperimentKeys {
    seeds: Option<Value>,
    pub vary: Map<String, Value>,
    pub variant: Vec<VariantKeys>,
    pub metrics: Option<Vec<String>>,
    pub plot: Vec<PlotKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct VariantKeys {
    pub name: Option<String>,
    pub set: Map<String, Value>,
    pub vary: Map<String, Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PlotKeys {
    /// A varied key or a metric; with `rows`, a column. Without it, variants stand side by side.
    pub x: Option<String>,
    pub y: Vec<String>,
    pub log_x: bool,
    pub log_y: bool,
    pub title: Option<String>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    /// Draws the share of the rows whose `x` is at most each value.
    pub cdf: bool,
    /// A column whose values split the rows into series.
    pub by: Option<String>,
    /// The name of a line on which y equals x.
    pub diagonal: Option<String>,
    /// A metric that is a list of rows.
    pub rows: Option<String>,
    /// A metric whose least and greatest runs have their rows shown as stacked bars.
    pub best_and_worst: Option<String>,
    /// The names of the variants to draw; without it, all.
    pub only: Option<Vec<String>>,
    /// The name of the variants that make a baseline, from which the others' distance is drawn.
    pub against: Option<String>,
}

impl PlotKeys {
    pub fn is_over_time(&self) -> bool {
        self.rows.is_some() && self.x.as_deref() == Some("at_s") && !self.cdf
    }

    pub fn shows(&self, variant: &Option<String>) -> bool {
        self.only.as_ref().is_none_or(|only| variant.as_ref().is_some_and(|it| only.contains(it)))
    }
}

impl ExperimentKeys {
    pub fn seeds(&self) -> Result<Range<u64>, InputError> {
        let seeds = match &self.seeds {
            None => Some(0..10),
            Some(Value::String(range)) => parse_seeds(range),
            Some(count) => parse_seeds(&count.to_string()),
        };
        let cause = "expected a count such as 10, or a range such as \"10..20\"";
        seeds.ok_or_else(|| InputError::at_key("experiment.seeds", cause))
    }
}
