//! Ordinary actix actors under simulation, and Sandtable's peers under actix and live.

#![expect(clippy::disallowed_methods, reason = "live peers are waited for on the real clock")]

mod conduct;
mod determinism;
mod faults;
mod frames;
mod live_command;
mod live_library;
mod requests;
mod same_run;
mod scripted;
