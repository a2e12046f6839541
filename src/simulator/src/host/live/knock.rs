//! How a newcomer gets its number.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use super::Place;
use super::directory::{MOST_LIVE_PEERS, as_seen};
use super::sockets::{Bound, LARGEST_UDP_PAYLOAD, as_from};
use crate::actor::{Digest, PeerId};
use crate::host::frame::{Body, Frame, Life};
use crate::input::InputError;

const KNOCK_INTERVAL: Duration = Duration::from_millis(200);
/// Long enough for a script that starts all machines at once.
const PATIENCE: Duration = Duration::from_secs(20);

/// The life that this process is, and the peer that said so.
pub(super) fn admission(
    bound: &Bound,
    place: &Place,
    run: u64,
    stop: &AtomicBool,
) -> Result<(Life, Option<(Life, SocketAddr)>), InputError> {
    if place.peer.is_some_and(|peer| peer.0 >= MOST_LIVE_PEERS) {
        return Err(InputError::at_key("peer", format!("must be below {MOST_LIVE_PEERS}")));
    }
    let Some(mut contact) = place.join else {
        return match place.peer {
            None | Some(PeerId(0)) => Ok((Life { peer: PeerId(0), incarnation: 0 }, None)),
            Some(peer) => Err(InputError::new(format!("{peer} needs a running peer to join"))),
        };
    };
    let nonce = Digest::of(&(SystemTime::now(), std::process::id())).hash();
    let body = Body::<()>::Knock { wanted: place.peer, nonce };
    let knock = Frame { from: None, port: bound.address.port(), stamp: 0, body }.encode(run);
    let (knock, socket) = (knock.unwrap_or_default(), &bound.datagrams);
    let (began, mut buffer) = (Instant::now(), vec![0; LARGEST_UDP_PAYLOAD]);
    let mut next_knock = began;
    while began.elapsed() < PATIENCE.min(place.lasting.unwrap_or(PATIENCE))
        && !stop.load(Ordering::Relaxed)
    {
        if Instant::now() >= next_knock {
            next_knock = Instant::now() + KNOCK_INTERVAL;
            let sent = socket.set_read_timeout(Some(KNOCK_INTERVAL));
            sent.and_then(|()| socket.send_to(&knock, as_from(bound.address, contact))).map_err(
                |error| {
                    InputError::new(format!(
                        "cannot reach {contact} from {}: {error}",
                        bound.address
                    ))
                },
            )?;
        }
        let Ok((length, from)) = socket.recv_from(&mut buffer) else { continue };
        let from = SocketAddr::new(from.ip().to_canonical(), from.port());
        match Frame::<()>::decode(&buffer[..length], run) {
            Ok(Frame { from: Some(host), body: Body::Admit { life, nonce: echo }, .. })
                if echo == nonce =>
            {
                return Ok((life, Some((host, from))));
            }
            Ok(Frame { body: Body::KnockAt(first), .. }) => {
                (contact, next_knock) = (as_seen(first, from.ip()), Instant::now());
            }
            _ => {}
        }
    }
    Err(InputError::new(format!(
        "no peer at {contact} let this one in; one must run there, with the same scenario and \
         seed, and another number"
    )))
}
