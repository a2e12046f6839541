//! The `[[fault]]` tables.

use sandtable_protocols::world::Region;
use sandtable_sim::input::{InputError, Share, SignedSpan, Span, SpanRange};
use sandtable_sim::sim::{Direction, Fault, Party, Target};
use serde::Deserialize;

use super::trigger::TriggerKeys;
use super::{Role, Vocabulary};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FaultKeys {
    #[serde(rename = "do")]
    verb: Verb,
    at: Option<Span>,
    on: Option<TriggerKeys>,
    #[serde(rename = "for")]
    lasting: Option<Span>,
    until: Option<Span>,
    #[serde(default)]
    within_budget: bool,
    every: Option<Span>,
    times: Option<u32>,
    peers: Option<Vec<u32>>,
    random: Option<u32>,
    share: Option<Share>,
    role: Option<Party>,
    master_of: Option<Region>,
    holders_of: Option<Region>,
    root_of: Option<u32>,
    towards: Option<Vec<u32>>,
    direction: Option<Direction>,
    count: Option<u32>,
    wipe: Option<bool>,
    factor: Option<f64>,
    lag: Option<Span>,
    offset: Option<SignedSpan>,
    drift: Option<f64>,
    loss: Option<Share>,
    delay: Option<SpanRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Crash,
    Leave,
    Restart,
    Join,
    Pause,
    Resume,
    Slow,
    Clock,
    Partition,
    Repair,
    Hold,
    Release,
    Loss,
    Delay,
    Drop,
}

impl FaultKeys {
    pub fn joiners(&self) -> u64 {
        let count = if self.verb == Verb::Join { self.count.unwrap_or(1) } else { 0 };
        u64::from(count) * u64::from(self.times.unwrap_or(1))
    }

    pub fn build(&self, vocabulary: &Vocabulary, peers: u32) -> Result<Fault, InputError> {
        self.refuse_foreign_keys()?;
        let trigger = self
            .on
            .as_ref()
            .map(|on| on.build(vocabulary))
            .transpose()
            .map_err(|error| error.under("on"))?;
        let (target, verb) =
            (self.target(vocabulary, peers)?, format!("{:?}", self.verb).to_lowercase());
        let needs = |what: &str| InputError::new(format!("a {verb} needs {what}"));
        let or_everyone = target.clone().unwrap_or_else(Target::everyone);
        let aimed = target
            .or(trigger.as_ref().map(|_| Target::sender()))
            .ok_or_else(|| needs("`peers`, `random` or a role"));
        let mut fault = match self.verb {
            Verb::Crash => Fault::crash(aimed?),
            Verb::Leave => Fault::leave(aimed?),
            Verb::Restart => Fault::restart(or_everyone),
            Verb::Join => Fault::join(self.count.unwrap_or(1)),
            Verb::Pause => Fault::pause(aimed?),
            Verb::Resume => Fault::resume(or_everyone),
            Verb::Slow if self.factor.is_none() && self.lag.is_none() => {
                return Err(needs("`factor` or `lag`"));
            }
            Verb::Slow => Fault::slow(aimed?, self.factor.unwrap_or(1.0))
                .lagging(self.lag.map(|lag| lag.0).unwrap_or_default()),
            Verb::Clock if self.offset.is_none() && self.drift.is_none() => {
                return Err(needs("`offset` or `drift`"));
            }
            Verb::Clock => Fault::clock(
                aimed?,
                self.offset.map_or(0, |offset| offset.0),
                self.drift.unwrap_or(0.0),
            ),
            Verb::Partition => Fault::partition(aimed?),
            Verb::Repair => Fault::repair(or_everyone),
            Verb::Hold => Fault::hold(aimed?),
            Verb::Release => Fault::release(or_everyone),
            Verb::Loss => Fault::loss(or_everyone, self.loss.ok_or_else(|| needs("`loss`"))?.0),
            Verb::Delay => {
                let SpanRange(least, most) = self.delay.ok_or_else(|| needs("`delay`"))?;
                Fault::delay(or_everyone, least, most)
            }
            Verb::Drop => {
                Fault::drop_message(trigger.clone().ok_or_else(|| needs("`on`, with a message"))?)
            }
        };
        fault = trigger.into_iter().fold(fault, Fault::on).times(self.times.unwrap_or(1));
        fault = self.at.into_iter().fold(fault, |fault, at| fault.at(at.0));
        fault = self.lasting.into_iter().fold(fault, |fault, time| fault.lasting(time.0));
        fault = self.every.into_iter().fold(fault, |fault, period| fault.every(period.0));
        fault = self.towards.clone().into_iter().fold(fault, Fault::towards);
        fault = if self.wipe == Some(true) { fault.wiping() } else { fault };
        fault = self.until.into_iter().fold(fault, |fault, until| fault.until(until.0));
        fault = if self.within_budget { fault.within_budget() } else { fault };
        Ok(self.direction.unwrap_or(Direction::Both).apply(fault))
    }

    fn refuse_foreign_keys(&self) -> Result<(), InputError> {
        let owned = [
            ("count", self.count.is_some(), Verb::Join),
            ("factor", self.factor.is_some(), Verb::Slow),
            ("lag", self.lag.is_some(), Verb::Slow),
            ("offset", self.offset.is_some(), Verb::Clock),
            ("drift", self.drift.is_some(), Verb::Clock),
            ("loss", self.loss.is_some(), Verb::Loss),
            ("delay", self.delay.is_some(), Verb::Delay),
        ];
        match owned.into_iter().find(|&(_, is_set, verb)| is_set && verb != self.verb) {
            Some((key, _, verb)) => Err(InputError::at_key(
                key,
                format!("belongs to `do = \"{verb:?}\"`").to_lowercase(),
            )),
            None => Ok(()),
        }
    }

    fn target(&self, vocabulary: &Vocabulary, peers: u32) -> Result<Option<Target>, InputError> {
        let of_kind = |role| vocabulary.target(role);
        let of_share =
            |Share(share)| Target::random((share * f64::from(peers)).round().max(1.0) as u32);
        let targets = [
            ("peers", self.peers.clone().map(Target::from).map(Ok)),
            ("random", self.random.map(Target::random).map(Ok)),
            ("share", self.share.map(of_share).map(Ok)),
            ("role", self.role.map(Target::from).map(Ok)),
            ("master_of", self.master_of.map(Role::Master).map(of_kind)),
            ("holders_of", self.holders_of.map(Role::Holders).map(of_kind)),
            ("root_of", self.root_of.map(Role::Root).map(of_kind)),
        ];
        let mut given = targets.into_iter().filter_map(|(key, target)| Some((key, target?)));
        match (given.next(), given.next()) {
            (None, _) => Ok(None),
            (Some((first, _)), Some((second, _))) => Err(InputError::at_key(
                second,
                format!("`{first}` aims the fault too; keep only one"),
            )),
            (Some((key, _)), None) if self.verb == Verb::Join => {
                Err(InputError::at_key(key, "a join takes `count`: new peers get the next numbers"))
            }
            (Some((key, _)), None) if self.verb == Verb::Drop => {
                Err(InputError::at_key(key, "a drop is aimed by `on.from` and `on.to`"))
            }
            (Some((key, target)), None) => {
                target.map(Some).map_err(|cause| InputError::at_key(key, cause))
            }
        }
    }
}
