//! Regions, with the semantics of HLA's data distribution management.

use std::array::from_fn;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// What a region is for. Each role has its own ids, so one entity can use one id for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Where something happens.
    Update,
    /// Where someone wants to hear of it.
    Subscription,
}

impl Role {
    /// Both roles, updates first.
    pub const BOTH: [Self; 2] = [Self::Update, Self::Subscription];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Update { "update" } else { "subscription" })
    }
}

/// A half-open range in each of `D` dimensions. A matcher checks it when it is handed in.
///
/// ```
/// use sandtable::interest::Region;
///
/// let square = Region::new([0.0..10.0, 0.0..10.0]);
/// assert_eq!(square.ranges(), Region::around([5.0, 5.0], 5.0).ranges());
/// assert!(square.overlaps(&Region::EVERYWHERE.with(1, 9.0..20.0)));
/// assert!(!square.overlaps(&Region::around([15.0, 5.0], 5.0)), "they only touch");
/// ```
#[derive(Clone, Copy, PartialEq)]
pub struct Region<const D: usize> {
    pub(super) lo: [f64; D],
    pub(super) hi: [f64; D],
}

impl<const D: usize> Region<D> {
    /// The whole range of every dimension. Narrow some with [`with`](Self::with).
    pub const EVERYWHERE: Self = Self { lo: [f64::NEG_INFINITY; D], hi: [f64::INFINITY; D] };

    /// Stands for a region that is absent: it overlaps nothing.
    pub(super) const NOWHERE: Self = Self { lo: [f64::INFINITY; D], hi: [f64::NEG_INFINITY; D] };

    /// A range for each dimension. Ends may be infinite.
    #[inline]
    pub fn new(ranges: [Range<f64>; D]) -> Self {
        Self { lo: from_fn(|axis| ranges[axis].start), hi: from_fn(|axis| ranges[axis].end) }
    }

    /// The cube that reaches this far from a centre in each direction.
    #[inline]
    pub fn around(centre: [f64; D], reach: f64) -> Self {
        Self { lo: from_fn(|it| centre[it] - reach), hi: from_fn(|it| centre[it] + reach) }
    }

    /// The same region with another range in one dimension, counted from 0.
    ///
    /// # Panics
    /// If there is no such dimension.
    #[must_use]
    pub fn with(mut self, dimension: usize, range: Range<f64>) -> Self {
        (self.lo[dimension], self.hi[dimension]) = (range.start, range.end);
        self
    }

    /// Its range in each dimension.
    pub fn ranges(&self) -> [Range<f64>; D] {
        from_fn(|axis| self.lo[axis]..self.hi[axis])
    }

    /// Whether the two share a point. Ranges that only touch do not.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..D).fold(true, |all, axis| {
            all & (self.lo[axis] < other.hi[axis]) & (other.lo[axis] < self.hi[axis])
        })
    }

    /// Refuses an empty or reversed range, or a NaN, in an error that names this role and id.
    ///
    /// ```
    /// use sandtable::interest::{Region, Role};
    ///
    /// assert!(Region::<2>::EVERYWHERE.check(Role::Update, 7).is_ok());
    /// assert!(Region::around([0.0, f64::NAN], 1.0).check(Role::Update, 7).is_err());
    /// ```
    #[inline]
    pub fn check(&self, role: Role, id: u64) -> Result<(), RegionError> {
        let is_sound = |axis: usize| self.lo[axis] < self.hi[axis];
        match (0..D).find(|&axis| !is_sound(axis)) {
            None => Ok(()),
            Some(dimension) => {
                let range = self.lo[dimension]..self.hi[dimension];
                Err(RegionError { role, id, dimension, range })
            }
        }
    }

    #[inline]
    pub(super) fn is_sound(&self) -> bool {
        (0..D).fold(true, |all, axis| all & (self.lo[axis] < self.hi[axis]))
    }

    #[inline]
    pub(super) fn is_present(&self) -> bool {
        self.lo[0] < self.hi[0]
    }
}

impl<const D: usize> fmt::Debug for Region<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ranges().fmt(f)
    }
}

impl<const D: usize> Serialize for Region<D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.lo.iter().zip(&self.hi))
    }
}

impl<'de, const D: usize> Deserialize<'de> for Region<D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        let ends = <[(f64, f64); D]>::try_from(Vec::deserialize(deserializer)?)
            .map_err(|ends| de::Error::invalid_length(ends.len(), &"a range per dimension"))?;
        Ok(Self::new(ends.map(|(lo, hi)| lo..hi)))
    }
}

/// A region with an empty or reversed range, or a NaN.
///
/// ```
/// use sandtable::interest::{Region, Role, SerialMatcher};
///
/// let flat = Region::new([0.0..1.0, 2.0..2.0]);
/// let error = SerialMatcher::new().set(Role::Update, 7, flat).unwrap_err();
/// assert_eq!((error.id, error.dimension, error.cause()), (7, 1, "is empty"));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RegionError {
    /// The region's role.
    pub role: Role,
    /// The region's id.
    pub id: u64,
    /// The first dimension at fault, counted from 0.
    pub dimension: usize,
    /// Its range there.
    pub range: Range<f64>,
}

impl RegionError {
    /// What is wrong with the range: it `is empty`, `is reversed` or `holds a NaN`.
    pub fn cause(&self) -> &'static str {
        match self.range.start.partial_cmp(&self.range.end) {
            None => "holds a NaN",
            Some(order) if order.is_eq() => "is empty",
            Some(_) => "is reversed",
        }
    }
}

impl fmt::Display for RegionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { role, id, dimension, range }, cause) = (self, self.cause());
        write!(f, "{role} region {id}: the range {range:?} of dimension {dimension} {cause}")
    }
}

impl std::error::Error for RegionError {}
