//! Exercise 10: a dispatcher gets jobs done in time, with one worker slow and one dead.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Fault, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What the dispatcher is told at its start.
pub struct Brief {
    /// One of them may be 50 times slower than the rest, and one may crash.
    pub workers: Vec<Address>,
    /// How many jobs there are. They count from 0.
    pub jobs: u32,
}

/// The messages. None is lost, and each takes at most 10 ms.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// To a worker, which does its jobs one at a time, in order. A sound worker needs 100 ms.
    Do(u32),
    /// From a worker: it has done this job.
    Done(u32),
}

/// Observe this, once for each job, when a worker has done it.
#[derive(Debug, Serialize)]
pub struct Collected(pub u32);

const JOB: Duration = Duration::from_millis(100);
const ROUND_TRIP: Duration = Duration::from_millis(20);
const SLACK: Duration = Duration::from_secs(1);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (workers, jobs) = (sim.size("workers", 3..=7), sim.size("jobs", 1..=60));
    let group = sim.spawn_many(workers, |_| Worker { taken: 0 });
    answer.spawn(sim, 1, move |_| Brief { workers: group.iter().collect(), jobs });
    let mut rng = Rng::keyed(sim.seed(), "stragglers", []);
    let mut troubled = Vec::from_iter(0..workers);
    rng.shuffle(&mut troubled);
    sim.fault(Fault::slow(troubled[0], 50.0));
    sim.fault(Fault::crash(troubled[1]).at(rng.duration(Duration::ZERO..5 * JOB)));
    sim.network().latency("5ms..10ms");
    // What the sound workers alone would need, with a round trip for each job.
    let limit = (JOB + ROUND_TRIP) * jobs.div_ceil(workers - 2) + SLACK;
    let jobs = (0..jobs).map(|job| (job, Progress::default())).collect();
    InTime { limit, jobs }.preside(sim, limit + 50 * JOB);
}

struct Worker {
    taken: u32,
}

#[derive(Debug, Serialize)]
struct Queued(u32);

impl Actor for Worker {
    type Message = Note;
    /// A serial number, so that a job given twice is done twice; the job; and who wants it.
    type Timer = (u32, u32, Address);

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        if let Note::Do(job) = note {
            self.taken += 1;
            ctx.observe(Queued(job));
            ctx.work((self.taken, job, from), JOB);
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (_, job, dispatcher): Self::Timer) {
        ctx.send(dispatcher, Note::Done(job));
    }
}

#[derive(Default)]
struct Progress {
    queued_at: Vec<u32>,
    is_done: bool,
    collected: Option<Instant>,
}

struct InTime {
    limit: Duration,
    jobs: BTreeMap<u32, Progress>,
}

impl Judge for InTime {
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(job) = fact.get().and_then(|Queued(job)| self.jobs.get_mut(job)) {
            job.queued_at.push(peer.0);
        }
        if let Some(&Got { from, message: Note::Done(job) }) = fact.get()
            && let Some(job) = self.jobs.get_mut(&job).filter(|_| from != peer.address())
        {
            job.is_done = true;
        }
        let Some(&Collected(number)) = fact.get() else { return Ok(()) };
        let job = self.jobs.get_mut(&number).filter(|job| job.is_done);
        let earlier = job.map(|job| job.collected.replace(now));
        require!(
            earlier.is_some(),
            "done-before-collected",
            "job {number} was collected, but it is no job that a worker has reported done."
        );
        require!(
            earlier == Some(None),
            "collected-once",
            "job {number} was collected twice. A job that you gave to two workers can be done by \
             both: take the first result only."
        );
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for (number, Progress { queued_at, collected, .. }) in &self.jobs {
            let hint = match queued_at.as_slice() {
                [] => "It reached no live worker: give a job again if no result comes.".to_owned(),
                [only] => format!(
                    "Only peer {only} had it. Give a worker one job at a time, and let an idle \
                     worker repeat a job that is still out."
                ),
                many => {
                    format!("The peers {many:?} had it. Repeat jobs only when workers are idle.")
                }
            };
            require!(
                collected.is_some_and(|at| at <= Instant::ZERO + self.limit),
                "done-in-time",
                "job {number} was not collected within {:?}. {hint}",
                self.limit
            );
        }
        Ok(())
    }
}
