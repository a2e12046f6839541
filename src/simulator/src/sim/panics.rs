//! The crate's one panic hook. Two hooks could be installed at once, and one of them be lost.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::Once;

use crate::actor::SharedMemory;

type LastWords = Box<dyn FnOnce()>;

thread_local! {
    static HUSHED: Cell<bool> = const { Cell::new(false) };
    static LATEST: Cell<Option<String>> = const { Cell::new(None) };
    static LAST_WORDS: RefCell<Option<LastWords>> = const { RefCell::new(None) };
}

pub(crate) fn install_hook() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let message = text(panic.payload());
            // A panic during another's unwinding aborts the process, and only the hook can act.
            if message.contains("in a destructor during cleanup") {
                let last_words = LAST_WORDS.try_with(RefCell::take).ok().flatten();
                last_words.into_iter().for_each(|speak| speak());
            }
            let _ = LATEST.try_with(|latest| latest.set(Some(message.to_owned())));
            if !HUSHED.get() {
                print(panic);
            }
        }));
    });
}

/// The message of this thread's last panic since the last call, even if something caught it.
#[cfg(feature = "tokio")]
pub(crate) fn take_latest() -> Option<String> {
    LATEST.take()
}

/// Says what this thread must do if a panic is about to abort the process.
pub(crate) fn before_abort(last_words: impl FnOnce() + 'static) {
    LAST_WORDS.set(Some(Box::new(last_words)));
}

pub(crate) fn is_hushed() -> bool {
    HUSHED.get()
}

/// Runs `search` without printing the panics that it meets, of which there may be thousands.
#[doc(hidden)]
pub fn hushed<R>(search: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            HUSHED.set(self.0);
        }
    }
    install_hook();
    let _restore = Restore(HUSHED.replace(true));
    search()
}

/// As [`hushed`], and logs nothing either.
#[doc(hidden)]
pub fn unseen<R>(search: impl FnOnce() -> R) -> R {
    hushed(|| super::log::unlogged(search))
}

pub(crate) fn text(panic: &dyn Any) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let shared = panic.downcast_ref().map(|SharedMemory(words)| words.as_str());
    text.or(shared).or(panic.downcast_ref::<&str>().copied()).unwrap_or("(no message)")
}
