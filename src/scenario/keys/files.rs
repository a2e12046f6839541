//! The data files that a scenario names, or holds as text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::Common;
use crate::input::{Document, GraphFile, InputError, Sessions, read_text};
use crate::interest::Script;
use crate::net::Matrix;

/// Read once, and shared by every run of a sweep.
#[derive(Clone, Default)]
pub(in crate::scenario) struct Files {
    pub matrix: Option<Matrix>,
    pub sessions: Option<Arc<Sessions>>,
    pub graph: Option<GraphFile>,
    pub regions: Option<Arc<Script>>,
    pub warnings: Vec<String>,
    /// The text of each file that was read, with the keys that it came from.
    texts: Vec<(&'static Source, Arc<str>)>,
}

/// A table's pair of keys: one for a file's path, and one for its text in place of that.
struct Source {
    table: &'static str,
    path: &'static str,
    text: &'static str,
}

const MATRIX: Source = Source { table: "network.matrix", path: "file", text: "text" };
const TRACE: Source = Source { table: "churn", path: "trace", text: "trace_text" };
const GRAPH: Source = Source { table: "gossip", path: "graph", text: "graph_text" };
const REGIONS: Source = Source { table: "interest", path: "file", text: "text" };

#[derive(Deserialize)]
struct RegionKeys {
    file: Option<PathBuf>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct GraphKeys {
    graph: Option<PathBuf>,
    graph_text: Option<String>,
}

impl Files {
    pub fn read(document: &Document, common: &Common) -> Result<Self, InputError> {
        let mut files = Self::default();
        if let Some(keys) = &common.network.matrix {
            let found =
                files.text(document, &MATRIX, keys.file.as_deref(), keys.text.as_deref())?;
            let (name, text) =
                found.ok_or_else(|| InputError::at_key(MATRIX.table, "needs `file`"))?;
            let matrix = Matrix::parse(&name, &text, keys.unit(), keys.round_trip)?;
            files
                .warnings
                .extend(matrix.warnings().iter().map(|warning| format!("{name}: {warning}")));
            files.matrix = Some(matrix);
        }
        if let Some(keys) = &common.churn
            && let Some((name, text)) =
                files.text(document, &TRACE, keys.trace.as_deref(), keys.trace_text.as_deref())?
        {
            files.sessions = Some(Arc::new(Sessions::parse(&name, &text)?));
        }
        let is_ours = |key: &str| [GRAPH.path, GRAPH.text].contains(&key);
        let keys: GraphKeys = document.parse_part(GRAPH.table, &[], is_ours)?;
        if let Some((name, text)) =
            files.text(document, &GRAPH, keys.graph.as_deref(), keys.graph_text.as_deref())?
        {
            let graph = GraphFile::parse(&name, &text)?;
            files.warnings.extend(graph.warnings().iter().map(|it| format!("{name}: {it}")));
            files.graph = Some(graph);
        }
        let is_ours = |key: &str| [REGIONS.path, REGIONS.text].contains(&key);
        let keys: RegionKeys = document.parse_part(REGIONS.table, &[], is_ours)?;
        if let Some((name, text)) =
            files.text(document, &REGIONS, keys.file.as_deref(), keys.text.as_deref())?
        {
            files.regions = Some(Arc::new(Script::parse(&name, &text)?));
        }
        Ok(files)
    }

    /// The number of peers, if a file sets it.
    pub fn peers(&self) -> Option<u32> {
        self.graph.as_ref().map(|graph| graph.names().len() as u32)
    }

    /// The data's name for errors, and its text.
    fn text(
        &mut self,
        document: &Document,
        source: &'static Source,
        path: Option<&Path>,
        text: Option<&str>,
    ) -> Result<Option<(String, Arc<str>)>, InputError> {
        let key = |name| format!("{}.{name}", source.table);
        match (path, text) {
            (None, None) => Ok(None),
            (None, Some(text)) => Ok(Some((key(source.text), text.into()))),
            (Some(_), Some(_)) => Err(InputError::at_key(
                key(source.text),
                format!("give it or `{}`, not both", source.path),
            )),
            (Some(path), None) => {
                let path = document.resolve(&key(source.path), path);
                let text: Arc<str> = read_text(&path)?.into();
                self.texts.push((source, Arc::clone(&text)));
                Ok(Some((path.display().to_string(), text)))
            }
        }
    }

    /// Puts each file's text into a scenario, in place of its path.
    pub fn embed(&self, scenario: &mut Value) {
        for (source, text) in &self.texts {
            let table = scenario.pointer_mut(&format!("/{}", source.table.replace('.', "/")));
            if let Some(Value::Object(table)) = table {
                table.shift_remove(source.path);
                table.insert(source.text.to_owned(), Value::from(&**text));
            }
        }
    }
}
