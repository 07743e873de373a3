//! The duplicates on a machine. Only skills that have changed are compared again.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::judge::Level;
use super::profile::Profile;
use super::survey::{self, Pair};
use crate::catalog::{Catalog, CatalogHit};
use crate::context::Context;
use crate::error::Result;
use crate::files::quick_hash;
use crate::model::{Decision, Id, Key, Proposed, SkillId};
use crate::observe::{self, Machine, Skill, Snapshot};
use crate::search::meaning::Meaning;
use crate::store::{SkillIndex, stored_document};

/// Each pair of live skills that do one job, the lower id first, with why they do.
pub type Duplicates = BTreeMap<[SkillId; 2], String>;

/// What was found when a skill was compared: the other skill's row, its stamp at the time, and why.
type Partners = Vec<(String, u64, String)>;

pub fn find(context: &Context, machine: &Machine) -> Result<Duplicates> {
    let libraries = machine.libraries();
    let index = SkillIndex::of(context);
    let rows =
        index.rows::<Partners>(("duplicates", Vec::from_iter(libraries.iter().map(|library| &library.root))));
    let model = Meaning::of(context).map(|meaning| meaning.id);
    let stamp = |skill: &Skill| quick_hash((model, skill.content, skill.name(), &skill.record.decisions));
    let row_of = |skill: &Skill| format!("{}/{}", skill.id.library, skill.key);
    let current: HashMap<_, _> =
        machine.live().map(|skill| (row_of(skill), (skill.id, stamp(skill)))).collect();

    let mut duplicates = Duplicates::new();
    let mut changed = HashMap::<SkillId, Partners>::new();
    for (row, (id, stamp)) in &current {
        let Some(partners) = rows.get(row, *stamp) else {
            changed.insert(*id, Partners::new());
            continue;
        };
        for (other, then, why) in partners {
            if let Some((other, _)) = current.get(other).filter(|(_, now)| now == then) {
                duplicates.insert([*id.min(other), *id.max(other)], why.clone());
            }
        }
    }
    if !changed.is_empty() {
        let catalog = Catalog::around(context, &machine.snapshots, &libraries)?;
        let mut hits = Vec::new();
        for skill in changed.keys().map(|id| &machine[*id]) {
            let named = catalog.named(skill.key.as_str())?.into_iter();
            hits.extend(
                named.filter(|hit| skill_of(machine, *hit).is_some_and(|found| found.id == skill.id)),
            );
        }
        for ([a, b], why) in among(machine, &survey::pairs(&catalog, &hits, Level::Duplicate)?) {
            let (own, other) = if changed.contains_key(&a) { (a, &machine[b]) } else { (b, &machine[a]) };
            changed.entry(own).or_default().push((row_of(other), stamp(other), why.clone()));
            duplicates.insert([a, b], why);
        }
    }
    let new: Vec<_> =
        changed.iter().map(|(id, partners)| (row_of(&machine[*id]), &machine[*id], partners)).collect();
    let new = new.iter().map(|(row, skill, partners)| (row.as_str(), stamp(skill), partners));
    index.save(&[rows.update(current.keys().map(String::as_str), new)]);
    duplicates.retain(|[a, b], _| !machine[*a].is_apart_from(&machine[*b]));
    Ok(duplicates)
}

/// The duplicates among the pairs of a survey.
pub fn among(machine: &Machine, pairs: &[Pair]) -> Duplicates {
    let duplicate = |pair: &Pair| {
        let a = skill_of(machine, pair.a)?.id;
        let b = skill_of(machine, pair.b)?.id;
        Some(([a.min(b), a.max(b)], pair.judgement.reasons.join("; ")))
    };
    pairs.iter().filter(|pair| pair.judgement.level == Level::Duplicate).filter_map(duplicate).collect()
}

pub fn is_apart(machine: &Machine, pair: &Pair) -> bool {
    let skills = skill_of(machine, pair.a).zip(skill_of(machine, pair.b));
    skills.is_some_and(|(a, b)| a.is_apart_from(b))
}

pub fn skill_of<'m>(machine: &'m Machine, hit: CatalogHit) -> Option<&'m Skill> {
    let snapshot = machine.snapshot_at(&hit.library.root)?;
    snapshot.skill(&hit.indexed.key).filter(|skill| skill.is_live())
}

/// Takes out the pairs that the owner has said no to, for as long as neither skill has changed materially.
pub fn drop_rejected(machine: &Machine, duplicates: &mut Duplicates) {
    let mut rejected = HashSet::new();
    for skill in machine.snapshots.iter().flat_map(|snapshot| &snapshot.skills) {
        for decision in &skill.record.decisions {
            if let Decision::Reject { of, contents, .. } = decision
                && of == Proposed::Merge.kind()
            {
                let snapshot = machine.snapshot_of(skill);
                let ids: Vec<_> =
                    contents.iter().filter_map(|(key, id)| as_it_was(snapshot, key, *id)).collect();
                rejected.extend(ids.iter().flat_map(|a| ids.iter().map(move |b| [*a, *b])));
            }
        }
    }
    duplicates.retain(|pair, _| !rejected.contains(pair));
}

fn as_it_was(snapshot: &Snapshot, key: &Key, content: Id) -> Option<SkillId> {
    let skill = snapshot.skill(key)?;
    let has_changed = || -> Result<bool> {
        let then = stored_document(observe::history(snapshot)?.as_ref(), content, skill.path())?;
        let now = observe::document(snapshot, skill)?;
        Ok(Profile::new("", &then).differs_materially(&Profile::new("", &now)))
    };
    (skill.content == content || has_changed() != Ok(true)).then_some(skill.id)
}
