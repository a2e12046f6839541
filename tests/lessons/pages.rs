//! Every command on the lessons' pages runs, and prints what the page quotes.
//!
//! With `SANDTABLE_BLESS=1`, quoted lines whose figures have changed are rewritten. Read the prose
//! round them afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::folder::Folder;
use crate::lessons::answers::TESTED;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The text of each block in a language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A line without its figures.
fn wording(line: &str) -> Vec<&str> {
    line.split_whitespace().filter(|word| !word.contains(char::is_numeric)).collect()
}

/// Runs a block's commands, and gives the block with each quoted line as it is printed now.
fn transcribe(block: &str, folder: &Folder) -> String {
    let mut transcript = String::new();
    for exchange in block.split("$ sandtable ").skip(1) {
        let continued = exchange.lines().take_while(|line| line.ends_with('\\')).count();
        let lines = Vec::from_iter(exchange.lines());
        let (command, quoted) = lines.split_at(continued + 1);
        let arguments = command.concat().replace(['\'', '\\'], "");
        let ran = folder.run(&arguments);
        let may_fail = arguments.starts_with("run") || arguments.starts_with("sweep");
        let ran_well = ran.status == Some(0) || may_fail && ran.status == Some(1);
        assert!(ran_well && !quoted.is_empty(), "{arguments}\n{}{}", ran.stdout, ran.stderr);

        transcript += &format!("$ sandtable {}\n", command.join("\n"));
        let mut rest = &Vec::from_iter(ran.stdout.lines())[..];
        for line in quoted {
            let same = rest.iter().position(|printed| printed == line);
            let place = same.or(rest.iter().position(|it| wording(it) == wording(line)));
            let place = place.unwrap_or_else(|| panic!("{arguments}: no {line}\n{}", ran.stdout));
            transcript += &format!("{}\n", rest[place]);
            rest = &rest[place + 1..];
        }
    }
    transcript
}

/// Gives the folder in which the commands ran.
fn follow(path: &Path) -> Folder {
    let (page, folder) = (fs::read_to_string(path).unwrap(), Folder::new());
    let mut true_page = page.clone();
    for block in blocks(&page, "console") {
        let transcript = transcribe(block, &folder);
        if std::env::var("SANDTABLE_BLESS").is_ok_and(|value| value == "1") {
            true_page = true_page.replace(block, &transcript);
            fs::write(path, &true_page).unwrap();
        } else {
            let hint = "SANDTABLE_BLESS=1 rewrites it";
            assert!(block == transcript, "{} should say ({hint})\n{transcript}", path.display());
        }
    }
    let quoted = blocks(&true_page, "console").concat();
    for figure in true_page.split("**").skip(1).step_by(2) {
        let is_quoted = quoted.split([' ', '\n', ',', '[', ']']).any(|word| word == figure);
        assert!(is_quoted || !figure.starts_with(char::is_numeric), "no output has {figure}");
    }
    folder
}

fn page_of(number: usize) -> PathBuf {
    Path::new(ROOT).join(format!("docs/lessons/{number}-{}.md", TESTED[number - 1]))
}

fn follow_lesson(number: usize) {
    let page = fs::read_to_string(page_of(number)).unwrap();
    let headings = Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("## ")));
    let steps = ["Predict", "Run", "Break a safeguard", "See the smallest failure", "Fix it"];
    let challenge = if number > 10 { &["Challenge"][..] } else { &[] };
    assert_eq!(headings, [&steps[..], challenge, &["Exercise", "Think further"]].concat());
    // `challenges` plays the first of these, and `.ci/lessons` runs the second.
    let challenge = (number > 10).then(|| format!("sandtable lab challenge-{number}\n"));
    let exercise = format!("cargo run --bin {}\n", TESTED[number - 1]);
    assert_eq!(blocks(&page, "sh"), Vec::from_iter(challenge.into_iter().chain([exercise])));

    let folder = follow(&page_of(number));
    let smallest = folder.report(&format!("smallest-{number}.toml"));
    let invariant = smallest["violations"][0]["invariant"].as_str().unwrap();
    let html = fs::read_to_string(folder.path(&format!("lesson-{number}.html"))).unwrap();
    assert!(html.contains(invariant) && page.contains(invariant), "{invariant}");
}

macro_rules! lessons {
    ($($test:ident $number:literal),*) => { $(#[test] fn $test() { follow_lesson($number) })* };
}

lessons!(order 1, retries 2, ring 3, trees 4, inputs 5, barrier 6, handover 7, failover 8, partitions 9, stragglers 10,
    causes 11, clocks 12, fencing 13, election 14, snapshots 15, commit 16, consensus 17, rollback 18);

#[test]
fn the_guide_is_true_and_leads_to_every_lesson() {
    let guide = Path::new(ROOT).join("docs/lessons.md");
    follow(&guide);
    let guide = fs::read_to_string(guide).unwrap();
    let listed = Folder::new().run("lesson").stdout;
    let listed = listed.lines().skip(1).map_while(|line| line.trim().split_once("  "));
    let listed = Vec::from_iter(listed);
    assert_eq!(listed.len(), TESTED.len());
    for ((number, title), name) in listed.into_iter().zip(TESTED) {
        assert!(guide.contains(&format!("[{title}](lessons/{number}-{name}.md)")), "{title}");
        let page = fs::read_to_string(page_of(number.parse().unwrap())).unwrap();
        assert!(page.starts_with(&format!("# Lesson {number}: {title}\n")));
    }
}

#[test]
fn commands_that_need_cargo_are_run_by_the_script() {
    let read = |name| fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let (script, pages) =
        (read(".ci/lessons"), read("docs/lessons.md") + &read("src/lessons/exercises/README.md"));
    for command in blocks(&pages, "sh").concat().lines() {
        assert!(script.contains(command), ".ci/lessons lacks: {command}");
    }
}

#[test]
fn a_wrong_figure_is_noticed() {
    let block = "$ sandtable run lesson-1\nledger, seed 2: pass\n";
    assert_eq!(transcribe(block, &Folder::new()), block.replace('2', "1"));
}
