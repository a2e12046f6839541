//! JSON to a tree, refusing duplicate keys.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::{fmt, io};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::{Content, MAX_DEPTH, MOST_VALUES, Node, line_at, pasted_mark, too_deep};
use crate::input::InputError;
use crate::input::text::at_offset;
use crate::input::wording::quote;

/// Parses a JSON text. Errors have a line and a column.
pub(crate) fn parse_json(text: &str) -> Result<Node, InputError> {
    let (position, values) = (Cell::new(0), Cell::new(0));
    let mut parser = serde_json::Deserializer::from_reader(Tracked {
        rest: text.as_bytes(),
        position: &position,
    });
    let root = NodeReader { text, position: &position, values: &values, depth: 0 }
        .deserialize(&mut parser);
    root.and_then(|root| parser.end().map(|()| root)).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause = cause.replace("EOF while parsing", "the file ends in the middle of");
        let cause = cause
            .replace("expected ident", "expected a value")
            .replace("expected value", "expected a value");
        let line_start: usize =
            text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = line_start + error.column().saturating_sub(1);
        let plainer = error.is_syntax().then(|| plainer_cause(text, offset)).flatten();
        at_offset(InputError::new(plainer.unwrap_or(&cause)), text, offset)
    })
}

/// Names what other languages allow at this place, and JSON does not.
fn plainer_cause(text: &str, offset: usize) -> Option<&'static str> {
    let rest = text.get(offset..)?;
    let starts = |marks: &[&str]| marks.iter().any(|mark| rest.starts_with(mark));
    if starts(&["//", "/*", "#"]) {
        Some("JSON has no comments")
    } else if starts(&["NaN", "Infinity"]) {
        Some("JSON has no NaN and no infinity")
    } else if starts(&["'"]) {
        Some("JSON takes only double quotes")
    } else {
        // JSON is often one long line, whose strings may hold anything.
        pasted_mark(line_at(text, offset))
            .filter(|_| rest.starts_with(|it: char| it == '`' || !it.is_ascii()))
    }
}

/// Counts the bytes read, because serde_json tells its position only in errors.
struct Tracked<'a> {
    rest: &'a [u8],
    position: &'a Cell<usize>,
}

impl io::Read for Tracked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(1);
        let read = self.rest.read(&mut buffer[..length])?;
        self.position.set(self.position.get() + read);
        Ok(read)
    }
}

#[derive(Clone, Copy)]
struct NodeReader<'a> {
    text: &'a str,
    position: &'a Cell<usize>,
    values: &'a Cell<usize>,
    depth: usize,
}

impl NodeReader<'_> {
    /// The number that the parser has just passed. It has looked one byte further, if there is one.
    fn last_number(self) -> Option<f64> {
        let read = &self.text.as_bytes()[..self.position.get()];
        let end = read.iter().rposition(u8::is_ascii_digit)? + 1;
        let length = read[..end].iter().rev().take_while(|byte| b"0123456789+-.eE".contains(byte));
        self.text[end - length.count()..end].parse().ok()
    }
}

impl<'de> DeserializeSeed<'de> for NodeReader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(D::Error::custom(too_deep()));
        }
        if self.values.replace(self.values.get() + 1) == MOST_VALUES {
            let cause = format!("the file is over the limit of {MOST_VALUES} values");
            return Err(D::Error::custom(cause));
        }
        // The parser has looked at the first byte of a list's item already.
        let offset = self.position.get().saturating_sub(1);
        Ok(Node {
            offset,
            content: deserializer.deserialize_any(Self { depth: self.depth + 1, ..self })?,
        })
    }
}

impl<'de> Visitor<'de> for NodeReader<'_> {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Content, E> {
        // serde_json's own value may be off in the last bit, and a replay needs the one written.
        let number = self.last_number().and_then(Number::from_f64);
        Ok(Content::Scalar(number.ok_or_else(|| E::custom("number out of range"))?.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Content, E> {
        Ok(Content::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Content::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Content, A::Error> {
        let (mut entries, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some(key) = table.next_key::<String>()? {
            if !seen.insert(key.clone()) {
                return Err(A::Error::custom(format!("duplicate key {}", quote(&key))));
            }
            let offset = self.position.get().saturating_sub(key.len() + 2);
            entries.push((key, Node { offset, ..table.next_value_seed(self)? }));
        }
        Ok(Content::Table(entries))
    }
}
