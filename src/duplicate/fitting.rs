//! All that the gate measures about a pair, for the program that fits the weights.

use std::collections::BTreeMap;

use super::coverage::Coverage;
use super::draft::Draft;
use super::profile::Profile;
use super::signals::Signals;
use crate::context::Context;
use crate::search::meaning::{Meaning, gist};

pub fn signals_between(context: &Context, draft: &Draft, skill: &Draft) -> BTreeMap<String, f32> {
    let [a, b] = [draft, skill].map(|side| {
        let text = gist(side.name(), &side.document.description());
        let vector = Meaning::of(context).and_then(|meaning| meaning.try_vectors(&[text])?.pop());
        Profile::new(side.name(), &side.document).with_vector(vector)
    });
    let section = Coverage::of(&a, &b, &skill.document).map_or(0.0, |coverage| coverage.share);
    let signals = Signals::between(&a, &b).values.map(|(signal, value)| (signal.to_string(), value));
    signals.into_iter().chain([("section".to_owned(), section)]).collect()
}
