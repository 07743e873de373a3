//! The best skills by words, put in their final order and given their probabilities.

use super::answer::{Candidate, Route};
use super::request::Request;
use super::signals::{Shortlisted, Signals};
use super::weights;
use crate::catalog::CatalogHit;
use crate::error::Result;
use crate::search::meaning::cosine;

/// How many skills the second stage looks at, however few or many are listed.
const ASSESSED: usize = 30;
/// How many the embedding model adds to those, and how many the rare words of a long task do.
const ADDED: usize = 10;
/// In different words, without filler.
const LONG_TASK: usize = 40;
/// A score falls by a factor of e for this much of log-odds, which is about how scores by words fall.
const ODDS_PER_FALL: f32 = 8.0;
/// The best score, where meaning found a skill that shares no word with the task.
const LEAST_BEST_BY_MEANING: f32 = 5.0;

/// Sorted into those that can be chosen, those that cannot, and the archived.
pub fn shortlist<'c>(request: &Request<'c, '_>) -> Result<Route<'c>> {
    let (mut route, wanted) = (Route::default(), request.options.top.max(ASSESSED));
    for (doc, score) in request.ranking.best_first() {
        // Equal scores are all taken, so that the order of the index decides nothing.
        if route.candidates.get(wanted - 1).is_some_and(|last| score < last.score) {
            break;
        }
        enlist(request, &mut route, request.catalog.get(doc)?, score)?;
    }
    for list in [&mut route.candidates, &mut route.dropped, &mut route.archived] {
        sort(list);
        list.truncate(wanted);
    }
    let mut rest = route.candidates.split_off(ASSESSED.min(route.candidates.len()));
    route.archived.truncate(ASSESSED);
    for skill in found_by_rare_words(request, &route)? {
        enlist(request, &mut route, skill, request.ranking.score(skill.doc))?;
    }
    for (doc, _) in request.vector.map(|vector| request.catalog.nearest(vector, ADDED)).unwrap_or_default() {
        enlist(request, &mut route, request.catalog.get(doc)?, request.ranking.score(doc))?;
    }
    rest.retain(|candidate| route.candidates.iter().all(|listed| listed.skill.doc != candidate.skill.doc));

    let mut assessed = [route.candidates, route.archived].concat();
    sort(&mut assessed);
    assess(request, &mut assessed)?;
    (route.candidates, route.archived) =
        assessed.into_iter().partition(|candidate| candidate.skill.is_live());
    share_probability(&mut route.candidates);
    share_probability(&mut route.archived);
    let lowest = route.candidates.last().map_or(0.0, |candidate| candidate.score);
    route.candidates.extend(
        rest.into_iter().map(|candidate| Candidate { score: candidate.score.min(lowest), ..candidate }),
    );
    Ok(route)
}

/// For a long task, the best of the skills that are not candidates yet.
fn found_by_rare_words<'c>(request: &Request<'c, '_>, route: &Route) -> Result<Vec<CatalogHit<'c>>> {
    if request.ranking.words().filter(|word| word.term.is_typed()).count() < LONG_TASK {
        return Ok(Vec::new());
    }
    let is_new = |doc| route.candidates.iter().all(|listed| listed.scored.doc != doc);
    let mut found: Vec<(f32, CatalogHit)> = Vec::new();
    for (doc, score) in request.ranking.best_by_rare_words().filter(|(doc, _)| is_new(*doc)) {
        if found.get(ADDED - 1).is_some_and(|(lowest, _)| score < *lowest) {
            break;
        }
        found.push((score, request.catalog.get(doc)?));
    }
    found.sort_by(|(a, one), (b, other)| b.total_cmp(a).then(one.order().cmp(&other.order())));
    // One that says it is not for this task has no score left.
    found.retain(|(_, skill)| request.ranking.score(skill.doc) > 0.0);
    Ok(found.into_iter().take(ADDED).map(|(_, skill)| skill).collect())
}

fn enlist<'c>(
    request: &Request<'c, '_>,
    route: &mut Route<'c>,
    scored: CatalogHit<'c>,
    score: f32,
) -> Result<()> {
    let skill = request.catalog.keeper(scored)?.unwrap_or(scored);
    let objection = request.objection(skill);
    let list = match objection {
        Some(_) => &mut route.dropped,
        None if skill.is_live() => &mut route.candidates,
        None => &mut route.archived,
    };
    if list.iter().all(|listed| listed.skill.doc != skill.doc) {
        list.push(Candidate { scored, ..Candidate::new(skill, score, objection.unwrap_or_default()) });
    }
    Ok(())
}

fn assess(request: &Request, candidates: &mut [Candidate]) -> Result<()> {
    let vectors = request.vector.and_then(|task| Some((task, request.catalog.vectors()?)));
    let shortlisted = candidates.iter().map(|Candidate { scored, .. }| Shortlisted {
        doc: scored.doc,
        name: scored.name(),
        meaning: vectors.map_or(0.0, |(task, all)| cosine(task, &all[scored.doc as usize])),
    });
    let signals =
        Signals::of_each(&request.catalog.index, request.ranking, &shortlisted.collect::<Vec<_>>())?;
    let (model, least) = match vectors {
        Some(_) => (weights::WITH_MEANING, LEAST_BEST_BY_MEANING),
        None => (weights::WORDS, 0.0),
    };
    let best_score = candidates.first().map_or(0.0, |first| first.score).max(least);
    let best_odds = signals.iter().map(|signals| model.odds(signals)).fold(f32::MIN, f32::max);
    for (candidate, signals) in candidates.iter_mut().zip(signals) {
        candidate.score = best_score * ((model.odds(&signals) - best_odds) / ODDS_PER_FALL).exp();
        (candidate.fit, candidate.signals) = (model.fit(&signals), signals);
    }
    sort(candidates);
    Ok(())
}

/// Divides the probability that any of them is right by their odds.
fn share_probability(candidates: &mut [Candidate]) {
    let Some(&Candidate { score: best, fit: any, .. }) = candidates.first() else { return };
    let odds = |candidate: &Candidate| (candidate.score / best).powf(ODDS_PER_FALL);
    let (total, mut ceiling) = (candidates.iter().map(odds).sum::<f32>(), any);
    for candidate in candidates {
        ceiling = ceiling.min(candidate.fit);
        (candidate.fit, candidate.probability) = (ceiling, any * odds(candidate) / total);
    }
}

fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.skill.order().cmp(&b.skill.order())));
}
