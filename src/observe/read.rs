//! Reading one library and its stores, and working out in memory what has changed since its last commit.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use super::changes::{self, Change, FirstSight};
use super::folders::{ScannedFolder, read_folders};
use super::libraries::Library;
use super::matching;
use super::reader::Reader;
use super::skill::Skill;
use super::snapshot::{Faults, Snapshot, Use};
use crate::context::Context;
use crate::error::{Error, REPAIR_HINT, Result};
use crate::files;
use crate::host::{self, Collections, HostKind, Plugin};
use crate::library::FileRead;
use crate::library::{self, Folder, Problem, folder_name};
use crate::model::{Id, Key, Owner, State, Version};
use crate::store::{Contents, History, IndexUpdate, ReadMarks, Stores};
use crate::time::Time;

/// What a snapshot has, and the library's stores do not yet.
#[derive(Default)]
pub struct Unsaved {
    pub changes: Vec<OutsideChange>,
    pub index: Option<IndexUpdate>,
    /// The files that have been read, for each skill that has any besides its SKILL.md.
    pub(super) reads: HashMap<Key, Vec<FileRead>>,
    /// As stored at first. Once the disk has been asked, those that differ now.
    pub read_marks: ReadMarks,
    pub swept: Vec<(Time, Time)>,
    /// From the usage store: each source, with a day on which it saw anything.
    pub(super) stored_days: Vec<(String, i64)>,
    /// The stores that the second copy of the records lists, and the commit that it is as of.
    pub listed: BTreeMap<String, i64>,
    pub copied_head: Option<Id>,
}

pub struct OutsideChange {
    pub key: Key,
    pub change: Change,
    pub has_new_content: bool,
}

/// The skills have no use and no protections yet.
pub fn read_library(
    context: &Context,
    library: &Library,
    readers: Vec<Reader>,
) -> Result<(Snapshot, Unsaved)> {
    let (Stores { folder: store, history, .. }, contents) = Stores::open(library.store(context))?;
    let Contents { head, versions: mut known, state, tallies, journal_read, damage, .. } = contents;
    // What another command is moving right now was not moved outside the curator.
    let parts = store.pending_plan().into_iter().flat_map(|plan| plan.parts);
    for step in parts.filter(|part| part.store == store.dir && part.base == head).flat_map(|part| part.steps)
    {
        let has_arrived = |path| files::occupied(&library.root.join(path));
        if step.moves() && step.after().record.location().is_some_and(has_arrived) {
            known.insert(step.key().clone(), step.after().clone());
        }
    }
    let plugins = host::plugins(library.host, &library.root, &context.dirs);
    let mut layout = readers[0].layout.clone();
    layout.external.extend(plugins.iter().flat_map(|plugin| plugin.skill_folders.clone()));
    let scan = library::scan(&library.root, &layout)?;
    let (scanned, index) = read_folders(context, &library.root, scan.folders, &known);
    let keys = matching::identify(&scanned, &known, history.as_ref())?;
    tracing::debug!(library = library.name, known = known.len(), folders = scanned.len(), "observed");

    let mut snapshot = Snapshot {
        now: context.now,
        dirs: context.dirs.clone(),
        library: library.clone(),
        real_root: library.real_root(),
        store,
        head,
        state,
        readers,
        plugins,
        usage: Use { tallies, journal_read, ..Use::default() },
        proposals: contents.proposals,
        settings: contents.settings,
        faults: Faults {
            unreadable: scan.problems.iter().map(|problem| problem.error.clone()).collect(),
            damage: damage.into_iter().map(|damage| damage.error).collect(),
            misspelt: scan.misspelt,
            dangling_links: scan.dangling,
            ..Faults::default()
        },
        ..Snapshot::default()
    };
    snapshot.lookup.taken = archive_entries(library);
    let installs = snapshot.readers[0].view.or_damaged(host::installs(&library.root, &context.dirs));
    for name in installs.keys() {
        let owner = snapshot.readers[0].view.owners.entry(name.clone()).or_insert(Owner::Installer);
        *owner = Owner::Installer.max(*owner);
    }
    let mut recorder = SkillRecorder {
        plugins: snapshot.plugins.iter().cloned().map(Arc::new).collect(),
        snapshot: &mut snapshot,
        history: history.as_ref(),
        known: &known,
        layout: &layout,
        installs,
        minted: HashSet::new(),
        changes: Vec::new(),
        reads: HashMap::new(),
    };
    scanned.into_iter().zip(keys).for_each(|(seen, key)| recorder.add_scanned(seen, key));
    let SkillRecorder { mut changes, reads, .. } = recorder;
    add_unseen(&mut snapshot, known, &scan.problems, &mut changes);
    snapshot.sort_skills();
    if snapshot.readers.iter().all(|reader| reader.kind == HostKind::GENERIC) {
        let mut collections = Collections::below(&library.root);
        for skill in &mut snapshot.skills {
            skill.collection = collections.of(&skill.record.path);
        }
    }
    add_damage(context, &mut snapshot);
    let unsaved = Unsaved {
        changes,
        reads,
        read_marks: contents.read_marks,
        swept: snapshot.state.swept.clone(),
        stored_days: contents.days,
        index: Some(index),
        listed: contents.listed,
        copied_head: contents.copied_head,
    };
    Ok((snapshot, unsaved))
}

fn add_damage(context: &Context, snapshot: &mut Snapshot) {
    let damage = &mut snapshot.faults.damage;
    damage.extend(context.policy_fault.clone());
    if !snapshot.state.unconfirmed_repair.is_empty() {
        let mended = snapshot.state.unconfirmed_repair.join("; ");
        damage.push(
            Error::new(format!("a damaged store was mended so that a command could go on: {mended}"))
                .with_hint(REPAIR_HINT),
        );
    }
    damage.extend(snapshot.readers[0].view.damage.clone());
}

/// Gives each scanned folder its key and its record.
struct SkillRecorder<'a> {
    snapshot: &'a mut Snapshot,
    history: Option<&'a History>,
    known: &'a BTreeMap<Key, Version>,
    layout: &'a library::Layout,
    plugins: Vec<Arc<Plugin>>,
    /// The folders that an installer made, each with the command that removes it.
    installs: HashMap<String, String>,
    minted: HashSet<Key>,
    changes: Vec<OutsideChange>,
    reads: HashMap<Key, Vec<FileRead>>,
}

impl SkillRecorder<'_> {
    fn add_scanned(&mut self, seen: ScannedFolder, key: Option<Key>) {
        let now = self.snapshot.now;
        self.snapshot.faults.unreadable.extend(seen.problem.clone());
        let before = key.as_ref().and_then(|key| self.known.get(key));
        let Some(content) = seen.content.or(before.map(|before| before.content)) else { return };
        let plugin = self.plugins.iter().find(|plugin| plugin.contains(seen.folder.path.as_ref())).cloned();
        let key = key.unwrap_or_else(|| self.mint(&seen.folder, plugin.as_deref()));
        let home = before.map_or(matching::home_of(&seen), |before| &before.record.path);
        let names = [matching::name_of(&seen), folder_name(home), home];
        let owner = self.owner_of(&names, &seen.folder);
        let (record, change) = match before {
            Some(before) => changes::next_record(before, &seen, self.history, now),
            None => {
                let view = &self.snapshot.readers[0].view;
                let in_records = if view.goes_by_folder { &names[1..] } else { &names };
                let sight = FirstSight {
                    now,
                    last_observed: self
                        .snapshot
                        .head
                        .map(|_| self.snapshot.state.last_observed.unwrap_or(now)),
                    host_record: in_records.iter().find_map(|name| view.records.get(*name)),
                    installed: owner.is_some(),
                };
                let (record, change) = changes::first_record(&seen, &sight);
                (record, Some(change))
            }
        };
        if let Some(change) = change
            && !seen.folder.is_external()
        {
            let has_new_content = before.is_none_or(|before| before.content != content);
            self.changes.push(OutsideChange { key: key.clone(), change, has_new_content });
        }
        let uninstall = match owner {
            Some(Owner::Installer) => names.iter().find_map(|name| self.installs.get(*name)).cloned(),
            _ => None,
        };
        let summary = seen.summary.unwrap_or_default();
        if !seen.reads.is_empty() {
            self.reads.insert(key.clone(), seen.reads);
        }
        // An undo has moved the folder, which is no arrival. A time still to come is from another clock.
        let arrived_at = if record.undone_at.is_some() { seen.created_at } else { seen.moved_at };
        self.snapshot.skills.push(Skill {
            key,
            record,
            content,
            real_dir: seen.folder.real_dir(&self.snapshot.real_root, summary.is_link),
            summary,
            place: seen.folder,
            dir: seen.dir,
            modified_at: seen.modified_at,
            stamp: seen.stamp,
            has_programs: seen.has_programs,
            arrived_at: arrived_at.filter(|time| *time <= now + chrono::TimeDelta::days(1)),
            unversioned: seen.unversioned,
            unreadable: seen.problem.is_some(),
            owner,
            plugin,
            uninstall,
            ..Skill::default()
        });
    }

    fn mint(&mut self, folder: &Folder, plugin: Option<&Plugin>) -> Key {
        // A plugin's path changes with each version, and its use has to stay.
        let stable = plugin.map(|plugin| format!("{}/{}", plugin.id, folder_name(&folder.path)));
        let is_taken = |key: &Key| self.known.contains_key(key) || self.minted.contains(key);
        let key = Key::mint(stable.as_ref().unwrap_or(&folder.path), is_taken);
        self.minted.insert(key.clone());
        key
    }

    fn owner_of(&self, names: &[&str], folder: &Folder) -> Option<Owner> {
        let readers = &self.snapshot.readers;
        let dir = self.snapshot.library.root.join(&folder.path);
        if self.layout.external.iter().any(|external| dir.starts_with(external)) {
            return Some(Owner::External);
        }
        let listed =
            readers.iter().flat_map(|reader| names.iter().filter_map(|name| reader.view.owners.get(*name)));
        let mut marks = readers.iter().flat_map(|reader| reader.layout.install_marks);
        listed
            .max()
            .copied()
            .or_else(|| marks.any(|mark| dir.join(mark).exists()).then_some(Owner::Installer))
    }
}

/// Known skills that were not scanned are gone, unless their folder could not be looked into.
fn add_unseen(
    snapshot: &mut Snapshot,
    mut known: BTreeMap<Key, Version>,
    problems: &[Problem],
    changes: &mut Vec<OutsideChange>,
) {
    for skill in &snapshot.skills {
        known.remove(&skill.key);
    }
    let is_hidden = |path: &str| {
        problems.iter().any(|problem| path == problem.path || library::below(path, &problem.path).is_some())
    };
    for (key, Version { mut record, content }) in known {
        let unreadable = record.location().is_some_and(is_hidden);
        if record.state != State::Removed && !unreadable {
            let change;
            (record, change) = changes::last_record(&record, snapshot.now);
            changes.push(OutsideChange { key: key.clone(), change, has_new_content: false });
        }
        snapshot.skills.push(Skill { key, record, content, unreadable, ..Skill::default() });
    }
}

fn archive_entries(library: &Library) -> HashSet<String> {
    let archive = library.archive();
    let entries = fs::read_dir(library.root.join(&archive)).into_iter().flatten().flatten();
    entries.map(|entry| files::folded(format!("{archive}/{}", entry.file_name().display()))).collect()
}
