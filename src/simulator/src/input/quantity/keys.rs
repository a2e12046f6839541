//! Quantities as the values of scenario keys.

use std::fmt;
use std::time::Duration;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::rate::format_rate;
use super::{
    comma_among_digits, format_duration, parse_duration, parse_duration_range, parse_rate,
};
use crate::input::InputError;
use crate::input::wording::quote;

/// A duration as the value of a key, such as `"20ms"`.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::input::Span;
///
/// let Span(timeout) = serde_json::from_str(r#""1m30s""#)?;
/// assert_eq!(timeout.as_secs(), 90);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

/// The two ends of a range, such as `"10ms..100ms"`. One duration stands for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct SpanRange(pub Duration, pub Duration);

/// Nanoseconds forward or back, such as `"-2s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub struct SignedSpan(pub i64);

/// Bits per second, such as `"10Mbit/s"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub struct Rate(pub u64);

/// A probability from 0 to 1, such as `0.05` or `"5%"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[doc(hidden)]
pub struct Share(pub f64);

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format_duration(self.0))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(Quantity {
                expected: "a duration such as \"20ms\"",
                parse: parse_duration,
            })
            .map(Self)
    }
}

impl Serialize for SpanRange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(least, most) = *self;
        if least == most {
            return Span(least).serialize(serializer);
        }
        serializer.serialize_str(&format!("{}..{}", format_duration(least), format_duration(most)))
    }
}

impl<'de> Deserialize<'de> for SpanRange {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let range = Quantity {
            expected: "a duration or a range such as \"10ms..100ms\"",
            parse: parse_duration_range,
        };
        deserializer.deserialize_any(range).map(|(low, high)| Self(low, high))
    }
}

impl Serialize for SignedSpan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let size = format_duration(Duration::from_nanos(self.0.unsigned_abs()));
        serializer.serialize_str(&format!("{}{size}", if self.0 < 0 { "-" } else { "" }))
    }
}

impl<'de> Deserialize<'de> for SignedSpan {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(Quantity {
                expected: "a duration such as \"-2s\"",
                parse: parse_signed_nanos,
            })
            .map(Self)
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format_rate(self.0))
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(Quantity {
                expected: "a rate such as \"10Mbit/s\"",
                parse: parse_rate,
            })
            .map(Self)
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0)
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(Quantity {
                expected: "a share such as 0.05 or \"5%\"",
                parse: parse_share,
            })
            .map(Self)
    }
}

fn parse_signed_nanos(text: &str) -> Result<i64, InputError> {
    let (sign, size) = text.trim().strip_prefix('-').map_or((1, text), |size| (-1, size));
    // A hundred years of nanoseconds fit in 63 bits.
    Ok(sign * parse_duration(size)?.as_nanos() as i64)
}

fn parse_share(text: &str) -> Result<f64, InputError> {
    // An exponent keeps "0.7%" equal to 0.007; dividing by 100 would round twice.
    let number = match text.trim().strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim()).parse(),
        None => text.trim().parse(),
    };
    number.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| {
        let cause = comma_among_digits(text)
            .unwrap_or("is not a share from 0 to 1; write one such as 0.05 or \"5%\"");
        InputError::new(format!("{} {cause}", quote(text)))
    })
}

/// Reads text with a parser. Numbers reach the parser too, so it can ask for a unit.
struct Quantity<T> {
    expected: &'static str,
    parse: fn(&str) -> Result<T, InputError>,
}

impl<T> Visitor<'_> for Quantity<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        (self.parse)(text).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    use super::*;

    #[test]
    fn quantities_round_trip() {
        let ms = Duration::from_millis;
        let written = json!(["20ms", "10ms..1s", "5ms", "-2s", "10Mbit/s", 0.05]);
        let read = (
            Span(ms(20)),
            SpanRange(ms(10), ms(1000)),
            SpanRange(ms(5), ms(5)),
            SignedSpan(-2_000_000_000),
            Rate(10_000_000),
            Share(0.05),
        );
        assert_eq!(to_value(read).unwrap(), written);
        assert_eq!(read, from_value(written).unwrap());
    }

    #[test]
    fn a_number_is_asked_for_its_unit() {
        let missing = r#""20" is missing a unit; write one, as in "20ms" or "5s""#;
        assert_eq!(from_value::<Span>(json!(20)).unwrap_err().to_string(), missing);
        assert_eq!(from_value::<SpanRange>(json!(20.0)).unwrap_err().to_string(), missing);
        assert_eq!(from_value::<SignedSpan>(json!(-20)).unwrap_err().to_string(), missing);
        let error = from_value::<Rate>(json!(20)).unwrap_err();
        assert_eq!(error.to_string(), r#""20" is missing a unit; write one, as in "10Mbit/s""#);
    }

    #[test]
    fn shares_stay_between_zero_and_one() {
        let shares: [Share; 3] = from_value(json!([1, "5%", "0.7 %"])).unwrap();
        assert_eq!(shares, [Share(1.0), Share(0.05), Share(0.007)]);
        for text in ["5", "-0.1", "101%", "NaN"] {
            let cause =
                format!(r#""{text}" is not a share from 0 to 1; write one such as 0.05 or "5%""#);
            assert_eq!(from_value::<Share>(json!(text)).unwrap_err().to_string(), cause);
        }
    }
}
