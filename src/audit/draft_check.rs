//! Trying drafted descriptions on the router before they are proposed.

use std::collections::HashSet;

use rayon::prelude::*;

use super::conflicts::TASK_LENGTH;
use crate::catalog::{Catalog, CatalogHit};
use crate::error::Result;
use crate::model::Key;
use crate::route::{Case, Options, Router};
use crate::skill::{Document, FILE_NAME, ParsedDescription};
use crate::words::shorten;

/// The skills whose drafts make a task go wrong that goes right today, when all the drafts are in place.
///
/// The tasks are the library's evals and corrections, and each skill's name and present description.
pub fn harmful(catalog: &Catalog, drafts: &[(&Key, &str)]) -> Result<HashSet<Key>> {
    let redrafted = |(key, description): &(&Key, &str)| {
        let text =
            catalog.resolve(key.as_str())?.document()?.with_field("description", &(*description).into());
        Ok(((*key).clone(), Document::parse(text, FILE_NAME.as_ref())?))
    };
    let after = catalog.with_documents(&drafts.iter().map(redrafted).collect::<Result<Vec<_>>>()?)?;
    let mut cases = Case::corrected(catalog)?;
    cases.extend(catalog.live()?.into_iter().flat_map(cases_of));

    let options = Options { primary_only: true, ..Options::default() };
    let (before, after) = (Router::new(catalog, options.clone()), Router::new(&after, options));
    let key = |skill: CatalogHit| skill.indexed.key.clone();
    let to_blame = |case: &Case| -> Result<Vec<Key>> {
        let new = after.by_words(&case.query)?;
        if case.is_met_by(&new) {
            return Ok(Vec::new());
        }
        let old = before.by_words(&case.query)?;
        let both = old.primary.iter().chain(&new.primary).filter(|_| case.is_met_by(&old));
        Ok(both.map(|it| key(it.skill)).collect())
    };
    // A case that cannot be routed, such as one past the limit on length, says nothing about a draft.
    Ok(cases.par_iter().flat_map_iter(|case| to_blame(case).unwrap_or_default()).collect())
}

fn cases_of(skill: CatalogHit) -> Vec<Case> {
    let offer = shorten(&ParsedDescription::of(&skill.indexed.description).offer, TASK_LENGTH);
    let case = |query| Case { query, expected: vec![skill.name().to_owned()], ruled_out: None };
    [skill.name().to_owned(), offer].map(case).into_iter().chain(Case::shipped(skill)).collect()
}
