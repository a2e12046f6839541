//! A peer's process, as its supervisor holds it. Dropped, it is killed.

use std::io::{self, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};

use super::PeerReport;
use super::child::Assignment;
use super::pipe::{self, News, Notice, Order};
use crate::host::frame::Life;

/// Beyond this many unread notices, a peer waits for the checkers.
const MOST_NOTICES: usize = 1024;

pub(super) struct Process {
    pub life: Life,
    child: Child,
    pub notices: Receiver<Notice>,
    /// The earliest notice that has been read and not passed on.
    pub next: Option<News>,
    /// The stamp of that notice, or of the last: nothing earlier can come.
    pub stamp: u64,
    pub figures: Option<PeerReport>,
    pub is_dismissed: bool,
    /// For how long the supervisor has waited on it in vain.
    pub unheard_for: Duration,
}

impl Process {
    pub fn start(mut command: Command, assignment: Assignment, stamp: u64) -> io::Result<Self> {
        assignment.write(&mut command);
        // Ctrl-C is for the supervisor alone, which must tell it from a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            std::os::windows::process::CommandExt::creation_flags(
                &mut command,
                CREATE_NEW_PROCESS_GROUP,
            );
        }
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (tell, notices) = bounded(MOST_NOTICES);
        let life = assignment.life;
        let mut process = Self {
            life,
            child,
            notices,
            next: None,
            stamp,
            figures: None,
            is_dismissed: false,
            unheard_for: Duration::ZERO,
        };
        let mut stdout = BufReader::new(process.child.stdout.take().expect("it was piped"));
        std::thread::Builder::new().spawn(move || {
            let mut notices = std::iter::from_fn(|| pipe::read(&mut stdout, io::stderr()));
            notices.try_for_each(|notice| tell.send(notice)).ok()
        })?;
        Ok(process)
    }

    /// A process that cannot be written to has ended, which its own pipe will show.
    pub fn order(&mut self, order: &Order) {
        self.child.stdin.iter_mut().for_each(|stdin| _ = pipe::write(stdin, order));
    }

    pub fn kill(&mut self) {
        let _has_ended = self.child.kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.wait();
    }
}
