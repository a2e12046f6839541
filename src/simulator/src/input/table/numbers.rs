//! Numbers with a decimal point or a decimal comma.

use std::borrow::Cow;

use super::Cell;
use crate::input::InputError;
use crate::input::wording::quote;

/// Whether the text is a number with either decimal mark. `NaN` and `inf` count, so no one takes them for labels.
pub fn is_number(text: &str) -> bool {
    with_point(text).parse::<f64>().is_ok()
}

/// The whole number that the text spells. Tools that keep ids as floats write 7 as `7.0` or `7e+00`.
pub fn whole_number(text: &str) -> Option<i128> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    // Without the sign it may be a hexadecimal name, and from 1e11 on a spreadsheet drops digits.
    if text.contains("e+") || text.contains("E+") {
        let number = text.parse::<f64>().ok()?;
        return (number.fract() == 0.0 && number.abs() < 1e11).then_some(number as i128);
    }
    // `2.000` may be two thousand.
    let (whole, zeros) = text.split_once('.')?;
    let is_whole = !matches!(zeros.len(), 0 | 3) && zeros.bytes().all(|digit| digit == b'0');
    whole.parse().ok().filter(|_| is_whole)
}

fn with_point(text: &str) -> Cow<'_, str> {
    if text.contains([',', '\u{2212}']) {
        text.replace(',', ".").replace('\u{2212}', "-").into()
    } else {
        text.into()
    }
}

/// Reads commas as decimal marks, and checks at the end that the file as a whole bears that out.
#[derive(Default)]
pub struct DecimalMarks<'a> {
    first_comma: Option<Cell<'a>>,
    first_point: Option<Cell<'a>>,
    /// Whether some comma cannot be one that groups thousands.
    comma_is_decimal: bool,
}

impl<'a> DecimalMarks<'a> {
    /// The cell's text, with a point as its decimal mark.
    pub fn read(&mut self, cell: Cell<'a>) -> Cow<'a, str> {
        // With two marks it is no number either way, and the error should quote it as written.
        if cell.text.matches([',', '.']).nth(1).is_some() {
            return cell.text.into();
        }
        if let Some((whole, fraction)) = cell.text.split_once(',') {
            let whole = whole.trim_start_matches(['-', '+']);
            let places = fraction.bytes().take_while(u8::is_ascii_digit).count();
            self.comma_is_decimal |= places != 3 || whole.len() > 3 || whole.starts_with('0');
            self.first_comma.get_or_insert(cell);
        } else if cell.text.contains('.') {
            self.first_point.get_or_insert(cell);
        }
        with_point(cell.text)
    }

    /// Fails if the commas might group thousands, or if points might.
    pub fn check(self) -> Result<(), InputError> {
        let Some(comma) = self.first_comma else { return Ok(()) };
        let problem = match self.first_point {
            Some(point) => format!("has a comma but {} has a point", quote(point.text)),
            None if self.comma_is_decimal => return Ok(()),
            None => "may have a decimal comma or a thousands separator".to_owned(),
        };
        Err(comma.error(format!(
            "{} {problem}; write decimal points and no thousands separators",
            quote(comma.text)
        )))
    }
}
