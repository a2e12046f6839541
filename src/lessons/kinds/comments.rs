//! Peers post comments, stamped with vector clocks, and show each only after its causes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::notebook::{Notebook, gather};
use super::{WAIT_FOR_CAUSES, lateness, within};
use crate::actor::{Actor, Address, Ctx, Fact, PeerId, Roster};
use crate::check::{Chaos, Check, Monitor};
use crate::input::InputError;
use crate::scenario::{Keys, Kind, Play, ScenarioReport, Stage, Vocabulary};
use crate::sim::Sim;

const CAUSES_FIRST: &str = "causes-come-first";
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// The `[comments]` table.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Comments {
    /// How many each peer makes.
    posts: u32,
}

impl Default for Comments {
    fn default() -> Self {
        Self { posts: 3 }
    }
}

/// A comment's author, and its number among theirs. `b2` is peer 1's second.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Name(u8, u32);

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", char::from(b'a' + self.0), self.1)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Note {
    Comment(Posted),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Posted {
    name: Name,
    lamport: u32,
    /// How many comments of each peer its author had shown, this one too.
    vector: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shown(Name);

#[derive(Debug)]
struct Reader {
    peers: Roster,
    rank: u8,
    posts: u32,
    lamport: u32,
    vector: Vec<u32>,
    received: BTreeSet<Name>,
    early: Vec<Posted>,
    held_back: u32,
}

impl Reader {
    fn think(&self, ctx: &mut Ctx<Self>) {
        if self.vector[usize::from(self.rank)] < self.posts {
            let pause = ctx.rng().duration(LONGEST_PAUSE / 10..LONGEST_PAUSE);
            ctx.set_timer((), pause);
        }
    }

    fn has_causes_of(&self, Posted { name, vector, .. }: &Posted) -> bool {
        let needed = (0..).zip(vector).map(|(peer, &count)| count - u32::from(peer == name.0));
        needed.zip(&self.vector).all(|(needed, &shown)| needed <= shown)
    }

    fn show(&mut self, ctx: &mut Ctx<Self>, comment: &Posted) {
        self.vector[usize::from(comment.name.0)] += 1;
        self.lamport = self.lamport.max(comment.lamport);
        ctx.observe(Shown(comment.name));
    }
}

impl Actor for Reader {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.think(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        let (me, mut vector) = (ctx.me(), self.vector.clone());
        vector[usize::from(self.rank)] += 1;
        let name = Name(self.rank, vector[usize::from(self.rank)]);
        let comment = Posted { name, lamport: self.lamport + 1, vector };
        ctx.observe(comment.clone());
        self.show(ctx, &comment);
        for peer in self.peers.iter().filter(|&peer| peer != me) {
            ctx.send(peer, Note::Comment(comment.clone()));
        }
        self.think(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, Note::Comment(comment): Note) {
        if !self.received.insert(comment.name) {
            return;
        }
        if !self.has_causes_of(&comment) && ctx.keeps(WAIT_FOR_CAUSES) {
            self.held_back += 1;
            return self.early.push(comment);
        }
        self.show(ctx, &comment);
        while let Some(place) = self.early.iter().position(|it| self.has_causes_of(it)) {
            let comment = self.early.remove(place);
            self.show(ctx, &comment);
        }
    }
}

/// It goes by what each peer has shown, and takes no stamp on trust.
#[derive(Default)]
struct CausesFirst {
    shown: BTreeMap<PeerId, BTreeSet<Name>>,
    causes: BTreeMap<Name, BTreeSet<Name>>,
}

impl Monitor for CausesFirst {
    fn invariants(&self) -> Vec<&str> {
        vec![CAUSES_FIRST]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Shown(name)) = fact.get() else { return };
        let shown = self.shown.entry(peer).or_default();
        check.judged(CAUSES_FIRST, 1);
        // Its author is the first to show it.
        if let Some(cause) =
            self.causes.entry(name).or_insert_with(|| shown.clone()).difference(shown).next()
        {
            let words =
                format!("{peer} shows {name:?} before {cause:?}, which its author had seen");
            check.violation(CAUSES_FIRST, words);
        }
        shown.insert(name);
    }
}

impl Kind for Comments {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let comments: Self = keys.table("comments")?;
        within("peers", keys.peers(), 1..=26)?;
        within("comments.posts", comments.posts, 1..=50).map(|()| comments)
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("comments.posts", self.posts)]
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        lateness()
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let (mut sim, peers, posts) = (Sim::new(stage.seed()), stage.peers(), self.posts);
        sim.inspect::<Reader>().spawn_many(peers, move |birth| Reader {
            peers: birth.group(),
            rank: (birth.rank() % peers) as u8,
            posts,
            lamport: 0,
            vector: vec![0; peers as usize],
            received: BTreeSet::new(),
            early: Vec::new(),
            held_back: 0,
        });
        sim.monitor(CausesFirst::default()).eventually(
            "every-comment-is-shown",
            "1h",
            move |view| {
                view.actors::<Reader>()
                    .all(|reader| reader.vector.iter().all(|&count| count >= posts))
            },
        );
        let posted = gather::<Posted, _>(&mut sim);
        let vocabulary = Vocabulary::default().message::<Note>().observation::<Posted>();
        let play = Play::new(sim).vocabulary(vocabulary.observation::<Shown>()).panel(|| {
            let notebook = Notebook::new(include_str!("pictures/causes.js"));
            notebook.facts::<Posted>().facts::<Shown>()
        });
        stage.perform(play.measure(move |sim, _report, metrics| {
            let vectors = Vec::from_iter(posted.take().into_iter().map(|(.., it)| it.vector));
            let pairs = (0..vectors.len()).flat_map(|later| (0..later).map(move |it| (it, later)));
            let (ordered, concurrent): (Vec<_>, Vec<_>) = pairs.partition(|&(earlier, later)| {
                vectors[earlier].iter().zip(&vectors[later]).all(|(one, other)| one <= other)
            });
            metrics.insert("ordered_pairs".into(), ordered.len().into());
            metrics.insert("concurrent_pairs".into(), concurrent.len().into());
            let held_back = sim.view().actors::<Reader>().map(|it| it.held_back).sum::<u32>();
            metrics.insert("held_back".into(), held_back.into());
        }))
    }
}
