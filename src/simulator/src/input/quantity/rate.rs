//! Rates such as `10Mbit/s`.

use super::decimal::{Decimal, comma_among_digits};
use crate::input::InputError;
use crate::input::wording::quote;

/// Reads a rate such as `10Mbit/s`, `64 kbps` or `2MB/s`, in bits per second.
///
/// `b` is bits and `B` is bytes. `k`, `M`, `G` and `T` are powers of 1000, and `Ki` and the like of 1024.
pub fn parse_rate(text: &str) -> Result<u64, InputError> {
    let text = text.trim();
    let error = |cause: &str| InputError::new(format!("{} {cause}", quote(text)));
    let too_low = || error("is too low; a rate must be at least 1bit/s");
    if let Some(cause) = comma_among_digits(text) {
        return Err(error(cause));
    }
    if text.starts_with('-') {
        return Err(too_low());
    }
    let malformed =
        || error("is not a rate; write one such as \"10Mbit/s\", \"64kbps\" or \"2MB/s\"");
    let (number, unit) = Decimal::split(text).ok_or_else(malformed)?;
    let unit: String = unit.split_whitespace().collect();
    if unit.is_empty() {
        return Err(error("is missing a unit; write one, as in \"10Mbit/s\""));
    }
    if unit.ends_with("BPS") {
        return Err(error("could mean bits or bytes; write `bit/s` or `B/s`"));
    }
    match number.times(unit_bits(&unit).ok_or_else(malformed)?) {
        Some(0) => Err(too_low()),
        Some(bits) => Ok(bits),
        None => Err(error("is too high for a rate")),
    }
}

/// Writes a rate so that [`parse_rate`] reads it back exactly.
pub(super) fn format_rate(bits: u64) -> String {
    let (size, prefix) = [(1_000_000_000, "G"), (1_000_000, "M"), (1_000, "k")]
        .into_iter()
        .find(|&(size, _)| bits.is_multiple_of(size))
        .unwrap_or((1, ""));
    format!("{}{prefix}bit/s", bits / size)
}

fn unit_bits(unit: &str) -> Option<u64> {
    let lower = unit.to_ascii_lowercase();
    // `10Mbit` is how tc writes a rate, whereas `10MB` is a size.
    let amount =
        (["/s", "/sec", "ps"].iter().find_map(|per_second| lower.strip_suffix(per_second)))
            .or_else(|| lower.ends_with("bit").then_some(&lower))?;
    let (prefix, name) = amount.split_at(amount.find('b')?);
    let bits = match name {
        "b" if unit.contains('B') => 8,
        "b" | "bit" | "bits" => 1,
        "byte" | "bytes" => 8,
        _ => return None,
    };
    let power = |prefixes: [&str; 5]| {
        prefixes.iter().position(|&known| known == prefix).map(|power| power as u32)
    };
    let decimal = power(["", "k", "m", "g", "t"]).map(|power| 1000_u64.pow(power));
    let binary = power(["", "ki", "mi", "gi", "ti"]).map(|power| 1024_u64.pow(power));
    Some(bits * decimal.or(binary)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_bits_and_bytes() {
        for (text, bits) in [
            ("10Mbit/s", 10_000_000),
            ("1 Gbit/s", 1_000_000_000),
            ("64kbit/s", 64_000),
            ("1.5Mbps", 1_500_000),
            ("2MB/s", 16_000_000),
            ("2Mb/s", 2_000_000),
            ("1KiB/s", 8_192),
            ("5mbit", 5_000_000),
            ("301 bps", 301),
        ] {
            assert_eq!(parse_rate(text), Ok(bits), "{text}");
            assert_eq!(parse_rate(&format_rate(bits)), Ok(bits));
        }
    }

    #[test]
    fn bad_rates_say_why() {
        for (text, cause) in [
            ("100", r#"is missing a unit; write one, as in "10Mbit/s""#),
            ("0Mbit/s", "is too low; a rate must be at least 1bit/s"),
            ("-1Mbit/s", "is too low; a rate must be at least 1bit/s"),
            ("1e30bit/s", "is too high for a rate"),
            ("1MBPS", "could mean bits or bytes; write `bit/s` or `B/s`"),
            ("10MB", r#"is not a rate; write one such as "10Mbit/s", "64kbps" or "2MB/s""#),
        ] {
            assert_eq!(parse_rate(text).unwrap_err().to_string(), format!("{text:?} {cause}"));
        }
    }
}
