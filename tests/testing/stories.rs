//! The story of a failure: its evidence, its faults and its stalls.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{fmt, fs};

use sandtable::check::{Call, Failure, Linearizable, Model, Return};
use sandtable::scenario::{Outputs, Scenario, Severity};
use sandtable::trace::Page;
use sandtable::{Actor, Address, Ctx, Fault, PeerId, Sim};
use serde::Serialize;

use crate::testing::bank;
use crate::testing::child::{Child, between};
use crate::testing::embedded::{data_of, story_of};
use crate::testing::support::{Chatter, assert_has, failure, passing};

#[derive(Clone, Debug, Serialize)]
enum Note {
    Put(u32),
    Copy(u32),
    Get,
    Value(u32),
}

/// Stores a value with no sync, and copies it to peer 1. Asked by the test, it is a client.
#[derive(Debug)]
struct Store {
    value: u32,
    calls: u64,
}

impl Actor for Store {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.value = ctx.disk().read("value").unwrap_or(0);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Put(value) | Note::Copy(value) => {
                self.value = value;
                ctx.disk().write("value", value);
                if let Note::Put(_) = note {
                    ctx.send(PeerId(1).address(), Note::Copy(value));
                    ctx.send(from, Note::Value(value));
                }
            }
            Note::Get => ctx.send(from, Note::Value(self.value)),
            Note::Value(value) => ctx.observe(Return::new(self.calls, value)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Register(u32);

impl Model for Register {
    type Call = Note;
    type Result = u32;

    fn apply(&mut self, note: &Note) -> u32 {
        if let Note::Put(value) = *note {
            self.0 = value;
        }
        self.0
    }
}

/// Peer 2 makes each call at its second, on its server.
fn with_calls(sim: &mut Sim<Note>, calls: &[(f64, u32, Note)]) {
    sim.inspect::<Store>().spawn_many(3, |_| Store { value: 0, calls: 0 });
    sim.monitor(Linearizable::new(Register(0))).network().latency("10ms");
    for (seconds, server, note) in calls.iter().cloned() {
        sim.at(Duration::from_secs_f64(seconds), move |sim| {
            sim.call(2, |client: &mut Store, ctx| {
                client.calls += 1;
                ctx.observe(Call::new(client.calls, note.clone()));
                ctx.send(PeerId(server).address(), note);
            });
        });
    }
}

fn evidence(failure: &Failure) -> Vec<&str> {
    failure.chain.iter().filter_map(|line| line.strip_prefix('>')).map(str::trim).collect()
}

#[test]
fn a_stale_read_is_told_by_the_calls_that_conflict_and_not_by_later_traffic() {
    let failure = failure(|sim| {
        let healthy = (0..30).map(|count| (3.0 + f64::from(count) / 10.0, 0, Note::Put(count)));
        let stale = [(1.0, 0, Note::Put(5)), (2.0, 0, Note::Put(6)), (2.25, 1, Note::Get)];
        with_calls(sim, &Vec::from_iter(stale.into_iter().chain(healthy)));
        sim.fault(Fault::hold(0).towards([1]).at("1500ms").lasting("1s"));
    });
    let drawing = [
        "├─┤          peer 2 called Put(5) at 1s, and got 5 at 1.02s",
        "    ├─┤      peer 2 called Put(6) at 2s, and got 6 at 2.02s",
        "        ├─┤  peer 2 called Get at 2.25s, and got 5 at 2.27s",
    ];
    assert!(failure.report.violations[0].message.ends_with(&drawing.join("\n  ")), "{failure}");
    assert_eq!(evidence(&failure).len(), 6, "{failure}");
    assert_has(failure.chain.last().unwrap(), &[">   2.270000s  peer 2 gets Value(5) from peer 1"]);
    assert_has(
        &failure,
        &[
            "peer 1 gets Copy(5) from peer 0; value: 0 → 5",
            "a hold keeps back messages between peer 0 and peer 1 until 2.500000s",
            "Without the hold of peer 0 at 1.500000s, it passes. The runs part at 2.020000s.",
            "here  it sends Value(5) to peer 2\n        there  it sends Value(6) to peer 2",
        ],
    );
}

#[test]
fn a_lost_write_is_traced_through_the_crash_and_the_disk() {
    let failure = failure(|sim| {
        with_calls(sim, &[(1.0, 0, Note::Put(5)), (3.0, 0, Note::Get)]);
        sim.fault(Fault::crash(0).at("2s").lasting("500ms"));
    });
    let story = [
        "peer 0 gets Put(5) from peer 2; value: 0 → 5; writes `value` with no sync",
        "peer 0 crashes, and is down until 2.500000s; the unsynced write of `value` is lost",
        "peer 0 restarts; reads `value`",
        "peer 0 gets Get from peer 2",
    ];
    let places = story.map(|words| failure.chain.iter().position(|line| line.contains(words)));
    assert!(places[0].is_some() && places.is_sorted(), "{failure}");
}

#[test]
fn the_observation_that_is_contradicted_is_found_though_no_checker_names_it() {
    let failure = failure(|sim| {
        with_calls(sim, &[]);
        let mut seen = Vec::new();
        sim.invariant("new", move |_, it: &u32| {
            seen.push(*it);
            if seen[..seen.len() - 1].contains(it) { Err("again".into()) } else { Ok(()) }
        });
        for (second, number) in (1..).zip([3_u32, 8, 4, 9, 1, 8]) {
            sim.at(Duration::from_secs(second), move |sim| {
                sim.call(second as u32 % 3, |_: &mut Store, ctx| ctx.observe(number));
            });
        }
    });
    let both = [
        "2.000000s  peer 2 is called by the test; observes 8",
        "6.000000s  peer 0 is called by the test; observes 8",
    ];
    assert_eq!(evidence(&failure), both);
    assert_eq!(failure.report.violations[0].evidence.len(), 2);
}

#[test]
fn a_duplicate_is_marked_and_is_the_only_one_left() {
    let failure = failure(|sim| {
        bank::open(sim, false);
        sim.network().duplicate(0.5);
    });
    assert_eq!(failure.report.network.duplicated, 1, "{failure}");
    assert_has(evidence(&failure)[1], &["Deposit(1) from peer 1 AGAIN (a duplicate, sent at 0.0"]);
    assert_has(&failure, &["Without the repeat of peer 1 at 0.000000s, it passes."]);
}

#[test]
fn a_goal_that_is_missed_is_told_from_the_last_progress() {
    let failure = failure(|sim| {
        bank::open(sim, true);
        sim.fault(Fault::partition(0).outbound());
        sim.eventually("a receipt comes", "1m", |view| {
            view.blame(PeerId(1));
            view.traffic().delivered >= 2 && view.traffic().dropped == 0
        });
    });
    assert_has(evidence(&failure)[0], &["peer 0 gets Deposit(1) from peer 1; observes Credited"]);
    assert_has(
        &failure,
        &[
            "> marks the last progress",
            "sends Receipt(1) to peer 1 (lost: partition)",
            " times  peer 1's timer fires; sends Deposit(1) to peer 0, and is answered with Receipt",
            "peer 1 gets Receipt(1) from peer 0; here that never happens",
        ],
    );
}

#[test]
fn a_check_of_whole_actors_follows_the_peer_that_is_blamed_whatever_the_text_names() {
    let failure = failure(|sim| {
        sim.spawn_many(3, Chatter::new);
        sim.always("peer 0 is content", |view| {
            view.now().as_secs_f64() < 1.05 || view.blame(PeerId(2)) == PeerId(0)
        });
    });
    assert_has(evidence(&failure).concat(), &["s  peer 2"]);
    assert_has(failure, &["> marks the blamed peer's last event"]);
}

#[test]
fn a_check_of_whole_actors_is_told_up_to_the_event_that_broke_it() {
    let story = |blames: bool| {
        failure(move |sim| {
            let stores = sim.spawn_many(3, |_| Store { value: 0, calls: 0 });
            sim.budget().spare(stores);
            sim.always("at most one has 7", move |view| {
                let holders = view.actors_by_peer::<Store>().filter(|(_, it)| it.value == 7);
                let holders = Vec::from_iter(holders.map(|(peer, _)| peer));
                holders.iter().take(blames.into()).for_each(|&peer| _ = view.blame(peer));
                holders.len() < 2
            });
            // A first break heals before it is seen, and the second shares its instant.
            let healed = [("10ms", 0, 7), ("210ms", 1, 7), ("220ms", 1, 0)];
            let lasting = [("230ms", 1, 2), ("230ms", 2, 7), ("230ms", 1, 3), ("260ms", 1, 3)];
            for (at, peer, value) in healed.into_iter().chain(lasting) {
                sim.at(at, move |sim| sim.inject(peer, Note::Copy(value)));
            }
        })
    };
    let (plain, blaming) = (story(false), story(true));
    assert_has(&plain, &["> marks the event that broke it"]);
    assert_has(evidence(&plain).concat(), &["0.230000s  peer 2 gets Copy(7)"]);
    assert!(!plain.to_string().contains("Copy(3)"), "{plain}");
    assert_has(evidence(&blaming).concat(), &["peer 0 gets Copy(7)", "peer 2 gets Copy(7)"]);
}

#[test]
fn no_handler_is_said_to_have_broken_what_a_crash_in_its_instant_did() {
    let failure = failure(|sim| {
        sim.spawn_many(2, |_| Store { value: 0, calls: 0 });
        sim.at("150ms", |sim| sim.inject(1, Note::Copy(1)));
        sim.fault(Fault::crash(0).at("150ms"));
        sim.always("both are up", |view| view.actors::<Store>().count() == 2);
    });
    assert!(!failure.to_string().contains("broke it"), "{failure}");
}

#[test]
fn a_peer_that_leaves_is_not_said_to_be_called() {
    struct Leaver;

    impl Actor for Leaver {
        type Message = ();
        type Timer = ();

        fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, (): ()) {
            ctx.disk().write("heard", ());
        }

        fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
            ctx.observe('x');
        }
    }

    let failure = failure(|sim| {
        sim.spawn(|_| Leaver);
        sim.never::<char>("no farewell").fault(Fault::leave(0).at("1s")).inject(0, ());
    });
    assert_eq!(evidence(&failure), ["1.000000s  peer 0 is told to leave; observes 'x'"]);
    assert_has(&failure, &["peer 0 gets () from the test; writes `heard`"]);
}

#[test]
fn the_one_peer_that_repeats_something_else_has_a_line_of_its_own() {
    struct Waiter(u32);

    impl Actor for Waiter {
        type Message = u32;
        type Timer = ();

        fn on_start(&mut self, ctx: &mut Ctx<Self>) {
            self.on_timer(ctx, ());
        }

        fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: u32) {}

        fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
            ctx.send(PeerId(0).address(), self.0);
            ctx.set_timer((), Duration::from_secs(1));
        }
    }

    let failure = failure(|sim| {
        sim.spawn_many(4, |birth| Waiter(if birth.peer() == PeerId(3) { 7 } else { 8 }));
        sim.eventually("they pass", "1m", |_| false);
    });
    assert_has(
        failure,
        &[
            "sends 8 to peer 0; peers 1 and 2 send that too\n",
            "peer 3's timer fires; sends 7 to peer 0\n",
        ],
    );
}

#[test]
fn no_state_is_formatted_in_runs_that_pass() {
    static FORMATTED: AtomicU32 = AtomicU32::new(0);
    struct Watched;

    impl fmt::Debug for Watched {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{}", FORMATTED.fetch_add(1, Ordering::Relaxed))
        }
    }

    impl Actor for Watched {
        type Message = ();
        type Timer = ();

        fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
    }

    let setup = |sim: &mut Sim<()>, holds: bool| {
        sim.inspect::<Watched>().always("it holds", move |_| holds).spawn(|_| Watched);
    };
    passing(|sim| setup(sim, true));
    assert_eq!(FORMATTED.load(Ordering::Relaxed), 0);
    failure(|sim| setup(sim, false));
    assert!(FORMATTED.load(Ordering::Relaxed) > 0);
}

#[test]
fn the_page_of_a_failed_test_tells_the_terminal_s_story_and_has_states_and_whole_messages() {
    let setup = |sim: &mut Sim<Note>| {
        with_calls(sim, &[(1.0, 0, Note::Put(5)), (3.0, 0, Note::Get)]);
        sim.fault(Fault::crash(0).at("2s").lasting("500ms"));
    };
    let Some(child) = Child::of(|| _ = sandtable::check(200, setup)) else { return };
    let message = child.fails(&[]);
    let data = data_of(&fs::read_to_string(child.saved("html")).unwrap());
    assert_eq!(
        story_of(&data),
        format!("The story{}", between(&message, "The story", "\n\nReplay"))
    );
    let tables: Vec<Vec<usize>> = serde_json::from_value(data["log"]["states"].clone()).unwrap();
    let texts =
        |table: &Vec<usize>| Vec::from_iter(table.iter().map(|&it| &data["log"]["texts"][it]));
    assert!(tables.iter().any(|table| texts(table) == ["value", "0", "5", "calls", "0", "0"]));
}

#[test]
fn a_page_made_by_hand_has_a_story_and_a_long_message_whole() {
    struct Reader;

    impl Actor for Reader {
        type Message = Vec<u32>;
        type Timer = ();

        fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, numbers: Vec<u32>) {
            numbers.contains(&7).then(|| ctx.observe(7_u32));
        }
    }

    let (mut sim, mut html) = (Sim::new(0), Vec::new());
    sim.never::<u32>("no seven").tap(Page::new("Long")).spawn(|_| Reader);
    let numbers = |odd| [vec![1000; 150], vec![odd], vec![1000; 1000]].concat();
    [6, 7].into_iter().for_each(|odd| sim.inject(0, numbers(odd)));
    let report = sim.run();
    sim.tap_mut::<Page>().unwrap().write(&mut html, &report).unwrap();
    let html = String::from_utf8(html).unwrap();
    assert_has(story_of(&data_of(&html)), &[", .., 7, ..] from the test; observes 7"]);
    assert_has(html, &[&format!("{:?}", numbers(7))]);
}

#[test]
fn a_world_s_stall_has_one_story_from_where_it_stopped() {
    let scenario = Scenario::load("skirmish", &["disable=[keep-offering]"]).unwrap();
    let sweep = scenario.sweep(0..20).chaos(Severity::WithinBudget).fail_fast().shrink(1);
    let (failure, replay) = sweep.run(|_| {}).unwrap().shrunk.remove(0);
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("stall.html");
    let _ = replay.scenario().run_with(Outputs::default().html(&page)).unwrap();
    let story = story_of(&data_of(&fs::read_to_string(page).unwrap()));
    assert_has(&failure, &[&story]);
    assert_has(&story, &["the safeguard `keep-offering` is off", "What has repeated since"]);
    let stopped: f64 = evidence(&failure)[0].split_once('s').unwrap().0.parse().unwrap();
    assert!(stopped < failure.report.simulated.as_secs_f64() - 300.0, "{story}");
    assert_has(evidence(&failure)[0], &["observes Published"]);
    assert!(!failure.chain.iter().any(|line| line.contains("timer Pan")), "{story}");
}
