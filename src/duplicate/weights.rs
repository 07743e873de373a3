//! Written by `benches/fit_duplicates.py`; docs/duplicates.md says how.

use super::judge::Model;
use super::signals::Signal;

pub const FULL: Model = Model {
    bias: -6.10,
    duplicate_from: 0.47,
    related_from: -0.38,
    weights: &[
        (Signal::Text, 4.51),
        (Signal::Covered, 4.16),
        (Signal::Copied, 3.28),
        (Signal::Translated, 2.21),
        (Signal::Contained, 0.98),
        (Signal::Family, -1.41),
        (Signal::Language, -3.12),
        (Signal::OwnBoth, -2.70),
        (Signal::OwnOne, -1.72),
        (Signal::Mention, -2.80),
    ],
};

pub const BRIEF: Model = Model {
    bias: -6.98,
    duplicate_from: 0.53,
    related_from: -1.35,
    weights: &[
        (Signal::Text, 4.45),
        (Signal::Heading, 6.47),
        (Signal::Translated, 1.65),
        (Signal::Contained, 1.51),
        (Signal::Family, -1.64),
        (Signal::Language, -3.91),
        (Signal::OwnBoth, -3.27),
        (Signal::OwnOne, -0.69),
        (Signal::Mention, -3.02),
    ],
};
