//! An actix actor whose behaviour each test gives as a closure.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use actix::clock::{Instant, sleep};
use actix::prelude::*;
use sandtable::host::{Mail, Site};
use sandtable::{PeerId, Report, Sim};

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[derive(Clone, Debug, Message)]
#[rtype(result = "()")]
pub struct Note(pub u32);

/// Answered with twice the number, after a sleep.
#[derive(Clone, Debug, Message)]
#[rtype(result = "u32")]
pub struct Double(pub u32, pub Duration);

#[derive(Clone, Debug, Message)]
#[rtype(result = "()")]
pub struct ReplyTo(pub Recipient<Note>);

/// Keeps the notes that it gets, each with the time since it started.
pub struct Keeper {
    started: Instant,
    pub notes: Vec<(u32, Duration)>,
}

impl Keeper {
    pub fn new(_: &mut Site) -> Self {
        Self { started: Instant::now(), notes: Vec::new() }
    }
}

impl Actor for Keeper {
    type Context = Context<Self>;
}

impl Handler<Note> for Keeper {
    type Result = ();

    fn handle(&mut self, Note(number): Note, _: &mut Context<Self>) {
        self.notes.push((number, self.started.elapsed()));
    }
}

impl Handler<Double> for Keeper {
    type Result = ResponseFuture<u32>;

    fn handle(&mut self, Double(number, wait): Double, _: &mut Context<Self>) -> Self::Result {
        Box::pin(async move {
            if !wait.is_zero() {
                sleep(wait).await;
            }
            number.checked_mul(2).expect("the double fits")
        })
    }
}

impl Handler<ReplyTo> for Keeper {
    type Result = ();

    fn handle(&mut self, ReplyTo(asker): ReplyTo, _: &mut Context<Self>) {
        asker.do_send(Note(99));
    }
}

pub type Script = Box<dyn FnOnce(&mut Context<Scripted>)>;

#[derive(Default)]
pub struct Scripted {
    pub on_start: Option<Script>,
    pub on_stop: Option<Script>,
}

impl Scripted {
    pub fn starting(script: impl FnOnce(&mut Context<Self>) + 'static) -> Self {
        Self { on_start: Some(Box::new(script)), on_stop: None }
    }

    pub fn running(future: impl Future<Output = ()> + 'static) -> Self {
        Self::starting(|ctx| _ = ctx.spawn(fut::wrap_future(future)))
    }
}

impl Actor for Scripted {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.on_start.take().into_iter().for_each(|script| script(ctx));
    }

    fn stopped(&mut self, ctx: &mut Context<Self>) {
        self.on_stop.take().into_iter().for_each(|script| script(ctx));
    }
}

pub const KEEPER: PeerId = PeerId(0);

/// A keeper as peer 0, and an actor as peer 1, 10 ms apart.
pub fn pair(build: impl Fn(&mut Site) -> Scripted + 'static) -> Sim<Mail> {
    let mut sim = Sim::new(1);
    sim.network().latency("10ms");
    sim.spawn_actix(Keeper::new);
    sim.spawn_actix(build);
    sim
}

pub fn notes(sim: &Sim<Mail>) -> Vec<(u32, Duration)> {
    sim.view().actor::<Keeper>(KEEPER).unwrap().notes.clone()
}

pub type Log<T> = Rc<RefCell<Vec<T>>>;

#[track_caller]
pub fn assert_panic(report: &Report, parts: &[&str]) {
    let message = &report.violation("no-panic").unwrap_or_else(|| panic!("{report}")).message;
    parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in {message:?}"));
}
