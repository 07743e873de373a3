//! Looking at a library and working out, in memory, what has changed since its last commit.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::changes::{self, Change, FirstSight};
use super::plan::Plan;
use super::sighting::{self, Memo, Sighting};
use super::{Library, Skill, Store, Workspace, harvest, loads, matching};
use crate::context::Context;
use crate::error::Result;
use crate::history::{Action, History, Key, Origin, State, Version};
use crate::host::Owner;
use crate::library::{self, Folder, Layout, Problem, folder_name};
use crate::usage::Usage;

/// A workspace, and all in it that is not stored yet.
pub struct Observation<'a> {
    pub workspace: Workspace<'a>,
    pub changes: Vec<Outside>,
    pub memo: Option<Memo>,
}

pub struct Outside {
    pub key: Key,
    pub change: Change,
    pub has_new_content: bool,
}

/// How far to look for use.
#[derive(PartialEq)]
pub enum Reach {
    /// Also into the hosts' transcripts, and the other libraries.
    Machine,
    Library,
}

pub fn observe<'a>(context: &'a Context, library: &'a Library, reach: Reach) -> Result<Observation<'a>> {
    let store = Store::of(context, library);
    let host = library.open_host(context);
    let layout = host.layout();
    let history = History::open(&store.history())?;
    let mut known = history.as_ref().map(History::latest).transpose()?.unwrap_or_default();
    if let Some(history) = &history
        && let Some(plan) = Plan::pending(&store, history)?
    {
        let landed = plan.landed(&library.root, history);
        known.extend(landed.into_iter().map(|step| (step.note.key, step.after)));
    }
    let scan = library::scan(&library.root, &layout)?;
    let memo = Memo::load(&store);
    let sightings = sighting::sight_all(context, &library.root, scan.folders, &known, &memo);
    let keys = matching::identify(&sightings, &known, history.as_ref())?;
    tracing::debug!(library = library.name, known = known.len(), folders = sightings.len(), "observed");

    let usage = Usage::open(&store.usage())?;
    let mut observation = Observation {
        memo: memo.successor(&sightings),
        changes: Vec::new(),
        workspace: Workspace {
            context,
            library,
            ledger: store.ledger()?,
            tallies: usage.as_ref().map(Usage::tallies).transpose()?.unwrap_or_default(),
            journal_read: usage.as_ref().map(Usage::journal_read).transpose()?.unwrap_or_default(),
            linked_from_elsewhere: Vec::new(),
            unstored_events: Vec::new(),
            store,
            skills: Vec::new(),
            positions: HashMap::new(),
            problems: scan.problems.iter().map(|problem| problem.error.clone()).collect(),
            near_misses: scan.near_misses,
            view: host.view(),
            host,
            history,
        },
    };
    observation.add_sighted(sightings.into_iter().zip(keys), &known, &layout)?;
    observation.add_unseen(known, &scan.problems);
    observation.workspace.sort_skills();
    observation.add_use(reach)?;
    observation.workspace.assess();
    Ok(observation)
}

impl Observation<'_> {
    fn add_use(&mut self, reach: Reach) -> Result<()> {
        let workspace = &mut self.workspace;
        if reach == Reach::Machine {
            let faults = loads::read_logs(workspace.context, &*workspace.host);
            workspace.view.blind_spots.extend(faults);
        }
        let first_seen =
            |action| self.changes.iter().filter(move |it| it.change.0 == action).map(|it| &it.key);
        workspace.unstored_events = harvest::harvest(workspace, &first_seen(Action::Create).collect())?;
        if reach == Reach::Machine {
            workspace.pool_with_other_libraries();
        }
        // A use in a transcript is a record too, so the first run does not start that skill's clock anew.
        for key in first_seen(Action::Adopt) {
            let record = &mut workspace.skills[workspace.positions[key]].record;
            let first_use = workspace.tallies.activity(&[key]).use_times.first().copied();
            if let Some(first_use) =
                first_use.filter(|time| record.origin == Origin::Found && *time < record.since)
            {
                (record.origin, record.since) = (Origin::Recorded, first_use);
            }
        }
        Ok(())
    }

    fn add_sighted(
        &mut self,
        sighted: impl Iterator<Item = (Sighting, Option<Key>)>,
        known: &BTreeMap<Key, Version>,
        layout: &Layout,
    ) -> Result<()> {
        let workspace = &mut self.workspace;
        let now = workspace.context.now;
        let has_begun = workspace.history.as_ref().map(History::head).transpose()?.flatten().is_some();
        let last_observed = has_begun.then(|| workspace.ledger.last_observed.unwrap_or(now));
        let mut minted = HashSet::new();
        for (seen, key) in sighted {
            workspace.problems.extend(seen.problem.clone());
            let before = key.as_ref().and_then(|key| known.get(key));
            let Some(content) = seen.content.or(before.map(|before| before.content)) else { continue };
            let key = key.unwrap_or_else(|| {
                Key::mint(&seen.folder.path, |key| known.contains_key(key) || minted.contains(key))
            });
            let home = before.map_or(matching::home_of(&seen), |before| &before.record.path);
            let names = [matching::name_of(&seen), folder_name(home), home];
            let owner = workspace.owner_of(&names, &seen.folder, layout);
            let (record, change) = match before {
                Some(before) => changes::next_record(before, &seen, now),
                None => {
                    let sight = FirstSight {
                        now,
                        last_observed,
                        host_record: names[usize::from(workspace.view.goes_by_folder)..]
                            .iter()
                            .find_map(|name| workspace.view.records.get(*name)),
                        installed: owner.is_some(),
                    };
                    minted.insert(key.clone());
                    let (record, change) = changes::first_record(&seen, &sight);
                    (record, Some(change).filter(|_| !seen.folder.is_external()))
                }
            };
            let has_new_content = before.is_none_or(|before| before.content != content);
            self.changes.extend(change.map(|change| Outside { key: key.clone(), change, has_new_content }));
            workspace.skills.push(Skill {
                key,
                record,
                content,
                summary: seen.summary.unwrap_or_default(),
                place: seen.folder,
                dir: seen.dir,
                stamp: seen.stamp,
                unreadable: seen.problem.is_some(),
                owner,
                ..Skill::default()
            });
        }
        Ok(())
    }

    /// Known skills that were not sighted are gone, unless their folder could not be looked into.
    fn add_unseen(&mut self, mut known: BTreeMap<Key, Version>, problems: &[Problem]) {
        for skill in &self.workspace.skills {
            known.remove(&skill.key);
        }
        for (key, Version { mut record, content }) in known {
            let hides = |problem: &Problem, path: &str| {
                path == problem.path || library::below(path, &problem.path).is_some()
            };
            let unreadable =
                record.location().is_some_and(|path| problems.iter().any(|problem| hides(problem, path)));
            if record.state != State::Removed && !unreadable {
                let change;
                (record, change) = changes::last_record(&record, self.workspace.context.now);
                self.changes.push(Outside { key: key.clone(), change, has_new_content: false });
            }
            self.workspace.skills.push(Skill { key, record, content, unreadable, ..Skill::default() });
        }
    }
}

impl Workspace<'_> {
    pub(super) fn sort_skills(&mut self) {
        self.skills.sort_by(|a, b| (a.path(), a.state(), &a.key).cmp(&(b.path(), b.state(), &b.key)));
        self.positions = self.skills.iter().map(|skill| skill.key.clone()).zip(0..).collect();
    }

    fn owner_of(&self, names: &[&str], folder: &Folder, layout: &Layout) -> Option<Owner> {
        let dir = self.library.root.join(&folder.path);
        if layout.external.iter().any(|external| dir.starts_with(external)) {
            return Some(Owner::External);
        }
        let is_marked = || layout.install_marks.iter().any(|mark| dir.join(mark).exists());
        let listed = names.iter().filter_map(|name| self.view.owners.get(*name)).max().copied();
        listed.or_else(|| is_marked().then_some(Owner::Installer))
    }
}
