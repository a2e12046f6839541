//! Replay files: a whole scenario, and how its run ended.

use std::path::Path;

use sandtable_sim::check::saved::{Expected, json_text, write_json};
use sandtable_sim::input::{Document, InputError};
use sandtable_sim::sim::Report;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Catalogue, Scenario, ScenarioReport};

const FORMAT: u32 = 1;

/// A saved run that needs no other file.
///
/// ```
/// use sandtable::scenario::{Replay, Scenario};
///
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("run.json");
/// let scenario = Scenario::from_toml("kind = 'lookup'\npeers = 3\nlookup.count = 2")?;
/// Replay::new(scenario.clone(), &scenario.run()?.report).save(&file)?;
///
/// let replay = Replay::load(&file)?;
/// assert_eq!(replay.mismatch(&replay.scenario().run()?), None);
/// assert!(replay.mismatch(&scenario.with_seed(2).run()?).is_some());
///
/// let pasted = Replay::from_json(r#"{"format": 1, "scenario": {"kind": "lookup"}}"#)?;
/// assert_eq!(pasted.scenario().to_json()["kind"], "lookup");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Replay {
    scenario: Scenario,
    expected: Option<Expected>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<Expected>,
    scenario: Value,
}

impl Replay {
    /// A scenario with the report that it gave.
    pub fn new(scenario: Scenario, report: &Report) -> Self {
        Self { scenario, expected: Some(Expected::of(report)) }
    }

    /// Reads a replay file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Catalogue::default().load_replay(path)
    }

    /// Reads the text of a replay file.
    pub fn from_json(text: &str) -> Result<Self, InputError> {
        Catalogue::default().replay_from_json(text)
    }

    pub(super) fn read(catalogue: &Catalogue, document: &Document) -> Result<Self, InputError> {
        document.check_format(FORMAT, "replay file")?;
        if document.value().get("case").is_some() {
            let cause =
                "this is a test's failure; replay it with `SANDTABLE_REPLAY=FILE cargo test`";
            return Err(document.locate(InputError::at_key("case", cause)));
        }
        let Stored { expected, .. } = document.parse("")?;
        Ok(Self {
            scenario: Scenario::from_document(catalogue, document.inside("scenario")?, &[])?,
            expected,
        })
    }

    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), InputError> {
        write_json(path.as_ref(), &self.stored())
    }

    /// The text of its file.
    #[doc(hidden)]
    pub fn to_text(&self) -> Result<String, InputError> {
        json_text(&self.stored())
    }

    fn stored(&self) -> Stored {
        Stored {
            format: FORMAT,
            expected: self.expected.clone(),
            scenario: self.scenario.to_json(),
        }
    }

    /// The scenario to run.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// Says how a run of the scenario differs from the saved one, if it does.
    pub fn mismatch(&self, result: &ScenarioReport) -> Option<String> {
        self.expected.as_ref()?.mismatch(&result.report)
    }

    /// A `#[test]` that fails for as long as this run does. `None` if it holds a large data file.
    #[doc(hidden)]
    pub fn as_test(&self) -> Option<String> {
        let stored = Stored { expected: None, ..self.stored() };
        let text = serde_json::to_string(&stored).ok().filter(|text| text.len() < 10_000)?;
        let (kind, seed) = (&self.scenario.common.kind, self.scenario.common.seed);
        let is_built_in = Catalogue::default().kinds().iter().any(|known| known.name == kind);
        let read = if is_built_in {
            "sandtable::scenario::Replay::from_json".to_owned()
        } else {
            format!("{}.replay_from_json", self.scenario.catalogue.expression())
        };
        let kind = kind.replace(|character: char| !character.is_alphanumeric(), "_");
        Some(format!(
            "#[test]\nfn {kind}_seed_{seed}() {{\n    let replay = {read}({}).unwrap();\n    \
             replay.scenario().run().unwrap().report.assert_pass();\n}}",
            sandtable_sim::check::saved::raw_literal(&text)
        ))
    }
}
