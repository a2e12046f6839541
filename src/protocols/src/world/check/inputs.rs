//! Each input takes effect once, at one step, in order, and its player learns which.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use sandtable_sim::actor::{Digest, Evidence, Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status};

use super::ledger::Ledger;
use super::quorums::Quorums;
use crate::world::facts::{Agreed, Answered, Closed, Enrolled, Gave, Kept, Received, Saw};
use crate::world::inputs::{Block, Stamp};
use crate::world::{Input, Plan, Region, World};

const AGREED: &str = "inputs-are-agreed";
const ONCE: &str = "input-takes-effect-once";
const AS_GIVEN: &str = "inputs-are-as-given";
const IN_ORDER: &str = "inputs-keep-their-order";
const HOLDS: &str = "acknowledged-input-holds";
const STORED: &str = "members-keep-their-books";

/// A player and a number.
type Name = (u32, u32);

/// Checks `inputs-are-agreed`, `input-takes-effect-once`, `inputs-are-as-given`,
/// `inputs-keep-their-order`, `acknowledged-input-holds`, `inputs-are-answered`,
/// `members-keep-their-books` and `members-are-replaced`, and keeps the inputs' figures.
pub struct InputsAgree<W: World> {
    ledger: Ledger<W::Entity>,
    players: Players,
}

/// The part that does not depend on the world's type, and so is compiled once.
struct Players {
    effects: BTreeMap<Name, Effect>,
    /// What players have been told of inputs that no list has shown yet.
    promises: BTreeMap<Name, (Option<u32>, Evidence)>,
    unanswered: BTreeSet<Name>,
    /// When each input that its player has yet to see was given.
    unseen: BTreeMap<Name, Instant>,
    /// The last input that each player gave before its disk was wiped. It can keep no order with it.
    forgotten: BTreeSet<Name>,
    last_given: BTreeMap<u32, u32>,
    /// The hash of each input, as it was first given or listed.
    contents: BTreeMap<Name, (u64, Evidence)>,
    delays: Vec<Duration>,
    /// The first observation of each list of the latest steps.
    closings: BTreeMap<(u32, Region), Evidence>,
    /// For stories: the last times that a clerk was sent each player's input, with its number, and
    /// that each block was proposed a new clerk or new members.
    receipts: BTreeMap<u32, VecDeque<(u32, Evidence)>>,
    turnovers: BTreeMap<Block, VecDeque<Evidence>>,
    quorums: Quorums,
    /// The last version of each book that each peer has said that it has.
    shelves: BTreeMap<PeerId, BTreeMap<Block, (Stamp, Evidence)>>,
    convergence: Convergence,
    renewal: Convergence,
}

#[derive(Clone, Copy)]
struct Effect {
    step: u32,
    region: Region,
    evidence: Evidence,
}

impl<W: World> InputsAgree<W> {
    /// A checker for this world. Once it is over, each input must be answered within `limit`.
    pub fn new(plan: &Plan<W>, limit: Duration) -> Self {
        let players = Players {
            effects: BTreeMap::new(),
            promises: BTreeMap::new(),
            unanswered: BTreeSet::new(),
            unseen: BTreeMap::new(),
            forgotten: BTreeSet::new(),
            last_given: BTreeMap::new(),
            contents: BTreeMap::new(),
            delays: Vec::new(),
            closings: BTreeMap::new(),
            receipts: BTreeMap::new(),
            turnovers: BTreeMap::new(),
            quorums: Quorums::default(),
            shelves: BTreeMap::new(),
            convergence: Convergence::new("inputs-are-answered", limit),
            renewal: Convergence::new("members-are-replaced", limit),
        };
        Self { ledger: Ledger::new(plan.grid), players }
    }

    /// Every input that has been given a step, with that step, in the order of the steps.
    pub fn inputs(&self) -> impl Iterator<Item = (u32, &Input<W::Entity>)> {
        let steps = BTreeSet::from_iter(self.players.effects.values().map(|effect| effect.step));
        steps.into_iter().flat_map(|step| self.ledger.at(step).map(move |input| (step, input)))
    }

    /// For each input that its player's camera has shown, the time since it was given.
    pub fn delays(&self) -> &[Duration] {
        &self.players.delays
    }
}

impl<W: World> Monitor for InputsAgree<W> {
    fn invariants(&self) -> Vec<&str> {
        let Players { convergence, renewal, .. } = &self.players;
        vec![
            AGREED,
            ONCE,
            AS_GIVEN,
            IN_ORDER,
            HOLDS,
            STORED,
            convergence.invariant(),
            renewal.invariant(),
        ]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Closed"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec!["Closed", "Saw", "Gave", "Answered", "Received", "Agreed", "Kept", "Enrolled"])
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let players = &mut self.players;
        if let Some(closed @ &Closed::<W::Entity> { region, step, ref inputs }) = fact.get() {
            check.judged(AGREED, 1);
            let names =
                |list: &[Input<_>]| Vec::from_iter(list.iter().map(|it| (it.player, it.number)));
            match self.ledger.note(closed) {
                None => {
                    let evidence = fact.evidence();
                    for Input { player, number, entity } in inputs {
                        let content = (Digest::of(entity).hash(), evidence);
                        players.on_listed(check, (*player, *number), content);
                    }
                    players.on_closed(check, &names(inputs), Effect { step, region, evidence });
                }
                Some(first) if Digest::of(first) == Digest::of(inputs) => {}
                Some(first) => {
                    players.disagree(check, (step, region), peer, [names(first), names(inputs)])
                }
            }
        } else if let Some(Saw::<W::Entity> { state }) = fact.get() {
            players.on_saw(check.now(), peer, state.region, state.step);
        } else {
            players.on_fact(check, peer, fact);
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        let players = &mut self.players;
        players.quorums.on_life(peer, change);
        if change == Life::Wiped {
            players.shelves.remove(&peer);
            players.unanswered.retain(|&(player, _)| player != peer.0);
            players
                .forgotten
                .extend(players.last_given.get(&peer.0).map(|&number| (peer.0, number)));
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let whole = self.ledger.whole();
        self.players.closings.retain(|&(step, _), _| step.saturating_add(16) > whole);
        self.players.judge(check)
    }

    fn on_end(&mut self, check: &mut Check) {
        self.players.on_end(check, self.ledger.whole());
    }
}

fn note_latest<T>(latest: &mut VecDeque<T>, new: T) {
    latest.truncate(3);
    latest.push_front(new);
}

fn words((player, number): Name) -> String {
    format!("input {number} of player {player}")
}

impl Players {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.quorums.on_fact(peer, fact);
        if let Some(&Gave { number, content }) = fact.get() {
            self.compare_content(check, (peer.0, number), (content, fact.evidence()));
            self.unanswered.insert((peer.0, number));
            if self.last_given.get(&peer.0) < Some(&number) {
                self.last_given.insert(peer.0, number);
                self.unseen.insert((peer.0, number), check.now());
            }
        } else if let Some(&Answered { number, step }) = fact.get() {
            self.unanswered.remove(&(peer.0, number));
            self.promises.insert((peer.0, number), (step, fact.evidence()));
            self.hold_to_promise(check, (peer.0, number));
        } else if let Some(&Received { player, number }) = fact.get() {
            note_latest(self.receipts.entry(player).or_default(), (number, fact.evidence()));
        } else if let Some(&Agreed { block, is_agreed: false, .. }) = fact.get() {
            note_latest(self.turnovers.entry(block).or_default(), fact.evidence());
        } else if let Some(&Kept { block, stamp }) = fact.get() {
            self.shelves.entry(peer).or_default().insert(block, (stamp, fact.evidence()));
        } else if let Some(Enrolled { books, .. }) = fact.get() {
            check.judged(STORED, 1);
            for (block, &(stamp, evidence)) in self.shelves.get(&peer).into_iter().flatten() {
                if !books.iter().any(|it| it.block == *block && it.stamp >= stamp) {
                    let (version, region) = (stamp.1, block.region());
                    let message = format!(
                        "{peer} said that it had version {version} of the inputs of {region}, and has restarted without it"
                    );
                    check.cite(evidence).violation(STORED, message);
                }
            }
        }
    }

    fn on_listed(&mut self, check: &mut Check, name: Name, content: (u64, Evidence)) {
        // A live player's word may be heard after its clerk's, or never.
        let is_unheard = !self.contents.contains_key(&name);
        if check.unless_excused(AS_GIVEN, is_unheard && check.is_live()) && is_unheard {
            check.violation(AS_GIVEN, format!("{} is in a list, but was never given", words(name)));
        }
        self.compare_content(check, name, content);
    }

    fn compare_content(&mut self, check: &mut Check, name: Name, content: (u64, Evidence)) {
        let &mut (first, evidence) = self.contents.entry(name).or_insert(content);
        if first != content.0 {
            let message = format!("{} has had two different contents", words(name));
            check.cite(evidence).violation(AS_GIVEN, message);
        }
    }

    fn hold_to_promise(&mut self, check: &mut Check, name: Name) {
        let Some(effect) = self.effects.get(&name) else { return };
        let Some((told, evidence)) = self.promises.remove(&name) else { return };
        check.judged(HOLDS, 1);
        if told != Some(effect.step) {
            let told =
                told.map_or("that it came too late".to_owned(), |step| format!("of step {step}"));
            let message = format!(
                "{} takes effect at step {}, but its player was told {told}",
                words(name),
                effect.step
            );
            check.cite(evidence).cite(effect.evidence).violation(HOLDS, message);
        }
    }

    fn on_closed(&mut self, check: &mut Check, names: &[Name], effect: Effect) {
        self.closings.insert((effect.step, effect.region), effect.evidence);
        for &name @ (player, _) in names {
            check.judged(ONCE, 1);
            if let Some(first) = self.effects.insert(name, effect) {
                let message = format!(
                    "{} takes effect at step {} and at step {}",
                    words(name),
                    first.step,
                    effect.step
                );
                let receipts = self.receipts.get(&player).into_iter().flatten();
                receipts.filter(|it| it.0 == name.1).for_each(|it| _ = check.cite(it.1));
                return check.cite(first.evidence).violation(ONCE, message);
            }
            let before =
                self.effects.range((player, 0)..name).next_back().map(|(&it, _)| [it, name]);
            let after =
                self.effects.range(name..=(player, u32::MAX)).nth(1).map(|(&it, _)| [name, it]);
            for [earlier, later] in before.into_iter().chain(after) {
                let (one, other) = (self.effects[&earlier], self.effects[&later]);
                if check
                    .unless_excused(IN_ORDER, self.forgotten.range(earlier..later).next().is_some())
                    && one.step >= other.step
                {
                    let message = format!(
                        "{} takes effect at step {}, and the one before it at step {}",
                        words(later),
                        other.step,
                        one.step
                    );
                    check.cite(one.evidence).cite(other.evidence).violation(IN_ORDER, message);
                }
            }
            self.hold_to_promise(check, name);
        }
    }

    fn disagree(
        &self,
        check: &mut Check,
        (step, region): (u32, Region),
        peer: PeerId,
        lists: [Vec<Name>; 2],
    ) {
        let [first, second] = lists.map(|names| match names.is_empty() {
            true => "no input".to_owned(),
            false => Vec::from_iter(names.into_iter().map(words)).join(" and "),
        });
        self.turnovers
            .get(&Block::of(region))
            .into_iter()
            .flatten()
            .for_each(|&it| _ = check.cite(it));
        self.closings.get(&(step, region)).into_iter().for_each(|&it| _ = check.cite(it));
        check.violation(
            AGREED,
            format!("step {step} of {region} was closed with {first}, but {peer} has {second}"),
        );
    }

    fn on_saw(&mut self, now: Instant, peer: PeerId, region: Region, step: u32) {
        let is_shown = |name: &Name| {
            self.effects.get(name).is_some_and(|it| it.region == region && it.step <= step)
        };
        let own = self.unseen.range((peer.0, 0)..=(peer.0, u32::MAX)).map(|(&name, _)| name);
        for name in Vec::from_iter(own.filter(is_shown)) {
            self.delays.extend(self.unseen.remove(&name).map(|given| now - given));
        }
    }

    fn judge(&mut self, check: &mut Check) -> Status {
        // The world's last steps may have been closed before too many members went.
        let is_lost = self.quorums.loss(check).is_some();
        let renewal = (!is_lost).then(|| self.renewal.judge(check, |it| self.quorums.vacancy(it)));
        match renewal {
            _ if check.work_ended().is_none() => Status::Watching,
            Some(Status::Waiting) => Status::Waiting,
            Some(_) => self.judge_answers(check),
            None => {
                check.excused(self.convergence.invariant(), 1);
                check.excused(self.renewal.invariant(), 1);
                Status::Done
            }
        }
    }

    fn judge_answers(&mut self, check: &mut Check) -> Status {
        if self.last_given.is_empty() {
            return Status::Watching;
        }
        self.convergence.judge(check, |check| {
            let &name =
                self.unanswered.iter().find(|&&(player, _)| check.is_running(PeerId(player)))?;
            check.blame(PeerId(name.0));
            Some(format!("{} has had no answer", words(name)))
        })
    }

    fn on_end(&mut self, check: &mut Check, whole: u32) {
        for (&name, &(told, evidence)) in &self.promises {
            check.judged(HOLDS, 1);
            if let Some(step) = told.filter(|&step| step <= whole) {
                let message =
                    format!("{} was acknowledged for step {step}, and is in no list", words(name));
                check.cite(evidence).violation(HOLDS, message);
            }
        }
        if self.last_given.is_empty() {
            check.skip(ONCE, "no input was given");
        }
        for name in [AS_GIVEN, IN_ORDER, HOLDS, self.convergence.invariant()] {
            check.skip(name, "too few inputs were given");
        }
        check.skip(AGREED, "the world has only one step");
    }
}
