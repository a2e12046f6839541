//! Decides which rows of a run to keep, within a fixed number of bytes.
//!
//! The start, the first faults with the recovery from them, and the end are kept whole. A failure
//! ends a run, so it lies in the last of these. In between is a sample of messages, each with the
//! handler that sent it, and a sample of the chains of causes behind what the panels show.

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
    pub fn add(&mut self, row: Row) -> Rc<Row> {
        let row = Rc::new(Row { serial: self.count, ..row });
        self.count += 1;
        // A send that is no longer among the latest comes back with its landing.
        let old_send = row.send.as_ref().filter(|send| recent(&self.latest, send.serial).is_none());
        let bytes = row.bytes() + old_send.map_or(0, |send| send.bytes());
        let is_pinned = self.pin(&row, bytes);
        // A pinned row is paid for already.
        let bytes = if is_pinned { 0 } else { bytes };
        self.latest.push_back((Rc::clone(&row), bytes));
        self.latest_bytes += bytes;
        while self.latest_bytes + self.pinned_bytes > WHOLE_BYTES && self.forget_oldest() {}
        if !is_pinned && matches!(row.kind, Kind::Deliver | Kind::Drop) {
            self.offer_to_sample(&row);
        }
        row
    }

    /// Says whether there was a reason, and room.
    fn pin(&mut self, row: &Rc<Row>, bytes: usize) -> bool {
        if self.pinned_bytes < START_BYTES + self.pin_until {
            self.pinned_bytes += bytes;
        } else if self.is_recovering && self.recovery_bytes < RECOVERY_BYTES {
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
        match self.thinned.last_mut() {
            _ if bytes == 0 => {}
            Some(([_, to], last)) if *last + 1 == row.serial => {
                (*to, *last) = (row.at.0, row.serial)
            }
            _ => self.thinned.push(([row.at.0; 2], row.serial)),
        }
        true
    }

    fn offer_to_sample(&mut self, landing: &Rc<Row>) {
        // Hashed, since every nth message of a regular protocol could be of one type.
        let rarity =
            mix(mix(landing.serial, 0x9e37_79b9_7f4a_7c15), landing.serial).leading_zeros();
        let sender = landing.send.as_ref().and_then(|send| recent(&self.latest, send.cause?));
        self.messages.offer(rarity, sender.into_iter().chain([landing]).cloned());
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
        Some(format!(
            "The diagram has {} of {} events. It is whole at the start, after any first faults, \
             and from {:.3} s to the end. Where it is hatched it has {} messages, each with the \
             handler that sent it.{}{}",
            grouped(kept as u64),
            grouped(self.count),
            Instant(whole_from).as_secs_f64(),
            self.messages.share(),
            chains.unwrap_or_default(),
            recoveries.unwrap_or_default(),
        ))
    }
}

fn recent(latest: &VecDeque<(Rc<Row>, usize)>, serial: u64) -> Option<&Rc<Row>> {
    let place = serial.checked_sub(latest.front()?.0.serial)?;
    latest.get(usize::try_from(place).ok()?).map(|(row, _)| row)
}
