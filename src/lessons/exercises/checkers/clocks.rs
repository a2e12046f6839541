//! Exercise 12: a client knows between which bounds the server's time is.

use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Complaint, Judge, Ruling, require};
use super::{Answer, Exam};

/// What the client is told at its start.
pub struct Brief {
    /// The peer that has the time.
    pub server: Address,
}

/// The messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// To the server, with the time on the client's clock.
    Ask(Instant),
    /// The server's answer, which it sends at once.
    Tell {
        /// As in `Ask`.
        asked: Instant,
        /// The time on the server's clock.
        time: Instant,
    },
    /// From the user: observe `Between` now.
    WhatTime,
}

/// The earliest and the latest that the server's clock can show just now.
#[derive(Debug, Serialize)]
pub struct Between(pub Instant, pub Instant);

const CLIENT: PeerId = PeerId(0);
const SERVER: PeerId = PeerId(1);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let questions = sim.size("questions", 1..=8);
    let mut rng = Rng::keyed(sim.seed(), "clocks", []);
    let ahead = rng.duration(Duration::from_secs(60)..Duration::from_secs(3600));
    answer.spawn(sim, 1, |_| Brief { server: SERVER.address() });
    sim.spawn(move |_| Server { ahead });
    let slow = if rng.chance(0.5) { [CLIENT, SERVER] } else { [SERVER, CLIENT] };
    sim.network().latency("1ms..20ms").loss(0.05).duplicate(0.1);
    sim.network().link(slow[0], slow[1]).latency("20ms..300ms");
    for question in 0..questions {
        let at = Duration::from_millis(5000 + 330 * u64::from(question));
        sim.at(at, |sim| sim.inject(CLIENT, Note::WhatTime));
    }
    Watch { ahead, shortest: Duration::MAX, unanswered: None }.preside(sim, Duration::from_secs(8));
}

struct Server {
    ahead: Duration,
}

#[derive(Debug, Serialize)]
struct Asked(Instant);

impl Actor for Server {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        if let Note::Ask(asked) = note {
            ctx.observe(Asked(asked));
            let time = ctx.now() + self.ahead;
            ctx.send(from, Note::Tell { asked, time });
        }
    }
}

struct Watch {
    ahead: Duration,
    shortest: Duration,
    /// When the first question came that has no answer yet.
    unanswered: Option<Instant>,
}

impl Judge for Watch {
    fn on_fact(&mut self, now: Instant, _peer: PeerId, fact: &Fact) -> Ruling {
        match fact.get::<Got<Note>>().map(|got| got.message) {
            Some(Note::Tell { asked, .. }) => self.shortest = self.shortest.min(now - asked),
            Some(Note::WhatTime) => _ = self.unanswered.get_or_insert(now),
            _ => {}
        }
        if let Some(&Asked(asked)) = fact.get() {
            require!(
                asked <= now && now - asked <= Duration::from_millis(300),
                "asked-is-now",
                "An `Ask` has the time {asked}, at which it cannot have been sent."
            );
        }
        let Some(&Between(earliest, latest)) = fact.get() else { return Ok(()) };
        let truth = now + self.ahead;
        require!(
            earliest <= truth && truth <= latest,
            "truth-is-inside",
            "The server's clock shows {truth}, which is not from {earliest} to {latest}. It was \
             read at some moment between the question and the answer, and you cannot know which."
        );
        // An answer that nobody has told the time must not pass by being vague.
        let allowed = self.shortest.min(Duration::from_secs(1));
        require!(
            latest - earliest <= allowed,
            "as-narrow-as-possible",
            "The interval is {:?} wide, but {allowed:?} is enough. Keep the best exchange, which \
             is the one with the shortest round trip.",
            latest - earliest
        );
        self.unanswered.take_if(|asked| *asked == now);
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        let Some(asked) = self.unanswered else { return Ok(()) };
        Err(Complaint(
            "answered-at-once",
            format!("The user asked at {asked}, and got no answer then."),
        ))
    }
}
