//! The JSON Schema of scenario files, worked out from the types that read them.

mod describe;

use describe::describe;
use sandtable_kind::keys::{Aims, Common, Files};
use sandtable_kind::schema::{Tables, ask};
use sandtable_sim::input::Document;
use sandtable_sim::sim::Strike;
use serde_json::{Map, Value, json};

use super::{Catalogue, Keys};

impl Catalogue {
    /// A JSON Schema (draft 7) of this catalogue's scenario and experiment files, for editors.
    ///
    /// It has every key with its type, from what each kind passes to [`Keys::table`]. Ranges, and
    /// rules between keys, are checked only when a file is loaded.
    ///
    /// ```
    /// let schema = sandtable::scenario::Catalogue::default().schema();
    /// assert_eq!(schema["properties"]["lookup"]["properties"]["count"]["type"], "integer");
    /// ```
    pub fn schema(&self) -> Value {
        let tables = Tables::default();
        #[cfg(feature = "experiments")]
        tables.note::<super::experiment::ExperimentKeys>("experiment");
        let mut schema = describe(ask::<Common>);
        let keys = &mut schema["properties"];
        keys["kind"] = json!({ "enum": Vec::from_iter(self.kinds().iter().map(|kind| kind.name)) });
        keys["fault"]["items"] = describe(ask::<Aims>);
        join(&mut keys["fault"]["items"], describe(ask::<Strike>));
        for kind in self.kinds() {
            for &table in kind.other_tables.iter().chain([&kind.name]) {
                keys[table] = json!({ "type": "object" });
            }
            // A kind has asked for its table even if it then finds it too empty.
            let _ =
                Document::from_value("schema", json!({ "kind": kind.name })).and_then(|document| {
                    let (common, files) = (&document.parse("")?, &Files::default());
                    (kind.read)(&Keys { document: &document, common, files, tables: &tables })
                });
        }
        for (name, oracle) in tables.0.into_inner() {
            if let Some(table) = keys.get_mut(&name) {
                join(table, describe(oracle));
            } else if !name.contains('.') {
                keys[&name] = describe(oracle);
            }
        }
        let mut whole = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Sandtable scenario",
        });
        join(&mut whole, schema);
        whole
    }
}

/// Adds a schema's keys to another's, since a table may be read in parts.
fn join(schema: &mut Value, mut more: Value) {
    let known = schema.get_mut("properties").and_then(Value::as_object_mut).map(std::mem::take);
    if let Some(keys) = more.get_mut("properties").and_then(Value::as_object_mut) {
        *keys = known.into_iter().flatten().chain(std::mem::take(keys)).collect::<Map<_, _>>();
    }
    if let (Value::Object(schema), Value::Object(more)) = (schema, more) {
        schema.extend(more);
    }
}
