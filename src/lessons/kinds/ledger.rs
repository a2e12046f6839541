//! Peers edit one number. Peer 0 numbers the edits, and all apply them in that order.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{APPLY_IN_ORDER, PEERS, lateness, within};
use crate::actor::{Actor, Address, Ctx, PeerId, Roster};
use crate::check::Chaos;
use crate::input::InputError;
use crate::scenario::{Keys, Kind, Play, ScenarioReport, Stage, Vocabulary};
use crate::sim::Sim;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// Longer histories are left out of a violation's message.
const MOST_EDITS_SHOWN: usize = 4;

/// The `[ledger]` table.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Ledger {
    /// How many each peer makes.
    edits: u32,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { edits: 5 }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Edit {
    Add(u8),
    Double,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Note {
    Propose(Edit),
    Apply { number: u32, edit: Edit },
}

/// A peer has applied every edit.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Finished {
    history: Vec<Edit>,
    value: u32,
}

#[derive(Debug)]
struct Replica {
    peers: Roster,
    edits_each: u32,
    proposed: u32,
    /// Only peer 0 counts these.
    numbered: u32,
    early: BTreeMap<u32, Edit>,
    history: Vec<Edit>,
}

impl Replica {
    fn value(&self) -> u32 {
        self.history.iter().fold(1, |value: u32, edit| match *edit {
            Edit::Add(amount) => value.wrapping_add(amount.into()),
            Edit::Double => value.wrapping_mul(2),
        })
    }

    fn is_finished(&self) -> bool {
        self.history.len() >= self.peers.len() * self.edits_each as usize
    }

    fn think(&self, ctx: &mut Ctx<Self>) {
        if self.proposed < self.edits_each {
            let pause = ctx.rng().duration(Duration::ZERO..LONGEST_PAUSE);
            ctx.set_timer((), pause);
        }
    }

    fn receive(&mut self, ctx: &mut Ctx<Self>, number: u32, edit: Edit) {
        let next = |history: &[Edit]| history.len() as u32 + 1;
        let place = if ctx.keeps(APPLY_IN_ORDER) { number } else { next(&self.history) };
        self.early.insert(place, edit);
        while let Some(edit) = self.early.remove(&next(&self.history)) {
            self.history.push(edit);
            if self.history.len() == self.peers.len() * self.edits_each as usize {
                ctx.observe(Finished { history: self.history.clone(), value: self.value() });
            }
        }
    }
}

impl Actor for Replica {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.think(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        let amount = 1 + ctx.rng().below(9) as u8;
        let edit = if ctx.rng().chance(0.4) { Edit::Double } else { Edit::Add(amount) };
        self.peers.iter().take(1).for_each(|sequencer| ctx.send(sequencer, Note::Propose(edit)));
        self.proposed += 1;
        self.think(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Propose(edit) => {
                self.numbered += 1;
                let number = self.numbered;
                for peer in self.peers.iter().skip(1) {
                    ctx.send(peer, Note::Apply { number, edit });
                }
                self.receive(ctx, number, edit);
            }
            Note::Apply { number, edit } => self.receive(ctx, number, edit),
        }
    }
}

impl Kind for Ledger {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let ledger: Self = keys.table("ledger")?;
        within("peers", keys.peers(), PEERS)?;
        within("ledger.edits", ledger.edits, 1..=1000).map(|()| ledger)
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("ledger.edits", self.edits)]
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        lateness()
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let (mut sim, edits_each) = (Sim::new(stage.seed()), self.edits);
        sim.inspect::<Replica>().spawn_many(stage.peers(), move |birth| Replica {
            peers: birth.group(),
            edits_each,
            proposed: 0,
            numbered: 0,
            early: BTreeMap::new(),
            history: Vec::new(),
        });
        let mut first = None;
        sim.invariant("replicas-agree", move |peer, finished: &Finished| {
            let (other, theirs) = first.get_or_insert_with(|| (peer, finished.clone()));
            if finished.value == theirs.value {
                return Ok(());
            }
            Err(format!("{}, but {}", ending(peer, finished), ending(*other, theirs)))
        });
        sim.eventually("every-edit-is-applied", "1h", |view| {
            view.actors::<Replica>().all(Replica::is_finished)
        });
        let messages = Vocabulary::default().message::<Note>().message::<Edit>();
        let play = Play::new(sim).vocabulary(messages.observation::<Finished>());
        stage.perform(play.measure(|sim, _report, metrics| {
            let values = sim.view().actors::<Replica>().map(Replica::value);
            metrics.insert("values".into(), values.collect());
        }))
    }
}

fn ending(peer: PeerId, Finished { history, value }: &Finished) -> String {
    match history.len() {
        ..=MOST_EDITS_SHOWN => format!("{peer} has {value} after {history:?}"),
        edits => format!("{peer} has {value} after {edits} edits"),
    }
}
