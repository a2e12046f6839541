//! Turns the keys to vary into one scenario for each variant.

use sandtable_sim::input::{Document, InputError};
use serde_json::{Map, Value};

use super::keys::{ExperimentKeys, VariantKeys};
use crate::{Catalogue, Scenario};

const MOST_VARIANTS: usize = 1000;

/// Dotted keys with their values.
pub(super) type Settings = Map<String, Value>;

pub(super) struct Variant {
    pub name: Option<String>,
    pub settings: Settings,
    pub scenario: Scenario,
    /// The table that made it, for errors.
    table: String,
}

pub(super) fn read(
    catalogue: &Catalogue,
    document: &Document,
    keys: &ExperimentKeys,
    overrides: &[&str],
) -> Result<Vec<Variant>, InputError> {
    let (unnamed, mut variants) = ([VariantKeys::default()], Vec::<Variant>::new());
    let listed = if keys.variant.is_empty() { &unnamed } else { &keys.variant[..] };
    for (index, VariantKeys { name, set, vary }) in listed.iter().enumerate() {
        let own = format!("experiment.variant[{index}]");
        let table = if keys.variant.is_empty() { "experiment.vary".to_owned() } else { own };
        let failed = |cause: String| document.locate(InputError::at_key(&table, cause));
        let (set, mut lists) = (flatten(set), flatten(&keys.vary));
        lists.retain(|key, _| !set.contains_key(key));
        lists.extend(flatten(vary));
        for mut settings in combinations(&lists, MOST_VARIANTS - variants.len()).map_err(failed)? {
            settings.extend(set.clone());
            let given = overrides.iter().filter_map(|it| Some(it.split_once('=')?.0.trim()));
            if let Some(key) = given.chain(["seed"]).find(|key| settings.contains_key(*key)) {
                return Err(failed(format!("`{key}` cannot be both varied and given")));
            }
            if variants.iter().any(|other| (&other.name, &other.settings) == (name, &settings)) {
                return Err(failed(format!("{} comes twice", describe(name, &settings))));
            }
            let mut varied = document.clone();
            varied.remove("experiment");
            for (key, value) in &settings {
                varied.put(key, value.clone()).map_err(failed)?;
            }
            let scenario = Scenario::read(catalogue, &varied, None)
                .map_err(|error| blame(document, &table, name, &settings, error))?;
            variants.push(Variant { name: name.clone(), settings, scenario, table: table.clone() });
        }
    }
    Ok(variants)
}

impl Variant {
    /// Says which variant an error came from.
    pub fn blame(&self, document: &Document, error: InputError) -> InputError {
        blame(document, &self.table, &self.name, &self.settings, error)
    }
}

fn blame(
    document: &Document,
    table: &str,
    name: &Option<String>,
    settings: &Settings,
    error: InputError,
) -> InputError {
    let is_varied = |key: &&str| settings.keys().any(|varied| key.starts_with(varied.as_str()));
    let variant = describe(name, settings);
    document.locate(match error.key().filter(is_varied) {
        Some(key) => InputError::at_key(table, format!("in {variant}, `{key}`: {}", error.cause())),
        None => error,
    })
}

/// A variant in words: its name and its keys.
pub(super) fn describe(name: &Option<String>, settings: &Settings) -> String {
    let keys = settings.iter().map(|(key, value)| format!("{key} = {}", plain(value)));
    let words = Vec::from_iter(name.iter().cloned().chain(keys));
    if words.is_empty() { "the scenario".to_owned() } else { words.join(", ") }
}

/// A value as text, with no quotes round a string.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// TOML reads `a.b = 1` as a table in a table; this gives the dotted keys back.
fn flatten(table: &Map<String, Value>) -> Settings {
    let leaves = |(key, value): (&String, &Value)| match value {
        Value::Object(inner) if !inner.is_empty() => flatten(inner)
            .into_iter()
            .map(|(rest, value)| (format!("{key}.{rest}"), value))
            .collect(),
        _ => vec![(key.clone(), value.clone())],
    };
    table.iter().flat_map(leaves).collect()
}

/// Every choice of one value from each list. The last key changes fastest.
fn combinations(lists: &Settings, most: usize) -> Result<Vec<Settings>, String> {
    let mut all = vec![Settings::new()];
    for (key, list) in lists {
        let Some(values) = list.as_array().filter(|values| !values.is_empty()) else {
            return Err(format!("`{key}` needs a list of values, such as [1, 2, 4]"));
        };
        let with = |settings: &Settings, value: &Value| {
            Settings::from_iter(settings.clone().into_iter().chain([(key.clone(), value.clone())]))
        };
        let grown =
            all.iter().flat_map(|settings| values.iter().map(|value| with(settings, value)));
        all = grown.take(most + 1).collect();
    }
    if all.len() > most { Err(format!("there are over {MOST_VARIANTS} variants")) } else { Ok(all) }
}
