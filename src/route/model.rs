//! The second stage: from signals to an order, and to the probability that any skill is right.

use super::signals::{Signal, Signals};

pub struct Model {
    /// Each signal's weight, and what that gains with each unit of the task's length.
    pub ranking: &'static [(Signal, f32, f32)],
    /// The two ways in which no skill is right: the prompt asks for none, or the library lacks it.
    pub no_task: Outcome,
    pub not_here: Outcome,
}

/// The log-odds of an outcome, against that of a skill being right.
pub struct Outcome {
    pub bias: f32,
    /// For the skill's [`Model::odds`].
    pub odds: f32,
    pub weights: &'static [(Signal, f32)],
}

impl Model {
    /// The log-odds of a skill among the others for the same task.
    pub fn odds(&self, signals: &Signals) -> f32 {
        let length = signals.value(Signal::TaskLength);
        self.ranking
            .iter()
            .map(|(signal, weight, gain)| (weight + gain * length) * signals.value(*signal))
            .sum()
    }

    /// The probability that the library has a skill for the task, if this one is its best.
    pub fn fit(&self, signals: &Signals) -> f32 {
        let odds = self.odds(signals);
        let against = |outcome: &Outcome| {
            let parts = outcome.weights.iter().map(|(signal, weight)| weight * signals.value(*signal));
            (outcome.bias + outcome.odds * odds + parts.sum::<f32>()).exp()
        };
        1.0 / (1.0 + against(&self.no_task) + against(&self.not_here))
    }
}
