use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::{Actor, Address, Ctx, Sim};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
enum Note {
    Deposit(u32),
    Receipt(u32),
}

/// What the bank tells the checkers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Credited(Address, u32);
