//! Skills of one name in several places: the same files twice, or copies that have come to differ.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::agents::Agents;
use super::located::Located;
use super::suggestion::{Change, Kind, Suggestion};
use crate::duplicate::{self, Age};
use crate::library::Package;
use crate::observe::Snapshot;
use crate::skill::{Traits, plain_name};
use crate::time;

/// Of the words of the shorter text. Below this, two skills only happen to have one name.
const LEAST_SHARED: f32 = 0.5;

pub fn suggestions<'s>(snapshots: &[&'s Snapshot<'s>], agents: &Agents<'s>) -> Vec<Suggestion<'s>> {
    let mut by_name: BTreeMap<String, Vec<Located>> = BTreeMap::new();
    for skill in snapshots.iter().flat_map(|it| Located::live_in(it)).filter(|it| !it.skill.unreadable) {
        by_name.entry(plain_name(skill.skill.name())).or_default().push(skill);
    }
    let mut sets: Vec<_> = by_name.into_values().filter(|set| set.len() > 1).collect();
    // A bundle goes first, since what becomes of it settles the skills inside it.
    sets.sort_by_key(|set| set.iter().any(|it| it.skill.place.inside.is_some()));
    let (mut suggestions, mut settled) = (Vec::new(), HashSet::new());
    for mut set in sets {
        set.retain(|it| !settled.contains(it));
        set.sort_by_cached_key(|it| (Reverse(claim_to_stay(*it, agents)), it.label().len()));
        let twice = installed_twice(&set, agents);
        let removed: Vec<_> = twice.iter().flat_map(|it| &it.changes).flat_map(Change::removed).collect();
        set.retain(|it| !removed.contains(it));
        for suggestion in twice.into_iter().chain(drifted(set, agents)) {
            settled.extend(suggestion.skills.iter().skip(1).flat_map(|it| it.with_nested().skip(1)));
            suggestions.push(suggestion);
        }
    }
    suggestions
}

/// The copy with the highest claim is kept.
pub fn claim_to_stay<'s>(it: Located<'s>, agents: &Agents<'s>) -> impl Ord + use<> {
    let skill = it.skill;
    (
        it.protection().is_some(),
        agents.reach(it),
        skill.record.link.is_none(),
        skill.unversioned.len(),
        skill.activity.uses,
    )
}

/// Why `copy` has to stay although `kept` does.
pub fn why_it_stays<'s>(copy: Located<'s>, kept: Located<'s>, agents: &Agents<'s>) -> Option<String> {
    let needed =
        || agents.needing(copy, kept).map(|agent| format!("{agent} does not load the other one everywhere"));
    let why = copy.protection().map(|it| format!("it is {it}")).or_else(needed)?;
    Some(format!("{} stays, as {why}", copy.label()))
}

/// One suggestion for each content that an agent lists more than once. `set` has the one to keep first.
fn installed_twice<'s>(set: &[Located<'s>], agents: &Agents<'s>) -> Vec<Suggestion<'s>> {
    let mut found: Vec<Suggestion> = Vec::new();
    for &copy in set {
        let name = copy.skill.name();
        let same = |it: &Suggestion<'s>| {
            let kept = it.skills[0];
            agents.listing_both(kept, copy).filter(|_| kept.skill.content == copy.skill.content)
        };
        let Some((agent, suggestion)) = found.iter_mut().find_map(|it| Some((same(it)?, it))) else {
            found.push(Suggestion::new(Kind::InstalledTwice, name, String::new(), vec![copy]));
            continue;
        };
        let kept = suggestion.skills[0];
        suggestion.skills.push(copy);
        let places: Vec<_> = suggestion.skills.iter().map(Located::label).collect();
        suggestion.reason = format!("{agent} loads the same files from {}", places.join(" and "));
        match why_it_stays(copy, kept, agents) {
            Some(why) => suggestion.evidence.push(why),
            None => suggestion.changes.push(Change::Archive { skill: copy, kept: Some(kept) }),
        }
    }
    found.retain(|it| it.skills.len() > 1);
    found
}

fn drifted<'s>(mut set: Vec<Located<'s>>, agents: &Agents<'s>) -> Option<Suggestion<'s>> {
    // A link follows the folder that it leads to.
    let mut folders = HashSet::new();
    set.sort_by_key(|it| it.skill.place.is_indirect());
    set.retain(|it| folders.insert(it.real_folder()));
    if set.iter().all(|it| it.skill.content == set[0].skill.content) {
        return None;
    }
    let (set, because) = duplicate::newest_first(set, |it| age(*it));
    let source = set[0];
    let differs = |it: &Located<'s>| {
        it.skill.content != source.skill.content
            && !differ_only_in_tier(*it, source)
            && (are_alike(*it, source) || agents.listing_both(*it, source).is_some())
    };
    let older: Vec<_> = set.iter().copied().filter(differs).collect();
    let labels: Vec<_> = older.iter().map(Located::label).collect();
    let reason = format!("{} is newer than {}: it {because}", source.label(), labels.join(" and "));
    let skills = [source].into_iter().chain(older.iter().copied()).collect();
    let mut suggestion = Suggestion::new(Kind::Drifted, source.skill.name(), reason, skills);
    for copy in older {
        suggestion.compared.push([copy, source]);
        match replacement(copy, source, agents) {
            Ok(change) => suggestion.changes.push(change),
            Err(why) => suggestion.evidence.push(why),
        }
    }
    let changed =
        |it: &Located| Some(format!("{} last changed on {}", it.label(), time::day(age(*it).modified?)));
    suggestion.evidence.extend(suggestion.skills.iter().filter_map(changed).collect::<Vec<_>>());
    (!suggestion.compared.is_empty()).then_some(suggestion)
}

fn replacement<'s>(
    copy: Located<'s>,
    source: Located<'s>,
    agents: &Agents<'s>,
) -> Result<Change<'s>, String> {
    if !are_alike(copy, source) {
        return Err("their texts have little in common, so give one of them another name".to_owned());
    }
    let Some(why) = why_it_stays(copy, source, agents) else {
        return Ok(Change::Archive { skill: copy, kept: Some(source) });
    };
    // A plugin's folder changes with each version, and a link to it would break.
    if copy.protection().is_some() || source.skill.plugin.is_some() {
        return Err(why);
    }
    crate::ops::require_loadable(copy.snapshot, source.snapshot, source.skill)
        .map_err(|error| format!("{} cannot become a link: {error}", copy.label()))?;
    Ok(Change::Link { copy, source })
}

fn age(it: Located) -> Age {
    let (skill, record) = (it.skill, &it.skill.record);
    let on_disk = || Some(Package::list(skill.dir.as_ref()?).ok()?.modified_at());
    // Putting it on demand may have written to it, and that is no edit.
    let modified = if record.on_demand { record.edited_at.or(Some(record.modified_at)) } else { on_disk() };
    Age { version: Traits::from(&it.snapshot.document(skill).unwrap_or_default()).version, modified }
}

fn differ_only_in_tier(a: Located, b: Located) -> bool {
    let untiered = |it: Located| crate::ops::content_before_tier(it.snapshot, it.skill);
    (a.skill.record.on_demand || b.skill.record.on_demand) && untiered(a) == untiered(b)
}

fn are_alike(a: Located, b: Located) -> bool {
    let terms = |it: Located| {
        let document = it.snapshot.document(it.skill).unwrap_or_default();
        let text = format!("{} {}", document.description(), document.body());
        crate::search::terms(&text).into_iter().collect::<HashSet<_>>()
    };
    let (a, b) = (terms(a), terms(b));
    a.intersection(&b).count() as f32 >= LEAST_SHARED * a.len().min(b.len()) as f32
}
