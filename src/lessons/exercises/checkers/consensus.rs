//! Exercise 17: a Raft server votes once a term, and only for a log as new as its own.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Sim, Trigger, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Complaint, Judge, Ruling, require};
use super::{Answer, Exam};

/// What the voter is told at each start.
pub struct Brief {
    /// The term of its log's last entry.
    pub last_term: u32,
    /// How many entries its log has.
    pub length: u32,
}

/// The messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From a candidate.
    AskVote {
        /// The term in which it would lead.
        term: u32,
        /// The term of its log's last entry.
        last_term: u32,
        /// How many entries its log has.
        length: u32,
    },
    /// The answer.
    Vote {
        /// Whether it has the vote.
        granted: bool,
    },
}

const VOTER: PeerId = PeerId(0);
/// The voter's last term and length. Each candidate's are within one of them.
const LOG: (u32, u32) = (2, 5);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (candidates, asks) = (sim.size("candidates", 1..=3), sim.size("asks", 1..=8));
    answer.spawn(sim, 1, |_| Brief { last_term: LOG.0, length: LOG.1 });
    sim.spawn_many(candidates, move |birth| {
        let mut rng = Rng::keyed(birth.seed(), "log", [birth.peer().0.into()]);
        let [last_term, length] = [LOG.0, LOG.1].map(|it| it - 1 + rng.below(3) as u32);
        Candidate { asks, term: LOG.0 + 2, last_term, length }
    });
    let (mut rng, ms) = (Rng::keyed(sim.seed(), "crashes", []), Duration::from_millis);
    for crash in 0..3 {
        let at = ms(150) * crash + rng.duration(ms(20)..ms(140));
        sim.fault(Fault::crash(VOTER).at(at).lasting(ms(5)));
    }
    // This one comes in the middle of a handler, just after the answer has left.
    let answer = Trigger::any_message().from(VOTER).nth(1 + rng.below(3) as u32);
    sim.fault(Fault::crash(VOTER).on(answer).lasting(ms(5)));
    sim.network().latency("5ms..30ms").fifo(true);
    Scrutineer::default().preside(sim, Duration::from_secs(2));
}

struct Candidate {
    asks: u32,
    term: u32,
    last_term: u32,
    length: u32,
}

#[derive(Debug, Serialize)]
struct Granted(bool);

impl Actor for Candidate {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer_between((), Duration::from_millis(1)..Duration::from_millis(120));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        let Self { term, last_term, length, .. } = *self;
        ctx.send(VOTER.address(), Note::AskVote { term, last_term, length });
        (self.asks, self.term) = (self.asks - 1, term + u32::from(ctx.rng().chance(0.6)));
        if self.asks > 0 {
            self.on_start(ctx);
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        if let Note::Vote { granted } = note {
            ctx.observe(Granted(granted));
        }
    }
}

#[derive(Default)]
struct Scrutineer {
    term: u32,
    vote: Option<Address>,
    /// For each candidate, the requests whose answers it has yet to get.
    open: BTreeMap<PeerId, VecDeque<Request>>,
}

/// A request, and what the voter should have known as it came.
struct Request {
    term: u32,
    log: (u32, u32),
    latest_term: u32,
    rival: Option<Address>,
}

impl Judge for Scrutineer {
    fn on_fact(&mut self, _now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(&Got { from, message: Note::AskVote { term, last_term, length } }) = fact.get()
        {
            self.vote.take_if(|_| term > self.term);
            self.term = self.term.max(term);
            let (log, rival) = ((last_term, length), self.vote.filter(|&it| it != from));
            if term == self.term && log >= LOG {
                self.vote.get_or_insert(from);
            }
            let request = Request { term, log, latest_term: self.term, rival };
            self.open.entry(PeerId::at(from)).or_default().push_back(request);
        }
        let Some(&Granted(granted)) = fact.get() else { return Ok(()) };
        let Some(Request { term, log, latest_term, rival }) =
            self.open.entry(peer).or_default().pop_front()
        else {
            return Err(Complaint("answered-once", format!("{peer} got an answer too many.")));
        };
        require!(
            !granted || log >= LOG,
            "log-is-new-enough",
            "{peer} got the vote with a log of {} entries that ends in term {}. Yours has {}, and \
             ends in term {}. Compare the last terms before the lengths.",
            log.1,
            log.0,
            LOG.1,
            LOG.0
        );
        require!(
            !granted || term == latest_term,
            "no-old-terms",
            "{peer} got the vote in term {term}, after you had heard of term {latest_term}. Note \
             the term even when you refuse, and sync it to the disk before you answer."
        );
        require!(
            !granted || rival.is_none(),
            "one-vote-a-term",
            "{peer} got the vote in term {term}, and so did another. Sync the vote to the disk before you send it."
        );
        require!(
            granted || log < LOG || term < latest_term || rival.is_some(),
            "votes-when-it-may",
            "{peer} was refused in term {term} for no reason. A new term frees the vote, and the \
             candidate that has it may ask again."
        );
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for (peer, open) in &self.open {
            require!(
                open.is_empty(),
                "answered-once",
                "{peer} got no answer. A refusal is one too."
            );
        }
        Ok(())
    }
}
