//! Follows every lookup from its start to its end.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_kind::Stage;
use sandtable_kind::second_phase::SecondPhase;
use sandtable_protocols::overlay::check::Members;
use sandtable_protocols::overlay::facts::{Arrived, Promised, Relayed, Suspected};
use sandtable_protocols::overlay::{Key, Ownership};
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};
use sandtable_sim::net::Network;

use super::account::{Account, Journey, Tally};
use super::{Asked, Found};

const ARRIVE: &str = "lookups-arrive";
const FINISH: &str = "lookups-finish";

/// Checks `lookups-arrive`: loss alone loses no lookup. Only a fault at the peer that has it can.
pub(super) struct Ledger {
    members: Members,
    /// Whether the DHT tells of every peer that relays a lookup.
    knows_relays: bool,
    network: Network,
    seed: u64,
    limit: Duration,
    /// Lookups are numbered: those that count, then the warm-up, then the second phase.
    counted: u64,
    first_phase: u64,
    to_order: u64,
    is_open: bool,
    /// Lookups that a peer has been told to begin. A live one may die before it does.
    ordered: BTreeMap<u64, PeerId>,
    underway: BTreeMap<Key, Lookup>,
    account: Account,
    pub tally: Tally,
    second: Option<Tally>,
}

struct Lookup {
    number: u64,
    asked: Instant,
    from: PeerId,
    /// The last peer to be given it, which keeps it until the next has it.
    holder: PeerId,
    hops: u32,
    /// Whether it went down with that peer.
    has_lost_holder: bool,
    /// Whether a fault has kept any of its holders from passing it on.
    was_held_up: bool,
}

impl Ledger {
    pub fn new(stage: &Stage, ownership: Ownership, counted: u64, warm_up: u64) -> Self {
        Self {
            members: Members::ruled_by(ownership),
            knows_relays: false,
            network: stage.network().clone(),
            seed: stage.seed(),
            limit: stage.repair_limit(),
            counted,
            first_phase: counted + warm_up,
            to_order: counted + warm_up,
            is_open: false,
            ordered: BTreeMap::new(),
            underway: BTreeMap::new(),
            account: Account::new(stage),
            tally: Tally::default(),
            second: None,
        }
    }

    pub fn open(&mut self) {
        self.is_open = true;
    }

    pub fn open_second_phase(&mut self, count: u64) {
        (self.to_order, self.second) = (count, Some(Tally::default()));
    }

    /// Notes that a lookup is due, and which peer is told to begin it.
    pub fn order(&mut self, number: u64, peer: Option<PeerId>) {
        self.to_order -= 1;
        self.tally_of(number).into_iter().for_each(|tally| tally.skipped += 1);
        self.ordered.extend(peer.map(|peer| (number, peer)));
    }

    fn tally_of(&mut self, number: u64) -> Option<&mut Tally> {
        match number >= self.first_phase {
            true => self.second.as_mut(),
            false => (number < self.counted).then_some(&mut self.tally),
        }
    }

    fn on_asked(&mut self, check: &Check, from: PeerId, &Asked { number, key }: &Asked) {
        self.ordered.remove(&number);
        let (asked, has_lost_holder) = (check.now(), !check.is_up(from));
        let lookup = Lookup {
            number,
            asked,
            from,
            holder: from,
            hops: 0,
            has_lost_holder,
            was_held_up: false,
        };
        self.underway.insert(key, lookup);
        if let Some(tally) = self.tally_of(number) {
            tally.skipped -= 1;
            tally.asked += 1;
        }
    }

    fn on_found(&mut self, check: &mut Check, peer: PeerId, &Found { key, hops, .. }: &Found) {
        let Some(lookup) = self.underway.remove(&key) else { return };
        let is_excused = self.is_excused(check, &lookup);
        check.unless_excused(ARRIVE, is_excused);
        let wrong = self.members.closest(check, key) != Some(peer);
        let journey = Journey { to: Some(peer), hops, wrong, ..self.journey(key, &lookup) };
        let direct = (lookup.from != peer)
            .then(|| self.network.median_latency(self.seed, lookup.from, peer));
        self.enter(check, &journey);
        if let Some(tally) = self.tally_of(lookup.number) {
            tally.count(&journey, check.now() - lookup.asked, direct.unwrap_or_default());
        }
    }

    /// As far as it has come.
    fn journey(&self, key: Key, &Lookup { number, asked, from, hops, .. }: &Lookup) -> Journey {
        let warm_up = number >= self.counted;
        Journey { number, key, from, to: None, hops, started: asked, wrong: false, warm_up }
    }

    /// The second phase only serves the checkers.
    fn enter(&self, check: &Check, journey: &Journey) {
        if journey.number < self.first_phase {
            self.account.enter(check.now(), journey);
        }
    }

    /// Takes out the lookups that have been under way for so long, in order, and enters them as lost.
    fn give_up_after(&mut self, check: &Check, wait: Duration) -> Vec<Lookup> {
        let overdue = self.underway.iter().filter(|(_, it)| check.now() - it.asked >= wait);
        let mut overdue = Vec::from_iter(overdue.map(|(&key, it)| self.journey(key, it)));
        overdue.sort_by_key(|journey| journey.number);
        overdue.iter().for_each(|journey| self.enter(check, journey));
        overdue.iter().filter_map(|journey| self.underway.remove(&journey.key)).collect()
    }

    fn note_holder(&mut self, check: &Check, peer: PeerId, fact: &Fact) {
        let key = fact.get().map(|Relayed { key }| key).or(fact.get().map(|Arrived { key }| key));
        if let Some(lookup) = key.and_then(|key| self.underway.get_mut(key)) {
            lookup.hops += u32::from(lookup.holder != peer);
            (lookup.holder, lookup.has_lost_holder) = (peer, !check.is_up(peer));
        }
    }

    fn held_by(&mut self, peer: PeerId) -> impl Iterator<Item = &mut Lookup> {
        self.underway.values_mut().filter(move |lookup| lookup.holder == peer)
    }

    fn is_excused(&self, check: &Check, lookup: &Lookup) -> bool {
        if !self.knows_relays {
            let upset = check.last_fault().max(self.members.last_misled(check));
            return upset.is_some_and(|upset| upset + self.limit >= lookup.asked);
        }
        let Lookup { holder, asked, .. } = *lookup;
        // A peer that has yet to join, or is far behind its events, cannot pass it on.
        let is_unable = self.members.node(holder).is_none() && check.last_fault().is_some()
            || check.interference(holder, holder, asked).delay > self.limit / 2;
        lookup.has_lost_holder || lookup.was_held_up || is_unable
    }
}

impl Monitor for Ledger {
    fn invariants(&self) -> Vec<&str> {
        vec![ARRIVE, FINISH]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(asked) = fact.get() {
            return self.on_asked(check, peer, asked);
        } else if let Some(found) = fact.get() {
            return self.on_found(check, peer, found);
        } else if let Some(Suspected { endpoint }) = fact.get() {
            let suspect = PeerId::at(endpoint.address);
            let is_wrong = check.is_up(suspect) && check.incarnation(suspect) == endpoint.life;
            self.held_by(peer).for_each(|lookup| lookup.was_held_up |= is_wrong);
        }
        self.knows_relays |= fact.get::<Promised>().is_some();
        self.note_holder(check, peer, fact);
        self.members.on_fact(check, peer, fact);
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.members.on_life(peer, change);
        if change.is_departure() {
            self.ordered.retain(|_, &mut ordered| ordered != peer);
            check.cut_off(peer).iter().for_each(|fact| self.note_holder(check, peer, fact));
            self.held_by(peer).for_each(|lookup| lookup.has_lost_holder = true);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        for lookup @ Lookup { number, asked, from, holder, .. } in
            &self.give_up_after(check, self.limit)
        {
            let is_excused = self.is_excused(check, lookup);
            if check.unless_excused(ARRIVE, is_excused) {
                let message = format!(
                    "lookup {number}, begun by {from} at {asked}, never ended, though no fault \
                     touched it; {holder} had it last"
                );
                check.blame(*holder);
                check.violation(ARRIVE, message);
            }
        }
        let all_begun = self.is_open && self.to_order == 0 && self.ordered.is_empty();
        if all_begun && self.underway.is_empty() { Status::Done } else { Status::Working }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.judged(FINISH, 1);
        if self.first_phase == 0 {
            [ARRIVE, "closest-peer-owns"]
                .into_iter()
                .for_each(|name| check.skip(name, "there are no lookups"));
        }
        let to_begin = self.to_order + self.ordered.len() as u64;
        let underway = self.give_up_after(check, Duration::ZERO).len();
        if to_begin > 0 || underway > 0 {
            check.stalled(
                FINISH,
                format!("{to_begin} lookups had yet to begin, and {underway} were under way"),
            );
        } else if let Some(second) = &self.second {
            SecondPhase::judge(check, "lookups", second.asked, second.wrong + second.lost());
        }
    }
}
