//! Keeps each finished run in a file of its own, so that an interrupted experiment can resume.

use std::fs;
use std::path::{Path, PathBuf};

use sandtable_sim::actor::Digest;
use sandtable_sim::check::saved::write_json;
use sandtable_sim::input::InputError;
use serde::{Deserialize, Serialize};

use super::RunResult;
use super::folder::read_own;
use crate::Scenario;

const FORMAT: u32 = 1;

pub(super) struct Journal {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    format: u32,
    run: RunResult,
}

/// Stands for all of a variant's keys and data files, so that a changed variant starts afresh.
pub(super) fn identity(scenario: &Scenario) -> u64 {
    Digest::of(&scenario.to_json().to_string()).hash()
}

impl Journal {
    pub fn within(results: &Path) -> Self {
        Self { folder: results.join("unfinished") }
    }

    fn path(&self, variant: u64, seed: u64) -> PathBuf {
        self.folder.join(format!("{variant:016x}-{seed}.json"))
    }

    /// A run that cannot be read is simply made again, but a later release's work is not overwritten.
    pub fn read(&self, variant: u64, seed: u64) -> Result<Option<RunResult>, InputError> {
        let Some(document) = read_own(&self.path(variant, seed)) else { return Ok(None) };
        if document.value()["format"].is_number() {
            document.check_format(FORMAT, "unfinished experiment")?;
        }
        let entry = Entry::deserialize(document.value()).ok();
        Ok(entry.map(|entry| entry.run).filter(|run| run.seed == seed))
    }

    pub fn write(&self, variant: u64, run: &RunResult) -> Result<(), InputError> {
        write_json(&self.path(variant, run.seed), &Entry { format: FORMAT, run: run.clone() })
    }

    /// Removes these runs, and the folder unless it holds something else, such as another's runs.
    pub fn clear(&self, runs: impl Iterator<Item = (u64, u64)>) {
        runs.for_each(|(variant, seed)| _ = fs::remove_file(self.path(variant, seed)));
        let _ = fs::remove_dir(&self.folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_opens_and_a_later_one_is_refused() {
        let sample = include_str!("../../../../tests/formats/1/written/unfinished.json");
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal { folder: folder.path().to_owned() };
        fs::write(journal.path(7, 0), sample).unwrap();
        let run = serde_json::to_value(journal.read(7, 0).unwrap()).unwrap();
        assert_eq!(run, serde_json::from_str::<serde_json::Value>(sample).unwrap()["run"]);
        fs::write(journal.path(7, 0), r#"{"format": 2}"#).unwrap();
        assert!(journal.read(7, 0).unwrap_err().cause().contains("a later release"));
    }
}
