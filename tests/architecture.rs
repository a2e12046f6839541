//! Holds the code to the table of rooms in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The rooms that code names, leaving out comments and unit tests.
fn rooms_used(code: &str) -> Vec<&str> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(|line| line.split("crate::").skip(1));
    paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric()).next()).collect()
}

#[test]
fn each_room_uses_only_those_that_the_table_allows() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Room"));
    let rows = table.skip(2).take_while(|line| line.starts_with("| `"));
    let rows = rows.map(|row| Vec::from_iter(row.split('|').map(str::trim)));
    let mut rooms = Vec::new();
    for row in rows {
        let (room, allowed) = (row[1].trim_matches('`'), row[3]);
        rooms.push(room);
        let files = sources(&Path::new(ROOT).join("src").join(room)).into_iter();
        // A folder named `tests` holds unit tests.
        for path in files.filter(|path| !path.parent().unwrap().ends_with("tests")) {
            let is_checker = path.strip_prefix(ROOT).unwrap().iter().any(|part| part == "check");
            let code = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
            for used in rooms_used(&code) {
                let may = used == room
                    || allowed.contains(&format!("`{used}`"))
                    || allowed == "all of the above"
                    || is_checker && matches!(used, "check" | "sim");
                assert!(may, "{} uses `{used}`", path.display());
            }
        }
    }
    let entries = fs::read_dir(Path::new(ROOT).join("src")).unwrap().map(Result::unwrap);
    for folder in entries.filter(|entry| entry.path().is_dir()) {
        let name = folder.file_name();
        assert!(rooms.contains(&name.to_str().unwrap()), "the table lacks {name:?}");
    }
}

#[test]
fn an_import_is_seen_and_a_comment_is_not() {
    assert_eq!(rooms_used("use crate::sim::Sim;\n/// See [`crate::net`].\n"), ["sim"]);
}
