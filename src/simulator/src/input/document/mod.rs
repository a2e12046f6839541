//! A scenario file as a tree that remembers where its keys are.

#[cfg(any(test, feature = "toml"))]
mod edit;
mod mismatch;
mod origins;
mod reader;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use self::mismatch::{Mismatch, describe};
use self::origins::{Origin, Origins, steps};
use self::reader::Reader;
use super::text::normalise;
use super::tree::{Content, MAX_DEPTH, Node, parse_json, too_deep};
use super::{InputError, read_text};

/// The place that errors give for a key from the command line.
const SET_FLAG: &str = "--set";

/// A TOML or JSON document whose errors name the file, the line and the key.
///
/// Keys are dotted. A list's item is `fault[0]` or `fault.0`. TOML needs the feature `toml`.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Document {
    name: String,
    /// The folder of the file, if there is a file.
    folder: Option<PathBuf>,
    value: Value,
    origins: Origins,
}

impl Document {
    /// Reads a `.toml` or `.json` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::load_path(path.as_ref())
    }

    fn load_path(path: &Path) -> Result<Self, InputError> {
        let parse = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            #[cfg(any(test, feature = "toml"))]
            Some(extension) if extension == "toml" => Self::from_toml,
            Some(extension) if extension == "json" => Self::from_json,
            _ => {
                let endings =
                    if cfg!(any(test, feature = "toml")) { ".toml or .json" } else { ".json" };
                let cause = format!("expected a file whose name ends in {endings}");
                return Err(InputError::new(cause).in_file(path));
            }
        };
        let document = parse(&path.display().to_string(), &read_text(path)?)?;
        Ok(Self { folder: path.parent().map(Path::to_owned), ..document })
    }

    /// Parses TOML. Errors give `name` as the file.
    #[cfg(any(test, feature = "toml"))]
    pub fn from_toml(name: &str, text: &str) -> Result<Self, InputError> {
        Self::from_text(name, text, super::tree::parse_toml)
    }

    /// Parses JSON. Errors give `name` as the file.
    pub fn from_json(name: &str, text: &str) -> Result<Self, InputError> {
        Self::from_text(name, text, parse_json)
    }

    /// Wraps a table that has no text, so errors have no line.
    pub fn from_value(name: &str, value: Value) -> Result<Self, InputError> {
        if !value.is_object() {
            let cause =
                format!("expected a table of keys at the top level, found {}", describe(&value));
            return Err(InputError::new(cause).in_file(name));
        }
        if !nests_within(&value, MAX_DEPTH) {
            return Err(InputError::new(too_deep()).in_file(name));
        }
        Ok(Self { name: name.to_owned(), folder: None, value, origins: Origins::default() })
    }

    fn from_text(
        name: &str,
        text: &str,
        parse: fn(&str) -> Result<Node, InputError>,
    ) -> Result<Self, InputError> {
        let text = normalise(text);
        let root = parse(&text).map_err(|error| error.in_file(name))?;
        Ok(Self { origins: Origins::of(&root, &text), ..Self::from_value(name, root.to_value())? })
    }

    /// The whole tree, which is always a table.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Checks the version of a stored file. Do so first: another version's keys would only confuse.
    pub fn check_format(&self, format: u32, what: &str) -> Result<(), InputError> {
        let found = self.value.get("format");
        let cause = match (found, found.and_then(Value::as_f64)) {
            (_, Some(number)) if number == f64::from(format) => return Ok(()),
            (_, Some(number)) if number > f64::from(format) => format!(
                "this {what} has format {number}, from a later release of Sandtable; \
                 this release reads format {format}"
            ),
            (Some(other), _) => format!("expected {format}, found {}", describe(other)),
            (None, _) => format!("it is missing, so this is no {what}"),
        };
        Err(self.locate(InputError::at_key("format", cause)))
    }

    /// The table at a key of the top level, as a document whose errors still name this file's lines.
    pub fn inside(&self, key: &str) -> Result<Self, InputError> {
        let Some(value) = self.value.get(key).filter(|value| value.is_object()).cloned() else {
            return Err(self.locate(InputError::at_key(key, "expected a table")));
        };
        let (name, folder) = (self.name.clone(), self.folder.clone());
        Ok(Self { name, folder, value, origins: self.origins.inside(key) })
    }

    /// Sets a key of the top level.
    pub fn insert(&mut self, key: &str, value: Value) {
        self.value[key] = value;
    }

    /// Reads the value at a key, or the top level for `""`. A missing key reads as an empty table.
    pub fn parse<T: DeserializeOwned>(&self, dotted_key: &str) -> Result<T, InputError> {
        self.parse_part(dotted_key, &[], |_| true)
    }

    /// Reads the top level without the keys in `skip`, which still serve as suggestions for typos.
    pub fn parse_except<T: DeserializeOwned>(&self, skip: &[&str]) -> Result<T, InputError> {
        self.parse_part("", skip, |key| !skip.contains(&key))
    }

    /// Reads the keys of a table that `wanted` picks. `others` serve as suggestions for typos.
    pub fn parse_part<T: DeserializeOwned>(
        &self,
        dotted_key: &str,
        others: &[&str],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<T, InputError> {
        let part = self.part(dotted_key, &wanted)?;
        match T::deserialize(Reader(&part)) {
            Ok(value) => Ok(value),
            Err(mismatch) => {
                let sorted = self.in_file_order(part, dotted_key);
                let first = T::deserialize(Reader(&sorted)).err();
                Err(self.error(first.unwrap_or(mismatch), dotted_key, others))
            }
        }
    }

    fn part(&self, dotted_key: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Node, InputError> {
        let empty = Value::Object(Map::new());
        let (mut value, mut path) = (&self.value, Vec::new());
        for step in steps(dotted_key) {
            value = match (value, step.parse::<usize>()) {
                (Value::Object(table), _) => table.get(step).unwrap_or(&empty),
                (Value::Array(items), Ok(index)) => items.get(index).unwrap_or(&empty),
                _ => {
                    let cause = format!("expected a table, found {}", describe(value));
                    return Err(self.locate(InputError::at_key(path.join("."), cause)));
                }
            };
            path.push(step);
        }
        let Value::Object(table) = value else { return Ok(Node::of(value)) };
        let entries = table.iter().filter(|(key, _)| wanted(key));
        let entries = entries.map(|(key, value)| (key.clone(), Node::of(value))).collect();
        Ok(Node { offset: 0, content: Content::Table(entries) })
    }

    /// A `Value` may sort its keys, but an error should name the first bad one in the file.
    fn in_file_order(&self, mut part: Node, dotted_key: &str) -> Node {
        self.origins.sort(&mut part, dotted_key);
        part
    }

    fn error(&self, mismatch: Mismatch, dotted_key: &str, others: &[&str]) -> InputError {
        self.locate(mismatch.into_error(dotted_key, others))
    }

    /// Adds the file and line of the error's key or of its nearest ancestor, or says it came from `--set`.
    ///
    /// An error in another file is left as it is.
    pub fn locate(&self, error: InputError) -> InputError {
        if error.file().is_some_and(|file| file != self.name) {
            return error;
        }
        match error.key().and_then(|key| self.origins.nearest(key)) {
            Some(Origin::Set) => error.at(SET_FLAG),
            Some(Origin::File { line, .. }) if error.place().is_none() => {
                error.at_line(line).in_file(&self.name)
            }
            _ => error.in_file(&self.name),
        }
    }

    /// Where the path given at a key leads: from the document's file or, if the key came from
    /// `--set` or there is no file, from the working directory.
    pub fn resolve(&self, dotted_key: &str, path: &Path) -> PathBuf {
        match &self.folder {
            Some(folder) if self.origins.nearest(dotted_key) != Some(Origin::Set) => {
                folder.join(path)
            }
            _ => path.to_owned(),
        }
    }
}

fn nests_within(value: &Value, depth: usize) -> bool {
    let fits = |child| depth > 0 && nests_within(child, depth - 1);
    match value {
        Value::Array(items) => items.iter().all(fits),
        Value::Object(table) => table.values().all(fits),
        _ => true,
    }
}
