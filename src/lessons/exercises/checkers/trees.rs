//! Exercise 4: relays keep a multicast tree whole while some of them crash.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a relay is told at its start.
pub struct Brief {
    /// Its parent, that one's parent, and so on. The last is the source, which never crashes.
    pub ancestors: Vec<Address>,
}

/// The messages. None is lost, and each takes at most 50 ms.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// To a parent: take me as your child. It may be sent again at any time.
    Graft,
    /// The answer to each `Graft`.
    Grafted,
    /// From the source, down the tree, twice a second.
    News(u32),
}

const NEWS_EVERY: Duration = Duration::from_millis(500);
const LAST_CRASH: Duration = Duration::from_secs(5);
/// The news from 15 s to 20 s, which must all arrive, and by the right way.
const JUDGED: std::ops::Range<u32> = 30..40;

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let relays = sim.size("relays", 1..=10);
    sim.spawn(|_| Source::default());
    answer.spawn(sim, relays, |birth| Brief {
        ancestors: ancestors(birth.peer()).map(PeerId::address).collect(),
    });
    let mut rng = Rng::keyed(sim.seed(), "crashes", []);
    for relay in 1..=relays {
        let at = rng.duration(Duration::ZERO..LAST_CRASH);
        if rng.chance(0.3) {
            sim.fault(Fault::crash(relay).at(at));
        }
    }
    sim.network().latency("10ms..50ms");
    Coverage::default().preside(sim, NEWS_EVERY * (JUDGED.end + 4));
}

/// The tree is deep enough for a crash to cut off several generations.
fn ancestors(peer: PeerId) -> impl Iterator<Item = PeerId> {
    std::iter::successors(Some(peer.0), |it| Some(it.checked_sub(1)? * 3 / 4)).skip(1).map(PeerId)
}

#[derive(Default)]
struct Source {
    children: BTreeSet<Address>,
    published: u32,
}

impl Actor for Source {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer((), NEWS_EVERY);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        self.published += 1;
        self.children.iter().for_each(|&child| ctx.send(child, Note::News(self.published)));
        ctx.set_timer((), NEWS_EVERY);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        if let Note::Graft = note {
            self.children.insert(from);
            ctx.send(from, Note::Grafted);
        }
    }
}

#[derive(Default)]
struct Coverage {
    /// Each relay, news that it got, and from whom.
    heard: BTreeSet<(PeerId, u32, PeerId)>,
}

impl Judge for Coverage {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(&Got { from, message: Note::News(number) }) = fact.get() {
            let from = PeerId::at(from);
            require!(
                self.heard.insert((peer, number, from)),
                "forwarded-once",
                "{peer} got news {number} twice from {from}. A child that grafts again is still \
                 one child, and news that comes twice is passed on once."
            );
        }
        Ok(())
    }

    fn on_end(&self, view: &View) -> Ruling {
        for relay in view.peers().skip(1).filter(|&relay| view.is_up(relay)) {
            view.blame(relay);
            let parent = ancestors(relay).find(|&it| view.is_up(it)).unwrap_or(PeerId(0));
            for number in JUDGED {
                let copies = self.heard.range((relay, number, PeerId(0))..);
                for &(_, _, from) in
                    copies.take_while(|&&(to, nth, _)| (to, nth) == (relay, number))
                {
                    require!(
                        from == parent,
                        "nearest-live-ancestor",
                        "{relay} gets news from {from}, though {parent} is up and nearer. A live \
                         parent has no news while its own parent is dead, so test it with `Graft`."
                    );
                }
                require!(
                    self.heard.contains(&(relay, number, parent)),
                    "news-reaches-all",
                    "{relay} never got news {number}, 10 s or more after the last crash. It \
                     should come from {parent}, its nearest ancestor that is up. A crashed parent \
                     sends no warning: notice that it does not answer, and graft higher up."
                );
            }
        }
        Ok(())
    }
}
