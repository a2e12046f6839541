//! Durations such as `20ms`, `1.5s` and `1m30s`.

use std::time::Duration;

use super::decimal::{Decimal, comma_among_digits};
use crate::input::InputError;
use crate::input::wording::quote;

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000 * MICROSECOND;
const SECOND: u64 = 1_000 * MILLISECOND;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const YEAR: u64 = 365 * DAY + DAY / 4;

/// Reads a duration of up to 100 years, such as `20ms`, `1.5 s` or `1m30s`, to the nanosecond.
///
/// Only zero may go without a unit.
pub fn parse_duration(text: &str) -> Result<Duration, InputError> {
    let text = text.trim();
    let error = |cause: &str| InputError::new(format!("{} {cause}", quote(text)));
    let malformed =
        || error("is not a duration; write one such as \"20ms\", \"1.5s\" or \"1m30s\"");
    if let Some(cause) = comma_among_digits(text) {
        return Err(error(cause));
    }
    if text.strip_prefix(['-', '\u{2212}']).and_then(Decimal::split).is_some() {
        return Err(error("is negative; a duration must be 0 or more"));
    }
    let (mut rest, mut total) = (text, 0_u64);
    loop {
        let (number, after) = Decimal::split(rest).ok_or_else(malformed)?;
        if after.is_empty() && number.is_zero() {
            return Ok(Duration::from_nanos(total));
        }
        let after = after.trim_start();
        let (unit, after) =
            after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        let nanos = match unit {
            "" if after.is_empty() => {
                return Err(error("is missing a unit; write one, as in \"20ms\" or \"5s\""));
            }
            "" => return Err(malformed()),
            "M" => {
                return Err(error(
                    "could mean minutes or months; write `m` for minutes or `d` for days",
                ));
            }
            _ => unit_nanos(unit)
                .ok_or_else(|| error("has an unknown unit; use ns, us, ms, s, m, h or d"))?,
        };
        total = (number.times(nanos).and_then(|term| total.checked_add(term)))
            .filter(|&total| total <= 100 * YEAR)
            .ok_or_else(|| error("is over the limit of 100 years"))?;
        rest = after.trim_start();
        if rest.is_empty() {
            return Ok(Duration::from_nanos(total));
        }
    }
}

/// Reads a range such as `10ms..100ms`, or one duration that stands for both ends.
pub fn parse_duration_range(text: &str) -> Result<(Duration, Duration), InputError> {
    let error = |cause: &str| InputError::new(format!("{} {cause}", quote(text)));
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let dashed = low.split_once(['-', '–']).is_some_and(|(low, _)| parse_duration(low).is_ok());
    // With three dots, `0...5s` would end at half a second.
    if dashed || text.contains("...") || low.trim().is_empty() || high.trim().is_empty() {
        return Err(error("is not a range; write one such as \"10ms..100ms\""));
    }
    let (low, high) = (parse_duration(low)?, parse_duration(high)?);
    if low > high {
        return Err(error("is reversed; put the shorter duration first"));
    }
    Ok((low, high))
}

/// Writes a duration briefly, such as `20ms` or `1m30s`. [`parse_duration`] reads it back exactly.
pub fn format_duration(duration: Duration) -> String {
    let mut rest = duration.as_nanos();
    let (unit, name) = match u64::try_from(rest) {
        Ok(1..MICROSECOND) => (1, "ns"),
        Ok(MICROSECOND..MILLISECOND) => (MICROSECOND, "us"),
        Ok(MILLISECOND..SECOND) => (MILLISECOND, "ms"),
        _ => (SECOND, "s"),
    };
    let mut text = String::new();
    for (size, name) in [(u128::from(DAY), "d"), (HOUR.into(), "h"), (MINUTE.into(), "m")] {
        if rest >= size {
            text += &format!("{}{name}", rest / size);
            rest %= size;
        }
    }
    if rest > 0 || text.is_empty() {
        let (size, places) = (u128::from(unit), unit.ilog10() as usize);
        let number = format!("{}.{:0places$}", rest / size, rest % size);
        text += number.trim_end_matches('0').trim_end_matches('.');
        text += name;
    }
    text
}

/// A [`Duration`], or a literal such as `"20ms"` that stands for one.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use std::time::Duration;
/// use sandtable::input::IntoDuration;
///
/// assert_eq!("1.5s".into_duration(), Duration::from_millis(1500).into_duration());
/// ```
pub trait IntoDuration: sealed::Sealed {
    /// The duration.
    ///
    /// # Panics
    ///
    /// If the text is not a duration. Read users' text with [`parse_duration`] instead.
    #[track_caller]
    fn into_duration(self) -> Duration;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for std::time::Duration {}
    impl Sealed for &str {}
}

impl IntoDuration for Duration {
    fn into_duration(self) -> Duration {
        self
    }
}

impl IntoDuration for &str {
    #[track_caller]
    fn into_duration(self) -> Duration {
        match parse_duration(self) {
            Ok(duration) => duration,
            Err(error) => panic!("{error}"),
        }
    }
}

/// The length of a unit of time, such as `ms` or `hours`.
pub(in crate::input) fn time_unit(word: &str) -> Option<Duration> {
    unit_nanos(word).map(Duration::from_nanos)
}

fn unit_nanos(unit: &str) -> Option<u64> {
    Some(match unit.to_lowercase().as_str() {
        "ns" | "nsec" | "nsecs" | "nanos" | "nanosecond" | "nanoseconds" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "usecs" | "micros" | "microsecond"
        | "microseconds" => MICROSECOND,
        "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => MILLISECOND,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "week" | "weeks" => 7 * DAY,
        "y" | "year" | "years" => YEAR,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations_exactly() {
        for (text, nanos) in [
            ("0", 0),
            ("20ms", 20_000_000),
            (" 50 MS ", 50_000_000),
            ("1.5s", 1_500_000_000),
            ("1m30s", 90_000_000_000),
            ("2H 1 min", 7_260_000_000_000),
            ("10d", 864_000_000_000_000),
            ("3µs", 3_000),
            ("2.5e-3s", 2_500_000),
            ("1700000000.000000001s", 1_700_000_000_000_000_001),
            ("0.33333333333333333333333333333333333333333333s", 333_333_333),
        ] {
            assert_eq!(parse_duration(text), Ok(Duration::from_nanos(nanos)), "{text}");
        }
    }

    #[test]
    fn bad_durations_say_why() {
        let malformed = r#"is not a duration; write one such as "20ms", "1.5s" or "1m30s""#;
        for (text, cause) in [
            ("20", r#"is missing a unit; write one, as in "20ms" or "5s""#),
            ("1m30", r#"is missing a unit; write one, as in "20ms" or "5s""#),
            ("10M", "could mean minutes or months; write `m` for minutes or `d` for days"),
            ("-1s", "is negative; a duration must be 0 or more"),
            ("3 months", "has an unknown unit; use ns, us, ms, s, m, h or d"),
            ("101y", "is over the limit of 100 years"),
            ("1e999s", "is over the limit of 100 years"),
            ("", malformed),
            ("-", malformed),
            (
                "1,5s",
                "has a comma in its number; write a decimal point, and no thousands separator",
            ),
            ("1.2.3s", malformed),
        ] {
            assert_eq!(parse_duration(text).unwrap_err().to_string(), format!("{text:?} {cause}"));
        }
    }

    #[test]
    fn reads_ranges() {
        let ms = Duration::from_millis;
        assert_eq!(parse_duration_range("10ms .. 0.1s"), Ok((ms(10), ms(100))));
        assert_eq!(parse_duration_range("20ms"), Ok((ms(20), ms(20))));
        let error = |text| parse_duration_range(text).unwrap_err().to_string();
        assert_eq!(error("2s..1s"), r#""2s..1s" is reversed; put the shorter duration first"#);
        assert_eq!(error("1..2s"), r#""1" is missing a unit; write one, as in "20ms" or "5s""#);
        for text in ["0...5s", "1s..", "1s-2s"] {
            assert_eq!(
                error(text),
                format!(r#"{text:?} is not a range; write one such as "10ms..100ms""#)
            );
        }
    }

    #[test]
    fn formats_briefly_and_round_trips() {
        for text in
            ["0s", "10ns", "1.5us", "20ms", "1.05s", "10s", "1m30s", "2h", "10d", "1d0.000000001s"]
        {
            assert_eq!(format_duration(text.into_duration()), text);
        }
        for duration in (0..39).map(|power| Duration::from_nanos(3_u64.pow(power))) {
            assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
        }
    }

    #[test]
    #[should_panic(expected = "\"5\" is missing a unit")]
    fn a_bad_literal_panics() {
        "5".into_duration();
    }
}
