//! Carrying out the owner's choices, as one operation over all the libraries.

use std::collections::{HashMap, HashSet};

use super::duplicates::Search;
use super::overview::Overview;
use super::plans::{Choice, Plans};
use super::suggestion::{Kind, Suggestion};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::Applied;
use crate::observe::{Library, Snapshot};
use crate::txn::Transaction;

pub struct Outcome<'l> {
    pub results: Vec<(&'l Library, Applied)>,
    /// The ids of the suggestions that still held.
    pub taken: HashSet<String>,
    /// The choices that could not be carried out.
    pub failures: Vec<Error>,
    /// Those that were left alone, such as for a skill that was used or edited since the owner looked.
    pub left_alone: Vec<Error>,
}

/// Looks at the machine again with the libraries locked, and takes the choices that still hold.
pub fn apply<'l>(
    context: &'l Context,
    libraries: &[&'l Library],
    choices: &[(&Suggestion, Choice)],
) -> Result<Outcome<'l>> {
    let skills = choices.iter().flat_map(|(suggestion, _)| &suggestion.skills);
    let concerned: HashSet<_> = skills.map(|it| &it.snapshot.library.name).collect();
    let (mut transactions, mut others) = (Vec::new(), Vec::new());
    for library in libraries {
        match concerned.contains(&library.name) {
            true => transactions.push(Transaction::begin(context, library)?),
            false => others.push(Snapshot::read(context, library)?),
        }
    }
    let mut snapshots: Vec<_> = transactions.iter().map(Transaction::snapshot).chain(&others).collect();
    snapshots.sort_by_key(|it| libraries.iter().position(|library| library.name == it.library.name));
    let has_duplicates = choices.iter().any(|(suggestion, _)| suggestion.kind == Kind::Duplicate);
    let today = Overview::of(&snapshots, if has_duplicates { Search::Compare } else { Search::Recall })?;
    let by_id: HashMap<_, _> = today.suggestions.iter().map(|it| (it.id(), it)).collect();

    let (mut standing, mut left_alone) = (Vec::new(), Vec::new());
    for (seen, choice) in choices {
        match by_id.get(&seen.id()) {
            Some(suggestion) => standing.push((*suggestion, *choice)),
            None => left_alone.push(Error::new(format!(
                "{} was left alone, as it has just been used or changed",
                seen.title
            ))),
        }
    }
    let taken = standing.iter().map(|(suggestion, _)| suggestion.id()).collect();
    let mut plans = Plans::of(standing);
    left_alone.append(&mut plans.postponed);
    let mut outcome =
        Outcome { results: Vec::new(), taken, failures: std::mem::take(&mut plans.refusals), left_alone };
    let mut plans: HashMap<_, _> = plans.finish().into_iter().collect();
    for transaction in transactions {
        let library = transaction.snapshot().library;
        match plans.remove(&library.name).map(|plan| transaction.commit(plan)) {
            Some(Ok((_, applied))) => outcome.results.push((library, applied)),
            Some(Err(error)) => outcome.failures.push(error),
            None => {}
        }
    }
    Ok(outcome)
}
