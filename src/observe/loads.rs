//! Finding a library's own loads in the machine's journal.

use std::collections::{HashMap, HashSet};

use super::finder::SkillFinder;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::host::{HostKind, Load};
use crate::model::{Key, Kind};
use crate::skill::FILE_NAME;
use crate::store::Journal;

/// A session that opens fewer SKILL.md files, one call at a time, has chosen them.
const SMALLEST_SESSION_SWEEP: usize = 10;
/// The number of a load that is not in the journal yet.
const UNSAVED: i64 = i64::MAX;

/// One call that named many skills, or all the calls of one tool that read a SKILL.md in a session's day.
type Group<'l> = (HostKind, &'l str, i64, &'l str, u64);

/// The loads of its skills that are not counted yet, each once, and the journal's last number.
pub fn unread_loads<'s>(
    snapshot: &'s Snapshot,
    journal: Option<&Journal>,
) -> Result<(Vec<(&'s Skill, Load)>, i64)> {
    let rows = journal_since(snapshot, journal, snapshot.usage.journal_read)?;
    let saved = rows.iter().map(|(number, _)| *number).filter(|number| *number != UNSAVED);
    let last = saved.max().unwrap_or(snapshot.usage.journal_read);
    let mut seen = HashSet::new();
    let mut loads = Vec::new();
    for (number, skill, load) in own_loads(snapshot, &rows) {
        let is_first = seen.insert((&skill.key, load.host, load.session.clone(), load.day(), load.kind));
        if is_first && number > snapshot.usage.journal_read {
            loads.push((skill, load));
        }
    }
    Ok((loads, last))
}

/// With the loads that the journal does not have yet.
pub fn journal_since(
    snapshot: &Snapshot,
    journal: Option<&Journal>,
    number: i64,
) -> Result<Vec<(i64, Load)>> {
    let unsaved = &snapshot.usage.unsaved_loads;
    let mut rows = journal.map_or(Ok(Vec::new()), |journal| journal.since(number, unsaved))?;
    rows.extend(unsaved.iter().map(|load| (UNSAVED, load.clone())));
    Ok(rows)
}

/// Those of the rows that are about its skills, without the sweeps over most of the library.
pub fn own_loads<'s>(snapshot: &'s Snapshot, rows: &[(i64, Load)]) -> Vec<(i64, &'s Skill, Load)> {
    if rows.is_empty() {
        return Vec::new();
    }
    let finder = SkillFinder::new(snapshot);
    let found: Vec<_> = rows.iter().map(|(number, load)| (*number, finder.of_load(load), load)).collect();
    let mut groups: HashMap<Group, HashSet<&Key>> = HashMap::new();
    for (_, skills, load) in &found {
        if let Some(group) = group_of(load) {
            groups.entry(group).or_default().extend(skills.iter().map(|skill| &skill.key));
        }
    }
    let live = snapshot.live().filter(|skill| !skill.is_external()).count();
    let is_sweep = |load: &Load| {
        let smallest = if load.batch == 0 { SMALLEST_SESSION_SWEEP } else { Load::SMALLEST_BATCH };
        group_of(load)
            .is_some_and(|group| groups[&group].len() >= smallest.max(crate::library::nearly_all(live)))
    };
    let mut loads = Vec::new();
    for (number, skills, load) in found.iter().filter(|(.., load)| !is_sweep(load)) {
        for skill in skills {
            let is_late = !skill.is_live() && Some(load.time) >= skill.record.retired_at;
            let kind = match load.kind {
                Kind::Use | Kind::Miss if is_late => Kind::Miss,
                Kind::Miss => continue,
                kind => kind,
            };
            loads.push((*number, *skill, Load { kind, ..(*load).clone() }));
        }
    }
    loads
}

fn group_of(load: &Load) -> Option<Group<'_>> {
    (load.batch != 0 || load.entry == FILE_NAME)
        .then(|| (load.host, &*load.session, load.day(), &*load.route, load.batch))
}
