//! The framework's layers that do not depend on the plug-in's types.

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Birth};

use super::search::Searches;
use super::substrate::Network;
use super::transfer::Transfers;
use crate::index::{Client, Server};
use crate::outbox::Outbox;
use crate::wire::{CoreCtx, FrameworkTimer, Note, Signal};
use crate::{FrameworkConfig, Monitoring, Notice};

pub(super) struct Core {
    pub me: Endpoint,
    pub outbox: Outbox,
    pub network: Network,
    pub searches: Searches,
    pub transfers: Transfers,
    pub monitoring: Monitoring,
    pub client: Client,
    pub server: Option<Server>,
}

impl Core {
    pub fn new(birth: &Birth, config: &FrameworkConfig) -> Self {
        let (me, group) = (Endpoint::of(birth), birth.group());
        let servers = Vec::from_iter(group.iter().take(config.servers as usize));
        let device = config.device(birth.rank());
        Self {
            me,
            outbox: Outbox::default(),
            network: Network::new(birth, &config.substrate, device),
            searches: Searches::new(config.patience),
            transfers: Transfers::new(me, config.patience),
            monitoring: Monitoring::new(birth, device, config),
            server: servers.contains(&me.address).then(|| Server::new(me, &servers, config)),
            client: Client::new(me, servers, config),
        }
    }

    pub fn on_start(&mut self, ctx: &mut CoreCtx) {
        self.network.on_start(ctx);
        self.monitoring.on_start(ctx);
        self.client.on_start(ctx);
        self.server.iter_mut().for_each(|server| server.on_start(ctx));
        self.advertise(ctx);
        self.hear_network(ctx);
    }

    pub fn on_leave(&mut self, ctx: &mut CoreCtx) {
        self.network.on_leave(ctx);
    }

    pub fn on_signal(&mut self, ctx: &mut CoreCtx, from: Address, signal: Signal) {
        match signal {
            Signal::Ring(_) | Signal::Flood(_) => self.network.on_signal(ctx, from, signal),
            Signal::Probe { life, serial, .. } => {
                self.network.meet(from);
                self.monitoring.answer(ctx, Endpoint { address: from, life }, serial);
            }
            Signal::Echo { life, to_life, serial, uplink } if to_life == self.me.life => {
                self.monitoring.on_echo(ctx, Endpoint { address: from, life }, serial, uplink);
            }
            Signal::Echo { .. } => {}
            Signal::Directory(directory) => {
                self.client.on_answer(from);
                self.outbox.tell(Notice::Directory(*directory));
            }
            Signal::Consult { .. } | Signal::Pull { .. } | Signal::Tallies { .. } => {
                if let Some(server) = &mut self.server {
                    server.on_signal(ctx, from, signal);
                }
            }
        }
        self.hear_network(ctx);
    }

    pub fn on_note(&mut self, ctx: &mut CoreCtx, from: Address, note: Note) {
        let outbox = &mut self.outbox;
        match (note, &mut self.server) {
            (Note::Hit(listing), _) => self.searches.on_hit(outbox, listing),
            (Note::Want { transfer, name, chunk }, _) => {
                let bytes = self.transfers.chunk(&name, chunk);
                outbox.send(from, Note::Chunk { transfer, chunk, bytes });
            }
            (Note::Chunk { transfer, chunk, bytes }, _) => {
                self.transfers.on_chunk(ctx, outbox, transfer, chunk, bytes);
            }
            (Note::Stored(tally), _) => self.client.on_stored(ctx, outbox, from, tally),
            (Note::Report(report), Some(server)) => server.on_report(ctx.now(), report),
            (Note::Tally(tally), Some(server)) => {
                server.store(ctx, tally);
                outbox.send(from, Note::Stored(tally));
            }
            (Note::Report(_) | Note::Tally(_), None) => {}
        }
    }

    pub fn on_failure(&mut self, ctx: &mut CoreCtx, peer: Endpoint) {
        self.monitoring.on_failure(ctx, peer);
        self.transfers.on_failure(ctx, &mut self.outbox, peer.address);
        self.hear_network(ctx);
    }

    pub fn on_timer(&mut self, ctx: &mut CoreCtx, timer: FrameworkTimer) {
        match timer {
            FrameworkTimer::Link(_) => {}
            FrameworkTimer::Ring(timer) => self.network.on_timer(ctx, timer),
            FrameworkTimer::Probe => self.monitoring.probe_next(ctx, &mut self.outbox),
            FrameworkTimer::Benchmark
            | FrameworkTimer::CpuTested
            | FrameworkTimer::StorageTested => {
                self.monitoring.benchmark(ctx, &timer, self.transfers.bytes_held());
            }
            FrameworkTimer::Report => self.client.report(ctx, &mut self.outbox, &self.monitoring),
            FrameworkTimer::Pull => self.server.iter_mut().for_each(|server| server.pull(ctx)),
            FrameworkTimer::Advertise => self.advertise(ctx),
            FrameworkTimer::Search(name) => self.search_again(ctx, name),
            FrameworkTimer::Transfer(transfer) => {
                self.transfers.fail(ctx, &mut self.outbox, transfer)
            }
        }
        self.hear_network(ctx);
    }

    /// Acts on what the substrate has brought, and on any change of neighbours.
    pub fn hear_network(&mut self, ctx: &mut CoreCtx) {
        while let Some(message) = self.network.poll_message() {
            self.on_search_message(ctx, message);
        }
        if let Some(neighbours) = self.network.poll_neighbours() {
            self.monitoring.watch(ctx, &neighbours);
        }
        if self.monitoring.take_change() {
            self.client.report_soon(ctx);
            self.outbox.tell(Notice::LinksChanged);
        }
    }
}
