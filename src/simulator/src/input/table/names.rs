//! A column of names, and the slips that would silently make one name into two.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cell, is_failed_formula, whole_number};
use crate::input::InputError;
use crate::input::wording::quote;

/// A name, with the line where it first appears.
type Named<'a> = (&'a str, usize);

/// The names in a column that is not all numbers, as they first appear.
pub fn distinct_names<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
) -> Result<Vec<&'a str>, InputError> {
    let (mut seen, mut names) = (FxHashSet::default(), Vec::new());
    for cell in cells.filter(|cell| seen.insert(cell.text)) {
        if is_failed_formula(cell.text) {
            return Err(cell.error(format!("{} is no name", quote(cell.text))));
        }
        names.push((cell.text, cell.line));
    }
    ambiguous_number(&names)?;
    if let Some((name, line)) = stray_name(&names, 0) {
        let cause = format!(
            "{} is a name, but most in its column are whole numbers from 0; mend it, or give them all a letter",
            quote(name)
        );
        return Err(InputError::new(cause).at_line(line));
    }
    case_clash(&names, "spell them alike, or further apart")?;
    Ok(names.into_iter().map(|(name, _)| name).collect())
}

/// Fails at a name such as `2.000`, which would otherwise not be taken for the number that it is.
pub fn ambiguous_number(names: &[Named<'_>]) -> Result<(), InputError> {
    let is_ambiguous =
        |name: &str| name.strip_suffix(".000").is_some_and(|it| it.parse::<u32>().is_ok());
    names.iter().find(|(name, _)| is_ambiguous(name)).map_or(Ok(()), |&(name, line)| {
        let cause = "may have decimals or a thousands separator; write it without the point";
        Err(InputError::new(format!("{} {cause}", quote(name))).at_line(line))
    })
}

/// The first name that is no whole number from `least`, if most are.
pub fn stray_name<'a>(names: &[Named<'a>], least: i128) -> Option<Named<'a>> {
    let words = || names.iter().filter(|(name, _)| whole_number(name).is_none_or(|it| it < least));
    words().next().copied().filter(|_| 2 * words().count() < names.len())
}

/// Fails if two names differ only in letter case, since they may or may not mean the same.
pub fn case_clash(names: &[Named<'_>], fix: &str) -> Result<(), InputError> {
    let mut seen = FxHashMap::default();
    for &(name, line) in names.iter().filter(|(name, _)| name.contains(char::is_alphabetic)) {
        if let Some((other, other_line)) = seen.insert(name.to_lowercase(), (name, line)) {
            let (name, other) = (quote(name), quote(other));
            let cause = format!(
                "{name} differs only in letter case from {other} at line {other_line}; {fix}"
            );
            return Err(InputError::new(cause).at_line(line));
        }
    }
    Ok(())
}
