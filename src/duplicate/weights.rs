//! Written by `benches/fit_duplicates.py`; docs/duplicates.md says how.

use super::judge::Model;
use super::signals::Signal;

pub const FULL: Model = Model {
    bias: -5.96,
    duplicate_from: 0.09,
    related_from: -0.46,
    weights: &[
        (Signal::Text, 3.49),
        (Signal::Covered, 4.57),
        (Signal::Copied, 3.17),
        (Signal::Translated, 2.22),
        (Signal::Contained, 1.19),
        (Signal::Family, -1.42),
        (Signal::Language, -3.00),
        (Signal::OwnBoth, -2.58),
        (Signal::OwnOne, -1.50),
        (Signal::Mention, -2.75),
    ],
};

pub const BRIEF: Model = Model {
    bias: -6.85,
    duplicate_from: 0.46,
    related_from: -1.19,
    weights: &[
        (Signal::Text, 3.94),
        (Signal::Heading, 6.71),
        (Signal::Translated, 1.19),
        (Signal::Contained, 1.51),
        (Signal::Family, -1.68),
        (Signal::Language, -3.80),
        (Signal::OwnBoth, -3.18),
        (Signal::OwnOne, -0.75),
        (Signal::Mention, -3.08),
    ],
};

pub const FULL_WITH_MEANING: Model = Model {
    bias: -5.96,
    duplicate_from: 0.09,
    related_from: -0.46,
    weights: &[
        (Signal::Text, 3.49),
        (Signal::Covered, 4.57),
        (Signal::Copied, 3.17),
        (Signal::Translated, 2.22),
        (Signal::Contained, 1.19),
        (Signal::Family, -1.42),
        (Signal::Language, -3.00),
        (Signal::OwnBoth, -2.58),
        (Signal::OwnOne, -1.50),
        (Signal::Mention, -2.75),
    ],
};

pub const BRIEF_WITH_MEANING: Model = Model {
    bias: -6.85,
    duplicate_from: 0.46,
    related_from: -1.19,
    weights: &[
        (Signal::Text, 3.94),
        (Signal::Heading, 6.71),
        (Signal::Translated, 1.19),
        (Signal::Contained, 1.51),
        (Signal::Family, -1.68),
        (Signal::Language, -3.80),
        (Signal::OwnBoth, -3.18),
        (Signal::OwnOne, -0.75),
        (Signal::Mention, -3.08),
    ],
};
