//! Writes the exercises out as a crate, without their solutions.

use std::fs;
use std::path::{Path, PathBuf};

use super::{LESSONS, Lesson};
use crate::input::wording::reason;
use crate::input::{InputError, WholeFile, read_text};

/// Where the crate finds the library.
pub(crate) enum Library {
    Checkout(PathBuf),
    Git { url: String, revision: Option<String> },
}

impl Library {
    /// The checkout in this folder, or else the one from which this program was built.
    pub fn checkout(folder: Option<&Path>) -> Result<Self, InputError> {
        let folder = folder.unwrap_or(env!("CARGO_MANIFEST_DIR").as_ref());
        let manifest = read_text(&folder.join("Cargo.toml")).ok();
        let manifest = manifest.and_then(|text| text.parse::<toml::Table>().ok());
        let name = manifest.as_ref().and_then(|it| it.get("package")?.get("name")?.as_str());
        if name != Some("sandtable") {
            let cause = "no checkout of Sandtable is here; name one with --path, or use --git";
            return Err(InputError::new(cause).in_file(folder));
        }
        // Unlike `canonicalize`, this gives no path that Cargo refuses on Windows.
        let absolute = std::path::absolute(folder);
        absolute.map(Self::Checkout).map_err(|it| InputError::new(reason(&it)).in_file(folder))
    }

    /// Its keys in a manifest.
    fn keys(&self) -> String {
        let key = |name, text: &str| format!("{name} = {}", toml::Value::from(text));
        match self {
            Self::Checkout(folder) => key("path", &folder.to_string_lossy()),
            Self::Git { url, revision: None } => key("git", url),
            Self::Git { url, revision: Some(it) } => key("git", url) + ", " + &key("rev", it),
        }
    }
}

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
    let mut written = Written::default();
    for (name, text) in contents(library) {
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

fn contents(library: &Library) -> Vec<(String, String)> {
    let of_lessons = LESSONS.iter().flat_map(|lesson| {
        let name = lesson.name;
        [
            (format!("actors/{name}.rs"), lesson.actor.to_owned()),
            (format!("checkers/{name}.rs"), lesson.checker.to_owned()),
            (format!("src/bin/{name}.rs"), program(lesson, &format!("../../actors/{name}.rs"))),
            (format!("lessons/{}", lesson.page.name), lesson.page.text.to_owned()),
        ]
    });
    let manifest = include_str!("exercises/manifest.toml");
    let manifest = manifest.replace(r#"path = "..""#, &library.keys());
    // Cargo keeps the versions that it needs from this lock file, so a class builds what CI tests.
    let others = [
        ("Cargo.toml", manifest.as_str()),
        ("Cargo.lock", include_str!("../../Cargo.lock")),
        (".gitignore", "target/\n*.html\n"),
    ];
    let shared = SHARED.into_iter().chain(others);
    of_lessons.chain(shared.map(|(name, text)| (name.to_owned(), text.to_owned()))).collect()
}

/// Each exercise is a program of its own, so that one that does not compile stops no other.
pub(super) fn program(Lesson { name, .. }: &Lesson, actor_file: &str) -> String {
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
