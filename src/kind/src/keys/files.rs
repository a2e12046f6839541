//! The data files that a scenario names, or holds as text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use sandtable_protocols::interest::Script;
use sandtable_sim::input::{Document, GraphFile, InputError, Sessions, read_text};
use sandtable_sim::net::Matrix;
use serde_json::Value;

use super::Common;
use crate::world::InputLines;

/// Read once, and shared by every run of a sweep.
#[derive(Clone, Default)]
pub struct Files {
    pub matrix: Option<Matrix>,
    pub sessions: Option<Arc<Sessions>>,
    pub graph: Option<GraphFile>,
    pub regions: Option<Arc<Script>>,
    pub warnings: Vec<String>,
    pub(crate) inputs: Option<InputLines>,
    /// The text of each file that was read, with the keys that it came from.
    texts: Vec<(Source, Arc<str>)>,
}

/// A table's pair of keys: one for a file's path, and one for its text in place of that.
#[derive(Clone)]
struct Source {
    table: Cow<'static, str>,
    path: &'static str,
    text: &'static str,
}

const MATRIX: Source =
    Source { table: Cow::Borrowed("network.matrix"), path: "file", text: "text" };
const TRACE: Source = Source { table: Cow::Borrowed("churn"), path: "trace", text: "trace_text" };
const GRAPH: Source = Source { table: Cow::Borrowed("gossip"), path: "graph", text: "graph_text" };
const REGIONS: Source = Source { table: Cow::Borrowed("interest"), path: "file", text: "text" };

impl Files {
    pub fn read(document: &Document, common: &Common, is_world: bool) -> Result<Self, InputError> {
        let mut files = Self::default();
        if let Some((name, text)) = files.text(document, &GRAPH)? {
            let graph = GraphFile::parse(&name, &text)?;
            files.warn(&name, graph.warnings());
            files.graph = Some(graph);
        }
        if let Some(keys) = &common.network.matrix {
            let found = files.text(document, &MATRIX)?;
            let (name, text) =
                found.ok_or_else(|| InputError::at_key(MATRIX.table, "needs `file`"))?;
            let matrix = Matrix::parse(&name, &text, keys.unit(), keys.round_trip)?;
            let joiners = common.peers_with_joiners() - u64::from(common.peers);
            let peers = joiners.saturating_add(files.peers().unwrap_or(common.peers).into());
            files.warn(&name, matrix.warnings());
            files.warn(&name, matrix.crowding(peers).as_slice());
            files.matrix = Some(matrix);
        }
        if common.churn.is_some()
            && let Some((name, text)) = files.text(document, &TRACE)?
        {
            let sessions = Sessions::parse(&name, &text)?;
            files.warn(&name, sessions.warnings());
            files.sessions = Some(Arc::new(sessions));
        }
        if let Some((name, text)) = files.text(document, &REGIONS)? {
            files.regions = Some(Arc::new(Script::parse(&name, &text)?));
        }
        // Any kind may play the battle, under that name.
        let table =
            if is_world { Cow::Owned(common.kind.clone()) } else { Cow::Borrowed("battle") };
        let before = files.texts.len();
        if let Some((name, text)) =
            files.text(document, &Source { table, path: "inputs", text: "inputs_text" })?
        {
            let inputs = InputLines::parse(&name, &text)?;
            files.texts[before..].iter_mut().for_each(|(_, text)| *text = inputs.text().into());
            files.warn(&name, inputs.is_empty().then(|| "it has no inputs".to_owned()).as_slice());
            files.inputs = Some(inputs);
        }
        Ok(files)
    }

    fn warn(&mut self, name: &str, warnings: &[String]) {
        self.warnings.extend(warnings.iter().map(|warning| format!("{name}: {warning}")));
    }

    /// The number of peers, if a file sets it.
    pub fn peers(&self) -> Option<u32> {
        self.graph.as_ref().map(|graph| graph.names().len() as u32)
    }

    /// The data's name for errors, and its text.
    fn text(
        &mut self,
        document: &Document,
        source: &Source,
    ) -> Result<Option<(String, Arc<str>)>, InputError> {
        let key = |name| format!("{}.{name}", source.table);
        let is_ours = |key: &str| [source.path, source.text].contains(&key);
        let mut given: BTreeMap<String, Option<String>> =
            document.parse_part(&source.table, &[], is_ours)?;
        let [path, text] = [source.path, source.text].map(|key| given.remove(key).flatten());
        match (path, text) {
            (None, None) => Ok(None),
            (None, Some(text)) => Ok(Some((key(source.text), text.into()))),
            (Some(_), Some(_)) => Err(InputError::at_key(
                key(source.text),
                format!("give it or `{}`, not both", source.path),
            )),
            (Some(path), None) => {
                let path = document.resolve(&key(source.path), path.as_ref());
                let text: Arc<str> = read_text(&path)?.into();
                self.texts.push((source.clone(), Arc::clone(&text)));
                Ok(Some((path.display().to_string(), text)))
            }
        }
    }

    /// Puts each file's text into a scenario, in place of its path.
    pub fn embed(&self, scenario: &mut Value) {
        for (source, text) in &self.texts {
            let table = scenario.pointer_mut(&format!("/{}", source.table.replace('.', "/")));
            if let Some(Value::Object(table)) = table {
                table.retain(|key, _| key != source.path);
                table.insert(source.text.to_owned(), Value::from(&**text));
            }
        }
    }
}
