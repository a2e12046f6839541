//! Seals and opens the packets between two peers that have shaken hands.

use sandtable_sim::actor::{Instant, Label};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use snow::HandshakeState;

use super::primitives::TAG_BYTES;
use super::{Cipher, Introduction, Level};

/// A packet that so many later ones have overtaken is dropped.
const WINDOW: u32 = u128::BITS;
/// A network may deliver each packet twice. Repeats beyond that, and these, are somebody's doing.
const SPARE_REPEATS: u32 = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sealed {
    pub session: u16,
    counter: u32,
    level: Level,
    pub bytes: ByteBuf,
    pub body: Label,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Rejection {
    /// It was changed on the way, or belongs to another session.
    Unreadable,
    Repeated,
    RepeatedTooOften,
}

pub(crate) struct Session {
    pub id: u16,
    pub peer: Introduction,
    pub key: [u8; 32],
    /// No packet of the session was sent before this.
    pub began: Instant,
    sending: Cipher,
    receiving: Cipher,
    sent: u32,
    highest: u32,
    /// Bit n is set if the packet n before the highest has come.
    seen: u128,
    repeats_allowed: u32,
}

impl Session {
    pub(super) fn new(
        state: &mut HandshakeState,
        peer: Introduction,
        key: [u8; 32],
        began: Instant,
    ) -> Self {
        // Noise's own transport cannot authenticate a message without encrypting it.
        let (first, second) = state.dangerously_get_raw_split();
        let (ours, theirs) = if state.is_initiator() { (first, second) } else { (second, first) };
        let hash = state.get_handshake_hash();
        Self {
            id: u16::from_le_bytes([hash[0], hash[1]]),
            peer,
            key,
            began,
            sending: Cipher::new(&ours),
            receiving: Cipher::new(&theirs),
            sent: 0,
            highest: 0,
            seen: 0,
            repeats_allowed: SPARE_REPEATS,
        }
    }

    /// Whether it has used up its nonces.
    pub fn is_spent(&self) -> bool {
        self.sent >= u32::MAX - WINDOW
    }

    pub fn seal(&mut self, plain: &[u8], level: Level, body: Label) -> Sealed {
        self.sent += 1;
        let (counter, nonce) = (self.sent, u64::from(self.sent));
        let bytes = match level {
            Level::Encrypted => self.sending.seal(nonce, &[], plain),
            Level::Authenticated => [plain, &self.sending.seal(nonce, plain, &[])].concat(),
        };
        Sealed { session: self.id, counter, level, bytes: bytes.into(), body }
    }

    pub fn open(&mut self, sealed: &Sealed) -> Result<Vec<u8>, Rejection> {
        let plain = self.decrypt(sealed).ok_or(Rejection::Unreadable)?;
        if sealed.counter > self.highest {
            self.seen = self.seen.checked_shl(sealed.counter - self.highest).unwrap_or(0);
            self.highest = sealed.counter;
        }
        let bit = 1_u128.checked_shl(self.highest - sealed.counter).ok_or(Rejection::Repeated)?;
        if self.seen & bit != 0 {
            let left = self.repeats_allowed.checked_sub(1);
            self.repeats_allowed = left.ok_or(Rejection::RepeatedTooOften)?;
            return Err(Rejection::Repeated);
        }
        self.seen |= bit;
        self.repeats_allowed = (self.repeats_allowed + 1).min(WINDOW + SPARE_REPEATS);
        Ok(plain)
    }

    fn decrypt(&self, sealed: &Sealed) -> Option<Vec<u8>> {
        let (nonce, bytes) = (u64::from(sealed.counter), &sealed.bytes[..]);
        match sealed.level {
            Level::Encrypted => self.receiving.open(nonce, &[], bytes),
            Level::Authenticated => {
                let (plain, tag) = bytes.split_at(bytes.len().checked_sub(TAG_BYTES)?);
                self.receiving.open(nonce, plain, tag).map(|_| plain.to_vec())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::Recorder;

    use super::super::Credentials;
    use super::*;

    fn pair() -> (Session, Session) {
        let introduction =
            Introduction { life: 0, is_public: true, certificate: None, operator_key: None };
        let [one, other] =
            [1, 2].map(|n| Credentials { secret: [n; 32], introduction: introduction.clone() });
        let mut recorder = Recorder::<(), ()>::new();
        let turn = &mut recorder.context();
        let (earlier, mut caller) = (one.call(turn).unwrap(), one.call(turn).unwrap());
        let (stale, _) = other.answer(turn, &earlier.hello, |_, _, _| true).unwrap();
        assert!(caller.finish(&stale).is_none());
        let (answer, answering) = other.answer(turn, &caller.hello, |_, _, _| true).unwrap();
        (caller.finish(&answer).unwrap(), answering)
    }

    #[test]
    fn only_the_authenticated_level_shows_its_content_and_neither_can_be_changed() {
        let (mut sender, mut receiver) = pair();
        for level in [Level::Authenticated, Level::Encrypted] {
            let sealed = sender.seal(b"meet me at dawn", level, Label::default());
            assert_eq!(sealed.bytes.starts_with(b"meet me"), level == Level::Authenticated);
            for place in 0..sealed.bytes.len() {
                let mut changed = sealed.clone();
                changed.bytes[place] ^= 1;
                assert_eq!(receiver.open(&changed), Err(Rejection::Unreadable));
            }
            let other =
                if level == Level::Encrypted { Level::Authenticated } else { Level::Encrypted };
            for changed in [
                Sealed { level: other, ..sealed.clone() },
                Sealed { counter: 99, ..sealed.clone() },
                Sealed { bytes: ByteBuf::new(), ..sealed.clone() },
            ] {
                assert_eq!(receiver.open(&changed), Err(Rejection::Unreadable));
            }
            assert_eq!(sender.open(&sealed), Err(Rejection::Unreadable), "it was reflected");
            assert_eq!(receiver.open(&sealed).unwrap(), b"meet me at dawn");
        }
    }

    #[test]
    fn a_network_that_doubles_every_packet_is_no_offence_but_a_third_copy_becomes_one() {
        let (mut sender, mut receiver) = pair();
        let packets =
            Vec::from_iter((0..1000).map(|_| sender.seal(b"", Level::Encrypted, Label::default())));
        assert!(packets.iter().all(|sealed| receiver.open(sealed).is_ok()));
        assert!(packets.iter().all(|sealed| receiver.open(sealed) == Err(Rejection::Repeated)));
        let mut third_copies = packets.iter().map(|sealed| receiver.open(sealed));
        assert!(third_copies.any(|result| result == Err(Rejection::RepeatedTooOften)));
    }
}
