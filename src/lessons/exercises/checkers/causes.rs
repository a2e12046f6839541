//! Exercise 11: no comment is shown before its causes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Address, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a peer is told at its start.
pub struct Brief {
    /// Every peer, this one too.
    pub peers: Vec<Address>,
    /// Its own place among them.
    pub rank: usize,
}

/// The messages.
#[derive(Clone, Debug, Serialize)]
pub enum Note {
    /// From the user: post a comment with this id.
    Post(u32),
    /// From its author, to each other peer.
    Comment(Comment),
}

/// A comment on its way.
#[derive(Clone, Debug, Serialize)]
pub struct Comment {
    /// As in `Post`.
    pub id: u32,
    /// Its author's rank.
    pub author: usize,
    /// A vector clock.
    pub stamp: Vec<u32>,
}

/// Observe this to show the comment with this id.
#[derive(Debug, Serialize)]
pub struct Shown(pub u32);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (peers, posts) = (sim.size("peers", 2..=4), sim.size("posts", 1..=12));
    answer.spawn(sim, peers, |birth| Brief {
        peers: birth.group().iter().collect(),
        rank: birth.rank() as usize,
    });
    let mut rng = Rng::keyed(sim.seed(), "posts", []);
    for id in 0..posts {
        let author = PeerId(rng.below(peers.into()) as u32);
        sim.at(Duration::from_millis(40) * (id + 1), move |sim| sim.inject(author, Note::Post(id)));
    }
    sim.network().latency("1ms..200ms");
    Forum { peers, ..Forum::default() }.preside(sim, Duration::from_secs(2));
}

#[derive(Default)]
struct Forum {
    peers: u32,
    causes: BTreeMap<u32, BTreeSet<u32>>,
    came: BTreeMap<(PeerId, u32), Instant>,
    shown: BTreeMap<PeerId, BTreeMap<u32, Instant>>,
}

impl Judge for Forum {
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        let shown = self.shown.entry(peer).or_default();
        if let Some(Got { message, .. }) = fact.get::<Got<Note>>() {
            let (&Note::Post(id) | &Note::Comment(Comment { id, .. })) = message;
            self.causes.entry(id).or_insert_with(|| shown.keys().copied().collect());
            self.came.entry((peer, id)).or_insert(now);
        }
        let Some(&Shown(id)) = fact.get() else { return Ok(()) };
        require!(
            self.came.contains_key(&(peer, id)),
            "shown-once",
            "{peer} showed comment {id}, which it has not got."
        );
        let mut due = self.came[&(peer, id)];
        for cause in &self.causes[&id] {
            require!(
                shown.contains_key(cause),
                "causes-come-first",
                "{peer} showed comment {id} before comment {cause}, which its author had shown. \
                 Compare every entry of the stamp with your own vector, and hold back what is early."
            );
            due = due.max(shown[cause]);
        }
        require!(
            shown.insert(id, now).is_none(),
            "shown-once",
            "{peer} showed comment {id} twice."
        );
        require!(
            now == due,
            "shown-when-due",
            "{peer} could have shown comment {id} at {due}. One arrival can free several comments."
        );
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for peer in (0..self.peers).map(PeerId) {
            for id in self.causes.keys() {
                require!(
                    self.shown.get(&peer).is_some_and(|shown| shown.contains_key(id)),
                    "all-are-shown",
                    "{peer} never showed comment {id}. A stamp counts its own comment too, and \
                     one arrival can free several comments."
                );
            }
        }
        Ok(())
    }
}
