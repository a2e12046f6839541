//! The test harness, as its users meet it: sweeps, chaos, shrinking, messages and replays.

mod bank;
mod chaos;
mod child;
#[cfg(feature = "cli")]
mod command_line;
mod disk_stories;
mod embedded;
mod encoded;
mod environment;
mod explaining;
mod guide;
mod hangs;
mod idle;
mod linearizable;
mod marks;
mod page;
mod panels;
mod panics;
mod several_checks;
mod shrinking;
mod stories;
mod storms;
mod support;
mod twice;
mod twins;
