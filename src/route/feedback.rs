//! What was routed, what was really used, and what can be learnt from the difference.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::answer::Route;
use crate::catalog::{Catalog, CatalogHit};
use crate::context::Context;
use crate::error::Result;
use crate::model::{Decision, Key, Proposal, Proposed};
use crate::observe::{Library, Snapshot};
use crate::search::{Query, Shape};
use crate::store::{RouteLog, Routed};
use crate::time::Time;
use crate::words::{count, shorten};

/// This many corrections between the same two skills make a proposal.
const REPEATED: usize = 2;
const MOST_RULE_WORDS: usize = 3;

/// Where the text of a task comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum TaskSource {
    Command,
    Conversation,
}

/// Each route goes to the log of its primary's library.
pub fn log(
    catalog: &Catalog,
    routes: &[Route],
    chosen: Option<CatalogHit>,
    source: TaskSource,
) -> Result<()> {
    let context = catalog.context;
    let stores_text = context.policy.routing.store_queries.unwrap_or(source == TaskSource::Command);
    for (position, library) in catalog.libraries.iter().enumerate() {
        let is_here = |route: &&Route| match route.primary.as_ref().map(|primary| primary.skill).or(chosen) {
            Some(skill) => skill.library.name == library.name,
            None => position == 0,
        };
        let entry = |route: &Route| Routed {
            time: context.now,
            query: stores_text.then(|| route.query.clone()),
            primary: route.primary.as_ref().map(|primary| primary.skill.indexed.key.clone()),
            support: route.support.iter().map(|support| support.skill.indexed.key.clone()).collect(),
            uncertain: route.is_uncertain(),
            chosen: chosen.map(|skill| skill.indexed.key.clone()),
        };
        let entries: Vec<_> = routes.iter().filter(is_here).map(entry).collect();
        if !entries.is_empty() {
            let store = library.store(context);
            store.create()?;
            let mut log = RouteLog::create(&store.routes())?;
            log.add(&entries)?;
            forget_old_text(context, &mut log)?;
        }
    }
    Ok(())
}

/// Notes which skill was used after the latest route, if that was recent.
pub fn choose_for_last(catalog: &Catalog, chosen: CatalogHit) -> Result<()> {
    let mut latest: Option<(Routed, RouteLog)> = None;
    for library in catalog.libraries {
        if let Some(log) = open(catalog.context, library)?
            && let Some(route) = log.awaiting_choice(catalog.context.now)?
            && latest.as_ref().is_none_or(|(other, _)| route.time > other.time)
        {
            latest = Some((route, log));
        }
    }
    latest.map_or(Ok(()), |(route, mut log)| {
        log.add(&[Routed { chosen: Some(chosen.indexed.key.clone()), ..route }])
    })
}

pub fn forget_queries(context: &Context, library: &Library) -> Result<()> {
    open(context, library)?.map_or(Ok(()), |mut log| forget_old_text(context, &mut log))
}

/// An agent may give `curator route` the user's own words, and only a correction has a use for them later.
fn forget_old_text(context: &Context, log: &mut RouteLog) -> Result<()> {
    if context.policy.routing.store_queries.is_none() {
        log.forget_unanswered_queries(context.now)?;
    }
    log.forget_queries(oldest_kept(context))
}

pub fn corrections(context: &Context, library: &Library) -> Result<Vec<Routed>> {
    let mut routes = open(context, library)?.map_or(Ok(Vec::new()), |log| log.corrections())?;
    routes.retain(Routed::is_misroute);
    routes.iter_mut().filter(|route| route.time < oldest_kept(context)).for_each(|route| route.query = None);
    Ok(routes)
}

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    pub routes: usize,
    pub unanswered: usize,
    pub uncertain: usize,
    pub most_routed: Vec<Tally>,
    pub never_routed: Vec<String>,
    pub misroutes: Vec<Misroute>,
}

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub name: String,
    pub primary: usize,
    pub support: usize,
    pub chosen: usize,
}

#[derive(Debug, Serialize)]
pub struct Misroute {
    pub routed: Option<String>,
    pub chosen: String,
    pub count: usize,
    /// The latest task that is still on record.
    pub query: Option<String>,
}

pub fn stats(catalog: &Catalog) -> Result<Stats> {
    let name = |key: &Key| -> Result<String> {
        Ok(catalog.named(key.as_str())?.first().map_or(key.as_str(), CatalogHit::name).to_owned())
    };
    let (mut stats, mut tallies, mut misroutes) =
        (Stats::default(), HashMap::<Key, Tally>::new(), Vec::new());
    for library in catalog.libraries {
        for route in open(catalog.context, library)?.map_or(Ok(Vec::new()), |log| log.all())? {
            stats.routes += 1;
            stats.unanswered += usize::from(route.primary.is_none());
            stats.uncertain += usize::from(route.uncertain);
            route.primary.into_iter().for_each(|key| tallies.entry(key).or_default().primary += 1);
            route.support.into_iter().for_each(|key| tallies.entry(key).or_default().support += 1);
            route.chosen.into_iter().for_each(|key| tallies.entry(key).or_default().chosen += 1);
        }
        misroutes.extend(corrections(catalog.context, library)?);
    }
    let was_routed = |key| tallies.get(key).is_some_and(|tally| tally.primary + tally.support > 0);
    let live = catalog.live()?;
    stats.never_routed = live
        .iter()
        .filter(|skill| !was_routed(&skill.indexed.key))
        .map(|skill| skill.name().into())
        .collect();
    for (key, tally) in tallies.into_iter().filter(|(_, tally)| tally.primary + tally.support > 0) {
        stats.most_routed.push(Tally { name: name(&key)?, ..tally });
    }
    stats.most_routed.sort_by(|a, b| (b.primary, b.support, &a.name).cmp(&(a.primary, a.support, &b.name)));
    for ((routed, chosen), routes) in by_pair(&misroutes) {
        let query = routes.iter().rev().find_map(|route| route.query.clone());
        let (routed, chosen) = (routed.map(name).transpose()?, name(chosen)?);
        stats.misroutes.push(Misroute { routed, chosen, count: routes.len(), query });
    }
    stats.misroutes.sort_by_key(|misroute| std::cmp::Reverse(misroute.count));
    Ok(stats)
}

/// A rule for each pair of skills that keeps being corrected.
pub fn rule_proposals(context: &Context, snapshot: &Snapshot) -> Result<Vec<Proposal>> {
    let corrections = corrections(context, &snapshot.library)?;
    let mut proposals = Vec::new();
    for ((routed, chosen), mut routes) in by_pair(&corrections) {
        let live = |key| snapshot.skill(key).filter(|skill| skill.is_live());
        let Some((routed, chosen)) = routed.and_then(live).zip(live(chosen)) else { continue };
        for decision in &routed.record.decisions {
            if let Decision::Yield { to, when } = decision
                && to == chosen.name()
            {
                let is_settled = |query: &str| when.iter().any(|word| Query::new(query).mentions(word));
                routes.retain(|route| !when.is_empty() && !route.query.as_deref().is_none_or(is_settled));
            }
        }
        if routes.len() < REPEATED || routed.is_external() {
            continue;
        }
        let queries: Vec<&str> = routes.iter().filter_map(|route| route.query.as_deref()).collect();
        let own_words = format!("{} {}", routed.name(), routed.summary.description);
        let when = telling_words(&queries, &Query::new(&own_words));
        let condition =
            if when.is_empty() { "both fit".to_owned() } else { format!("a task has {}", when.join(" or ")) };
        let summary = format!("prefer {} over {} when {condition}", chosen.name(), routed.name());
        let mut evidence =
            vec![format!("{} was used instead {}", chosen.name(), count(routes.len(), "time"))];
        evidence.extend(queries.iter().rev().take(3).map(|query| format!("for: {}", shorten(query, 100))));
        proposals.push(Proposal::new(Proposed::Disambiguate { when }, &[routed, chosen], summary, evidence));
    }
    Ok(proposals)
}

/// The words that all the corrected tasks have, and that are not the losing skill's own.
fn telling_words(queries: &[&str], losers: &Query) -> Vec<String> {
    let queries: Vec<_> = queries.iter().map(|query| Query::new(query)).collect();
    let words = queries.iter().take(1).flat_map(|first| &first.terms);
    let words = words.filter(|term| matches!(term.shape, Shape::Word | Shape::Bigram)).map(|term| &term.word);
    let is_telling =
        |word: &&String| !losers.mentions(word) && queries.iter().all(|query| query.mentions(word));
    words.filter(is_telling).take(MOST_RULE_WORDS).cloned().collect()
}

fn by_pair(corrections: &[Routed]) -> BTreeMap<(Option<&Key>, &Key), Vec<&Routed>> {
    let mut pairs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (route, chosen) in corrections.iter().filter_map(|route| Some((route, route.chosen.as_ref()?))) {
        pairs.entry((route.primary.as_ref(), chosen)).or_default().push(route);
    }
    pairs
}

fn open(context: &Context, library: &Library) -> Result<Option<RouteLog>> {
    RouteLog::open(&library.store(context).routes())
}

fn oldest_kept(context: &Context) -> Time {
    let policy = &context.policy.routing;
    if policy.store_queries == Some(false) { Time::MAX_UTC } else { context.now - policy.keep_queries.0 }
}
