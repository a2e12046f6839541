//! The number that each peer of a trace gets.

use std::collections::{BTreeMap, BTreeSet};

use super::MAX_NODES;
use crate::input::InputError;
use crate::input::table::{Cell, distinct_names, whole_number};
use crate::input::wording::quote;

/// The node of each cell: its number if all are whole numbers, or else as they first appear.
pub(super) fn as_written(peers: &[Cell<'_>]) -> Result<Vec<usize>, InputError> {
    let fix = match peers.iter().all(|peer| number(peer).is_some()) {
        true => "; number the peers from 0, or give them names with a letter",
        false => "",
    };
    peers.iter().zip(ids(peers)?).map(|(peer, id)| within_limit(peer, id, fix)).collect()
}

/// The same with no gaps, for formats whose ids are arbitrary. Each id holds within its platform.
pub(super) fn by_rank(peers: &[(&str, Cell<'_>)]) -> Result<Vec<usize>, InputError> {
    let cells = Vec::from_iter(peers.iter().map(|&(_, cell)| cell));
    let platforms = peers.iter().map(|&(name, _)| whole_number(name).ok_or(name));
    let keys = Vec::from_iter(platforms.zip(ids(&cells)?));
    let ranks = BTreeMap::from_iter(BTreeSet::from_iter(&keys).into_iter().zip(0..));
    cells.iter().zip(&keys).map(|(peer, key)| within_limit(peer, ranks[key], "")).collect()
}

fn number(peer: &Cell<'_>) -> Option<i128> {
    whole_number(peer.text).filter(|&number| number >= 0)
}

fn ids(peers: &[Cell<'_>]) -> Result<Vec<i128>, InputError> {
    if let Some(numbers) = peers.iter().map(number).collect() {
        return Ok(numbers);
    }
    let by_name = BTreeMap::from_iter(distinct_names(peers.iter().copied())?.into_iter().zip(0..));
    Ok(peers.iter().map(|peer| by_name[peer.text]).collect())
}

fn within_limit(peer: &Cell<'_>, node: i128, fix: &str) -> Result<usize, InputError> {
    usize::try_from(node).ok().filter(|&node| node < MAX_NODES).ok_or_else(|| {
        peer.error(format!("peer {} is over the limit of {MAX_NODES} nodes{fix}", quote(peer.text)))
    })
}
