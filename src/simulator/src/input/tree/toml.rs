//! TOML to a tree, refusing the values that JSON cannot hold, so that any scenario fits a replay file.

use serde_json::{Number, Value};
use toml::de::{DeTable, DeValue};

use super::{Content, MAX_DEPTH, Node, line_at, pasted_mark, too_deep};
use crate::input::InputError;
use crate::input::quantity::comma_among_digits;
use crate::input::text::at_offset;
use crate::input::wording::quote;

/// How long TOML may be. Its parser builds all of a tree before any of it can be counted.
const MOST_TOML_BYTES: usize = 8 << 20;

/// Parses a TOML document. Errors have a line and a column.
pub(in crate::input) fn parse_toml(text: &str) -> Result<Node, InputError> {
    if text.len() > MOST_TOML_BYTES {
        let most = MOST_TOML_BYTES >> 20;
        return Err(InputError::new(format!(
            "the file is over the limit of {most} MB for TOML; name data files in it, or write JSON"
        )));
    }
    let table = DeTable::parse(text).map_err(|error| syntax_error(&error, text))?;
    convert(&DeValue::Table(table.into_inner()), text, 0, "", 0)
}

/// Parses one TOML value, such as `[4, 4]`, if the text is one.
pub(in crate::input) fn parse_toml_value(text: &str) -> Option<Value> {
    let value = DeValue::parse(text).ok()?;
    convert(value.get_ref(), text, 0, "", 0).ok().map(|node| node.to_value())
}

fn syntax_error(error: &toml::de::Error, text: &str) -> InputError {
    let Some(span) = error.span() else { return InputError::new(error.message()) };
    let culprit = text.get(span.clone()).unwrap_or_default();
    let line = line_at(text, span.start).split('#').next().unwrap_or_default();
    let cause = if error.message() == "duplicate key" {
        format!("duplicate key {}", quote(culprit))
    } else if let Some(cause) = pasted_mark(line) {
        cause.to_owned()
    } else if let Some(cause) = comma_among_digits(line).filter(|_| !line.contains(['[', '{', '"']))
    {
        format!("the value {cause}")
    } else if error.message().contains("must be quoted") || lacks_quotes(text, span.start) {
        "invalid value; text and values with units need quotes, as in \"20ms\"".to_owned()
    } else {
        error.message().to_owned()
    };
    at_offset(InputError::new(cause), text, span.start)
}

/// Whether the offset is in a value such as the one of `latency = 20ms`.
fn lacks_quotes(text: &str, offset: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(offset) else { return false };
    let Some((_, start)) = before.rsplit('\n').next().and_then(|line| line.split_once('=')) else {
        return false;
    };
    let value = format!("{start}{}", after.split(['\n', '#']).next().unwrap_or_default());
    value.trim().starts_with(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_alphabetic() || c == '%')
}

fn convert(
    value: &DeValue<'_>,
    text: &str,
    offset: usize,
    key: &str,
    depth: usize,
) -> Result<Node, InputError> {
    let error = |cause: String| at_offset(InputError::at_key(key, cause), text, offset);
    if depth > MAX_DEPTH {
        return Err(at_offset(InputError::new(too_deep()), text, offset));
    }
    let content = match value {
        DeValue::String(string) => Content::Scalar(string.as_ref().into()),
        DeValue::Boolean(boolean) => Content::Scalar((*boolean).into()),
        DeValue::Integer(integer) => {
            let number = i128::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .and_then(Number::from_i128);
            Content::Scalar(
                number.ok_or_else(|| error("the number does not fit in 64 bits".into()))?.into(),
            )
        }
        DeValue::Float(float) => {
            let number = float.as_str().parse().ok().and_then(Number::from_f64);
            let not_finite =
                || error(format!("expected a finite number, found {}", float.as_str()));
            Content::Scalar(number.ok_or_else(not_finite)?.into())
        }
        DeValue::Datetime(_) => {
            return Err(error(
                "dates and times of day are not used; write a duration such as \"90s\"".into(),
            ));
        }
        DeValue::Array(items) => {
            let items = items.iter().enumerate().map(|(index, item)| {
                convert(
                    item.get_ref(),
                    text,
                    item.span().start,
                    &format!("{key}[{index}]"),
                    depth + 1,
                )
            });
            Content::List(items.collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            // The parser's tables are in alphabetical order.
            let mut entries = Vec::from_iter(table);
            entries.sort_by_key(|(name, _)| name.span().start);
            let entries = entries.into_iter().map(|(name, item)| {
                let (offset, name) = (name.span().start, name.get_ref().to_string());
                let path = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                Ok((name, convert(item.get_ref(), text, offset, &path, depth + 1)?))
            });
            Content::Table(entries.collect::<Result<_, InputError>>()?)
        }
    };
    Ok(Node { offset, content })
}
