//! Deserializes a tree. Unlike serde_json's reader, it keeps the parts of an error apart, and never
//! fills a table's keys from a list by position.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;
use serde_path_to_error::Segment;

use super::mismatch::{Mismatch, describe};
use crate::input::InputError;
use crate::input::wording::{as_spelt, one_of};

/// Floats up to this size hold whole numbers exactly.
const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Reads the value found at `key`. `other_keys` are valid in its table, but are read elsewhere.
pub(super) fn read<T: DeserializeOwned>(
    value: &Value,
    key: &str,
    other_keys: &[&str],
) -> Result<T, InputError> {
    serde_path_to_error::deserialize(Reader(value)).map_err(|error| {
        let mut steps: Vec<String> = (error.path().iter())
            .filter_map(|segment| match segment {
                Segment::Seq { index } => Some(format!("[{index}]")),
                Segment::Map { key } | Segment::Enum { variant: key } => Some(format!(".{key}")),
                Segment::Unknown => None,
            })
            .collect();
        // Serde buffers the tables of tagged enums, so there the path stops short of the key.
        if let Mismatch::UnknownKey(unknown, _) = error.inner()
            && steps.last().is_none_or(|last| last[1..] != *unknown)
        {
            steps.push(format!(".{unknown}"));
        }
        let cause = error.inner().cause(if steps.len() == 1 { other_keys } else { &[] });
        match format!("{key}{}", steps.concat()).trim_start_matches('.') {
            "" => InputError::new(cause),
            path => InputError::at_key(path, cause),
        }
    })
}

struct Reader<'a>(&'a Value);

impl<'de> IntoDeserializer<'de, Mismatch> for Reader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn entries(
    table: &serde_json::Map<String, Value>,
) -> MapDeserializer<'_, impl Iterator<Item = (&str, Reader<'_>)>, Mismatch> {
    MapDeserializer::new(table.iter().map(|(key, value)| (key.as_str(), Reader(value))))
}

/// Lets `1e6` and `16.0`, which scripts often write, stand for whole numbers.
macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            match self.0.as_f64() {
                Some(number) if number.fract() == 0.0 && number.abs() < MAX_EXACT => visitor.visit_i64(number as i64),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Some(signed)) => visitor.visit_i64(signed),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(Reader)).deserialize_any(visitor)
            }
            Value::Object(table) => entries(table).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.0 {
            Value::Object(_) => self.deserialize_any(visitor),
            other => Err(Mismatch::expected("a table", &describe(other))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.0 {
            Value::String(name) => {
                visitor.visit_enum(as_spelt(name, names.iter().copied()).into_deserializer())
            }
            Value::Object(table) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(table)))
            }
            other => Err(Mismatch::expected(&one_of(names), &describe(other))),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        // Serde would take a number as the position of a variant.
        match self.0 {
            Value::String(name) => visitor.visit_borrowed_str(name),
            other => Err(Mismatch::expected("a name", &describe(other))),
        }
    }

    whole_numbers! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
    }

    serde::forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map ignored_any
    }
}
