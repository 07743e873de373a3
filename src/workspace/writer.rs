//! The one write path: lock, observe, apply, commit, tell the host.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::ops::Deref;

use super::observe::{self, Outside, Reach};
use super::plan::Plan;
use super::sighting::manifest_of;
use super::vigil::Vigil;
use super::{Files, Ledger, Library, Skill, Step, Store, Workspace, effects};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::{Action, Actor, Batch, Blob, History, Id, Manifest, Mode, Note, Record};
use crate::library::{self, Package};
use crate::usage::Usage;

/// A workspace whose lock is held, and whose history matches the disk.
pub struct Writer<'a> {
    pub(super) workspace: Workspace<'a>,
    pub(super) history: History,
    /// The changes that had been made outside the curator, now committed.
    pub outside: Vec<Note>,
    /// The files that steps refer to and history does not hold yet.
    unstored: RefCell<Vec<Files>>,
    _lock: File,
}

/// How the steps of an operation fared.
#[derive(Debug, Default)]
pub struct Applied {
    pub done: Vec<Step>,
    /// Not taken, because the skill was used, pinned or edited at the last moment.
    pub spared: Vec<Step>,
    pub failures: Vec<Error>,
    /// Details for the person who asked.
    pub notes: Vec<String>,
}

#[derive(PartialEq)]
enum Manner {
    InOrder,
    Each,
    Unattended,
}

impl Applied {
    /// Notes describe what was meant to happen, so they go only with a success.
    pub fn with_notes(self, notes: Vec<String>) -> Self {
        if self.failures.is_empty() { Self { notes, ..self } } else { self }
    }
}

impl<'a> Deref for Writer<'a> {
    type Target = Workspace<'a>;

    fn deref(&self) -> &Workspace<'a> {
        &self.workspace
    }
}

impl<'a> Writer<'a> {
    pub fn open(context: &'a Context, library: &'a Library) -> Result<Self> {
        library::require_root(&library.root)?;
        let store = Store::of(context, library);
        let lock = store.lock()?;
        let history = History::prepare(&store.history())?;
        drop(library.staging());
        if let Some(plan) = Plan::pending(&store, &history)? {
            tracing::info!("finishing an operation that was cut short");
            for step in plan.steps.iter().filter(|step| effects::is_half_done(step, &library.root, &history))
            {
                effects::perform(step, library, &history).unwrap_or_else(|error| tracing::warn!("{error}"));
            }
            commit_landed(plan, library, &history)?;
        }
        Plan::discard(&store)?;

        let observation = observe::observe(context, library, Reach::Machine)?;
        observation.workspace.require_whole_view()?;
        let mut writer = Self {
            workspace: observation.workspace,
            history,
            outside: Vec::new(),
            unstored: RefCell::default(),
            _lock: lock,
        };
        writer.commit_outside(observation.changes)?;
        let events = std::mem::take(&mut writer.workspace.unstored_events);
        Usage::create(&store.usage())?.record_harvest(&events, writer.journal_read)?;
        observation.memo.map_or(Ok(()), |memo| memo.save(&store))?;
        writer.update_ledger(|ledger| {
            ledger.root = library.real_root().to_string_lossy().into_owned();
            ledger.last_observed = Some(context.now);
        })?;
        Ok(writer)
    }

    /// Takes steps that someone asked for, in order, and stops at the first that fails.
    pub fn apply(&mut self, steps: Vec<Step>) -> Result<Applied> {
        self.take(steps, Manner::InOrder)
    }

    /// Takes independent steps, and goes on past any that fail.
    pub fn apply_each(&mut self, steps: Vec<Step>) -> Result<Applied> {
        self.take(steps, Manner::Each)
    }

    /// Takes independent steps that nobody is watching, and spares any skill that turns out to be wanted.
    pub fn apply_unattended(&mut self, steps: Vec<Step>) -> Result<Applied> {
        self.take(steps, Manner::Unattended)
    }

    pub fn prepared_history(&self) -> &History {
        &self.history
    }

    /// Adds content to history, so that a step can refer to it.
    pub fn store_content<T>(&self, store: impl FnOnce(&mut Batch) -> Result<T>) -> Result<T> {
        self.history.append(store)
    }

    /// A step that gives a live skill these files.
    pub fn rewrite_step(&self, skill: &Skill, action: Action, reason: String, files: &Files) -> Result<Step> {
        let record = Record { edited_at: Some(self.context.now), ..skill.record.clone() };
        let mut step = self.step(skill, action, reason, record);
        step.after.content = manifest_of_files(files, Blob::of)?.id()?;
        self.unstored.borrow_mut().push(files.clone());
        self.require_room(&step).map(|()| step)
    }

    pub fn update_ledger(&mut self, update: impl FnOnce(&mut Ledger)) -> Result<()> {
        let before = self.ledger.clone();
        update(&mut self.workspace.ledger);
        if self.ledger == before { Ok(()) } else { self.store.save_ledger(&self.ledger) }
    }

    fn take(&mut self, steps: Vec<Step>, manner: Manner) -> Result<Applied> {
        let unstored = self.unstored.take();
        if !unstored.is_empty() {
            self.store_content(|batch| {
                unstored.iter().try_for_each(|files| store_files(batch, files).map(drop))
            })?;
        }
        let mut plan =
            Plan { base: self.history.head()?, time: self.context.now, steps: self.with_passengers(steps) };
        if plan.steps.iter().any(Step::touches_disk) {
            plan.save(&self.store)?;
        }
        let mut applied = Applied::default();
        let watch = manner == Manner::Unattended && plan.steps.iter().any(Step::archives);
        let vigil = watch.then(|| Vigil::begin(self)).transpose()?;
        let steps = std::mem::take(&mut plan.steps);
        let total = steps.len();
        for (position, step) in steps.into_iter().enumerate() {
            (self.context.progress)("Applying changes", position + 1, total);
            match self.take_one(&step, vigil.as_ref()) {
                Ok(true) => plan.steps.push(step),
                Ok(false) => applied.spared.push(step),
                Err(error) => applied.failures.push(error),
            }
            if manner == Manner::InOrder && !applied.failures.is_empty() {
                break;
            }
        }
        drop(vigil);
        applied.done = commit_landed(plan, self.library, &self.history)?;
        Plan::discard(&self.store)?;
        self.absorb(&applied.done);
        applied.failures.extend(self.tell_host().err());
        self.history.pack_if_needed();
        Ok(applied)
    }

    /// `false` if the skill was spared.
    fn take_one(&self, step: &Step, vigil: Option<&Vigil>) -> Result<bool> {
        let perform = |step| effects::perform(step, self.library, &self.history);
        let Some(vigil) = vigil.filter(|_| step.archives() && !step.carried) else {
            return perform(step).map(|()| true);
        };
        if vigil.is_wanted(step)? {
            return Ok(false);
        }
        perform(step)?;
        // `curator record` takes no lock, so a use can slip in between the look and the move.
        if vigil.was_reported(step)? {
            perform(&Step { before: step.after.clone(), after: step.before.clone(), ..step.clone() })?;
            return Ok(false);
        }
        Ok(true)
    }

    fn commit_outside(&mut self, changes: Vec<Outside>) -> Result<()> {
        let Self { workspace, history, outside, .. } = self;
        let (context, total) = (workspace.context, changes.len());
        // Apart from the command's own, so that `undo` can tell the two apart by name too.
        let operation = format!("{}-seen", context.operation);
        let mut skills: HashMap<_, _> =
            workspace.skills.iter_mut().map(|skill| (skill.key.clone(), skill)).collect();
        if changes.is_empty() && history.head()?.is_some() {
            return Ok(());
        }
        history.append(|batch| {
            batch.begin_history(context.now)?;
            for (position, Outside { key, change: (action, reason), has_new_content }) in
                changes.into_iter().enumerate()
            {
                (context.progress)("Saving history", position + 1, total);
                let Some(skill) = skills.get_mut(&key) else { continue };
                if let Some(dir) = skill.dir.as_ref().filter(|_| has_new_content) {
                    skill.content = store_folder(batch, dir)?;
                }
                let (name, operation) = (skill.name().to_owned(), operation.clone());
                let note = Note {
                    action,
                    name,
                    key,
                    reason,
                    actor: Actor::Outside,
                    operation,
                    undoes: None,
                    machine: None,
                };
                batch.commit(&note, &skill.version(), context.now)?;
                outside.push(note);
            }
            Ok(())
        })
    }

    /// Brings the workspace up to date with steps that have been committed.
    fn absorb(&mut self, done: &[Step]) {
        let workspace = &mut self.workspace;
        let newcomers =
            done.iter().map(|step| &step.note.key).filter(|key| !workspace.positions.contains_key(key));
        workspace.skills.extend(newcomers.map(|key| Skill { key: key.clone(), ..Skill::default() }));
        let steps: HashMap<_, _> = done.iter().map(|step| (&step.note.key, step)).collect();
        for skill in &mut workspace.skills {
            let Some(step) = steps.get(&skill.key) else { continue };
            (skill.record, skill.content) = (step.after.record.clone(), step.after.content);
            if step.touches_disk() {
                let readable =
                    skill.record.location().filter(|_| skill.is_live() || skill.record.link.is_none());
                skill.dir = readable.map(|path| workspace.library.root.join(path));
            }
        }
        if !done.is_empty() {
            workspace.sort_skills();
            workspace.assess();
        }
    }
}

pub fn store_files(batch: &mut Batch, files: &Files) -> Result<Id> {
    let manifest = manifest_of_files(files, |mode, bytes| batch.store_file(mode, bytes))?;
    batch.store_manifest(&manifest)
}

fn manifest_of_files(files: &Files, mut blob: impl FnMut(Mode, &[u8]) -> Result<Blob>) -> Result<Manifest> {
    let blobs = files.iter().map(|(path, (mode, bytes))| Ok((path.clone(), blob(*mode, bytes)?)));
    blobs.collect::<Result<_>>().map(Manifest)
}

fn store_folder(batch: &mut Batch, dir: &std::path::Path) -> Result<Id> {
    let manifest = manifest_of(&Package::list(dir)?, |mode, bytes| batch.store_file(mode, bytes))?;
    batch.store_manifest(&manifest)
}

fn commit_landed(plan: Plan, library: &Library, history: &History) -> Result<Vec<Step>> {
    let time = plan.time;
    let landed = plan.landed(&library.root, history);
    for step in &landed {
        tracing::debug!(action = %step.note.action, skill = step.note.name, reason = step.note.reason);
    }
    history.append(|batch| landed.iter().try_for_each(|step| batch.commit(&step.note, &step.after, time)))?;
    Ok(landed)
}
