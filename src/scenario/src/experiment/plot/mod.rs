//! An experiment's plots: what each shows, and how that is drawn.

mod axis;
mod chart;
mod check;
mod draw;
mod labels;
mod means;
mod pen;
mod rows;

use axis::Axis;
use chart::{Chart, Mark};
pub(super) use check::check;

use super::files::{File, file_word};
use super::keys::PlotKeys;
use super::{ExperimentResults, VariantResult};

/// One plot's keys, and the results that it draws from.
#[derive(Clone, Copy)]
struct Plot<'a> {
    keys: &'a PlotKeys,
    results: &'a ExperimentResults,
}

/// Without any `[[plot]]`, each metric of the table gets one.
pub(super) fn draw_all(plots: &[PlotKeys], results: &ExperimentResults) -> Vec<File> {
    let x = results.telling_keys().first().map(|&key| key.to_owned());
    let of_metric =
        |y: &String| PlotKeys { x: x.clone(), y: vec![y.clone()], ..PlotKeys::default() };
    let plots = if plots.is_empty() {
        results.shown.iter().map(of_metric).collect()
    } else {
        plots.to_vec()
    };
    let mut files = Vec::new();
    for (number, keys) in (1..).zip(&plots) {
        let plot = Plot { keys, results };
        let only = |chart| vec![(String::new(), chart)];
        let charts = match (&keys.rows, &keys.best_and_worst) {
            (None, _) if keys.against.is_some() => only(plot.gains()),
            (None, _) => only(plot.means()),
            (Some(rows), Some(by)) => plot.extremes(rows, by),
            (Some(rows), None) if keys.cdf => only(plot.cdf(rows)),
            (Some(rows), None) if keys.is_over_time() => only(plot.over_time(rows)),
            (Some(rows), None) => only(plot.scatter(rows)),
        };
        let subject = file_word(keys.y.first().or(keys.x.as_ref()).map_or("", String::as_str));
        for (suffix, chart) in charts {
            let name = format!("{number}-{subject}{suffix}.svg");
            files.push(File { name, bytes: draw::svg(chart).into() });
        }
    }
    files
}

impl<'a> Plot<'a> {
    fn x(self) -> &'a str {
        self.keys.x.as_deref().unwrap_or_default()
    }

    fn shown(self) -> impl Iterator<Item = &'a VariantResult> + Clone {
        self.results.variants.iter().filter(move |variant| self.keys.shows(&variant.name))
    }

    fn blank(self, mark: Mark, note: String) -> Chart {
        let keys = self.keys;
        let [left_out, runs] =
            [|it: &VariantResult| it.not_passed, |it: &VariantResult| it.runs.len()]
                .map(|count| self.shown().map(count).sum::<usize>());
        let warning = format!(
            "{left_out} of {runs} runs did not pass and are left out, which may bias what is shown."
        );
        Chart {
            title: keys.title.clone().unwrap_or_else(|| labels::in_words(&self.results.name)),
            subject: labels::Name::of(keys.y.first().map_or(self.x(), String::as_str)).words,
            notes: [note].into_iter().chain((left_out > 0).then_some(warning)).collect(),
            x: Axis::of(&[self.x().to_owned()], keys.x_label.clone(), keys.log_x),
            y: Axis::of(&keys.y, keys.y_label.clone(), keys.log_y),
            diagonal: keys.diagonal.clone(),
            mark,
            series: Vec::new(),
            gaps: Vec::new(),
            faults: Vec::new(),
        }
    }

    fn seeds(self) -> String {
        match self.results.seeds.end - self.results.seeds.start {
            1 => format!("seed {}", self.results.seeds.start),
            count => format!("{count} seeds"),
        }
    }

    /// Names a series by what tells it from the others.
    fn series_name(self, variant: &VariantResult, keys: &[&str], y: &str) -> String {
        let has_label =
            variant.name.is_some() || keys.iter().any(|key| variant.keys.contains_key(*key));
        let y = labels::Name::of(y).words;
        match (has_label, self.keys.y.len()) {
            (false, _) => y,
            (true, ..=1) => labels::variant(variant, keys),
            (true, _) => format!("{y}, {}", labels::variant(variant, keys)),
        }
    }
}
