//! Notes a small run's facts and messages, for a lesson's picture and for its metrics.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;
use serde_json::{Value, json};

use crate::actor::{Fact, Instant, Message, PeerId};
use crate::check::{Check, Monitor};
use crate::sim::{Access, Envelope, Happening, Sim, Tap};
use crate::trace::{Figure, Panel};

const MOST_NOTES: usize = 20_000;

/// A panel whose script draws from facts, messages and writes to disks.
pub(super) struct Notebook {
    script: &'static str,
    facts: Vec<fn(&Fact) -> Option<Value>>,
    body_of: fn(&Envelope) -> Option<Value>,
    key: Option<&'static str>,
    setting: Value,
    notes: Vec<Value>,
    messages: BTreeMap<u64, Value>,
    full_since: Option<Instant>,
}

impl Notebook {
    /// The script imports `sandtable/notebook/lanes.js`.
    pub fn new(script: &'static str) -> Self {
        Self {
            script,
            facts: Vec::new(),
            body_of: |_| None,
            key: None,
            setting: Value::Null,
            notes: Vec::new(),
            messages: BTreeMap::new(),
            full_since: None,
        }
    }

    pub fn facts<F: Any + Serialize>(mut self) -> Self {
        self.facts.push(|fact| fact.get::<F>().map(|it| json!(it)));
        self
    }

    pub fn messages<M: Message>(self) -> Self {
        Self { body_of: |envelope| envelope.get::<M>().map(|it| json!(it)), ..self }
    }

    /// Tells the script something about the scenario.
    pub fn setting(self, value: impl Into<Value>) -> Self {
        Self { setting: value.into(), ..self }
    }

    /// Notes what is written under this key, as its `Debug` text.
    pub fn writes(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }
}

impl Tap for Notebook {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if self.notes.len() + self.messages.len() >= MOST_NOTES {
            self.full_since.get_or_insert(at);
            return;
        }
        let note = |peer: &PeerId, name, value| json!({"at": at, "peer": peer, "name": name, "value": value});
        match happening {
            Happening::Observe { peer, fact, .. } => {
                let value = self.facts.iter().find_map(|read| read(fact));
                self.notes.extend(value.map(|value| note(peer, fact.name(), value)));
            }
            Happening::Disk { peer, access: Access::Write(_), key, value: Some(value), .. }
                if self.key == Some(key) =>
            {
                self.notes.push(note(peer, key, format!("{value:?}").into()));
            }
            Happening::Send { envelope: envelope @ Envelope { id, from, to, .. }, .. } => {
                let message =
                    |body| (*id, json!({"from": from, "to": to, "sent": at, "body": body}));
                self.messages.extend((self.body_of)(envelope).map(message));
            }
            Happening::Deliver { envelope, .. } => {
                let message = self.messages.get_mut(&envelope.id).and_then(Value::as_object_mut);
                message.into_iter().for_each(|it| _ = it.entry("arrived").or_insert(json!(at)));
            }
            _ => {}
        }
    }
}

impl Panel for Notebook {
    fn figure(&self) -> Figure {
        let messages = Vec::from_iter(self.messages.values());
        let data = json!({"notes": self.notes, "messages": messages, "setting": self.setting});
        Figure::new("notebook", self.script, data)
            .module("lanes.js", include_str!("pictures/lanes.js"))
            .left_out(self.full_since.map(|at| format!("The lesson's picture ends at {at}.")))
    }
}

type Gathered<F> = Rc<RefCell<Vec<(Instant, PeerId, F)>>>;

/// A list that the run fills with its facts of one type.
pub(super) fn gather<F: Any + Clone, M: Message>(sim: &mut Sim<M>) -> Gathered<F> {
    struct Gatherer<F>(Gathered<F>);

    impl<F: Any + Clone> Monitor for Gatherer<F> {
        fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
            self.0.borrow_mut().extend(fact.get::<F>().map(|it| (check.now(), peer, it.clone())));
        }
    }

    let gathered = Gathered::default();
    sim.monitor(Gatherer(Rc::clone(&gathered)));
    gathered
}
