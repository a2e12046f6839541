//! The operator's one machine: logins, the control centre, introductions, and the game's server.

mod admission;
mod fanout;
mod removal;
mod server;
mod users;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fanout::Fanout;
use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Actor, Address, Birth, Ctx, Turn};
use serde::de::DeserializeOwned;
use users::Users;

use super::codec::decode;
use super::facts::Switched;
use super::message::{Control, Message, Notice};
use super::security::{public_key, secret};
use super::streams::Streams;
use super::transport::{Arrival, Transport};
use super::{EntityId, FRAME, Mode, Operator, Packet, Settings, content};

const NOTICE_ON_DISK: &str = "mmo notice";
const USERS_ON_DISK: &str = "mmo recent users";
const KEY_ON_DISK: &str = "mmo operator key";

type Accounts = Box<dyn Fn(&str, &str) -> bool>;
type Rules = Box<dyn FnMut(EntityId, &[u8]) -> bool>;

/// The operator's actor. It must have a public address.
///
/// It keeps the mode, the removals and a few users on its disk, and learns the rest again from heartbeats.
///
/// ```
#[doc = example!(game)]
/// // `game` builds a centre and three players, and `with` acts as one of them.
/// let (mut sim, _) = game(|centre: Centre| {
///     centre
///         .starting_in(Mode::Hybrid)
///         .accounts(|_account, password| password == "secret")
///         .rules(|_entity, damage: u32| damage <= 10)
///         .content(*b"a map")
/// });
/// sim.run_for("5s");
/// with(&mut sim, 3, |world| {
///     let knight = world.publish(Motion::default(), &String::new())?;
///     world.act(knight, &9000)
/// })?;
/// sim.run_for("1s");
/// sim.call(0, |centre: &mut Centre, ctx| centre.switch_to(ctx, Mode::P2p));
/// let centre = sim.view().actor::<Centre>(0).unwrap();
/// assert_eq!(centre.removed(), [PeerId(3).address()]);
/// assert_eq!((centre.users(), centre.mode()), (2, Mode::P2p));
/// # Ok::<(), Refusal>(())
/// ```
pub struct Centre {
    settings: Settings,
    operator: Option<Operator>,
    accounts: Accounts,
    rules: Rules,
    content: Rc<[u8]>,
    net: Transport,
    notice: Notice,
    users: Users,
    /// Each suspect's accusers.
    accusations: BTreeMap<Address, BTreeSet<Address>>,
    streams: Streams,
    fanout: Fanout,
}

impl Centre {
    /// A centre in [`Mode::P2p`] that admits every login and allows every action. With no
    /// `operator`, it makes a key and keeps it on its disk.
    ///
    /// # Panics
    /// If the settings do not [validate](Settings::validate).
    #[track_caller]
    pub fn new(birth: &Birth, settings: &Settings, operator: Option<Operator>) -> Self {
        let me = Endpoint::of(birth);
        Self {
            settings: settings.checked(),
            operator,
            accounts: Box::new(|_, _| true),
            rules: Box::new(|_, _| true),
            content: Rc::default(),
            net: Transport::new(me, settings),
            notice: Notice { edition: 1, ..Notice::default() },
            users: Users::default(),
            accusations: BTreeMap::new(),
            streams: Streams::new(me),
            fanout: Fanout::default(),
        }
    }

    /// The mode in which the game begins.
    #[must_use]
    pub fn starting_in(mut self, mode: Mode) -> Self {
        self.notice.mode = mode;
        self
    }

    /// Admits only the accounts and passwords that this accepts.
    #[must_use]
    pub fn accounts(self, accepts: impl Fn(&str, &str) -> bool + 'static) -> Self {
        Self { accounts: Box::new(accepts), ..self }
    }

    /// Passes on only the actions that this allows, and removes a player that asks for another.
    #[must_use]
    pub fn rules<A: DeserializeOwned>(
        self,
        mut allows: impl FnMut(EntityId, A) -> bool + 'static,
    ) -> Self {
        let rules = move |entity, bytes: &[u8]| decode(bytes).is_some_and(|it| allows(entity, it));
        Self { rules: Box::new(rules), ..self }
    }

    /// What players [download](super::Facade::download).
    #[must_use]
    pub fn content(self, content: impl Into<Rc<[u8]>>) -> Self {
        Self { content: content.into(), ..self }
    }

    /// How many players have logged in or sent a heartbeat in the last 45 s.
    pub fn users(&self) -> usize {
        self.users.count()
    }

    /// The present mode.
    pub fn mode(&self) -> Mode {
        self.notice.mode
    }

    /// The players that have been removed.
    pub fn removed(&self) -> &[Address] {
        &self.notice.revoked
    }

    /// Switches the mode, and tells every player.
    pub fn switch_to(&mut self, ctx: &mut Ctx<Self>, mode: Mode) {
        ctx.observe(Switched { mode });
        self.amend_notice(ctx, |notice| notice.mode = mode);
        self.net.flush(ctx, 1);
    }

    fn amend_notice(&mut self, turn: &mut Turn, change: impl FnOnce(&mut Notice)) {
        change(&mut self.notice);
        self.notice.edition += 1;
        turn.disk().write(NOTICE_ON_DISK, self.notice.clone());
        turn.disk().sync();
        for user in self.users.all() {
            self.net.send(turn, user, Message::Notice(self.notice.clone()));
        }
    }

    fn on_player_message(&mut self, turn: &mut Turn, from: Endpoint, message: Message) {
        let sender = from.address;
        match message {
            Message::Login { account, password } => {
                if let Some(key) = self.net.key_of(sender) {
                    self.on_login(turn, sender, key, &account, &password);
                }
            }
            Message::Heartbeat(heartbeat) => self.on_heartbeat(turn, sender, heartbeat),
            Message::Plumbing(Control::Call { peer }) => self.on_call(turn, sender, peer),
            Message::Plumbing(Control::Overloaded { from, to }) => {
                self.on_overloaded(turn, sender, from, to)
            }
            Message::Fetch { chunks } => {
                for chunk in content::serve(&self.content, chunks) {
                    self.net.send(turn, sender, chunk);
                }
            }
            message => self.serve(turn, from, message),
        }
    }
}

impl Actor for Centre {
    type Message = Packet;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        let operator = self.operator.get_or_insert_with(|| {
            let secret = ctx.disk().read(KEY_ON_DISK).unwrap_or_else(|| secret(ctx));
            ctx.disk().write(KEY_ON_DISK, secret);
            ctx.disk().sync();
            Operator::from_secret(secret)
        });
        self.net.operator_key = Some(operator.key());
        self.net.credentials.secret = secret(ctx);
        self.net.credentials.introduction.operator_key = Some(operator.key().to_bytes());
        if let Some(notice) = ctx.disk().read(NOTICE_ON_DISK) {
            self.notice = notice;
        }
        self.notice.revoked.iter().for_each(|&removed| self.net.ban(removed));
        self.users.remember(ctx.now(), ctx.disk().read(USERS_ON_DISK).unwrap_or_default());
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, packet: Packet) {
        self.net.on_packet(ctx, from, packet);
        while let Some(arrival) = self.net.poll() {
            match arrival {
                Arrival::Message(from, message) => self.on_player_message(ctx, from, message),
                Arrival::FromGuest(from, key, Message::Login { account, password }) => {
                    self.on_login(ctx, from, key, &account, &password);
                }
                Arrival::FromGuest(..) => {}
                Arrival::Met(peer) => self.streams.note_life(peer),
                Arrival::Caught(suspect, offence) => self.remove(ctx, suspect, offence),
            }
        }
        self.net.flush(ctx, 1);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        ctx.set_timer((), FRAME);
        let (now, credentials) = (ctx.now(), &mut self.net.credentials);
        let own = &mut credentials.introduction.certificate;
        if own.as_ref().is_none_or(|certificate| certificate.is_due_for_renewal(now)) {
            let key = public_key(&credentials.secret);
            *own = self.operator.as_ref().map(|operator| operator.certify(ctx.me(), &key, now));
        }
        self.users.forget_the_silent(ctx);
        self.net.on_frame(ctx);
        self.serve_frame(ctx);
        self.net.flush(ctx, 1);
    }
}
