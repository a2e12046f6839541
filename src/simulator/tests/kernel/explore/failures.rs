//! What a search finds is an ordinary case.

use sandtable_sim::check::{Check, Failure, Monitor, Status};
use sandtable_sim::{Chaos, Fault, Outcome};

use super::*;

/// The failure, which every way of searching finds, and which its case gives again from a file.
#[track_caller]
fn failure(search: Search, departures: u32, setup: impl Fn(&mut Sim<u32>) + Sync) -> Failure {
    let failures = three_ways(&search, &setup).map(|found| {
        assert!(found.to_string().contains("and no fewer will do"), "{found}");
        let failure = found.failure.unwrap();
        assert_eq!(failure.case.departures(), departures, "{failure}");
        let saved = serde_json::to_string(&failure.case).unwrap();
        let mut sim = Sim::of_case(serde_json::from_str(&saved).unwrap());
        setup(&mut sim);
        assert_eq!(sim.run().fingerprint, failure.report.fingerprint);
        failure
    });
    println!("{}", failures[2]);
    failures[2].clone()
}

#[track_caller]
fn assert_says(failure: &Failure, words: &[&str]) {
    let text = failure.to_string();
    words.iter().for_each(|words| assert!(text.contains(words), "no {words:?} in {text}"));
}

#[test]
fn one_message_overtakes_another() {
    let failure = failure(Search::new(), 1, |sim| {
        add(sim, LISTENER);
        add(sim, COUNTER);
        sim.always("in order", |view| memory_of(view, 0).is_sorted());
    });
    let words = "`2` from peer 1 to peer 0 comes before `1`";
    assert_says(&failure, &[words, "LATE", "Without departure 1"]);
}

#[test]
fn a_whole_chain_overtakes_a_message_in_one_departure() {
    failure(Search::new(), 1, |sim| {
        add(sim, LISTENER);
        add(sim, |_, ctx, cue| match cue {
            Cue::Message(0) => ctx.send(peer(0), 2),
            Cue::Message(hops) => ctx.send(peer(1), hops - 1),
            _ => [(0, 1), (1, 10)].into_iter().for_each(|(to, it)| ctx.send(peer(to), it)),
        });
        sim.always("in order", |view| memory_of(view, 0).is_sorted());
    });
}

#[test]
fn the_chaos_says_what_may_go_wrong_and_a_goal_is_judged_at_the_end() {
    let setup = |sim: &mut Sim<u32>| {
        add(sim, LISTENER);
        add(sim, COUNTER);
        sim.eventually("all heard", "1s", |view| memory_of(view, 0).len() >= 3);
    };
    assert!(Search::new().run(setup).unwrap().is_complete());
    let stormy = |sim: &mut Sim<u32>| setup(sim.chaos(Chaos::until("1s")));
    assert_says(&failure(Search::new().crashes(0), 1, stormy), &["to peer 0 is lost"]);
    assert_says(&failure(Search::new().losses(0), 1, stormy), &["peer 0 crashes"]);
}

#[test]
fn a_timer_that_jumps_past_a_deadline_fails_no_goal() {
    let found = three_ways(&Search::new(), |sim| {
        add(sim, LISTENER);
        add(sim, COUNTER);
        add(sim, |_, ctx, cue| {
            if cue == Cue::Start {
                ctx.set_timer(0, millis(60_000));
            }
        });
        sim.deadline("2s").eventually("all heard", "1s", |view| memory_of(view, 0).len() == 3);
    });
    assert!(found.iter().all(Exploration::is_complete));
}

#[test]
fn a_message_that_comes_too_soon_to_be_heeded_is_missed() {
    let failure = failure(Search::new(), 1, |sim| {
        add(sim, |memory, _, cue| {
            if cue == Cue::Message(memory.len() as u32 + 1) {
                memory.push(0);
            }
        });
        add(sim, COUNTER);
        sim.eventually("all heeded", "1s", |view| memory_of(view, 0).len() == 3);
    });
    assert_eq!(failure.invariant(), "all heeded");
}

#[test]
fn a_copy_comes_late() {
    let failure = failure(Search::new().duplicates(1), 1, |sim| {
        add(sim, LISTENER);
        add(sim, COUNTER);
        sim.network().fifo(false);
        sim.always("1 is not last", |view| memory_of(view, 0) != [1, 2, 3, 1]);
    });
    assert_says(&failure, &["and a copy follows", "AGAIN"]);
}

#[test]
fn a_promise_is_sent_before_it_is_synced() {
    let failure = failure(Search::new().crashes(1), 2, |sim| {
        add(sim, LISTENER);
        add(sim, |memory, ctx, cue| match cue {
            Cue::Start => memory.extend(ctx.disk().read::<u32>("promise")),
            _ => {
                memory.push(1);
                ctx.disk().write("promise", 1_u32);
                ctx.send(peer(0), 1);
                ctx.disk().sync();
            }
        });
        sim.budget().spare([0]);
        sim.inject(1, 0);
        sim.eventually("kept", "1s", |view| memory_of(view, 0).len() <= memory_of(view, 1).len());
    });
    let words =
        ["crashes after 2 of its handler's 3 effects", "unsynced write of `promise` is lost"];
    assert_says(&failure, &words);
}

#[test]
fn a_panic_is_a_failure_of_its_own_order() {
    let failure = failure(Search::new(), 1, |sim| {
        add(sim, |memory, ctx, cue| {
            assert!(cue != Cue::Message(3) || memory.len() == 2, "too soon");
            LISTENER(memory, ctx, cue);
        });
        add(sim, COUNTER);
    });
    assert_eq!(failure.invariant(), "no-panic");
}

#[test]
fn the_order_of_observations_on_different_peers_counts() {
    failure(Search::new(), 1, |sim| {
        for _ in 0..2 {
            add(sim, |_, ctx, cue| {
                if cue != Cue::Start {
                    ctx.observe(());
                }
            });
        }
        (0..2).for_each(|peer| sim.inject(peer, 0));
        let mut seen = Vec::new();
        sim.invariant("in order", move |peer, (): &()| {
            seen.push(peer);
            if seen.is_sorted() { Ok(()) } else { Err("backwards".into()) }
        });
    });
}

#[test]
fn a_check_that_remembers_the_peers_sees_every_path() {
    /// Fails only if it has seen peer 1 ahead, and then both level.
    struct Sly(bool);

    impl Monitor for Sly {
        fn on_check(&mut self, check: &mut Check) -> Status {
            let heard = [0, 1].map(|peer| memory_of(check, peer).len());
            self.0 |= heard == [0, 1];
            if self.0 && heard == [1, 1] {
                check.violation("sly", "peer 1 was first");
            }
            Status::Watching
        }
    }

    failure(Search::new(), 1, |sim| {
        (0..2).for_each(|_| add(sim, LISTENER));
        (0..2).for_each(|peer| sim.inject(peer, 0));
        sim.monitor(Sly(false));
    });
}

#[test]
fn a_cycle_that_makes_no_progress_is_reported() {
    let setup = |sim: &mut Sim<u32>| {
        // It asks for ever, and after 2 has overtaken 1 it is refused for ever.
        add(sim, |memory, ctx, cue| match cue {
            Cue::Message(9) => ctx.send(peer(1), u32::from(memory == &[1, 2])),
            _ => LISTENER(memory, ctx, cue),
        });
        add(sim, |memory, ctx, cue| match cue {
            Cue::Start => [1, 2, 9].into_iter().for_each(|it| ctx.send(peer(0), it)),
            Cue::Message(1) => memory.push(1),
            _ => ctx.send(peer(0), 9),
        });
        sim.merge::<Puppet>().network().latency("10ms");
    };
    let with_goal = |sim: &mut Sim<u32>| {
        setup(sim);
        sim.eventually("served", "1s", |view| memory_of(view, 1) == [1]);
    };
    let failure = Search::new().run(with_goal).unwrap().failure.unwrap();
    assert_eq!((failure.invariant(), failure.case.departures()), ("served", 1));
    assert_says(&failure, &["a cycle makes no progress"]);

    let failure = Search::new().run(setup).unwrap().failure.unwrap();
    assert_eq!(failure.report.outcome, Outcome::Stalled);
    assert_says(&failure, &["a cycle makes no progress"]);
}

#[test]
fn a_heartbeat_is_a_cycle_and_no_failure() {
    let found = Search::new().run(|sim| {
        add(sim, |_, ctx, _| ctx.set_timer(0, millis(100)));
        sim.merge::<Puppet>().always("up", |view| view.is_up(PeerId(0)));
    });
    let found = found.unwrap();
    assert!(found.is_complete() && found.states == 1, "{found}");
}

#[test]
fn a_planned_fault_falls_anywhere_in_the_order() {
    failure(Search::new(), 1, |sim| {
        add(sim, LISTENER);
        add(sim, COUNTER);
        sim.fault(Fault::partition([0]).at("1s").lasting("1s"));
        sim.eventually("all heard", "5s", |view| memory_of(view, 0).len() == 3);
    });
}

#[test]
fn a_saved_order_passes_once_the_protocol_is_mended() {
    let setup = |script| {
        move |sim: &mut Sim<u32>| {
            add(sim, script);
            add(sim, COUNTER);
            sim.always("in order", |view| memory_of(view, 0).is_sorted());
        }
    };
    let mut sim = Sim::of_case(failure(Search::new(), 1, setup(LISTENER)).case);
    setup(|memory, ctx, cue| {
        LISTENER(memory, ctx, cue);
        memory.sort_unstable();
    })(&mut sim);
    sim.run().assert_pass();
}

#[test]
fn a_stored_order_with_every_kind_of_departure_opens() {
    let slot = r#"{"kind":"message","from":1,"to":0,"nth":NTH}"#;
    let [first, second] = ["0", "1"].map(|nth| slot.replace("NTH", nth));
    let saved = format!(
        r#"{{"format":1,"case":{{"seed":0,"order":{{"steps":1000,"timeouts":3,"downtime":"1s","departures":[
            {{"step":0,"choice":{{"roll":{{"die":0,"value":1}}}}}},
            {{"step":1,"choice":{{"take":{second}}}}},
            {{"step":2,"choice":{{"lose":{first}}}}},
            {{"step":3,"choice":{{"repeat":{first}}}}},
            {{"step":5,"choice":{{"crash":{{"peer":1,"then":"never"}}}}}}]}}}}}}"#
    );
    let report = sandtable_sim::replay(&saved, |sim| {
        add(sim, |memory, ctx, cue| match cue {
            Cue::Start => memory.push(ctx.rarely("odd").into()),
            _ => LISTENER(memory, ctx, cue),
        });
        add(sim, COUNTER);
        sim.eventually("as stored", "1s", |view| memory_of(view, 0) == [1, 2, 3, 3]);
    });
    assert_eq!(report.peers.live, 1);
}

#[test]
fn what_a_script_sets_up_or_remembers_depends_on_when_it_ran() {
    let start = |sim: &mut Sim<u32>| {
        add(sim, |memory, ctx, cue| {
            LISTENER(memory, ctx, cue);
            if cue != Cue::Start {
                ctx.observe(());
            }
        });
        add(sim, |_, ctx, _| ctx.send(peer(0), 1));
    };
    failure(Search::new(), 1, |sim| {
        start(sim);
        sim.at("1s", |sim| _ = sim.never::<()>("nothing comes late"));
    });
    failure(Search::new(), 1, |sim| {
        start(sim);
        let seen = std::rc::Rc::new(std::cell::Cell::new(0));
        let later = seen.clone();
        sim.at("1s", move |sim| seen.set(memory_of(&sim.view(), 0).len()));
        sim.at("2s", move |sim| {
            let is_same = later.get() == memory_of(&sim.view(), 0).len();
            assert!(is_same, "it changed between the scripts");
        });
    });
}

#[test]
fn messages_that_circle_until_a_timer_stops_them_are_no_stall() {
    let found = Search::new().run(|sim| {
        add(sim.merge::<Puppet>(), |memory, ctx, cue| {
            match cue {
                Cue::Start => ctx.set_timer(0, millis(20_000)),
                Cue::Timer(_) => return memory.push(0),
                Cue::Message(_) => {}
            }
            memory.is_empty().then(|| ctx.send(peer(0), 0));
        });
        sim.network().latency("100us");
    });
    assert!(found.unwrap().is_complete());
}
