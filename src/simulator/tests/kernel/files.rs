//! What files keep through crashes, and how their device fails.

use std::collections::BTreeSet;
use std::io::{BufWriter, ErrorKind, Write};
use std::time::Duration;

use sandtable_sim::actor::{DiskError, Files};
use sandtable_sim::{Actor, Address, Ctx, Fault, Sim, Target, Trigger};

use crate::probe::*;

fn files_of(sim: &mut Sim<Message>) -> Files {
    sim.call(0, |_: &mut Probe, ctx| ctx.files()).unwrap()
}

/// Each path with its text, as `a=x dir/ dir/b=y`.
fn listing(files: &Files, dir: &str) -> String {
    let one = |path: std::path::PathBuf| {
        let name = path.to_str().unwrap().replace('\\', "/");
        let is_fault = |read: &std::io::Result<_>| {
            read.as_ref().is_err_and(|it| it.kind() == ErrorKind::Other)
        };
        match std::iter::repeat_with(|| files.read(&path)).find(|it| !is_fault(it)).unwrap() {
            Ok(bytes) => format!("{name}={}", bytes.escape_ascii()),
            Err(_) => format!("{name}/ {}", listing(files, &name)).trim().to_owned(),
        }
    };
    Vec::from_iter(files.read_dir(dir).unwrap().into_iter().map(one)).join(" ")
}

/// All that a fault can leave of what a handler does.
fn endings(fault: Fault, set: fn(&mut Sim<Message>), work: fn(&Files)) -> BTreeSet<String> {
    let ending = |seed| {
        let mut sim = seeded_probes(seed, 1);
        set(&mut sim);
        sim.fault(fault.clone().lasting("1s")).act(0, 0, move |ctx| work(&ctx.files()));
        assert!(sim.run_for("5s"), "{}", sim.run());
        listing(&files_of(&mut sim), "")
    };
    (0..300).map(ending).collect()
}

fn after_crash(work: fn(&Files)) -> BTreeSet<String> {
    endings(Fault::crash(0).at("1s"), |_| {}, work)
}

fn set(endings: &[&str]) -> BTreeSet<String> {
    endings.iter().map(|it| it.to_string()).collect()
}

fn store(files: &Files, path: &str, bytes: impl AsRef<[u8]>) {
    files.write(path, bytes).unwrap();
    files.sync(path).unwrap();
    files.sync("/").unwrap();
}

#[test]
fn what_is_synced_survives_a_crash_and_everything_survives_a_leave() {
    assert_eq!(after_crash(|files| store(files, "a", "x")), set(&["a=x"]));
    let unsynced = |files: &Files| files.write("a", "x").unwrap();
    assert_eq!(endings(Fault::leave(0).at("1s"), |_| {}, unsynced), set(&["a=x"]));
    let wipe = Fault::crash(0).at("1s").wiping();
    assert_eq!(endings(wipe, |_| {}, |files| store(files, "a", "x")), set(&[""]));
}

#[test]
fn a_new_file_can_vanish_until_its_directory_is_synced() {
    let ends = after_crash(|files| {
        files.create_dir("d").unwrap();
        files.write("d/a", "x").unwrap();
        files.sync("d/a").unwrap();
    });
    assert_eq!(ends, set(&["", "d/", "d/ d/a=x"]));
}

#[test]
fn a_rename_is_whole_but_can_outrun_its_files_bytes() {
    fn replace(files: &Files, syncs: bool) {
        store(files, "a", "old");
        files.write("b", "new").unwrap();
        syncs.then(|| files.sync("b").unwrap());
        files.rename("b", "a").unwrap();
    }
    assert_eq!(after_crash(|files| replace(files, true)), set(&["a=new", "a=old", "a=old b=new"]));
    assert!(after_crash(|files| replace(files, false)).contains("a="));
}

#[test]
fn syncing_a_rename_between_directories_leaves_one_name() {
    let ends = after_crash(|files| {
        files.create_dir("d").unwrap();
        files.sync("/").unwrap();
        files.write("d/a", "x").unwrap();
        files.sync("d/a").unwrap();
        files.rename("d/a", "b").unwrap();
        files.sync("/").unwrap();
    });
    assert_eq!(ends, set(&["b=x d/"]));
}

#[test]
fn an_append_is_kept_lost_cut_short_or_padded() {
    let ends = after_crash(|files| {
        store(files, "a", "x");
        files.options().append(true).open("a").unwrap().write_all(b"yz").unwrap();
    });
    let plain = set(&["a=x", "a=xy", "a=xyz", "a=xy\\x00", "a=x\\x00\\x00"]);
    assert!(ends.is_superset(&plain) && ends.len() > 20, "{ends:?}");
    assert!(ends.iter().all(|it| it.starts_with("a=x")));
}

#[test]
fn an_overwrite_tears_only_between_sectors() {
    let ends = after_crash(|files| {
        store(files, "a", [b'o'; 1024]);
        files.options().write(true).open("a").unwrap().write_at(b"NNNN", 510).unwrap();
    });
    let middles = BTreeSet::from_iter(ends.iter().map(|it| it[512..516].to_owned()));
    assert_eq!(middles, set(&["oooo", "NNoo", "ooNN", "NNNN"]));
}

#[test]
fn a_sync_takes_time_and_holds_up_later_sends() {
    let mut sim = probes(2);
    sim.disks().sync_takes("7ms", "7ms");
    sim.act(0, 0, |ctx| {
        let (files, before) = (ctx.files(), ctx.now());
        ctx.send(address(1), Message::Note(1));
        files.create("a").unwrap().sync_all().unwrap();
        assert_eq!(ctx.now() - before, Duration::from_millis(7));
        ctx.send(address(1), Message::Note(2));
    });
    let heard = |sim: &Sim<Message>| sim.view().actor::<Probe>(1).unwrap().received;
    assert!(sim.run_until(|view| view.actor::<Probe>(1).unwrap().received == 1));
    assert!(sim.run_for("6ms") && heard(&sim) == 1 && sim.run_for("1ms") && heard(&sim) == 2);
}

#[test]
fn a_crash_on_a_send_cuts_off_the_sync_that_follows_it_and_no_other() {
    let lengths = |syncs_first: bool| {
        let length = |seed| {
            let mut sim = seeded_probes(seed, 2);
            sim.fault(Fault::crash(Target::sender()).on(Trigger::any_message()).lasting("1s"));
            sim.act(0, 0, move |ctx| {
                let files = ctx.files();
                syncs_first.then(|| store(&files, "a", "x"));
                ctx.send(address(1), Message::Note(1));
                store(&files, "a", "later");
            });
            assert!(sim.run_for("5s"));
            listing(&files_of(&mut sim), "")
        };
        BTreeSet::from_iter((0..20).map(length))
    };
    assert_eq!([lengths(true), lengths(false)], [set(&["a=x"]), set(&[""])]);
}

#[test]
fn a_buffer_that_is_dropped_by_a_crash_is_not_flushed() {
    struct Buffered(BufWriter<sandtable_sim::actor::File>, u64);

    impl Actor for Buffered {
        type Message = ();
        type Timer = ();

        fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {
            self.0.write_all(b"x").unwrap();
        }
    }

    let mut sim = Sim::new(1);
    sim.spawn(|birth| {
        let file = birth.files().options().append(true).create(true).open("a").unwrap();
        birth.files().sync("/").unwrap();
        let size = file.size().unwrap();
        Buffered(BufWriter::new(file), size)
    });
    sim.fault(Fault::crash(0).at("1s").lasting("1s")).inject(0, ());
    sim.run().assert_pass();
    assert_eq!(sim.view().actor::<Buffered>(0).unwrap().1, 0);
}

#[test]
fn a_full_disk_takes_a_part_and_has_room_again_after_a_removal() {
    let mut sim = probes(1);
    sim.disks().capacity(4);
    sim.act(0, 0, |ctx| {
        let files = ctx.files();
        assert_eq!(files.write("a", "abcdef").unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(files.read("a").unwrap(), b"abcd");
        let open = files.open("a").unwrap();
        files.remove_file("a").unwrap();
        assert!(files.write("b", "x").is_err());
        drop(open);
        files.write("b", "x").unwrap();
    });
    assert!(sim.never::<DiskError>("no error").run().to_string().contains("Full(\"a\")"));
}

#[test]
fn a_sync_that_succeeds_after_one_that_failed_does_not_save_its_bytes() {
    let ends = endings(
        Fault::crash(0).at("1s"),
        |sim| _ = sim.disks().errors(0.3),
        |files| {
            let mut file = files.create("a").unwrap();
            while files.sync("/").is_err() {}
            while file.write(b"x").is_err() {}
            while file.sync_all().is_err() {}
        },
    );
    assert!(ends.iter().any(|it| it == "a=x") && ends.iter().any(|it| it == "a="), "{ends:?}");
}

#[test]
fn corruption_flips_one_bit_of_what_was_synced() {
    let flipping = |sim: &mut Sim<Message>| _ = sim.disks().corruption(1.0);
    let ends = endings(Fault::crash(0).at("1s"), flipping, |files| store(files, "a", [0]));
    assert_eq!(ends.len(), 8);
    assert!(!ends.contains("a=\\x00"));
}

/// Calls in which the simulated disk must answer as the machine's does.
#[cfg(target_os = "linux")]
macro_rules! exercise {
    ($fs:ident, $options:expr, $root:expr) => {{
        let at = |name: &str| $root.join(name);
        let mut said = Vec::new();
        let mut say = |result: std::io::Result<()>| said.push(result.map_err(|it| it.kind()));
        say($fs!(create_dir_all, at("d/e")));
        say($fs!(create_dir, at("d")));
        say($fs!(create_dir, at("x/y")));
        say($fs!(write, at("d/a"), "hello"));
        say($fs!(write, at("d/a/b"), ""));
        say($fs!(read, at("d")).map(drop));
        say($fs!(read, at("nothing")).map(drop));
        say($fs!(remove_dir, at("d")));
        say($fs!(remove_dir, at("d/a")));
        say($fs!(rename, at("d/a"), at("d/e")));
        say($fs!(rename, at("d/e"), at("d/a")));
        say($fs!(rename, at("d"), at("d/e/f")));
        say($fs!(rename, at("d"), at("moved")));
        say($options.write(true).create_new(true).open(at("moved/a")).map(drop));
        say($options.read(true).create(true).open(at("new")).map(drop));
        let mut file = $options.read(true).write(true).open(at("moved/a")).unwrap();
        say(file.seek(SeekFrom::End(2)).and_then(|_| file.write_all(b"!")));
        say(file.seek(SeekFrom::Current(-100)).map(drop));
        say($options.append(true).open(at("moved/a")).unwrap().write_all(b"?"));
        say($fs!(remove_file, at("moved/a")));
        let mut bytes = Vec::new();
        say(file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(drop));
        (said, bytes)
    }};
}

#[test]
#[cfg(target_os = "linux")]
fn calls_are_answered_as_by_a_real_disk() {
    use std::io::{Read, Seek, SeekFrom};

    let (files, folder) = (Files::default(), tempfile::tempdir().unwrap());
    macro_rules! real {
        ($call:ident, $($argument:expr),*) => { std::fs::$call($($argument),*) };
    }
    macro_rules! simulated {
        ($call:ident, $($argument:expr),*) => { files.$call($($argument),*) };
    }
    let expected = exercise!(real, std::fs::OpenOptions::new(), folder.path());
    assert_eq!(exercise!(simulated, files.options(), std::path::Path::new("/")), expected);
    assert_eq!(expected.1, b"hello\0\0!?");
}

#[test]
fn a_failed_sync_gives_up_bytes_but_no_truncation() {
    struct Idle;
    impl Actor for Idle {
        type Message = ();
        type Timer = ();
        fn on_message(&mut self, _: &mut Ctx<Self>, _: sandtable_sim::Address, (): ()) {}
    }
    for seed in 0..200 {
        let mut sim = Sim::new(seed);
        sim.disks().errors(0.3);
        sim.spawn(|birth| {
            let files = birth.files();
            let put = |bytes| files.write("a", bytes).and(files.sync("a")).and(files.sync("/"));
            if birth.incarnation() == 0 {
                ["secret", ""].into_iter().for_each(|bytes| while put(bytes).is_err() {});
            }
            assert_eq!(files.metadata("a").unwrap().len(), 0);
            Idle
        });
        sim.fault(Fault::crash(0).at("5s").lasting("1s")).run().assert_pass();
    }
}
