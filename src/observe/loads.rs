//! Keeping the machine's journal of loads up to date, and finding a library's own in it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files;
use crate::host::{self, Host, Load, Log};
use crate::model::Kind;
use crate::store::Journal;

/// Reads what is new in every host's logs. Returns the faults of those that this host relies on.
pub fn read_logs(context: &Context, host: &dyn Host) -> Vec<Error> {
    let own = host.logs().into_iter().map(|log| (log, true));
    let logs = own.chain(host::all_logs(&context.dirs).into_iter().map(|log| (log, false)));
    let mut seen = HashSet::new();
    let present = logs.filter(|(log, _)| log.path.exists() && seen.insert(log.path.clone()));
    present.filter_map(|(log, is_own)| read_log(context, &log).err().filter(|_| is_own)).collect()
}

fn read_log(context: &Context, log: &Log) -> Result<()> {
    let mut journal = Journal::create(&context.data_dir())?;
    let known = journal.bookmarks(&log.path)?;
    let delta = log.read(&known, &context.dirs);
    // The loads go first: reading a line again does no harm, and skipping one would.
    journal.add(&delta.loads)?;
    if delta.bookmarks != known {
        journal.replace_bookmarks(&log.path, &delta.bookmarks)?;
    }
    delta.fault.map_or(Ok(()), Err)
}

impl Snapshot<'_> {
    /// The loads of its skills that are not counted yet, each once, and the journal's last number.
    pub(super) fn unread_loads(&self) -> Result<(Vec<(&Skill, Load)>, i64)> {
        let journal = Journal::open(&self.context.data_dir())?;
        let rows = journal.map_or(Ok(Vec::new()), |journal| journal.since(self.journal_read))?;
        let Some(last) = rows.last().map(|(number, _)| *number) else {
            return Ok((Vec::new(), self.journal_read));
        };
        let (finder, mut seen, mut loads) = (SkillFinder::new(self), HashSet::new(), Vec::new());
        for (number, load) in rows {
            for skill in finder.on(&load) {
                let is_late = !skill.is_live() && Some(load.time) >= skill.record.retired_at;
                let kind = match load.kind {
                    Kind::Use | Kind::Miss if is_late => Kind::Miss,
                    Kind::Miss => continue,
                    kind => kind,
                };
                let is_first = seen.insert((&skill.key, load.host, load.session.clone(), load.day(), kind));
                if is_first && number > self.journal_read {
                    loads.push((*skill, Load { kind, ..load.clone() }));
                }
            }
        }
        Ok((loads, last))
    }
}

/// Which skills a name or a real path means: the live ones that have it, or else the retired.
struct SkillFinder<'w> {
    snapshot: &'w Snapshot<'w>,
    real_root: PathBuf,
    by_name: HashMap<&'w str, Vec<&'w Skill>>,
    by_path: HashMap<PathBuf, Vec<&'w Skill>>,
}

impl<'w> SkillFinder<'w> {
    fn new(snapshot: &'w Snapshot) -> Self {
        let real_root = snapshot.library.real_root();
        let mut finder = Self { snapshot, real_root, by_name: HashMap::new(), by_path: HashMap::new() };
        let mut skills: Vec<_> = snapshot.skills.iter().collect();
        skills.sort_by_key(|skill| (!skill.is_live(), std::cmp::Reverse(skill.record.retired_at)));
        for skill in skills {
            let claim = |others: &mut Vec<&'w Skill>| {
                others.extend((skill.is_live() || others.is_empty()).then_some(skill))
            };
            skill.aliases().into_iter().for_each(|name| claim(finder.by_name.entry(name).or_default()));
            let home = finder.real_root.join(&skill.record.path);
            let is_elsewhere = skill.place.is_indirect() || !skill.is_live();
            let real = skill.dir.as_deref().filter(|_| is_elsewhere).map(files::real);
            real.into_iter().chain([home]).for_each(|path| claim(finder.by_path.entry(path).or_default()));
        }
        finder
    }

    fn on(&self, load: &Load) -> &[&'w Skill] {
        let is_anywhere = load.path.as_os_str().is_empty() && load.host == self.snapshot.library.host;
        let skills = match load.name.as_str() {
            "" => self.by_path.get(&load.path),
            name => self.by_name.get(name).filter(|_| is_anywhere || load.path == self.real_root),
        };
        skills.map_or(&[], Vec::as_slice)
    }
}
