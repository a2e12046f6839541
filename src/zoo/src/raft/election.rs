//! How a leader is chosen.

use sandtable_sim::Address;
use sandtable_sim::actor::Message;

use super::{
    COMPARE_TERMS, COUNT_VOTERS_ONCE, Elected, IGNORE_OLD_VOTES, Item, Progress, Raft, RaftCtx,
    Role, Rpc, STORE_VOTE, Timer,
};
use crate::store;

impl<C: Message> Raft<C> {
    pub(super) fn await_leader(&self, ctx: &mut RaftCtx<C>) {
        ctx.set_timer_between(Timer::Election, 3 * self.heartbeat..6 * self.heartbeat);
    }

    pub(super) fn step_down(&mut self, ctx: &mut RaftCtx<C>) {
        if let Role::Leader { .. } = self.role {
            self.await_leader(ctx);
        }
        self.role = Role::Follower { leader: None };
    }

    pub(super) fn stand(&mut self, ctx: &mut RaftCtx<C>) {
        self.await_leader(ctx);
        // One that has removed itself may be the only one with the log to finish that.
        let is_leaving = self.last_change().is_some_and(|(place, _)| place >= self.committed);
        if !self.members().contains(&self.me) && !is_leaving {
            return;
        }
        (self.term, self.vote) = (self.term + 1, Some(self.me));
        store(ctx, "raft/vote", (self.term, self.vote));
        self.role = Role::Candidate { voters: Vec::new() };
        let (term, length) = (self.term, self.log.len());
        for server in self.others() {
            ctx.send(server, Rpc::AskVote { term, last_term: self.term_before(length), length });
        }
        self.on_vote(ctx, self.me, term);
    }

    pub(super) fn on_ask_vote(
        &mut self,
        ctx: &mut RaftCtx<C>,
        from: Address,
        term: u64,
        last_term: u64,
        length: usize,
    ) {
        let is_free = term == self.term && self.vote.is_none_or(|vote| vote == from);
        let is_as_new = (last_term, length) >= (self.term_before(self.log.len()), self.log.len());
        let granted =
            is_free && (is_as_new || length >= self.log.len() && !ctx.keeps(COMPARE_TERMS));
        if granted {
            self.vote = Some(from);
            if ctx.keeps(STORE_VOTE) {
                store(ctx, "raft/vote", (self.term, self.vote));
            }
            self.await_leader(ctx);
        }
        ctx.send(from, Rpc::Vote { term: self.term, granted });
    }

    pub(super) fn on_vote(&mut self, ctx: &mut RaftCtx<C>, from: Address, term: u64) {
        let (members, is_member) = (self.members().len(), self.members().contains(&from));
        let Role::Candidate { voters } = &mut self.role else { return };
        if !is_member
            || term < self.term && ctx.keeps(IGNORE_OLD_VOTES)
            || voters.contains(&from) && (term < self.term || ctx.keeps(COUNT_VOTERS_ONCE))
        {
            return;
        }
        voters.push(from);
        if 2 * voters.len() > members {
            let progress = Progress { next: self.log.len(), matched: 0, round: 0 };
            let followers = self.others().map(|server| (server, progress)).collect();
            self.role = Role::Leader { followers, round: 0 };
            ctx.cancel_timer(Timer::Election);
            ctx.observe(Elected { term: self.term });
            self.append(ctx, Item::Nothing);
        }
    }
}
