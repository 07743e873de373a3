//! Descriptions that compete for the same tasks. This only approximates how a model chooses.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde::Serialize;

use super::SkillAudit;
use crate::catalog::Catalog;
use crate::config;
use crate::error::Result;
use crate::files::quick_hash;
use crate::route::{Options, Router};
use crate::search::{Doc, fold, is_cjk, key_terms};
use crate::words::{rounded, shorten};

/// How many look-alikes each description is compared with, which keeps the cost linear.
const NEIGHBOURS: usize = 12;
/// A task is about as long as this much of a description.
const TASK_LENGTH: usize = 160;
/// A route costs more in a larger library, so only this many descriptions are routed.
const MOST_ROUTED: usize = 500;

#[derive(Debug, Clone, Serialize)]
pub struct Conflict {
    pub a: String,
    pub b: String,
    pub overlap: f64,
    pub strong: bool,
    pub reason: String,
}

/// Another skill, by its position among the skills.
#[derive(Clone, Copy)]
pub struct Rival {
    pub at: usize,
    pub overlap: f32,
    /// The router gave it this skill's own description.
    pub takes_tasks: bool,
}

/// For each skill, its nearest rivals, the closest first.
pub fn rivals(catalog: &Catalog, audits: &[SkillAudit], policy: &config::Audit) -> Result<Vec<Vec<Rival>>> {
    let positions: HashMap<_, _> = audits.iter().zip(0..).map(|(it, at)| (it.listed.doc, at)).collect();
    let other = |own: usize, doc: Doc| positions.get(&doc).copied().filter(|at| *at != own);
    let grams: Vec<_> = audits.par_iter().map(|it| grams(&it.pitch.offer)).collect();
    let triggers = |at: usize| &audits[at].listed.indexed.traits.triggers;
    let rival = |own: usize, at: usize| {
        let overlap = jaccard(&grams[own], &grams[at]).max(trigger_overlap(triggers(own), triggers(at)));
        Rival { at, overlap, takes_tasks: false }
    };
    let look_alikes = |own: usize| {
        let heading = format!("{} {}", audits[own].pitch.offer, triggers(own).join(" "));
        let near = catalog.index.neighbours(&key_terms(&heading, [].into_iter()))?;
        let near = near.into_iter().filter_map(|doc| other(own, doc)).take(NEIGHBOURS);
        Ok(near.map(|at| rival(own, at)).collect())
    };
    let mut all = (0..audits.len()).into_par_iter().map(look_alikes).collect::<Result<Vec<Vec<_>>>>()?;

    let router = Router::new(catalog, Options { primary_only: true, ..Options::default() });
    let taker = |own: usize| {
        let primary = router.by_words(&shorten(&audits[own].pitch.offer, TASK_LENGTH))?.primary;
        Ok(primary.and_then(|it| other(own, it.skill.doc)).map(|at| (own, at)))
    };
    let takers = most_in_doubt(&all, policy).into_par_iter().map(taker).collect::<Result<Vec<_>>>()?;
    for (own, at) in takers.into_iter().flatten() {
        all[own].retain(|it| it.at != at);
        all[own].push(Rival { takes_tasks: true, ..rival(own, at) });
    }
    all.iter_mut().for_each(|it| it.sort_by(|a, b| b.overlap.total_cmp(&a.overlap).then(a.at.cmp(&b.at))));
    Ok(all)
}

/// The skills for which asking the router is most useful: those that fall just short of a conflict.
fn most_in_doubt(rivals: &[Vec<Rival>], policy: &config::Audit) -> Vec<usize> {
    let nearest: Vec<_> =
        rivals.iter().map(|all| all.iter().map(|it| it.overlap).fold(0.0, f32::max)).collect();
    let doubt = |at: &usize| if nearest[*at] < policy.conflict { nearest[*at] } else { -nearest[*at] };
    let mut order: Vec<_> = (0..rivals.len()).collect();
    order.sort_by(|a, b| doubt(b).total_cmp(&doubt(a)));
    order.truncate(MOST_ROUTED);
    order
}

/// The strongest first, each with the positions of its two skills.
pub fn conflicts(
    audits: &[SkillAudit],
    rivals: &[Vec<Rival>],
    policy: &config::Audit,
) -> Vec<([usize; 2], Conflict)> {
    let mut found = BTreeMap::new();
    for (own, rival) in rivals.iter().enumerate().flat_map(|(own, all)| all.iter().map(move |it| (own, it))) {
        let pair = [own.min(rival.at), own.max(rival.at)];
        let ([a, b], is_new) =
            (pair.map(|at| audits[at].listed.path().to_owned()), !found.contains_key(&pair));
        let is_copy = audits[own].copies.contains(&audits[rival.at].listed.doc);
        if !is_copy && (rival.takes_tasks || is_new && rival.overlap >= policy.conflict) {
            let mut reason = format!("their descriptions or triggers overlap by {:.2}", rival.overlap);
            if rival.takes_tasks {
                let [own, taker] = [own, rival.at].map(|at| audits[at].listed.name());
                reason += &format!(", and the router gives the description of {own} to {taker}");
            }
            let strong = rival.overlap >= policy.strong_conflict;
            found.insert(pair, Conflict { a, b, overlap: rounded(rival.overlap), strong, reason });
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(_, a), (_, b)| b.overlap.total_cmp(&a.overlap));
    found
}

/// Sorted hashes of every three letters, or two Chinese characters, in a row.
fn grams(text: &str) -> Vec<u64> {
    let letters: Vec<char> = fold(text).chars().filter(|c| c.is_alphanumeric()).collect();
    let length = |first: char| if is_cjk(first.encode_utf8(&mut [0; 4])) { 2 } else { 3 };
    let gram = |(at, first): (usize, &char)| letters.get(at..at + length(*first)).map(quick_hash);
    let mut grams: Vec<_> = letters.iter().enumerate().filter_map(gram).collect();
    grams.sort_unstable();
    grams.dedup();
    grams
}

fn jaccard(a: &[u64], b: &[u64]) -> f32 {
    let shared = a.iter().filter(|gram| b.binary_search(gram).is_ok()).count();
    shared as f32 / (a.len() + b.len() - shared).max(1) as f32
}

fn trigger_overlap(a: &[String], b: &[String]) -> f32 {
    let [a, b] = [a, b].map(|triggers| {
        std::collections::BTreeSet::from_iter(triggers.iter().map(|it| quick_hash(fold(it))))
    });
    jaccard(&Vec::from_iter(a), &Vec::from_iter(b))
}
