//! Runs a simulation's peers as actix actors, on the real clock and real sockets.

#![expect(clippy::disallowed_methods, reason = "live peers read the real clock")]

mod child;
mod cluster;
mod directory;
mod disk_files;
mod knock;
mod peer;
mod pipe;
mod process;
mod report;
mod shaper;
mod sockets;
mod stand_in;
mod supervise;
mod timers;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use report::{LiveReport, PeerReport, Refusals};
pub(super) use stand_in::StandIn;

use super::Portable;
use super::codec::Codec;
use crate::actor::{Digest, Fact, Instant, Message, PeerId};
use crate::input::{InputError, IntoDuration};
use crate::sim::{Engine, Sim};

type Tell = Rc<dyn Fn(&PeerReport)>;

/// How to run a simulation's peers for real. It is for trusted networks: nothing is authenticated.
///
/// [`run`](Self::run) starts a process for each peer and judges them all.
/// [`run_peer`](Self::run_peer) is one peer:
///
/// ```
/// # use std::sync::{Arc, atomic::AtomicBool};
/// # use sandtable::host::{Live, Place, Portable};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
///
/// // A handler of Ctrl-C would set this flag. Here the peer leaves at once.
/// let stop = Arc::new(AtomicBool::new(true));
/// let live = Live::new().label("countdown 1.0").pace(1.0).stop_on(stop);
/// let live = live.on_start(|peer| println!("listening on {}", peer.address));
///
/// let figures = live.run_peer(&sim, &Portable::new(), &Place::default(), |at, peer, fact| {
///     println!("{at}: {peer} observed {fact:?}");
/// })?;
/// assert_eq!(figures.peer.0, 0);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Live {
    label: String,
    pace: f64,
    stop: Arc<AtomicBool>,
    command: Option<Rc<dyn Fn() -> Command>>,
    on_start: Option<Tell>,
}

impl Live {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the set-up. Peers take frames only from peers with the same label and seed.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// How long [background work](crate::Context::work) takes, as a share of the compute that it
    /// names. By default it is 0: the handler that began the work has really done it.
    pub fn pace(self, pace: f64) -> Self {
        Self { pace, ..self }
    }

    /// Ends the run, or has the one peer leave, once this flag is set.
    pub fn stop_on(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// How [`run`](Self::run) starts a peer's process, which must come to the same call with the
    /// same set-up. By default it is this program, with the same arguments.
    ///
    /// ```no_run
    /// # use sandtable_sim as sandtable;
    /// # use std::process::Command;
    /// # use sandtable::host::{Live, Portable};
    /// # let mut sim = sandtable::Sim::<u32>::new(1);
    /// // In a test, each process must run that test alone.
    /// let live = Live::new().command(|| {
    ///     let mut command = Command::new(std::env::current_exe().unwrap());
    ///     command.args(["--exact", "the_name_of_this_test", "--nocapture"]);
    ///     command
    /// });
    /// live.run(sim.stop_at("1s"), &Portable::new())?.report.assert_pass();
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn command(self, command: impl Fn() -> Command + 'static) -> Self {
        Self { command: Some(Rc::new(command)), ..self }
    }

    /// Calls `tell` as each peer starts to listen.
    pub fn on_start(self, tell: impl Fn(&PeerReport) + 'static) -> Self {
        Self { on_start: Some(Rc::new(tell)), ..self }
    }

    /// Whether this process is a peer that [`run`](Self::run) started.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// // Ask before printing what only the supervisor should.
    /// assert!(!sandtable::host::Live::is_peer_process());
    /// ```
    pub fn is_peer_process() -> bool {
        child::Assignment::read().is_some()
    }

    /// Runs each peer of a simulation that has been set up in a process of its own, on loopback.
    ///
    /// The simulation's network delays and loses their frames, its faults start, kill and cut off
    /// the processes, and its monitors judge what they observe.
    /// No process outlives the call. In a peer's process, the call does not return.
    ///
    /// ```no_run
    /// # use sandtable::{Fault, host::{Live, Portable}};
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// sim.invariant("small", |_, &it: &u32| if it < 10 { Ok(()) } else { Err("big".into()) });
    /// sim.fault(Fault::crash(2).at("1s")).stop_at("2s").inject(0, 9);
    /// Live::new().run(&mut sim, &Portable::new().fact::<u32>())?.report.assert_pass();
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn run<M: Message>(
        &self,
        sim: &mut Sim<M>,
        portable: &Portable<M>,
    ) -> Result<LiveReport, InputError> {
        self.validate()?;
        match child::Assignment::read() {
            Some(assignment) => child::serve(self, &sim.engine, &portable.codec, assignment),
            None => supervise::run(self, sim, &portable.codec),
        }
    }

    /// Runs one peer of a simulation that has been set up, on this thread, until it is stopped.
    ///
    /// No fault strikes and no monitor judges; `hear` gets all that the peer observes.
    pub fn run_peer<M: Message>(
        &self,
        sim: &Sim<M>,
        portable: &Portable<M>,
        place: &Place,
        hear: impl FnMut(Instant, PeerId, &Fact) + 'static,
    ) -> Result<PeerReport, InputError> {
        self.join(&sim.engine, &portable.codec, place, peer::Audience::Caller(Box::new(hear)))
    }

    fn join(
        &self,
        engine: &Engine,
        codec: &Codec,
        place: &Place,
        audience: peer::Audience,
    ) -> Result<PeerReport, InputError> {
        self.validate()?;
        let run = self.run_id(engine);
        let bound = sockets::Bound::to(place.listen)?;
        let (life, contact) = knock::admission(&bound, place, run, &self.stop)?;
        let start =
            peer::Start { life, contact, bound, lasting: place.lasting, disk: place.disk.clone() };
        peer::run(self, engine, codec, start, audience)
    }

    fn validate(&self) -> Result<(), InputError> {
        let is_sane = (0.0..=1e6).contains(&self.pace);
        is_sane.then_some(()).ok_or_else(|| InputError::at_key("pace", "must be from 0 to 1000000"))
    }

    fn run_id(&self, engine: &Engine) -> u64 {
        Digest::of(&(&self.label, engine.seed())).hash()
    }
}

/// Where one live peer listens, and how it finds the others.
///
/// ```no_run
/// # use sandtable::host::{Live, Place, Portable};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let place = Place::default().listen("127.0.0.1:7002".parse()?);
/// let place = place.join("127.0.0.1:7000".parse()?).peer(2).lasting("1m");
/// let figures = Live::new().run_peer(&sim, &Portable::new(), &place, |_, _, _| {})?;
/// assert_eq!((figures.peer.0, figures.address.port()), (2, 7002));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Place {
    listen: SocketAddr,
    join: Option<SocketAddr>,
    peer: Option<PeerId>,
    lasting: Option<Duration>,
    disk: Option<PathBuf>,
}

impl Default for Place {
    /// Peer 0, on any free port of loopback.
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            join: None,
            peer: None,
            lasting: None,
            disk: None,
        }
    }
}

impl Place {
    /// The address to listen on, for both UDP and TCP.
    pub fn listen(self, listen: SocketAddr) -> Self {
        Self { listen, ..self }
    }

    /// Joins through any running peer, and takes the next number from peer 0.
    pub fn join(self, contact: SocketAddr) -> Self {
        Self { join: Some(contact), ..self }
    }

    /// Takes this number, in place of whoever had it.
    pub fn peer(self, peer: impl Into<PeerId>) -> Self {
        Self { peer: Some(peer.into()), ..self }
    }

    /// Keeps its disk in this folder, where it finds what an earlier life synced. With none, it
    /// starts with an empty disk.
    pub fn disk(self, folder: impl Into<PathBuf>) -> Self {
        Self { disk: Some(folder.into()), ..self }
    }

    /// Leaves after this long.
    #[track_caller]
    pub fn lasting(self, time: impl IntoDuration) -> Self {
        Self { lasting: Some(time.into_duration()), ..self }
    }
}
