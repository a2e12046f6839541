//! Orders, states and endings that can be counted by hand.

use super::*;

/// The orders, and the endings when merging by inputs and by hashes.
#[track_caller]
fn count(search: Search, setup: impl Fn(&mut Sim<u32>) + Sync) -> [u64; 3] {
    let [plain, by_inputs, by_hashes] = three_ways(&search, setup);
    for found in [&plain, &by_inputs, &by_hashes] {
        assert!(found.is_complete() && found.unmerged_because.is_none(), "{found}");
    }
    [plain.orders, by_inputs.endings, by_hashes.endings]
}

fn three_messages(sim: &mut Sim<u32>) {
    add(sim, LISTENER);
    add(sim, COUNTER);
}

#[test]
fn three_messages_to_one_peer_have_six_orders_and_one_on_a_fifo_link() {
    assert_eq!(count(Search::new(), three_messages), [6, 6, 6]);
    let in_order = |sim: &mut Sim<u32>| {
        sim.network().fifo(true);
        three_messages(sim);
    };
    assert_eq!(count(Search::new(), in_order), [1, 1, 1]);
}

#[test]
fn messages_to_different_peers_cannot_differ() {
    let setup = |sim: &mut Sim<u32>| {
        (0..4).for_each(|_| add(sim, LISTENER));
        add(sim, |_, ctx, _| (0..4).for_each(|to| ctx.send(peer(to), 7)));
    };
    assert_eq!(count(Search::new(), setup), [24, 1, 1]);
    // One for each subset of the messages.
    assert_eq!(Search::new().run(setup).unwrap().states, 16);
}

#[test]
fn messages_that_are_ignored_make_no_states() {
    let found = Search::new().run(|sim| {
        add(sim.merge::<Puppet>(), |_, _, _| {});
        add(sim, COUNTER);
    });
    assert_eq!(found.map(|it| (it.states, it.endings)).unwrap(), (1, 1));
}

#[test]
fn a_sum_merges_what_a_list_does_not() {
    let setup = |sim: &mut Sim<u32>| {
        add(sim, |memory, _, cue| match cue {
            Cue::Message(number) => memory[0] += number,
            _ => memory.push(0),
        });
        add(sim, COUNTER);
    };
    assert_eq!(count(Search::new(), setup), [6, 6, 1]);
}

#[test]
fn any_one_message_is_lost_or_comes_twice() {
    // A loss is an event: 6 orders, times 4 choices of the lost one. Of the lists that are heard,
    // 6 have three numbers and 6 have two.
    assert_eq!(count(Search::new().losses(1), three_messages), [24, 12, 12]);
    // The lists a, a, b, c have 12 orders, for each of three a's.
    assert_eq!(count(Search::new().duplicates(1), three_messages), [6 + 36; 3]);
}

#[test]
fn a_timer_never_overtakes_a_shorter_one_that_was_set_with_it() {
    let timers = |script| {
        count(Search::new(), move |sim| {
            add(sim, script);
            add(sim, |_, ctx, _| ctx.send(peer(0), 9));
        })
    };
    let fixed: Script = |memory, ctx, cue| {
        LISTENER(memory, ctx, cue);
        if cue == Cue::Start {
            ctx.set_timer(1, millis(500));
            ctx.set_timer(2, millis(100));
        }
    };
    let overlapping: Script = |memory, ctx, cue| {
        LISTENER(memory, ctx, cue);
        if cue == Cue::Start {
            ctx.set_timer(1, millis(500));
            ctx.set_timer_between(2, millis(100)..millis(600));
        }
    };
    // The message comes before, between or after them.
    assert_eq!([timers(fixed), timers(overlapping)], [[3; 3], [6; 3]]);
}

#[test]
fn the_bound_on_timeouts_ends_a_heartbeat() {
    let beating = |sim: &mut Sim<u32>| {
        for _ in 0..2 {
            add(sim, |memory, ctx, cue| {
                LISTENER(memory, ctx, cue);
                ctx.set_timer(0, millis(100));
            });
        }
    };
    // Each of three beats is either peer's, and the first peer has from none to all of them.
    assert_eq!(count(Search::new().timeouts(3), beating), [8, 4, 4]);
}

#[test]
fn small_draws_and_rare_branches_are_choices() {
    let setup = |sim: &mut Sim<u32>| {
        add(sim, |memory, ctx, _| {
            memory.extend([ctx.rng().below(3) as u32, ctx.rng().chance(0.01).into()]);
            memory.extend([ctx.rarely("one"), ctx.rarely("other")].map(u32::from));
        });
    };
    assert_eq!(count(Search::new().rare_branches(0), setup), [6; 3]);
    assert_eq!(count(Search::new(), setup), [6 * 3; 3]);
    assert_eq!(count(Search::new().rare_branches(2), setup), [6 * 4; 3]);
}

#[test]
fn a_crash_falls_at_every_point_and_loses_any_unsynced_writes() {
    let setup = |sim: &mut Sim<u32>| {
        add(sim, LISTENER);
        sim.call(0, |_: &mut Puppet, ctx| ["a", "b", "c"].map(|key| ctx.disk().write(key, ())));
    };
    // No crash; or one after 1, 2 or 3 writes, which leaves any subset of those. So 8 disks are
    // found after a restart.
    assert_eq!(count(Search::new().crashes(1), setup), [1 + 2 + 4 + 8, 1 + 8, 1 + 8]);
}

#[test]
fn crashes_keep_to_the_budget() {
    let setup = |spared: &'static [u32]| {
        move |sim: &mut Sim<u32>| {
            (0..3).for_each(|_| add(sim, LISTENER));
            sim.budget().most_down(1).spare(spared.iter().copied());
        }
    };
    // None, one of three, or one and then another once the first is back.
    assert_eq!(count(Search::new().crashes(2), setup(&[]))[0], 1 + 3 + 9);
    assert_eq!(count(Search::new().crashes(2), setup(&[0, 1]))[0], 1 + 1 + 1);
}

#[test]
fn scripts_keep_their_own_order_and_come_at_any_point() {
    let setup = |sim: &mut Sim<u32>| {
        add(sim, LISTENER);
        add(sim, |_, ctx, _| ctx.send(peer(0), 0));
        for (at, number) in [("1s", 1), ("2s", 2)] {
            sim.at(at, move |sim| _ = sim.call(0, |it: &mut Puppet, _| it.memory.push(number)));
        }
    };
    assert_eq!(count(Search::new(), setup), [3; 3]);
}

#[test]
fn departures_are_covered_level_by_level() {
    let orders = |most| {
        let found = Search::new().departures(most).without_merging().run(three_messages).unwrap();
        (found.orders, found.departures, found.is_complete())
    };
    // One departure gives 231, 312 and 132, as an overtaken message waits for the rest.
    assert_eq!(
        [0, 1, 2].map(orders),
        [(1, Some(0), false), (4, Some(1), false), (6, Some(2), true)]
    );
}

#[test]
fn a_timer_is_not_overtaken_by_ticks_that_add_up_to_more() {
    let setup = |sim: &mut Sim<u32>| {
        add(sim, |memory, ctx, cue| {
            LISTENER(memory, ctx, cue);
            if cue == Cue::Start {
                ctx.set_timer(9, millis(2500));
            }
            if cue != Cue::Timer(9) && memory.iter().filter(|&&it| it == 0).count() < 4 {
                ctx.set_timer(0, millis(1000));
            }
        });
    };
    // It follows the first tick, if the peer was slow, or the second; never the third.
    assert_eq!(count(Search::new(), setup), [2; 3]);
}
