//! Shares of weights that may sum to nothing.

/// Zero unless both are above zero.
pub fn ratio(part: f32, whole: f32) -> f32 {
    if part > 0.0 && whole > 0.0 { part / whole } else { 0.0 }
}
