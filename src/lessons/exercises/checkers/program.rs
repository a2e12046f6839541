//! The `main` of every exercise.

use std::path::PathBuf;
use std::process::{ExitCode, exit};
use std::time::Duration;
use std::{env, fs, io, thread};

use sandtable::check::{Failure, parse_seeds};

use super::Exam;

const MOST_KILOBYTES: u64 = 1_000_000;

/// Runs a checker with the seeds that the arguments name, and tells the student or the grader.
pub fn main(name: &str, check: impl Fn(&Exam) -> Option<Failure>) -> ExitCode {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    let seeds = arguments.first().map_or(Some(0..200), |text| parse_seeds(text.to_str()?));
    let passed = match (seeds, arguments.get(1..).unwrap_or_default()) {
        (Some(seeds), []) => {
            tell_student(&Exam { seeds, page: Some(format!("{name}.html").into()) }, name, check)
        }
        (Some(seeds), [flag, file]) if flag == "--verdict" => {
            tell_grader(&Exam { seeds, page: None }, file.into(), check)
        }
        _ => {
            eprintln!("error: expected nothing, or seeds such as 0..1000");
            return ExitCode::from(2);
        }
    };
    ExitCode::from(u8::from(!passed))
}

fn tell_student(exam: &Exam, name: &str, check: impl Fn(&Exam) -> Option<Failure>) -> bool {
    guard_memory(|words| eprintln!("{words}"));
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(30));
        eprintln!("This is taking long. Does a handler loop for ever? Ctrl-C ends the check.");
    });
    let failure = check(exam);
    match &failure {
        Some(failure) => println!("{failure}\n\nactors/{name}.rs does not pass yet."),
        None => println!("actors/{name}.rs passes with seeds {:?}.", exam.seeds),
    }
    failure.is_none()
}

/// The verdict begins with the grader's password, which is read before any actor runs.
fn tell_grader(exam: &Exam, file: PathBuf, check: impl Fn(&Exam) -> Option<Failure>) -> bool {
    let password = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    let give = move |verdict: &str| _ = fs::write(&file, format!("{password}\n{verdict}"));
    // If the grader is killed, an endless actor must not run on.
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        exit(1)
    });
    let give_early = give.clone();
    guard_memory(move |words| give_early(&format!("fail\n{words}")));
    let failure = check(exam);
    match &failure {
        Some(Failure { seed, report, .. }) => {
            let violations = report.violations.iter().map(|it| format!(" {it}"));
            give(&format!("fail\nseed {seed}:{}", String::from_iter(violations)));
        }
        None => give("pass\n"),
    }
    failure.is_none()
}

/// A loop that sends for ever would fill the machine's memory. Only Linux tells how much is used.
fn guard_memory(complain: impl FnOnce(&str) + Send + 'static) {
    thread::spawn(|| {
        while let Some(used) = kilobytes_used() {
            if used > MOST_KILOBYTES {
                complain("The actor has used 1 GB of memory. Does a handler loop for ever?");
                exit(1);
            }
            thread::sleep(Duration::from_millis(50));
        }
    });
}

fn kilobytes_used() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}
