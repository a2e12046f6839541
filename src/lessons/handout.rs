//! Writes the exercises out as a crate, without their solutions.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::library::Library;
use super::{LESSONS, entries_in};
use crate::input::{InputError, WholeFile, read_text};

/// How many files were written, and how many were there already.
#[derive(Default)]
pub(crate) struct Written {
    pub new: usize,
    pub kept: usize,
}

macro_rules! as_they_are {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("exercises/", $path)))),*] };
}

const SHARED: [(&str, &str); 6] = as_they_are![
    "README.md",
    "checkers/lib.rs",
    "checkers/answer.rs",
    "checkers/exam.rs",
    "checkers/judge.rs",
    "checkers/program.rs"
];

/// Writes the files that the folder lacks, and leaves alone any that it has.
pub(crate) fn write(folder: &Path, library: &Library) -> Result<Written, InputError> {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let has_files = entries.any(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    if has_files && !["actors", "checkers"].iter().any(|name| folder.join(name).is_dir()) {
        let cause = "this folder holds other things than the exercises; name a new one";
        return Err(InputError::new(cause).in_file(folder));
    }
    write_missing(folder, contents(library)?)
}

fn write_missing(folder: &Path, files: Vec<(String, String)>) -> Result<Written, InputError> {
    let mut written = Written::default();
    for (name, text) in files {
        let path = folder.join(&name);
        if path.symlink_metadata().is_ok() {
            written.kept += 1;
        } else {
            WholeFile::make_folder(path.parent().unwrap_or(folder))?;
            WholeFile::save(&path, text)?;
            written.new += 1;
        }
    }
    Ok(written)
}

/// Adds a teacher's own exercise to a crate: a small one that works, to be rewritten.
pub(crate) fn add(folder: &Path, name: &str) -> Result<Written, InputError> {
    let index = folder.join("checkers/lib.rs");
    let (modules, line) = (read_text(&index)?, format!("pub mod {name};"));
    let files = [
        (
            format!("actors/{name}.rs"),
            include_str!("exercises/template/actor.rs").replace("NAME", name),
        ),
        (format!("checkers/{name}.rs"), include_str!("exercises/template/checker.rs").to_owned()),
        (format!("src/bin/{name}.rs"), program(name, &format!("../../actors/{name}.rs"))),
    ];
    let written = write_missing(folder, files.into())?;
    if !modules.contains(&line) {
        let file = fs::File::options().append(true).open(&index);
        file.and_then(|mut file| writeln!(file, "\n{line}"))
            .map_err(|it| WholeFile::failure(&index, &it))?;
    }
    Ok(written)
}

/// Fails unless an exercise can have this name, as a module and as a program.
pub(crate) fn check_name(name: &str) -> Result<String, String> {
    const TAKEN: &str = "answer build deps exam examples exercises incremental judge lib program \
        abstract as async await become box break const continue crate do dyn else enum extern false \
        final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
        self static struct super trait true try type typeof unsafe unsized use virtual where while yield";
    let is_word =
        name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'_');
    if !is_word || !name.starts_with(|it: char| it.is_ascii_lowercase()) {
        Err("use small letters, digits and `_`, and begin with a letter".to_owned())
    } else if TAKEN.split(' ').chain(LESSONS.iter().map(|it| it.name)).any(|it| it == name) {
        Err("that name is taken, by Rust or by the crate".to_owned())
    } else if ["student", "passed", "seeds", "format"].contains(&name) || name.ends_with("_reason")
    {
        Err("that name could be another column's in the grades".to_owned())
    } else {
        Ok(name.to_owned())
    }
}

/// An exercise's name, and its actor as it is handed out.
pub(crate) struct Exercise {
    pub name: String,
    pub actor: String,
}

impl Exercise {
    pub fn built_in() -> Vec<Self> {
        LESSONS
            .iter()
            .map(|it| Self { name: it.name.to_owned(), actor: it.actor.to_owned() })
            .collect()
    }

    /// Those that have a program in a crate: the lessons' in order, and then the teacher's.
    pub fn all_in(course: &Path) -> Result<Vec<Self>, InputError> {
        let entries = entries_in(&course.join("src/bin"))?;
        let names = entries
            .iter()
            .filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(".rs")?.to_owned()));
        let mut names = Vec::from_iter(names.filter(|name| !name.starts_with('.')));
        names.sort_by_key(|name| {
            (LESSONS.iter().position(|it| it.name == name).unwrap_or(usize::MAX), name.clone())
        });
        let read = |name: String| {
            Ok(Self { actor: read_text(&course.join(format!("actors/{name}.rs")))?, name })
        };
        names.into_iter().map(read).collect()
    }
}

fn contents(library: &Library) -> Result<Vec<(String, String)>, InputError> {
    let of_lessons = LESSONS.iter().flat_map(|lesson| {
        let name = lesson.name;
        [
            (format!("actors/{name}.rs"), lesson.actor.to_owned()),
            (format!("checkers/{name}.rs"), lesson.checker.to_owned()),
            (format!("src/bin/{name}.rs"), program(name, &format!("../../actors/{name}.rs"))),
            (format!("lessons/{}", lesson.page.name), lesson.page.text.to_owned()),
        ]
    });
    // Cargo keeps the versions that it needs from this lock file, so a class builds what CI tests.
    let others = [
        ("Cargo.toml", include_str!("exercises/manifest.toml")),
        ("Cargo.lock", include_str!("../../Cargo.lock")),
        ("lab.md", &without_links(include_str!("../../docs/lab.md"))),
        (".gitignore", "target/\n*.html\n"),
    ];
    let shared = SHARED.into_iter().chain(others);
    let shared = shared.map(|(name, text)| (name.to_owned(), text.to_owned()));
    let simulator =
        library.simulator()?.into_iter().map(|(name, text)| (format!("simulator/{name}"), text));
    Ok(of_lessons.chain(shared).chain(simulator).collect())
}

/// The pages that they lead to are not handed out.
fn without_links(page: &str) -> String {
    let unlinked = |text: &str| {
        let (words, target) = text.split_once("](")?;
        Some([words, target.split_once(')')?.1].concat())
    };
    let mut pieces = page.split('[');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |page, piece| page + &unlinked(piece).unwrap_or_else(|| format!("[{piece}")))
}

/// Each exercise is a program of its own, so that one that does not compile stops no other.
pub(super) fn program(name: &str, actor_file: &str) -> String {
    format!(
        r#"//! Checks `actors/{name}.rs`.

#[path = "{actor_file}"]
mod actor;

fn main() -> std::process::ExitCode {{
    let answer = exercises::Answer::new(actor::new);
    exercises::main("{name}", |exam| exercises::{name}::check(&answer, exam))
}}
"#
    )
}
