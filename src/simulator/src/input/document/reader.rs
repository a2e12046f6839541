//! Deserializes a tree. Unlike serde_json's reader, it keeps the parts of an error apart, and never
//! fills a table's keys from a list by position.
//!
//! Generic code here is compiled again for every type that is read. So each method offers its
//! visitor only what it could accept, and errors are worded in functions that are not generic.

use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde_json::Value;

use super::mismatch::{Mismatch, describe, list_of};
use crate::input::tree::{Content, Node};
use crate::input::wording::{as_spelt, one_of};

/// Floats up to this size hold whole numbers exactly.
const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a Node);

impl<'a> Reader<'a> {
    fn scalar(self) -> Option<&'a Value> {
        match &self.0.content {
            Content::Scalar(value) => Some(value),
            Content::List(_) | Content::Table(_) => None,
        }
    }

    /// Lets `1e6` and `16.0`, which scripts often write, stand for whole numbers.
    fn whole_number(self) -> Option<i64> {
        let number = self.scalar()?.as_f64()?;
        (number.fract() == 0.0 && number.abs() < MAX_EXACT).then_some(number as i64)
    }

    fn items(self, expected: &dyn Expected) -> Result<Items<'a>, Mismatch> {
        match &self.0.content {
            Content::List(items) => Ok(Items { items, read: 0 }),
            _ => Err(Mismatch::wrong_type(expected, &self.found())),
        }
    }

    fn entries(self, expected: &dyn Expected) -> Result<Entries<'a>, Mismatch> {
        match &self.0.content {
            Content::Table(entries) => Ok(Entries { entries, read: 0 }),
            _ => Err(Mismatch::wrong_type(expected, &self.found())),
        }
    }

    fn variant(self, names: &'static [&'static str]) -> Result<Variant<'a>, Mismatch> {
        match &self.0.content {
            Content::Scalar(Value::String(name)) => {
                let known = names.iter().map(|name| -> &str { name });
                Ok(Variant { name: as_spelt(name, known), content: None })
            }
            Content::Table(entries) if entries.len() == 1 => {
                let (name, content) = &entries[0];
                Ok(Variant { name, content: Some(Reader(content)) })
            }
            _ => Err(Mismatch::expected(&one_of(names), &self.found())),
        }
    }

    fn name(self) -> Result<&'a str, Mismatch> {
        let name = self.scalar().and_then(Value::as_str);
        name.ok_or_else(|| Mismatch::expected("a name", &self.found()))
    }

    fn found(self) -> String {
        describe(&self.0.to_value())
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            match self.whole_number() {
                Some(number) => visitor.visit_i64(number),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match &self.0.content {
            Content::List(_) => self.deserialize_seq(visitor),
            Content::Table(_) => self.deserialize_map(visitor),
            Content::Scalar(Value::Bool(value)) => visitor.visit_bool(*value),
            Content::Scalar(Value::Number(number)) => match (number.as_u64(), number.as_i64()) {
                (Some(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Some(signed)) => visitor.visit_i64(signed),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Content::Scalar(Value::String(text)) => visitor.visit_borrowed_str(text),
            Content::Scalar(_) => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0.content {
            Content::Scalar(Value::Null) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let mut items = self.items(&visitor)?;
        let value = visitor.visit_seq(&mut items)?;
        items.check_all_read()?;
        Ok(value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let mut entries = self.entries(&visitor)?;
        let value = visitor.visit_map(&mut entries)?;
        entries.check_all_read()?;
        Ok(value)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.entries(&"a table")?;
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(self.variant(names)?)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        // Serde would take a number as the position of a variant.
        visitor.visit_borrowed_str(self.name()?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    whole_numbers! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
    }

    serde::forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct
    }
}

struct Items<'a> {
    items: &'a [Node],
    read: usize,
}

impl Items<'_> {
    fn check_all_read(&self) -> Result<(), Mismatch> {
        if self.read < self.items.len() {
            return Err(Mismatch::expected(&list_of(self.read), &list_of(self.items.len())));
        }
        Ok(())
    }
}

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        let index = self.read;
        let Some(item) = self.items.get(index) else { return Ok(None) };
        self.read += 1;
        match seed.deserialize(Reader(item)) {
            Ok(value) => Ok(Some(value)),
            Err(mismatch) => Err(mismatch.in_item(index)),
        }
    }
}

struct Entries<'a> {
    entries: &'a [(String, Node)],
    read: usize,
}

impl Entries<'_> {
    fn check_all_read(&self) -> Result<(), Mismatch> {
        match self.entries.get(self.read) {
            Some((key, _)) => Err(Mismatch::custom("this key is one too many").under(key)),
            None => Ok(()),
        }
    }
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        let Some((key, _)) = self.entries.get(self.read) else { return Ok(None) };
        self.read += 1;
        match seed.deserialize(StrDeserializer::<Mismatch>::new(key)) {
            Ok(key) => Ok(Some(key)),
            Err(mismatch) => Err(mismatch.under(key)),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        let (key, value) = &self.entries[self.read - 1];
        under(key, seed.deserialize(Reader(value)))
    }
}

/// A name alone, or a table whose one key is the name.
struct Variant<'a> {
    name: &'a str,
    content: Option<Reader<'a>>,
}

impl<'a> Variant<'a> {
    fn content(&self, expected: &str) -> Result<Reader<'a>, Mismatch> {
        let name_alone = || Mismatch::invalid_type(Unexpected::UnitVariant, &expected);
        self.content.ok_or_else(|| name_alone().under(self.name))
    }
}

impl<'de> EnumAccess<'de> for Variant<'de> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Mismatch> {
        Ok((seed.deserialize(StrDeserializer::<Mismatch>::new(self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'de> {
    type Error = Mismatch;

    fn unit_variant(self) -> Result<(), Mismatch> {
        under(self.name, self.content.map_or(Ok(()), serde::Deserialize::deserialize))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Mismatch> {
        under(self.name, seed.deserialize(self.content("a value")?))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Mismatch> {
        under(self.name, self.content("a list")?.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        under(self.name, self.content("a table")?.deserialize_map(visitor))
    }
}

fn under<T>(key: &str, result: Result<T, Mismatch>) -> Result<T, Mismatch> {
    match result {
        Ok(value) => Ok(value),
        Err(mismatch) => Err(mismatch.under(key)),
    }
}
