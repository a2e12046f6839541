//! The quickest paths between all hosts, by Dijkstra's algorithm from each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::net::matrix::measurements::{MAX_LATENCY, Measurements};

/// Each search goes over every link. This many steps allow a complete graph of 2,000 hosts.
const MOST_STEPS: u64 = 8_000_000_000;
const UNREACHED: u64 = u64::MAX;

/// One direction of an edge.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub to: usize,
    pub nanos: u64,
}

pub(super) enum Flaw {
    TooLarge(String),
    Pair { from: usize, to: usize, cause: &'static str },
}

/// `links` has those that leave each host.
pub(super) fn quickest(
    mut links: Vec<Vec<Link>>,
    prefers_direct: bool,
) -> Result<Measurements, Flaw> {
    let hosts = links.len();
    for leaving in &mut links {
        leaving.sort_unstable_by_key(|link| (link.to, link.nanos));
        leaving.dedup_by_key(|link| link.to);
    }
    let needs_search = |from: usize| {
        !prefers_direct || links[from].iter().filter(|link| link.to != from).count() + 1 < hosts
    };
    let searches = (0..hosts).filter(|&from| needs_search(from)).count() as u64;
    let size: u64 = links.iter().map(|leaving| leaving.len() as u64).sum();
    if searches * size > MOST_STEPS {
        return Err(Flaw::TooLarge(format!(
            "{hosts} hosts times {size} one-way links is over the limit of {MOST_STEPS} \
             for finding paths; give the latencies as a grid"
        )));
    }
    let mut measurements = Measurements::new(hosts).map_err(Flaw::TooLarge)?;
    for from in 0..hosts {
        let mut nanos = if needs_search(from) { search(&links, from) } else { vec![0; hosts] };
        for link in links[from].iter().filter(|link| prefers_direct || link.to == from) {
            nanos[link.to] = link.nanos;
        }
        for (to, nanos) in nanos.into_iter().enumerate() {
            if u128::from(nanos) > MAX_LATENCY.as_nanos() {
                let cause = match nanos {
                    UNREACHED => "there is no path; every node must reach every other",
                    _ => "the path takes over a day; check the unit",
                };
                return Err(Flaw::Pair { from, to, cause });
            }
            measurements.set(from, to, Some(nanos).filter(|&nanos| nanos > 0 || from != to));
        }
    }
    Ok(measurements)
}

fn search(links: &[Vec<Link>], from: usize) -> Vec<u64> {
    let mut best = vec![UNREACHED; links.len()];
    best[from] = 0;
    let mut frontier = BinaryHeap::from([Reverse((0, from))]);
    while let Some(Reverse((so_far, host))) = frontier.pop() {
        if so_far > best[host] {
            continue;
        }
        for link in &links[host] {
            if so_far + link.nanos < best[link.to] {
                best[link.to] = so_far + link.nanos;
                frontier.push(Reverse((best[link.to], link.to)));
            }
        }
    }
    best
}
