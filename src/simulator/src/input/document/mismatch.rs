//! Why a value does not fit its key, in a user's words instead of Rust's.

use std::fmt;

use serde::de::{self, Expected, Unexpected};
use serde_json::Value;

use crate::input::wording::{count, quote};
use crate::input::{InputError, suggest};

/// An error from deserializing a document. It is boxed to keep every reader's results small.
#[derive(Debug)]
pub(super) struct Mismatch(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    /// The steps to the value, innermost first, such as `.at`, `[1]` and `.fault`.
    path: Vec<String>,
}

#[derive(Debug)]
enum Cause {
    UnknownKey { key: String, known: &'static [&'static str] },
    Other(String),
}

impl Mismatch {
    fn new(cause: Cause) -> Self {
        Self(Box::new(Details { cause, path: Vec::new() }))
    }

    fn other(cause: String) -> Self {
        Self::new(Cause::Other(cause))
    }

    /// Says what was expected and what was found.
    pub(super) fn expected(expected: &str, found: &str) -> Self {
        Self::other(format!("expected {expected}, found {found}"))
    }

    /// Likewise, in place of a visitor's own words.
    pub(super) fn wrong_type(expected: &dyn Expected, found: &str) -> Self {
        Self::expected(&plain_expected(&expected.to_string()), found)
    }

    pub(super) fn under(mut self, key: &str) -> Self {
        self.0.path.push(format!(".{key}"));
        self
    }

    pub(super) fn in_item(mut self, index: usize) -> Self {
        self.0.path.push(format!("[{index}]"));
        self
    }

    /// The error for the value read at `key`. `other_keys` are valid in its table, but are read
    /// elsewhere.
    pub(super) fn into_error(self, key: &str, other_keys: &[&str]) -> InputError {
        let Details { cause, mut path } = *self.0;
        path.reverse();
        // Serde buffers the tables of tagged enums, so there the path stops short of the key.
        if let Cause::UnknownKey { key: unknown, .. } = &cause
            && path.last().is_none_or(|last| last[1..] != *unknown)
        {
            path.push(format!(".{unknown}"));
        }
        let cause = cause.describe(if path.len() == 1 { other_keys } else { &[] });
        match format!("{key}{}", path.concat()).trim_start_matches('.') {
            "" => InputError::new(cause),
            path => InputError::at_key(path, cause),
        }
    }
}

impl Cause {
    fn describe(&self, other_keys: &[&str]) -> String {
        match self {
            Self::UnknownKey { key, known } => {
                let others = other_keys.iter().filter(|other| !known.contains(other));
                format!("unknown key; {}", suggest(key, known.iter().chain(others).copied()))
            }
            Self::Other(cause) => cause.clone(),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.cause.describe(&[]))
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        if message.starts_with("data did not match any variant") {
            return Self::other("the value has none of the forms that this key takes".to_owned());
        }
        Self::other(message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::wrong_type(expected, &plain_found(found))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::wrong_type(expected, &list_of(length))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::other(format!(
            "unknown value {}; {}",
            quote(name),
            suggest(name, known.iter().copied())
        ))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownKey { key: key.to_owned(), known })
    }

    fn missing_field(key: &'static str) -> Self {
        Self::other(format!("the key `{key}` is missing"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::other(format!("the key `{key}` is given twice, under two names"))
    }
}

/// A value as an error names it, such as `the text "x"`.
pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::Number(number) => format!("the number {number}"),
        Value::String(text) => format!("the text {}", quote(text)),
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a table".to_owned(),
    }
}

fn plain_found(found: Unexpected<'_>) -> String {
    describe(&match found {
        Unexpected::Bool(value) => value.into(),
        Unexpected::Unsigned(value) => value.into(),
        Unexpected::Signed(value) => value.into(),
        Unexpected::Float(value) => value.into(),
        Unexpected::Str(value) => value.into(),
        Unexpected::Unit => Value::Null,
        Unexpected::Seq => Value::Array(Vec::new()),
        Unexpected::Map => Value::Object(serde_json::Map::new()),
        Unexpected::UnitVariant => return "a name alone".to_owned(),
        other => return other.to_string(),
    })
}

/// Translates what serde's own visitors say they expect. Other visitors' words pass through.
fn plain_expected(expected: &str) -> String {
    if let Some(range) = whole_number_range(expected) {
        return format!("a whole number from {range}");
    }
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| expected.starts_with(prefix));
    let is_list =
        starts(&["an array of", "a tuple of", "tuple "]) || expected.ends_with(" in sequence");
    match expected {
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a string" | "path string" => "text",
        "variant identifier" => "a name",
        "unit" => "no value",
        "a sequence" => "a list",
        "a map" => "a table",
        _ if starts(&["struct ", "internally tagged", "adjacently tagged"]) => "a table",
        _ if is_list => {
            return expected
                .split(' ')
                .find_map(|word| word.parse().ok())
                .map_or("a list".into(), list_of);
        }
        _ => expected,
    }
    .to_owned()
}

fn whole_number_range(rust_type: &str) -> Option<String> {
    let (least, name) =
        rust_type.strip_prefix("a nonzero ").map_or((0, rust_type), |name| (1, name));
    let (sign, width) = name.split_at_checked(1)?;
    let bits = if width == "size" { usize::BITS } else { width.parse::<u32>().ok()?.clamp(8, 64) };
    match sign {
        "u" => Some(format!("{least} to {}", (1_u128 << bits) - 1)),
        "i" => Some(format!("{} to {}", -(1_i128 << (bits - 1)), (1_i128 << (bits - 1)) - 1)),
        _ => None,
    }
}

pub(super) fn list_of(length: usize) -> String {
    format!("a list of {}", count(length, "item"))
}
