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

/// Whether a mark between these digits could be one that groups thousands.
fn may_be_thousands(before: &str, after: &str) -> bool {
    let before = before.trim_start_matches(['-', '+']);
    let places = after.bytes().take_while(u8::is_ascii_digit).count();
    places == 3 && before.len() <= 3 && !before.starts_with('0')
}

/// Reads commas as decimal marks, and checks at the end that the file as a whole bears that out.
#[derive(Default)]
pub struct DecimalMarks<'a> {
    first_comma: Option<Cell<'a>>,
    first_point: Option<Cell<'a>>,
    /// Whether some comma cannot be one that groups thousands.
    comma_is_decimal: bool,
    /// The same for points.
    point_is_decimal: bool,
    /// Spreadsheets part cells with semicolons where points group thousands.
    point_follows_semicolon: bool,
}

impl<'a> DecimalMarks<'a> {
    /// The cell's text, with a point as its decimal mark.
    pub fn read(&mut self, cell: Cell<'a>) -> Cow<'a, str> {
        // With two marks it is no number either way, and the error should quote it as written.
        if cell.text.matches([',', '.']).nth(1).is_some() {
            return cell.text.into();
        }
        if let Some((whole, fraction)) = cell.text.split_once(',') {
            self.comma_is_decimal |= !may_be_thousands(whole, fraction);
            self.first_comma.get_or_insert(cell);
        } else if let Some((whole, fraction)) = cell.text.split_once('.') {
            self.point_is_decimal |= !may_be_thousands(whole, fraction);
            self.point_follows_semicolon |= cell.follows(';');
            self.first_point.get_or_insert(cell);
        }
        with_point(cell.text)
    }

    /// Fails if the commas might group thousands, or if points might.
    pub fn check(self) -> Result<(), InputError> {
        let Some(comma) = self.first_comma else {
            let is_ambiguous = self.point_follows_semicolon && !self.point_is_decimal;
            return self.first_point.filter(|_| is_ambiguous).map_or(Ok(()), |point| {
                Err(point.error(format!(
                    "{} may have a decimal point or a thousands separator; \
                     write no thousands separators, or part the cells with commas",
                    quote(point.text)
                )))
            });
        };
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
