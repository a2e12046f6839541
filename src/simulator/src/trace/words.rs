//! Events in words.

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Write};

use super::value::Value;
use crate::actor::{Address, Harm, Instant, PeerId};
use crate::sim::{Access, Direction, Envelope, FaultKind, Happening, Life, Role, Strike, Written};

const MOST_BYTES: usize = 200;

/// One line on an event.
pub(crate) fn describe(at: Instant, happening: &Happening) -> String {
    format!("{:>12.6}s  {}", at.as_secs_f64(), what(happening))
}

/// An event without its time.
pub(super) fn what(happening: &Happening) -> String {
    match *happening {
        Happening::Send { envelope, .. } => {
            format!("{} sends {} {}", name(envelope.from), name(envelope.to), content(envelope))
        }
        Happening::Deliver { envelope } => {
            format!("{} gets from {} {}", name(envelope.to), name(envelope.from), content(envelope))
        }
        Happening::Drop { envelope, .. } => format!(
            "{} never gets from {} {}",
            name(envelope.to),
            name(envelope.from),
            content(envelope)
        ),
        Happening::Mishap { envelope, .. } => format!("{} goes astray", content(envelope)),
        Happening::Call { peer, is_leaving: true } => format!("{peer} is told to leave"),
        Happening::Call { peer, .. } => format!("{peer} is called by the test"),
        Happening::Disk { peer, access, key, value, .. } => match access {
            Access::Read => format!("{peer} reads `{key}`"),
            Access::Write(Written::Made) => format!("{peer} creates `{key}`"),
            Access::Write(Written::Renamed) => {
                format!("{peer} renames `{}` to `{key}`", abridge(value.unwrap_or(&"")))
            }
            Access::Write(_) => match value {
                Some(value) => format!("{peer} writes {} to `{key}`", abridge(value)),
                None => format!("{peer} removes `{key}`"),
            },
            Access::Sync if key.is_empty() => format!("{peer} syncs its disk"),
            Access::Sync => format!("{peer} syncs `{key}`"),
            Access::Loss(Harm::Lost) => format!("{peer} loses its write of `{key}`"),
            Access::Loss(Harm::Torn) => format!("{peer}'s write of `{key}` is torn"),
            Access::Loss(Harm::Undone) => format!("{peer} loses a change to the name `{key}`"),
            Access::Loss(Harm::Corrupted) => format!("a bit of {peer}'s `{key}` flips"),
        },
        Happening::State { peer, parts } => format!("{peer} is left as {}", abridge(&parts)),
        Happening::Arm { peer, .. } => format!("{peer} sets a timer"),
        Happening::Timer { peer, name, .. } => format!("{peer}'s timer {} fires", abridge(name)),
        Happening::Compute { peer, length, .. } => format!("{peer} computes for {length:?}"),
        Happening::Life { peer, change: Life::Up } => format!("{peer} starts"),
        Happening::Life { peer, change } => format!("{peer} has {change:?}").to_lowercase(),
        Happening::Observe { peer, fact } => format!("{peer} observes {}", abridge(fact)),
        Happening::Fault { verb, peers, .. } => {
            format!("{verb} of peers {:?}", Vec::from_iter(peers.iter().map(|peer| peer.0)))
        }
        Happening::Violation { violation } => {
            format!("`{}` fails: {}", violation.invariant, violation.message)
        }
    }
}

pub(super) fn name(peer: PeerId) -> String {
    if peer.address() == Address::OUTSIDE { "the test".to_owned() } else { peer.to_string() }
}

/// Such as "peers 0, 1 and 4".
pub(crate) fn names(peers: impl Iterator<Item = PeerId>) -> String {
    match &Vec::from_iter(BTreeSet::from_iter(peers))[..] {
        [peer] => name(*peer),
        many if many.len() > 8 => format!("{} peers", many.len()),
        [others @ .., last] => {
            let others = Vec::from_iter(others.iter().map(|peer| peer.0.to_string()));
            format!("peers {} and {}", others.join(", "), last.0)
        }
        [] => "nobody".to_owned(),
    }
}

/// A fault of the network, of a clock or of speed. The others show in what they do.
pub(super) fn trouble(strike: &Strike, peers: &[PeerId]) -> Option<String> {
    let who = names(peers.iter().copied());
    let towards = strike.towards.as_ref().map(|others| names(others.iter().copied().map(PeerId)));
    let messages = |rest: &str| match (strike.direction, towards.as_deref().unwrap_or(rest)) {
        (Some(Direction::Out), others) => format!("messages from {who} to {others}"),
        (Some(Direction::In), others) => format!("messages from {others} to {who}"),
        _ if strike.role == Some(Role::Everyone) && towards.is_none() => "all messages".to_owned(),
        (_, others) => format!("messages between {who} and {others}"),
    };
    Some(match strike.kind {
        FaultKind::Partition => format!("a partition drops {}", messages("the rest")),
        FaultKind::Hold => format!("a hold keeps back {}", messages("the rest")),
        FaultKind::Loss => {
            format!("a fault loses {:.0}% of {}", 100.0 * strike.loss?.0, messages("anyone"))
        }
        FaultKind::Delay => {
            format!("a fault delays {} by up to {:?}", messages("anyone"), strike.delay?.1)
        }
        FaultKind::Slow => format!("a fault slows {who}"),
        FaultKind::Clock => {
            let (offset, drift) = strike.skew();
            let (jump, rate) = (offset as f64 / 1e9, 1.0 + drift);
            format!(
                "a fault sets the clock of {who} off by {jump:+}s, at {rate:.2} times true speed"
            )
        }
        _ => return None,
    })
}

/// A short message whole; a long one from its innermost variant on, where its news usually is.
fn content(envelope: Envelope) -> String {
    let whole = bounded(envelope.content(), 4 * MOST_BYTES);
    if whole.len() <= 80 {
        return whole;
    }
    let value = Value::of(&whole);
    let cores = value.cores(&envelope.type_path());
    Vec::from_iter(cores.iter().map(|core| core.gist(MOST_BYTES / 2, &[]))).join(" + ")
}

/// A value's `Debug` text, cut short without formatting the rest.
pub(crate) fn abridge(value: &dyn Debug) -> String {
    bounded(value, MOST_BYTES)
}

pub(super) fn bounded(value: &dyn Debug, most_bytes: usize) -> String {
    struct Bounded(String, usize);

    impl Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if self.0.len() + text.len() <= self.1 {
                self.0.push_str(text);
                return Ok(());
            }
            for character in text.chars() {
                if self.0.len() >= self.1 {
                    self.0.push('…');
                    return Err(fmt::Error);
                }
                self.0.push(character);
            }
            Ok(())
        }
    }

    let mut text = Bounded(String::new(), most_bytes);
    let _ = write!(text, "{value:?}");
    text.0
}
