//! Holding a library's lock from the moment it is observed until its changes are committed.

use std::collections::HashSet;
use std::fs::File;

use super::apply::Execution;
use super::effect::Disk;
use super::erase;
use super::host_update::host_updates;
use super::outside::commit_outside_changes;
use super::recover::recover;
use super::validate::validate;
use super::{router, settings};
use crate::context::Context;
use crate::error::Result;
use crate::library;
use crate::model::{Action, Applied, Authority, Note, Plan, Proposal, SettingChange};
use crate::observe::{Library, Observation, Snapshot};
use crate::store::{
    History, LocalState, PendingErasure, ProposalFile, SettingsEntry, SettingsLog, Store, Usage,
};

/// While one exists, no other command writes to the library, and history matches the snapshot.
pub struct Transaction<'a> {
    snapshot: Snapshot<'a>,
    history: History,
    state: LocalState,
    /// The changes that had been made outside the curator, now committed.
    pub outside: Vec<Note>,
    _lock: File,
}

/// Observes a library, lets `decide` make a plan, and carries it out.
pub fn transact(
    context: &Context,
    library: &Library,
    decide: impl FnOnce(&Snapshot) -> Result<Plan>,
) -> Result<Applied> {
    let transaction = Transaction::begin(context, library)?;
    let plan = decide(transaction.snapshot())?;
    Ok(transaction.commit(plan)?.1)
}

impl<'a> Transaction<'a> {
    /// Settles any plan that was cut short, and commits what has changed outside the curator.
    pub fn begin(context: &'a Context, library: &'a Library) -> Result<Self> {
        library::require_root(&library.root)?;
        let (store, lock) = lock_store(context, library)?;
        erase::finish(context, library, &store)?;
        let history = History::prepare(&store.history())?;
        recover(&Disk::new(library, &history), &store)?;

        let mut observation = Observation::of(context, library)?;
        observation.snapshot.require_readable_host()?;
        let outside = commit_outside_changes(&mut observation, &history)?;
        let (events, journal_read) = observation.take_events();
        Usage::create(&store.usage())?.record_collected(&events, journal_read)?;
        observation.cache.iter().try_for_each(|cache| store.save(cache))?;
        observation.mentions.iter().try_for_each(|cache| store.save(cache))?;
        observation.versions.iter().try_for_each(|cache| store.save(cache))?;

        let Observation { snapshot, .. } = observation;
        let mut observed = snapshot.state.clone();
        snapshot.note_coverage(&mut observed);
        snapshot.note_plugins(&mut observed);
        let mut transaction = Self { state: snapshot.state.clone(), snapshot, history, outside, _lock: lock };
        transaction.update_state(|state| {
            *state = observed;
            state.root = library.real_root().to_string_lossy().into_owned();
            state.given_root = library.root.to_string_lossy().into_owned();
            state.last_observed = Some(context.now);
        })?;
        Ok(transaction)
    }

    pub fn snapshot(&self) -> &Snapshot<'a> {
        &self.snapshot
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// Validates, applies and commits a plan, and updates the host. The transaction that it returns has
    /// the new snapshot.
    pub fn commit(mut self, plan: Plan) -> Result<(Self, Applied)> {
        let (authority, is_independent, undoes) = (plan.authority, plan.is_independent, plan.undoes.clone());
        let mut applied = validate(&self.snapshot, Some(&self.history), plan)?;
        // Taking the host's pin for our own copy is what makes the update clear it.
        let unpinned = applied.done.iter().filter(|step| step.note().action == Action::Unpin);
        self.update_state(|state| state.pins_copied.extend(unpinned.map(|step| step.key().clone())))?;

        if authority != Authority::Remote && applied.done.iter().any(router::needs_router) {
            let added = router::to_add(&self.snapshot)?;
            self.update_state(|state| state.added_router = state.added_router.take().or(added))?;
        }

        let disk = Disk::new(self.snapshot.library, &self.history);
        Execution { snapshot: &self.snapshot, disk, authority, is_independent }.run(&mut applied)?;
        if applied.failures().next().is_some() {
            applied.notes.clear();
            applied.settings.clear();
        }
        if let Err(error) = self.change_settings(&applied.settings, undoes) {
            applied.settings.clear();
            applied.errors.push(error);
        }
        self.snapshot = self.snapshot.after(&applied.done, self.state.clone());
        applied.errors.extend(self.update_host().err());
        self.history.pack_if_needed();
        Ok((self, applied))
    }

    /// Takes a past out of history, for good. The ids of the later commits change.
    pub fn erase(self, erasure: PendingErasure) -> Result<()> {
        let Snapshot { context, library, store, .. } = &self.snapshot;
        erase::prepare(&self.history, store, erasure)?;
        erase::finish(context, library, store)
    }

    pub fn update_state(&mut self, update: impl FnOnce(&mut LocalState)) -> Result<()> {
        let mut state = self.state.clone();
        update(&mut state);
        if state != self.state {
            self.snapshot.store.save(&state)?;
            self.state = state;
        }
        Ok(())
    }

    pub fn save_proposals(&self, file: &ProposalFile) -> Result<()> {
        let is_saved = self.snapshot.proposal_file().is_ok_and(|stored| stored == *file);
        if is_saved { Ok(()) } else { self.snapshot.store.save(file) }
    }

    /// Stores proposals, each in place of any of its kind about the same skill, and returns those that it
    /// stored. An open one that came from training gives way only to another that did.
    pub fn add_proposals(&self, mut proposals: Vec<Proposal>) -> Result<Vec<Proposal>> {
        let topic =
            |it: &Proposal| (it.change.kind().to_owned(), it.subjects.first().map(|first| first.key.clone()));
        let mut file = self.snapshot.proposal_file()?;
        let trained = file.proposals.iter().filter(|old| old.is_trained && self.snapshot.is_open(old));
        let trained: HashSet<_> = trained.map(topic).collect();
        proposals.retain(|new| new.is_trained || !trained.contains(&topic(new)));
        let replaced: HashSet<_> = proposals.iter().map(topic).collect();
        file.proposals.retain(|old| !replaced.contains(&topic(old)));
        file.proposals.extend_from_slice(&proposals);
        self.save_proposals(&file).map(|()| proposals)
    }

    /// They are on record before they are made, so that `undo` can take back whatever part was made.
    fn change_settings(&self, changes: &[SettingChange], undoes: Option<String>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let (store, operation) = (&self.snapshot.store, self.snapshot.context.operation.clone());
        let mut log = store.load::<SettingsLog>()?.unwrap_or_default();
        log.entries.push(SettingsEntry { operation, undoes, changes: changes.to_vec() });
        store.save(&log)?;
        changes.iter().try_for_each(settings::apply)
    }

    fn update_host(&mut self) -> Result<()> {
        for reader in self.snapshot.readers() {
            // `doctor` says so for as long as an archived skill is still loaded.
            let hidden = reader.agent.hide_archived(&self.snapshot.context.dirs);
            hidden.unwrap_or_else(|error| tracing::debug!("{error}"));
        }
        let (updates, pins) = host_updates(&self.snapshot);
        // Noted before a pin is set and forgotten after it is cleared, so that a crash in between
        // cannot make our copy look like the host's own.
        self.update_state(|state| state.pins_copied.extend(pins.iter().cloned()))?;
        let on_demand =
            self.snapshot.live().filter(|it| it.record.on_demand).map(|it| it.key.clone()).collect();
        router::update(&self.snapshot, &self.state, &on_demand)?;
        self.snapshot.host().update_host(&updates)?;
        let needs_router = router::is_needed(&self.snapshot);
        self.update_state(|state| {
            state.added_router.take_if(|_| !needs_router);
            (state.pins_copied, state.tiers_copied) = (pins, on_demand);
        })
    }
}

/// The store of a library that has moved behind a link is renamed to match, as its old place may get
/// another library.
fn lock_store(context: &Context, library: &Library) -> Result<(Store, File)> {
    let (found, usual) = (library.store(context), Store::usual(context, &library.root));
    if found.dir != usual.dir {
        let _lock = found.lock()?;
        if !usual.dir.exists() {
            library::relocate(&found.dir, &usual.dir)?;
        }
    }
    usual.lock().map(|lock| (usual, lock))
}
