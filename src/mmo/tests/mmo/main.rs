//! The MMO engine as a proxy, and as the kind `mmo`.

mod proxy;
mod scenarios;
#[path = "../../../../tests/support.rs"]
#[expect(dead_code, reason = "other crates' tests use the rest")]
mod support;
