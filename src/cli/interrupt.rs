//! Ctrl-C, and the other signals that would end the process with files half written.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::remark;
use crate::input::abandon_unfinished_files;

/// How a command that can shut down gracefully is told to.
struct Shutdown {
    flag: Arc<AtomicBool>,
    notice: &'static str,
    /// Whether other signals count as Ctrl-C does.
    on_any_signal: bool,
}

static SHUTDOWN: OnceLock<Shutdown> = OnceLock::new();

/// The first Ctrl-C raises the flag and says what happens now. The second does not wait for that.
pub fn flag_for_ctrl_c(notice: &'static str) -> Arc<AtomicBool> {
    flag(notice, false)
}

/// Likewise for a request to terminate, where shutting down is quick and must not be skipped.
pub fn flag_for_any_signal(notice: &'static str) -> Arc<AtomicBool> {
    flag(notice, true)
}

/// And for a closed terminal. Commands that need no person leave that alone, for `nohup`'s sake.
pub fn flag_for_hang_up_too(notice: &'static str) -> Arc<AtomicBool> {
    let flag = flag(notice, true);
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&flag));
    flag
}

fn flag(notice: &'static str, on_any_signal: bool) -> Arc<AtomicBool> {
    let shutdown = || Shutdown { flag: Arc::default(), notice, on_any_signal };
    Arc::clone(&SHUTDOWN.get_or_init(shutdown).flag)
}

/// Has the command shut down gracefully, if it can. If not, removes its unfinished files and calls `quit`.
fn on_signal(is_ctrl_c: bool, quit: impl FnOnce()) {
    let shutdown = SHUTDOWN.get().filter(|it| is_ctrl_c || it.on_any_signal);
    if let Some(Shutdown { flag, notice, .. }) = shutdown
        && !flag.swap(true, Ordering::Relaxed)
    {
        // Standard error may be a full pipe, and this thread must stay free for the next signal.
        let say = move || remark(format_args!("\n{notice}; press Ctrl-C again to quit at once"));
        return drop(std::thread::spawn(say));
    }
    abandon_unfinished_files();
    if shutdown.is_none() {
        quit();
    }
    std::process::exit(130);
}

/// Takes over the signals. Dying of the same signal afterwards is how a shell knows to end a loop.
#[cfg(unix)]
pub fn watch() {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else { return };
    std::thread::spawn(move || {
        // Ignoring the last leaves the error of a write past `ulimit -f` to be reported as any other.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            on_signal(signal == SIGINT, || _ = emulate_default_handler(signal));
        }
    });
}

/// Takes over Ctrl-C.
#[cfg(not(unix))]
pub fn watch() {
    if let Err(error) = ctrlc::set_handler(|| on_signal(true, || {})) {
        remark(format_args!("warning: Ctrl-C will print no report: {error}"));
    }
}
