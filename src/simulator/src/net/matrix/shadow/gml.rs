//! GML, which Shadow reads from its version 2 on: keys, each with a value or a list in brackets.

use std::time::Duration;

use super::Topology;
use crate::input::InputError;
use crate::input::text::at_offset;
use crate::input::wording::quote;
use crate::net::matrix::measurements::{Measurements, Settings};

/// Whether the text comes to `graph [` after at most a few keys such as `Creator`.
pub(in crate::net::matrix) fn detect(text: &str) -> bool {
    let mut entries = Entries { text, offset: 0 };
    let mut first = std::iter::from_fn(|| entries.next(None).ok()?).take(8);
    first.any(|entry| entry.key == "graph" && entry.value == Value::List)
}

pub(in crate::net::matrix) fn read(
    text: &str,
    settings: Settings,
) -> Result<Measurements, InputError> {
    let (mut entries, mut topology) = (Entries { text, offset: 0 }, Topology::new(text));
    let (mut is_directed, mut has_graph) = (false, false);
    while let Some(graph) = entries.next(None)? {
        if graph.key != "graph" || graph.value != Value::List {
            entries.pass_over(graph)?;
            continue;
        }
        if std::mem::replace(&mut has_graph, true) {
            return Err(
                entries.error(graph.offset, "a second graph starts here; keep one to a file")
            );
        }
        while let Some(entry) = entries.next(Some(graph))? {
            match (entry.key, entry.value) {
                ("node", Value::List) => {
                    let [id] = entries.fields(entry, ["id"], &mut topology)?;
                    topology.node(id.text(), entry.offset)?;
                }
                ("edge", Value::List) => {
                    let keys = ["source", "target", "latency"];
                    let [source, target, latency] = entries.fields(entry, keys, &mut topology)?;
                    // To Shadow a string with no unit is seconds. It takes no bare number.
                    let scale = match latency {
                        Value::Quoted(_) => settings.or_unit(Duration::from_secs(1)).scale(false),
                        _ => settings.scale(false),
                    };
                    let ends = [source.text(), target.text()];
                    topology.edge(ends, (latency.text(), scale), None, entry.offset)?;
                }
                ("directed", Value::Bare(flag @ ("0" | "1"))) => is_directed = flag == "1",
                ("directed", _) => {
                    return Err(entries.error(entry.offset, "`directed` must be 0 or 1"));
                }
                ("prefer_direct_paths", flag) => topology.prefers_direct = flag.text() == "1",
                _ => entries.pass_over(entry)?,
            }
        }
    }
    topology.finish(is_directed)
}

#[derive(Clone, Copy, PartialEq)]
enum Value<'a> {
    Bare(&'a str),
    Quoted(&'a str),
    /// Its entries come next.
    List,
}

impl<'a> Value<'a> {
    fn text(self) -> &'a str {
        match self {
            Self::Bare(text) | Self::Quoted(text) => text.trim(),
            Self::List => "[",
        }
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a str,
    value: Value<'a>,
    offset: usize,
}

struct Entries<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Entries<'a> {
    fn error(&self, offset: usize, cause: impl Into<String>) -> InputError {
        at_offset(InputError::new(cause), self.text, offset)
    }

    /// The next word, string with its quotes, or bracket, and its offset. At the end it is empty.
    fn token(&mut self) -> Result<(&'a str, usize), InputError> {
        let mut rest = self.text[self.offset..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        let start = self.text.len() - rest.len();
        let length = if let Some(inside) = rest.strip_prefix('"') {
            inside.find('"').ok_or_else(|| self.error(start, "this string is never closed"))? + 2
        } else if rest.starts_with(['[', ']']) {
            1
        } else {
            rest.find(|it: char| it.is_whitespace() || matches!(it, '[' | ']' | '"'))
                .unwrap_or(rest.len())
        };
        self.offset = start + length;
        Ok((&rest[..length], start))
    }

    /// The next entry of a list, or of the top level.
    fn next(&mut self, list: Option<Entry<'_>>) -> Result<Option<Entry<'a>>, InputError> {
        let (key, offset) = self.token()?;
        match (key, list) {
            ("", None) | ("]", Some(_)) => return Ok(None),
            ("", Some(list)) => {
                return Err(self
                    .error(list.offset, format!("the list {} is never closed", quote(list.key))));
            }
            _ if !key.starts_with(|it: char| it.is_alphabetic() || it == '_') => {
                return Err(self.error(offset, format!("expected a key, found {}", quote(key))));
            }
            _ => {}
        }
        let value = match self.token()?.0 {
            "[" => Value::List,
            "" | "]" => {
                return Err(self.error(offset, format!("the key {} has no value", quote(key))));
            }
            text if text.starts_with('"') => Value::Quoted(&text[1..text.len() - 1]),
            text if text.parse::<f64>().is_ok() => Value::Bare(text),
            // So that `latency 10 ms` does not pass for a latency of 10 and a key `ms`.
            text => {
                let (key, text) = (quote(key), quote(text));
                let cause =
                    format!("expected a number or a string in quotes after {key}, found {text}");
                return Err(self.error(offset, cause));
            }
        };
        Ok(Some(Entry { key, value, offset }))
    }

    fn pass_over(&mut self, entry: Entry<'_>) -> Result<(), InputError> {
        let mut depth = usize::from(entry.value == Value::List);
        while depth > 0 {
            match self.next(Some(entry))? {
                Some(inner) => depth += usize::from(inner.value == Value::List),
                None => depth -= 1,
            }
        }
        Ok(())
    }

    /// The values of the keys that a list must have. The topology hears of the others.
    fn fields<const N: usize>(
        &mut self,
        list: Entry<'_>,
        keys: [&str; N],
        topology: &mut Topology<'_>,
    ) -> Result<[Value<'a>; N], InputError> {
        let mut values = [None; N];
        while let Some(entry) = self.next(Some(list))? {
            self.pass_over(entry)?;
            match keys.iter().position(|&key| key == entry.key && entry.value != Value::List) {
                Some(index) if values[index].is_some() => {
                    return Err(self.error(entry.offset, format!("`{}` is given twice", entry.key)));
                }
                Some(index) => values[index] = Some(entry.value),
                None => topology.attribute(entry.key, entry.value.text()),
            }
        }
        match values.iter().position(Option::is_none) {
            Some(index) => {
                Err(self.error(list.offset, format!("this {} has no `{}`", list.key, keys[index])))
            }
            None => Ok(values.map(|value| value.unwrap_or(Value::List))),
        }
    }
}
