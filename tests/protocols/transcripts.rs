//! Golden transcripts. In each file the lines that start with `>` are a script and those with `#`
//! are comments; the rest is what the script caused, less answers, probes and routine upkeep.

use std::fmt::Write;

use sandtable::actor::Message;
use sandtable::overlay::{Key, Pastry, PastryConfig};
use sandtable::sim::{Happening, Tap};
use sandtable::{Fault, Instant, PeerId, Sim};

use crate::protocols::chat::{Chat, GROUP, Payload};
use crate::protocols::strip::setup;
use crate::support::assert_golden;

const ROUTINE: &[&str] = &["Ack", "Ping", "Heartbeat", "Scout"];
const WRAPPERS: &[&str] = &["Data", "Datagram", "Direct", "Scribe", "App"];
const MILESTONES: &[&str] =
    &["Joined", "Suspected", "Parent", "Attached", "Heard", "Mastery", "Published"];

#[derive(Default)]
struct Transcript(String);

impl Tap for Transcript {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        let line = match happening {
            Happening::Send { envelope, .. } => {
                let path = envelope.type_path();
                let names =
                    Vec::from_iter(path.split("::").filter(|name| !WRAPPERS.contains(name)));
                if names.iter().any(|name| ROUTINE.contains(name)) {
                    return;
                }
                format!("{} -> {}  {}", envelope.from.0, envelope.to.0, names.join(" "))
            }
            Happening::Observe { peer, fact, .. } if MILESTONES.contains(&fact.name()) => {
                format!("{}       {fact:?}", peer.0)
            }
            _ => return,
        };
        writeln!(self.0, "{:8.3}  {line}", at.as_secs_f64()).unwrap();
    }
}

/// Plays the script in a file. `obey` takes each command, as a verb and its argument.
fn play<S, M: Message>(
    name: &str,
    mut stage: S,
    sim_of: fn(&mut S) -> &mut Sim<M>,
    obey: fn(&mut S, &str, &str),
) {
    let file = format!("protocols/transcripts/{name}.txt");
    let old = std::fs::read_to_string(format!("{}/tests/{file}", env!("CARGO_MANIFEST_DIR")));
    let mut text = String::new();
    sim_of(&mut stage).tap(Transcript::default());
    for line in old.unwrap().lines().filter(|line| line.starts_with(['>', '#'])) {
        writeln!(text, "{line}").unwrap();
        let Some(command) = line.strip_prefix("> ") else { continue };
        let (verb, argument) = command.split_once(' ').unwrap();
        obey(&mut stage, verb, argument);
        let caused = std::mem::take(&mut sim_of(&mut stage).tap_mut::<Transcript>().unwrap().0);
        if verb != "skip" {
            text += &caused;
        }
    }
    assert_golden(&file, &text);
}

fn obey<M: Message>(sim: &mut Sim<M>, verb: &str, argument: &str) {
    let (now, number) = (sim.now() - Instant::ZERO, || argument.parse::<u32>().unwrap());
    match verb {
        "skip" | "watch" => assert!(sim.run_for(argument), "{}", sim.run()),
        "join" => _ = sim.fault(Fault::join(number()).at(now)),
        "crash" => _ = sim.fault(Fault::crash(number()).at(now)),
        "wipe" => _ = sim.fault(Fault::leave(number()).wiping().at(now)),
        "restart" => _ = sim.fault(Fault::restart(number()).at(now)),
        _ => panic!("unknown command {verb:?}"),
    }
}

/// Peer 0 is the closest to the group's key, then peer 1, and so on.
fn play_on_scribe(name: &str, peers: u32) {
    let ring = PastryConfig::default().ids(|PeerId(peer)| Key(GROUP.0 + (u128::from(peer) << 124)));
    let chat: Chat<Pastry<Payload>> =
        Chat::new(peers, move |birth| Pastry::with_config(birth, &ring));
    play(
        name,
        chat,
        |chat| &mut chat.sim,
        |chat, verb, argument| match verb {
            "subscribe" => chat.subscribe(&[argument.parse().unwrap()]),
            "publish" => _ = chat.audience_of(argument.parse().unwrap()),
            _ => obey(&mut chat.sim, verb, argument),
        },
    );
}

#[test]
fn a_join() {
    play_on_scribe("join", 3);
}

#[test]
fn a_tree_repair() {
    play_on_scribe("tree_repair", 4);
}

#[test]
fn a_handover() {
    let mut sim = setup(1, 3, 1000).replicas(2).build(1).unwrap();
    sim.network().latency("10ms");
    play("handover", sim, |sim| sim, obey);
}
