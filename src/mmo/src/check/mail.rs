//! Reliable updates and chat arrive once and in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use sandtable_protocols::overlay::{Endpoint, Key};
use sandtable_sim::actor::{Evidence, Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use crate::facts::{Abandoned, Forgot, Listening, Mailed, Online, Opened, Overheard, Spoke};
use crate::groups::MOST_KEPT;

const ARRIVES: &str = "mail-arrives";
const IN_ORDER: &str = "mail-once-and-in-order";

/// Checks `mail-once-and-in-order`, always, and `mail-arrives`: between peers that stay up, nothing
/// is on its way for longer than a limit without a fault. If a fault with no end keeps it from
/// arriving, the run is stalled.
#[derive(Default)]
pub(crate) struct MailArrives {
    limit: Duration,
    centre: Option<PeerId>,
    cheats: Vec<PeerId>,
    online: BTreeSet<Endpoint>,
    /// What each peer has sent each other and it has yet to get.
    on_the_way: BTreeMap<(Endpoint, Endpoint), VecDeque<Sent>>,
    /// What a sender has given up on, which may still arrive before anything later.
    abandoned: BTreeMap<(Endpoint, Endpoint), VecDeque<u64>>,
    /// All that each speaker has said in each group.
    spoken: BTreeMap<Key, BTreeMap<Endpoint, Vec<Sent>>>,
    /// How many of those a speaker has dropped since it left.
    forgotten: BTreeMap<(Key, Endpoint), usize>,
    members: BTreeMap<(Key, Endpoint), Instant>,
    /// How many of a speaker's lines a member has been given.
    heard: BTreeMap<(Key, Endpoint, Endpoint), usize>,
    delivered: u64,
    /// When a fault of the network or the centre was first seen to have no end.
    lasting_since: Option<Instant>,
}

struct Sent {
    digest: u64,
    at: Instant,
    evidence: Evidence,
}

fn name(endpoint: Endpoint) -> PeerId {
    PeerId::at(endpoint.address)
}

impl MailArrives {
    /// With this limit. Nothing is owed to or from cheats.
    pub fn within(limit: Duration, centre: PeerId, cheats: &[PeerId]) -> Self {
        Self { limit, centre: Some(centre), cheats: cheats.to_vec(), ..Self::default() }
    }

    /// How many reliable updates and lines have been delivered.
    pub fn delivered(&self) -> u64 {
        self.delivered
    }

    fn on_opened(&mut self, check: &mut Check, &Opened { from, to, digest }: &Opened) {
        if let Some(mut late) = self.abandoned.remove(&(from, to))
            && let Some(place) = late.iter().position(|&item| item == digest)
        {
            self.abandoned.insert((from, to), late.split_off(place + 1));
            return;
        }
        let queue = self.on_the_way.entry((from, to)).or_default();
        let expected = queue.pop_front();
        if queue.is_empty() {
            self.on_the_way.remove(&(from, to));
        }
        if expected.as_ref().is_none_or(|next| next.digest != digest)
            && !self.cheats.contains(&name(from))
        {
            let flaw = if expected.is_some() { "out of turn" } else { "that it was not owed" };
            check.violation(
                IN_ORDER,
                format!("{} got an item from {} {flaw}", name(to), name(from)),
            );
        }
    }

    fn on_overheard(
        &mut self,
        check: &mut Check,
        &Overheard { from, to, group, digest }: &Overheard,
    ) {
        let lines = self.spoken.entry(group).or_default().entry(from).or_default();
        let heard = self.heard.entry((group, from, to)).or_default();
        // Lines that the speaker no longer keeps may be passed over.
        let forgotten = self.forgotten.get(&(group, from)).copied().unwrap_or(0);
        let last_allowed = lines.len().saturating_sub(MOST_KEPT).max(forgotten).max(*heard);
        let is_it = |&place: &usize| lines.get(place).is_some_and(|line| line.digest == digest);
        match (*heard..=last_allowed).find(is_it) {
            Some(place) => *heard = place + 1,
            None => {
                let message =
                    format!("{} got a group's line from {} out of turn", name(to), name(from));
                check.violation(IN_ORDER, message);
            }
        }
    }

    /// The oldest item that one running peer still owes another.
    fn oldest_owed(&self, check: &Check) -> Option<(Instant, Endpoint, Endpoint, Evidence)> {
        let mailed = self.on_the_way.iter().filter_map(|(&(from, to), it)| {
            it.front().map(|sent| (sent.at, from, to, sent.evidence))
        });
        let spoken = self.members.iter().flat_map(|(&(group, to), &joined)| {
            let speakers = self.spoken.get(&group).into_iter().flatten();
            speakers.filter(move |(from, _)| **from != to).filter_map(move |(&from, lines)| {
                let heard = self.heard.get(&(group, from, to)).copied().unwrap_or(0);
                let forgotten = self.forgotten.get(&(group, from)).copied().unwrap_or(0);
                let line = lines.get(heard.max(forgotten))?;
                Some((line.at.max(joined), from, to, line.evidence))
            })
        });
        let counts = |peer: Endpoint| self.online.contains(&peer) && check.is_running(name(peer));
        mailed.chain(spoken).filter(|&(_, from, to, _)| counts(from) && counts(to)).min()
    }
}

impl Monitor for MailArrives {
    fn invariants(&self) -> Vec<&str> {
        vec![IN_ORDER, ARRIVES]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Mailed", "Opened", "Abandoned", "Spoke", "Forgot", "Overheard", "Listening", "Online"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let now = check.now();
        let sent = |digest| Sent { digest, at: now, evidence: fact.evidence() };
        if let Some(&Mailed { from, to, digest }) = fact.get() {
            self.on_the_way.entry((from, to)).or_default().push_back(sent(digest));
        } else if let Some(&Abandoned { from, to }) = fact.get() {
            let items = self.on_the_way.remove(&(from, to)).into_iter().flatten();
            self.abandoned.entry((from, to)).or_default().extend(items.map(|item| item.digest));
        } else if let Some(opened) = fact.get() {
            self.delivered += 1;
            self.on_opened(check, opened);
        } else if let Some(&Spoke { from, group, digest }) = fact.get() {
            self.spoken.entry(group).or_default().entry(from).or_default().push(sent(digest));
        } else if let Some(&Forgot { from, group }) = fact.get() {
            let said = self.spoken.entry(group).or_default().entry(from).or_default().len();
            self.forgotten.insert((group, from), said);
        } else if let Some(overheard) = fact.get() {
            self.delivered += 1;
            self.on_overheard(check, overheard);
        } else if let Some(&Listening { me, group, on }) = fact.get() {
            self.members.remove(&(group, me));
            self.members.extend(on.then_some(((group, me), now)));
        } else if let Some(&Online { me }) = fact.get().filter(|_| !self.cheats.contains(&peer)) {
            self.online.insert(me);
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change.is_departure() {
            self.online.retain(|&endpoint| name(endpoint) != peer);
            self.members.retain(|&(_, member), _| name(member) != peer);
            self.heard.retain(|&(.., member), _| name(member) != peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let Some((sent, from, to, evidence)) = self.oldest_owed(check) else { return Status::Done };
        let calm =
            check.calm_since().filter(|_| self.centre.is_some_and(|it| check.is_running(it)));
        if calm.is_none() && check.has_faults_ahead() {
            self.lasting_since = None;
            return Status::Done;
        }
        let since = calm.unwrap_or_else(|| *self.lasting_since.get_or_insert(check.now()));
        if check.now() - sent.max(since) >= self.limit {
            let message =
                format!("what {} sent {} at {sent} has not arrived", name(from), name(to));
            check.cite(evidence).blame(name(from));
            match calm {
                Some(_) => check.overdue(ARRIVES, message),
                None => check.stalled(ARRIVES, format!("a fault never ended, and {message}")),
            }
        }
        Status::Waiting
    }

    fn on_end(&mut self, check: &mut Check) {
        for name in [IN_ORDER, ARRIVES] {
            check.judged(name, self.delivered);
            if self.on_the_way.is_empty() {
                check.skip(name, "nothing was sent reliably");
            }
        }
    }
}
