//! The snapshots' test.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::Sim;

use super::{Bank, CAPITAL, Channel, Note, Recorded};
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

/// Three or four banks.
pub fn setup(sim: &mut Sim<Note>) {
    let banks = sim.size("banks", 3..=4);
    install(sim, banks, WINDOW);
    add_trouble(sim);
}

/// The banks and their checks alone, with work for so long.
pub fn install(sim: &mut Sim<Note>, banks: u32, length: Duration) {
    sim.spawn_many(banks, move |birth| Bank { work: Workload::Until(length), ..Bank::new(birth) });
    add_checks(sim.inspect::<Bank>(), Due(length), banks);
}

/// From two banks up, for an exhaustive search.
pub fn small(sim: &mut Sim<Note>) {
    let banks = sim.size("banks", 2..=4);
    sim.spawn_many(banks, |birth| Bank { work: Workload::small(birth), ..Bank::new(birth) });
    add_trouble(sim.inspect::<Bank>());
    add_checks(sim.merge::<Bank>(), Due::AT_ONCE, banks);
}

fn add_checks(sim: &mut Sim<Note>, due: Due, banks: u32) {
    let mut snapshots = BTreeMap::<u64, BTreeMap<_, _>>::new();
    sim.invariant("snapshots-add-up", move |peer, &Recorded { snapshot, money }| {
        let parts = snapshots.entry(snapshot).or_default();
        parts.insert(peer, money);
        let (sum, due) = (parts.values().sum::<u32>(), banks * CAPITAL);
        if parts.len() < banks as usize || sum == due {
            return Ok(());
        }
        Err(format!("snapshot {snapshot} holds {sum}, but the banks have {due}"))
    });
    sim.eventually("snapshots-end", DEADLINE, move |view| {
        let is_done =
            |it: &Bank| it.open.is_empty() && it.channels.values().all(Channel::is_drained);
        due.has_come(view) && view.actors().all(is_done)
    });
}
