//! Descriptions that compete for the same tasks. This only approximates how a model chooses.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde::Serialize;

use super::skill_audit::SkillAudit;
use crate::catalog::{Catalog, CatalogHit};
use crate::config;
use crate::error::Result;
use crate::files::{self, quick_hash};
use crate::route::{Options, Router};
use crate::search::{Doc, fold, is_cjk, key_terms};
use crate::skill::ParsedDescription;
use crate::words::{rounded, shorten};

/// How many look-alikes each description is compared with, which keeps the cost linear.
const NEIGHBOURS: usize = 12;
/// A task is about as long as this much of a description.
pub const TASK_LENGTH: usize = 160;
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
    let positions: HashMap<_, _> = audits.iter().zip(0..).map(|(audit, at)| (audit.listed.doc, at)).collect();
    let other = |own: usize, doc: Doc| {
        let is_rival =
            |at: &usize| *at != own && audits[*at].skill.collection == audits[own].skill.collection;
        positions.get(&doc).copied().filter(is_rival)
    };
    let grams: Vec<_> = audits.par_iter().map(|audit| grams(&audit.pitch.offer)).collect();
    let triggers = |at: usize| &audits[at].listed.indexed.traits.triggers;
    let rival = |own: usize, at: usize| {
        let overlap = jaccard(&grams[own], &grams[at]).max(trigger_overlap(triggers(own), triggers(at)));
        Rival { at, overlap, takes_tasks: false }
    };
    let look_alikes = |own: usize| {
        let near = neighbours(catalog, &audits[own].pitch.offer, triggers(own))?;
        let near = near.into_iter().filter_map(|doc| other(own, doc)).take(NEIGHBOURS);
        Ok(near.map(|at| rival(own, at)).collect())
    };
    let mut all = (0..audits.len()).into_par_iter().map(look_alikes).collect::<Result<Vec<Vec<_>>>>()?;

    let router = Router::new(catalog, Options { primary_only: true, ..Options::default() });
    let taker = |own: usize| {
        let primary = router.by_words(&shorten(&audits[own].pitch.offer, TASK_LENGTH))?.primary;
        Ok(primary.and_then(|chosen| other(own, chosen.skill.doc)).map(|at| (own, at)))
    };
    let takers = most_in_doubt(&all, policy).into_par_iter().map(taker).collect::<Result<Vec<_>>>()?;
    for (own, at) in takers.into_iter().flatten() {
        all[own].retain(|earlier| earlier.at != at);
        all[own].push(Rival { takes_tasks: true, ..rival(own, at) });
    }
    all.iter_mut()
        .for_each(|ranked| ranked.sort_by(|a, b| b.overlap.total_cmp(&a.overlap).then(a.at.cmp(&b.at))));
    Ok(all)
}

/// The skills for which asking the router is most useful: those that fall just short of a conflict.
fn most_in_doubt(rivals: &[Vec<Rival>], policy: &config::Audit) -> Vec<usize> {
    let nearest: Vec<_> =
        rivals.iter().map(|all| all.iter().map(|near| near.overlap).fold(0.0, f32::max)).collect();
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
    for (own, rival) in
        rivals.iter().enumerate().flat_map(|(own, all)| all.iter().map(move |near| (own, near)))
    {
        let pair = [own.min(rival.at), own.max(rival.at)];
        let ([a, b], is_new) =
            (pair.map(|at| audits[at].listed.path().to_owned()), !found.contains_key(&pair));
        let is_copy = audits[own].copies.contains(&audits[rival.at].skill.id);
        if !is_copy && (rival.takes_tasks || is_new && rival.overlap >= policy.conflict) {
            let taken = rival.takes_tasks.then(|| [own, rival.at].map(|at| audits[at].listed));
            let reason = reason(rival.overlap, taken);
            let strong = rival.overlap >= policy.strong_conflict;
            found.insert(pair, Conflict { a, b, overlap: rounded(rival.overlap), strong, reason });
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(_, a), (_, b)| b.overlap.total_cmp(&a.overlap));
    found
}

/// What `conflicts` would say of one skill, without the work on all the others.
pub fn of_one<'c>(
    catalog: &'c Catalog,
    skill: CatalogHit<'c>,
    policy: &config::Audit,
) -> Result<Vec<(CatalogHit<'c>, String)>> {
    let router = Router::new(catalog, Options { primary_only: true, ..Options::default() });
    let taker = |described| {
        router
            .by_words(&shorten(&offer(described), TASK_LENGTH))
            .map(|route| route.primary.map(|primary| primary.skill))
    };
    let (own_taker, own_grams, real) =
        (taker(skill)?, grams(&offer(skill)), |hit: CatalogHit| hit.dir().map(|dir| files::real(&dir)));
    let mut rivals = look_alikes(catalog, skill)?;
    rivals.extend(own_taker.filter(|taker| rivals.iter().all(|listed| listed.doc != taker.doc)));
    let mut found = Vec::new();
    // A link to a skill is that same skill.
    for rival in rivals.into_iter().filter(|other| real(*other) != real(skill)) {
        let [own_triggers, triggers] = [skill, rival].map(|hit| &hit.indexed.traits.triggers);
        let overlap = jaccard(&own_grams, &grams(&offer(rival))).max(trigger_overlap(own_triggers, triggers));
        let taken = match own_taker.is_some_and(|chosen| chosen.doc == rival.doc) {
            true => Some([skill, rival]),
            false => taker(rival)?.filter(|chosen| chosen.doc == skill.doc).map(|_| [rival, skill]),
        };
        found
            .extend((taken.is_some() || overlap >= policy.conflict).then(|| (rival, reason(overlap, taken))));
    }
    Ok(found)
}

/// The other live skills with the most similar descriptions.
pub fn look_alikes<'c>(catalog: &'c Catalog, skill: CatalogHit) -> Result<Vec<CatalogHit<'c>>> {
    let near = neighbours(catalog, &offer(skill), &skill.indexed.traits.triggers)?.into_iter();
    let others = near.filter(|doc| *doc != skill.doc).filter_map(|doc| catalog.get(doc).ok());
    Ok(others.filter(CatalogHit::is_live).take(NEIGHBOURS).collect())
}

fn neighbours(catalog: &Catalog, offer: &str, triggers: &[String]) -> Result<Vec<Doc>> {
    catalog.index.neighbours(&key_terms(&format!("{offer} {}", triggers.join(" ")), []))
}

fn offer(skill: CatalogHit) -> String {
    ParsedDescription::of(&skill.indexed.description).offer
}

/// `taken` is a skill, and the one that the router picks for its description.
fn reason(overlap: f32, taken: Option<[CatalogHit; 2]>) -> String {
    let routed = taken.map(|[own, taker]| {
        format!(", and the router gives the description of {} to {}", own.name(), taker.name())
    });
    format!("their descriptions or triggers overlap by {overlap:.2}{}", routed.unwrap_or_default())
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
        std::collections::BTreeSet::from_iter(triggers.iter().map(|trigger| quick_hash(fold(trigger))))
    });
    jaccard(&Vec::from_iter(a), &Vec::from_iter(b))
}
