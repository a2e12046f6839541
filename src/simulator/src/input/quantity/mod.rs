//! Durations, rates and shares, as users write them.

mod decimal;
mod duration;
mod keys;
mod rate;

pub(super) use decimal::comma_among_digits;
pub(super) use duration::time_unit;
pub use duration::{IntoDuration, format_duration, parse_duration, parse_duration_range};
pub use keys::{Rate, Share, SignedSpan, Span, SpanRange};
pub use rate::parse_rate;
