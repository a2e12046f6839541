//! Keeps a process for each peer, and feeds the kernel their observations in causal order.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::{self, Duration, SystemTime};

use crossbeam_channel::RecvTimeoutError;
use serde::Serialize;
use tempfile::TempDir;

use super::child::Assignment;
use super::pipe::{News, Notice, Order};
use super::process::Process;
use super::{Live, PeerReport};
use crate::actor::{Fact, Instant, PeerId, nanos};
use crate::host::codec::Codec;
use crate::host::frame::Life;
use crate::net::LinkFault;
use crate::sim::{OutsideClock, OutsideEvent};

pub(super) const MOST_PROCESSES: usize = 256;
/// A peer speaks fifty times a second, so one that is silent for this long is stuck.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// A process that gives not even its pulse for so long is not running.
const FROZEN: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Cluster {
    live: Live,
    pub codec: Codec,
    /// When the run began, on the clock that processes share and on this one's own.
    epoch: SystemTime,
    began: time::Instant,
    processes: Vec<Process>,
    finished: Vec<PeerReport>,
    troubles: Vec<OutsideEvent>,
    link_faults: Vec<LinkFault>,
    /// After `processes`, so that it is removed once they have ended.
    disks: TempDir,
    /// A wiped peer gets a new folder, since its last life may still be writing to the old one.
    wipes: BTreeMap<PeerId, u32>,
}

/// Something that ends a live run, and that no peer observed.
#[derive(Debug, Serialize)]
pub(super) enum Trouble {
    Interrupted,
    Failed(String),
}

fn trouble(peer: PeerId, trouble: Trouble) -> OutsideEvent {
    OutsideEvent::Observed(peer, Fact::new(trouble))
}

impl Cluster {
    pub fn new(live: &Live, codec: &Codec) -> io::Result<Self> {
        Ok(Self {
            live: live.clone(),
            codec: codec.clone(),
            epoch: SystemTime::now(),
            began: time::Instant::now(),
            processes: Vec::new(),
            finished: Vec::new(),
            troubles: Vec::new(),
            link_faults: Vec::new(),
            disks: TempDir::with_prefix("sandtable-disks-")?,
            wipes: BTreeMap::new(),
        })
    }

    /// Ends every process, and gives the last figures of all that have run.
    pub fn shut_down(&mut self) -> Vec<PeerReport> {
        let running = self.processes.drain(..).filter_map(|mut process| process.figures.take());
        running.chain(self.finished.drain(..)).collect()
    }

    pub fn start(&mut self, life: Life) {
        match self.spawn(life) {
            Ok(process) => self.processes.push(process),
            Err(error) => self
                .troubles
                .push(trouble(life.peer, Trouble::Failed(format!("could not start: {error}")))),
        }
    }

    fn spawn(&self, life: Life) -> io::Result<Process> {
        if self.processes.len() >= 2 * MOST_PROCESSES {
            return Err(io::Error::other("too many processes are running"));
        }
        let command = match &self.live.command {
            Some(command) => command(),
            None => {
                let mut command = Command::new(std::env::current_exe()?);
                command.args(std::env::args_os().skip(1));
                command
            }
        };
        let wipes = self.wipes.get(&life.peer).unwrap_or(&0);
        let disk = self.disks.path().join(format!("{}-{wipes}", life.peer.0));
        let assignment = Assignment { life, epoch: self.epoch, disk };
        let mut process = Process::start(command, assignment, nanos(self.began.elapsed()))?;
        process.order(&Order::LinkFaults(self.link_faults.clone()));
        Ok(process)
    }

    fn process(&mut self, life: Life) -> Option<&mut Process> {
        self.processes.iter_mut().find(|process| process.life == life)
    }

    pub fn order(&mut self, life: Life, order: &Order) {
        self.process(life).into_iter().for_each(|process| process.order(order));
    }

    /// Kills a process, unless it is leaving by itself. What it observed until then is still heard.
    pub fn dismiss(&mut self, life: Life, is_leaving: bool) {
        if let Some(process) = self.process(life) {
            process.is_dismissed = true;
            if !is_leaving {
                process.kill();
            }
        }
    }

    /// Tells a process that has begun to listen of all others, and them of it.
    fn introduce(&mut self, newcomer: Life, figures: &PeerReport) {
        self.live.on_start.iter().for_each(|tell| tell(figures));
        let all = self
            .processes
            .iter()
            .filter_map(|process| Some((process.life, process.figures.as_ref()?.address)));
        let all = Order::Addresses(all.collect());
        let one = Order::Addresses(vec![(newcomer, figures.address)]);
        for process in &mut self.processes {
            process.order(if process.life == newcomer { &all } else { &one });
        }
    }

    /// Reads a notice from a process that has none waiting, or finds that it has ended.
    fn listen(&mut self, index: usize, events: &mut Vec<OutsideEvent>) {
        let process = &mut self.processes[index];
        let silence = self.began.elapsed().saturating_sub(Duration::from_nanos(process.stamp));
        let ending = match process.notices.recv_timeout(POLL) {
            Ok(Notice { news: News::Pulse, .. }) if silence >= LONGEST_SILENCE => {
                Some("stopped answering")
            }
            Ok(Notice { stamp, news }) => {
                process.unheard_for = Duration::ZERO;
                process.stamp = process.stamp.max(stamp);
                match news {
                    News::Figures(figures) if process.figures.is_none() => {
                        let life = process.life;
                        self.introduce(life, &figures);
                        self.processes[index].figures = Some(*figures);
                    }
                    News::Figures(figures) => process.figures = Some(*figures),
                    News::Pulse => {}
                    news => process.next = Some(news),
                }
                return;
            }
            // To the others, a process that has been stopped is as good as crashed.
            Err(RecvTimeoutError::Timeout) if process.figures.is_some() => {
                process.unheard_for += POLL;
                if process.unheard_for < FROZEN {
                    return;
                }
                None
            }
            Err(RecvTimeoutError::Timeout) if silence < LONGEST_SILENCE => return,
            Err(RecvTimeoutError::Timeout) => Some("stopped answering"),
            Err(RecvTimeoutError::Disconnected) => {
                process.figures.is_none().then_some("ended before it began to listen")
            }
        };
        let mut process = self.processes.remove(index);
        self.finished.extend(process.figures.take());
        if !process.is_dismissed {
            let failed = |how: &str| trouble(process.life.peer, Trouble::Failed(how.to_owned()));
            events.push(ending.map_or(OutsideEvent::Died(process.life.peer), failed));
        }
    }

    fn pass_on(&self, peer: PeerId, news: News, events: &mut Vec<OutsideEvent>) {
        match news {
            News::Facts(facts) => events.extend(facts.into_iter().map(|(name, bytes)| {
                match self.codec.facts.get(name.as_str()).and_then(|read| read(&bytes)) {
                    Some(fact) => OutsideEvent::Observed(peer, fact),
                    None => trouble(peer, Trouble::Failed(format!("sent an unreadable {name}"))),
                }
            })),
            News::Hits(hits) => events.extend(hits.into_iter().map(OutsideEvent::Hit)),
            News::Failure(how) => events.push(trouble(peer, Trouble::Failed(how))),
            News::Figures(_) | News::Pulse => {}
        }
    }

    /// Merges the processes' notices: the earliest is passed on once no earlier one can come.
    fn advance(&mut self, until: Instant, events: &mut Vec<OutsideEvent>) -> Instant {
        loop {
            let earliest =
                (0..self.processes.len()).min_by_key(|&index| self.processes[index].stamp);
            let present = nanos(self.began.elapsed());
            let reached = Instant(earliest.map_or(present, |index| self.processes[index].stamp));
            events.append(&mut self.troubles);
            if self.live.stop.load(Ordering::Relaxed) {
                events.push(trouble(PeerId(0), Trouble::Interrupted));
            }
            if reached > until || !events.is_empty() {
                return reached.min(until);
            }
            let Some(index) = earliest else {
                std::thread::sleep(POLL.min(until - reached));
                continue;
            };
            match self.processes[index].next.take() {
                Some(news) => self.pass_on(self.processes[index].life.peer, news, events),
                None => self.listen(index, events),
            }
            if !events.is_empty() {
                return reached;
            }
        }
    }
}

pub(super) struct WallClock(pub Rc<RefCell<Cluster>>);

impl OutsideClock for WallClock {
    fn advance(
        &mut self,
        until: Instant,
        _: crate::sim::Clocks,
        events: &mut Vec<OutsideEvent>,
    ) -> Instant {
        self.0.borrow_mut().advance(until, events)
    }

    fn set_link_faults(&mut self, faults: &[LinkFault]) {
        let cluster = &mut *self.0.borrow_mut();
        cluster.link_faults = faults.to_vec();
        let order = Order::LinkFaults(faults.to_vec());
        cluster.processes.iter_mut().for_each(|process| process.order(&order));
    }

    fn wipe(&mut self, peer: PeerId) {
        *self.0.borrow_mut().wipes.entry(peer).or_default() += 1;
    }
}
