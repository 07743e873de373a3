//! A text as a model reads it.

/// Of length one.
pub type Vector = Vec<f32>;

pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
