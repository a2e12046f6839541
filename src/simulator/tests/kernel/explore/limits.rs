//! A search says what it has not covered.

use std::sync::atomic::{AtomicU32, Ordering};

use sandtable_sim::check::{Chaos, FaultKind, Interruption};

use super::*;

/// Seven messages, whose 5,040 orders all differ.
fn crowd(sim: &mut Sim<u32>) {
    add(sim, LISTENER);
    add(sim, |_, ctx, _| (0..7).for_each(|number| ctx.send(peer(0), number)));
}

#[test]
fn what_was_only_sampled_is_never_called_complete() {
    let scripts: [(Script, &str); 4] = [
        (|memory, ctx, _| memory.push(ctx.rng().below(17) as u32), "draws from more than 16"),
        (|memory, ctx, _| memory.push((ctx.rng().unit() < 0.5).into()), "draws from more than 16"),
        (
            |memory, ctx, _| memory.push(ctx.rng().clone().below(2) as u32),
            "draws from more than 16",
        ),
        (|memory, ctx, _| memory.push(ctx.now().as_secs_f64() as u32), "reads its clock"),
    ];
    for (script, words) in scripts {
        for found in three_ways(&Search::new(), |sim| add(sim, script)) {
            assert!(found.is_exhausted && !found.is_complete(), "{found}");
            assert!(
                found.to_string().starts_with("not complete") && found.sampled[0].contains(words)
            );
        }
    }
    for found in three_ways(&Search::new(), |sim| {
        add(sim, LISTENER);
        sim.always("early", |view| view.now().as_secs_f64() < 5.0);
    }) {
        assert_eq!(found.sampled, ["`early` reads the time"]);
    }
}

#[test]
fn a_run_that_is_cut_off_for_its_length_is_not_complete() {
    let endless = |sim: &mut Sim<u32>| {
        add(sim, |memory, ctx, _| {
            memory.push(0);
            ctx.set_timer(0, millis(100));
        });
    };
    for found in three_ways(&Search::new().steps(20), endless) {
        assert!(found.met_steps && !found.is_complete(), "{found}");
    }
}

#[test]
fn nothing_happens_after_the_stop_though_another_timing_might_have_time() {
    let found = three_ways(&Search::new(), |sim| {
        add(sim, |memory, ctx, _| {
            memory.push(0);
            ctx.set_timer(0, millis(100));
        });
        sim.stop_at("450ms").always("few", |view| memory_of(view, 0).len() <= 5);
    });
    assert!(found.iter().all(|it| it.is_exhausted && it.sampled[0].contains("`stop_at`")));
}

#[test]
fn a_search_that_runs_out_of_memory_says_what_it_has_covered() {
    for found in three_ways(&Search::new().memory(20_000), crowd) {
        assert_eq!(found.interrupted, Some(Interruption::Memory));
        assert!(found.departures.is_some() && !found.is_complete(), "{found}");
    }
}

#[test]
fn a_search_that_has_no_time_claims_nothing() {
    for found in three_ways(&Search::new().lasting("0s"), crowd) {
        assert_eq!((found.interrupted, found.departures), (Some(Interruption::Time), None));
    }
}

#[test]
#[should_panic = "too large to check whole"]
fn a_test_does_not_pass_on_part_of_what_it_asked() {
    _ = Search::new().memory(20_000).check(crowd);
}

#[test]
#[should_panic = "`idle` judged nothing"]
fn a_test_does_not_pass_on_an_invariant_that_judged_nothing() {
    _ = sandtable_sim::explore(|sim| {
        add(sim, LISTENER);
        sim.invariant("idle", |_, _: &String| Ok(()));
    });
}

#[test]
fn marks_are_gathered_over_all_orders() {
    for found in three_ways(&Search::new(), |sim| {
        add(sim, LISTENER);
        add(sim, COUNTER);
        sim.sometimes_holds("reversed", |view| memory_of(view, 0) == [3, 2, 1]);
        sim.sometimes_holds("doubled", |view| memory_of(view, 0) == [1, 1]);
    }) {
        assert_eq!(Vec::from_iter(found.marks), [("doubled", false), ("reversed", true)]);
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let results = [1, 2, 5].map(|jobs| {
        let failing = |sim: &mut Sim<u32>| {
            crowd(sim);
            sim.always("odd", |view| memory_of(view, 0) != [6, 1, 5, 0, 4]);
        };
        let search = Search::new().jobs(jobs);
        let [plain, merged, _] = three_ways(&search, failing);
        let cases = [&plain, &merged].map(|found| found.failure.clone().unwrap().case);
        (cases, plain.orders, merged.states, search.run(crowd).unwrap().endings)
    });
    assert!(results.iter().all(|it| *it == results[0] && it.3 == 5040));
}

#[test]
fn sizes_are_the_least_unless_given_and_a_wrong_one_is_refused() {
    let setup = |sim: &mut Sim<u32>| (0..sim.size("peers", 2..=5)).for_each(|_| add(sim, LISTENER));
    let size = |search: Search| search.run(setup).map(|found| found.bounds.sizes["peers"]);
    assert_eq!(
        [size(Search::new()).unwrap(), size(Search::new().size("peers", 4)).unwrap()],
        [2, 4]
    );
    assert!(
        size(Search::new().size("peers", 9)).unwrap_err().to_string().contains("out of its range")
    );
    assert!(size(Search::new().size("pears", 3)).unwrap_err().to_string().contains("no size"));
}

#[test]
fn a_hash_that_leaves_out_a_field_is_caught() {
    #[derive(Clone)]
    struct Careless(Vec<u32>);

    impl std::hash::Hash for Careless {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            self.0.len().hash(state);
        }
    }

    impl Actor for Careless {
        type Message = u32;
        type Timer = ();

        fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, number: u32) {
            self.0.push(number);
            ctx.send(peer(2), self.0[0]);
        }
    }

    let found = Search::new().jobs(1).run(|sim| {
        sim.merge::<Careless>().spawn(|_| Careless(Vec::new()));
        add(sim, COUNTER);
        add(sim, LISTENER);
    });
    assert!(found.unwrap_err().to_string().contains("leaves out a field"));
}

#[test]
fn a_set_up_that_does_not_repeat_is_a_failure() {
    let runs = AtomicU32::new(0);
    let found = Search::new().run(|sim| {
        add(sim, LISTENER);
        sim.inject(0, runs.fetch_add(1, Ordering::Relaxed));
    });
    assert_eq!(found.unwrap().failure.unwrap().invariant(), "deterministic");
}

#[test]
fn a_seed_that_is_read_and_faults_that_are_not_searched_are_named() {
    let seeded = three_ways(&Search::new(), |sim| {
        sim.spawn(|birth| Puppet { script: LISTENER, memory: vec![birth.seed() as u32] });
    });
    let leaving = three_ways(&Search::new(), |sim| {
        add(sim.chaos(Chaos::until("1s").kinds([FaultKind::Leave])), LISTENER);
    });
    assert!(seeded.iter().all(|found| found.sampled[0].contains("reads the seed")));
    assert!(leaving.iter().all(|found| found.sampled[0].contains("leaves")));
}

#[test]
#[should_panic = "reached the mark `a tie`"]
fn a_test_does_not_pass_without_reaching_its_marks() {
    _ = sandtable_sim::explore(|sim| add(sim.sometimes("a tie"), LISTENER));
}

#[test]
fn a_script_that_reads_the_time_is_noticed_though_a_monitor_runs_within_it() {
    for found in three_ways(&Search::new(), |sim| {
        add(sim, LISTENER);
        sim.always("true", |_| true).at("1s", |sim| {
            let seconds = sim.now().as_secs_f64() as u32;
            sim.call(0, |_: &mut Puppet, ctx| ctx.observe(seconds));
        });
    }) {
        assert_eq!(found.sampled, ["a script reads the time"]);
    }
}
