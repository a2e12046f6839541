//! Four of the zoo's protocols as kinds, each with a picture and a few metrics.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::notebook::{Notebook, gather};
use super::{fit_length, within};
use crate::actor::{Fact, PeerId};
use crate::check::{Chaos, Check, Monitor};
use crate::input::{InputError, Span};
use crate::scenario::{Catalogue, Draws, Keys, Kind, Play, ScenarioReport, Stage};
use crate::sim::Sim;
use crate::zoo::{bully, commit, mutex, raft, snapshot};

const MOST_PEERS: u32 = 20;
const FEW_LEAD: &str = "few-lead-at-once";

pub(super) fn add_to(catalogue: Catalogue) -> Catalogue {
    let bugs = [bully::BUGS, commit::BUGS, mutex::BUGS, raft::BUGS, snapshot::BUGS].concat();
    catalogue
        .kind::<Election>("election")
        .kind::<Snapshots>("snapshots")
        .kind::<Commit>("commit")
        .kind::<Consensus>("consensus")
        .with_safeguards(&Vec::from_iter(bugs.iter().map(|bug| bug.safeguard)))
}

/// The table of a kind whose one key is for how long it has work.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Work {
    duration: Span,
}

impl Default for Work {
    fn default() -> Self {
        Self { duration: Span(Duration::from_secs(2)) }
    }
}

impl Work {
    fn read(keys: &Keys, kind: &str) -> Result<Duration, InputError> {
        keys.table::<Self>(kind)?.fit(keys, kind)
    }

    fn fit(self, keys: &Keys, kind: &str) -> Result<Duration, InputError> {
        within("peers", keys.peers(), 2..=MOST_PEERS)?;
        fit_length(&format!("{kind}.duration"), self.duration).map(|()| self.duration.0)
    }
}

struct Election {
    duration: Duration,
    most_leaders: Option<u32>,
}

impl Kind for Election {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            duration: Option<Span>,
            most_leaders: Option<u32>,
        }
        let Table { duration, most_leaders } = keys.table("election")?;
        let work = duration.map_or_else(Work::default, |duration| Work { duration });
        Ok(Self { duration: work.fit(keys, "election")?, most_leaders })
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        Chaos::until(self.duration)
    }

    /// Its timeouts are fixed, and suit no slower network.
    fn draw(&self, _draws: &mut Draws, _peers: u32) {}

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let mut sim = Sim::new(stage.seed());
        bully::install(&mut sim, stage.peers(), self.duration);
        if let Some(most) = self.most_leaders {
            sim.monitor(FewLead(most as usize));
        }
        let follows = gather::<bully::Follows, _>(&mut sim);
        let play = Play::new(sim).messages(&["Election", "Answer", "Coordinator", "Ping", "Pong"]);
        let play = play.observations(&[("Follows", &[])]);
        let play = play
            .panel(|| Notebook::new(include_str!("pictures/leaders.js")).facts::<bully::Follows>());
        stage.perform(play.measure(move |_sim, _report, metrics| {
            let follows = follows.take();
            let claims = follows.iter().filter(|(_, peer, it)| peer.address() == it.0);
            metrics.insert("leaders".into(), claims.map(|(_, peer, _)| peer.0).collect());
            metrics.insert("settled_s".into(), follows.last().map(|it| it.0.as_secs_f64()).into());
        }))
    }
}

/// What the bully election does not promise.
struct FewLead(usize);

impl Monitor for FewLead {
    fn invariants(&self) -> Vec<&str> {
        vec![FEW_LEAD]
    }

    fn on_fact(&mut self, check: &mut Check, _peer: PeerId, _fact: &Fact) {
        let leaders = check.actors_by_peer::<bully::Bully>().filter(|(_, it)| it.leads());
        let leaders = Vec::from_iter(leaders.map(|(peer, _)| peer.0));
        check.judged(FEW_LEAD, 1);
        if leaders.len() > self.0 {
            check.violation(FEW_LEAD, format!("peers {leaders:?} all lead"));
        }
    }
}

struct Snapshots {
    duration: Duration,
    keeps_order: bool,
}

impl Kind for Snapshots {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let keeps_order = keys.common.disable.iter().all(|it| it != snapshot::KEEP_ORDER.name());
        Ok(Self { duration: Work::read(keys, "snapshots")?, keeps_order })
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        Chaos::until(self.duration)
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let (mut sim, keeps_order) = (Sim::new(stage.seed()), self.keeps_order);
        snapshot::install(&mut sim, stage.peers(), self.duration);
        let recorded = gather::<snapshot::Recorded, _>(&mut sim);
        let play = Play::new(sim).messages(&["Data", "Money", "Marker", "Ack"]);
        let play = play.observations(&[("Recorded", &["snapshot", "money"])]).panel(move || {
            let notebook = Notebook::new(include_str!("pictures/cut.js")).setting(keeps_order);
            notebook.facts::<snapshot::Recorded>().messages::<snapshot::Note>()
        });
        stage.perform(play.measure(move |_sim, _report, metrics| {
            let mut snapshots = BTreeMap::<_, BTreeMap<_, _>>::new();
            for (_, peer, it) in recorded.take() {
                snapshots.entry(it.snapshot).or_default().insert(peer, it.money);
            }
            let first = snapshots.values().take(1).flat_map(BTreeMap::values);
            metrics.insert("first_parts".into(), first.copied().collect());
            metrics.insert(
                "totals".into(),
                snapshots.values().map(|it| it.values().sum::<u32>()).collect(),
            );
        }))
    }
}

struct Commit(Duration);

impl Kind for Commit {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        Work::read(keys, "commit").map(Self)
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        Chaos::until(self.0)
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let mut sim = Sim::new(stage.seed());
        commit::install(&mut sim, stage.peers() - 1, self.0);
        let decided = gather::<commit::Decided, _>(&mut sim);
        let play = Play::new(sim).messages(&["Prepare", "Yes", "Commit", "Abort", "Ask"]);
        let play = play.observations(&[("Decided", &["transaction", "commits"])]).panel(|| {
            let notebook = Notebook::new(include_str!("pictures/doubt.js"));
            notebook.facts::<commit::Decided>().messages::<commit::Note>()
        });
        stage.perform(play.measure(move |_sim, _report, metrics| {
            let decided = decided.take();
            let outcomes =
                BTreeMap::from_iter(decided.iter().map(|(.., it)| (it.transaction, it.commits)));
            let committed = outcomes.values().filter(|&&commits| commits).count();
            metrics.insert("committed".into(), committed.into());
            metrics.insert("aborted".into(), (outcomes.len() - committed).into());
            metrics.insert(
                "last_decision_s".into(),
                decided.last().map(|it| it.0.as_secs_f64()).into(),
            );
        }))
    }
}

struct Consensus(Duration);

impl Kind for Consensus {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        Work::read(keys, "consensus").map(Self)
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        Chaos::until(self.0)
    }

    /// Its timeouts are fixed, and suit no slower network.
    fn draw(&self, _draws: &mut Draws, _peers: u32) {}

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let mut sim = Sim::new(stage.seed());
        raft::install(&mut sim, stage.peers() - 1, 1, self.0);
        let (elected, committed) =
            (gather::<raft::Elected, _>(&mut sim), gather::<raft::Committed, _>(&mut sim));
        let play = Play::new(sim)
            .messages(&["AskVote", "Vote", "Append", "Appended", "Ask", "Answer", "Try"]);
        let play = play
            .observations(&[("Elected", &["term"]), ("Committed", &["place", "term"])])
            .panel(|| {
                let notebook = Notebook::new(include_str!("pictures/logs.js")).writes("raft/log");
                notebook.facts::<raft::Elected>().facts::<raft::Committed>()
            });
        stage.perform(play.measure(move |_sim, _report, metrics| {
            let elected = elected.take();
            metrics.insert("leaders".into(), elected.iter().map(|(_, peer, _)| peer.0).collect());
            metrics.insert("terms".into(), elected.iter().map(|(.., it)| it.term).collect());
            let log =
                BTreeMap::from_iter(committed.take().iter().map(|(.., it)| (it.place, it.term)));
            metrics.insert("committed_terms".into(), log.into_values().collect());
        }))
    }
}
