//! Changing a document from the command line.

use serde_json::{Map, Value};

use super::mismatch::describe;
use super::origins::steps;
use super::{Document, SET_FLAG, nests_within};
use crate::input::InputError;
use crate::input::tree::{MAX_DEPTH, parse_toml_value, too_deep};
use crate::input::wording::{count, quote};

impl Document {
    /// Applies one `key=value`, creating missing tables. An error leaves the document as it was.
    ///
    /// The value is TOML in which quotes are optional. The index after a list's last appends to it.
    pub fn set(&mut self, assignment: &str) -> Result<(), InputError> {
        let Some((key, text)) = assignment.split_once('=').filter(|(key, _)| is_key(key.trim()))
        else {
            let cause = format!(
                "expected key=value, as in network.latency=20ms, found {}",
                quote(assignment)
            );
            return Err(InputError::new(cause).at(SET_FLAG));
        };
        let error = |cause: String| InputError::at_key(key.trim(), cause).at(SET_FLAG);
        let changed = parse_value(text.trim()).and_then(|value| self.put(key, value));
        self.origins.mark_set(&changed.map_err(error)?);
        Ok(())
    }

    /// As [`set`](Self::set), for a value that another part of the same file gave. It returns the
    /// outermost key that is new or changed.
    pub fn put(&mut self, key: &str, value: Value) -> Result<Vec<String>, String> {
        if !is_key(key.trim()) {
            return Err(format!("{} is no key", quote(key)));
        }
        let mut path: Vec<String> = steps(key).map(str::to_owned).collect();
        if !MAX_DEPTH.checked_sub(path.len()).is_some_and(|room| nests_within(&value, room)) {
            return Err(too_deep());
        }
        let mut root = self.value.clone();
        let (mut slot, mut changed) = (&mut root, path.len());
        for depth in 0..path.len() {
            slot = enter(slot, &path[..depth], &path[depth])?;
            if slot.is_null() {
                changed = changed.min(depth + 1);
            }
        }
        *slot = value;
        self.value = root;
        path.truncate(changed);
        Ok(path)
    }

    /// Takes away a key of the top level.
    pub fn remove(&mut self, key: &str) {
        if let Value::Object(table) = &mut self.value {
            // `Map::remove` may change the order of the other keys.
            table.retain(|name, _| name != key);
        }
    }
}

fn is_key(key: &str) -> bool {
    key.split('.').all(|part| {
        let mut pieces = part.split('[');
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let is_index = |piece: &str| {
            piece.strip_suffix(']').is_some_and(|index| index.parse::<usize>().is_ok())
        };
        pieces.next().is_some_and(is_name) && pieces.all(is_index)
    })
}

/// The child of `parent` at `step`, which is null if it is new.
fn enter<'a>(parent: &'a mut Value, path: &[String], step: &str) -> Result<&'a mut Value, String> {
    let (name, index) = (path.join("."), step.parse::<usize>().ok());
    if parent.is_null() {
        *parent =
            if index.is_some() { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
    }
    match (parent, index) {
        (Value::Object(table), _) => Ok(table.entry(step).or_insert(Value::Null)),
        (Value::Array(items), Some(index)) => {
            let length = items.len();
            if index == length {
                items.push(Value::Null);
            }
            let past_end = || {
                format!(
                    "`{name}` has {}, so the next one is `{name}[{length}]`",
                    count(length, "item")
                )
            };
            items.get_mut(index).ok_or_else(past_end)
        }
        (Value::Array(_), None) => {
            Err(format!("`{name}` is a list; name an item, as in `{name}[0].{step}`"))
        }
        (scalar, _) => Err(format!("`{name}` is {}, so it has no keys or items", describe(scalar))),
    }
}

fn parse_value(text: &str) -> Result<Value, String> {
    if text.is_empty() {
        return Err("the value after `=` is missing".to_owned());
    }
    if let Some(value) = parse_toml_value(text) {
        return Ok(value);
    }
    if text.starts_with(['[', '{']) {
        return parse_toml_value(&quote_bare_words(text)).ok_or_else(|| {
            format!("{} is not a list such as [4,4] or a table such as {{at=5s}}", quote(text))
        });
    }
    // Quoted text is not TOML when it holds a path with backslashes.
    Ok(text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).into())
}

/// Puts back the quotes that a shell strips: `[{at=5s}]` becomes `[{at="5s"}]`.
fn quote_bare_words(text: &str) -> String {
    let (mut quoted, mut word_start) = (String::new(), 0);
    let (mut open_quote, mut escaped) = (None, false);
    for (index, character) in text.char_indices() {
        match (open_quote, character) {
            (Some(open), _) if open == character && !escaped => open_quote = None,
            (None, '"' | '\'') => open_quote = Some(character),
            (None, '[' | ']' | '{' | '}' | ',' | '=') => {
                let word = text[word_start..index].trim();
                if word.is_empty() || character == '=' || parse_toml_value(word).is_some() {
                    quoted += word;
                } else {
                    quoted += &Value::from(word).to_string();
                }
                quoted.push(character);
                word_start = index + 1;
            }
            _ => {}
        }
        escaped = open_quote == Some('"') && character == '\\' && !escaped;
    }
    quoted + &text[word_start..]
}
