//! Whether the words of a task stand together in a skill's body, or are scattered over it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rank::Ranking;
use crate::error::Result;
use crate::search::{Doc, Index};

/// In terms.
const SHORT: u32 = 40;
const LONG: u32 = 120;

pub struct Passages {
    /// The weight of the task's words in the best short stretch, and in the best long one.
    pub short: f32,
    pub long: f32,
    /// Which of the task's words are in the first long stretch.
    pub introduced: BTreeSet<usize>,
    /// The rarity of the task's pairs of words that the body has too.
    pub phrases: f32,
}

/// A position in a body, and which of the task's words stands there.
type Use = (u32, usize);

impl Passages {
    pub(super) fn of_each(
        index: &Index,
        ranking: &Ranking,
        weights: &[f32],
        docs: &[Doc],
    ) -> Result<Vec<Self>> {
        let words: Vec<_> = ranking.words().collect();
        let mut uses: Vec<Vec<Use>> = vec![Vec::new(); docs.len()];
        for (number, word) in words.iter().enumerate() {
            let with_word = docs.iter().zip(0..).filter(|(doc, _)| word.body.get(**doc).is_some());
            index.body_positions(
                &word.term.text,
                with_word.map(|(doc, at)| (*doc, at)).collect(),
                |at, found| {
                    uses[at].extend(found.iter().map(|position| (*position, number)));
                },
            )?;
        }
        let numbers: FxHashMap<_, _> =
            words.iter().map(|word| word.term.text.as_str()).zip(0_usize..).collect();
        let pairs = ranking.terms.iter().filter_map(|matches| matches.term.parts());
        let pairs: FxHashSet<_> =
            pairs.filter_map(|(a, b)| Some((*numbers.get(a)?, *numbers.get(b)?))).collect();

        let one = |mut uses: Vec<Use>| {
            uses.sort_unstable();
            let adjacent =
                uses.windows(2).filter(|two| two[0].0 + 1 == two[1].0).map(|two| (two[0].1, two[1].1));
            let shared: BTreeSet<_> = adjacent.filter(|pair| pairs.contains(pair)).collect();
            let rarity = |word: usize| words[word].background.rarity;
            Self {
                short: best_stretch(&uses, SHORT, weights),
                long: best_stretch(&uses, LONG, weights),
                introduced: uses.iter().take_while(|found| found.0 < LONG).map(|found| found.1).collect(),
                phrases: shared.into_iter().map(|(a, b)| rarity(a).min(rarity(b))).sum(),
            }
        };
        Ok(uses.into_iter().map(one).collect())
    }
}

/// A word counts once, however often the stretch has it.
fn best_stretch(uses: &[Use], length: u32, weights: &[f32]) -> f32 {
    let (mut counts, mut first) = (vec![0_u32; weights.len()], 0);
    let (mut sum, mut best) = (0.0, 0.0_f32);
    for &(position, word) in uses {
        sum += if counts[word] == 0 { weights[word] } else { 0.0 };
        counts[word] += 1;
        while uses[first].0 + length <= position {
            let left = uses[first].1;
            counts[left] -= 1;
            sum -= if counts[left] == 0 { weights[left] } else { 0.0 };
            first += 1;
        }
        best = best.max(sum);
    }
    best
}
