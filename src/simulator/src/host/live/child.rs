//! A peer's process, and its side of the pipes to the supervisor that started it.

use std::io::{self, stdin, stdout};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::{Command, exit};
use std::time::{Duration, Instant, SystemTime};

use actix::Recipient;

use super::peer::{self, Audience, Start};
use super::pipe::{self, News, Notice, Order};
use super::sockets::Bound;
use super::{Live, PeerReport, Place};
use crate::actor::{Fact, PeerId, nanos};
use crate::host::codec::Codec;
use crate::host::frame::Life;
use crate::sim::{Engine, panics};

const VARIABLE: &str = "SANDTABLE_LIVE_PEER";
const DISK_VARIABLE: &str = "SANDTABLE_LIVE_DISK";

/// Which peer a process is to be.
#[derive(Clone)]
pub(super) struct Assignment {
    pub life: Life,
    /// When the run began.
    pub epoch: SystemTime,
    pub disk: PathBuf,
}

impl Assignment {
    pub fn write(&self, command: &mut Command) {
        let Life { peer, incarnation } = self.life;
        let epoch = nanos(self.epoch.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default());
        command.env(VARIABLE, format!("{} {incarnation} {epoch}", peer.0));
        command.env(DISK_VARIABLE, &self.disk);
    }

    pub fn read() -> Option<Self> {
        let text = std::env::var(VARIABLE).ok()?;
        let [peer, incarnation, epoch] = Vec::from_iter(text.split(' ')).try_into().ok()?;
        Some(Self {
            life: Life { peer: PeerId(peer.parse().ok()?), incarnation: incarnation.parse().ok()? },
            epoch: SystemTime::UNIX_EPOCH + Duration::from_nanos(epoch.parse().ok()?),
            disk: std::env::var_os(DISK_VARIABLE)?.into(),
        })
    }
}

/// Is a peer until told to leave, and then ends the process.
pub(super) fn serve(live: &Live, engine: &Engine, codec: &Codec, assignment: Assignment) -> ! {
    std::thread::spawn(|| {
        while pipe::write(stdout().lock(), &Notice { stamp: 0, news: News::Pulse }).is_ok() {
            std::thread::sleep(Duration::from_millis(500));
        }
    });
    let served = catch_unwind(AssertUnwindSafe(|| {
        let bound = Bound::to(Place::default().listen)?;
        let disk = Some(assignment.disk.clone());
        let start = Start { life: assignment.life, contact: None, bound, lasting: None, disk };
        peer::run(live, engine, codec, start, Audience::Supervisor(Supervisor::new(&assignment)))
    }));
    let failure = match served {
        Ok(Ok(_)) => exit(0),
        Ok(Err(error)) => format!("could not start: {error}"),
        Err(panic) => format!("panicked: {}", panics::text(&*panic)),
    };
    Supervisor::new(&assignment).tell(News::Failure(failure));
    exit(1)
}

/// Stamps are the machine's time, pushed on where need be so that a cause is before its effects.
pub(super) struct Supervisor {
    born: (Instant, Duration),
    latest: u64,
}

impl Supervisor {
    fn new(assignment: &Assignment) -> Self {
        Self { born: (Instant::now(), assignment.epoch.elapsed().unwrap_or_default()), latest: 0 }
    }

    /// Passes on the supervisor's orders. Without a supervisor, however it ended, no peer runs on.
    pub fn relay_orders(peer: Recipient<Order>) {
        std::thread::spawn(move || {
            while let Some(order) = pipe::read(&mut stdin().lock(), io::sink()) {
                peer.do_send(order);
            }
            exit(1)
        });
    }

    /// The time since the run began.
    pub fn clock(&self) -> Duration {
        self.born.0.elapsed() + self.born.1
    }

    pub fn stamp(&mut self) -> u64 {
        self.latest = nanos(self.clock()).max(self.latest + 1);
        self.latest
    }

    /// A stamp that is far ahead comes from no peer of this run.
    pub fn come_after(&mut self, stamp: u64) {
        let soon = nanos(self.clock() + Duration::from_secs(1));
        self.latest = self.latest.max(stamp.min(soon));
    }

    pub fn tell_figures(&mut self, report: &PeerReport) {
        self.tell(News::Figures(Box::new(report.clone())));
    }

    pub fn tell_facts<'a>(&mut self, facts: impl Iterator<Item = &'a Fact>) {
        let encoded = |fact: &Fact| match postcard::to_allocvec(fact) {
            Ok(bytes) => (fact.name().to_owned(), bytes),
            Err(error) => panic!("a {} could not be serialized: {error}", fact.name()),
        };
        let facts = Vec::from_iter(facts.map(encoded));
        if !facts.is_empty() {
            self.tell(News::Facts(facts));
        }
    }

    pub fn tell(&mut self, news: News) {
        if pipe::write(stdout().lock(), &Notice { stamp: self.stamp(), news }).is_err() {
            exit(1);
        }
    }
}
