//! One look at the machine: each library by itself, and then what the rest of the machine says of it.

use std::sync::Arc;

use rayon::prelude::*;

use super::coverage::add_coverage;
use super::cross_library::{add_links, neighbours};
use super::host_usage::add_usage;
use super::libraries::Library;
use super::machine::Machine;
use super::mentions::add_mentions;
use super::others::add_claims;
use super::protections::assess;
use super::read::{Unsaved, read_library};
use super::reader::{Reader, Share};
use super::references::add_references;
use super::skill::Skill;
use super::snapshot::Snapshot;
use super::surroundings::Surroundings;
use super::witness::add_reads;
use super::work::add_gaps;
use crate::context::Context;
use crate::error::Result;
use crate::files::real;
use crate::host::{InstalledAgent, Load};
use crate::model::Step;
use crate::store::SkillIndex;

impl Machine {
    /// Changes nothing but the cache, and waits for no run.
    pub fn read(context: &Context, libraries: &[Library]) -> Result<Self> {
        Ok(look(context, libraries, &Surroundings::read(context, libraries))?.0)
    }
}

impl Snapshot {
    pub fn read(context: &Context, library: &Library) -> Result<Self> {
        Ok(Machine::read(context, std::slice::from_ref(library))?.snapshots.swap_remove(0))
    }

    /// For a command that needs neither the latest use, nor what the rest of the machine says.
    pub fn read_without_logs(context: &Context, library: &Library) -> Result<Self> {
        let mut snapshot = read_alone(context, library)?;
        assess(&mut snapshot, &context.policy.lifecycle);
        Ok(snapshot)
    }
}

fn read_alone(context: &Context, library: &Library) -> Result<Snapshot> {
    let own = InstalledAgent::at(library.host, &library.root, &context.dirs);
    let readers = vec![Reader::new(&own, &library.root, Share::Own, &context.dirs)];
    let (mut snapshot, unsaved) = read_library(context, library, readers)?;
    add_usage(&mut snapshot, &unsaved.changes)?;
    Ok(snapshot)
}

/// Also gives what the stores of each library lack. Of several libraries, one that
/// cannot be read is left out.
pub fn look(
    context: &Context,
    libraries: &[Library],
    surroundings: &Surroundings,
) -> Result<(Machine, Vec<Unsaved>)> {
    let policy = &context.policy.lifecycle;
    let mut snapshots = Vec::new();
    let mut all_unsaved = Vec::new();
    let mut failures = Vec::new();
    for library in libraries {
        match read_library(context, library, whole_readers(context, library, surroundings)) {
            Ok((snapshot, unsaved)) => {
                snapshots.push(snapshot);
                all_unsaved.push(unsaved);
            }
            Err(error) if libraries.len() == 1 => return Err(error),
            Err(error) => failures.push(error),
        }
    }
    let (neighbours, mut index_updates) = neighbours(context, &snapshots, surroundings);
    let loads: Arc<[Load]> = surroundings.news.iter().flat_map(|news| news.loads.iter().cloned()).collect();
    for (snapshot, unsaved) in snapshots.iter_mut().zip(&mut all_unsaved) {
        snapshot.usage.unsaved_loads = Arc::clone(&loads);
        add_links(context, snapshot, &neighbours, surroundings, read_alone);
        add_references(snapshot, surroundings);
        add_mentions(snapshot, &neighbours, surroundings);
        add_coverage(context, snapshot, surroundings);
        add_usage(snapshot, &unsaved.changes)?;
        note_unlisted(snapshot);
        add_claims(snapshot);
        add_reads(snapshot, unsaved, policy);
        add_gaps(snapshot, &unsaved.stored_days, surroundings, policy);
        let faults = &mut snapshot.faults;
        faults.logs.retain(|error| !faults.damage.contains(error));
        assess(snapshot, policy);
        index_updates.extend(unsaved.index.take());
    }
    let mut machine = Machine::new(snapshots);
    machine.failures = failures;
    SkillIndex::of(context).save(&index_updates);
    Ok((machine, all_unsaved))
}

/// Brings a machine in line with committed steps, without another look at the disk.
pub fn after(context: &Context, machine: &mut Machine, done: &[Step]) {
    if done.is_empty() {
        return;
    }
    for step in done {
        let snapshot = &mut machine.snapshots[step.library()];
        let position = snapshot.skill(step.key()).map_or(snapshot.skills.len(), |skill| skill.id.position);
        if position == snapshot.skills.len() {
            snapshot.skills.push(Skill { key: step.key().clone(), ..Skill::default() });
        }
        let skill = &mut snapshot.skills[position];
        skill.record = step.after().record.clone();
        skill.content = step.after().content;
        if step.touches_disk() {
            let is_readable = skill.is_live() || skill.record.link.is_none();
            let place = if is_readable { skill.record.location() } else { None };
            skill.dir = place.map(|path| snapshot.library.root.join(path));
            skill.real_dir = skill.dir.as_deref().map(real).unwrap_or_default();
        }
    }
    for snapshot in &mut machine.snapshots {
        if done.iter().any(|step| step.library() == snapshot.number) {
            snapshot.sort_skills();
            assess(snapshot, &context.policy.lifecycle);
        }
    }
    machine.list_skills();
}

/// The library's own host, and then the other agents that load its whole folder.
fn whole_readers(context: &Context, library: &Library, surroundings: &Surroundings) -> Vec<Reader> {
    let dirs = &context.dirs;
    let own = InstalledAgent::at(library.host, &library.root, dirs);
    let own = surroundings.own_agent(&own).unwrap_or(&own);
    let mut readers = vec![Reader::new(own, &library.root, Share::Own, dirs)];
    let real_root = library.real_root();
    for facts in surroundings.installed() {
        if !readers[0].is(&facts.agent)
            && let Some(through) = facts.folders.iter().find(|folder| real(folder) == real_root)
        {
            readers.push(Reader::new(&facts.agent, through, Share::Whole, dirs));
        }
    }
    // A folder that was named on the command line is the one that the user is working in.
    if library.named && !library.configured {
        readers.iter_mut().for_each(|reader| reader.is_here = true);
    }
    readers
}

fn note_unlisted(snapshot: &mut Snapshot) {
    for reader in &mut snapshot.readers {
        let listing = &reader.listing;
        let is_unlisted = |skill: &&Skill| {
            skill
                .dir
                .as_ref()
                .is_some_and(|dir| !listing.lists(&skill.aliases(), skill.summary.unlisted, dir))
        };
        reader.unlisted =
            snapshot.skills.par_iter().filter(is_unlisted).map(|skill| skill.key.clone()).collect();
    }
}
