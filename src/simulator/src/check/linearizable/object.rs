//! Shows a user's model to the search as numbered states and calls.

use std::hash::Hasher;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::search::{Object, Span};
use super::{Model, Operation};
use crate::actor::Digest;

pub(super) struct Modelled<'a, S: Model> {
    operations: &'a [&'a Operation<S>],
    /// A call whose span has no end may give any result.
    spans: &'a [Span],
    states: Vec<Rc<S>>,
    numbers: FxHashMap<Rc<S>, u32>,
    bytes: usize,
}

impl<'a, S: Model> Modelled<'a, S> {
    pub fn new(start: S, operations: &'a [&'a Operation<S>], spans: &'a [Span]) -> Self {
        let mut object =
            Self { operations, spans, states: Vec::new(), numbers: FxHashMap::default(), bytes: 0 };
        object.number(start);
        object
    }

    pub fn model(&self, state: u32) -> &S {
        &self.states[state as usize]
    }

    fn number(&mut self, model: S) -> u32 {
        if let Some(&number) = self.numbers.get(&model) {
            return number;
        }
        self.bytes += weigh(&model);
        let (model, number) = (Rc::new(model), self.states.len() as u32);
        self.states.push(Rc::clone(&model));
        self.numbers.insert(model, number);
        number
    }

    fn apply(&self, mut model: S, call: u32) -> Option<S> {
        let operation = self.operations[call as usize];
        let result = model.apply(&operation.call);
        let seen =
            operation.result.as_ref().filter(|_| self.spans[call as usize].returned.is_some());
        seen.is_none_or(|(seen, _)| *seen == result).then_some(model)
    }
}

impl<S: Model> Object for Modelled<'_, S> {
    fn step(&mut self, state: u32, call: u32) -> Option<u32> {
        let model = self.apply(self.model(state).clone(), call)?;
        Some(self.number(model))
    }

    fn leads(&self, state: u32, calls: &[u32], to: u32) -> bool {
        let end =
            calls.iter().try_fold(self.model(state).clone(), |it, &call| self.apply(it, call));
        end.as_ref() == Some(self.model(to))
    }

    fn text(&self, call: u32) -> (u64, String) {
        let call = &self.operations[call as usize].call;
        (Digest::of(call).hash(), format!("{call:?}"))
    }

    fn bytes_of(&self, state: u32) -> usize {
        weigh(self.model(state))
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn forget(&mut self) {
        *self = Self::new(self.model(0).clone(), self.operations, self.spans);
    }
}

/// What a model hashes is the only measure of its heap, to which collections add their own.
fn weigh<S: Model>(model: &S) -> usize {
    let mut content = Counting(0);
    model.hash(&mut content);
    80 + size_of::<S>() + if std::mem::needs_drop::<S>() { 200 + 3 * content.0 } else { 0 }
}

struct Counting(usize);

impl Hasher for Counting {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}
