//! The MMO engine as a proxy, and as the kind `mmo`.

mod proxy;
mod scenarios;
