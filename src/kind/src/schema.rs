//! Asks a type's `Deserialize` what it expects at one place, so that neither the schema nor the
//! names that triggers accept can drift from the types. Every probe ends in an "error", which
//! carries the answer.
//!
//! `schemars` would need a second derive, and an outside kind's tables have `Deserialize` alone.

use std::cell::RefCell;
use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Expected, MapAccess,
    SeqAccess, VariantAccess, Visitor,
};
use serde_json::{Value, json};

/// One step into a value.
#[derive(Clone, Copy)]
pub enum Step {
    /// A table's key, or an enum's variant.
    Name(&'static str),
    /// A list's first item.
    Item,
}

#[derive(Debug)]
pub enum Answer {
    /// A boolean, a number or a string, with its schema.
    Plain(Value),
    Table(&'static [&'static str]),
    OneOf(&'static [&'static str]),
    /// A variant with no content.
    Bare,
    /// A list, with its length if that is fixed.
    List(Option<usize>),
    /// A type that reads for itself, with what it says that it expects.
    Custom(String),
    Unknown,
    /// The sample was read.
    Accepted,
    Refused(String),
}

/// Follows a path. At its end, it tries the sample if there is one.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub path: &'a [Step],
    pub sample: Option<&'a Value>,
}

/// What answers probes for one type.
pub type Oracle = fn(Probe) -> Answer;

pub fn ask<T: DeserializeOwned>(probe: Probe) -> Answer {
    T::deserialize(probe).err().unwrap_or(Answer::Unknown)
}

/// The outermost level of a type.
pub(crate) fn shape_of<T: DeserializeOwned>() -> Answer {
    ask::<T>(Probe { path: &[], sample: None })
}

/// A struct's fields. Any other type has none.
pub fn fields_of<T: DeserializeOwned>() -> Names {
    if let Answer::Table(fields) = shape_of::<T>() { fields } else { &[] }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Answer {}

impl de::Error for Answer {
    fn custom<T: fmt::Display>(_cause: T) -> Self {
        Self::Unknown
    }
}

impl<'a> Probe<'a> {
    fn inner(self) -> Self {
        Self { path: &self.path[1..], ..self }
    }

    fn name(self) -> Result<StrDeserializer<'a, Answer>, Answer> {
        match self.path {
            [Step::Name(name), ..] => Ok(StrDeserializer::new(name)),
            _ => Err(Answer::Unknown),
        }
    }

    fn answer<'de, V: Visitor<'de>>(self, visitor: V, answer: Answer) -> Result<V::Value, Answer> {
        match (self.path, self.sample, &answer) {
            ([], None, _) => Err(answer),
            ([], Some(sample), _) => Err(match sample.clone().deserialize_any(visitor) {
                Ok(_) => Answer::Accepted,
                Err(error) => Answer::Refused(error.to_string()),
            }),
            (_, _, Answer::Table(_)) => visitor.visit_map(self),
            (_, _, Answer::List(_)) => visitor.visit_seq(self),
            (_, _, Answer::OneOf(_)) => visitor.visit_enum(self),
            _ => Err(Answer::Unknown),
        }
    }
}

macro_rules! plain {
    ($($method:ident: $schema:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Answer> {
            Err(Answer::Plain($schema))
        }
    )*};
}

fn whole(least: impl Into<Value>, most: impl Into<Value>) -> Value {
    json!({ "type": "integer", "minimum": least.into(), "maximum": most.into() })
}

fn of_type(name: &str) -> Value {
    json!({ "type": name })
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Answer;

    plain! {
        deserialize_bool: of_type("boolean");
        deserialize_u8: whole(0, u8::MAX);
        deserialize_u16: whole(0, u16::MAX);
        deserialize_u32: whole(0, u32::MAX);
        deserialize_u64: whole(0, u64::MAX);
        deserialize_i8: whole(i8::MIN, i8::MAX);
        deserialize_i16: whole(i16::MIN, i16::MAX);
        deserialize_i32: whole(i32::MIN, i32::MAX);
        deserialize_i64: whole(i64::MIN, i64::MAX);
        deserialize_f32: of_type("number");
        deserialize_f64: of_type("number");
        deserialize_str: of_type("string");
        deserialize_string: of_type("string");
        deserialize_map: of_type("object");
        deserialize_ignored_any: json!({});
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Answer> {
        let expected = (&visitor as &dyn Expected).to_string();
        self.answer(visitor, Answer::Custom(expected))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Answer> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Answer> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Answer> {
        self.answer(visitor, Answer::List(None))
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Answer> {
        self.answer(visitor, Answer::List(Some(length)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: Names,
        visitor: V,
    ) -> Result<V::Value, Answer> {
        self.answer(visitor, Answer::Table(keys))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Answer> {
        self.answer(visitor, Answer::OneOf(variants))
    }

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple_struct identifier
    }
}

impl<'de> MapAccess<'de> for Probe<'_> {
    type Error = Answer;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, s: S) -> Result<Option<S::Value>, Answer> {
        s.deserialize(self.name()?).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Answer> {
        // A value that reads nothing would have its key asked for without end.
        seed.deserialize(self.inner()).and(Err(Answer::Unknown))
    }
}

impl<'de> SeqAccess<'de> for Probe<'_> {
    type Error = Answer;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Answer> {
        seed.deserialize(self.inner()).and(Err(Answer::Unknown))
    }
}

impl<'de> EnumAccess<'de> for Probe<'_> {
    type Error = Answer;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Answer> {
        Ok((seed.deserialize(self.name()?)?, self.inner()))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = Answer;

    fn unit_variant(self) -> Result<(), Answer> {
        Err(Answer::Bare)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Answer> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Answer> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, keys: Names, visitor: V) -> Result<V::Value, Answer> {
        self.deserialize_struct("", keys, visitor)
    }
}

/// The tables that a kind has read, each with its type.
#[derive(Default)]
pub struct Tables(pub RefCell<Vec<(String, Oracle)>>);

impl Tables {
    pub fn note<T: DeserializeOwned>(&self, name: &str) {
        self.0.borrow_mut().push((name.to_owned(), ask::<T>));
    }
}
