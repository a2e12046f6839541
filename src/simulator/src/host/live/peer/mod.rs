//! One of Sandtable's peers as an actix actor, on the real clock and real sockets.

mod post;
mod turns;

use std::cell::RefCell;
use std::net::SocketAddr;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::{self, Duration};

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, SpawnHandle, System};

use super::child::Supervisor;
use super::directory::Directory;
use super::disk_files::DiskFiles;
use super::pipe::Order;
use super::shaper::Shaper;
use super::sockets::{Bound, Sockets};
use super::timers::Timers;
use super::{Live, PeerReport};
use crate::actor::{Address, Fact, Instant, PeerId, Turn};
use crate::host::codec::Codec;
use crate::host::frame::{Body, Frame, Life};
use crate::input::InputError;
use crate::sim::process::{Input, Outbox, Process};
use crate::sim::{Detached, Engine};

const TICK: Duration = Duration::from_millis(20);
const LONGEST_GOODBYE: Duration = Duration::from_secs(1);

pub(super) struct Start {
    pub life: Life,
    pub contact: Option<(Life, SocketAddr)>,
    pub bound: Bound,
    pub lasting: Option<Duration>,
    pub disk: Option<PathBuf>,
}

type Hear = Box<dyn FnMut(Instant, PeerId, &Fact)>;

/// Who hears what the peer observes.
pub(super) enum Audience {
    Caller(Hear),
    Supervisor(Supervisor),
}

/// Runs a peer on this thread until it has left. A panic in it goes on to the caller.
pub(super) fn run(
    live: &Live,
    engine: &Engine,
    codec: &Codec,
    Start { life, contact, bound, lasting, disk }: Start,
    audience: Audience,
) -> Result<PeerReport, InputError> {
    let built = engine.detach(life.peer, life.incarnation);
    let Detached { birth, factory, mut turn, outbox, wire } =
        built.ok_or_else(|| InputError::new("the simulation has no peers"))?;
    let open = |folder: PathBuf| {
        DiskFiles::open(&folder, codec, turn.disk())
            .map_err(|error| InputError::new(error.to_string()).in_file(folder))
    };
    let disk_files = disk.map(open).transpose()?;
    let process = turn.lend_disk(birth.address(), || factory(&birth));
    let report = PeerReport::new(life.peer, life.incarnation, bound.address, live.run_id(engine));
    let ending = Rc::new(RefCell::new(None));
    let system = System::new();
    let started = system.block_on(async {
        let context = Context::<LivePeer>::new();
        let sockets = Sockets::open(bound, report.run, context.address().recipient())?;
        if let Audience::Supervisor(_) = audience {
            Supervisor::relay_orders(context.address().recipient());
        }
        let mut directory = Directory::default();
        contact.into_iter().for_each(|(life, address)| directory.learn(life, address));
        let now = time::Instant::now();
        let peer = LivePeer {
            live: live.clone(),
            codec: codec.clone(),
            process,
            turn,
            outbox,
            timers: Timers::default(),
            alarm: None,
            shaper: Shaper::new(wire, engine.seed(), life),
            send_alarm: None,
            disk_files,
            sockets,
            directory,
            last_heard: None,
            next_question: now,
            audience,
            life,
            born: now,
            lasting,
            left: None,
            report,
            ending: Rc::clone(&ending),
        };
        context.run(peer);
        Ok(())
    });
    let failed = |error| InputError::new(format!("cannot run a live peer: {error}"));
    started.and_then(|()| system.run()).map_err(failed)?;
    let ending = ending.take().ok_or_else(|| InputError::new("the actix system was stopped"))?;
    Ok(ending.unwrap_or_else(|panic| resume_unwind(panic)))
}

struct LivePeer {
    live: Live,
    codec: Codec,
    process: Box<dyn Process>,
    turn: Turn,
    outbox: Outbox,
    timers: Timers,
    /// What actix keeps for the earliest timer, and when that is due.
    alarm: Option<(SpawnHandle, u64)>,
    shaper: Shaper,
    /// Likewise, for the first frame that the shaper holds back.
    send_alarm: Option<(SpawnHandle, Instant)>,
    disk_files: Option<DiskFiles>,
    sockets: Sockets,
    directory: Directory,
    last_heard: Option<SocketAddr>,
    next_question: time::Instant,
    audience: Audience,
    life: Life,
    born: time::Instant,
    lasting: Option<Duration>,
    left: Option<time::Instant>,
    report: PeerReport,
    ending: Rc<RefCell<Option<std::thread::Result<PeerReport>>>>,
}

impl Actor for LivePeer {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        match &mut self.audience {
            Audience::Supervisor(supervisor) => supervisor.tell_figures(&self.report),
            Audience::Caller(_) => self.live.on_start.iter().for_each(|tell| tell(&self.report)),
        }
        self.ask_for_addresses();
        self.take(ctx, Input::Start);
        ctx.run_interval(TICK, Self::tick);
        if let Some(lasting) = self.lasting {
            ctx.run_later(lasting, Self::expire);
        }
    }

    fn stopped(&mut self, _: &mut Context<Self>) {
        if let Audience::Supervisor(supervisor) = &mut self.audience {
            supervisor.tell_figures(&self.report);
        }
        self.ending.borrow_mut().get_or_insert_with(|| Ok(self.report.clone()));
        System::current().stop();
    }
}

impl Handler<Order> for LivePeer {
    type Result = ();

    fn handle(&mut self, order: Order, ctx: &mut Context<Self>) {
        match order {
            Order::Addresses(listed) => {
                listed.into_iter().for_each(|(life, address)| self.directory.learn(life, address));
                self.send_parked();
            }
            Order::Inject(bytes) => {
                match (self.codec.decode)(&bytes, 0, &mut *self.outbox.messages) {
                    Ok(Frame { body: Body::Message(message), .. }) => {
                        self.deliver(ctx, Address::OUTSIDE, message)
                    }
                    _ => self.report.refused.garbage += 1,
                }
            }
            Order::Errand(name, bytes) => {
                let run = self.codec.errands.get(name.as_str()).copied();
                self.act(ctx, |process, turn, outbox| {
                    let done = run.zip(process.native());
                    let done = done.and_then(|(run, native)| run(&bytes, native, turn, outbox));
                    assert!(
                        done.is_some(),
                        "it cannot run a {name}; name it to `Portable::errand`"
                    );
                });
            }
            Order::LinkFaults(faults) => {
                self.shaper.set_link_faults(faults);
                self.send_due(ctx);
            }
            Order::Leave => self.leave(ctx),
        }
    }
}

impl LivePeer {
    fn leave(&mut self, ctx: &mut Context<Self>) {
        self.act(ctx, |process, turn, outbox| {
            process.handle(Input::Leave, turn, outbox);
            turn.disk().sync();
        });
        self.left.get_or_insert_with(time::Instant::now);
    }

    /// A busy machine may wake the peer late. What was due earlier still comes first.
    fn expire(&mut self, ctx: &mut Context<Self>) {
        self.send_due(ctx);
        ctx.address().do_send(Order::Leave);
    }

    fn tick(&mut self, ctx: &mut Context<Self>) {
        if let Audience::Supervisor(supervisor) = &mut self.audience {
            supervisor.tell_figures(&self.report);
        }
        self.send_parked();
        if self.directory.has_parked() && time::Instant::now() >= self.next_question {
            self.ask_for_addresses();
        }
        let is_flushed = self.sockets.is_flushed() && self.shaper.next_due().is_none();
        match self.left {
            Some(left) if is_flushed || left.elapsed() > LONGEST_GOODBYE => ctx.stop(),
            None if self.live.stop.load(Ordering::Relaxed) => self.leave(ctx),
            _ => {}
        }
    }
}
