//! A player's dealings with the centre: its certificate, heartbeats and accusations.

use std::time::Duration;

use sandtable_sim::actor::{Address, Instant};
use serde::{Deserialize, Serialize};

use super::{Cheat, Ctx, Engine};
use crate::message::{Heartbeat, Message, Notice};
use crate::security::{Certificate, secret};
use crate::{Discovery, Event, Offence, OperatorKey};

pub(crate) const HEARTBEAT: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);
/// Peers that may be on another ring are asked for this often, and on a LAN called for.
const SEARCH_INTERVAL: Duration = Duration::from_secs(60);
const ON_DISK: &str = "mmo identity";

/// What lets a player come back while the centre is down.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    account: String,
    secret: [u8; 32],
    certificate: Certificate,
    operator_key: Option<[u8; 32]>,
    notice: Notice,
    recent: Vec<Address>,
}

#[derive(Clone)]
struct Account {
    name: String,
    password: String,
}

#[derive(Default)]
pub(super) struct Login {
    account: Option<Account>,
    pub notice: Notice,
    pub is_online: bool,
    recent: Vec<Address>,
    accused: Vec<(Address, Offence)>,
    next_attempt: Instant,
    pub next_heartbeat: Instant,
    next_search: Instant,
}

impl Engine {
    pub(crate) fn log_in(&mut self, ctx: &mut Ctx, account: &str, password: &str) {
        if self.is_logged_in() || self.cheat == Some(Cheat::Impostor) {
            return;
        }
        self.login.account =
            Some(Account { name: account.to_owned(), password: password.to_owned() });
        let stored = ctx
            .disk()
            .read::<Identity>(ON_DISK)
            .filter(|it| it.account == account && !it.certificate.has_run_out(ctx.now()));
        if let Some(Identity { secret, certificate, operator_key, notice, recent, .. }) = stored {
            let pinned = operator_key.as_ref().and_then(OperatorKey::from_bytes);
            self.net.operator_key = self.net.operator_key.or(pinned);
            // A session from a denied login is under another key, and would stay a guest's.
            self.net.disconnect(self.settings.centre);
            self.net.credentials.secret = secret;
            self.on_admitted(ctx, certificate, notice, recent, false);
        } else if self.login.next_attempt == Instant::ZERO {
            self.net.credentials.secret = secret(ctx);
        }
        self.contact_centre(ctx);
    }

    /// Whether it has been told to log in, and has not been denied.
    pub(crate) fn wants_to_play(&self) -> bool {
        self.login.account.is_some()
    }

    pub(super) fn contact_centre(&mut self, ctx: &mut Ctx) {
        let now = ctx.now();
        let centre = self.settings.centre;
        let login = &mut self.login;
        // The centre answers no hello with an expired certificate, but takes one with none.
        if self.net.credentials.introduction.certificate.take_if(|it| it.has_run_out(now)).is_some()
        {
            self.net.disconnect(centre);
        }
        if self.net.credentials.introduction.certificate.is_none() {
            self.net.disconnect_if_silent(ctx, centre);
        }
        let certificate = self.net.credentials.introduction.certificate.as_ref();
        let needs_certificate = certificate.is_none_or(|it| it.is_due_for_renewal(now));
        if let Some(Account { name: account, password }) =
            login.account.clone().filter(|_| needs_certificate && now >= login.next_attempt)
        {
            login.next_attempt = now + RETRY;
            self.net.send(ctx, centre, Message::Login { account, password });
        }
        if self.ring.is_none() {
            return;
        }
        if let Some(fetch) = self.download.as_mut().and_then(|download| download.request(now)) {
            self.net.send(ctx, centre, fetch);
        }
        if now < login.next_heartbeat {
            return;
        }
        let is_searching = !login.is_online || now >= login.next_search;
        if is_searching {
            login.next_search = now + SEARCH_INTERVAL;
        }
        if is_searching && self.settings.discovers_by(Discovery::Lan) {
            self.net.announce_on_lan(ctx);
        }
        login.next_heartbeat = now + if login.is_online { HEARTBEAT } else { RETRY * 2 };
        let heartbeat = Heartbeat {
            edition: login.notice.edition,
            is_on_ring: login.is_online,
            wants_recent: is_searching && self.settings.discovers_by(Discovery::Recent),
            accused: login.accused.clone(),
        };
        self.net.send(ctx, centre, Message::Heartbeat(heartbeat));
    }

    pub(super) fn on_centre_message(&mut self, ctx: &mut Ctx, message: Message) {
        match message {
            Message::Admitted { certificate, notice, recent } => {
                let is_first = recent.is_empty() && self.settings.discovers_by(Discovery::Recent);
                self.login.next_heartbeat = ctx.now() + RETRY * 2;
                self.on_admitted(ctx, certificate, notice, recent, is_first);
            }
            Message::Denied => self.events.extend(self.login.account.take().map(|_| Event::Denied)),
            Message::Notice(notice) => {
                self.on_notice(notice);
                self.store_identity(ctx);
            }
            Message::Recent(recent) => {
                recent.iter().for_each(|&peer| self.introduce_to_ring(peer));
                self.login.recent = recent;
                self.store_identity(ctx);
            }
            Message::Posted { from, mail } if !self.net.has_banned(from.address) => {
                self.on_mail(ctx, from, mail);
            }
            Message::Content { chunk, of, bytes } => {
                let whole = self.download.as_mut().and_then(|it| it.on_chunk(chunk, of, bytes));
                if let Some(content) = whole {
                    self.download = None;
                    self.events.push_back(Event::Downloaded(content));
                }
            }
            _ => {}
        }
    }

    fn on_admitted(
        &mut self,
        ctx: &mut Ctx,
        certificate: Certificate,
        notice: Notice,
        recent: Vec<Address>,
        is_first: bool,
    ) {
        self.net.credentials.introduction.certificate = Some(certificate);
        self.on_notice(notice);
        if self.ring.is_none() {
            if self.settings.discovers_by(Discovery::Lan) {
                self.net.announce_on_lan(ctx);
            }
            let is_listed = self.settings.discovers_by(Discovery::Recent);
            self.join_ring(ctx, if is_listed { &recent } else { &[] }, is_first);
        }
        self.login.recent = recent;
        self.store_identity(ctx);
    }

    fn store_identity(&mut self, ctx: &mut Ctx) {
        let (credentials, login) = (&self.net.credentials, &self.login);
        let (Some(Account { name: account, .. }), Some(certificate)) =
            (login.account.clone(), credentials.introduction.certificate.clone())
        else {
            return;
        };
        let identity = Identity {
            account,
            secret: credentials.secret,
            certificate,
            operator_key: self.net.operator_key.map(OperatorKey::to_bytes),
            notice: login.notice.clone(),
            recent: login.recent.clone(),
        };
        ctx.disk().write(ON_DISK, identity);
        ctx.disk().sync();
    }

    fn on_notice(&mut self, notice: Notice) {
        if notice.edition <= self.login.notice.edition {
            return;
        }
        notice.revoked.iter().for_each(|&peer| self.forget(peer));
        self.login.accused.retain(|(suspect, _)| !notice.revoked.contains(suspect));
        self.net.has_nats = notice.has_nats;
        if notice.mode != self.mode() && self.ring.is_some() {
            self.events.push_back(Event::Switched(notice.mode));
        }
        self.login.notice = notice;
    }

    pub(super) fn on_caught(&mut self, ctx: &mut Ctx, suspect: Address, offence: Offence) {
        self.forget(suspect);
        self.login.accused.push((suspect, offence));
        self.login.next_heartbeat = ctx.now();
    }

    fn forget(&mut self, peer: Address) {
        self.net.ban(peer);
        self.replicas.forget_those_of(peer);
        self.streams.give_up_on(peer);
    }
}
