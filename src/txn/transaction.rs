//! Holding the lock from the moment the machine is observed until its changes are committed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;

use super::apply::Execution;
use super::attach::settle_store;
use super::host_update::update_host;
use super::outside::{commit_outside_changes, save_logs, save_use};
use super::recover::recover;
use super::repair::{Repair, mend};
use super::validate::validate;
use super::{erase, router};
use crate::context::Context;
use crate::error::Result;
use crate::library::{self, Staging};
use crate::model::{Action, Applied, Authority, Key, Kind, Note, Plan, Proposal, Tally};
use crate::observe::{self, Library, Machine, Snapshot, Surroundings, Unsaved};
use crate::store::{
    History, LocalState, Notices, PendingErasure, PendingPart, ProposalFile, RecordCopy, Store, Stored,
    Stores, Usage,
};

/// While one exists, no other command writes to any library.
pub struct Transaction<'a> {
    context: &'a Context,
    machine: Machine,
    /// For each library.
    unsaved: Vec<Unsaved>,
    /// Those of the libraries that are open, which match their snapshots.
    histories: BTreeMap<usize, History>,
    /// The open libraries whose hosts have not been told of the latest changes.
    untold: BTreeSet<usize>,
    _lock: File,
}

/// Observes a library, lets `decide` make a plan, and carries it out.
pub fn transact(
    context: &Context,
    library: &Library,
    decide: impl FnOnce(&Snapshot) -> Result<Plan>,
) -> Result<Applied> {
    let mut transaction = Transaction::begin(context, library)?;
    let plan = decide(transaction.snapshot())?;
    transaction.commit(plan)
}

/// For the way back, which nothing may block: damaged stores are mended first. The plans that `decide` makes
/// for the libraries are carried out as one.
pub fn transact_despite_damage(
    context: &Context,
    libraries: &[Library],
    decide: impl Fn(&Snapshot) -> Result<Plan>,
) -> Result<Applied> {
    let attempt = || {
        let mut transaction = Transaction::look(context, libraries)?;
        transaction.machine.failures.first().cloned().map_or(Ok(()), Err)?;
        (0..libraries.len()).try_for_each(|library| transaction.open(library).map(drop))?;
        transaction.commit(Plan::of_all(transaction.machine.snapshots.iter().map(&decide))?)
    };
    match attempt() {
        Err(error) if error.is_damage() => {
            let lock = Store::lock_all(context)?;
            libraries.iter().try_for_each(|library| mend(context, library).map(drop))?;
            drop(lock);
            attempt()
        }
        other => other,
    }
}

/// Mends the stores, takes in what the library and its agents know, and lets skills be archived again.
pub fn repair(context: &Context, library: &Library) -> Result<Repair> {
    let lock = Store::lock_all(context)?;
    let store = settle_store(context, library)?;
    let earlier = store.state().map(|state| state.unconfirmed_repair).unwrap_or_default();
    let mut repair = mend(context, library)?;
    repair.mended.splice(0..0, earlier);
    if !repair.mended.is_empty() {
        store.save(&LocalState { unconfirmed_repair: Vec::new(), ..store.state()? })?;
        drop(lock);
        transact(context, library, |_| Ok(Plan::requested(Vec::new(), false)))?;
    }
    Ok(repair)
}

/// Finishes what a command that was cut short has left.
fn settle(context: &Context, library: &Library) -> Result<()> {
    library::require_root(&library.root)?;
    let store = settle_store(context, library)?;
    if store.has::<PendingErasure>() {
        require_sound(&store)?;
        erase::finish(context, library, &store)?;
    }
    recover(context, library, &store)
}

fn require_sound(store: &Store) -> Result<Stores> {
    let (stores, contents) = Stores::open(store.clone())?;
    contents.damage.into_iter().next().map_or(Ok(stores), |damage| Err(damage.error))
}

impl<'a> Transaction<'a> {
    /// Takes the lock and observes. Nothing is written to a library until it is opened.
    pub fn look(context: &'a Context, libraries: &[Library]) -> Result<Self> {
        if let [only] = libraries {
            library::require_root(&only.root)?;
        }
        let lock = Store::lock_all(context)?;
        let mut settled = Vec::new();
        let mut failures = Vec::new();
        for library in libraries {
            match settle(context, library) {
                Ok(()) => settled.push(library.clone()),
                Err(error) if libraries.len() == 1 => return Err(error),
                Err(error) => failures.push(error),
            }
        }
        let mut surroundings = Surroundings::read(context, &settled);
        let journal_damage = match save_logs(context, &std::mem::take(&mut surroundings.news)) {
            Err(error) if error.is_damage() => Some(error),
            other => other.map(|()| None)?,
        };
        let (mut machine, unsaved) = observe::look(context, &settled, &surroundings)?;
        machine.failures.extend(failures);
        for snapshot in &mut machine.snapshots {
            snapshot.faults.damage.extend(journal_damage.clone());
        }
        Ok(Self {
            context,
            machine,
            unsaved,
            histories: BTreeMap::new(),
            untold: BTreeSet::new(),
            _lock: lock,
        })
    }

    /// A transaction on one library, which is open.
    pub fn begin(context: &'a Context, library: &Library) -> Result<Self> {
        let mut transaction = Self::look(context, std::slice::from_ref(library))?;
        transaction.open(0).map(|_| transaction)
    }

    /// Stores all that was learnt about a library. Returns the changes that had been made outside the curator.
    pub fn open(&mut self, library: usize) -> Result<Vec<Note>> {
        if self.histories.contains_key(&library) {
            return Ok(Vec::new());
        }
        let snapshot = &mut self.machine.snapshots[library];
        // Before anything could be begun again in the place of a damaged store.
        if let Some(damage) = snapshot.faults.damage.iter().find(|error| error.is_damage()) {
            return Err(damage.clone());
        }
        snapshot.store.create()?;
        let history = History::prepare(&snapshot.store.history())?;
        let staging = Staging::new(&snapshot.library.root.join(snapshot.library.archive()));
        staging.clear().unwrap_or_else(|error| tracing::warn!("{error}"));
        let unsaved = &mut self.unsaved[library];
        let outside =
            commit_outside_changes(self.context, snapshot, std::mem::take(&mut unsaved.changes), &history)?;
        save_use(snapshot, unsaved, &history)?;
        self.histories.insert(library, history);
        self.untold.insert(library);
        Ok(outside)
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// That of the one library of `begin`.
    pub fn snapshot(&self) -> &Snapshot {
        &self.machine.snapshots[0]
    }

    pub fn history(&self) -> &History {
        &self.histories[&0]
    }

    /// Validates, applies and commits a plan, and updates the hosts. The machine is then as the plan left it.
    pub fn commit(&mut self, plan: Plan) -> Result<Applied> {
        let Plan { authority, is_independent, .. } = plan;
        for library in plan.libraries() {
            self.open(library)?;
        }
        let mut applied = validate(self.context, &self.machine, plan)?;
        let mut parts = BTreeMap::new();
        for library in applied.libraries() {
            self.note_intentions(library, &applied, authority)?;
            parts.insert(library, self.store_part(library, &applied, authority)?);
        }
        if !parts.is_empty() {
            self.execution(authority, is_independent).run(&parts, &mut applied)?;
        }
        if applied.failures().next().is_some() {
            applied.notes.clear();
        }
        observe::after(self.context, &mut self.machine, &applied.done);
        self.untold.extend(parts.keys());
        for library in std::mem::take(&mut self.untold) {
            let snapshot = &mut self.machine.snapshots[library];
            let history = &self.histories[&library];
            snapshot.head = history.head()?;
            let copied_head = &mut self.unsaved[library].copied_head;
            match RecordCopy::update(&snapshot.store.record_copy(), history, copied_head.take()) {
                Ok(()) => *copied_head = snapshot.head,
                Err(error) => applied.errors.push(error),
            }
            applied.warnings.extend(snapshot.faults.damage.iter().cloned());
            match update_host(self.context, snapshot) {
                // The next command makes up for it, once the file is fixed.
                Err(error) if !applied.warnings.is_empty() => tracing::debug!("{error}"),
                other => applied.errors.extend(other.err()),
            }
            history.pack_if_needed();
        }
        Ok(applied)
    }

    /// What has to be on record before the steps are taken, for the host to be updated rightly after a crash.
    fn note_intentions(&mut self, library: usize, applied: &Applied, authority: Authority) -> Result<()> {
        let mut steps = applied.done.iter().filter(|step| step.library() == library);
        // Taking the host's pin for our own copy is what makes the update clear it.
        let unpinned = steps.clone().filter(|step| step.note().action == Action::Unpin);
        self.update_state(library, |state| {
            state.pins_copied.extend(unpinned.map(|step| step.key().clone()))
        })?;
        // A pin withdraws a notice, even if it is taken off again before the next run.
        let pinned = steps.clone().filter(|step| step.after().record.pinned);
        self.update_notices(library, |notices| {
            for step in pinned {
                notices.skills.remove(step.key());
            }
        })?;
        if authority != Authority::Remote && steps.any(router::needs_router) {
            let added = router::to_add(self.context, &self.machine.snapshots[library])?;
            self.update_state(library, |state| state.added_router = state.added_router.take().or(added))?;
        }
        Ok(())
    }

    /// A history that is damaged is mended from the files on disk, unless something would be lost.
    fn store_part(&mut self, library: usize, applied: &Applied, authority: Authority) -> Result<PendingPart> {
        let snapshot = &self.machine.snapshots[library];
        let mut steps = applied.done.iter().filter(|step| step.library() == library);
        if authority == Authority::Run && steps.any(|step| step.retires()) {
            require_sound(&snapshot.store)?.verify()?.into_iter().try_for_each(|damage| Err(damage.error))?;
        }
        let damage = match self.execution(authority, false).store(applied, library) {
            Err(error) if error.is_damage() => error,
            other => return other,
        };
        let repair = mend(self.context, &snapshot.library)?;
        if !repair.lost.is_empty() {
            return Err(damage);
        }
        tracing::warn!("mended from the files on disk: {}", repair.mended.join("; "));
        self.histories.insert(library, History::prepare(&snapshot.store.history())?);
        snapshot.store.save(&snapshot.state)?;
        self.execution(authority, false).store(applied, library)
    }

    fn execution(&self, authority: Authority, is_independent: bool) -> Execution<'_> {
        Execution {
            context: self.context,
            machine: &self.machine,
            histories: &self.histories,
            authority,
            is_independent,
        }
    }

    /// Takes a past out of history, for good. The ids of the later commits change.
    pub fn erase(self, erasure: PendingErasure) -> Result<()> {
        let Snapshot { library, store, .. } = self.snapshot();
        erase::prepare(self.history(), store, erasure)?;
        erase::finish(self.context, library, store)
    }

    pub fn update_state(&mut self, library: usize, update: impl FnOnce(&mut LocalState)) -> Result<()> {
        let snapshot = &mut self.machine.snapshots[library];
        snapshot.store.update_state(&mut snapshot.state, update)
    }

    pub fn update_notices(&self, library: usize, update: impl FnOnce(&mut Notices)) -> Result<()> {
        Notices::update(&self.machine.snapshots[library].store, update)
    }

    /// Stores a file of the one library of `begin`.
    pub fn save(&self, document: &impl Stored) -> Result<()> {
        self.snapshot().store.save(document)
    }

    pub fn remove<T: Stored>(&self) -> Result<()> {
        self.snapshot().store.remove::<T>()
    }

    /// Puts totals that were counted elsewhere in place of the same sources' earlier ones.
    pub fn replace_totals(&self, totals: &[(Key, String, Kind, Tally)]) -> Result<()> {
        Usage::create(&self.snapshot().store.usage())?.replace(totals)
    }

    pub fn save_proposals(&self, library: usize, file: &ProposalFile) -> Result<()> {
        self.machine.snapshots[library].store.save(file)
    }

    /// Stores proposals, each in place of any of its kind about the same skill, and returns those that it
    /// stored. An open one that came from training gives way only to another that did.
    pub fn add_proposals(&mut self, library: usize, mut proposals: Vec<Proposal>) -> Result<Vec<Proposal>> {
        self.open(library)?;
        let snapshot = &self.machine.snapshots[library];
        let topic = |proposal: &Proposal| {
            (proposal.change.kind(), proposal.subjects.first().map(|first| first.key.clone()))
        };
        let mut file = snapshot.proposals.clone();
        let trained = file.proposals.iter().filter(|old| old.is_trained && observe::is_open(snapshot, old));
        let trained: HashSet<_> = trained.map(topic).collect();
        proposals.retain(|new| new.is_trained || !trained.contains(&topic(new)));
        let replaced: HashSet<_> = proposals.iter().map(topic).collect();
        file.proposals.retain(|old| !replaced.contains(&topic(old)));
        file.proposals.extend_from_slice(&proposals);
        self.save_proposals(library, &file).map(|()| proposals)
    }
}
