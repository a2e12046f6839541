//! Holds the code to the tables of crates and rooms, and the layers, in `docs/architecture.md`.

use std::collections::BTreeSet;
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

/// The lines of code that are neither comments nor unit tests.
fn working_lines(code: &str) -> impl Iterator<Item = &str> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//"))
}

/// The rooms that code names after these prefixes, leaving out comments and unit tests.
fn rooms_used<'a>(code: &'a str, prefixes: &[&str]) -> Vec<&'a str> {
    let mut rooms = Vec::new();
    for line in working_lines(code) {
        let paths = prefixes.iter().flat_map(|prefix| line.split(prefix).skip(1));
        rooms.extend(paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric()).next()));
        rooms.extend(line.contains("sandtable_kind::").then_some("kind"));
    }
    rooms
}

/// Every path in the code of the module `here`, spelt from `crate`. An alias is its last part.
fn paths_used(code: &str, here: &[&str]) -> Vec<Vec<String>> {
    let lines = working_lines(code).map(|line| line.split(" // ").next().unwrap());
    let code = Vec::from_iter(lines).join("\n").replace(" as ", "::");
    let ends_path = |c: char| !c.is_alphanumeric() && !"_:*".contains(c);
    let (mut paths, mut groups) = (Vec::new(), Vec::<Vec<&str>>::new());
    for piece in code.split_inclusive(ends_path) {
        let word = piece.trim_end_matches(ends_path).trim_start_matches('*');
        let mut path = groups.last().map_or(here, Vec::as_slice).to_vec();
        for part in word.split(':') {
            match part {
                "" | "self" => {}
                "crate" => path = vec![part],
                "super" => _ = path.pop(),
                _ => path.push(part),
            }
        }
        if piece.ends_with("::{") {
            groups.push(path);
        } else if !word.is_empty() {
            paths.push(path.into_iter().map(str::to_owned).collect());
        }
        if piece.ends_with('}') {
            groups.pop();
        }
    }
    paths
}

/// The imports that make circles among the modules just under `root`, as `user -> used`. Each file
/// is its path within the root's folder, and its code.
fn circles(root: &[&str], files: &[(PathBuf, String)]) -> Vec<String> {
    let (mut modules, mut exports, mut uses) = (BTreeSet::new(), Vec::new(), Vec::new());
    for (file, code) in files {
        let parts = file.iter().map(|part| part.to_str().unwrap().trim_end_matches(".rs"));
        let module = Vec::from_iter(parts.filter(|part| !["lib", "mod"].contains(part)));
        if module.contains(&"tests") {
            continue;
        }
        modules.extend(module.first().copied());
        let paths = paths_used(code, &[root, &module].concat()).into_iter();
        for path in paths.filter(|path| path.len() > root.len() && path[..root.len()] == *root) {
            let first = path[root.len()].clone();
            match module.first() {
                Some(&user) => uses.push((user, first)),
                None => exports.push((first, path[path.len() - 1].clone())),
            }
        }
    }
    let mut imports = BTreeSet::new();
    for (user, name) in &uses {
        if modules.contains(&**name) {
            imports.insert((*user, &**name));
        } else {
            // A glob may stand for any name.
            let homes = exports.iter().filter(|(_, it)| it == name || it == "*" || name == "*");
            imports.extend(homes.map(|(home, _)| (*user, &**home)));
        }
    }
    imports.retain(|(user, used)| user != used);
    // Peel off the top and the bottom layer, until only circles are left.
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = imports.iter().copied().unzip();
        let before = imports.len();
        imports.retain(|(from, to)| used.contains(from) && users.contains(to));
        if imports.len() == before {
            return imports.iter().map(|(user, used)| format!("{user} -> {used}")).collect();
        }
    }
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

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let places: [(_, &[_]); 3] = [
        ("src/mmo/src", &["crate"]),
        ("src/networld/src", &["crate"]),
        ("src/simulator/src/host", &["crate", "host"]),
    ];
    let found = places.map(|(place, root)| {
        let folder = Path::new(ROOT).join(place);
        let paths = sources(&folder).into_iter();
        let files =
            paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(|path| {
                let code = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
                (path.strip_prefix(&folder).unwrap().to_owned(), code)
            });
        (place, circles(root, &Vec::from_iter(files)))
    });
    assert!(found.iter().all(|(_, imports)| imports.is_empty()), "circles: {found:#?}");
}

#[test]
fn a_circle_is_seen_but_not_in_a_comment_or_a_test() {
    let with = |code_of_c: &str| {
        let files = [
            ("mod.rs", "pub use a::{A, Old as New};"),
            ("a.rs", "use super::b::B;"),
            ("b/inner.rs", "use crate::host::{\n    c::{C, D},\n    Other,\n};"),
            ("c/mod.rs", code_of_c),
            ("c/tests.rs", "use crate::host::A;"),
            ("top.rs", "use super::A;"),
        ];
        circles(&["crate", "host"], &files.map(|(file, code)| (file.into(), code.to_owned())))
    };
    for code in ["use super::a::A;", "use crate::host::A;", "super::New::f();", "use super::*;"] {
        assert_eq!(with(code), ["a -> b", "b -> c", "c -> a"], "{code}");
    }
    let test = "#[cfg(test)]\nmod tests {\n    use crate::host::A;\n}";
    for code in ["/// See [`super::A`].", "f(); // As super::A does.", "use crate::a::A;", test] {
        assert!(with(code).is_empty(), "{code}");
    }
}
