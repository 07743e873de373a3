//! The skills that cover a part of the task that the primary does not.

use super::answer::Candidate;
use super::rank::{Matches, Place, Ranking};
use super::request::Request;
use crate::catalog::CatalogHit;
use crate::duplicate::{Level, Profile, judge};
use crate::search::Shape;
use crate::skill::plain_name;

const MOST: usize = 2;
/// In words that are not filler.
const SHORT_TASK: usize = 6;
/// The share of a task that an ordinary skill has to add, or twice that if its name and triggers do not.
const WORTHWHILE: f32 = 0.2;

/// Gives a ruling on every candidate that has none yet.
pub fn supports<'c>(
    request: &Request<'c, '_>,
    primary: &Candidate<'c>,
    field: &mut [Candidate<'c>],
) -> Vec<Candidate<'c>> {
    let mut chosen = vec![primary.clone()];
    let (policy, is_short) = (&request.policy(), request.ranking.words().count() <= SHORT_TASK);
    let threshold = request.threshold();
    for candidate in field.iter_mut().filter(|candidate| candidate.skill.doc != primary.skill.doc) {
        // In a short task one word is a whole part, though its skill scores far below the primary.
        let is_named = |word: &Matches| {
            word.term.shape == Shape::Word
                && word.place(candidate.scored.doc) == Place::Head
                && word.place(primary.scored.doc) < Place::Description
        };
        let is_faint = (threshold..primary.score * policy.relative_threshold).contains(&candidate.score);
        if !(candidate.ruling.is_empty() || is_short && is_faint && request.ranking.words().any(is_named)) {
            continue;
        }
        let ruling = match part_added(candidate, &chosen, request.ranking) {
            None => Err("adds nothing to the chosen skills".to_owned()),
            Some(_) if chosen.len() > MOST => Err("two supports are chosen already".to_owned()),
            Some(part) => {
                chosen.iter().find_map(|earlier| clash(candidate.skill, earlier.skill)).map_or(Ok(part), Err)
            }
        };
        candidate.ruling = ruling.clone().map_or_else(|why| why, |part| format!("support: {part}"));
        chosen.extend(ruling.is_ok().then(|| candidate.clone()));
    }
    chosen.split_off(1)
}

fn part_added(candidate: &Candidate, chosen: &[Candidate], ranking: &Ranking) -> Option<String> {
    let (doc, traits) = (candidate.scored.doc, &candidate.skill.indexed.traits);
    let is_about = |doc, word: &Matches| word.place(doc) >= Place::Description;
    let own = || ranking.words().filter(|word| is_about(doc, word));
    let added: Vec<_> =
        own().filter(|word| chosen.iter().all(|earlier| !is_about(earlier.scored.doc, word))).collect();
    let words = |words: &[&Matches]| words.iter().map(|word| &*word.term.word).collect::<Vec<_>>().join(", ");

    let whole: f32 = ranking.words().map(Matches::importance).sum();
    let is_named = added.iter().any(|word| word.place(doc) == Place::Head);
    let least = whole * if is_named { WORTHWHILE } else { 2.0 * WORTHWHILE };
    let is_worthwhile = !added.is_empty() && added.iter().map(|word| word.importance()).sum::<f32>() >= least;
    // An author who makes a skill a support, or a dependency, has said that it does another part.
    let is_needed =
        chosen[0].skill.indexed.traits.dependencies.iter().any(|name| candidate.skill.goes_by(name));
    let is_declared = is_needed || traits.is_support() && !chosen[0].skill.indexed.traits.is_support();
    if is_worthwhile || is_declared && !added.is_empty() {
        Some(format!("it covers {}", words(&added)))
    } else {
        let shared: Vec<_> = own().collect();
        (is_declared && !shared.is_empty()).then(|| format!("it is meant to assist with {}", words(&shared)))
    }
}

fn clash(skill: CatalogHit, chosen: CatalogHit) -> Option<String> {
    let objects = |one: CatalogHit, to: CatalogHit| {
        one.indexed.traits.conflicts_with.iter().any(|name| to.goes_by(name))
    };
    let profile = |skill: CatalogHit| Profile::new(skill.name(), &skill.document().unwrap_or_default());
    if objects(skill, chosen) || objects(chosen, skill) {
        Some(format!("conflicts with {}", chosen.name()))
    } else {
        let is_duplicate = plain_name(skill.name()) == plain_name(chosen.name())
            || judge(&profile(skill), &profile(chosen)).level == Level::Duplicate;
        is_duplicate.then(|| format!("duplicates {}", chosen.name()))
    }
}
