//! The skills that a changed one now duplicates or competes with.

use std::collections::HashSet;

use rayon::prelude::*;

use super::sides::{Found, Sides};
use crate::audit::conflicts;
use crate::audit::finding::{Finding, Severity};
use crate::catalog::{Catalog, CatalogHit};
use crate::config::Rule;
use crate::duplicate::{self, Draft, Level, Match};
use crate::error::Result;
use crate::skill::FILE_NAME;

/// One finding for each pair, which is the most serious one that it has.
pub fn new_pairs<'s>(sides: &'s Sides) -> Result<Found<'s>> {
    let of_skill = |skill: CatalogHit<'s>| {
        let now = pairs(sides, &sides.after, skill)?;
        let old = if now.is_empty() { None } else { sides.old_version(skill.path()) };
        Ok((skill, now, old.map(|old| pairs(sides, &sides.before, old)).transpose()?))
    };
    let mut all = sides.rewritten().into_par_iter().map(of_skill).collect::<Result<Vec<_>>>()?;
    let pair = |a: &'s str, b: &'s str| [a.min(b), a.max(b)];
    let mut old_pairs = HashSet::new();
    for (skill, _, old) in &all {
        for (other, finding) in old.iter().flatten() {
            let Some(other) = sides.new_path(*other) else { continue };
            // Two that were the same skill competed as well.
            old_pairs.extend([finding.rule, Rule::Conflict].map(|rule| (pair(skill.path(), other), rule)));
        }
    }
    // If both have changed, the one that is new is the one to answer for it.
    all.sort_by_key(|(skill, ..)| sides.old_version(skill.path()).is_some());
    let mut now: Vec<_> = all
        .into_iter()
        .flat_map(|(skill, now, _)| now.into_iter().map(move |found| (skill, found)))
        .collect();
    now.sort_by_key(|(_, (_, finding))| finding.severity);
    let mut seen = HashSet::new();
    now.retain(|(skill, (other, finding))| {
        let pair = pair(skill.path(), other.path());
        seen.insert(pair) && !old_pairs.contains(&(pair, finding.rule))
    });
    Ok(now.into_iter().map(|(skill, (_, finding))| (skill, finding)).collect())
}

/// Each finding comes with the other skill.
fn pairs<'c>(sides: &Sides, catalog: &'c Catalog, skill: CatalogHit<'c>) -> Result<Found<'c>> {
    // One that cannot be read, or says nothing, has a finding of its own.
    let draft = skill.dir().and_then(|dir| Draft::read(&dir.join(FILE_NAME)).ok());
    let Some(draft) = draft.filter(|draft| !draft.says_nothing()) else { return Ok(Vec::new()) };
    let policy = &catalog.context.policy.audit;
    let matches = duplicate::check(catalog, &draft)?.matches;
    let mut found: Found = Vec::new();
    for other in &matches {
        let Some(mut finding) = copy(other) else { continue };
        if is_knowingly_alike(sides, skill, other) {
            finding.severity = Severity::Review;
        }
        found.push((other.skill, finding));
    }
    for (rival, reason) in conflicts::of_one(catalog, skill, policy)? {
        found.push((rival, Finding::conflict(rival.path(), &reason)));
    }
    found.retain(|(other, finding)| {
        policy.is_on(finding.rule) && sides.are_together(skill, *other) && !is_settled(skill, *other)
    });
    Ok(found)
}

/// Two skills cannot have one name, whatever they say. One that cannot be read has settled nothing.
fn is_settled(skill: CatalogHit, other: CatalogHit) -> bool {
    !other.goes_by(skill.name()) && duplicate::are_declared_distinct(skill, other).unwrap_or(false)
}

/// Words cannot tell a duplicate from a sibling, so they fail a change only if its author may have overlooked
/// the other skill. That takes a new skill, an old one, and neither naming the other.
fn is_knowingly_alike(sides: &Sides, skill: CatalogHit, other: &Match) -> bool {
    if other.same_name || !other.skill.is_live() || other.judgement.is_near_copy() {
        return false;
    }
    !sides.is_new(skill) || sides.is_new(other.skill) || other.judgement.one_names_the_other()
}

fn copy(found: &Match) -> Option<Finding> {
    let other = found.skill.path();
    let reasons = found.judgement.reasons.join("; ");
    let (rule, message) = match (found.judgement.level == Level::Duplicate, found.skill.is_live()) {
        (true, true) => (Rule::Duplicate, format!("it duplicates {other}, so extend that one: {reasons}")),
        (true, false) => {
            (Rule::Duplicate, format!("it duplicates the archived {other}, so restore that one: {reasons}"))
        }
        _ if found.is_doubtful && !found.same_name => {
            (Rule::Duplicate, format!("it may duplicate {other}: {reasons}"))
        }
        _ if !found.same_name => return None,
        (false, true) => (Rule::InstalledTwice, format!("{other} has the same name; choose another")),
        (false, false) => {
            (Rule::Duplicate, format!("the archived {other} has the same name; choose another"))
        }
    };
    let items = vec![found.skill.name().to_owned()];
    let finding = Finding { items, ..Finding::new(rule, message).about([other]) };
    Some(if found.blocks { finding } else { Finding { severity: Severity::Review, ..finding } })
}
