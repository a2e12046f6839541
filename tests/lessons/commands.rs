//! `lesson`, as far as it needs no compiler. `.ci/lessons` has the rest.

use std::fs;

use crate::cli::folder::Folder;
use crate::lessons::answers::TESTED;

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &str, words: &str) {
    let ran = folder.run(arguments);
    assert!(ran.status == Some(2) && ran.stderr.contains(words), "{arguments}: {}", ran.stderr);
}

#[test]
fn list_has_the_lessons() {
    let listed = Folder::new().run("list").stdout;
    assert!(listed.contains("\n   1  Order and replay\n") && listed.contains("lesson-10"));
}

#[test]
fn a_lesson_runs_by_name_and_writes_where_it_is_told() {
    let folder = Folder::new();
    assert_eq!(folder.run("lesson order --out a/b").status, Some(0));
    assert!(folder.path("a/b/lesson-1.html").is_file());
    assert_eq!(folder.report("a/b/smallest-1.toml")["outcome"], "violation");
}

#[test]
fn the_crate_has_every_exercise_and_no_solution() {
    let folder = Folder::new();
    assert_eq!(folder.run("lesson exercises course").status, Some(0));
    let folders = ["", "actors", "checkers", "lessons", "src/bin"];
    let files = folders.iter().flat_map(|it| folder.path("course").join(it).read_dir().unwrap());
    let all = String::from_iter(files.flat_map(|it| fs::read_to_string(it.unwrap().path())));
    for name in TESTED {
        let ours =
            |kind| format!("{}/src/lessons/exercises/{kind}/{name}.rs", env!("CARGO_MANIFEST_DIR"));
        let [actor, solution] = ["actors", "solutions"].map(|it| fs::read_to_string(ours(it)));
        assert_eq!(read(&folder, &format!("course/actors/{name}.rs")), actor.unwrap());
        assert!(!all.contains(solution.unwrap().lines().next().unwrap()));
    }
    let lab = read(&folder, "course/lab.md");
    assert!(lab.contains("The lab is a viewer in which") && !lab.contains("]("), "{lab}");
}

#[test]
fn the_crate_stands_alone() {
    let folder = Folder::new();
    folder.run("lesson exercises course");
    let (mut unread, mut manifests) = (vec![folder.path("course")], 0);
    while let Some(path) = unread.pop() {
        unread.extend(path.read_dir().into_iter().flatten().map(|it| it.unwrap().path()));
        let text = fs::read_to_string(&path).unwrap_or_default();
        assert!(!text.contains(env!("CARGO_MANIFEST_DIR")), "{}", path.display());
        assert!(!text.contains("A solution to"), "{}", path.display());
        if path.ends_with("Cargo.toml") {
            assert!(!text.contains("workspace = ") && !text.contains(".."), "{text}");
            manifests += 1;
        }
    }
    assert_eq!(manifests, 2);
}

#[test]
fn a_teachers_exercise_is_added_once() {
    let folder = Folder::new();
    for _ in 0..2 {
        assert!(folder.run("lesson exercises course --add echo").stdout.contains("--bin echo"));
    }
    assert_eq!(read(&folder, "course/checkers/lib.rs").matches("pub mod echo;").count(), 1);
    assert!(read(&folder, "course/actors/echo.rs").contains("use exercises::echo::"));
}

#[test]
fn a_students_work_is_kept_and_a_deleted_file_comes_back() {
    let folder = Folder::new();
    folder.run("lesson exercises course");
    let ring = read(&folder, "course/actors/ring.rs");
    folder.write("course/actors/order.rs", "my work");
    fs::remove_file(folder.path("course/actors/ring.rs")).unwrap();
    assert!(folder.run("lesson exercises course").stdout.starts_with("Wrote 1 file in"));
    assert_eq!(read(&folder, "course/actors/order.rs"), "my work");
    assert_eq!(read(&folder, "course/actors/ring.rs"), ring);
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new();
    folder.write("other/notes.txt", "").write("class/one/order.rs", "");
    folder.run("lesson exercises course");
    for (arguments, words) in [
        ("lesson 19", "they go from 1 to 18"),
        ("lesson exercises new --add ../x", "use small letters"),
        ("lesson exercises new --add ring", "that name is taken"),
        ("lesson exercises new --add loop", "that name is taken"),
        ("lesson exercises new --add format", "another column"),
        ("lesson exercises new --add order_reason", "another column"),
        ("lesson exercises new --git other", "git cannot"),
        ("lesson grade class --course other", "cannot read it"),
        ("lesson grade class --course course --only echo", "there is no exercise \"echo\""),
        ("lesson barier", "did you mean `barrier`?"),
        ("lesson 1 --out other/notes.txt", "notes.txt: cannot make this folder"),
        ("lesson exercises other", "other: this folder holds other things"),
        ("lesson exercises other/notes.txt", "cannot make this folder"),
        ("lesson exercises new --path other", "other: no checkout of Sandtable"),
        ("lesson grade nowhere", "nowhere: cannot read it"),
        ("lesson grade other", "other: expected a folder for each student"),
        ("lesson grade course", "course: this is one student's crate"),
        ("lesson grade class --only 1,0", "there is no lesson \"0\""),
        ("lesson grade class --seeds 5..5", "at least one seed"),
        ("lesson grade class --timeout soon", "--timeout"),
        ("lesson grade class --out nowhere/grades.csv", "its folder does not exist"),
    ] {
        assert_refused(&folder, arguments, words);
    }
    assert!(!folder.path("grades.csv").exists() && !folder.path("new").exists());
}

#[test]
fn grading_without_rust_blames_no_student() {
    let folder = Folder::new();
    folder.write("class/one/order.rs", "");
    let mut command = folder.command("lesson grade class");
    let output = command.env("CARGO", folder.path("no-cargo")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("grading needs Rust"));
    assert!(output.status.code() == Some(2) && !folder.path("grades.csv").exists());
}
