//! Decides which rows of a run to keep, within a fixed number of bytes.
//!
//! The start, the first faults with the recovery from them, and the end are kept whole. A failure
//! ends a run, so it lies in the last of these. In between is a sample of messages, each with the
//! handler that sent it, and a sample of the chains of causes behind what the panels show.
//!
//! Any row may turn out to be near the end, so all must be made. A run that will be repeated if it
//! fails needs no end, and then the archive spares the making of rows that it would not keep.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{Kind, Row};
use crate::actor::{Instant, mix};
use crate::trace::{grouped, one_in};

const START_BYTES: usize = 800_000;
const FAULT_BYTES: usize = 200_000;
const ALL_FAULTS_BYTES: usize = 800_000;
const RECOVERY_BYTES: usize = 1_800_000;
const SAMPLE_BYTES: usize = 1_400_000;
const CHAINS_BYTES: usize = 1_200_000;
/// The end has what the start and the faults leave of this.
const WHOLE_BYTES: usize = 3_600_000;

#[derive(Default)]
pub(super) struct Archive {
    count: u64,
    /// Whether `latest` stops once it is full, and whether it has.
    pub needs_no_end: bool,
    has_stopped: bool,
    pinned: Vec<Rc<Row>>,
    pinned_bytes: usize,
    /// Rows are pinned until there are this many bytes of them, beyond those of the start.
    pin_until: usize,
    is_recovering: bool,
    /// Of the rows that were pinned only for a recovery. These take nothing from the end.
    recovery_bytes: usize,
    latest: VecDeque<(Rc<Row>, usize)>,
    latest_bytes: usize,
    messages: Sample<SAMPLE_BYTES>,
    chains: Sample<CHAINS_BYTES>,
    chains_offered: u64,
    /// The first and last time of each stretch that is not whole, and its last row.
    thinned: Vec<([u64; 2], u64)>,
}

#[derive(Default)]
struct Sample<const MOST_BYTES: usize> {
    kept: Vec<Sampled>,
    bytes: usize,
    /// It has one offer in two to this power.
    rarity: u32,
}

struct Sampled {
    rarity: u32,
    rows: Vec<Rc<Row>>,
    bytes: usize,
}

impl<const MOST_BYTES: usize> Sample<MOST_BYTES> {
    fn offer(&mut self, rarity: u32, rows: impl Iterator<Item = Rc<Row>>) {
        if rarity < self.rarity {
            return;
        }
        let rows = Vec::from_iter(rows);
        let bytes = |row: &Rc<Row>| row.bytes() + row.send.as_ref().map_or(0, |send| send.bytes());
        let bytes = rows.iter().map(bytes).sum();
        self.kept.push(Sampled { rarity, rows, bytes });
        self.bytes += bytes;
        while self.bytes > MOST_BYTES {
            self.rarity += 1;
            self.kept.retain(|sampled| sampled.rarity >= self.rarity);
            self.bytes = self.kept.iter().map(|sampled| sampled.bytes).sum();
        }
    }

    fn share(&self) -> String {
        one_in(1 << self.rarity.min(63))
    }
}

impl Archive {
    /// Whether the next row would be kept only as part of a sample.
    #[inline]
    pub fn is_sparing(&self) -> bool {
        self.has_stopped && !self.has_room_to_pin() && !self.has_room_for_recovery()
    }

    /// Whether the messages of the handler with this serial are in the sample so far.
    #[inline]
    pub fn samples(&self, handler: u64) -> bool {
        rarity_of(handler) >= self.messages.rarity
    }

    /// Counts a row that is not made.
    #[inline]
    pub fn skip(&mut self, at: Instant) {
        self.note_thinned(at, self.count);
        self.count += 1;
    }

    /// A landing comes with the handler that sent its message.
    pub fn add(&mut self, row: Row, sender: Option<Rc<Row>>) -> Rc<Row> {
        let row = Rc::new(Row { serial: self.count, ..row });
        self.count += 1;
        // A send that is no longer among the latest comes back with its landing.
        let old_send = row.send.as_ref().filter(|send| recent(&self.latest, send.serial).is_none());
        let bytes = row.bytes() + old_send.map_or(0, |send| send.bytes());
        let is_pinned = self.pin(&row, bytes);
        if !self.has_stopped {
            // A pinned row is paid for already.
            let bytes = if is_pinned { 0 } else { bytes };
            self.latest.push_back((Rc::clone(&row), bytes));
            self.latest_bytes += bytes;
            self.has_stopped = self.needs_no_end && self.is_overfull();
            while !self.has_stopped && self.is_overfull() && self.forget_oldest() {}
        } else if !is_pinned {
            self.note_thinned(row.at, row.serial);
        }
        if let Some(sender) = sender.filter(|_| !is_pinned) {
            self.messages.offer(rarity_of(sender.serial), [sender, Rc::clone(&row)].into_iter());
        }
        row
    }

    fn is_overfull(&self) -> bool {
        self.latest_bytes + self.pinned_bytes > WHOLE_BYTES
    }

    fn has_room_to_pin(&self) -> bool {
        self.pinned_bytes < START_BYTES + self.pin_until
    }

    fn has_room_for_recovery(&self) -> bool {
        self.is_recovering && self.recovery_bytes < RECOVERY_BYTES
    }

    /// Says whether there was a reason, and room.
    fn pin(&mut self, row: &Rc<Row>, bytes: usize) -> bool {
        if self.has_room_to_pin() {
            self.pinned_bytes += bytes;
        } else if self.has_room_for_recovery() {
            self.recovery_bytes += bytes;
        } else {
            return false;
        }
        self.pinned.push(Rc::clone(row));
        true
    }

    /// From now on, whether rows belong to a recovery from a fault.
    pub fn set_recovering(&mut self, is_recovering: bool) {
        self.is_recovering = is_recovering;
    }

    /// Offers the last row and its causes since a time to the sample of chains.
    pub fn keep_causes(&mut self, since: Instant) {
        // Causes are known to matter only afterwards, so from now on every row is made.
        self.needs_no_end = false;
        if std::mem::take(&mut self.has_stopped) {
            let later = std::mem::take(&mut self.thinned);
            while self.forget_oldest() {}
            self.thinned.extend(later);
        }
        let last = self.latest.back().map(|(row, _)| row);
        let causes = std::iter::successors(last, |row| recent(&self.latest, row.cause?));
        // A send comes with its delivery.
        let chain = causes.take_while(|row| row.at >= since).filter(|row| row.kind != Kind::Send);
        self.chains.offer(self.chains_offered.trailing_zeros(), chain.cloned());
        self.chains_offered += 1;
    }

    /// Keeps the next rows whole, unless earlier faults have used up the room.
    pub fn keep_what_follows(&mut self) {
        let wanted = (self.pinned_bytes + FAULT_BYTES).saturating_sub(START_BYTES);
        self.pin_until = wanted.min(ALL_FAULTS_BYTES);
    }

    /// The serial of the next row.
    pub fn count(&self) -> u64 {
        self.count
    }

    fn forget_oldest(&mut self) -> bool {
        let Some((row, bytes)) = self.latest.pop_front() else { return false };
        self.latest_bytes -= bytes;
        if bytes > 0 {
            self.note_thinned(row.at, row.serial);
        }
        true
    }

    #[inline]
    fn note_thinned(&mut self, at: Instant, serial: u64) {
        match self.thinned.last_mut() {
            Some(([_, to], last)) if *last + 1 == serial => (*to, *last) = (at.0, serial),
            _ => self.thinned.push(([at.0; 2], serial)),
        }
    }

    /// All that is kept, in order.
    pub fn rows(&self) -> Vec<&Row> {
        let sampled = self.messages.kept.iter().chain(&self.chains.kept).flat_map(|it| &it.rows);
        let rows = self.pinned.iter().chain(sampled).chain(self.latest.iter().map(|(row, _)| row));
        let rows = rows.flat_map(|row| row.send.iter().chain([row]));
        BTreeMap::from_iter(rows.map(|row| (row.serial, &**row))).into_values().collect()
    }

    pub fn thinned(&self) -> Vec<[u64; 2]> {
        self.thinned.iter().map(|&(times, _)| times).collect()
    }

    pub fn left_out(&self, kept: usize) -> Option<String> {
        let whole_from = self.thinned.last()?.0[1];
        let chains = (self.chains.rarity > 0)
            .then(|| format!(" It has the messages of {} routes.", self.chains.share()));
        let recoveries = (self.recovery_bytes >= RECOVERY_BYTES)
            .then_some(" Not every recovery from a fault is whole.");
        let whole = match self.has_stopped {
            true => " and after any first faults".to_owned(),
            false => format!(
                ", after any first faults, and from {:.3} s to the end",
                Instant(whole_from).as_secs_f64()
            ),
        };
        Some(format!(
            "The diagram has {} of {} events. It is whole at the start{whole}. Where it is hatched \
             it has {} messages, each with the handler that sent it.{}{}",
            grouped(kept as u64),
            grouped(self.count),
            self.messages.share(),
            chains.unwrap_or_default(),
            recoveries.unwrap_or_default(),
        ))
    }
}

/// Hashed, since every nth handler of a regular protocol could be of one sort.
#[inline]
fn rarity_of(handler: u64) -> u32 {
    mix(mix(handler, 0x9e37_79b9_7f4a_7c15), handler).leading_zeros()
}

fn recent(latest: &VecDeque<(Rc<Row>, usize)>, serial: u64) -> Option<&Rc<Row>> {
    let place = serial.checked_sub(latest.front()?.0.serial)?;
    latest.get(usize::try_from(place).ok()?).map(|(row, _)| row)
}
