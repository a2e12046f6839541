//! Reads faults from arbitrary bytes, for fuzzers and for proptest.
//!
//! Every field has a place of its own, so one changed byte changes one fault. A lower byte means a
//! milder fault, so whatever shrinks the bytes shrinks the plan.

use std::time::Duration;

use super::{Chaos, MOST_DRIFT, hundredths, log_between, tidy};
use crate::input::{Share, SignedSpan, Span, SpanRange};
use crate::sim::{Condition, Direction, EffectKind, FaultKind, Role, Storm, Strike};

/// Four bytes of seed, one of steady loss and one of duplication.
type Header = [u8; 6];
#[doc(hidden)]
pub type StrikeBytes = [u8; 16];

/// Each a share from 0 up to, but not including, 1.
struct Fields {
    kind: f64,
    trigger: f64,
    nth: f64,
    at: f64,
    aim: f64,
    first_peer: f64,
    /// No share, but a bit for each of the peers that follow the first.
    more_peers: u16,
    direction: f64,
    variant: f64,
    lasting: f64,
    strength: f64,
    skew: f64,
}

impl From<StrikeBytes> for Fields {
    fn from(bytes: StrikeBytes) -> Self {
        let pair = |place: usize| u16::from_be_bytes([bytes[place], bytes[place + 1]]);
        let fine = |place| f64::from(pair(place)) / 65_536.0;
        Self {
            kind: share(bytes[0]),
            trigger: share(bytes[1]),
            nth: fine(2),
            at: fine(4),
            aim: share(bytes[6]),
            first_peer: fine(7),
            more_peers: pair(9),
            direction: share(bytes[11]),
            variant: share(bytes[12]),
            lasting: share(bytes[13]),
            strength: share(bytes[14]),
            skew: share(bytes[15]),
        }
    }
}

#[doc(hidden)]
pub fn seed_from(bytes: &[u8]) -> u64 {
    u32::from_le_bytes(padded(bytes)).into()
}

/// The bytes that stand for a seed and some faults, with no steady loss or duplication.
#[cfg(feature = "proptest")]
#[doc(hidden)]
pub fn bytes_of(seed: u32, plan: &[StrikeBytes]) -> Vec<u8> {
    let header: Header = padded(&seed.to_le_bytes());
    [&header, plan.as_flattened()].concat()
}

impl Chaos {
    #[doc(hidden)]
    pub fn decode(&self, bytes: &[u8], peers: u32) -> Storm {
        let [.., loss, duplicate]: Header = padded(bytes);
        let steady = |on: bool, byte| match upper_half(share(byte)) {
            Some(share) if on => super::mild_share(share),
            _ => 0.0,
        };
        let chunks = bytes.get(size_of::<Header>()..).unwrap_or_default();
        let faults = chunks.chunks(size_of::<StrikeBytes>()).take(self.fault_limit());
        let mut faults =
            faults.filter_map(|bytes| self.decode_strike(padded(bytes), peers)).collect();
        self.confine(&mut faults);
        Storm {
            faults,
            loss: steady(self.steady_loss, loss),
            duplicate: steady(self.duplicates, duplicate),
            ..Storm::default()
        }
    }

    pub(crate) fn fault_limit(&self) -> usize {
        self.most_faults.unwrap_or(8) as usize
    }

    /// `None` if there is no kind of fault to choose, or no peer to strike.
    pub(crate) fn decode_strike(&self, bytes: StrikeBytes, peers: u32) -> Option<Strike> {
        let fields = Fields::from(bytes);
        let kind = *pick(&self.kinds, fields.kind).filter(|_| peers > 0)?;
        let mut strike = self.decode_moment(kind, &fields);
        strike.within_budget = !self.beyond_budget;
        if kind == FaultKind::Join {
            strike.count = Some(1 + below(4, fields.strength));
        } else {
            decode_target(&mut strike, &fields, peers);
            self.decode_effect(&mut strike, &fields);
        }
        Some(strike)
    }

    fn decode_moment(&self, kind: FaultKind, fields: &Fields) -> Strike {
        let heals = self.longest.is_none();
        let last_start = self.window.mul_f64(if heals { 0.75 } else { 1.0 });
        // Many protocols do their work at the very start, so early moments get their share.
        let mut strike = Strike::new(kind, tidy(last_start.mul_f64(fields.at * fields.at)));
        let observations = self.triggers.iter().map(|(name, count)| (Some(name.as_str()), *count));
        let triggers = Vec::from_iter(heals.then_some((None, 30)).into_iter().chain(observations));
        if let Some(&(name, count)) =
            upper_half(fields.trigger).and_then(|trigger| pick(&triggers, trigger))
        {
            let nth = 1 + below(count, fields.nth);
            // A crash has no direction, so that field says whether it counts all effects.
            let counts_effects =
                kind == FaultKind::Crash && name.is_none() && fields.direction >= 0.5;
            strike.on = Some(match counts_effects {
                true => Condition::of_effect(EffectKind::Any, nth),
                false => Condition::counting(name, nth),
            });
            strike.until = heals.then(|| Span(self.window.mul_f64(0.8)));
            if name.is_some() {
                // How often an observation is made is counted over the whole run.
                strike.at = Span(Duration::ZERO);
            }
        }
        strike
    }

    fn decode_effect(&self, strike: &mut Strike, fields: &Fields) {
        let Fields { variant, strength, skew, .. } = *fields;
        let latest_start = strike.until.unwrap_or(strike.at).0;
        let room = self.longest.unwrap_or(self.window.saturating_sub(latest_start));
        let lasting = log_between(room / 300, room, fields.lasting);
        strike.lasting = Some(Span(lasting));
        match strike.kind {
            FaultKind::Crash | FaultKind::Leave => {
                strike.wipe = self.wipes && strength >= 0.5;
                strike.lasting.take_if(|_| self.for_good && variant >= 0.7);
            }
            FaultKind::Partition
                if strike.on.is_none() && !lasting.is_zero() && lasting * 8 <= room =>
            {
                strike.times = upper_half(variant).map(|share| 2 + below(3, share));
                strike.every = strike.times.map(|_| Span(lasting * 2));
            }
            FaultKind::Slow => {
                strike.factor = Some(f64::from(2 + below(19, strength)));
                strike.lag = Some(Span(log_between(room / 100_000, room / 2000, skew)));
            }
            FaultKind::Clock => {
                let offset = log_between(room / 1000, room, strength).as_nanos() as i64;
                let quadrant = below(4, variant);
                let drift =
                    if quadrant.is_multiple_of(2) { MOST_DRIFT } else { -MOST_DRIFT } * skew;
                strike.offset = Some(SignedSpan(if quadrant < 2 { offset } else { -offset }));
                strike.offset.take_if(|_| !self.clock_jumps);
                strike.drift = Some(hundredths(drift));
            }
            FaultKind::Loss => strike.loss = Some(Share(hundredths(0.05 + 0.85 * strength))),
            FaultKind::Delay => {
                let most = log_between(room / 1000, room / 10, strength);
                strike.delay = Some(SpanRange(Duration::ZERO, most));
            }
            _ => {}
        }
    }
}

fn decode_target(strike: &mut Strike, fields: &Fields, peers: u32) {
    use FaultKind::{Delay, Loss};
    let on_message = strike.on.as_ref().is_some_and(Condition::counts_messages);
    let aim = below(8, fields.aim);
    strike.role = match aim {
        3 if on_message => Some(Role::Receiver),
        2..=4 if strike.on.is_some() => Some(Role::Sender),
        6.. if matches!(strike.kind, Loss | Delay) => Some(Role::Everyone),
        _ => None,
    };
    if strike.role.is_none() {
        let chosen = if aim >= 5 { u32::from(fields.more_peers) << 1 | 1 } else { 1 };
        let first = below(peers, fields.first_peer);
        let places = (0..peers.min(u32::BITS)).filter(|place| chosen >> place & 1 == 1);
        strike.peers = Some(places.map(|place| first + place).collect());
        strike.fit(peers);
    }
    if strike.kind.is_on_network() {
        let one_way = upper_half(fields.direction);
        strike.direction =
            one_way.and_then(|way| pick(&[Direction::Out, Direction::In], way)).copied();
    }
}

/// The first bytes, with zeros for any that are missing.
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|place| bytes.get(place).copied().unwrap_or(0))
}

fn share(byte: u8) -> f64 {
    f64::from(byte) / 256.0
}

/// The lower half of a field turns an option off, and the upper half says how it is on.
fn upper_half(share: f64) -> Option<f64> {
    (share >= 0.5).then_some(2.0 * share - 1.0)
}

fn below(bound: u32, share: f64) -> u32 {
    (f64::from(bound) * share) as u32
}

fn pick<T>(items: &[T], share: f64) -> Option<&T> {
    items.get(below(items.len() as u32, share) as usize)
}
