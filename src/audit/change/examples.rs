//! The example queries that skills ship under `evals/`, and that the change sends to the wrong skill.

use std::collections::HashSet;

use rayon::prelude::*;

use super::sides::{Found, Sides};
use crate::audit::conflicts;
use crate::audit::finding::{Finding, Severity};
use crate::catalog::CatalogHit;
use crate::config::Rule;
use crate::error::Result;
use crate::route::{Case, Options, Route, Router};
use crate::search::terms;
use crate::words::shorten;

/// How many queries of unchanged skills are routed, those of the changed skills' look-alikes first.
const MOST_ROUTED: usize = 500;
/// How far down a route the first skill of the same collection is looked for.
const CANDIDATES: usize = 30;
/// The share of a query's words that a description has if it asks for that query.
const CLAIMED: f32 = 0.8;

pub fn lost<'s>(sides: &'s Sides) -> Result<Found<'s>> {
    let rewritten = sides.rewritten();
    let is_rewritten = |skill: CatalogHit| rewritten.iter().any(|other| other.doc == skill.doc);
    let [after, before] = [&sides.after, &sides.before].map(|catalog| {
        Router::new(catalog, Options { primary_only: true, top: CANDIDATES, ..Options::default() })
    });
    let lost = |(owner, case): (CatalogHit<'s>, Case)| {
        let should_win = case.ruled_out.is_none();
        let winner = winner_beside(sides, owner, &after.by_words(&case.query).ok()?);
        // Any edit shifts every score a little, and a near tie between two unchanged skills may turn.
        let is_caused = is_rewritten(owner) || winner.is_some_and(is_rewritten);
        if !is_caused || winner.is_some_and(|winner| winner.doc == owner.doc) == should_win {
            return None;
        }
        let old_route = before.by_words(&case.query).ok()?;
        let old_winner = winner_beside(sides, sides.old_version(owner.path())?, &old_route);
        let old_winner = old_winner.and_then(|skill| sides.new_path(skill));
        let was_met = (old_winner == Some(owner.path())) == should_win;
        let finding = finding(&case.query, should_win, winner);
        was_met.then_some((owner, finding))
    };
    Ok(cases(sides, &rewritten)?.into_par_iter().filter_map(lost).collect())
}

/// The skill that gets the task where only those are installed that come with `owner`.
fn winner_beside<'c>(sides: &Sides, owner: CatalogHit, route: &Route<'c>) -> Option<CatalogHit<'c>> {
    let mut skills =
        [route.primary.as_ref()?].into_iter().chain(&route.candidates).map(|candidate| candidate.skill);
    skills.find(|skill| sides.are_together(owner, *skill))
}

fn cases<'s>(sides: &'s Sides, rewritten: &[CatalogHit<'s>]) -> Result<Vec<(CatalogHit<'s>, Case)>> {
    if rewritten.is_empty() {
        return Ok(Vec::new());
    }
    let near = rewritten.iter().map(|skill| conflicts::look_alikes(&sides.after, *skill));
    let mut others = near.collect::<Result<Vec<_>>>()?.concat();
    others.extend(sides.after.live()?);
    let mut seen: HashSet<_> = rewritten.iter().map(|skill| skill.doc).collect();
    others.retain(|skill| seen.insert(skill.doc));
    let of_skill = |skill: CatalogHit<'s>| Case::shipped(skill).into_iter().map(move |case| (skill, case));
    let others = others.into_iter().flat_map(of_skill).take(MOST_ROUTED);
    Ok(rewritten.iter().copied().flat_map(of_skill).chain(others).collect())
}

fn finding(query: &str, should_win: bool, winner: Option<CatalogHit>) -> Finding {
    let shown = shorten(query, 120);
    let taker = if should_win { winner.map(|skill| skill.path()) } else { None };
    let message = if should_win {
        format!("its example query \"{shown}\" now goes to {}", taker.unwrap_or("no skill"))
    } else {
        format!("it now gets \"{shown}\", which its examples rule out")
    };
    // The router only approximates a model, so its word alone does not fail a change.
    let is_claimed = should_win && winner.is_some_and(|skill| claims(skill, query));
    let severity = if is_claimed { Severity::Serious } else { Severity::Review };
    Finding {
        severity,
        items: vec![query.to_owned()],
        ..Finding::new(Rule::LostExample, message).about(taker)
    }
}

/// Whether the skill's name and description, which are all that an agent sees, ask for this very task.
fn claims(skill: CatalogHit, query: &str) -> bool {
    let offered = terms(&format!("{} {}", skill.name(), skill.indexed.description));
    let asked = terms(query);
    asked.iter().filter(|term| offered.contains(term)).count() as f32 >= CLAIMED * asked.len() as f32
}
