//! Draws the lengths of sessions, as multiples of their mean.

use crate::actor::Rng;

#[derive(Clone, Copy, Debug)]
pub(super) enum Law {
    Weibull(f64),
    Pareto(f64),
}

impl Law {
    /// A session that is just beginning.
    pub fn whole(self, rng: &mut Rng) -> f64 {
        let exponential = rng.exponential();
        match self {
            Self::Weibull(shape) => weibull(shape, exponential),
            Self::Pareto(shape) => pareto(shape, exponential / shape),
        }
    }

    /// What is left of the session that is under way at a random moment. Such a moment picks a
    /// session in proportion to its length, and falls anywhere within it.
    pub fn remainder(self, rng: &mut Rng) -> f64 {
        let picked = match self {
            // An exponential session has no memory.
            Self::Weibull(1.0) => return self.whole(rng),
            Self::Weibull(shape) => weibull(shape, gamma(1.0 + 1.0 / shape, rng)),
            Self::Pareto(shape) => pareto(shape, rng.exponential() / (shape - 1.0)),
        };
        picked * (1.0 - rng.unit())
    }
}

fn weibull(shape: f64, draw: f64) -> f64 {
    libm::pow(draw, 1.0 / shape) / libm::tgamma(1.0 + 1.0 / shape)
}

fn pareto(shape: f64, draw: f64) -> f64 {
    libm::exp(draw) * (shape - 1.0) / shape
}

/// A draw from the gamma distribution with a shape of 1 or more, by rejection from the exponential
/// one of the same mean. Over a quarter of the tries succeed for the shapes that laws need.
fn gamma(shape: f64, rng: &mut Rng) -> f64 {
    loop {
        let draw = rng.exponential();
        if rng.exponential() >= (shape - 1.0) * (draw - 1.0 - libm::log(draw)) {
            return shape * draw;
        }
    }
}
