//! The sizes of `docs/limits.md` are refused at once.

use crate::cli::folder::Folder;

/// The arguments of `run`, with `N` for a size, and the largest that it may be.
const LIMITS: &[(&str, u64)] = &[
    ("lookup --set peers=N", 1_000_000),
    ("mmo --set peers=N", 20_000),
    ("gossip --set gossip.protocol=adaptive1 --set peers=N", 10_000),
    ("interest --set peers=N", 1024),
    ("battle --set battle.regions=[1,N]", 256),
    ("battle --set battle.platoons=1 --set battle.soldiers=N", 5_000_000),
    ("interest --set interest.regions=N", 2_000_000),
    ("lookup --set lookup.count=N", 100_000_000),
    ("multicast --set multicast.groups=1 --set multicast.messages=N", 100_000_000),
    ("multicast --set multicast.members=1 --set multicast.groups=N", 10_000_000),
];

#[test]
fn a_size_past_its_limit_is_refused_with_that_limit() {
    let page = include_str!("../../docs/limits.md").replace(',', "");
    for (arguments, most) in LIMITS {
        assert!(page.contains(&format!("| {most}")), "the page lacks {most}");
        let run = |size: u64| {
            Folder::new().run(&format!("run {}", arguments.replace('N', &size.to_string())))
        };
        let ran = run(most + 1);
        assert_eq!(ran.status, Some(2), "{arguments}: {}", ran.stderr);
        assert!(ran.stderr.replace(',', "").contains(&most.to_string()), "{}", ran.stderr);
        // No machine could allocate for so many first.
        assert_eq!(run(u32::MAX.into()).status, Some(2), "{arguments}");
    }
}
