//! The disk as a witness. Agents read every SKILL.md when they start, but a skill's other files are read only by
//! something that needs them, and the disk notes when.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chrono::TimeDelta;

use super::read::Unsaved;
use super::skill::{ONLY_PROPOSED, Skill};
use super::snapshot::Snapshot;
use crate::config::Lifecycle;
use crate::library::{self, FileRead};
use crate::model::{DISK, Event, Kind};
use crate::skill::FILE_NAME;
use crate::time::{self, Time};

/// Counts a use of each skill whose files have been read since the last look, unless a sweep read them.
pub fn add_reads(snapshot: &mut Snapshot, unsaved: &mut Unsaved, policy: &Lifecycle) {
    let now = snapshot.now;
    let last_look = snapshot.state.last_observed.unwrap_or(now).min(now);
    let known = std::mem::take(&mut unsaved.read_marks);
    let edited: HashSet<_> = unsaved.changes.iter().map(|change| &change.key).collect();
    let mut needed = Share::default();
    let mut unneeded = Share::default();
    let mut uses = Vec::new();
    for (key, reads) in std::mem::take(&mut unsaved.reads) {
        let mut marks: Vec<_> = reads.iter().filter_map(|read| read.mark).collect();
        marks.sort_unstable();
        if let Some(before) = known.get(&key)
            && !edited.contains(&key)
            && snapshot.skill(&key).is_some_and(Skill::is_live)
        {
            let is_new =
                |read: &&FileRead| read.mark.is_some_and(|mark| before.binary_search(&mark).is_err());
            let (wanted, others): (Vec<_>, Vec<_>) = reads.iter().partition(|read| read.is_needed);
            let last_read = wanted.iter().copied().filter(is_new).map(|read| read.time).max();
            needed.add(!wanted.is_empty(), last_read.is_some());
            unneeded.add(!others.is_empty(), others.iter().any(is_new));
            uses.extend(
                last_read
                    .map(|time| (key.clone(), if (last_look..now).contains(&time) { time } else { now })),
            );
        }
        if known.get(&key) != Some(&marks) {
            unsaved.read_marks.insert(key, marks);
        }
    }
    if needed.skills > 1 && needed.is_nearly_all() || unneeded.is_nearly_all() {
        uses.clear();
        match unsaved.swept.last_mut() {
            Some((_, end)) if *end >= last_look => *end = now,
            _ => unsaved.swept.push((last_look, now)),
        }
    }
    for (key, time) in uses {
        // A use that an agent has shown already is not counted twice.
        if snapshot.usage.tallies.activity(&[&key]).last_wanted().is_none_or(|used| used <= last_look) {
            let event = Event::once(&key, DISK, Kind::Use, time);
            snapshot.usage.tallies.add(&event);
            snapshot.usage.unstored.push(event);
        }
    }
    let start = now - policy.archive_after();
    unsaved.swept.retain(|(first, last)| *last > start && *first <= now);
    let hidden: TimeDelta =
        unsaved.swept.iter().map(|(first, last)| now.min(*last) - start.max(*first)).sum();
    doubt_programs(snapshot, hidden * 2 > policy.archive_after());
    if let Some((_, last_sweep)) = unsaved.swept.last() {
        doubt_what_only_the_disk_saw(snapshot, *last_sweep);
    }
}

/// A program that leaves no record may have come again on the day of a sweep.
fn doubt_what_only_the_disk_saw(snapshot: &mut Snapshot, last_sweep: Time) {
    let tallies = &snapshot.usage.tallies;
    for skill in &mut snapshot.skills {
        let by_disk = tallies.of(&skill.key).filter(|(_, source, _)| *source == DISK);
        if let Some(last_read) = by_disk.flat_map(|(.., tally)| &tally.times).max()
            && *last_read < last_sweep
            && tallies.activity(&[&skill.key]).last_wanted() == Some(*last_read)
        {
            let why =
                "only the disk showed its last use, and a backup or a search may have hidden a later one";
            skill.doubt.get_or_insert_with(|| format!("{why}{ONLY_PROPOSED}"));
        }
    }
}

/// How many skills have files of some kind, and in how many those have been read.
#[derive(Default)]
struct Share {
    skills: usize,
    read: usize,
}

impl Share {
    fn add(&mut self, has_such_files: bool, was_read: bool) {
        self.skills += usize::from(has_such_files);
        self.read += usize::from(was_read);
    }

    fn is_nearly_all(&self) -> bool {
        self.read > 0 && self.read >= library::nearly_all(self.skills)
    }
}

/// Where the disk cannot tell, any program may be running a skill's own.
fn doubt_programs(snapshot: &mut Snapshot, is_mostly_swept: bool) {
    let Some(dir) = snapshot.live().filter(|skill| skill.has_programs).find_map(|skill| skill.dir.as_ref())
    else {
        return;
    };
    let cause = if is_mostly_swept {
        "a backup or a search has read the library on most days"
    } else if !keeps_access_times(&dir.join(FILE_NAME)) {
        "this file system keeps no access times"
    } else {
        return;
    };
    let why = format!("it holds programs, and the disk cannot show who runs them, as {cause}{ONLY_PROPOSED}");
    for skill in snapshot.skills.iter_mut().filter(|skill| skill.has_programs) {
        skill.doubt.get_or_insert_with(|| why.clone());
    }
}

/// Tries a read. Most file systems note only the first after a write, and then one a day.
fn keeps_access_times(file: &Path) -> bool {
    let attempt = || -> std::io::Result<bool> {
        let mut opened = File::open(file)?;
        let before = opened.metadata()?;
        let read_at = Time::from(before.accessed()?);
        let was_noted_today =
            read_at > Time::from(before.modified()?) && time::now() - read_at < TimeDelta::days(1);
        let is_too_new_to_tell = !library::is_settled(&before);
        _ = opened.read(&mut [0])?;
        Ok(was_noted_today || is_too_new_to_tell || opened.metadata()?.accessed()? != before.accessed()?)
    };
    attempt().unwrap_or(false)
}
