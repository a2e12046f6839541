//! Turns the answers to probes into a JSON Schema.

use sandtable_kind::schema::{Answer, Oracle, Probe, Step};
use serde_json::{Map, Value, json};

/// A type that contains itself is described no deeper than this.
const DEEPEST: usize = 8;

pub(super) fn describe(oracle: Oracle) -> Value {
    Place { oracle, path: Vec::new() }.schema()
}

struct Place {
    oracle: Oracle,
    path: Vec<Step>,
}

impl Place {
    fn ask(&self, sample: Option<&Value>) -> Answer {
        (self.oracle)(Probe { path: &self.path, sample })
    }

    fn then(&self, step: Step) -> Self {
        Self { oracle: self.oracle, path: [&self.path[..], &[step]].concat() }
    }

    fn schema(&self) -> Value {
        match self.ask(None) {
            _ if self.path.len() > DEEPEST => json!({}),
            Answer::Plain(schema) => schema,
            Answer::Table(keys) => self.table(keys),
            Answer::OneOf(variants) => self.one_of(variants),
            Answer::List(length) => self.list(length),
            Answer::Custom(expected) => self.custom(&expected),
            _ => json!({}),
        }
    }

    fn table(&self, keys: &[&'static str]) -> Value {
        let properties = Map::from_iter(
            keys.iter().map(|&key| (key.into(), self.then(Step::Name(key)).schema())),
        );
        // A reader names only the first key that it misses, so they are filled in one by one.
        let mut least = Map::new();
        while let Answer::Refused(cause) = self.ask(Some(&least.clone().into()))
            && let Some(key) = keys.iter().find(|key| cause == format!("missing field `{key}`"))
            && least.insert((*key).into(), sample_of(&properties[*key])).is_none()
        {}
        let stranger = json!({ "no such key": 0 });
        let is_closed = matches!(self.ask(Some(&stranger)), Answer::Refused(cause) if cause.starts_with("unknown"));
        let mut schema = json!({ "type": "object", "properties": properties, "additionalProperties": !is_closed });
        if !least.is_empty() {
            schema["required"] = least.keys().cloned().collect();
        }
        schema
    }

    fn one_of(&self, variants: &[&'static str]) -> Value {
        let is_bare =
            |name: &&&'static str| matches!(self.then(Step::Name(name)).ask(None), Answer::Bare);
        let (bare, filled): (Vec<&str>, Vec<&str>) = variants.iter().partition(is_bare);
        let names = json!({ "enum": bare });
        if filled.is_empty() {
            return names;
        }
        let contents =
            filled.iter().map(|&name| (name.into(), self.then(Step::Name(name)).schema()));
        let table = json!({
            "type": "object",
            "properties": Map::from_iter(contents),
            "additionalProperties": false,
            "minProperties": 1,
            "maxProperties": 1,
        });
        if bare.is_empty() { table } else { json!({ "anyOf": [names, table] }) }
    }

    /// A tuple's later items may be of other types than its first, so only numbers are assumed alike.
    fn list(&self, length: Option<usize>) -> Value {
        let items = self.then(Step::Item).schema();
        let Some(length) = length else { return json!({ "type": "array", "items": items }) };
        let is_number = items["type"] == "integer" || items["type"] == "number";
        let items = if is_number { json!({ "type": "number" }) } else { json!({}) };
        json!({ "type": "array", "items": items, "minItems": length, "maxItems": length })
    }

    /// Durations, rates and shares give an example between quotes. Anything else is left open.
    fn custom(&self, expected: &str) -> Value {
        let Some(example) = expected.split('"').nth(1) else { return json!({}) };
        let takes_numbers = matches!(self.ask(Some(&json!(0.5))), Answer::Accepted);
        let types = if takes_numbers { json!(["number", "string"]) } else { json!("string") };
        json!({ "type": types, "description": expected, "examples": [example] })
    }
}

/// A value that fits a schema made here.
fn sample_of(schema: &Value) -> Value {
    let given = [&schema["examples"][0], &schema["enum"][0], &schema["anyOf"][0]["enum"][0]];
    if let Some(value) = given.into_iter().find(|value| !value.is_null()) {
        return value.clone();
    }
    match schema["type"].as_str() {
        Some("boolean") => json!(false),
        Some("string") => json!(""),
        Some("array") => {
            json!(vec![
                sample_of(&schema["items"]);
                schema["minItems"].as_u64().unwrap_or(0) as usize
            ])
        }
        Some("object") => {
            let keys =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            keys.map(|key| (key, sample_of(&schema["properties"][key]))).collect()
        }
        _ => json!(1),
    }
}

#[cfg(test)]
#[expect(dead_code, reason = "the types are only described")]
mod tests {
    use sandtable_kind::schema::ask;
    use sandtable_sim::input::{Share, Span};
    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        every: Span,
        share: Option<Share>,
        size: [u8; 2],
        #[serde(rename = "do")]
        action: Action,
        #[serde(default)]
        more: Vec<Keys>,
    }

    #[derive(Deserialize)]
    enum Action {
        Rest,
        Go { to: u8 },
    }

    #[test]
    fn a_schema_says_what_the_reader_takes() {
        let schema = describe(ask::<Keys>);
        assert_eq!(schema["required"], json!(["every", "size", "do"]));
        assert_eq!(schema["additionalProperties"], false);
        let keys = &schema["properties"];
        assert_eq!(keys["every"]["type"], "string");
        assert_eq!(keys["share"]["type"], json!(["number", "string"]));
        assert_eq!(keys["size"]["maxItems"], 2);
        assert_eq!(keys["do"]["anyOf"][0], json!({ "enum": ["Rest"] }));
        let go = &keys["do"]["anyOf"][1]["properties"]["Go"];
        assert_eq!(
            go["properties"]["to"],
            json!({ "type": "integer", "minimum": 0, "maximum": 255 })
        );
        assert_eq!(go["additionalProperties"], true);
        assert_eq!(keys["more"]["items"]["required"], schema["required"]);
    }
}
