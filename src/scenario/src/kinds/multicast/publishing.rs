//! Follows a `multicast` run's publications, through both of its phases.

use std::time::Duration;

use sandtable_kind::second_phase::SecondPhase;
use sandtable_protocols::overlay::check::{MulticastDelivery, MulticastTally};
use sandtable_protocols::overlay::facts::Multicast;
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};
use sandtable_sim::sim::Sim;

use super::Wire;
use super::account::Account;

const FINISHES: &str = "multicast-finishes";

pub(super) struct Publishing {
    pub delivery: MulticastDelivery,
    pub account: Account,
    limit: Duration,
    /// How many messages are still to be published, once publishing has begun.
    pub left: Option<u64>,
    has_messages: bool,
    /// The counts as the second phase began.
    first_phase: Option<MulticastTally>,
}

impl Publishing {
    pub fn new(
        delivery: MulticastDelivery,
        limit: Duration,
        has_messages: bool,
        account: Account,
    ) -> Self {
        Self { delivery, account, limit, left: None, has_messages, first_phase: None }
    }

    pub fn of(sim: &mut Sim<Wire>) -> &mut Self {
        sim.monitor_mut().expect("every run of this kind has one")
    }

    fn settle(&mut self, check: &Check) {
        for delivery in self.delivery.take_settled() {
            self.account.enter(check.now(), delivery);
        }
    }

    pub fn open_second_phase(&mut self) {
        (self.left, self.first_phase) = (None, Some(self.delivery.tally()));
    }
}

impl Monitor for Publishing {
    fn invariants(&self) -> Vec<&str> {
        [self.delivery.invariants(), vec![FINISHES]].concat()
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Multicast { id, .. }) = fact.get() {
            self.account.on_published(check.now(), peer, id);
        }
        self.delivery.on_fact(check, peer, fact);
        self.settle(check);
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.delivery.on_life(check, peer, change);
        if change.is_departure() {
            self.account.cancel_orders(peer);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let status = self.delivery.on_check(check);
        self.settle(check);
        self.account.forget_older_than(check.now(), self.limit);
        if self.left == Some(0) { status } else { Status::Working }
    }

    fn on_end(&mut self, check: &mut Check) {
        self.delivery.on_end(check);
        self.settle(check);
        check.judged(FINISHES, 1);
        if !self.has_messages {
            let names = self.delivery.invariants().into_iter().chain(["closest-peer-owns"]);
            names.for_each(|name| check.skip(name, "there are no messages"));
        }
        match (self.left, self.first_phase) {
            (None, _) => check.stalled(FINISHES, "the groups were still forming"),
            (Some(0), None) => {}
            (Some(0), Some(first)) => {
                let all = self.delivery.tally();
                let due = all.expected.saturating_sub(first.expected);
                let missed = due.saturating_sub(all.delivered - first.delivered);
                SecondPhase::judge(check, "deliveries", due, missed);
            }
            (Some(left), _) => {
                check.stalled(FINISHES, format!("{left} messages had yet to be published"))
            }
        }
    }
}
