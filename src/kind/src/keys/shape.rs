//! Reads a type's variants or fields off its `Deserialize`, which passes them to any deserializer.

use std::fmt;

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

type Names = &'static [&'static str];

/// The outermost level of a type. It travels as the deserializer's error, so no value is built.
#[derive(Debug)]
pub(super) enum Shape {
    Enum { variants: Names },
    Struct { fields: Names },
    Other,
}

impl Shape {
    /// A struct's fields. Any other type has none.
    pub fn fields(self) -> &'static [&'static str] {
        if let Self::Struct { fields } = self { fields } else { &[] }
    }

    pub fn of<T: DeserializeOwned>() -> Self {
        T::deserialize(Probe).err().unwrap_or(Self::Other)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Shape {}

impl de::Error for Shape {
    fn custom<T: fmt::Display>(_cause: T) -> Self {
        Self::Other
    }
}

struct Probe;

impl<'de> Deserializer<'de> for Probe {
    type Error = Shape;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Shape> {
        Err(Shape::Other)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: Names,
        _: V,
    ) -> Result<V::Value, Shape> {
        Err(Shape::Enum { variants })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: Names,
        _: V,
    ) -> Result<V::Value, Shape> {
        Err(Shape::Struct { fields })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Shape> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}
