//! What a story says of a handler's calls on files, and of the syncs that they lack.

use std::io::{self, Write};

use sandtable::actor::{DiskError, Files};
use sandtable::{Actor, Address, Ctx};

use crate::testing::support::{assert_has, failure};

type Calls = fn(&Files) -> io::Result<()>;

struct Writer(Calls);

impl Actor for Writer {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        let is_done = (self.0)(&ctx.files()).is_ok();
        ctx.observe(is_done);
    }

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
}

#[track_caller]
fn assert_told(calls: Calls, words: &str) {
    let failure = failure(move |sim| {
        sim.spawn(move |_| Writer(calls));
        sim.never::<bool>("done");
    });
    assert_has(failure, &[&format!("peer 0 starts; {words}; observes true")]);
}

#[test]
fn calls_are_told_in_order_each_with_the_sync_that_it_lacks() {
    assert_told(
        |it| it.write("new", "1").and(it.rename("new", "old")),
        "writes `new` with no sync; renames `new` to `old` with no sync",
    );
    assert_told(
        |it| it.write("new", "1").and(it.sync("new")).and(it.rename("new", "old")),
        "creates `new` with no sync; writes `new`; renames `new` to `old` with no sync",
    );
    assert_told(
        |it| {
            it.create_dir("a").and(it.write("a/new", "1"))?;
            it.rename("a/new", "a/old").and(it.sync("a"))
        },
        "creates `a` with no sync; writes `a/new` with no sync; renames `a/new` to `a/old`; syncs `a`",
    );
}

#[test]
fn a_synced_file_whose_name_is_not_synced_is_at_risk() {
    assert_told(
        |it| it.write("log", "1").and(it.sync("log")),
        "creates `log` with no sync; writes `log`",
    );
}

#[test]
fn a_sync_saves_the_file_whatever_its_name_has_become() {
    assert_told(
        |it| it.write("new", "1").and(it.rename("new", "db")).and(it.sync("db")).and(it.sync("/")),
        "writes `new`; renames `new` to `db`; syncs `db`, `/`",
    );
    assert_told(
        |it| {
            it.write("log", "1").and(it.rename("log", "old"))?;
            it.write("log", "2").and(it.sync("log")).and(it.sync("/"))
        },
        "writes `log` with no sync; renames `log` to `old`; writes `log`; syncs `/`",
    );
}

#[test]
fn a_sync_that_fails_saves_nothing() {
    let failure = failure(|sim| {
        sim.spawn(|_| {
            Writer(|files| {
                let mut log = files.create("log")?;
                files.sync("/").and_then(|()| log.write_all(b"1")).and_then(|()| log.sync_all())
            })
        });
        sim.disks().errors(0.3);
        sim.invariant("synced", |_, error: &DiskError| match error {
            DiskError::SyncFailed(path) if path == "log" => Err("it failed".into()),
            _ => Ok(()),
        });
    });
    assert_has(failure, &["writes `log` with no sync"]);
}

#[test]
fn a_long_line_keeps_what_is_at_risk() {
    assert_told(
        |it| {
            it.write("log", "1").and(it.sync("log"))?;
            it.write("new", "1").and(it.rename("new", "state")).and(it.sync("/"))?;
            it.remove_file("log").and(it.sync("/"))
        },
        "writes `log`; writes `new` with no sync; …; removes `log`; syncs `/`",
    );
}

#[test]
fn many_files_are_counted() {
    assert_told(
        |it| ["a", "b", "c"].into_iter().try_for_each(|name| it.write(name, "1")),
        "writes 3 files with no sync",
    );
}
