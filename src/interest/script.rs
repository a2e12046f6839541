//! Regions from a CSV file, in which each step lists all of its regions.

use std::collections::BTreeMap;

use super::join::{items, join};
use super::{Entry, Region, Role, Source};
use crate::input::InputError;
use crate::input::table::{Cell, DecimalMarks, Row, detect_separator, rows};
use crate::input::text::normalise;
use crate::input::wording::{quote, suggest};

const COLUMNS: [&str; 7] = ["step", "id", "kind", "x_lo", "x_hi", "y_lo", "y_hi"];
const MOST_STEPS: u64 = 1_000_000;

/// The steps of a file with the columns `step,id,kind,x_lo,x_hi,y_lo,y_hi`.
///
/// ```
/// use sandtable::interest::{Script, Source, pairs_among};
///
/// let text = "step,id,kind,x_lo,x_hi,y_lo,y_hi\n1,7,update,0,2,0,2\n1,9,subscription,1,3,,";
/// let script = Script::parse("regions.csv", text)?;
/// assert_eq!((script.first_step(), pairs_among(&script.all(0)).len()), (1, 1));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    first_step: u64,
    steps: Vec<Vec<Entry<2>>>,
}

impl Script {
    /// The most pairs that one step may have.
    pub const MOST_PAIRS: u64 = 20_000_000;

    /// Reads a file's text. `name` is for errors.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        Self::read(&normalise(text)).map_err(|error| error.in_file(name))
    }

    fn read(text: &str) -> Result<Self, InputError> {
        let mut rows = rows(text, detect_separator(text)).filter(|row| !row.is_blank()).peekable();
        // Titles may stand above the header.
        let is_header = |row: &Row| row.cells().all(|cell| whole_number(cell.text).is_none());
        let (columns, width) = match std::iter::from_fn(|| rows.next_if(is_header)).last() {
            Some(header) => (find_columns(header)?, header.cells().count()),
            None => (std::array::from_fn(Some), COLUMNS.len()),
        };
        let (mut found, mut marks) = (BTreeMap::new(), DecimalMarks::default());
        for row in rows {
            let cells = Vec::from_iter(row.cells());
            if let Some(extra) = cells.iter().skip(width).find(|cell| !cell.text.is_empty()) {
                return Err(extra.error(format!("{} is beyond the last column", quote(extra.text))));
            }
            if let Some(short) = (0..7).find(|&it| columns[it] >= Some(cells.len())) {
                return Err(
                    row.error_at_end(format!("the row ends before its `{}`", COLUMNS[short]))
                );
            }
            let cell = |column: usize| columns[column].map(|index| cells[index]);
            let (step, (role, id, region)) = read_row(std::array::from_fn(cell), &mut marks)
                .map_err(
                    |error| if error.place().is_some() { error } else { error.at_line(row.line) },
                )?;
            if let Some((_, line)) = found.insert((step, role, id), (region, row.line)) {
                let cause = format!("{role} region {id} is in step {step} already, at line {line}");
                return Err(InputError::new(cause).at_line(row.line));
            }
        }
        marks.check()?;
        let steps = found.first_key_value().zip(found.last_key_value());
        let (first_step, last) =
            steps.map(|(a, b)| (a.0.0, b.0.0)).ok_or(InputError::new("it lists no regions"))?;
        if last - first_step >= MOST_STEPS {
            let cause = format!("steps {first_step} to {last} are more than {MOST_STEPS}");
            return Err(InputError::new(cause));
        }
        let mut steps = vec![Vec::new(); (last - first_step) as usize + 1];
        for ((step, role, id), (region, _)) in found {
            steps[(step - first_step) as usize].push((role, id, region));
        }
        (first_step..=last)
            .zip(&steps)
            .try_for_each(|(step, regions)| check_pairs(step, regions))?;
        Ok(Self { first_step, steps })
    }

    /// The file's number for its first step, which a [`Source`] calls step 0.
    pub fn first_step(&self) -> u64 {
        self.first_step
    }

    /// The least box that holds every finite end, or one of side 1 where that would be empty.
    pub fn space(&self) -> Region<2> {
        Region::new([0, 1].map(|axis| {
            let ends = self.steps.iter().flatten().flat_map(|it| [it.2.lo[axis], it.2.hi[axis]]);
            let finite = ends.filter(|end| end.is_finite());
            let (lo, hi) =
                finite.fold((f64::MAX, f64::MIN), |(lo, hi), it| (lo.min(it), hi.max(it)));
            if lo < hi { lo..hi } else { 0.0..1.0 }
        }))
    }
}

impl Source<2> for Script {
    fn steps(&self) -> u32 {
        self.steps.len() as u32
    }

    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<2>> {
        let regions = self.steps.get(step as usize).into_iter().flatten();
        regions.filter(|(_, id, _)| id % u64::from(shares) == u64::from(share)).copied().collect()
    }
}

/// Where each of [`COLUMNS`] is. Both columns of a dimension may be left out.
fn find_columns(header: Row) -> Result<[Option<usize>; 7], InputError> {
    let (mut columns, mut unknown) = ([None; 7], None);
    for (index, cell) in header.cells().enumerate().filter(|(_, cell)| !cell.text.is_empty()) {
        let name = cell.text.to_lowercase().replace([' ', '-'], "_");
        let Some(column) = COLUMNS.iter().position(|known| *known == name) else {
            let cause = format!("unknown column {}; {}", quote(cell.text), suggest(&name, COLUMNS));
            if name.ends_with("_lo") || name.ends_with("_hi") {
                return Err(cell.error(cause));
            }
            unknown.get_or_insert(cell.error(cause));
            continue;
        };
        if columns[column].replace(index).is_some() {
            return Err(cell.error(format!("there are two columns `{name}`")));
        }
    }
    // A misspelt dimension must not pass for one that is left out.
    if let Some(error) = unknown.filter(|_| columns.contains(&None)) {
        return Err(error);
    }
    let is_needed = |column: usize| column < 3 || columns[((column - 3) ^ 1) + 3].is_some();
    match (0..7).find(|&column| columns[column].is_none() && is_needed(column)) {
        Some(column) => Err(header.error_at_end(format!("the header lacks `{}`", COLUMNS[column]))),
        None => Ok(columns),
    }
}

fn read_row<'a>(
    cells: [Option<Cell<'a>>; 7],
    marks: &mut DecimalMarks<'a>,
) -> Result<(u64, Entry<2>), InputError> {
    let text = |column: usize| cells[column].map_or("", |cell| cell.text);
    let error = |column: usize, cause: String| match cells[column] {
        Some(cell) => cell.error(cause),
        None => InputError::new(cause),
    };
    let bad = |column: usize, wanted: &str| {
        error(
            column,
            format!("`{}` must be {wanted}, not {}", COLUMNS[column], quote(text(column))),
        )
    };
    let whole =
        |column| whole_number(text(column)).ok_or_else(|| bad(column, "a whole number from 0"));
    let (step, id) = (whole(0)?, whole(1)?);
    let role = Role::BOTH.into_iter().find(|role| text(2).eq_ignore_ascii_case(&role.to_string()));
    let role = role.ok_or_else(|| bad(2, "`update` or `subscription`"))?;
    let mut region = Region::EVERYWHERE;
    for (axis, lo) in [(0, 3), (1, 5)] {
        if text(lo).is_empty() && text(lo + 1).is_empty() {
            continue;
        }
        let mut end = |column: usize| {
            let number = cells[column].and_then(|cell| marks.read(cell).parse::<f64>().ok());
            number.ok_or_else(|| bad(column, &format!("a number in {role} region {id}")))
        };
        region = region.with(axis, end(lo)?..end(lo + 1)?);
    }
    region.check(role, id).map_err(|it| {
        let (name, range, cause) = (["x", "y"][it.dimension], &it.range, it.cause());
        error(
            3 + 2 * it.dimension,
            format!("{role} region {id}: the {name} range {range:?} {cause}"),
        )
    })?;
    Ok((step, (role, id, region)))
}

/// Data frames write 7 as `7.0`.
fn whole_number(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn check_pairs(step: u64, regions: &[Entry<2>]) -> Result<(), InputError> {
    let ([mut updates, mut subscriptions], mut pairs) = (items(regions), 0_u64);
    if updates.len() as u64 * subscriptions.len() as u64 > Script::MOST_PAIRS {
        join(&mut updates, &mut subscriptions, |_, _| pairs += 1);
    }
    let cause = || format!("step {step} has {pairs} pairs; the limit is {}", Script::MOST_PAIRS);
    if pairs > Script::MOST_PAIRS { Err(InputError::new(cause())) } else { Ok(()) }
}
