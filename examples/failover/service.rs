//! A primary and its backups, in plain actix. Nothing here knows of Sandtable.
//!
//! A node is primary while it holds a lease, which a majority grants by answering its heartbeat.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use actix::clock::Instant;
use actix::prelude::*;

const LEASE: Duration = Duration::from_secs(1);
const BEAT: Duration = Duration::from_millis(200);
/// Backups stand in turn, so that they seldom split the vote.
const STAGGER: Duration = Duration::from_millis(300);

/// When a primary's lease begins.
#[derive(Clone, Copy)]
pub enum LeaseFrom {
    /// The bug. The others counted from when they answered, which may be long before.
    Answer,
    Heartbeat,
}

/// The answer is whether the receiver promises to back no other node for the length of a lease.
#[derive(Clone, Debug, Message)]
#[rtype(result = "bool")]
pub struct Heartbeat {
    rank: u32,
}

#[derive(Clone, Debug, Message)]
#[rtype(result = "Result<(), NotPrimary>")]
pub struct Job;

#[derive(Debug, PartialEq)]
pub struct NotPrimary;

pub struct Node {
    rank: u32,
    /// All nodes, this one included.
    nodes: Vec<Recipient<Heartbeat>>,
    lease_from: LeaseFrom,
    lease_ends: Instant,
    backs: Option<u32>,
    promise_ends: Instant,
}

impl Node {
    pub fn new(rank: u32, nodes: Vec<Recipient<Heartbeat>>, lease_from: LeaseFrom) -> Self {
        // It may have made a promise before a crash, so it lets that run out.
        let (lease_ends, promise_ends) = (Instant::now(), Instant::now() + LEASE);
        Self { rank, nodes, lease_from, lease_ends, backs: None, promise_ends }
    }

    pub fn is_primary(&self) -> bool {
        Instant::now() < self.lease_ends
    }

    fn beat(&mut self, ctx: &mut Context<Self>) {
        let sent = Instant::now();
        if !self.is_primary() && sent < self.promise_ends + STAGGER * self.rank {
            return;
        }
        let votes = Rc::new(Cell::new(0));
        for other in &self.nodes {
            let votes = Rc::clone(&votes);
            let answer = other.send(Heartbeat { rank: self.rank }).timeout(LEASE);
            ctx.spawn(answer.into_actor(self).map(move |answer, node, _| {
                votes.set(votes.get() + usize::from(answer == Ok(true)));
                if answer == Ok(true) && votes.get() == node.nodes.len() / 2 + 1 {
                    node.take_lease(sent);
                }
            }));
        }
    }

    fn take_lease(&mut self, heartbeat_sent: Instant) {
        let begins = match self.lease_from {
            LeaseFrom::Answer => Instant::now(),
            LeaseFrom::Heartbeat => heartbeat_sent,
        };
        self.lease_ends = self.lease_ends.max(begins + LEASE);
    }
}

impl Actor for Node {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.run_interval(BEAT, Self::beat);
    }
}

impl Handler<Heartbeat> for Node {
    type Result = bool;

    fn handle(&mut self, Heartbeat { rank }: Heartbeat, _: &mut Context<Self>) -> bool {
        let promises = self.backs == Some(rank) || Instant::now() >= self.promise_ends;
        if promises {
            (self.backs, self.promise_ends) = (Some(rank), Instant::now() + LEASE);
        }
        promises
    }
}

impl Handler<Job> for Node {
    type Result = Result<(), NotPrimary>;

    fn handle(&mut self, _: Job, _: &mut Context<Self>) -> Self::Result {
        if self.is_primary() { Ok(()) } else { Err(NotPrimary) }
    }
}

/// Submits a job now and then, to one node after another until one takes it.
pub struct Client {
    nodes: Vec<Recipient<Job>>,
    last_served: Option<Instant>,
}

/// The answer is whether the client's jobs are being taken.
#[derive(Message)]
#[rtype(result = "bool")]
pub struct AreYouServed;

impl Client {
    pub fn new(nodes: Vec<Recipient<Job>>) -> Self {
        Self { nodes, last_served: None }
    }

    pub fn is_served(&self) -> bool {
        self.last_served.is_some_and(|served| served.elapsed() < LEASE)
    }

    fn submit(&mut self, ctx: &mut Context<Self>) {
        let nodes = self.nodes.clone();
        let attempts = async move {
            for node in nodes {
                if node.send(Job).timeout(BEAT).await == Ok(Ok(())) {
                    return Some(Instant::now());
                }
            }
            None
        };
        ctx.spawn(attempts.into_actor(self).map(|served, client, ctx| {
            client.last_served = client.last_served.max(served);
            ctx.run_later(BEAT, Self::submit);
        }));
    }
}

impl Actor for Client {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.submit(ctx);
    }
}

impl Handler<AreYouServed> for Client {
    type Result = bool;

    fn handle(&mut self, _: AreYouServed, _: &mut Context<Self>) -> bool {
        self.is_served()
    }
}
