//! Remembers when faults that can make a live peer look dead were in force, if they hit.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Kernel;
use crate::actor::{Instant, PeerId};
use crate::net::Firing;
use crate::sim::{FaultKind, Strike};

#[derive(Default)]
pub(in crate::sim) struct Spells {
    in_force: BTreeMap<Firing, Record>,
    /// Those that hit, in the order in which they ended.
    over: Vec<(Instant, Record)>,
    /// What stands for a steered run's departures.
    hold_up: Option<Box<Strike>>,
}

impl Spells {
    /// A steered run has kept events waiting, as a hold would.
    pub(super) fn note_hold_up(&mut self, since: Instant, now: Instant) {
        self.hold_up.get_or_insert_with(|| Box::new(Strike::new(FaultKind::Hold, Duration::ZERO)));
        self.over.push((now, Record { fault: None, since, has_hit: true, peers: Vec::new() }));
    }
}

struct Record {
    fault: Option<usize>,
    since: Instant,
    /// The wire knows this of the faults of the network.
    has_hit: bool,
    /// Kept only for a clock.
    peers: Vec<PeerId>,
}

/// One firing of a fault that has hit.
pub(in crate::sim) struct Spell<'a> {
    pub strike: &'a Strike,
    pub since: Instant,
    /// `None` while it is in force.
    pub until: Option<Instant>,
    pub peers: &'a [PeerId],
}

impl Spell<'_> {
    /// The longest that it can have held anything up, or put a clock out, by now.
    pub fn harm(&self, now: Instant) -> Duration {
        let length = self.until.unwrap_or(now) - self.since;
        let (offset, drift) = self.strike.skew();
        match (self.strike.kind, self.strike.delay) {
            (FaultKind::Clock, _) => {
                Duration::from_nanos(offset.unsigned_abs()) + length.mul_f64(drift.abs())
            }
            (_, Some(delay)) => delay.1,
            _ => length,
        }
    }

    /// Whether it has the network in its grip. Loss or delay with no end is the network's own.
    pub fn grips(&self) -> bool {
        let Strike { kind, lasting, .. } = *self.strike;
        let can_end = lasting.is_some() || matches!(kind, FaultKind::Partition | FaultKind::Hold);
        self.until.is_none() && (kind.is_on_network() || kind == FaultKind::Defer) && can_end
    }
}

impl Kernel {
    pub(super) fn begin_spell(&mut self, firing: Firing, peers: &[PeerId], has_hit: bool) {
        let is_clock = self.plan.strike(firing.0).kind == FaultKind::Clock;
        let is_pause = self.plan.strike(firing.0).kind == FaultKind::Pause && !peers.is_empty();
        let peers = if is_clock { peers.to_vec() } else { Vec::new() };
        // A clock runs on while its peer is down, and a second pause outlasts the first.
        let has_hit = has_hit || is_clock || is_pause;
        let record = Record { fault: Some(firing.0), since: self.totals.now, has_hit, peers };
        self.spells.in_force.insert(firing, record);
    }

    /// Gives how long it lasted.
    pub(super) fn end_spell(&mut self, firing: Firing) -> Duration {
        let Some(record) = self.spells.in_force.remove(&firing) else { return Duration::ZERO };
        let length = self.totals.now - record.since;
        if record.has_hit || self.wire.hits.contains(&firing) {
            self.spells.over.push((self.totals.now, record));
        }
        length
    }

    /// Slowness hits only a peer that computes.
    pub(super) fn note_slowness(&mut self, peer: PeerId) {
        for (firing, record) in &mut self.spells.in_force {
            let planned = &mut self.plan.faults[firing.0];
            if planned.fault.strike.kind == FaultKind::Slow
                && self.plan.in_force[firing].contains(&peer)
            {
                (planned.hit, record.has_hit) = (true, true);
            }
        }
    }

    /// The spells that ended at or after a time, in that order, and then those in force.
    pub(in crate::sim) fn spells(
        &self,
        from: Instant,
    ) -> impl DoubleEndedIterator<Item = Spell<'_>> {
        let Spells { in_force, over, hold_up } = &self.spells;
        let over = over[over.partition_point(|&(until, _)| until < from)..].iter();
        let in_force =
            in_force.iter().filter(|(firing, it)| it.has_hit || self.wire.hits.contains(firing));
        let records =
            over.map(|(until, it)| (Some(*until), it)).chain(in_force.map(|(_, it)| (None, it)));
        records.filter_map(|(until, Record { fault, since, peers, .. })| {
            let strike = fault.map(|fault| self.plan.strike(fault)).or(hold_up.as_deref())?;
            Some(Spell { strike, since: *since, until, peers })
        })
    }
}
