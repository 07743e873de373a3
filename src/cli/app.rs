//! The global options, resolved once, and the steps that commands share.

use std::path::PathBuf;

use serde_json::json;

use super::options::Globals;
use super::output::{Output, Text};
use crate::catalog::{Catalog, Freshness};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Action, Applied, Plan, Step};
use crate::observe::{Library, Selection, Snapshot};
use crate::txn;

const MOST_LISTED: usize = 30;

pub struct App<'a> {
    pub context: Context,
    pub selection: Selection,
    pub output: &'a Output,
}

impl<'a> App<'a> {
    pub fn new(globals: &Globals, output: &'a Output) -> Result<Self> {
        Ok(Self::with(Context::load(policy_file(globals).as_deref(), globals.now)?, globals, output))
    }

    /// For the commands that write the policy, which need not exist yet.
    pub fn before_policy(globals: &Globals, output: &'a Output) -> Result<Self> {
        match policy_file(globals).filter(|file| !file.exists()) {
            Some(file) => Ok(Self::with(Context::with_defaults(Some(&file), globals.now)?, globals, output)),
            None => Self::new(globals, output),
        }
    }

    fn with(context: Context, globals: &Globals, output: &'a Output) -> Self {
        let selection =
            Selection { root: globals.root.clone(), library: globals.library.clone(), host: globals.host };
        Self { context: Context { progress: output.progress(), ..context }, selection, output }
    }

    pub fn libraries(&self) -> Result<Vec<Library>> {
        self.selection.libraries(&self.context)
    }

    /// Does some work on each library. One that fails is reported, and the rest go on.
    pub fn each<'l, T>(
        &self,
        libraries: &'l [Library],
        mut work: impl FnMut(&'l Library) -> Result<T>,
    ) -> Result<Vec<T>> {
        if let [only] = libraries {
            return Ok(vec![work(only)?]);
        }
        Ok(libraries
            .iter()
            .filter_map(|library| work(library).map_err(|error| self.output.fail(&error)).ok())
            .collect())
    }

    /// Reads each library, and warns of what could not be read in it.
    pub fn read<'l>(&'l self, libraries: &'l [Library]) -> Result<Vec<Snapshot<'l>>> {
        let snapshots = self.each(libraries, |library| Snapshot::read(&self.context, library))?;
        for snapshot in &snapshots {
            snapshot.faults().for_each(|fault| self.output.warn(fault));
        }
        Ok(snapshots)
    }

    /// Opens the libraries' index, and warns of what could not be read in them.
    pub fn catalog<'l>(&'l self, libraries: &'l [Library], freshness: Freshness) -> Result<Catalog<'l>> {
        let catalog = Catalog::open(&self.context, libraries, freshness)?;
        catalog.problems.iter().for_each(|problem| self.output.warn(problem));
        Ok(catalog)
    }

    /// The one library that has a skill of each of these names.
    pub fn library_of(&self, names: &[String]) -> Result<Library> {
        let mut libraries = self.libraries()?;
        if libraries.len() == 1 {
            return Ok(libraries.swap_remove(0));
        }
        let readable = |library| {
            Snapshot::read_without_logs(&self.context, library).map_err(|error| self.output.warn(&error)).ok()
        };
        let snapshots: Vec<_> = libraries.iter().filter_map(readable).collect();
        let has = |snapshot: &Snapshot, name: &str| !snapshot.named(name).is_empty();
        if let Some(name) = names.iter().find(|name| !snapshots.iter().any(|snapshot| has(snapshot, name))) {
            let nearest =
                snapshots.iter().find(|snapshot| snapshot.suggest(name).is_some()).or(snapshots.first());
            return Err(nearest.map_or_else(|| Error::new("no library can be read"), |it| it.unknown(name)));
        }
        let mut holders: Vec<_> =
            snapshots.iter().filter(|it| names.iter().all(|name| has(it, name))).collect();
        // A library that only borrows the skill, by a link or from an external folder, has no say over it.
        let owns = |it: &&Snapshot| {
            names.iter().all(|name| {
                it.named(name).iter().any(|skill| !skill.is_external() && skill.record.link.is_none())
            })
        };
        if holders.iter().any(owns) {
            holders.retain(owns);
        }
        let choices: Vec<_> =
            holders.iter().map(|holder| format!("`--library {}`", holder.library.name)).collect();
        match holders[..] {
            [only] => Ok(only.library.clone()),
            [] => {
                Err(Error::new("these skills are in different libraries")
                    .with_hint("give one command for each"))
            }
            _ => Err(Error::new(format!("several libraries have {}", names.join(", ")))
                .with_hint(format!("add {}", choices.join(" or ")))),
        }
    }

    /// The library of a command that cannot work on several.
    pub fn only_library(&self) -> Result<Library> {
        match &self.libraries()?[..] {
            [only] => Ok(only.clone()),
            several => {
                let names: Vec<_> = several.iter().map(|library| library.name.as_str()).collect();
                Err(Error::new("there are several libraries")
                    .with_hint(format!("choose one with `--library`: {}", names.join(", "))))
            }
        }
    }

    /// Makes a change in the library that has these skills, and reports it.
    pub fn change(&self, names: &[String], decide: impl FnOnce(&Snapshot) -> Result<Plan>) -> Result<()> {
        let library = self.library_of(names)?;
        let applied = txn::transact(&self.context, &library, decide)?;
        self.report(&[(&library, applied)], false);
        Ok(())
    }

    pub fn report(&self, results: &[(&Library, Applied)], dry_run: bool) {
        let steps = || {
            results
                .iter()
                .flat_map(|(library, applied)| applied.done.iter().map(move |step| (*library, step)))
        };
        results
            .iter()
            .flat_map(|(_, applied)| applied.failures())
            .for_each(|failure| self.output.fail(failure));
        let notes = || results.iter().flat_map(|(_, applied)| &applied.notes);
        let settings = || {
            results.iter().flat_map(|(library, it)| it.settings.iter().map(move |change| (*library, change)))
        };
        let json = || {
            let changes: Vec<_> =
                steps().map(|(library, step)| crate::answers::step(library, step)).collect();
            let notes: Vec<_> = notes().collect();
            let operation = &self.context.operation;
            let settings: Vec<_> = settings().map(|(_, change)| change.to_string()).collect();
            json!({"changes": changes, "settings": settings, "notes": notes, "dry_run": dry_run, "operation": operation})
        };
        self.output.emit(json, |text| {
            notes().for_each(|note| text.line(note));
            steps()
                .take(if dry_run { usize::MAX } else { MOST_LISTED })
                .for_each(|(library, step)| text.line(describe(library, step)));
            if let Some(more @ 1..) = steps().count().checked_sub(MOST_LISTED).filter(|_| !dry_run) {
                text.line(format!("and {more} more; `curator log` lists them"));
            }
            settings().for_each(|(_, change)| text.line(change));
            if let Some((library, _)) = settings().next().filter(|_| steps().next().is_none() && !dry_run) {
                text.line(format!("To undo: {}", library.command(&["undo", &self.context.operation])));
            } else if steps().next().is_some()
                || results.iter().all(|(_, applied)| applied.failures().next().is_none())
            {
                closing_line(text, steps().next(), dry_run);
            }
        });
    }
}

pub fn policy_file(globals: &Globals) -> Option<PathBuf> {
    let from_environment =
        || std::env::var_os("CURATOR_CONFIG").filter(|file| !file.is_empty()).map(PathBuf::from);
    globals.config.clone().or_else(from_environment)
}

fn describe(library: &Library, step: &Step) -> String {
    let (before, after) = (&step.before().record, &step.after().record);
    let place = match after.location() {
        _ if step.note().action == Action::Share => format!("{} now has a link to it", library.name),
        _ if step.note().action == Action::Unshare => format!("{} no longer has a link to it", library.name),
        None => "kept in history only".to_owned(),
        Some(path) if before.location() == Some(path) => format!("{} at {path}", after.state),
        Some(path) => format!("now at {path}"),
    };
    format!("{}: {}; {place}", after.name, step.note().reason)
}

fn closing_line(text: &mut Text, first: Option<(&Library, &Step)>, dry_run: bool) {
    match first {
        None => text.line("Nothing to change."),
        Some(_) if dry_run => text.line("This was a dry run; nothing was changed."),
        Some((library, step)) => {
            let note = step.note();
            let verb = if note.action == Action::Undo { "redo" } else { "undo" };
            text.line(format!("To {verb}: {}", library.command(&["undo", &note.operation])));
        }
    }
}
