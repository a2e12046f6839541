//! Checks that clients' calls and results could have come from one sequential object.

mod calls;
mod conflict;
mod object;
mod search;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use calls::{Call, Model, Refused, Return, Unknown};
use object::Modelled;
use search::{Span, Verdict};

use super::{Check, Life, Monitor};
use crate::actor::{Evidence, Fact, Instant, PeerId};

const CALLS_SHOWN: usize = 8;
const WELL_FORMED: &str = "history-is-well-formed";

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
    /// Numbers the keys in the order in which they are first used.
    key_of: Option<KeyOf<S::Call>>,
    /// Counts calls and results, to order those of one instant.
    ticks: usize,
    /// Whether another model's calls are observed too, whose ends are no concern of this one.
    has_company: bool,
}

type KeyOf<C> = Box<dyn FnMut(&C) -> usize>;

struct Operation<S: Model> {
    peer: PeerId,
    call: S::Call,
    key: usize,
    called: Instant,
    span: Span,
    result: Option<(S::Result, Instant)>,
    is_refused: bool,
    /// Its call, and any result.
    evidence: Vec<Evidence>,
}

impl<S: Model> Operation<S> {
    fn line(&self) -> String {
        let Self { peer, call, called, .. } = self;
        match &self.result {
            Some((result, at)) => {
                format!("{peer} called {call:?} at {called}, and got {result:?} at {at}")
            }
            None if self.is_refused => {
                format!("{peer} called {call:?} at {called}, and was refused")
            }
            None => format!("{peer} called {call:?} at {called}, and got no result"),
        }
    }
}

impl<S: Model> Linearizable<S> {
    /// A checker for a service that starts as this model.
    pub fn new(start: S) -> Self {
        Self {
            start,
            history: Vec::new(),
            open: BTreeMap::new(),
            key_of: None,
            ticks: 0,
            has_company: false,
        }
    }

    /// Judges each key's calls apart, each on its own copy of the model, which is far faster. No
    /// call may read or change another key than its own.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::check::{Linearizable, Model};
    /// /// One key's value. A call has a key, and a value to swap in.
    /// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    /// struct Cell(u32);
    ///
    /// impl Model for Cell {
    ///     type Call = (char, u32);
    ///     type Result = u32;
    ///
    ///     fn apply(&mut self, &(_key, value): &(char, u32)) -> u32 {
    ///         std::mem::replace(&mut self.0, value)
    ///     }
    /// }
    ///
    /// sandtable::Sim::<()>::new(0).monitor(Linearizable::new(Cell(0)).by_key(|call| call.0));
    /// ```
    #[must_use]
    pub fn by_key<K: Ord + 'static>(self, key: impl Fn(&S::Call) -> K + 'static) -> Self {
        let mut numbers = BTreeMap::new();
        let number = move |call: &S::Call| {
            let next = numbers.len();
            *numbers.entry(key(call)).or_insert(next)
        };
        Self { key_of: Some(Box::new(number)), ..self }
    }

    fn begin(
        &mut self,
        check: &mut Check,
        peer: PeerId,
        Call { id, call }: &Call<S::Call>,
        evidence: Evidence,
    ) {
        if self.open.insert((peer, *id), self.history.len()).is_some() {
            check.violation(WELL_FORMED, format!("{peer} made call {id} twice"));
        }
        self.history.push(Operation {
            peer,
            call: call.clone(),
            key: self.key_of.as_mut().map_or(0, |key_of| key_of(call)),
            called: check.timestamp(),
            span: Span { called: self.ticks, returned: None },
            result: None,
            is_refused: false,
            evidence: vec![evidence],
        });
    }

    fn end(
        &mut self,
        check: &mut Check,
        peer: PeerId,
        id: u64,
        how: &str,
    ) -> Option<&mut Operation<S>> {
        let index = self.open.remove(&(peer, id));
        if index.is_none() {
            check.violation(WELL_FORMED, format!("{peer} {how} call {id}, which was not open"));
        }
        self.history.get_mut(index?)
    }

    /// Of the keys whose calls have no order, the one that goes wrong first is reported.
    fn judge(&self, check: &mut Check) {
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        for operation in self.history.iter().filter(|it| !it.is_refused) {
            keys.entry(operation.key).or_default().push(operation);
        }
        let (mut wrong, mut has_given_up) = (Vec::new(), false);
        for operations in keys.into_values() {
            let spans = Vec::from_iter(operations.iter().map(|it| it.span));
            let mut object = Modelled::new(self.start.clone(), &operations, &spans);
            match search::judge(&spans, &mut object) {
                Verdict::Linearizable => {}
                Verdict::Stuck { call, state } => {
                    wrong.push((operations[call], format!("{:?}", object.model(state))))
                }
                Verdict::TooHard => has_given_up = true,
            }
        }
        if let Some((stuck, model)) = wrong.into_iter().min_by_key(|(it, _)| it.span.returned) {
            self.explain(check, stuck, &model);
        } else if has_given_up {
            let split = if self.key_of.is_none() { "split them with `by_key`, or " } else { "" };
            let advice =
                format!("too many calls overlap to check; {split}use fewer clients or calls");
            check.stalled("linearizable-in-time", advice);
        }
    }

    fn explain(&self, check: &mut Check, stuck: &Operation<S>, model: &str) {
        let of_key = self.history.iter().filter(|it| it.key == stuck.key && !it.is_refused);
        let of_key = Vec::from_iter(of_key);
        let (calls, words) = match conflict::fewest(&self.start, &of_key, stuck) {
            Some(calls) if calls.len() == 1 => {
                (calls, "no order of the calls gives this result".to_owned())
            }
            Some(calls) => (
                calls,
                "no order of these calls gives their results, whatever the others did".to_owned(),
            ),
            None => {
                let end = of_key.partition_point(|it| Some(it.span.called) < stuck.span.returned);
                let near = of_key[..end].iter().enumerate();
                let near =
                    near.filter(|(place, it)| place + CALLS_SHOWN >= end || it.span == stuck.span);
                let words = format!(
                    "no order of the calls explains this one:\n  {}\nthe furthest order found leaves \
                     the model as {model}; the last calls were",
                    stuck.line()
                );
                (near.map(|(_, it)| *it).collect(), words)
            }
        };
        calls.iter().flat_map(|it| &it.evidence).for_each(|&it| _ = check.cite(it));
        check.blame(stuck.peer);
        check.violation("linearizable", format!("{words}:{}", conflict::draw(&calls)));
    }
}

impl<S: Model> Monitor for Linearizable<S> {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.ticks += 1;
        let (tick, now) = (self.ticks, check.timestamp());
        let is_ours = |id: u64| !self.has_company || self.open.contains_key(&(peer, id));
        if let Some(call) = fact.get() {
            self.begin(check, peer, call, fact.evidence());
        } else if let Some(Return::<S::Result> { id, result }) = fact.get() {
            if let Some(operation) = self.end(check, peer, *id, "got a result for") {
                (operation.result, operation.span.returned) =
                    (Some((result.clone(), now)), Some(tick));
                operation.evidence.push(fact.evidence());
            }
        } else if let Some(Refused { id }) = fact.get().filter(|it: &&Refused| is_ours(it.id)) {
            self.end(check, peer, *id, "was refused")
                .into_iter()
                .for_each(|it| it.is_refused = true);
        } else if let Some(Unknown { id }) = fact.get().filter(|it: &&Unknown| is_ours(it.id)) {
            self.end(check, peer, *id, "gave up on");
        } else {
            self.has_company |= fact.name() == "Call";
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.open.retain(|&(caller, _), _| caller != peer);
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        let completed = self.history.iter().filter(|it| it.result.is_some()).count();
        // A history of the wrong types would otherwise pass on nothing.
        check.sometimes("linearizable: a call got its result", completed > 0);
        check.judged("linearizable", completed as u64);
        self.judge(check);
    }
}
