//! Every instruction set that this processor has gives the same bits and the same cost.

use fearless_simd::Level;

use super::*;

/// Those above the baseline, which on x86-64 works on one lane at a time.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = best.as_sse4_2() {
        return vec![fearless_simd::Simd::level(sse), best];
    }
    vec![best]
}

fn assert_levels_agree(keys: &str) {
    let battle = battle(keys);
    for (soldiers, step) in history(&battle).zip(1..60) {
        let (own, nearby) = soldiers.split_at(soldiers.len() * 3 / 4);
        let expected = battle.step_on(Level::baseline(), step, own, nearby);
        for level in levels() {
            let found = battle.step_on(level, step, own, nearby);
            let are_equal = found.entities.iter().map(bits).eq(expected.entities.iter().map(bits));
            assert!(are_equal && found.cost == expected.cost, "{level:?} at step {step} of {keys}");
        }
    }
}

#[test]
fn in_a_melee() {
    for neighbours in [1, 7, 20] {
        assert_levels_agree(&format!(
            "platoons = 6\nsoldiers = 30\nmap = [90, 90]\nhit_chance = 0.2\nneighbours = {neighbours}"
        ));
    }
}

#[test]
fn in_a_crush_against_the_edges() {
    assert_levels_agree("platoons = 4\nsoldiers = 10\nmap = [1, 1]\nspeed = 50\ndamage = 1");
}

#[test]
fn at_the_ends_of_the_ranges() {
    assert_levels_agree(
        "soldiers = 9\nmap = [1e5, 1e5]\nperception = 0.1\nreach = 0\nspacing = 0.01",
    );
    assert_levels_agree("soldiers = 9\nperception = 1e5\nspeed = 1e5\nweights.separation = 1000");
}
