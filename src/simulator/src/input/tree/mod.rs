//! TOML and JSON as one kind of tree, whose nodes know where they were written.

mod inline;
mod json;
#[cfg(any(test, feature = "toml"))]
mod toml;

use serde_json::Value;

pub(crate) use self::inline::write_inline_toml;
pub(crate) use self::json::parse_json;
#[cfg(any(test, feature = "toml"))]
pub(super) use self::toml::{parse_toml, parse_toml_value};

/// How deep tables and lists may nest. It keeps recursion over a tree within the stack.
pub(super) const MAX_DEPTH: usize = 32;

/// How many values JSON may hold. Its size is no measure, as a replay file holds data files as text.
const MOST_VALUES: usize = 5_000_000;

/// A value and its place.
#[derive(Debug)]
pub(crate) struct Node {
    /// The byte offset of the value's key or, in a list, of the value.
    pub offset: usize,
    /// The value.
    pub content: Content,
}

/// What a node holds.
#[derive(Debug)]
pub(crate) enum Content {
    /// Text, a finite number, a boolean or null.
    Scalar(Value),
    /// Items in order.
    List(Vec<Node>),
    /// Entries in the order written, with distinct keys.
    Table(Vec<(String, Node)>),
}

impl Node {
    /// A value that was written nowhere.
    pub(super) fn of(value: &Value) -> Self {
        let content = match value {
            Value::Array(items) => Content::List(items.iter().map(Self::of).collect()),
            Value::Object(table) => Content::Table(
                table.iter().map(|(key, value)| (key.clone(), Self::of(value))).collect(),
            ),
            scalar => Content::Scalar(scalar.clone()),
        };
        Self { offset: 0, content }
    }

    /// The value without its places.
    pub(crate) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Table(entries) => {
                entries.iter().map(|(key, node)| (key.clone(), node.to_value())).collect()
            }
        }
    }
}

/// The cause given for nesting past [`MAX_DEPTH`].
pub(super) fn too_deep() -> String {
    format!("tables and lists are nested more than {MAX_DEPTH} deep")
}

/// What a word processor, a web page or a chat left on the line of a syntax error, if anything.
fn pasted_mark(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        Some("this is a fence of Markdown; remove it")
    } else if line.contains(['“', '”', '‘', '’']) {
        Some("this line has curly quotes; write straight ones")
    } else if line.contains(|it: char| it.is_whitespace() && !it.is_ascii()) {
        Some("this line has a no-break space or the like; write a plain one")
    } else {
        None
    }
}

/// The line in which a byte offset lies, or the last one.
fn line_at(text: &str, offset: usize) -> &str {
    let breaks = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    text.lines().take(breaks + 1).last().unwrap_or_default()
}
