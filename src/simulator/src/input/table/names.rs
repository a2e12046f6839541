//! A column of names, and the slips that would silently make one name into two.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cell, is_failed_formula, whole_number};
use crate::input::InputError;
use crate::input::wording::quote;

/// A name, with the line where it first appears.
#[derive(Clone, Copy)]
pub(in crate::input) struct Name<'a> {
    pub text: &'a str,
    pub line: usize,
}

/// The names in a column that is not all numbers, as they first appear.
pub fn distinct_names<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
) -> Result<Vec<&'a str>, InputError> {
    let (mut seen, mut names) = (FxHashSet::default(), Vec::new());
    for cell in cells.filter(|cell| seen.insert(cell.text)) {
        if is_failed_formula(cell.text) {
            return Err(cell.error(format!("{} is no name", quote(cell.text))));
        }
        names.push(Name { text: cell.text, line: cell.line });
    }
    ambiguous_number(&names)?;
    if let Some(Name { text: name, line }) = stray_name(&names, 0) {
        let cause = format!(
            "{} is a name, but most in its column are whole numbers from 0; mend it, or give them all a letter",
            quote(name)
        );
        return Err(InputError::new(cause).at_line(line));
    }
    case_clash(&names, "spell them alike, or further apart")?;
    Ok(names.into_iter().map(|name| name.text).collect())
}

/// Whether a row with this name holds a spreadsheet's sums.
pub(crate) fn is_total(name: &str) -> bool {
    ["total", "totals", "grand total", "sum"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

/// Fails at a name such as `2.000`, which would otherwise not be taken for the number that it is.
pub(in crate::input) fn ambiguous_number(names: &[Name<'_>]) -> Result<(), InputError> {
    let is_ambiguous =
        |name: &str| name.strip_suffix(".000").is_some_and(|it| it.parse::<u32>().is_ok());
    names.iter().find(|name| is_ambiguous(name.text)).map_or(Ok(()), |name| {
        let cause = "may have decimals or a thousands separator; write it without the point";
        Err(InputError::new(format!("{} {cause}", quote(name.text))).at_line(name.line))
    })
}

/// The first name that is no whole number from `least`, if most are.
pub(in crate::input) fn stray_name<'a>(names: &[Name<'a>], least: i128) -> Option<Name<'a>> {
    let words = || names.iter().filter(|name| whole_number(name.text).is_none_or(|it| it < least));
    words().next().copied().filter(|_| 2 * words().count() < names.len())
}

/// Fails if two names differ only in letter case, since they may or may not mean the same.
pub(in crate::input) fn case_clash(names: &[Name<'_>], fix: &str) -> Result<(), InputError> {
    let mut seen = FxHashMap::default();
    for name in names.iter().filter(|name| name.text.contains(char::is_alphabetic)) {
        if let Some(other) = seen.insert(name.text.to_lowercase(), name) {
            let cause = format!(
                "{} differs only in letter case from {} at line {}; {fix}",
                quote(name.text),
                quote(other.text),
                other.line
            );
            return Err(InputError::new(cause).at_line(name.line));
        }
    }
    Ok(())
}
