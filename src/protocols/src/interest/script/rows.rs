//! The header and the rows of a file of regions.

use sandtable_sim::input::InputError;
use sandtable_sim::input::table::{self, Cell, DecimalMarks, Row, is_number};
use sandtable_sim::input::wording::{quote, suggest};

use crate::interest::{Entry, Region, Role};

const COLUMNS: [&str; 7] = ["step", "id", "kind", "x_lo", "x_hi", "y_lo", "y_hi"];

/// One region at one step.
pub(super) struct Listed<'a> {
    pub line: usize,
    pub step: u64,
    /// Its id, as it is written.
    pub name: &'a str,
    pub entry: Entry<2>,
}

/// Hands each row to `take`. Gives the ids' names in order, or none if the ids are numbers.
pub(super) fn read<'a>(
    text: &'a str,
    mut take: impl FnMut(Listed<'a>) -> Result<(), InputError>,
) -> Result<Vec<String>, InputError> {
    table::check_length(text)?;
    let separator = table::detect_separator(text);
    let all = || table::filled_rows(text, separator);
    let is_heading = |row: &Row| row.cells().filter(|cell| is_number(cell.text)).count() < 2;
    let has_role = |row: &Row| row.cells().any(|cell| role(cell.text).is_some());
    let headings = || all().take_while(|row| is_heading(row) && !has_role(row));
    // The header is the last row that names a column. A narrow row that names none is a title.
    let names_column =
        |row: &Row| row.headings().any(|(_, words)| COLUMNS.contains(&&*words.join("_")));
    let header = headings().filter(names_column).last();
    let (columns, width) = match header.or_else(|| headings().filter(|it| it.width() > 4).last()) {
        Some(header) => (find_columns(header)?, header.width()),
        None => (std::array::from_fn(Some), COLUMNS.len()),
    };
    let skipped = match header {
        Some(header) => headings().take_while(|row| row.line <= header.line).count(),
        None => headings().count(),
    };
    let rows = || all().skip(skipped);

    let ids =
        || rows().filter_map(|row| row.cells().nth(columns[1]?).filter(|it| !it.text.is_empty()));
    let is_numbered = ids().all(|cell| is_number(cell.text));
    let mut names = if is_numbered { Vec::new() } else { table::distinct_names(ids())? };
    names.sort_unstable();

    let mut marks = DecimalMarks::default();
    for row in rows() {
        let cells = row.cells_within(width)?;
        if let Some(short) = (0..7).find(|&it| columns[it] >= Some(cells.len())) {
            return Err(row.error_at_end(format!("the row ends before its `{}`", COLUMNS[short])));
        }
        let cells = columns.map(|index| index.map(|index| cells[index]));
        take(read_row(row.line, cells, &names, &mut marks)?)?;
    }
    marks.check()?;
    Ok(names.into_iter().map(str::to_owned).collect())
}

/// Where each of [`COLUMNS`] is. Both columns of a dimension may be left out.
fn find_columns(header: Row) -> Result<[Option<usize>; 7], InputError> {
    let (mut columns, mut unknown) = ([None; 7], None);
    for (index, (cell, words)) in
        header.headings().enumerate().filter(|(_, (cell, _))| !cell.text.is_empty())
    {
        let name = words.join("_");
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

fn role(text: &str) -> Option<Role> {
    Role::BOTH.into_iter().find(|role| text.eq_ignore_ascii_case(&role.to_string()))
}

fn read_row<'a>(
    line: usize,
    cells: [Option<Cell<'a>>; 7],
    names: &[&str],
    marks: &mut DecimalMarks<'a>,
) -> Result<Listed<'a>, InputError> {
    let text = |column: usize| cells[column].map_or("", |cell| cell.text);
    let error = |column: usize, cause: String| match cells[column] {
        Some(cell) => cell.error(cause),
        None => InputError::new(cause).at_line(line),
    };
    let bad = |column: usize, wanted: &str| {
        let cause = format!("`{}` must be {wanted}, not {}", COLUMNS[column], quote(text(column)));
        error(column, cause)
    };
    let whole = |column| table::whole_number(text(column)).and_then(|it| u64::try_from(it).ok());
    let step = whole(0).ok_or_else(|| bad(0, "a whole number from 0"))?;
    let name = text(1);
    let id = names.binary_search(&name).ok().map(|index| index as u64).or_else(|| whole(1));
    let id = id.ok_or_else(|| bad(1, "a whole number from 0, or a name"))?;
    let role = role(text(2)).ok_or_else(|| bad(2, "`update` or `subscription`"))?;
    let mut region = Region::EVERYWHERE;
    for (axis, lo) in [(0, 3), (1, 5)] {
        if text(lo).is_empty() && text(lo + 1).is_empty() {
            continue;
        }
        let mut end = |column: usize| {
            let number = cells[column].and_then(|cell| marks.read(cell).parse::<f64>().ok());
            number.ok_or_else(|| bad(column, &format!("a number in {role} region {name}")))
        };
        region = region.with(axis, end(lo)?..end(lo + 1)?);
    }
    region.check(role, id).map_err(|it| {
        let (axis, range, cause) = (["x", "y"][it.dimension], &it.range, it.cause());
        let cause = format!("{role} region {name}: the {axis} range {range:?} {cause}");
        error(3 + 2 * it.dimension, cause)
    })?;
    Ok(Listed { line, step, name, entry: (role, id, region) })
}
