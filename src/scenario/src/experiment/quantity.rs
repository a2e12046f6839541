//! The numbers behind keys that are written with units.

use sandtable_sim::input::{Share, parse_duration, parse_rate};
use serde::Deserialize;
use serde_json::Value;

use super::VariantResult;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dimension {
    /// A plain number, or a share.
    None,
    Seconds,
    BitsPerSecond,
}

impl Dimension {
    /// What all of a key's values are, if they are all numbers of one sort.
    pub fn of<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> Option<Self> {
        let fits = |sort: &Self| values.clone().all(|value| sort.read(value).is_some());
        [Self::None, Self::Seconds, Self::BitsPerSecond].into_iter().find(fits)
    }

    pub fn of_key(key: &str, variants: &[VariantResult]) -> Option<Self> {
        Self::of(variants.iter().filter_map(|variant| variant.keys.get(key)))
    }

    pub fn read(self, value: &Value) -> Option<f64> {
        match self {
            // Zero needs no unit.
            _ if value.as_f64() == Some(0.0) => Some(0.0),
            Self::None => value.as_f64().or_else(|| Some(Share::deserialize(value).ok()?.0)),
            Self::Seconds => Some(parse_duration(value.as_str()?).ok()?.as_secs_f64()),
            Self::BitsPerSecond => Some(parse_rate(value.as_str()?).ok()? as f64),
        }
    }

    /// What its column's name ends with.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::None => "_share",
            Self::Seconds => "_s",
            Self::BitsPerSecond => "_bps",
        }
    }

    /// The unit in which a value reads best, and its size.
    pub fn unit_for(self, typical: f64) -> Option<(&'static str, f64)> {
        let units: &[_] = match self {
            Self::None => &[],
            Self::Seconds => &[
                ("µs", 1e-6),
                ("ms", 1e-3),
                ("s", 1.0),
                ("min", 60.0),
                ("h", 3600.0),
                ("d", 86_400.0),
            ],
            Self::BitsPerSecond => {
                &[("bit/s", 1.0), ("kbit/s", 1e3), ("Mbit/s", 1e6), ("Gbit/s", 1e9)]
            }
        };
        units.iter().rfind(|(_, size)| *size <= typical).or(units.first()).copied()
    }
}
