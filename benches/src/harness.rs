//! Times engines in turns, and prints their rows.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::{Deserialize, Serialize};

/// Sets up a workload of a size, and gives a function that does a slice of it and counts the units.
pub type Engine = fn(u32) -> Box<dyn FnMut() -> u64>;

pub struct Suite {
    pub name: &'static str,
    pub sizes: &'static [u32],
    /// The first is the one that the others are compared with.
    pub engines: &'static [(&'static str, Engine)],
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub engine: String,
    pub size: u32,
    pub per_second: f64,
    pub peak_mb: f64,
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
            for row in &medians[1..] {
                let ratio = medians[0].per_second / row.per_second;
                eprintln!(
                    "at {size}, {} runs at {ratio:.2} times {}",
                    medians[0].engine, row.engine
                );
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
                rows.push(self.measure_in_child(engine, size, seconds)?);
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
        let output = child.env_remove("RUST_LOG").stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err(format!("{engine} failed at size {size}").into());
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
        let per_second = (units as f64 / start.elapsed().as_secs_f64()).round();
        let row = Row { engine: engine.to_owned(), size, per_second, peak_mb: peak_megabytes() };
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
