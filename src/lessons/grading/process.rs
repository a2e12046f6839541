//! A process that is ended, with all that it started, when its time is up.

use std::io::Write;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::input::InputError;
use crate::input::wording::reason;

const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub(super) struct Limit<'a> {
    pub time: Duration,
    pub stop: &'a AtomicBool,
}

/// Runs a command with a short text on its input. Gives `None` if it ran out of time.
#[expect(clippy::disallowed_methods, reason = "a real process takes real time")]
pub(super) fn run(
    command: &mut Command,
    input: &str,
    limit: Limit,
) -> Result<Option<ExitStatus>, InputError> {
    let program = command.get_program().to_owned();
    let failed = |error| InputError::new(format!("cannot run it: {}", reason(&error)));
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let child = command.stdin(Stdio::piped()).spawn();
    let mut family = Family(child.map_err(|error| failed(error).in_file(&program))?);
    // The pipe stays open: a checker takes its closing to mean that the grader has gone.
    family.0.stdin.iter_mut().for_each(|stdin| _ = stdin.write_all(input.as_bytes()));
    let start = Instant::now();
    loop {
        if limit.stop.load(Ordering::Relaxed) {
            return Err(InputError::new("grading was interrupted, and no file is written"));
        }
        let status = family.0.try_wait().map_err(|error| failed(error).in_file(&program))?;
        if status.is_some() || start.elapsed() >= limit.time {
            return Ok(status);
        }
        std::thread::sleep(POLL);
    }
}

/// A process and those that it started, such as a compiler's linker. Dropped, all are killed.
struct Family(Child);

impl Drop for Family {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use nix::sys::signal::{Signal, killpg};
            let _ = killpg(nix::unistd::Pid::from_raw(self.0.id() as i32), Signal::SIGKILL);
        }
        #[cfg(windows)]
        if matches!(self.0.try_wait(), Ok(None)) {
            let id = self.0.id().to_string();
            let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output();
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_process_out_of_time_is_ended_with_its_children() {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "(sleep 20; echo survived) & wait"]).stdout(writer);
        let limit = Limit { time: Duration::from_millis(300), stop: &AtomicBool::new(false) };
        assert_eq!(run(&mut command, "", limit), Ok(None));
        drop(command);
        // The pipe closes only when the last process that holds it has ended.
        let mut output = String::new();
        reader.read_to_string(&mut output).unwrap();
        assert_eq!(output, "");
    }

    #[test]
    fn an_interruption_is_no_timeout() {
        let limit = Limit { time: Duration::from_secs(20), stop: &AtomicBool::new(true) };
        let error = run(Command::new("sleep").arg("20"), "", limit).unwrap_err();
        assert!(error.cause().contains("interrupted"));
    }
}
