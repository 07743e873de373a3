//! Written by `benches/fit_routing.py`; docs/routing.md says how.

use super::model::{Model, Outcome};
use super::signals::Signal;

pub const WORDS: Model = Model {
    ranking: &[
        (Signal::Words, 5.405, -0.815),
        (Signal::Rare, 5.424, -2.248),
        (Signal::Subject, 0.048, -1.174),
        (Signal::Opening, -2.054, 1.768),
        (Signal::Distinctive, -1.386, 2.168),
        (Signal::Described, 2.728, -0.395),
        (Signal::Body, -0.285, -0.170),
        (Signal::Cosine, 0.715, 1.999),
        (Signal::NameMissed, -0.682, 0.127),
        (Signal::Pairs, -0.364, 0.332),
        (Signal::Phrases, 0.939, -0.051),
        (Signal::Passage, -0.463, 0.889),
        (Signal::Section, 0.667, -0.052),
        (Signal::Characters, -9.821, 4.837),
    ],
    no_task: Outcome {
        bias: 19.957,
        odds: -0.501,
        weights: &[
            (Signal::Opening, 0.745),
            (Signal::Description, -1.263),
            (Signal::Body, 1.615),
            (Signal::Coverage, -4.530),
            (Signal::Cosine, -14.272),
            (Signal::NameMissed, 0.461),
            (Signal::Pairs, -2.044),
            (Signal::Section, -0.808),
            (Signal::Characters, -3.056),
            (Signal::TaskLength, -3.564),
            (Signal::TaskRarity, 0.064),
            (Signal::TaskTopicality, -2.232),
            (Signal::TaskNaming, -2.201),
            (Signal::TaskCjk, -1.983),
            (Signal::TaskUnknown, -3.294),
            (Signal::LargeLibrary, 0.380),
        ],
    },
    not_here: Outcome {
        bias: 9.926,
        odds: -0.606,
        weights: &[
            (Signal::Opening, -2.626),
            (Signal::Description, -0.113),
            (Signal::Body, 1.956),
            (Signal::Coverage, -3.118),
            (Signal::Cosine, -6.359),
            (Signal::NameMissed, 0.309),
            (Signal::Pairs, -0.648),
            (Signal::Section, -1.297),
            (Signal::Characters, -7.536),
            (Signal::TaskLength, -0.020),
            (Signal::TaskRarity, -0.612),
            (Signal::TaskTopicality, 1.322),
            (Signal::TaskNaming, 0.350),
            (Signal::TaskCjk, -0.940),
            (Signal::TaskUnknown, -2.764),
            (Signal::LargeLibrary, -2.584),
        ],
    },
};
pub const WITH_MEANING: Model = WORDS;
