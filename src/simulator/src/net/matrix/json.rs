//! Latencies as `{"data": {from: {to: value}}}`, the form that cloudping publishes.

use std::collections::BTreeMap;

use serde_json::Value;

use super::measurements::{Measurements, Settings};
use crate::input::InputError;
use crate::input::table::{Unit, content_lines};
use crate::input::text::at_offset;
use crate::input::tree::{Content, Node, parse_json};
use crate::input::wording::quote;

/// Whether the text starts as a JSON table does.
pub(super) fn detect(text: &str) -> bool {
    let first = content_lines(text).find_map(|(_, line)| line.trim_start().chars().next());
    first == Some('{')
}

/// Reads the table under `data`, or the top level if there is none. Hosts are in the order of the rows.
pub(super) fn read(text: &str, mut settings: Settings) -> Result<Measurements, InputError> {
    let error = |node: &Node, cause: String| at_offset(InputError::new(cause), text, node.offset);
    let root = parse_json(text)?;
    let data =
        entries(&root, text)?.iter().find(|(key, _)| key == "data").map_or(&root, |(_, data)| data);
    let beside_data = entries(&root, text)?.iter().filter(|_| !std::ptr::eq(data, &root));
    for (_, node) in
        beside_data.filter(|(key, _)| ["unit", "units"].contains(&&*key.to_lowercase()))
    {
        let unit = node.to_value().as_str().and_then(|word| Unit::named(word.trim(), 0));
        let unit =
            unit.ok_or_else(|| error(node, "expected a unit: s, ms, us or ns".to_owned()))?;
        settings = settings.with_stated(&unit).map_err(|it| error(node, it.cause().to_owned()))?;
    }
    let (rows, scale) = (entries(data, text)?, settings.scale(true));
    let hosts: BTreeMap<&str, usize> =
        rows.iter().map(|(name, _)| name.as_str()).zip(0..).collect();
    let mut measurements = Measurements::new(rows.len()).map_err(|cause| error(data, cause))?;
    for (from, (_, row)) in rows.iter().enumerate() {
        for (name, cell) in entries(row, text)? {
            let no_row = || error(cell, format!("the host {} has no row of its own", quote(name)));
            let to = *hosts.get(name.as_str()).ok_or_else(no_row)?;
            let nanos = match cell.to_value() {
                Value::String(value) => scale.nanos(value.trim()),
                value => scale.nanos(&value.to_string()),
            };
            measurements.set(from, to, nanos.map_err(|cause| error(cell, cause))?);
        }
    }
    Ok(measurements)
}

fn entries<'a>(node: &'a Node, text: &str) -> Result<&'a [(String, Node)], InputError> {
    let Content::Table(entries) = &node.content else {
        let error = InputError::new(
            r#"expected a table of hosts, as in {"data": {"a": {"b": 20}, "b": {"a": 21}}}"#,
        );
        return Err(at_offset(error, text, node.offset));
    };
    Ok(entries)
}
