//! The example queries that skills ship under `evals/`, and that the change sends to the wrong skill.

use std::collections::HashSet;

use rayon::prelude::*;

use super::sides::{Found, Sides};
use crate::audit::conflicts;
use crate::audit::finding::{Finding, Severity};
use crate::catalog::CatalogHit;
use crate::config::Rule;
use crate::error::Result;
use crate::route::{Case, Options, Router};
use crate::words::shorten;

/// How many queries of unchanged skills are routed, those of the changed skills' look-alikes first.
const MOST_ROUTED: usize = 500;

pub fn lost<'s>(sides: &'s Sides) -> Result<Found<'s>> {
    let rewritten = sides.rewritten();
    let is_rewritten = |skill: CatalogHit| rewritten.iter().any(|it| it.doc == skill.doc);
    let [after, before] = [&sides.after, &sides.before]
        .map(|catalog| Router::new(catalog, Options { primary_only: true, ..Options::default() }));
    let lost = |(owner, case): (CatalogHit<'s>, Case)| {
        let should_win = case.ruled_out.is_none();
        let winner = after.by_words(&case.query).ok()?.primary.map(|it| it.skill);
        // Any edit shifts every score a little, and a near tie between two unchanged skills may turn.
        let is_caused = is_rewritten(owner) || winner.is_some_and(is_rewritten);
        if !is_caused || winner.is_some_and(|it| it.doc == owner.doc) == should_win {
            return None;
        }
        let old_winner = before.by_words(&case.query).ok()?.primary.and_then(|it| sides.new_path(it.skill));
        let was_met = (old_winner == Some(owner.path())) == should_win;
        let finding = finding(&case.query, should_win, winner);
        (was_met && sides.old_version(owner.path()).is_some()).then_some((owner, finding))
    };
    Ok(cases(sides, &rewritten)?.into_par_iter().filter_map(lost).collect())
}

fn cases<'s>(sides: &'s Sides, rewritten: &[CatalogHit<'s>]) -> Result<Vec<(CatalogHit<'s>, Case)>> {
    if rewritten.is_empty() {
        return Ok(Vec::new());
    }
    let near = rewritten.iter().map(|it| conflicts::look_alikes(&sides.after, *it));
    let mut others = near.collect::<Result<Vec<_>>>()?.concat();
    others.extend(sides.after.live()?);
    let mut seen: HashSet<_> = rewritten.iter().map(|it| it.doc).collect();
    others.retain(|it| seen.insert(it.doc));
    let of_skill = |skill: CatalogHit<'s>| Case::shipped(skill).into_iter().map(move |case| (skill, case));
    let others = others.into_iter().flat_map(of_skill).take(MOST_ROUTED);
    Ok(rewritten.iter().copied().flat_map(of_skill).chain(others).collect())
}

fn finding(query: &str, should_win: bool, winner: Option<CatalogHit>) -> Finding {
    let (shown, taker) = (shorten(query, 120), winner.filter(|_| should_win).map(|it| it.path()));
    let message = match should_win {
        true => format!("its example query \"{shown}\" now goes to {}", taker.unwrap_or("no skill")),
        false => format!("it now gets \"{shown}\", which its examples rule out"),
    };
    let severity = if taker.is_some() { Severity::Serious } else { Severity::Review };
    Finding {
        severity,
        items: vec![query.to_owned()],
        ..Finding::new(Rule::LostExample, message).about(taker)
    }
}
