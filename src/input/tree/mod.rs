//! TOML and JSON as one kind of tree, whose nodes know where they were written.

mod json;
mod toml;

use serde_json::Value;

pub(crate) use self::json::parse_json;
pub(super) use self::toml::{parse_toml, parse_toml_value};

/// How deep tables and lists may nest. It keeps recursion over a tree within the stack.
pub(super) const MAX_DEPTH: usize = 32;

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
