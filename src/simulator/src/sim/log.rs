//! Prints `tracing` calls made inside actors, with the simulated time and the peer.

use std::io::{self, Write};
use std::sync::{Once, OnceLock};

use tracing::level_filters::LevelFilter;
use tracing::span::EnteredSpan;
use tracing::{Dispatch, dispatcher};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::layer::SubscriberExt;

use crate::actor::{Instant, PeerId};

/// A `tracing` subscriber that writes lines such as `INFO turn{t=1.5s peer=3}: app: joined`.
///
/// `writer` is called for each line. `filter` lists levels and targets as `RUST_LOG` does, such as
/// `warn,app=debug`. When that variable is set and no other subscriber is installed, a simulation
/// installs this one on standard error. To filter by a span or its fields, install your own.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// # let file = tempfile::NamedTempFile::new()?;
/// # let output = file.reopen()?;
/// let subscriber = sandtable::sim::log_to(move || output.try_clone().unwrap(), "app=info");
/// tracing::dispatcher::with_default(&subscriber, || {
///     sim.run_for("1500ms");
///     sim.call(2, |_: &mut Countdown, _| tracing::info!(target: "app", "joined"));
/// });
/// let log = std::fs::read_to_string(file.path())?;
/// assert_eq!(log.trim(), "INFO turn{t=1.5s peer=2}: app: joined");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn log_to<W: Write>(writer: impl Fn() -> W + Send + Sync + 'static, filter: &str) -> Dispatch {
    // While it knows of one subscriber, `tracing` lets whichever thread first reaches a log call
    // decide for all threads whether it is wanted. A second, silent one makes it ask each.
    silent();
    subscriber(BoxMakeWriter::new(writer), parse_filter(filter))
}

fn silent() -> &'static Dispatch {
    static SILENT: OnceLock<Dispatch> = OnceLock::new();
    SILENT.get_or_init(|| subscriber(BoxMakeWriter::new(io::sink), Targets::new()))
}

/// Logs nothing of the runs in `search`, which repeat one that is logged.
pub(crate) fn unlogged<R>(search: impl FnOnce() -> R) -> R {
    install_from_environment();
    if is_on() { dispatcher::with_default(silent(), search) } else { search() }
}

fn subscriber(writer: BoxMakeWriter, filter: Targets) -> Dispatch {
    let lines = tracing_subscriber::fmt::layer().without_time().with_writer(writer);
    Dispatch::new(tracing_subscriber::registry().with(lines).with(filter))
}

/// Passes over what it cannot read, with a warning.
fn parse_filter(filter: &str) -> Targets {
    let mut targets = Targets::new();
    for directive in filter.split(',').map(str::trim).filter(|directive| !directive.is_empty()) {
        // `Targets` would take a span's brackets as part of a target, and silently match nothing.
        let parsed = directive.parse::<Targets>().ok().filter(|_| !directive.contains(['[', ']']));
        let Some(parsed) = parsed else {
            let expected = "expected a level, a target, or target=level";
            _ = writeln!(
                CapturedStderr,
                "warning: ignoring the log filter `{directive}`: {expected}"
            );
            continue;
        };
        targets = match parsed.default_level() {
            Some(level) => targets.with_default(level),
            None => targets.with_targets(parsed),
        };
    }
    // The turn's span must pass any filter, or a line would lose its time and peer.
    targets.with_target("sandtable::turn", LevelFilter::ERROR)
}

pub(super) fn install_from_environment() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if let Some(filter) = std::env::var("RUST_LOG").ok().filter(|filter| !filter.is_empty()) {
            // An error means that the user installed a subscriber, which then gets the spans.
            let _ = dispatcher::set_global_default(log_to(|| CapturedStderr, &filter));
        }
    });
}

#[inline]
pub(crate) fn is_on() -> bool {
    LevelFilter::current() != LevelFilter::OFF
}

#[cold]
pub(super) fn enter_turn(now: Instant, peer: PeerId) -> EnteredSpan {
    tracing::error_span!(target: "sandtable::turn", "turn", t = %now, peer = peer.0).entered()
}

/// Writes through `eprint!`, which the test harness captures for each test.
struct CapturedStderr;

impl Write for CapturedStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `eprint!` panics on a closed pipe, which is no reason to fail a run.
        let _ = std::panic::catch_unwind(|| eprint!("{}", String::from_utf8_lossy(bytes)));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn a_filter_has_levels_and_targets_and_survives_a_bad_part() {
        let filter = parse_filter("warn, app=debug,app::noisy=off,,all,bad=loud,[turn]=trace");
        let passes = |target| {
            [Level::WARN, Level::DEBUG, Level::TRACE]
                .map(|level| filter.would_enable(target, &level))
        };
        assert_eq!(passes("app::ring"), [true, true, false]);
        assert_eq!(passes("app::noisy"), [false; 3]);
        assert_eq!(passes("all"), [true; 3]);
        assert_eq!(passes("bad"), [true, false, false]);
        assert!(parse_filter("off").would_enable("sandtable::turn", &Level::ERROR));
        assert!(!parse_filter("").would_enable("app", &Level::ERROR));
    }
}
