//! The few operations that the engine needs outside a handshake.

use sandtable_sim::actor::Turn;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};

pub(super) const TAG_BYTES: usize = 16;

/// Random bytes for keys: from the seed in a simulation, and from the operating system when live.
///
/// # Panics
/// If the operating system has none to give.
pub(crate) fn secret(turn: &mut Turn) -> [u8; 32] {
    let mut bytes = [0; 32];
    if turn.is_live {
        getrandom::fill(&mut bytes).expect("the operating system gave no random bytes");
    } else {
        for word in bytes.chunks_mut(8) {
            word.copy_from_slice(&turn.rng().next_u64().to_le_bytes());
        }
    }
    bytes
}

/// The X25519 public key of a secret one.
pub(crate) fn public_key(secret: &[u8; 32]) -> [u8; 32] {
    let mut pair = DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("it is compiled in");
    pair.set(secret);
    pair.pubkey().try_into().expect("its keys have 32 bytes")
}

/// HMAC-SHA-256 of some bytes, keyed by what the result is for.
pub(crate) fn hash(purpose: &str, bytes: &[u8]) -> [u8; 32] {
    let mut hasher = DefaultResolver.resolve_hash(&HashChoice::SHA256).expect("it is compiled in");
    let mut result = [0; 32];
    hasher.hmac(purpose.as_bytes(), bytes, &mut result);
    result
}

/// ChaCha20-Poly1305 under one key. No nonce may be used twice.
pub(crate) struct Cipher(Box<dyn snow::types::Cipher>);

impl Cipher {
    pub fn new(key: &[u8; 32]) -> Self {
        let cipher = DefaultResolver.resolve_cipher(&CipherChoice::ChaChaPoly);
        let mut cipher = cipher.expect("it is compiled in");
        cipher.set(key);
        Self(cipher)
    }

    /// Encrypts `hidden`, with a tag that also covers `shown`.
    pub fn seal(&self, nonce: u64, shown: &[u8], hidden: &[u8]) -> Vec<u8> {
        let mut sealed = vec![0; hidden.len() + TAG_BYTES];
        self.0.encrypt(nonce, shown, hidden, &mut sealed);
        sealed
    }

    pub fn open(&self, nonce: u64, shown: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let mut hidden = vec![0; sealed.len().checked_sub(TAG_BYTES)?];
        self.0.decrypt(nonce, shown, sealed, &mut hidden).ok().map(|_| hidden)
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::Recorder;

    use super::*;

    #[test]
    fn secrets_follow_the_seed_only_in_a_simulation() {
        let draw = |is_live| {
            let mut recorder = Recorder::<(), ()>::new();
            let mut ctx = recorder.context();
            ctx.is_live = is_live;
            secret(&mut ctx)
        };
        assert_eq!(draw(false), draw(false));
        assert_ne!(draw(true), draw(true));
    }
}
