//! Looks for an order of the calls, placing each no sooner than it must be (Lowe's
//! just-in-time linearization).
//!
//! Overlapping writes would still have a state for each subset of them. So a call that could have
//! taken effect unseen, as a write can just before another, is only marked as *met*: it need not be
//! placed any more, but still may be. A point that has met more and used up less than another is
//! then as good in every way, and the other is dropped.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;

/// The search can take exponential time, so it gives up at either of these, beyond what one
/// order of the calls would take.
const MOST_BYTES: usize = 100 << 20;
const MOST_WORK: u64 = 200_000_000;
const WORK_PER_CALL: u64 = 200;
/// What a call on the model counts as, beside a comparison of two points.
const MODEL_WORK: u64 = 4;
/// The most states that are tried to show that calls can take effect unseen.
const MOST_DETOURS: usize = 64;

/// Each with the part of those limits that it may use.
const ATTEMPTS: [(Course, usize); 4] =
    [(Course::Deep, 20), (Course::Lenient, 5), (Course::Wide, 1), (Course::Deep, 1)];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Course {
    /// Follows one order as far as it goes, which soon passes a history that is right.
    Deep,
    /// Tries all orders up to each result before the next, and so never follows a point that a
    /// better one will outdo.
    Wide,
    /// Likewise, but a call with no result may take effect many times. Nothing need then be kept of
    /// which have, and a history that fails even so is wrong.
    Lenient,
}

/// When a call began and ended, in ticks of the history.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub called: usize,
    pub returned: Option<usize>,
}

/// A model whose states are numbered, from 0 for the first.
pub(super) trait Object {
    /// `None` if the call would give another result than it did.
    fn step(&mut self, state: u32, call: u32) -> Option<u32>;
    /// Whether these calls give their results, and end in that state.
    fn leads(&self, state: u32, calls: &[u32], to: u32) -> bool;
    /// Equal for calls that ask the same.
    fn text(&self, call: u32) -> (u64, String);
    /// The size of one state, and of all.
    fn bytes_of(&self, state: u32) -> usize;
    fn bytes(&self) -> usize;
    /// Frees all states but the first.
    fn forget(&mut self);
}

pub(super) enum Verdict {
    Linearizable,
    /// No order gets past this call's result. One gets as far as this state.
    Stuck {
        call: usize,
        state: u32,
    },
    TooHard,
}

/// The moment at which a call returns.
struct Level {
    due: u32,
    /// The calls that are open then, and will get a result.
    open: Vec<u32>,
    /// How many of the calls that get none have been made.
    unknown: usize,
}

#[derive(Clone, Default)]
struct Point {
    level: usize,
    state: u32,
    /// In order, the open calls that have been placed.
    taken: Vec<u32>,
    /// Likewise those with results that need not be: they have been, or could have been unseen.
    met: Vec<u32>,
}

impl Point {
    /// With its share of the search's tables.
    fn bytes(&self) -> usize {
        400 + 8 * (self.taken.len() + self.met.len())
    }

    fn is_as_good_as(&self, other: &Self) -> bool {
        let is_subset = |few: &[u32], many: &[u32]| {
            let mut many = many.iter();
            few.len() <= many.len() && few.iter().all(|it| many.any(|other| other == it))
        };
        is_subset(&self.taken, &other.taken) && is_subset(&other.met, &self.met)
    }
}

/// What is left to try from a point. The call that is due is nearly always enough.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Move {
    TakeOthers,
    TakeDue,
    Advance,
}

struct Search<'a> {
    object: &'a mut dyn Object,
    course: Course,
    levels: &'a [Level],
    /// The calls with no result, each with the last one before it that asks the same.
    unknown: &'a [(u32, Option<u32>)],
    points: Vec<Point>,
    /// By level and state, the points that no other is as good as.
    best: FxHashMap<(usize, u32), Vec<usize>>,
    is_outdone: Vec<bool>,
    /// By level as the course has it, and then the fewest calls placed first.
    agenda: BinaryHeap<(isize, Reverse<usize>, Move, usize)>,
    bytes: usize,
    work: u64,
}

/// `spans` are in order of calling.
pub(super) fn judge(spans: &[Span], object: &mut dyn Object) -> Verdict {
    judge_by(&ATTEMPTS, spans, object)
}

/// Gives up after about a millisecond.
pub(super) fn judge_briefly(spans: &[Span], object: &mut dyn Object) -> Verdict {
    judge_by(&ATTEMPTS.map(|(course, share)| (course, 500 + 100 * share)), spans, object)
}

pub(super) fn judge_by(
    attempts: &[(Course, usize)],
    spans: &[Span],
    object: &mut dyn Object,
) -> Verdict {
    let (mut last, mut unknown) = (BTreeMap::new(), Vec::new());
    for (call, _) in (0..).zip(spans).filter(|(_, span)| span.returned.is_none()) {
        unknown.push((call, last.insert(object.text(call), call)));
    }
    let Some((levels, bytes)) = levels(spans) else { return Verdict::TooHard };
    for &(course, share) in attempts {
        object.forget();
        let mut search = Search {
            object,
            course,
            levels: &levels,
            unknown: &unknown,
            points: Vec::new(),
            best: FxHashMap::default(),
            is_outdone: Vec::new(),
            agenda: BinaryHeap::new(),
            bytes: 0,
            work: 0,
        };
        match search.run((MOST_BYTES - bytes) / share, MOST_WORK / share as u64) {
            Verdict::TooHard => {}
            Verdict::Linearizable if course == Course::Lenient => {}
            verdict => return verdict,
        }
    }
    Verdict::TooHard
}

/// With the bytes that their overlap takes, unless that is too many.
fn levels(spans: &[Span]) -> Option<(Vec<Level>, usize)> {
    let mut returns =
        Vec::from_iter((0..).zip(spans).filter_map(|(call, it)| Some((it.returned?, call))));
    returns.sort_unstable();
    let mut calls = (0..).zip(spans).peekable();
    let (mut levels, mut open, mut unknown, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
    for (tick, due) in returns {
        while let Some((call, span)) = calls.next_if(|(_, span)| span.called < tick) {
            if span.returned.is_some() { open.push(call) } else { unknown += 1 }
        }
        bytes += 4 * open.len().saturating_sub(16);
        levels.push(Level { due, open: (bytes < MOST_BYTES).then(|| open.clone())?, unknown });
        open.retain(|&call| call != due);
    }
    Some((levels, bytes))
}

impl Search<'_> {
    fn run(&mut self, mut most_bytes: usize, mut most_work: u64) -> Verdict {
        if self.levels.is_empty() {
            return Verdict::Linearizable;
        }
        self.add(Point::default(), false);
        let mut furthest = (0, 0);
        while let Some((.., next, index)) = self.agenda.pop() {
            if self.bytes + self.object.bytes() > most_bytes || self.work > most_work {
                return Verdict::TooHard;
            }
            let mut point = self.points[index].clone();
            let (level, due) = (point.level, self.levels[point.level].due);
            if level > furthest.0 {
                furthest = (level, point.state);
                most_bytes += 3 * point.bytes() + self.object.bytes_of(point.state);
                most_work += WORK_PER_CALL;
            }
            match next {
                Move::Advance if level + 1 == self.levels.len() => return Verdict::Linearizable,
                Move::Advance => {
                    point.taken.retain(|&call| call != due);
                    point.met.retain(|&call| call != due);
                    self.add(Point { level: level + 1, ..point }, false);
                }
                _ if self.is_outdone[index] => {}
                Move::TakeDue => self.take(&point, due),
                Move::TakeOthers => {
                    self.others(&point).into_iter().for_each(|it| self.take(&point, it))
                }
            }
        }
        Verdict::Stuck { call: self.levels[furthest.0].due as usize, state: furthest.1 }
    }

    /// Of calls with no result that ask the same, the earliest serves as well as any.
    fn others(&self, point: &Point) -> Vec<u32> {
        let Level { due, open, unknown } = &self.levels[point.level];
        let is_taken = |call: &u32| point.taken.binary_search(call).is_ok();
        let unknown = self.unknown[..*unknown].iter().filter(|(_, twin)| twin.iter().all(is_taken));
        let calls = open.iter().chain(unknown.map(|(call, _)| call));
        calls.filter(|&call| call != due && !is_taken(call)).copied().collect()
    }

    fn take(&mut self, from: &Point, call: u32) {
        self.work += MODEL_WORK;
        let Some(state) = self.object.step(from.state, call).filter(|&it| it != from.state) else {
            return;
        };
        let (mut point, level) = (Point { state, ..from.clone() }, &self.levels[from.level]);
        if self.course != Course::Lenient || level.open.contains(&call) {
            insert(&mut point.taken, call);
        }
        // The states that any of the calls hidden so far can leave. From each, this one must do
        // just what it does from the first.
        let mut detours = vec![from.state];
        for &other in level.open.iter().filter(|it| from.met.binary_search(it).is_err()) {
            if other == call {
                insert(&mut point.met, call);
            } else if detours.len() < MOST_DETOURS
                && detours.iter().all(|&it| self.object.leads(it, &[other, call], state))
            {
                insert(&mut point.met, other);
                for place in 0..detours.len() {
                    detours.extend(
                        self.object.step(detours[place], other).filter(|it| !detours.contains(it)),
                    );
                }
            }
            self.work += 2 * MODEL_WORK * detours.len() as u64;
        }
        // What can be placed just as well after the call that is due waits until then.
        let can_wait = call != level.due && from.met.contains(&level.due);
        self.add(point, can_wait);
    }

    fn add(&mut self, mut point: Point, can_wait: bool) {
        let Level { due, open, .. } = &self.levels[point.level];
        for &call in open {
            if point.met.binary_search(&call).is_err()
                && self.object.leads(point.state, &[call], point.state)
            {
                insert(&mut point.met, call);
            }
        }
        let rivals = self.best.entry((point.level, point.state)).or_default();
        self.work += rivals.len() as u64 + MODEL_WORK * open.len() as u64;
        if rivals.iter().any(|&rival| self.points[rival].is_as_good_as(&point)) {
            return;
        }
        for rival in rivals.extract_if(.., |rival| point.is_as_good_as(&self.points[*rival])) {
            self.is_outdone[rival] = true;
        }
        let (index, is_open) = (self.points.len(), !point.taken.contains(due));
        rivals.push(index);
        let moves = [
            (Move::Advance, point.met.contains(due) && !can_wait),
            (Move::TakeDue, is_open),
            (Move::TakeOthers, is_open),
        ];
        let rank = point.level as isize * if self.course == Course::Deep { 1 } else { -1 };
        for (next, _) in moves.into_iter().filter(|&(_, is_possible)| is_possible) {
            self.agenda.push((rank, Reverse(point.taken.len()), next, index));
        }
        self.bytes += point.bytes();
        self.points.push(point);
        self.is_outdone.push(false);
    }
}

fn insert(set: &mut Vec<u32>, call: u32) {
    set.insert(set.partition_point(|&other| other < call), call);
}
