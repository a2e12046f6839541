//! Holds the code to the tables of crates and rooms in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PAGE: &str = include_str!("../docs/architecture.md");

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The cells of each row of the table whose first heading is this.
fn table(heading: &str) -> Vec<Vec<&'static str>> {
    let lines = PAGE.lines().skip_while(|line| !line.starts_with(&format!("| {heading} |")));
    let rows = lines.skip(2).take_while(|line| line.starts_with('|'));
    let rows = Vec::from_iter(rows.map(|row| row.split('|').skip(1).map(str::trim).collect()));
    assert!(!rows.is_empty(), "there is no table of {heading}");
    rows
}

/// The rooms that code names after these prefixes, leaving out comments and unit tests.
fn rooms_used<'a>(code: &'a str, prefixes: &[&str]) -> Vec<&'a str> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut rooms = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        let paths = prefixes.iter().flat_map(|prefix| line.split(prefix).skip(1));
        rooms.extend(paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric()).next()));
        rooms.extend(line.contains("sandtable_kind::").then_some("kind"));
    }
    rooms
}

#[test]
fn each_room_uses_only_those_that_the_table_allows() {
    for row in table("Room") {
        let (room, folder, allowed) = (row[0].trim_matches('`'), row[1].trim_matches('`'), row[3]);
        // In a room that is a whole crate, `crate::` names its own modules.
        let prefixes = ["crate::", "sandtable_sim::", "sandtable_protocols::"];
        let prefixes = &prefixes[usize::from(folder.ends_with("/src"))..];
        let folder = Path::new(ROOT).join("src").join(folder);
        for path in sources(&folder) {
            let is_in = |name| path.strip_prefix(&folder).unwrap().iter().any(|part| part == name);
            if ["tests", "tests.rs", "kind", "panel"].into_iter().any(is_in) {
                continue;
            }
            let code = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
            for used in rooms_used(&code, prefixes) {
                let may = used == room
                    || allowed.contains(&format!("`{used}`"))
                    || used == "safeguards"
                    || is_in("check") && matches!(used, "check" | "sim");
                assert!(may, "{} uses `{used}`", path.display());
            }
        }
    }
}

#[test]
fn the_tables_have_every_crate_and_every_room() {
    let folders_in = |parent: &str| {
        let entries = fs::read_dir(Path::new(ROOT).join(parent)).unwrap().map(Result::unwrap);
        let folders = entries.filter(|entry| entry.path().is_dir());
        Vec::from_iter(folders.map(|entry| entry.file_name().into_string().unwrap()))
    };
    for name in folders_in("src") {
        let is_listed = table("Folder").iter().any(|row| row[0].contains(&format!("`src/{name}`")));
        assert!(is_listed, "the table of crates lacks {name}");
    }
    for name in [folders_in("src/simulator/src"), folders_in("src/protocols/src")].concat() {
        let is_listed = table("Room").iter().any(|row| row[0] == format!("`{name}`"));
        let is_set_up = ["panels", "world_setup"].contains(&&*name);
        assert!(is_listed || is_set_up, "the table of rooms lacks {name}");
    }
}

#[test]
fn an_import_is_seen_and_a_comment_is_not() {
    let code = "use crate::sim::Sim;\n/// See [`crate::net`].\nuse sandtable_kind::Stage;\n";
    assert_eq!(rooms_used(code, &["crate::"]), ["sim", "kind"]);
}
