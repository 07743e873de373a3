//! The global options, resolved once, and the steps that commands share.

use std::path::PathBuf;

use super::changes;
use super::options::Globals;
use super::output::Output;
use crate::catalog::{Catalog, Freshness};
use crate::config::Dirs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Action, Applied, Plan};
use crate::observe::{Library, Machine, Selection, Snapshot};
use crate::txn::{self, Transaction};

pub struct App<'a> {
    pub context: Context,
    pub selection: Selection,
    pub output: &'a Output,
}

impl<'a> App<'a> {
    pub fn new(globals: &Globals, output: &'a Output) -> Result<Self> {
        Ok(Self::with(Context::load(policy_file(globals).as_deref(), globals.now)?, globals, output))
    }

    /// For `undo`, `restore`, `pin` and the news, which a fault in the policy must not block.
    pub fn despite_policy_faults(globals: &Globals, output: &'a Output) -> Result<Self> {
        Ok(Self::with(
            Context::load_despite_faults(policy_file(globals).as_deref(), globals.now)?,
            globals,
            output,
        ))
    }

    /// For the commands that write the policy, which need not exist yet.
    pub fn before_policy(globals: &Globals, output: &'a Output) -> Result<Self> {
        match policy_file(globals).filter(|file| !file.exists()) {
            Some(file) => Ok(Self::with(
                Context::with_defaults(Dirs::from_env()?, Some(&file), globals.now)?,
                globals,
                output,
            )),
            None => Self::new(globals, output),
        }
    }

    fn with(context: Context, globals: &Globals, output: &'a Output) -> Self {
        output.abbreviate(&context.dirs.home, "~/");
        let selection =
            Selection { root: globals.root.clone(), library: globals.library.clone(), host: globals.host };
        Self {
            context: Context { progress: output.progress(), is_dry_run: globals.dry_run, ..context },
            selection,
            output,
        }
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

    /// Those of every project too, unless the command names a library.
    pub fn libraries_everywhere(&self) -> Result<Vec<Library>> {
        self.selection.libraries_everywhere(&self.context)
    }

    /// Reads the libraries, and warns of what could not be read in them.
    pub fn read(&self, libraries: &[Library]) -> Result<Machine> {
        let machine = Machine::read(&self.context, libraries)?;
        for plugin in machine.snapshots.iter().flat_map(|snapshot| &snapshot.plugins) {
            for folder in &plugin.skill_folders {
                self.output.abbreviate(folder, &format!("{}:", plugin.name()));
            }
        }
        machine.failures.iter().for_each(|failure| self.output.fail(failure));
        machine
            .snapshots
            .iter()
            .flat_map(|snapshot| snapshot.faults.serious())
            .for_each(|fault| self.output.warn(fault));
        Ok(machine)
    }

    /// These libraries, and then those that may hold copies of their skills.
    pub fn with_others(&self, libraries: &[Library]) -> Vec<Library> {
        let mut all = libraries.to_vec();
        let companions = libraries.iter().flat_map(|library| library.with_companions(&self.context));
        let is_whole_machine =
            libraries.len() > 1 || libraries.iter().all(|library| !library.named || library.configured);
        let everywhere =
            if is_whole_machine { self.libraries_everywhere().unwrap_or_default() } else { Vec::new() };
        for library in everywhere.into_iter().chain(companions) {
            if all.iter().all(|known| known.real_root() != library.real_root()) {
                all.push(library);
            }
        }
        all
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
            return Err(nearest
                .map_or_else(|| Error::new("no library can be read"), |snapshot| snapshot.unknown(name)));
        }
        let mut holders: Vec<_> =
            snapshots.iter().filter(|snapshot| names.iter().all(|name| has(snapshot, name))).collect();
        // A library that only borrows the skill, by a link or from an external folder, has no say over it.
        let owns = |snapshot: &&Snapshot| {
            names.iter().all(|name| {
                snapshot.named(name).iter().any(|skill| !skill.is_external() && skill.record.link.is_none())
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
        self.change_all(&[self.library_of(names)?], |machine| decide(&machine.snapshots[0]))
    }

    /// Like `change`, for the way back.
    pub fn change_despite_damage(
        &self,
        libraries: &[Library],
        decide: impl Fn(&Snapshot) -> Result<Plan>,
    ) -> Result<()> {
        if self.context.is_dry_run {
            return self.change_all(libraries, |machine| Plan::of_all(machine.snapshots.iter().map(decide)));
        }
        self.report(libraries, &txn::transact_despite_damage(&self.context, libraries, decide)?);
        Ok(())
    }

    /// In a dry run, says what would be done and returns true. For a change that has no plan to show.
    pub fn previews(&self, what: impl FnOnce() -> String) -> bool {
        if self.context.is_dry_run {
            let notes = vec![format!("Would {}.", what())];
            self.report(&[], &Applied { notes, ..Applied::default() });
        }
        self.context.is_dry_run
    }

    /// Makes one change in several libraries, or shows what it would do. One that cannot be read is reported.
    pub fn change_all(
        &self,
        libraries: &[Library],
        decide: impl FnOnce(&Machine) -> Result<Plan>,
    ) -> Result<()> {
        let plan = |machine: &Machine| {
            machine.failures.iter().for_each(|failure| self.output.fail(failure));
            decide(machine)
        };
        if self.context.is_dry_run {
            let machine = Machine::read(&self.context, libraries)?;
            self.report(&machine.libraries(), &txn::validate(&self.context, &machine, plan(&machine)?)?);
        } else {
            let mut transaction = Transaction::look(&self.context, libraries)?;
            if let [_] = libraries {
                transaction.open(0)?;
            }
            let applied = transaction.commit(plan(transaction.machine())?)?;
            self.report(&transaction.machine().libraries(), &applied);
        }
        Ok(())
    }

    /// `libraries` are those of the machine that the plan was made for.
    pub fn report(&self, libraries: &[Library], applied: &Applied) {
        let dry_run = self.context.is_dry_run;
        applied.warnings.iter().for_each(|warning| self.output.warn(warning));
        applied.failures().for_each(|failure| self.output.fail(failure));
        self.output.emit(
            || changes::to_json(libraries, applied, &self.context.operation, dry_run),
            |text| {
                changes::describe(text, libraries, applied, dry_run);
                let is_undo = applied.done.iter().any(|step| step.note().action == Action::Undo);
                let verb = if is_undo { "redo" } else { "undo" };
                let undo = ["undo", &self.context.operation];
                match Vec::from_iter(applied.libraries())[..] {
                    [] if applied.failures().next().is_some() => {}
                    _ if dry_run && (applied.has_changes() || !applied.notes.is_empty()) => {
                        text.line(changes::DRY_RUN)
                    }
                    [] => text.line("Nothing to change."),
                    [only] => text.line(format!("To {verb}: {}", libraries[only].command(&undo))),
                    _ => text.line(format!("To {verb}: {}", self.command(&undo))),
                }
            },
        );
    }

    /// A command line for the libraries that this one is about.
    pub fn command(&self, arguments: &[&str]) -> String {
        let host = self.selection.host.map(|host| host.to_string());
        match self.libraries().unwrap_or_default().first().filter(|_| self.selection.names_one()) {
            Some(library) => library.command(arguments),
            None => {
                let options = host.iter().flat_map(|host| ["--host", host]);
                self.context.command(&Vec::from_iter(arguments.iter().copied().chain(options)))
            }
        }
    }
}

pub fn policy_file(globals: &Globals) -> Option<PathBuf> {
    let from_environment =
        || std::env::var_os("CURATOR_CONFIG").filter(|file| !file.is_empty()).map(PathBuf::from);
    globals.config.clone().or_else(from_environment)
}
