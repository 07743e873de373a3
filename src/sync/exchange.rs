//! One sync: fetching and pushing until it goes through, and then taking what arrived.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::incoming::{self, IncomingPlanner};
use super::outcome::{Arrival, Synced};
use super::pairing::{self, Pairing};
use super::plan::{Planner, SyncPlan};
use super::secrets;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Id, Key, Proposed, Version};
use crate::observe::{self, Library, Snapshot};
use crate::store::{Failure, History, Link, PendingPushes, Remote, Store, SyncState};
use crate::txn::{self, Transaction};

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Options {
    /// In place of the one that is remembered.
    pub remote: Option<String>,
    pub dry_run: bool,
    /// Sends even a mass deletion.
    pub force: bool,
    /// Makes a first push even to a repository that holds other work.
    pub accepts_other_work: bool,
    /// Whether a person is there to type a password.
    pub attended: bool,
}

pub fn sync(context: &Context, library: &Library, options: &Options) -> Result<Synced> {
    if options.dry_run {
        return preview(context, &Snapshot::read(context, library)?, options);
    }
    let transaction = Transaction::begin(context, library)?;
    if !secrets::erase_afterwards(&transaction)? {
        return sync_in(context, transaction, options);
    }
    let synced = sync_in(context, transaction, options);
    let is_on_remote = Transaction::begin(context, library)?.history().remote_has_forgotten()?;
    let mut synced = synced?;
    if is_on_remote {
        let how = secrets::how_to_clean(&synced.remote);
        synced.notes.push(format!("the remote still has what was forgotten here; {how}"));
    }
    Ok(synced)
}

/// How an attempt that reached the remote ended.
enum Exchanged {
    Agreed(SyncState, SyncPlan),
    /// With the remote's other branches and tags. Nothing was pushed.
    NeedsConsent(Vec<String>, SyncPlan),
}

fn sync_in(context: &Context, transaction: Transaction, options: &Options) -> Result<Synced> {
    transaction.snapshot().faults.require_undamaged()?;
    let (stored, remote) = remembered(context, transaction.snapshot(), options)?;
    let mut number = 0;
    let exchanged = loop {
        number += 1;
        match exchange(context, &transaction, &remote, stored.clone(), options)? {
            Ok(exchanged) => break exchanged,
            Err(failure) if !failure.is_worth_retrying || number == ATTEMPTS => return Err(failure.error),
            Err(failure) => tracing::debug!("trying again: {}", failure.error),
        }
        std::thread::sleep(FIRST_PAUSE.mul_f64(f64::from(number) * (0.5 + fastrand::f64())));
    };
    let mut synced = match exchanged {
        Exchanged::Agreed(sync_state, plan) => take_arrivals(context, transaction, sync_state, plan)?,
        Exchanged::NeedsConsent(other_work, plan) => {
            Synced { other_work, ..foresee(context, transaction.snapshot(), transaction.history(), plan)? }
        }
    };
    if remote.without_password() != remote.url {
        let note =
            "the password in the remote's URL is not remembered; use a credential helper or an SSH key";
        synced.notes.push(note.to_owned());
    }
    Ok(Synced { remote: remote.shown(), ..synced })
}

fn preview(context: &Context, snapshot: &Snapshot, options: &Options) -> Result<Synced> {
    snapshot.faults.require_undamaged()?;
    let (mut sync_state, remote) = remembered(context, snapshot, options)?;
    let dir = files::private_temporary_dir()?;
    let history = History::scratch(dir.path(), observe::history(snapshot)?.as_ref())?;
    let uncommitted = snapshot.skills.iter().filter(|skill| !skill.unreadable && !history.has(skill.content));
    history.append(|batch| {
        uncommitted
            .into_iter()
            .try_for_each(|skill| batch.store_files(&observe::files(snapshot, skill)?).map(drop))
    })?;
    let fetched = remote.fetch(&history).map_err(|failure| failure.error)?;
    let plan = plan(context, snapshot, &history, &mut sync_state, fetched, options.force)?;
    let mut other_work = Vec::new();
    if plan.tip != fetched && needs_consent(snapshot, &sync_state, options)? {
        other_work = remote.other_work(&history).map_err(|failure| failure.error)?;
    }
    Ok(Synced { remote: remote.shown(), other_work, ..foresee(context, snapshot, &history, plan)? })
}

/// What a plan would send and bring.
fn foresee(context: &Context, snapshot: &Snapshot, history: &History, plan: SyncPlan) -> Result<Synced> {
    let SyncPlan { arrivals, mut synced, .. } = plan;
    let (plan, report) = IncomingPlanner::new(snapshot, history).plan(arrivals.iter());
    report.add_to(&mut synced, &txn::validate_in(context, snapshot, history, &plan)?);
    Ok(synced)
}

/// Whether other work on the remote stops a push. It does not once the library has synced with that remote.
fn needs_consent(snapshot: &Snapshot, sync_state: &SyncState, options: &Options) -> Result<bool> {
    let last = snapshot.store.load::<SyncState>()?.unwrap_or_default();
    let last = Remote { url: last.remote, timeout: None };
    Ok(!options.accepts_other_work && last.without_password() != sync_state.remote)
}

/// What is remembered of the remote that is to be used.
fn remembered(context: &Context, snapshot: &Snapshot, options: &Options) -> Result<(SyncState, Remote)> {
    let mut sync_state = snapshot.store.load::<SyncState>()?.unwrap_or_default();
    sync_state.remote = options.remote.clone().unwrap_or(sync_state.remote);
    if sync_state.remote.is_empty() {
        let command = snapshot.library.command(&["sync", "--remote", "URL"]);
        return Err(Error::new(format!("{} has no remote yet", snapshot.library.name))
            .with_hint(format!("run `{command}`")));
    }
    if sync_state.machine.is_empty() {
        // A first sync that was killed may have pushed under a name already.
        let used = snapshot.store.load::<PendingPushes>()?.map(|pending| pending.machine);
        sync_state.machine = used.unwrap_or_else(|| format!("{:016x}", fastrand::u64(..)));
    }
    let timeout = if options.attended { None } else { context.policy.sync.timeout.0.to_std().ok() };
    let remote = Remote { url: sync_state.remote, timeout };
    sync_state.remote = remote.without_password();
    Ok((sync_state, remote))
}

/// The outer error is this machine's, and the inner the remote's.
fn exchange(
    context: &Context,
    transaction: &Transaction,
    remote: &Remote,
    mut sync_state: SyncState,
    options: &Options,
) -> Result<Result<Exchanged, Failure>> {
    let snapshot = transaction.snapshot();
    let history = transaction.history();
    let fetched = match remote.fetch(history) {
        Ok(fetched) => fetched,
        Err(failure) => return Ok(Err(failure)),
    };
    let plan = plan(context, snapshot, history, &mut sync_state, fetched, options.force)?;
    let Some(tip) = plan.tip.filter(|tip| Some(*tip) != fetched) else {
        return Ok(Ok(Exchanged::Agreed(sync_state, plan)));
    };
    if needs_consent(snapshot, &sync_state, options)? {
        match remote.other_work(history) {
            Ok(other_work) if other_work.is_empty() => {}
            Ok(other_work) => return Ok(Ok(Exchanged::NeedsConsent(other_work, plan))),
            Err(failure) => return Ok(Err(failure)),
        }
    }
    // Of those that have not arrived, the last may still be on its way.
    let mut pushes = pushes(&snapshot.store, &sync_state)?;
    let last = pushes.pop().filter(|(earlier, _)| *earlier != tip);
    pushes.retain(|(earlier, _)| history.leads_to(*earlier, fetched));
    pushes.extend(last.into_iter().chain([(tip, plan.links.clone())]));
    transaction.save(&PendingPushes {
        machine: sync_state.machine.clone(),
        after: sync_state.tip,
        pushes,
    })?;
    Ok(remote.push(history, tip).map(|()| Exchanged::Agreed(sync_state, plan)))
}

fn plan(
    context: &Context,
    snapshot: &Snapshot,
    history: &History,
    sync_state: &mut SyncState,
    fetched: Option<Id>,
    force: bool,
) -> Result<SyncPlan> {
    history.require_shared_format(fetched)?;
    let pushes = pushes(&snapshot.store, sync_state)?.into_iter();
    sync_state
        .links
        .extend(pushes.filter(|(tip, _)| history.leads_to(*tip, fetched)).flat_map(|(_, links)| links));
    let has_lost_history = sync_state.tip.is_some_and(|tip| !history.leads_to(tip, fetched));
    if has_lost_history {
        sync_state.links.clear();
    }
    pairing::relink_replacements(snapshot, &mut sync_state.links);
    let mut plan = Planner { context, snapshot, history, sync_state, fetched, force }.plan()?;
    if has_lost_history {
        let note =
            "the remote lacks what was last synced, so this machine resynced and sent its skills again";
        plan.synced.notes.push(note.to_owned());
    }
    Ok(plan)
}

/// Those that were begun since the last sync that finished.
fn pushes(store: &Store, sync_state: &SyncState) -> Result<Vec<(Id, BTreeMap<Key, Link>)>> {
    Ok(store
        .load::<PendingPushes>()?
        .filter(|pending| pending.after == sync_state.tip)
        .map(|pending| pending.pushes)
        .unwrap_or_default())
}

fn take_arrivals(
    context: &Context,
    mut transaction: Transaction,
    mut sync_state: SyncState,
    plan: SyncPlan,
) -> Result<Synced> {
    let SyncPlan { tip, links, mut settled, held, ignored, arrivals, totals, mut synced } = plan;
    if let Some(tip) = tip {
        transaction.history().keep_shared(tip)?;
    }
    sync_state.links.extend(links);
    sync_state.ignored = ignored;

    let mut taken = HashMap::new();
    let mut waiting = Vec::from_iter(&arrivals);
    loop {
        let batch;
        (batch, waiting) = incoming::first_and_later(transaction.snapshot(), waiting);
        let (plan, report) =
            IncomingPlanner::new(transaction.snapshot(), transaction.history()).plan(batch.into_iter());
        let applied = transaction.commit(plan)?;
        report.add_to(&mut synced, &applied);
        taken.extend(applied.done.iter().map(|step| (step.key().clone(), step.after().clone())));
        if waiting.is_empty() {
            break;
        }
    }
    let snapshot = transaction.snapshot();
    if !taken.is_empty() {
        link_taken(
            context,
            snapshot,
            &mut sync_state,
            arrivals.iter().filter(|arrival| taken.contains_key(&arrival.key)),
            &taken,
        );
        settled.extend(taken.into_keys());
    }
    let head = transaction.history().head()?;
    for key in &settled {
        if let Some(link) = sync_state.links.get_mut(key) {
            link.sent = head;
        }
    }

    if !totals.incoming.is_empty() {
        transaction.replace_totals(&totals.incoming)?;
    }
    let mut stored = snapshot.proposals.clone();
    stored.proposals.retain(|proposal| !matches!(proposal.change, Proposed::Conflict { .. }));
    stored.proposals.extend(synced.conflicts.iter().cloned());
    transaction.save_proposals(0, &stored)?;
    transaction.save(&SyncState {
        tip,
        synced_at: Some(snapshot.now),
        behind: synced.refused.clone(),
        held,
        ..sync_state
    })?;
    transaction.remove::<PendingPushes>().map(|()| synced)
}

fn link_taken<'a>(
    context: &Context,
    snapshot: &Snapshot,
    sync_state: &mut SyncState,
    arrivals: impl Iterator<Item = &'a Arrival> + Clone,
    taken: &HashMap<Key, Version>,
) {
    for Arrival { key, remote_key, shared, .. } in arrivals.clone() {
        let diverged = sync_state.links.remove(key).map(|link| link.diverged).unwrap_or_default();
        sync_state.links.insert(
            key.clone(),
            Link { remote_key: remote_key.clone(), base: shared.clone(), local: None, sent: None, diverged },
        );
    }
    let pairing = Pairing::new(
        &context.policy,
        snapshot,
        &sync_state.links,
        &BTreeMap::new(),
        &HashSet::new(),
        &sync_state.ignored,
    );
    for key in arrivals.map(|arrival| &arrival.key) {
        let local = pairing.export(&taken[key]);
        if let Some(link) = sync_state.links.get_mut(key) {
            link.local = if local == link.base { None } else { Some(local) };
        }
    }
}
