//! Clients set their clocks by peer 0's, as Cristian (1989) did.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::notebook::{Notebook, gather};
use super::{ADMIT_DOUBT, PEERS, lateness, within};
use crate::actor::{Actor, Address, Ctx, Fact, Instant, PeerId};
use crate::check::{Chaos, Check, Monitor};
use crate::input::InputError;
use crate::scenario::{Keys, Kind, Play, ScenarioReport, Stage, Vocabulary};
use crate::sim::Sim;

const WITHIN_DOUBT: &str = "truth-is-within-doubt";
const PAUSE: Duration = Duration::from_millis(200);
/// What a client claims if it takes both ways to be equally long.
const TOKEN_DOUBT: Duration = Duration::from_millis(1);

/// The `[clocks]` table.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Clocks {
    /// How often each client asks.
    rounds: u32,
}

impl Default for Clocks {
    fn default() -> Self {
        Self { rounds: 5 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Note {
    /// With the time on the client's clock, which the server sends back.
    Ask(Instant),
    Tell {
        asked: Instant,
        time: Instant,
    },
}

/// What a client takes the time to be, and by how much it may be wrong.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Reading {
    time: Instant,
    doubt: Duration,
}

impl Reading {
    fn error_ms(&self, truth: Instant) -> f64 {
        (1e6 * (self.time.as_secs_f64() - truth.as_secs_f64())).round() / 1e3
    }
}

#[derive(Debug)]
struct Peer {
    server: Address,
    rounds_left: u32,
    answers_due: u32,
    /// The exchange with the shortest round trip: its length, its end, and the server's time in it.
    best: Option<(Duration, Instant, Instant)>,
}

impl Actor for Peer {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if self.rounds_left > 0 {
            ctx.set_timer((), PAUSE / 2);
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        let now = ctx.now();
        ctx.send(self.server, Note::Ask(now));
        self.rounds_left -= 1;
        if self.rounds_left > 0 {
            ctx.set_timer((), PAUSE);
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let now = ctx.now();
        match note {
            Note::Ask(asked) => ctx.send(from, Note::Tell { asked, time: now }),
            Note::Tell { asked, time } => {
                let this = (now - asked, now, time);
                let (trip, ended, time) = *self.best.insert(self.best.unwrap_or(this).min(this));
                let doubt = if ctx.keeps(ADMIT_DOUBT) { trip - trip / 2 } else { TOKEN_DOUBT };
                self.answers_due = self.answers_due.saturating_sub(1);
                ctx.observe(Reading { time: time + trip / 2 + (now - ended), doubt });
            }
        }
    }
}

struct WithinDoubt;

impl Monitor for WithinDoubt {
    fn invariants(&self) -> Vec<&str> {
        vec![WITHIN_DOUBT]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(reading @ &Reading { time, doubt }) = fact.get() else { return };
        let truth = check.now();
        check.judged(WITHIN_DOUBT, 1);
        if time.max(truth) - time.min(truth) > doubt {
            let (error, way) =
                (reading.error_ms(truth).abs(), if time > truth { "fast" } else { "slow" });
            let words =
                format!("{peer}'s clock is {error} ms {way}, but it claims to be within {doubt:?}");
            check.violation(WITHIN_DOUBT, words);
        }
    }
}

impl Kind for Clocks {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let clocks: Self = keys.table("clocks")?;
        within("peers", keys.peers(), 2..=*PEERS.end())?;
        within("clocks.rounds", clocks.rounds, 1..=1000).map(|()| clocks)
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("clocks.rounds", self.rounds)]
    }

    fn chaos(&self, _peers: u32) -> Chaos {
        lateness()
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let (mut sim, peers, rounds) = (Sim::new(stage.seed()), stage.peers(), self.rounds);
        sim.inspect::<Peer>().spawn_many(peers, move |birth| {
            let rounds = if birth.rank() == 0 { 0 } else { rounds };
            Peer {
                server: PeerId(0).address(),
                rounds_left: rounds,
                answers_due: rounds,
                best: None,
            }
        });
        sim.monitor(WithinDoubt).eventually("every-ask-is-answered", "1h", |view| {
            view.actors::<Peer>().all(|peer| peer.answers_due == 0)
        });
        let readings = gather::<Reading, _>(&mut sim);
        let play = Play::new(sim)
            .vocabulary(Vocabulary::default().message::<Note>().observation::<Reading>());
        let play =
            play.panel(|| Notebook::new(include_str!("pictures/clocks.js")).facts::<Reading>());
        stage.perform(play.measure(move |_sim, _report, metrics| {
            let readings = readings.take();
            let last = (1..peers).map(|peer| readings.iter().rfind(|it| it.1 == PeerId(peer)));
            let errors = last.clone().map(|it| it.map(|(at, _, it)| it.error_ms(*at)));
            let doubts = last.map(|it| it.map(|(.., it)| it.doubt.as_micros() as f64 / 1e3));
            metrics.insert("errors_ms".into(), errors.collect());
            metrics.insert("doubts_ms".into(), doubts.collect());
        }))
    }
}
