//! Written by `benches/fit_duplicates.py`; docs/duplicates.md says how.

use super::model::Model;
use super::signals::Signal;

pub const FULL: Model = Model {
    bias: -6.04,
    duplicate_from: 0.05,
    related_from: -0.42,
    weights: &[
        (Signal::Text, 3.26),
        (Signal::Heading, 2.29),
        (Signal::Translated, 1.61),
        (Signal::Contained, 0.96),
        (Signal::Family, -4.55),
        (Signal::Language, -4.17),
        (Signal::OwnBoth, -2.98),
        (Signal::OwnOne, -1.49),
        (Signal::Mention, -2.54),
        (Signal::Covered, 3.33),
        (Signal::Copied, 2.35),
        (Signal::Author, -1.91),
    ],
};

pub const FULL_WITH_MEANING: Model = Model {
    bias: -6.58,
    duplicate_from: -0.04,
    related_from: -0.31,
    weights: &[
        (Signal::Text, 2.79),
        (Signal::Heading, 0.98),
        (Signal::Translated, 1.31),
        (Signal::Contained, 0.82),
        (Signal::Family, -5.14),
        (Signal::Language, -4.21),
        (Signal::OwnBoth, -2.92),
        (Signal::OwnOne, -1.34),
        (Signal::Mention, -2.40),
        (Signal::Covered, 3.04),
        (Signal::Copied, 2.43),
        (Signal::Author, -1.89),
        (Signal::Meaning, 2.82),
    ],
};

pub const BRIEF: Model = Model {
    bias: -6.54,
    duplicate_from: 0.54,
    related_from: -1.26,
    weights: &[
        (Signal::Text, 3.71),
        (Signal::Heading, 6.21),
        (Signal::Translated, 1.16),
        (Signal::Contained, 1.63),
        (Signal::Family, -4.71),
        (Signal::Language, -4.46),
        (Signal::OwnBoth, -3.06),
        (Signal::OwnOne, -0.67),
        (Signal::Mention, -3.03),
    ],
};

pub const BRIEF_WITH_MEANING: Model = Model {
    bias: -7.56,
    duplicate_from: 0.51,
    related_from: -1.08,
    weights: &[
        (Signal::Text, 2.85),
        (Signal::Heading, 3.69),
        (Signal::Translated, 0.62),
        (Signal::Contained, 1.37),
        (Signal::Family, -5.53),
        (Signal::Language, -4.55),
        (Signal::OwnBoth, -2.70),
        (Signal::OwnOne, -0.48),
        (Signal::Mention, -2.87),
        (Signal::Meaning, 4.67),
    ],
};
