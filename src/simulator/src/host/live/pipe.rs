//! What a supervisor and its peers' processes say over their standard streams.
//!
//! A record is a marker, a length and postcard. Whatever lies between records is the peer's own
//! printing.

use std::io::{self, BufRead, Read, Write};
use std::net::SocketAddr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::PeerReport;
use crate::host::frame::Life;
use crate::net::{Firing, LinkFault};

const MARKER: &[u8; 9] = b"\0SNDTpipe";

/// From the supervisor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    Addresses(Vec<(Life, SocketAddr)>),
    /// A frame with a message from the test.
    Inject(Vec<u8>),
    Errand(String, Vec<u8>),
    /// All that are now in force.
    LinkFaults(Vec<LinkFault>),
    Leave,
}

impl actix::Message for Order {
    type Result = ();
}

/// From a peer. No later notice of it has an earlier stamp.
#[derive(Serialize, Deserialize)]
pub(super) struct Notice {
    /// Nanoseconds since the start of the run.
    pub stamp: u64,
    pub news: News,
}

#[derive(Serialize, Deserialize)]
pub(super) enum News {
    Figures(Box<PeerReport>),
    /// Each with the name of its type.
    Facts(Vec<(String, Vec<u8>)>),
    /// These faults of the network have touched its frames.
    Hits(Vec<Firing>),
    Failure(String),
    /// The process runs, even if a handler of its peer is stuck.
    Pulse,
}

pub(super) fn write(mut pipe: impl Write, record: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_allocvec(record).map_err(io::Error::other)?;
    pipe.write_all(&[&MARKER[..], &(bytes.len() as u64).to_le_bytes(), &bytes].concat())?;
    pipe.flush()
}

/// The next record, after copying any text before it. `None` at the end, or at a torn record.
pub(super) fn read<R: DeserializeOwned>(
    pipe: &mut impl BufRead,
    mut text: impl Write,
) -> Option<R> {
    let mut matched = 0;
    while matched < MARKER.len() {
        let waiting = pipe.fill_buf().ok().filter(|waiting| !waiting.is_empty())?;
        if waiting[0] == MARKER[matched] {
            matched += 1;
            pipe.consume(1);
        } else if matched > 0 {
            let _ = text.write_all(&MARKER[..std::mem::take(&mut matched)]);
        } else {
            let plain = waiting.iter().position(|&byte| byte == MARKER[0]).unwrap_or(waiting.len());
            let _ = text.write_all(&waiting[..plain]);
            pipe.consume(plain);
        }
    }
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    pipe.read_exact(&mut length).ok()?;
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes).ok()?;
    postcard::from_bytes(&bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_told_from_printing_and_a_torn_one_ends_the_stream() {
        let mut pipe = b"hello\0SN\0\n".to_vec();
        write(&mut pipe, &"first").unwrap();
        pipe.extend(b"again");
        write(&mut pipe, &"second").unwrap();
        write(&mut pipe, &"torn").unwrap();
        pipe.pop();
        let (mut reader, mut text) = (&pipe[..], Vec::new());
        let records = Vec::from_iter(std::iter::from_fn(|| read::<String>(&mut reader, &mut text)));
        assert_eq!(records, ["first", "second"]);
        assert_eq!(text, b"hello\0SN\0\nagain");
    }
}
