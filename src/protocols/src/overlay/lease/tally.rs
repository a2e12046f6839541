//! Counts the voters' answers.

use std::time::Duration;

use sandtable_sim::actor::{Address, Instant, Message};

use super::facts::{LeaseAcquired, LeaseElected, LeaseSaved};
use super::message::{Ballot, Grant, Version};
use super::safeguards::{ALLOW_FOR_DRIFT, RESUME_FROM_NEWEST};
use super::tenure::{Stage, hash};
use super::{Ctx, Lease, LeaseEvent, TERM};

/// How long a holder trusts each term of a grant, from when it asked. A term on the fastest clock takes
/// 4 s × 0.8 / 1.2 = 2.67 s on the slowest.
const TRUSTED_FOR: Duration = Duration::from_millis(2600);
/// How long a candidate whose majority needs a wiped voter waits for one that is intact.
const WAIT_FOR_INTACT: Duration = Duration::from_millis(1200);

fn nth_latest(mut times: Vec<Instant>, n: usize) -> Option<Instant> {
    times.sort_unstable();
    times.into_iter().nth_back(n)
}

impl<S: Message> Lease<S> {
    pub(super) fn on_grant(&mut self, ctx: &mut Ctx<S>, voter: Address, grant: Grant<S>) {
        // A grant that comes too late to count still tells how long to ask for next time.
        if voter != self.me.address && grant.ballot.holder == self.me {
            self.round_trip = (self.round_trip * 3 + (ctx.now() - grant.asked).min(TERM)) / 4;
        }
        let Some(tenure) = &mut self.tenure else { return };
        let is_latest = |known: &Grant<S>| (grant.life, grant.asked) >= (known.life, known.asked);
        if grant.ballot.holder == self.me
            && grant.ballot >= tenure.first_ballot
            && tenure.grants.get(&voter).is_none_or(is_latest)
        {
            tenure.refusers.remove(&voter);
            tenure.grants.insert(voter, grant);
            self.count(ctx);
        }
    }

    pub(super) fn on_refusal(
        &mut self,
        ctx: &mut Ctx<S>,
        voter: Address,
        ballot: Ballot,
        round: u32,
    ) {
        self.highest_round = self.highest_round.max(round);
        let Some(tenure) = self.tenure.as_mut().filter(|it| it.ballot == ballot) else { return };
        if tenure.stage == Stage::Candidate {
            tenure.refusers.insert(voter);
            if 2 * tenure.refusers.len() >= self.voters.len() {
                self.step_down(ctx);
            }
        } else if round >= ballot.round {
            let higher = self.next_ballot();
            self.tenure.iter_mut().for_each(|tenure| tenure.ballot = higher);
        }
    }

    /// Moves on as far as the grants allow.
    pub(super) fn count(&mut self, ctx: &mut Ctx<S>) {
        let wait_for_intact = WAIT_FOR_INTACT * self.terms().into();
        let (Some(tenure), majority) = (&mut self.tenure, self.voters.len() / 2 + 1) else {
            return;
        };
        let trusted_for = if ctx.keeps(ALLOW_FOR_DRIFT) { TRUSTED_FOR } else { TERM };
        let ends = tenure.grants.values().map(|it| it.asked + trusted_for * it.terms.into());
        let Some(until) = nth_latest(ends.collect(), majority - 1) else { return };
        if tenure.stage == Stage::Candidate {
            let intact = tenure.grants.values().filter(|grant| grant.is_intact).count();
            let by_intact_voters = intact + majority > self.voters.len();
            let may_hear_more = tenure.grants.len() < self.voters.len()
                && ctx.now() - tenure.began < wait_for_intact;
            if may_hear_more && !by_intact_voters {
                return;
            }
            let counts = |voter| voter == self.me.address || ctx.keeps(RESUME_FROM_NEWEST);
            let grants = tenure.grants.iter().filter(|&(&voter, _)| counts(voter));
            let newest = grants.map(|(_, grant)| grant).max_by_key(|grant| grant.version);
            tenure.state = newest.and_then(|grant| grant.state.clone());
            // The end of a candidacy is no time that anyone has promised.
            (tenure.stage, tenure.until) = (Stage::Elected, until);
            ctx.observe(LeaseElected { lease: self.name, by_intact_voters });
        }
        tenure.until = tenure.until.max(until);
        // A state is numbered under a ballot only once a majority will grant none that is lower.
        let granters = tenure.grants.values().filter(|grant| grant.ballot == tenure.ballot).count();
        if granters >= majority && tenure.version.is_none_or(|it| it.ballot < tenure.ballot) {
            tenure.version = Some(Version { ballot: tenure.ballot, serial: 0 });
            tenure.is_saved = false;
            self.renew(ctx);
        } else {
            self.count_copies(ctx, majority);
        }
        self.watch_expiry(ctx);
    }

    fn count_copies(&mut self, ctx: &mut Ctx<S>, majority: usize) {
        let Some(tenure) = &mut self.tenure else { return };
        let copies = tenure.grants.values().filter(|grant| grant.version == tenure.version).count();
        if copies < majority {
            return;
        }
        let (lease, state) = (self.name, hash(&tenure.state));
        if std::mem::replace(&mut tenure.stage, Stage::Held) == Stage::Elected {
            ctx.observe(LeaseAcquired { lease, state });
            self.events.push_back(LeaseEvent::Acquired(tenure.state.clone()));
        }
        let by_all = copies == self.voters.len();
        if !tenure.is_saved || by_all && !tenure.has_reached_all {
            (tenure.is_saved, tenure.has_reached_all) = (true, tenure.has_reached_all || by_all);
            ctx.observe(LeaseSaved { lease, state, by_all });
        }
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::PeerId;
    use sandtable_sim::actor::Recorder;

    use super::*;
    use crate::overlay::Endpoint;

    #[test]
    fn a_tenure_ends_with_its_grants_though_its_candidacy_had_longer() {
        let voters = Vec::from_iter((0..5).map(|peer| PeerId(peer).address()));
        let mut lease =
            Lease::<u64>::new(0, Endpoint { address: voters[0], life: 0 }, voters.clone());
        let mut host = Recorder::new();
        lease.on_start(&mut host.context());
        lease.round_trip = TERM;
        lease.campaign(&mut host.context());
        let &super::super::Tenure { ballot, began: asked, until, .. } =
            lease.tenure.as_ref().unwrap();
        assert!(until > asked + TERM);

        for &voter in &voters[1..4] {
            let (version, state) = (None, None);
            let grant = Grant { ballot, asked, terms: 1, life: 0, is_intact: true, version, state };
            lease.on_grant(&mut host.context(), voter, grant);
        }
        let tenure = lease.tenure.unwrap();
        assert!(tenure.stage == Stage::Elected);
        assert_eq!(tenure.until, asked + TRUSTED_FOR);
    }
}
