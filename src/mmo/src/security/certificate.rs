//! The operator's word that a key belongs to the player at an address.

use std::time::Duration;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use sandtable_sim::actor::{Address, Instant};
use serde::{Deserialize, Serialize};

use super::hash;

const VALIDITY: Duration = Duration::from_secs(24 * 3600);

/// The operator's secret key, which only the centre holds.
///
/// ```
/// use sandtable::apps::mmo::Operator;
///
/// assert_eq!(Operator::seeded(1).key(), Operator::seeded(1).key());
/// assert_ne!(Operator::seeded(1).key(), Operator::from_secret([1; 32]).key());
/// ```
#[derive(Clone)]
pub struct Operator(SigningKey);

/// The public half of the [`Operator`]'s key, which every player holds.
///
/// ```
/// use sandtable::apps::mmo::{Operator, OperatorKey};
///
/// let key = Operator::seeded(1).key();
/// assert_eq!(OperatorKey::from_bytes(&key.to_bytes()), Some(key));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperatorKey(VerifyingKey);

/// It does not repeat the address and the key, which a handshake gives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Certificate {
    expires: Instant,
    signature: [[u8; 32]; 2],
}

fn statement(address: Address, key: &[u8; 32], expires: Instant) -> Vec<u8> {
    let (address, expires) = (address.to_bits().to_le_bytes(), expires.as_nanos().to_le_bytes());
    [&b"sandtable mmo certificate 1"[..], &address, key, &expires].concat()
}

impl Operator {
    /// The Ed25519 key with this secret.
    pub fn from_secret(secret: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&secret))
    }

    /// A key for a simulation. Whoever knows the seed knows it.
    pub fn seeded(seed: u64) -> Self {
        Self::from_secret(hash("operator", &seed.to_le_bytes()))
    }

    /// Its public half.
    pub fn key(&self) -> OperatorKey {
        OperatorKey(self.0.verifying_key())
    }

    pub(crate) fn certify(&self, address: Address, key: &[u8; 32], now: Instant) -> Certificate {
        let expires = now + VALIDITY;
        let signature = self.0.sign(&statement(address, key, expires));
        Certificate { expires, signature: [*signature.r_bytes(), *signature.s_bytes()] }
    }
}

impl OperatorKey {
    /// The key with these bytes, if they are one.
    pub fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        VerifyingKey::from_bytes(bytes).ok().map(Self)
    }

    /// Its bytes, to build into a game.
    pub fn to_bytes(self) -> [u8; 32] {
        self.0.to_bytes()
    }
}

impl Certificate {
    pub fn is_valid(&self, by: &OperatorKey, at: Address, key: &[u8; 32], now: Instant) -> bool {
        let signature = Signature::from_components(self.signature[0], self.signature[1]);
        now < self.expires
            && by.0.verify_strict(&statement(at, key, self.expires), &signature).is_ok()
    }

    /// With a margin, since the centre judges by its own clock.
    pub fn has_run_out(&self, now: Instant) -> bool {
        self.expires - now < VALIDITY / 24
    }

    pub fn is_due_for_renewal(&self, now: Instant) -> bool {
        self.expires - now < VALIDITY / 2
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::actor::PeerId;

    use super::*;

    #[test]
    fn a_certificate_holds_for_one_operator_address_key_and_day() {
        let (operator, at, key, now) =
            (Operator::seeded(1), PeerId(3).address(), [7; 32], Instant::ZERO);
        let certificate = operator.certify(at, &key, now);
        assert!(certificate.is_valid(&operator.key(), at, &key, now));
        assert!(!certificate.is_valid(&Operator::seeded(2).key(), at, &key, now));
        assert!(!certificate.is_valid(&operator.key(), PeerId(4).address(), &key, now));
        assert!(!certificate.is_valid(&operator.key(), at, &[8; 32], now));
        assert!(!certificate.is_valid(&operator.key(), at, &key, now + VALIDITY));
        let extended = Certificate { expires: Instant::NEVER, ..certificate };
        assert!(!extended.is_valid(&operator.key(), at, &key, now));
    }
}
