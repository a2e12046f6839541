//! Times engines in turns, and prints their rows.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// Sets up a workload of a size, and gives a function that does a slice of it and counts the units.
pub type Engine = fn(u32) -> Box<dyn FnMut() -> u64>;

pub struct Suite {
    pub name: &'static str,
    pub sizes: &'static [u32],
    /// The first is the one that the others are compared with.
    pub engines: &'static [(&'static str, Engine)],
    /// How long an engine may take beyond its measurement, setting up included.
    pub time_cap: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub engine: String,
    pub size: u32,
    pub per_second: f64,
    pub peak_mb: f64,
    /// Why there is no figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    gave_up: Option<String>,
}

impl Suite {
    /// Measures every engine at each size, and gives the ratios.
    pub fn compare(
        &self,
        sizes: &[u32],
        seconds: f64,
        rounds: usize,
    ) -> Result<(), Box<dyn Error>> {
        for &size in sizes {
            let runs = Vec::from_iter(self.engines.iter().map(|&(engine, _)| (engine, size)));
            let medians = self.medians(&runs, seconds, rounds)?;
            let measured = || medians.iter().filter(|row| row.gave_up.is_none());
            let is_ours = |row: &&Row| row.engine.starts_with("sandtable");
            for (place, ours) in measured().enumerate().filter(|(_, row)| is_ours(row)) {
                for other in measured().skip(place + 1).filter(|row| place == 0 || !is_ours(row)) {
                    let ratio = ours.per_second / other.per_second;
                    eprintln!(
                        "at {size}, {} runs at {ratio:.2} times {}",
                        ours.engine, other.engine
                    );
                }
            }
        }
        Ok(())
    }

    /// Prints and gives a row for each engine and size. They take turns, so that a busy moment of
    /// the machine does not fall on one alone.
    pub fn medians(
        &self,
        runs: &[(&str, u32)],
        seconds: f64,
        rounds: usize,
    ) -> Result<Vec<Row>, Box<dyn Error>> {
        let mut measurements: Vec<Vec<Row>> = runs.iter().map(|_| Vec::new()).collect();
        for _ in 0..rounds.max(1) {
            for (&(engine, size), rows) in runs.iter().zip(&mut measurements) {
                if rows.iter().all(|row| row.gave_up.is_none()) {
                    rows.push(self.measure_in_child(engine, size, seconds)?);
                }
            }
        }
        let medians = Vec::from_iter(measurements.into_iter().map(|mut rows| {
            rows.sort_by(|a, b| a.per_second.total_cmp(&b.per_second));
            rows.swap_remove(rows.len() / 2)
        }));
        for row in &medians {
            println!("{}", serde_json::to_string(row)?);
        }
        Ok(medians)
    }

    fn measure_in_child(
        &self,
        engine: &str,
        size: u32,
        seconds: f64,
    ) -> Result<Row, Box<dyn Error>> {
        let mut child = Command::new(std::env::current_exe()?);
        child.args([
            self.name,
            "--engine",
            engine,
            "--sizes",
            &size.to_string(),
            "--seconds",
            &seconds.to_string(),
        ]);
        let mut child = child.env_remove("RUST_LOG").stdout(Stdio::piped()).spawn()?;
        let cap = self.time_cap.map(|cap| cap + Duration::from_secs_f64(seconds));
        let began = Instant::now();
        while child.try_wait()?.is_none() && cap.is_some_and(|cap| began.elapsed() < cap) {
            std::thread::sleep(Duration::from_millis(50));
        }
        let is_late = cap.is_some() && child.try_wait()?.is_none();
        if is_late {
            child.kill()?;
        }
        let output = child.wait_with_output()?;
        if !output.status.success() {
            let Some(cap) = cap.filter(|_| is_late || !engine.starts_with("sandtable")) else {
                return Err(format!("{engine} failed at size {size}").into());
            };
            let late = format!("no result in {:.0} s", cap.as_secs_f64());
            let gave_up = Some(if is_late { late } else { output.status.to_string() });
            return Ok(Row {
                engine: engine.to_owned(),
                size,
                per_second: 0.0,
                peak_mb: 0.0,
                gave_up,
            });
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    pub fn measure_here(
        &self,
        engine: &str,
        size: u32,
        seconds: f64,
    ) -> Result<(), Box<dyn Error>> {
        let (_, set_up) =
            self.engines.iter().find(|(name, _)| *name == engine).ok_or("no such engine")?;
        let mut slice = set_up(size);
        let (start, mut units) = (Instant::now(), 0);
        while units == 0 || start.elapsed().as_secs_f64() < seconds {
            units += slice();
        }
        let rate = units as f64 / start.elapsed().as_secs_f64();
        let per_second = if rate < 1000.0 { (rate * 1e4).round() / 1e4 } else { rate.round() };
        let row = Row {
            engine: engine.to_owned(),
            size,
            per_second,
            peak_mb: peak_megabytes(),
            gave_up: None,
        };
        println!("{}", serde_json::to_string(&row)?);
        // Freeing millions of boxes would only add to the wait.
        std::mem::forget(slice);
        Ok(())
    }
}

fn peak_megabytes() -> f64 {
    let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the pointer is to a whole `rusage`, for which all zeros is a valid value.
    let peak = unsafe {
        libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
        usage.assume_init().ru_maxrss
    };
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    (peak as u64 * unit).div_ceil(100_000) as f64 / 10.0
}
