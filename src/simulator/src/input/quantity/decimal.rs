//! Decimal numbers scaled in integers, so that `0.1s` is exactly 100,000,000 ns.

/// A number that is not negative: `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    /// Reads the number that `text` starts with, such as `1.5` or `2e3`, and returns what follows.
    pub(super) fn split(text: &str) -> Option<(Self, &str)> {
        let (whole, rest) = split_digits(text.strip_prefix('+').unwrap_or(text));
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let (exponent, rest) = split_exponent(rest).unwrap_or((0, rest));
        let mut exponent = i32::from(exponent).checked_sub(fraction.len().try_into().ok()?)?;
        let mut digits = 0;
        for digit in whole.bytes().chain(fraction.bytes()) {
            // Twenty digits hold any u64, and leave room to multiply by a unit.
            if digits < 10_u128.pow(20) {
                digits = digits * 10 + u128::from(digit - b'0');
            } else {
                exponent = exponent.checked_add(1)?;
            }
        }
        Some((Self { digits, exponent }, rest))
    }

    /// The product, rounded to the nearest whole number, unless it overflows.
    pub(super) fn times(self, unit: u64) -> Option<u64> {
        let product = self.digits.checked_mul(unit.into())?;
        let scaled = match 10_u128.checked_pow(self.exponent.unsigned_abs()) {
            Some(power) if self.exponent >= 0 => product.checked_mul(power)?,
            Some(power) => product.checked_add(power / 2)? / power,
            None if self.exponent < 0 || product == 0 => 0,
            None => return None,
        };
        scaled.try_into().ok()
    }

    /// Whether this is zero, which needs no unit.
    pub(super) fn is_zero(self) -> bool {
        self.digits == 0
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn split_exponent(text: &str) -> Option<(i16, &str)> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let (_, rest) = split_digits(signed.strip_prefix(['+', '-']).unwrap_or(signed));
    Some((signed[..signed.len() - rest.len()].parse().ok()?, rest))
}

/// The cause to give for a text with a comma between digits, which `10,20ms` shows to be ambiguous.
pub(in crate::input) fn comma_among_digits(text: &str) -> Option<&'static str> {
    let is_among = |it: &[u8]| it[0].is_ascii_digit() && it[1] == b',' && it[2].is_ascii_digit();
    let cause = "has a comma in its number; write a decimal point, and no thousands separator";
    text.as_bytes().windows(3).any(is_among).then_some(cause)
}
