//! A test's failure, as it is kept on disk and pasted into tests.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::input::{Document, InputError, WholeFile};
use crate::sim::{Case, Fingerprint, Outcome, Report};

const FORMAT: u32 = 1;

/// How a saved run ended, for telling whether a replay is still the same run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct Expected {
    outcome: Outcome,
    invariant: Option<String>,
    fingerprint: Fingerprint,
}

impl Expected {
    pub fn of(report: &Report) -> Self {
        let invariant = report.violations.first().map(|violation| violation.invariant.clone());
        Self { outcome: report.outcome, invariant, fingerprint: report.fingerprint }
    }

    /// Says how a replay differs from the saved run, if it does.
    pub fn mismatch(&self, report: &Report) -> Option<String> {
        let now = Self::of(report);
        let [then_text, now_text] = [self, &now].map(|run| match &run.invariant {
            Some(invariant) => format!("failed `{invariant}` with fingerprint {}", run.fingerprint),
            None => format!("passed with fingerprint {}", run.fingerprint),
        });
        (now != *self).then(|| {
            format!("the run no longer matches the saved one, so the code or the file has changed: that {then_text}, and this {now_text}")
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Saved {
    format: u32,
    /// Which of its test's calls of `check` it is for, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<u32>,
    pub case: Case,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
}

impl Saved {
    pub fn new(case: &Case, report: Option<&Report>) -> Self {
        Self { format: FORMAT, call: None, case: case.clone(), expected: report.map(Expected::of) }
    }

    pub fn read(document: &Document) -> Result<Self, InputError> {
        document.check_format(FORMAT, "saved failure")?;
        document.parse("")
    }
}

/// Writes a file of JSON whole, making its folder if need be.
#[doc(hidden)]
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), InputError> {
    let failed = |error| WholeFile::failure(path, &error);
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failed)?;
    WholeFile::save(path, json_text(value)?)
}

/// JSON as it stands in a file.
#[doc(hidden)]
pub fn json_text(value: &impl Serialize) -> Result<String, InputError> {
    let text = serde_json::to_string_pretty(value);
    text.map(|text| text + "\n").map_err(|error| InputError::new(error.to_string()))
}

/// Text as a raw string literal of Rust.
#[doc(hidden)]
pub fn raw_literal(text: &str) -> String {
    let mut hashes = "#".to_owned();
    while text.contains(&format!("\"{hashes}")) {
        hashes.push('#');
    }
    format!("r{hashes}\"{text}\"{hashes}")
}

/// Text as one word of the system's usual shell.
#[doc(hidden)]
pub fn shell_word(text: &str) -> String {
    super::shell::Shell::HERE.word(text)
}
