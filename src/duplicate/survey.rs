//! Finding the duplicates within a library. Each skill is compared with a bounded number of
//! look-alikes from the index, so the cost grows in line with the library.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::judge::{Judgement, Level, Weighing};
use super::profile::{NEAREST_IN_MEANING, Profile};
use crate::catalog::{Catalog, CatalogHit};
use crate::error::Result;
use crate::search::Doc;
use crate::skill::plain_name;

const NEIGHBOURS: usize = 20;
/// For each skill. A family of hundreds still becomes one group.
const MOST_RELATED: usize = 4;

pub struct Survey<'c> {
    /// Duplicates first, then the most alike.
    pub pairs: Vec<Pair<'c>>,
    /// The largest first.
    pub groups: Vec<Group<'c>>,
}

pub struct Pair<'c> {
    pub a: CatalogHit<'c>,
    pub b: CatalogHit<'c>,
    pub judgement: Judgement,
}

/// Skills that are duplicates of one another, or related and named as one family.
pub struct Group<'c> {
    /// `Duplicate` if any two of them are.
    pub level: Level,
    pub members: Vec<CatalogHit<'c>>,
}

/// Every pair of live skills that is alike, and not apart.
pub fn survey<'c>(catalog: &'c Catalog, is_apart: impl Fn(&Pair) -> bool) -> Result<Survey<'c>> {
    let mut pairs = pairs(catalog, &catalog.live()?, Level::Related)?;
    pairs.retain(|pair| !is_apart(pair));
    Ok(Survey { groups: groups(&pairs, catalog.index.capacity()), pairs })
}

/// The pairs, down to the level `least`, that these skills form with any live one.
pub fn pairs<'c>(catalog: &'c Catalog, skills: &[CatalogHit<'c>], least: Level) -> Result<Vec<Pair<'c>>> {
    let profiles: Vec<OnceLock<Profile>> = (0..catalog.index.capacity()).map(|_| OnceLock::new()).collect();
    let (done, vectors) = (AtomicUsize::new(0), catalog.vectors());
    let look_up = |skill: &CatalogHit<'c>| {
        (catalog.context.progress)(
            "Comparing skills",
            done.fetch_add(1, Ordering::Relaxed) + 1,
            skills.len(),
        );
        let document = skill.document().unwrap_or_default();
        let profile = profiles[skill.doc as usize].get_or_init(|| Profile::of(catalog, *skill, &document));
        let nearest =
            vectors.into_iter().flat_map(|all| catalog.nearest(&all[skill.doc as usize], NEAREST_IN_MEANING));
        candidates(catalog, *skill, &profile.keys(&document), nearest.map(|(doc, _)| doc).collect())
    };
    let candidates: Vec<Vec<CatalogHit>> = skills.par_iter().map(look_up).collect::<Result<_>>()?;
    let by_doc: HashMap<Doc, _> = skills.iter().map(|skill| skill.doc).zip(&candidates).collect();

    let profile = |skill: CatalogHit| {
        let read = || Profile::of(catalog, skill, &skill.document().unwrap_or_default());
        profiles[skill.doc as usize].get_or_init(read)
    };
    let ordered = |a: CatalogHit<'c>, b: CatalogHit<'c>| if a.order() < b.order() { (a, b) } else { (b, a) };
    let compare = |(skill, others): (&CatalogHit<'c>, &Vec<CatalogHit<'c>>)| {
        let is_declared_distinct = |other: CatalogHit| {
            profile(*skill).distinct_from.lists(&other.indexed.names())
                || profile(other).distinct_from.lists(&skill.indexed.names())
        };
        // Duplicates are all kept, so one of the two is enough to weigh a pair.
        let is_weighed_by = |other: CatalogHit| {
            let has_skill = |theirs: &&Vec<CatalogHit>| theirs.iter().any(|found| found.doc == skill.doc);
            least == Level::Duplicate
                && other.doc < skill.doc
                && by_doc.get(&other.doc).is_some_and(has_skill)
        };
        let open = others.iter().filter(|other| !is_weighed_by(**other) && !is_declared_distinct(**other));
        let pairs = open.map(|other| ordered(*skill, *other));
        let weighed = pairs.map(|(a, b)| (a, b, Weighing::of(profile(a), profile(b))));
        let mut alike: Vec<_> = weighed.filter(|(.., weighing)| weighing.level <= least).collect();
        alike.sort_by(|(.., a), (.., b)| b.odds.total_cmp(&a.odds));
        let duplicates = alike.iter().filter(|(.., weighing)| weighing.level == Level::Duplicate).count();
        alike.truncate(duplicates + MOST_RELATED);
        alike.into_iter().map(|(a, b, weighing)| ((a.doc, b.doc), (a, b, weighing)))
    };
    let unique: HashMap<(Doc, Doc), _> = skills.par_iter().zip(&candidates).flat_map_iter(compare).collect();
    let explained =
        |(_, (a, b, weighing)): (_, (_, _, Weighing))| Pair { a, b, judgement: weighing.explained() };
    let mut pairs: Vec<_> = unique.into_par_iter().map(explained).collect();
    pairs.sort_by(|one, other| {
        let (a, b) = (&one.judgement, &other.judgement);
        let by_name = || (one.a.order(), one.b.order()).cmp(&(other.a.order(), other.b.order()));
        a.level.cmp(&b.level).then(b.score.total_cmp(&a.score)).then_with(by_name)
    });
    Ok(pairs)
}

fn candidates<'c>(
    catalog: &'c Catalog,
    skill: CatalogHit<'c>,
    keys: &[u32],
    nearest: Vec<Doc>,
) -> Result<Vec<CatalogHit<'c>>> {
    let is_open = |other: &CatalogHit| {
        let allowed = skill.indexed.record.allows(other.name()) || other.indexed.record.allows(skill.name());
        other.doc != skill.doc && other.is_live() && !allowed
    };
    let mut found = Vec::new();
    for docs in [catalog.index.named(skill.name())?, catalog.index.neighbours(keys)?, nearest] {
        let listed = docs.into_iter().map(|doc| catalog.get(doc));
        for other in listed.filter(|other| other.as_ref().map_or(true, is_open)).take(NEIGHBOURS) {
            found.push(other?);
        }
    }
    found.sort_by_key(CatalogHit::order);
    found.dedup_by_key(|other| other.doc);
    Ok(found)
}

fn groups<'c>(pairs: &[Pair<'c>], capacity: usize) -> Vec<Group<'c>> {
    let family = |skill: CatalogHit| plain_name(skill.name()).split('-').next().map(str::to_owned);
    let binds = |pair: &&Pair| pair.judgement.level == Level::Duplicate || family(pair.a) == family(pair.b);
    let mut sets = UnionFind::<Doc>::new(capacity);
    pairs.iter().filter(binds).for_each(|pair| _ = sets.union(pair.a.doc, pair.b.doc));
    let mut groups = BTreeMap::new();
    for Pair { a, b, judgement } in pairs.iter().filter(binds) {
        let first = || Group { level: judgement.level, members: Vec::new() };
        groups.entry(sets.find_mut(a.doc)).or_insert_with(first).members.extend([*a, *b]);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    for group in &mut groups {
        group.members.sort_by_key(CatalogHit::order);
        group.members.dedup_by_key(|member| member.doc);
    }
    groups
        .sort_by_key(|group| (group.level, std::cmp::Reverse(group.members.len()), group.members[0].order()));
    groups
}
