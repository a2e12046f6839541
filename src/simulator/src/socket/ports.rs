//! The ports of one protocol, and what waits at each.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};

const FIRST_EPHEMERAL: u16 = 32_768;

pub(super) struct Port<T> {
    pub waiting: VecDeque<T>,
    pub reach: Reach,
}

/// Whom a port hears.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Anyone,
    /// As on a loopback address.
    Itself,
    /// It is only the near end of a connection.
    Nobody,
}

pub(super) struct Ports<T> {
    bound: BTreeMap<u16, Port<T>>,
    next: u16,
}

impl<T> Ports<T> {
    /// Each life begins at other ports, as a restarted program's would be.
    pub fn new(life: u32) -> Self {
        Self { bound: BTreeMap::new(), next: (life as u16).wrapping_mul(1009) }
    }

    /// Port 0 stands for any that is free.
    pub fn bind(&mut self, mut port: u16, reach: Reach) -> io::Result<u16> {
        if port == 0 {
            let mut candidates =
                (0..FIRST_EPHEMERAL).map(|it| self.next.wrapping_add(it) | FIRST_EPHEMERAL);
            port = candidates
                .find(|it| !self.bound.contains_key(it))
                .ok_or(ErrorKind::AddrNotAvailable)?;
            self.next = port.wrapping_add(1);
        } else if self.bound.contains_key(&port) {
            return Err(ErrorKind::AddrInUse.into());
        }
        self.bound.insert(port, Port { waiting: VecDeque::new(), reach });
        Ok(port)
    }

    pub fn unbind(&mut self, port: u16) -> VecDeque<T> {
        self.bound.remove(&port).map(|it| it.waiting).unwrap_or_default()
    }

    /// A port's queue, if it hears the sender.
    pub fn open_to(&mut self, port: u16, is_own: bool) -> Option<&mut VecDeque<T>> {
        let port = self.bound.get_mut(&port)?;
        (port.reach == Reach::Anyone || port.reach == Reach::Itself && is_own)
            .then_some(&mut port.waiting)
    }

    pub fn take(&mut self, port: u16) -> io::Result<T> {
        let port = self.bound.get_mut(&port).ok_or(ErrorKind::InvalidInput)?;
        port.waiting.pop_front().ok_or(ErrorKind::WouldBlock.into())
    }
}
