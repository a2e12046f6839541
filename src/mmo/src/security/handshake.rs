//! Two messages that exchange certificates and agree on keys: the Noise pattern IX.

use sandtable_sim::actor::{Instant, Turn};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use snow::{Builder, HandshakeState};

use super::{Certificate, Session, secret};
use crate::codec::{decode, encode};

const PROTOCOL: &str = "Noise_IX_25519_ChaChaPoly_SHA256";
const MOST_BYTES: usize = 320;

/// What each side says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Introduction {
    pub life: u32,
    pub is_public: bool,
    /// `None` from a player that has yet to log in.
    pub certificate: Option<Certificate>,
    /// From the centre, for players that were not given it.
    pub operator_key: Option<[u8; 32]>,
}

pub(crate) struct Credentials {
    pub secret: [u8; 32],
    pub introduction: Introduction,
}

/// A handshake that waits for its answer.
pub(crate) struct Caller {
    state: Box<HandshakeState>,
    began: Instant,
    pub hello: ByteBuf,
}

impl Credentials {
    /// A player has none until it is told to log in.
    pub fn has_secret(&self) -> bool {
        self.secret != [0; 32]
    }

    pub fn call(&self, turn: &mut Turn) -> Option<Caller> {
        let mut state = self.builder(turn)?.build_initiator().ok()?;
        let hello = self.write(&mut state)?;
        Some(Caller { state: Box::new(state), began: turn.now(), hello })
    }

    /// Answers a hello, unless `admits` refuses who it is from.
    pub fn answer(
        &self,
        turn: &mut Turn,
        hello: &[u8],
        admits: impl FnOnce(&Turn, &Introduction, &[u8; 32]) -> bool,
    ) -> Option<(ByteBuf, Session)> {
        let mut state = self.builder(turn)?.build_responder().ok()?;
        let (peer, key) = read(&mut state, hello).filter(|(peer, key)| admits(turn, peer, key))?;
        let answer = self.write(&mut state)?;
        Some((answer, Session::new(&mut state, peer, key, turn.now())))
    }

    fn builder(&self, turn: &mut Turn) -> Option<Builder<'_>> {
        let resolver = Box::new(Ephemeral(secret(turn)));
        let builder = Builder::with_resolver(PROTOCOL.parse().ok()?, resolver);
        builder.prologue(b"sandtable mmo 1").ok()?.local_private_key(&self.secret).ok()
    }

    fn write(&self, state: &mut HandshakeState) -> Option<ByteBuf> {
        let mut message = [0; MOST_BYTES];
        let length = state.write_message(&encode(&self.introduction), &mut message).ok()?;
        Some(ByteBuf::from(&message[..length]))
    }
}

fn read(state: &mut HandshakeState, message: &[u8]) -> Option<(Introduction, [u8; 32])> {
    let mut payload = [0; MOST_BYTES];
    let length = state.read_message(message, &mut payload).ok()?;
    Some((decode(&payload[..length])?, state.get_remote_static()?.try_into().ok()?))
}

impl Caller {
    /// After an answer that is not to this hello, it can still take the right one.
    pub fn finish(&mut self, answer: &[u8]) -> Option<Session> {
        let (peer, key) = read(&mut self.state, answer)?;
        Some(Session::new(&mut self.state, peer, key, self.began))
    }
}

/// `snow`'s own primitives, with the randomness for one handshake drawn beforehand.
struct Ephemeral([u8; 32]);

impl Random for Ephemeral {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        *<&mut [u8; 32]>::try_from(bytes).map_err(|_| snow::Error::Rng)? = self.0;
        Ok(())
    }
}

impl CryptoResolver for Ephemeral {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(Self(self.0)))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}
