//! From scores to an answer: who may be chosen, and who is the primary.

use super::answer::{Candidate, Route};
use super::merit::merit;
use super::request::Request;
use super::shortlist::shortlist;
use super::support::supports;
use crate::error::Result;
use crate::model::Decision;
use crate::skill::plain_name;

/// How many of the best skills are considered, however few are listed.
const SHORTLIST: usize = 10;
/// A score that is this share of the best is close to it.
const CLOSE: f32 = 0.9;
const TIED: f32 = 0.99;
const MOST_ARCHIVED: usize = 3;

pub fn choose<'c>(request: &Request<'c, '_>) -> Result<Route<'c>> {
    let mut route = shortlist(request)?;
    let least = request.policy().min_probability;
    let best = route.candidates.first().map_or(0.0, |leader| leader.score);
    for candidate in route.candidates.iter_mut().chain(&mut route.archived) {
        candidate.ruling = shortfall(request, candidate, best).unwrap_or_default();
    }
    route
        .archived
        .retain(|archived| archived.ruling.is_empty() && archived.score > best && archived.fit >= least);
    route.archived.truncate(MOST_ARCHIVED);

    // Those without a ruling are still in the running.
    let mut field = std::mem::take(&mut route.candidates);
    let considered = field.len().min(SHORTLIST);
    route.primary = leader(request, &mut field[..considered], &mut route.rivals)?;
    let is_same_answer = |candidate: &&Candidate| {
        let mut leaders = route.primary.iter().chain(&route.rivals);
        leaders.any(|leader| plain_name(leader.skill.name()) == plain_name(candidate.skill.name()))
    };
    let probability: f32 = field.iter().filter(is_same_answer).map(|candidate| candidate.probability).sum();
    route.is_unlikely = route.primary.is_some() && probability < least;
    if route.primary.is_none() {
        let unruled = field.iter_mut().filter(|candidate| candidate.ruling.is_empty());
        unruled.for_each(|candidate| {
            candidate.ruling = format!("the probability that a skill fits is below {least}")
        });
    }
    if let Some(preferred) = by_rule(request, route.primary.as_ref(), &field)? {
        let losers = route.primary.iter().chain(&route.rivals);
        losers.for_each(|loser| {
            rule_on(&mut field, loser, &format!("gives way to {}", preferred.skill.name()))
        });
        (route.primary, route.rivals, route.is_unlikely) = (Some(preferred), Vec::new(), false);
    }
    if let Some(primary) = route.primary.as_ref().filter(|_| !request.options.primary_only) {
        rule_on(&mut field, primary, &primary.ruling);
        route.support = supports(request, primary, &mut field[..considered]);
    }
    field.truncate(request.options.top);
    Ok(Route { candidates: field, ..route })
}

fn shortfall(request: &Request, candidate: &Candidate, best: f32) -> Option<String> {
    let policy = request.policy();
    let threshold = request.threshold();
    if candidate.score < threshold {
        Some(format!("below the threshold of {threshold}"))
    } else {
        let share = policy.relative_threshold;
        (candidate.score < best * share).then(|| format!("below {share} of the best score"))
    }
}

/// The best of those that may lead, with close scores settled by merit.
fn leader<'c>(
    request: &Request<'c, '_>,
    field: &mut [Candidate<'c>],
    rivals: &mut Vec<Candidate<'c>>,
) -> Result<Option<Candidate<'c>>> {
    let least = request.policy().min_probability;
    let running = || field.iter().filter(|candidate| candidate.ruling.is_empty() && candidate.fit >= least);
    let has_leader = running().any(|candidate| !candidate.skill.indexed.traits.is_support());
    let mut close: Vec<_> =
        running().filter(|candidate| !(has_leader && candidate.skill.indexed.traits.is_support())).collect();
    let Some(best) = close.first().map(|leader| leader.score) else { return Ok(None) };
    close.retain(|candidate| candidate.score >= best * CLOSE);
    if let [only] = close[..] {
        let ruling = if best < field[0].score { "the best that may lead" } else { "the best score" };
        return Ok(Some(Candidate { ruling: format!("primary: {ruling}"), ..only.clone() }));
    }
    let merited = close.into_iter().map(|candidate| Ok((merit(request, candidate)?, candidate.clone())));
    let mut close: Vec<_> = merited.collect::<Result<_>>()?;
    // The score has counted a skill's name already, so that alone passes the leader only in a near tie.
    let leaders = close[0].0.specificity;
    close
        .iter_mut()
        .filter(|(_, candidate)| candidate.score < best * TIED)
        .for_each(|(merit, _)| merit.specificity = merit.specificity.min(leaders));
    close.sort_by(|(a, _), (b, _)| b.cmp(a));
    let (merit, mut primary) = close.remove(0);
    let edge = close.first().and_then(|(next, _)| merit.edge_over(next)).unwrap_or("the best score");
    primary.ruling = format!("primary: close scores, settled by {edge}");
    for (other, candidate) in close {
        let is_copy = plain_name(candidate.skill.name()) == plain_name(primary.skill.name());
        if other == merit && !is_copy {
            rule_on(field, &candidate, "too close to the primary to tell");
            rivals.push(candidate);
        }
    }
    Ok(Some(primary))
}

/// The skill that a rule of the policy, or one that the owner accepted, puts before the primary.
fn by_rule<'c>(
    request: &Request<'c, '_>,
    primary: Option<&Candidate<'c>>,
    field: &[Candidate<'c>],
) -> Result<Option<Candidate<'c>>> {
    let is_primary = |name: &String| primary.is_some_and(|primary| primary.skill.goes_by(name));
    let written = request.policy().rules.iter();
    let written =
        written.filter(|rule| rule.over.is_empty() || rule.over.iter().chain([&rule.prefer]).any(is_primary));
    let accepted = primary.iter().flat_map(|primary| &primary.skill.indexed.record.decisions);
    let accepted = accepted.filter_map(|decision| match decision {
        Decision::Yield { to, when } => Some((to, when)),
        _ => None,
    });
    for (prefer, when) in written.map(|rule| (&rule.prefer, &rule.when)).chain(accepted) {
        let Some(skill) = request.catalog.live_named(prefer)? else { continue };
        let listed = field.iter().find(|candidate| candidate.skill.doc == skill.doc);
        let ruling = match when.iter().find(|phrase| request.query.mentions(phrase)) {
            _ if request.objection(skill).is_some() => continue,
            Some(phrase) => format!("primary: preferred by a rule for \"{phrase}\""),
            None if when.is_empty() && listed.is_some_and(|listed| fits(listed, primary)) => {
                "primary: preferred by a rule".to_owned()
            }
            None => continue,
        };
        let unlisted = || Candidate::new(skill, request.ranking.score(skill.doc), String::new());
        return Ok(Some(Candidate { ruling, ..listed.cloned().unwrap_or_else(unlisted) }));
    }
    Ok(None)
}

/// Whether a skill is a real rival for this task, and does not merely share a word with it.
fn fits(candidate: &Candidate, primary: Option<&Candidate>) -> bool {
    primary.is_some_and(|primary| candidate.score >= primary.score / 2.0)
}

fn rule_on(field: &mut [Candidate], candidate: &Candidate, ruling: &str) {
    if let Some(listed) = field.iter_mut().find(|listed| listed.skill.doc == candidate.skill.doc) {
        ruling.clone_into(&mut listed.ruling);
    }
}
