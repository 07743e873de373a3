//! How the signals are weighed.

use super::signals::Signal;

/// A logistic model. Both cut-offs are log-odds.
pub struct Model {
    pub bias: f32,
    pub duplicate_from: f32,
    /// Counts only the evidence in favour, since what tells siblings apart leaves them related.
    pub related_from: f32,
    pub weights: &'static [(Signal, f32)],
}
