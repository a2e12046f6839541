//! The zoo is checked completely at the sizes that its page states.

use sandtable::check::Search;
use sandtable::scenario::Scenario;
use sandtable::zoo::PROTOCOLS;

#[test]
#[ignore = "millions of states"]
fn each_protocol_is_checked_completely_within_the_bounds_of_its_rows() {
    let page = include_str!("../../docs/zoo.md").split("## Every order").nth(1).unwrap();
    for protocol in PROTOCOLS {
        let rows = page.lines().filter(|row| row.starts_with(&format!("| `{}` |", protocol.name)));
        let mut checked = 0;
        for row in rows {
            let numbers = row.split('|').filter_map(|it| it.trim().replace(',', "").parse().ok());
            let [timeouts, losses, duplicates, crashes, states]: [u32; 5] =
                Vec::from_iter(numbers).try_into().unwrap();
            let search = Search::new().timeouts(timeouts).losses(losses as u8);
            let search = search.duplicates(duplicates as u8).crashes(crashes as u8);
            let found = protocol.explore(&search, None).unwrap();
            assert!(found.is_complete() && found.states == u64::from(states), "{row}\n{found}");
            checked += 1;
        }
        assert!(checked > 0, "{} has no row", protocol.name);
    }
}

#[test]
#[ignore = "hundreds of runs"]
fn the_world_passes_with_any_one_fault_and_fails_without_these_safeguards() {
    let world = Scenario::from_toml(include_str!("../two_regions.toml")).unwrap();
    let search = Search::new().departures(1).losses(1).duplicates(1).crashes(1);
    let search = search.for_good(true).wiping(true);
    let (found, _) = world.explore(search.clone()).unwrap();
    assert!(found.failure.is_none() && found.departures == Some(1), "{found}");
    for name in ["wait-for-neighbours", "keep-offering", "ask-for-missing", "keep-after-resigning"]
    {
        let hasty = world.with(&[&format!("disable=[{name}]")]).unwrap();
        let (found, replay) = hasty.explore(search.clone()).unwrap();
        assert_eq!(found.failure.map(|failure| failure.case.departures()), Some(1), "{name}");
        let mended = replay.unwrap().scenario().with(&["disable=[]"]).unwrap();
        mended.run().unwrap().report.assert_pass();
    }
}
