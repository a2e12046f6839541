//! Property tests: the strategies, fuzzing from bytes, and every parser.

mod faults;
mod from_bytes;
mod notice;
mod parsers;
mod parsing;
mod scenarios;

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult, TestError, TestRunner};

/// The same cases on every run, and no regression files.
fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 4096,
        ..ProptestConfig::default()
    }
}

/// The value to which proptest shrinks the first failure.
#[track_caller]
fn minimal<T: Debug>(values: impl Strategy<Value = T>, test: impl Fn(T) -> TestCaseResult) -> T {
    match TestRunner::new(config(256)).run(&values, test) {
        Err(TestError::Fail(_, value)) => value,
        other => panic!("expected a failure, found {other:?}"),
    }
}
