//! Written by `benches/fit_duplicates.py`; docs/benchmarks.md says how.

use super::model::Model;
use super::signals::Signal;

pub const FULL: Model = Model {
    bias: -9.86,
    duplicate_from: 0.65,
    related_from: -0.20,
    weights: &[
        (Signal::Text, 4.02),
        (Signal::RareText, 4.45),
        (Signal::Heading, 6.12),
        (Signal::Translated, 1.20),
        (Signal::Contained, 0.92),
        (Signal::Family, -2.05),
        (Signal::Series, -2.17),
        (Signal::OwnBoth, -4.82),
        (Signal::OwnRare, -0.92),
        (Signal::OwnDescribed, -0.79),
        (Signal::Mention, -1.79),
        (Signal::Contrasted, -2.32),
        (Signal::Covered, 0.42),
        (Signal::Copied, 0.76),
        (Signal::Length, 1.83),
        (Signal::Author, -2.71),
        (Signal::Short, 1.30),
    ],
};

pub const FULL_WITH_MEANING: Model = Model {
    bias: -10.85,
    duplicate_from: 0.52,
    related_from: -0.17,
    weights: &[
        (Signal::Text, 3.76),
        (Signal::RareText, 4.00),
        (Signal::Heading, 4.55),
        (Signal::Translated, 0.86),
        (Signal::Contained, 0.73),
        (Signal::Family, -2.43),
        (Signal::Series, -2.32),
        (Signal::OwnBoth, -4.58),
        (Signal::OwnRare, -0.88),
        (Signal::OwnDescribed, -0.65),
        (Signal::Mention, -1.86),
        (Signal::Contrasted, -2.39),
        (Signal::Covered, 0.33),
        (Signal::Copied, 0.81),
        (Signal::Length, 1.85),
        (Signal::Author, -2.67),
        (Signal::Short, 1.30),
        (Signal::Meaning, 3.81),
    ],
};

pub const BRIEF: Model = Model {
    bias: -8.09,
    duplicate_from: 0.76,
    related_from: -1.22,
    weights: &[
        (Signal::Text, 3.45),
        (Signal::RareText, 2.16),
        (Signal::Heading, 7.48),
        (Signal::Translated, 1.63),
        (Signal::Contained, 1.60),
        (Signal::Family, -1.94),
        (Signal::Series, -2.64),
        (Signal::OwnBoth, -3.87),
        (Signal::OwnRare, -1.13),
        (Signal::OwnDescribed, -0.59),
        (Signal::Mention, -2.16),
        (Signal::Contrasted, -2.06),
    ],
};

pub const BRIEF_WITH_MEANING: Model = Model {
    bias: -9.65,
    duplicate_from: 0.96,
    related_from: -1.02,
    weights: &[
        (Signal::Text, 2.83),
        (Signal::RareText, 1.76),
        (Signal::Heading, 4.99),
        (Signal::Translated, 0.90),
        (Signal::Contained, 1.30),
        (Signal::Family, -2.55),
        (Signal::Series, -2.80),
        (Signal::OwnBoth, -3.91),
        (Signal::OwnRare, -1.04),
        (Signal::OwnDescribed, -0.36),
        (Signal::Mention, -2.20),
        (Signal::Contrasted, -2.10),
        (Signal::Meaning, 5.61),
    ],
};
