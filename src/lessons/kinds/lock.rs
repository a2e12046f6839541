//! Peers take turns: by leases on a lock that guards a counter, or by Ricart and Agrawala's permissions.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::notebook::{Notebook, gather};
use super::{FENCE_WRITES, PEERS, fit_length, lateness, within};
use crate::actor::{Actor, Address, Ctx, Instant, Message, PeerId};
use crate::check::Chaos;
use crate::input::{InputError, Span};
use crate::scenario::{Keys, Kind, Play, ScenarioReport, Stage, Vocabulary};
use crate::sim::Sim;
use crate::zoo::mutex::{self, Section};

/// From a worker's read to its write, and from there to its next request.
const WORK: Duration = Duration::from_millis(50);
const LOCK: PeerId = PeerId(0);
const STORE: PeerId = PeerId(1);

/// The `[lock]` table.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Lock {
    by: Scheme,
    lease: Span,
    /// For how long peers ask for turns.
    duration: Span,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scheme {
    Lease,
    Permission,
}

impl Default for Lock {
    fn default() -> Self {
        let [lease, duration] = [200, 1000].map(|millis| Span(Duration::from_millis(millis)));
        Self { by: Scheme::Lease, lease, duration }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Note {
    Acquire,
    Grant { token: u32 },
    Release { token: u32 },
    Read { token: u32 },
    Value(u32),
    Write { token: u32, value: u32 },
    Written,
    Refused,
}

/// The store has taken a write.
#[derive(Debug, Serialize, Deserialize)]
struct Stored {
    by: Address,
    value: u32,
    over: u32,
}

/// The store has refused a token.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Fenced {
    token: u32,
}

#[derive(Debug)]
struct Service {
    lease: Duration,
    token: u32,
    is_held: bool,
    waiting: VecDeque<Address>,
}

impl Actor for Service {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Acquire => self.waiting.push_back(from),
            Note::Release { token } if token == self.token => self.is_held = false,
            _ => {}
        }
        if !self.is_held {
            self.on_timer(ctx, ());
        }
    }

    /// The lease is over.
    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        ctx.cancel_timer(());
        self.is_held = !self.waiting.is_empty();
        if let Some(next) = self.waiting.pop_front() {
            self.token += 1;
            ctx.send(next, Note::Grant { token: self.token });
            ctx.set_timer((), self.lease);
        }
    }
}

#[derive(Debug, Default)]
struct Store {
    value: u32,
    newest: u32,
}

impl Actor for Store {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let (Note::Read { token } | Note::Write { token, .. }) = note else { return };
        self.newest = self.newest.max(token);
        if token < self.newest && ctx.keeps(FENCE_WRITES) {
            ctx.observe(Fenced { token });
            ctx.send(from, Note::Refused);
        } else if let Note::Write { value, .. } = note {
            ctx.observe(Stored {
                by: from,
                value,
                over: std::mem::replace(&mut self.value, value),
            });
            ctx.send(from, Note::Written);
        } else {
            ctx.send(from, Note::Value(self.value));
        }
    }
}

/// Adds one to the counter in each of its turns.
#[derive(Debug)]
struct Worker {
    until: Instant,
    token: u32,
    read: Option<u32>,
    is_done: bool,
}

impl Actor for Worker {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.send(LOCK.address(), Note::Acquire);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Grant { token } => {
                self.token = token;
                ctx.observe(Section::Entered);
                ctx.send(STORE.address(), Note::Read { token });
            }
            Note::Value(value) => {
                self.read = Some(value);
                ctx.set_timer((), WORK);
            }
            _ => {
                ctx.observe(Section::Left);
                ctx.send(LOCK.address(), Note::Release { token: self.token });
                self.is_done = ctx.now() >= self.until;
                if !self.is_done {
                    ctx.set_timer((), WORK);
                }
            }
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        match self.read.take() {
            Some(read) => {
                ctx.send(STORE.address(), Note::Write { token: self.token, value: read + 1 })
            }
            None => self.on_start(ctx),
        }
    }
}

/// Adds the picture and the metrics that both schemes have.
fn take_turns<M: Message>(mut sim: Sim<M>) -> Play<M> {
    let (sections, refusals) = (gather::<Section, _>(&mut sim), gather::<Fenced, _>(&mut sim));
    let play = Play::new(sim).observations(&[("Section", &[])]).panel(|| {
        Notebook::new(include_str!("pictures/lock.js")).facts::<Section>().messages::<M>()
    });
    play.measure(move |_sim, _report, metrics| {
        let (mut inside, mut entries, mut overlaps) = (BTreeSet::new(), vec![Instant::ZERO], 0);
        for (at, peer, section) in sections.take() {
            inside.remove(&peer);
            if section == Section::Entered {
                overlaps += u32::from(!inside.is_empty());
                inside.insert(peer);
                entries.push(at);
            }
        }
        let gap = entries.windows(2).map(|pair| pair[1] - pair[0]).max();
        metrics.insert("turns".into(), (entries.len() - 1).into());
        metrics.insert("overlaps".into(), overlaps.into());
        metrics.insert("longest_gap_s".into(), gap.map(|it| it.as_secs_f64()).into());
        metrics.insert("refused".into(), refusals.take().len().into());
    })
}

impl Kind for Lock {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let lock: Self = keys.table("lock")?;
        within("peers", keys.peers(), if lock.by == Scheme::Lease { 3 } else { 2 }..=*PEERS.end())?;
        fit_length("lock.lease", lock.lease)?;
        fit_length("lock.duration", lock.duration).map(|()| lock)
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        lateness()
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let Self { by, lease: Span(lease), duration: Span(duration) } = *self;
        if by == Scheme::Permission {
            let mut sim = Sim::new(stage.seed());
            mutex::install(&mut sim, stage.peers(), duration);
            return stage.perform(take_turns(sim).messages(&["Request", "Reply"]));
        }
        let (mut sim, until) = (Sim::new(stage.seed()), Instant::ZERO + duration);
        sim.spawn(move |_| Service { lease, token: 0, is_held: false, waiting: VecDeque::new() });
        sim.spawn(|_| Store::default());
        sim.spawn_many(stage.peers() - 2, move |_| Worker {
            until,
            token: 0,
            read: None,
            is_done: false,
        });
        sim.inspect::<Service>().inspect::<Store>().inspect::<Worker>();
        sim.invariant("no-update-is-lost", |_store, &Stored { by, value, over }| {
            match value == over + 1 {
                true => Ok(()),
                false => Err(format!(
                    "{} writes {value}, but the counter is at {over} already",
                    PeerId::at(by)
                )),
            }
        });
        sim.eventually("all-get-their-turn", "1h", |view| {
            view.actors::<Worker>().all(|it| it.is_done)
        });
        let vocabulary =
            Vocabulary::default().message::<Note>().observation::<Stored>().observation::<Fenced>();
        stage.perform(take_turns(sim).vocabulary(vocabulary))
    }
}
