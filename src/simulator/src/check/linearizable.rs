//! Checks that clients' calls and results could have come from one sequential object.

use std::collections::BTreeMap;
use std::fmt::{Debug, Write};
use std::hash::Hash;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Check, Life, Monitor};
use crate::actor::{Fact, Instant, Message, PeerId};

/// The search can take exponential time, so it gives up, as `stalled`, after this many states.
const MOST_STATES: usize = 2_000_000;
const CALLS_SHOWN: usize = 8;

/// What a service would do if it were one object, taking one call at a time.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::check::Model;
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// struct Counter(u32);
///
/// impl Model for Counter {
///     type Call = u32;
///     type Result = u32;
///
///     fn apply(&mut self, amount: &u32) -> u32 {
///         self.0 += amount;
///         self.0
///     }
/// }
///
/// assert_eq!(Counter(1).apply(&2), 3);
/// ```
pub trait Model: Clone + Eq + Hash + Debug + 'static {
    /// What clients ask.
    type Call: Message;
    /// What they are told.
    type Result: Message + PartialEq;

    /// Takes a call, and gives its result.
    fn apply(&mut self, call: &Self::Call) -> Self::Result;
}

/// A client observes this as it makes a call, once, however often it retries.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let mut recorder = sandtable::actor::Recorder::<(), ()>::new();
/// # let mut ctx = recorder.context();
/// use sandtable::check::Call;
///
/// ctx.observe(Call::new(7, "pop"));
/// assert_eq!(recorder.observed::<Call<&str>>().next().unwrap().id, 7);
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Call<C> {
    /// Tells this call from the others of this life of the peer.
    pub id: u64,
    /// What it asks.
    pub call: C,
}

impl<C> Call<C> {
    /// The call with this id.
    pub fn new(id: u64, call: C) -> Self {
        Self { id, call }
    }
}

/// A client observes this as it gets a call's result. A call that never gets one may take effect
/// at any later time, or never.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let mut recorder = sandtable::actor::Recorder::<(), ()>::new();
/// # let mut ctx = recorder.context();
/// use sandtable::check::Return;
///
/// ctx.observe(Return::new(7, 'x'));
/// assert_eq!(recorder.observed::<Return<char>>().next().unwrap().result, 'x');
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Return<R> {
    /// The call's id.
    pub id: u64,
    /// What it was told.
    pub result: R,
}

impl<R> Return<R> {
    /// The result of the call with this id.
    pub fn new(id: u64, result: R) -> Self {
        Self { id, result }
    }
}

/// Checks `linearizable` at the end of the run: the calls can be put in an order that respects
/// real time, and in which the model gives every result that was seen.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::check::{Call, Linearizable, Model, Return};
/// # #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// # struct Counter(u32);
/// # impl Model for Counter {
/// #     type Call = u32;
/// #     type Result = u32;
/// #     fn apply(&mut self, amount: &u32) -> u32 {
/// #         self.0 += amount;
/// #         self.0
/// #     }
/// # }
/// # use sandtable::{Actor, Address, Ctx, Sim};
/// /// Adds 1 to a `Counter`, the example of `Model`, and takes it that nobody else has.
/// struct Hasty;
///
/// impl Actor for Hasty {
///     type Message = u32;
///     type Timer = ();
///
///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
///         ctx.observe(Call::new(0, 1_u32));
///         ctx.observe(Return::new(0, 1_u32));
///     }
/// #   fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: u32) {}
/// }
///
/// let mut sim = Sim::new(0);
/// sim.monitor(Linearizable::new(Counter(0))).spawn_many(2, |_| Hasty);
/// assert!(sim.run().violation("linearizable").is_some());
/// ```
pub struct Linearizable<S: Model> {
    start: S,
    /// In order of calling.
    history: Vec<Operation<S>>,
    open: BTreeMap<(PeerId, u64), usize>,
}

struct Operation<S: Model> {
    peer: PeerId,
    call: S::Call,
    called: Instant,
    returned: Option<Returned<S>>,
}

struct Returned<S: Model> {
    result: S::Result,
    at: Instant,
    /// How many calls had been made by then; later ones must take effect after this one.
    calls_before: usize,
}

/// A point of the search: the model after all calls before `first`, except those `passed_over`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Point<S> {
    model: S,
    first: usize,
    passed_over: Vec<usize>,
}

impl<S: Model> Linearizable<S> {
    /// A checker for a service that starts as this model.
    pub fn new(start: S) -> Self {
        Self { start, history: Vec::new(), open: BTreeMap::new() }
    }

    /// How many calls have got a result.
    fn completed(&self) -> usize {
        self.history.iter().filter(|operation| operation.returned.is_some()).count()
    }

    fn untaken<'a>(&self, point: &'a Point<S>) -> impl Iterator<Item = usize> + use<'a, S> {
        point.passed_over.iter().copied().chain(point.first..self.history.len())
    }

    /// The untaken call that returned first. Only calls made before that can be taken next.
    fn most_urgent(&self, point: &Point<S>) -> Option<(usize, usize)> {
        let mut urgent: Option<(usize, usize)> = None;
        for index in self.untaken(point) {
            if urgent.is_some_and(|(horizon, _)| index >= horizon) {
                break;
            }
            let due = self.history[index]
                .returned
                .as_ref()
                .map(|returned| (returned.calls_before, index));
            urgent = urgent.into_iter().chain(due).min();
        }
        urgent
    }

    fn take(&self, point: &Point<S>, index: usize) -> Option<Point<S>> {
        let (operation, mut model) = (&self.history[index], point.model.clone());
        let result = model.apply(&operation.call);
        // A call with no result that changes nothing may as well never take effect.
        let fits = operation
            .returned
            .as_ref()
            .map_or(model != point.model, |returned| returned.result == result);
        let passed_over = point
            .passed_over
            .iter()
            .copied()
            .filter(|&other| other != index)
            .chain(point.first..index);
        fits.then(|| Point {
            model,
            first: point.first.max(index + 1),
            passed_over: passed_over.collect(),
        })
    }

    /// Searches depth first, as Wing and Gong did, and visits no point twice, as Lowe added.
    fn judge(&self, check: &mut Check) {
        let start = Point { model: self.start.clone(), first: 0, passed_over: Vec::new() };
        let (mut furthest, mut stack, mut seen) =
            (((0, 0), start.clone()), vec![start], FxHashSet::default());
        while let Some(point) = stack.pop() {
            let Some(urgent @ (horizon, _)) = self.most_urgent(&point) else { return };
            if seen.len() > MOST_STATES {
                let advice = "too many calls overlap to check; use fewer clients or calls";
                return check.stalled("linearizable-in-time", advice);
            }
            let mut candidates =
                Vec::from_iter(self.untaken(&point).take_while(|&index| index < horizon));
            // The stack then tries calls with results first, the earliest first.
            candidates
                .sort_by_key(|&index| (self.history[index].returned.is_some(), usize::MAX - index));
            let next = candidates.into_iter().filter_map(|index| self.take(&point, index));
            stack.extend(next.filter(|next| seen.insert(next.clone())));
            if urgent > furthest.0 {
                furthest = (urgent, point);
            }
        }
        let ((horizon, stuck), point) = furthest;
        let mut message = format!(
            "no order of the calls explains this one:\n  {}\nthe furthest order found leaves the model as {:?}; the calls around it were",
            self.line(stuck),
            point.model
        );
        let around = (0..horizon).rev().filter(|&index| index != stuck).take(CALLS_SHOWN);
        Vec::from_iter(around)
            .into_iter()
            .rev()
            .for_each(|index| _ = write!(message, "\n  {}", self.line(index)));
        check.blame(self.history[stuck].peer);
        check.violation("linearizable", message);
    }

    fn line(&self, index: usize) -> String {
        let Operation { peer, call, called, returned } = &self.history[index];
        match returned {
            Some(Returned { result, at, .. }) => {
                format!("{peer} called {call:?} at {called}, and got {result:?} at {at}")
            }
            None => format!("{peer} called {call:?} at {called}, and got no result"),
        }
    }
}

impl<S: Model> Monitor for Linearizable<S> {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(Call::<S::Call> { id, call }) = fact.get() {
            if self.open.insert((peer, *id), self.history.len()).is_some() {
                check.violation("history-is-well-formed", format!("{peer} made call {id} twice"));
            }
            self.history.push(Operation {
                peer,
                call: call.clone(),
                called: check.now(),
                returned: None,
            });
        } else if let Some(Return::<S::Result> { id, result }) = fact.get() {
            let Some(index) = self.open.remove(&(peer, *id)) else {
                let message = format!("{peer} got a result for call {id}, which was not open");
                return check.violation("history-is-well-formed", message);
            };
            let calls_before = self.history.len();
            self.history[index].returned =
                Some(Returned { result: result.clone(), at: check.now(), calls_before });
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.open.retain(|&(caller, _), _| caller != peer);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        // A history of the wrong types would otherwise pass on nothing.
        check.sometimes("linearizable: a call got its result", self.completed() > 0);
        check.judged("linearizable", self.completed() as u64);
        self.judge(check);
    }
}
