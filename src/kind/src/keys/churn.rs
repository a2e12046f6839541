//! The `[churn]` table.

use std::path::PathBuf;
use std::time::Duration;

use sandtable_sim::input::{InputError, Sessions, Share, Span};
use sandtable_sim::sim::Churn;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChurnKeys {
    session: Option<Span>,
    downtime: Option<Span>,
    distribution: Option<Distribution>,
    shape: Option<f64>,
    /// These two are read with the scenario's other files.
    #[serde(rename = "trace")]
    _trace: Option<PathBuf>,
    #[serde(rename = "trace_text")]
    _trace_text: Option<String>,
    from: Option<Span>,
    speed: Option<f64>,
    graceful: Option<Share>,
    wipe: bool,
    start: Option<Span>,
    until: Option<Span>,
    spare: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Distribution {
    Exponential,
    Weibull,
    Pareto,
}

impl ChurnKeys {
    pub fn build(&self, sessions: Option<&Sessions>) -> Result<Churn, InputError> {
        let or =
            |span: Option<Span>, seconds| span.map_or(Duration::from_secs(seconds), |span| span.0);
        let of_model = [
            ("session", self.session.is_some()),
            ("downtime", self.downtime.is_some()),
            ("distribution", self.distribution.is_some()),
            ("shape", self.shape.is_some()),
        ];
        let of_trace = [("from", self.from.is_some()), ("speed", self.speed.is_some())];
        let (unused, cause) = match sessions {
            Some(_) => (&of_model[..], "has no meaning beside `trace`, which gives the sessions"),
            None => (&of_trace[..], "has no meaning without `trace`"),
        };
        if let Some((key, _)) = unused.iter().find(|(_, is_set)| *is_set) {
            return Err(InputError::at_key(*key, cause));
        }
        let (session, downtime) = (or(self.session, 600), or(self.downtime, 60));
        let churn = match (sessions, self.distribution, self.shape) {
            (Some(sessions), ..) => {
                Churn::trace(sessions.clone(), or(self.from, 0), self.speed.unwrap_or(1.0))
            }
            (_, Some(Distribution::Weibull), shape) => {
                Churn::weibull(session, shape.unwrap_or(0.5), downtime)
            }
            (_, Some(Distribution::Pareto), shape) => {
                Churn::pareto(session, shape.unwrap_or(2.0), downtime)
            }
            (_, _, None) => Churn::exponential(session, downtime),
            (_, _, Some(_)) => {
                return Err(InputError::at_key(
                    "shape",
                    "exponential sessions have none; set `distribution`",
                ));
            }
        };
        let churn = churn.graceful(self.graceful.map_or(0.0, |share| share.0));
        let churn = churn.starting(or(self.start, 0)).sparing(self.spare.iter().copied());
        let churn = if self.wipe { churn.wiping() } else { churn };
        Ok(self.until.into_iter().fold(churn, |churn, until| churn.until(until.0)))
    }
}
