//! A game for two on `ggrs`, which guesses the other player's input and rolls back if it was wrong.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use ggrs::{GgrsError, GgrsRequest, Message, PlayerType, SessionBuilder, SessionState};
use sandtable::actor::Safeguard;
use sandtable::tasks::net::{UdpSocket, lookup_host};
use sandtable::tasks::{self, Peer};

pub const SAVES_ALL: Safeguard = Safeguard::new("saves-all", "rolls all of the game back");

/// The state before a frame whose inputs are all certain.
#[derive(Debug, serde::Serialize)]
pub struct Confirmed {
    pub frame: i32,
    pub game: Game,
}

/// A tug of war. Whoever pulls for long grows tired.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Game {
    rope: i32,
    fatigue: [u8; 2],
}

impl Game {
    fn step(&mut self, pulls: [bool; 2]) {
        for ((fatigue, pulls), side) in self.fatigue.iter_mut().zip(pulls).zip([-1, 1]) {
            *fatigue = if pulls { (*fatigue + 1).min(30) } else { fatigue.saturating_sub(2) };
            self.rope += side * i32::from(pulls) * (4 - i32::from(*fatigue) / 10);
        }
    }
}

struct Rules;

impl ggrs::Config for Rules {
    type Input = bool;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Game;
    type Address = SocketAddr;
}

/// All that `ggrs` needs to play on simulated sockets.
struct Socket(UdpSocket);

impl ggrs::NonBlockingSocket<SocketAddr> for Socket {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        self.0.try_send_to(&postcard::to_allocvec(message).unwrap(), *to).unwrap();
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let mut bytes = [0; 4096];
        let next = || {
            let (count, from) = self.0.try_recv_from(&mut bytes).ok()?;
            Some((from, postcard::from_bytes(&bytes[..count]).unwrap()))
        };
        std::iter::from_fn(next).collect()
    }
}

pub async fn player(peer: Peer) -> tasks::Result {
    let (me, rival) = (peer.rank() as usize, 1 - peer.rank() as usize);
    let address = lookup_host(format!("player-{rival}:7000")).await?.next().ok_or("no rival")?;
    let mut session = SessionBuilder::<Rules>::new()
        .with_disconnect_timeout(Duration::from_secs(60))
        .add_player(PlayerType::Local, me)?
        .add_player(PlayerType::Remote(address), rival)?
        .start_p2p_session(Socket(UdpSocket::bind("0.0.0.0:7000").await?))?;

    let (mut game, mut unconfirmed) = (Game::default(), BTreeMap::new());
    let (mut rng, mut pulls) = (peer.rng(), false);
    let confirmed = peer.share(std::cell::Cell::new(0_i32));
    let mut ticks = tokio::time::interval(Duration::from_millis(16));
    loop {
        ticks.tick().await;
        session.poll_remote_clients();
        session.events().for_each(drop);
        if session.current_state() != SessionState::Running {
            continue;
        }
        pulls ^= rng.chance(0.1);
        session.add_local_input(me, pulls)?;
        let requests = match session.advance_frame() {
            Err(GgrsError::PredictionThreshold) => continue,
            requests => requests?,
        };
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(game), None);
                    unconfirmed.insert(frame, game);
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    let saved: Game = cell.load().ok_or("no state was saved")?;
                    game = if peer.keeps(SAVES_ALL) {
                        saved
                    } else {
                        Game { rope: saved.rope, ..game }
                    };
                }
                GgrsRequest::AdvanceFrame { inputs } => game.step([inputs[0].0, inputs[1].0]),
            }
        }
        while let Some(first) =
            unconfirmed.first_entry().filter(|it| *it.key() <= session.confirmed_frame())
        {
            let (frame, game) = first.remove_entry();
            peer.observe(Confirmed { frame, game });
            confirmed.set(frame);
        }
    }
}
