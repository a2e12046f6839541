//! Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::remark;

/// The first Ctrl-C raises the flag and says what happens now. The second does not wait for that.
pub fn flag_for_ctrl_c(winding_up: &'static str) -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    let raised = Arc::clone(&flag);
    let handler = ctrlc::set_handler(move || {
        if raised.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
        remark(format_args!("\n{winding_up}; press Ctrl-C again to quit at once"));
    });
    if let Err(error) = handler {
        remark(format_args!("warning: Ctrl-C will print no report: {error}"));
    }
    flag
}
