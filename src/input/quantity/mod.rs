//! Durations, rates and shares, as users write them.

mod decimal;
mod duration;
mod keys;
mod rate;

pub(super) use duration::is_time_unit;
pub use duration::{IntoDuration, format_duration, parse_duration, parse_duration_range};
pub(crate) use keys::{Rate, Share, SignedSpan, Span, SpanRange};
pub use rate::parse_rate;
