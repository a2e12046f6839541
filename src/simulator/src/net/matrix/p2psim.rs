//! p2psim topologies: header lines, a `node N` line per host, then an `i,j value` line per pair.

use std::collections::BTreeMap;

use super::measurements::{Measurements, Settings};
use crate::input::InputError;
use crate::input::table::{self, Cell, DecimalMarks, Row, Separator, content_lines};
use crate::input::wording::{count, quote};

/// p2psim's clock ticks in milliseconds, and a message between two nodes takes at least one.
const LEAST_NANOS: u64 = 1_000_000;
/// Its other topologies, which hold positions, routers or latencies that change with time.
#[rustfmt::skip]
const OTHER_KINDS: &[&str] = &[
    "ConstDistTopology", "Euclidean", "EuclideanGraph", "G2Graph", "RandomGraph", "gtitm",
];

/// Whether the text starts as a topology does.
pub(super) fn detect(text: &str) -> bool {
    content_lines(text).take(20).any(|(_, line)| {
        match line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            ["topology", kind, ..] => kind.starts_with("E2E") || OTHER_KINDS.contains(&kind),
            ["node", id] => id.parse::<u64>().is_ok(),
            _ => false,
        }
    })
}

/// Reads a topology. Hosts are in the order of the `node` lines.
pub(super) fn read(text: &str, settings: Settings) -> Result<Measurements, InputError> {
    let rows = || table::filled_rows(text, Separator::Space);
    let is_pair = |row: &Row<'_>| {
        row.cells().take(1).any(|cell| cell.text.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut header = Header::default();
    rows().filter(|row| !is_pair(row)).try_for_each(|row| header.read(row))?;
    let at_end = |cause: String| {
        rows().last().map_or(InputError::new(&cause), |row| row.error_at_end(&cause))
    };
    let (hosts, scale) = (header.ids.len(), settings.scale(header.is_asymmetric));
    if let Some((declared, cell)) = header.declared.filter(|&(declared, _)| declared != hosts) {
        return Err(
            cell.error(format!("expected {}, but the file lists {hosts}", count(declared, "node")))
        );
    }
    let mut measurements = Measurements::new(hosts).map_err(at_end)?;
    let (mut given, mut marks) = (vec![false; hosts * hosts], DecimalMarks::default());
    let directions = if header.is_asymmetric { 1 } else { 2 };
    for row in rows().filter(is_pair) {
        let (from, to, value) = header.read_pair(row)?;
        let number = marks.read(value);
        let nanos = match number.parse() == Ok(0.0) && from != to {
            true => Some(LEAST_NANOS),
            false => scale.nanos(&number).map_err(|cause| value.error(cause))?,
        };
        if given[from * hosts + to] && measurements.get(from, to) != nanos {
            let (from, to) = (header.ids[from], header.ids[to]);
            return Err(
                value.error(format!("the pair {from},{to} was given before with another value"))
            );
        }
        for (from, to) in [(from, to), (to, from)].into_iter().take(directions) {
            given[from * hosts + to] = true;
            measurements.set(from, to, nanos);
        }
    }
    marks.check()?;
    // Any pair may be absent, but a file that lacks the last one has most likely lost its tail.
    if let [.., from, to] = header.ids[..]
        && !given[(hosts - 2) * hosts + hosts - 1]
        && !given[(hosts - 1) * hosts + hosts - 2]
    {
        return Err(at_end(format!(
            "the file is cut short: its last pair, {from},{to}, is absent (write -1 if unknown)"
        )));
    }
    for (name, key) in header.not_applied {
        measurements.warn_of_unapplied(name, key);
    }
    Ok(measurements)
}

/// What the lines other than pairs say.
#[derive(Default)]
struct Header<'a> {
    declared: Option<(usize, Cell<'a>)>,
    ids: Vec<u64>,
    host_of: BTreeMap<u64, usize>,
    /// An `E2EAsymGraph` has a round trip for each direction, an `E2EGraph` one latency for both.
    is_asymmetric: bool,
    /// Each with the key of a scenario that does its job.
    not_applied: BTreeMap<&'static str, &'static str>,
}

impl<'a> Header<'a> {
    fn read(&mut self, row: Row<'a>) -> Result<(), InputError> {
        let cells: Vec<Cell<'a>> = row.cells().take(4).collect();
        match cells[..] {
            // A third word names the node's protocol, which here is the scenario's to choose.
            [word, id] | [word, id, _] if word.text == "node" => {
                let malformed =
                    |_| id.error(format!("expected a node's number, found {}", quote(id.text)));
                let number = id.text.parse().map_err(malformed)?;
                if self.host_of.insert(number, self.ids.len()).is_some() {
                    return Err(id.error(format!("node {number} is listed twice")));
                }
                self.ids.push(number);
            }
            [word, ..] if !self.ids.is_empty() || word.text == "node" => {
                return Err(word.error(MALFORMED));
            }
            [word, kind, ..] if word.text == "topology" => {
                if !["E2EGraph", "E2EAsymGraph"].contains(&kind.text) {
                    return Err(kind.error(format!(
                        "{} is no table of latencies; expected `E2EGraph` or `E2EAsymGraph`",
                        quote(kind.text)
                    )));
                }
                self.is_asymmetric = kind.text == "E2EAsymGraph";
                self.declared =
                    cells.get(2).and_then(|&size| Some((size.text.parse().ok()?, size)));
            }
            [word, amount] if amount.text.parse() != Ok(0.0) => match word.text {
                "loss_rate" => _ = self.not_applied.insert("loss_rate", "network.loss"),
                "noise" => _ = self.not_applied.insert("noise", "network.jitter"),
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// The two hosts of a pair, and the cell with its value.
    fn read_pair(&self, row: Row<'a>) -> Result<(usize, usize, Cell<'a>), InputError> {
        let cells: Vec<Cell<'a>> = row.cells().take(4).collect();
        let [pair, value] = cells[..] else { return Err(row.error_at_end(MALFORMED)) };
        let (from, to) = pair.text.split_once(',').ok_or_else(|| pair.error(MALFORMED))?;
        let host = |id: &str| {
            let host = id.parse().ok().and_then(|id| self.host_of.get(&id));
            host.copied()
                .ok_or_else(|| pair.error(format!("no `node` line lists the node {}", quote(id))))
        };
        Ok((host(from)?, host(to)?, value))
    }
}

const MALFORMED: &str =
    "expected a node such as `node 1`, or a pair and its latency such as `1,2 40`";
