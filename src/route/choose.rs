//! From scores to an answer: who may be chosen, and who is the primary.

use super::rank::Ranking;
use super::{Candidate, Route, Router};
use crate::catalog::CatalogHit;
use crate::error::Result;
use crate::model::Decision;
use crate::search::Query;
use crate::skill::{Health, plain_name};

/// How many of the best skills are considered, however few are listed.
const SHORTLIST: usize = 10;
/// A score that is this share of the best is close to it.
const CLOSE: f32 = 0.9;
const TIED: f32 = 0.99;
const MOST_ARCHIVED: usize = 3;

impl<'c> Router<'c> {
    pub(super) fn choose(&self, query: &Query, ranking: &Ranking) -> Result<Route<'c>> {
        let mut route = self.shortlist(query, ranking)?;
        let best = route.candidates.first().map_or(0.0, |leader| leader.score);
        for candidate in route.candidates.iter_mut().chain(&mut route.archived) {
            candidate.ruling = self.shortfall(candidate, best, query, ranking).unwrap_or_default();
        }
        route.archived.retain(|archived| archived.ruling.is_empty() && archived.score > best);
        route.archived.truncate(MOST_ARCHIVED);

        // Those without a ruling are still in the running.
        let mut field = std::mem::take(&mut route.candidates);
        let considered = field.len().min(SHORTLIST);
        route.primary = self.leader(&mut field[..considered], ranking, &mut route.rivals)?;
        if let Some(preferred) = self.by_rule(route.primary.as_ref(), &field, query, ranking)? {
            let losers = route.primary.iter().chain(&route.rivals);
            losers
                .for_each(|it| rule_on(&mut field, it, &format!("gives way to {}", preferred.skill.name())));
            (route.primary, route.rivals) = (Some(preferred), Vec::new());
        }
        if let Some(primary) = route.primary.as_ref().filter(|_| !self.options.primary_only) {
            rule_on(&mut field, primary, &primary.ruling);
            route.support = self.supports(primary, &mut field[..considered], ranking);
        }
        field.truncate(self.options.top);
        Ok(Route { candidates: field, ..route })
    }

    /// The best skills, sorted into those that can be chosen, those that cannot, and the archived.
    fn shortlist(&self, query: &Query, ranking: &Ranking) -> Result<Route<'c>> {
        let (mut route, wanted) = (Route::default(), self.options.top.max(SHORTLIST));
        for (doc, score) in ranking.best_first() {
            // Equal scores are all taken, so that the order of the index decides nothing.
            if route.candidates.get(wanted - 1).is_some_and(|last| score < last.score) {
                break;
            }
            let scored = self.catalog.get(doc)?;
            let skill = self.catalog.keeper(scored)?.unwrap_or(scored);
            let mut candidate = Candidate { skill, scored, score, ruling: String::new(), terms: Vec::new() };
            let list = match self.objection(skill, query) {
                Some(objection) => {
                    candidate.ruling = objection;
                    &mut route.dropped
                }
                None if skill.is_live() => &mut route.candidates,
                None => &mut route.archived,
            };
            if list.iter().all(|listed| listed.skill.doc != skill.doc) {
                list.push(candidate);
            }
        }
        for list in [&mut route.candidates, &mut route.dropped, &mut route.archived] {
            list.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.skill.order().cmp(&b.skill.order())));
            list.truncate(wanted);
        }
        Ok(route)
    }

    fn objection(&self, skill: CatalogHit, query: &Query) -> Option<String> {
        let (traits, denied) = (&skill.indexed.traits, &self.catalog.context.policy.routing.deny);
        if self.options.deny.iter().any(|name| skill.goes_by(name)) {
            Some("denied".to_owned())
        } else if denied.iter().any(|pattern| skill.indexed.names().iter().any(|name| pattern.matches(name)))
        {
            Some("denied by the policy".to_owned())
        } else if traits.health() == Health::Deprecated {
            Some("deprecated".to_owned())
        } else {
            let excluded = traits.exclusions.iter().find(|phrase| query.mentions(phrase));
            excluded.map(|phrase| format!("it excludes \"{phrase}\""))
        }
    }

    fn shortfall(&self, it: &Candidate, best: f32, query: &Query, ranking: &Ranking) -> Option<String> {
        let policy = &self.catalog.context.policy.routing;
        let threshold = self.options.threshold.unwrap_or(policy.threshold);
        if query.is_small_talk {
            Some("the task is small talk".to_owned())
        } else if it.score < threshold {
            Some(format!("below the threshold of {threshold}"))
        } else if it.score < best * policy.relative_threshold {
            Some(format!("below {} of the best score", policy.relative_threshold))
        } else {
            (!ranking.is_grounded(it.scored.doc)).then(|| "too little of the task matches".to_owned())
        }
    }

    /// The best of those that may lead, with close scores settled by merit.
    fn leader(
        &self,
        field: &mut [Candidate<'c>],
        ranking: &Ranking,
        rivals: &mut Vec<Candidate<'c>>,
    ) -> Result<Option<Candidate<'c>>> {
        let running = || field.iter().filter(|candidate| candidate.ruling.is_empty());
        let has_leader = running().any(|it| !it.skill.indexed.traits.is_support());
        let mut close: Vec<_> =
            running().filter(|it| !(has_leader && it.skill.indexed.traits.is_support())).collect();
        let Some(best) = close.first().map(|leader| leader.score) else { return Ok(None) };
        close.retain(|candidate| candidate.score >= best * CLOSE);
        if let [only] = close[..] {
            let ruling = if best < field[0].score { "the best that may lead" } else { "the best score" };
            return Ok(Some(Candidate { ruling: format!("primary: {ruling}"), ..only.clone() }));
        }
        let merited = close.into_iter().map(|it| Ok((self.merit(it, ranking)?, it.clone())));
        let mut close: Vec<_> = merited.collect::<Result<_>>()?;
        // The score has counted a skill's name already, so that alone passes the leader only in a near tie.
        let leaders = close[0].0.specificity;
        close
            .iter_mut()
            .filter(|(_, it)| it.score < best * TIED)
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
    fn by_rule(
        &self,
        primary: Option<&Candidate<'c>>,
        field: &[Candidate<'c>],
        query: &Query,
        ranking: &Ranking,
    ) -> Result<Option<Candidate<'c>>> {
        let is_primary = |name: &String| primary.is_some_and(|primary| primary.skill.goes_by(name));
        let written = self.catalog.context.policy.routing.rules.iter();
        let written =
            written.filter(|it| it.over.is_empty() || it.over.iter().chain([&it.prefer]).any(is_primary));
        let accepted = primary.iter().flat_map(|primary| &primary.skill.indexed.record.decisions);
        let accepted = accepted.filter_map(|decision| match decision {
            Decision::Yield { to, when } => Some((to, when)),
            _ => None,
        });
        for (prefer, when) in written.map(|rule| (&rule.prefer, &rule.when)).chain(accepted) {
            let Some(skill) = self.catalog.live_named(prefer)? else { continue };
            let listed = field.iter().find(|candidate| candidate.skill.doc == skill.doc);
            let ruling = match when.iter().find(|phrase| query.mentions(phrase)) {
                _ if self.objection(skill, query).is_some() => continue,
                Some(phrase) => format!("primary: preferred by a rule for \"{phrase}\""),
                None if when.is_empty() && listed.is_some_and(|it| fits(it, primary)) => {
                    "primary: preferred by a rule".to_owned()
                }
                None => continue,
            };
            let unlisted =
                Candidate { skill, scored: skill, score: ranking.score(skill.doc), ruling, terms: vec![] };
            return Ok(Some(Candidate { score: listed.map_or(unlisted.score, |it| it.score), ..unlisted }));
        }
        Ok(None)
    }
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
