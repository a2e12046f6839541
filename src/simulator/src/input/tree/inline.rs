//! A value as one line of TOML, for showing it as a scenario would give it.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::{Content, Node, parse_json};

/// Writes a struct as an inline table, with its fields in their own order.
pub(crate) fn write_inline_toml(f: &mut fmt::Formatter<'_>, value: &impl Serialize) -> fmt::Result {
    // By way of text, because a `Value` may sort its keys.
    let json = serde_json::to_string(value).map_err(|_| fmt::Error)?;
    f.write_str(&inline(&parse_json(&json).map_err(|_| fmt::Error)?))
}

fn inline(node: &Node) -> String {
    match &node.content {
        Content::Scalar(Value::Number(number)) if number.is_f64() => {
            let digits = number.as_f64().unwrap_or_default().to_string();
            if digits.contains('.') { digits } else { digits + ".0" }
        }
        Content::Scalar(value) => value.to_string(),
        Content::List(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", "))
        }
        Content::Table(entries) => {
            let entries = entries.iter().map(|(key, node)| format!("{key} = {}", inline(node)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
    }
}
