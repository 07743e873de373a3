//! Exchanging skills with other machines through a git remote.
//!
//! ```text
//! fetch -> merge each skill -> replay its commits on the shared branch -> push -> write here
//! ```
//!
//! Nothing is written here until the push has gone through.

mod landing;
mod outcome;
mod pairing;
mod plan;
mod reconcile;
mod records;
mod scope;
pub mod share;
mod totals;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::history::{Failure, History, Id, Key, Remote, Version};
use crate::usage::Usage;
use crate::workspace::{Flight, Library, Link, Proposed, Replica, Store, Workspace, Writer, store_files};
use landing::Landing;
pub use outcome::{Movement, Standing, Synced};
use pairing::Pairing;
use plan::{Arrival, Plan, Planner};

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Options {
    /// In place of the one that is remembered.
    pub remote: Option<String>,
    pub dry_run: bool,
    /// Sends even a mass deletion.
    pub force: bool,
    /// Whether a person is there to type a password.
    pub attended: bool,
}

pub fn sync(context: &Context, library: &Library, options: &Options) -> Result<Synced> {
    if options.dry_run {
        return preview(&Workspace::read(context, library)?, options);
    }
    let mut writer = Writer::open(context, library)?;
    let (stored, remote) = replica(&writer, options)?;
    let mut number = 0;
    let (replica, plan) = loop {
        number += 1;
        match exchange(&writer, &remote, stored.clone(), options.force)? {
            Ok(pushed) => break pushed,
            Err(failure) if !failure.is_worth_retrying || number == ATTEMPTS => return Err(failure.error),
            Err(failure) => tracing::debug!("trying again: {}", failure.error),
        }
        std::thread::sleep(FIRST_PAUSE.mul_f64(f64::from(number) * (0.5 + fastrand::f64())));
    };
    Ok(Synced { remote: remote.shown(), ..land(&mut writer, replica, plan)? })
}

fn preview(workspace: &Workspace, options: &Options) -> Result<Synced> {
    workspace.require_whole_view()?;
    let ((mut replica, remote), dir) =
        (replica(workspace, options)?, tempfile::tempdir().at(&std::env::temp_dir())?);
    let history = History::scratch(dir.path(), workspace.history())?;
    let uncommitted =
        workspace.skills.iter().filter(|skill| !skill.unreadable && !history.has(skill.content));
    history.append(|batch| {
        uncommitted.into_iter().try_for_each(|it| store_files(batch, &workspace.files(it)?).map(drop))
    })?;
    let fetched = remote.fetch(&history).map_err(|failure| failure.error)?;
    let Plan { arrivals, mut synced, .. } = plan(workspace, &history, &mut replica, fetched, options.force)?;
    Landing::new(workspace, &history).steps(arrivals.iter(), &mut synced);
    Ok(Synced { remote: remote.shown(), ..synced })
}

/// What is remembered of the remote that is to be used.
fn replica(workspace: &Workspace, options: &Options) -> Result<(Replica, Remote)> {
    let mut replica = workspace.store.replica()?.unwrap_or_default();
    replica.remote = options.remote.clone().unwrap_or(replica.remote);
    if replica.remote.is_empty() {
        let command = workspace.library.command(&["sync", "--remote", "URL"]);
        return Err(Error::new(format!("{} has no remote yet", workspace.library.name))
            .with_hint(format!("run `{command}`")));
    }
    if replica.machine.is_empty() {
        // A first sync that was killed may have pushed under the name in its flight.
        let flown = workspace.store.flight()?.map(|flight| flight.machine);
        replica.machine = flown.unwrap_or_else(|| format!("{:016x}", fastrand::u64(..)));
    }
    let patience = workspace.context.policy.sync.timeout.0.to_std().ok().filter(|_| !options.attended);
    let remote = Remote { url: replica.remote.clone(), patience };
    Ok((replica, remote))
}

/// The outer error is this machine's, and the inner the remote's.
fn exchange(
    writer: &Writer,
    remote: &Remote,
    mut replica: Replica,
    force: bool,
) -> Result<Result<(Replica, Plan), Failure>> {
    let history = writer.prepared_history();
    let fetched = match remote.fetch(history) {
        Ok(fetched) => fetched,
        Err(failure) => return Ok(Err(failure)),
    };
    let plan = plan(writer, history, &mut replica, fetched, force)?;
    let Some(tip) = plan.tip.filter(|tip| Some(*tip) != fetched) else { return Ok(Ok((replica, plan))) };
    // Of those that have not arrived, the last may still be on its way.
    let mut pushes = pushes(&writer.store, &replica)?;
    let last = pushes.pop().filter(|(earlier, _)| *earlier != tip);
    pushes.retain(|(earlier, _)| history.leads_to(*earlier, fetched));
    pushes.extend(last.into_iter().chain([(tip, plan.links.clone())]));
    writer.store.save_flight(&Flight { machine: replica.machine.clone(), after: replica.tip, pushes })?;
    Ok(remote.push(history, tip).map(|()| (replica, plan)))
}

fn plan(
    workspace: &Workspace,
    history: &History,
    replica: &mut Replica,
    fetched: Option<Id>,
    force: bool,
) -> Result<Plan> {
    history.check_format(fetched, "the remote".as_ref())?;
    let pushes = pushes(&workspace.store, replica)?.into_iter();
    replica.links.extend(pushes.filter(|(tip, _)| history.leads_to(*tip, fetched)).flat_map(|it| it.1));
    let has_lost_history = replica.tip.is_some_and(|tip| !history.leads_to(tip, fetched));
    if has_lost_history {
        replica.links.clear();
    }
    let mut plan = Planner { workspace, history, replica, fetched, force }.plan()?;
    let note =
        "the remote lacks what was last synced, so this machine joined it anew and sent its skills again";
    plan.synced.notes.extend(has_lost_history.then(|| note.to_owned()));
    Ok(plan)
}

/// Those that were begun since the last sync that finished.
fn pushes(store: &Store, replica: &Replica) -> Result<Vec<(Id, BTreeMap<Key, Link>)>> {
    Ok(store.flight()?.filter(|it| it.after == replica.tip).map(|it| it.pushes).unwrap_or_default())
}

fn land(writer: &mut Writer, mut replica: Replica, plan: Plan) -> Result<Synced> {
    let Plan { tip, links, mut settled, held, arrivals, totals, mut synced } = plan;
    tip.map_or(Ok(()), |tip| writer.prepared_history().keep_shared(tip))?;
    replica.links.extend(links);
    let (mut landed, mut waiting) = (HashMap::new(), Vec::from_iter(&arrivals));
    while !waiting.is_empty() {
        let batch;
        (batch, waiting) = landing::first_and_later(writer, waiting);
        let steps = Landing::new(writer, writer.prepared_history()).steps(batch.into_iter(), &mut synced);
        let applied = writer.apply_each(steps)?;
        synced.failures.extend(applied.failures);
        landed.extend(applied.done.into_iter().map(|step| (step.note.key, step.after)));
    }
    if !landed.is_empty() {
        link_landed(writer, &mut replica, arrivals.iter().filter(|it| landed.contains_key(&it.key)), &landed);
        settled.extend(landed.into_keys());
    }
    let head = writer.prepared_history().head()?;
    settled.iter().for_each(|key| replica.links.get_mut(key).into_iter().for_each(|link| link.sent = head));
    if !totals.incoming.is_empty() {
        Usage::create(&writer.store.usage())?.replace(&totals.incoming)?;
    }
    let mut docket = writer.docket()?;
    docket.proposals.retain(|proposal| !matches!(proposal.change, Proposed::Conflict { .. }));
    docket.proposals.extend(synced.conflicts.iter().cloned());
    writer.save_docket(&docket)?;
    writer.store.save_replica(&Replica {
        tip,
        synced_at: Some(writer.context.now),
        behind: synced.refused.clone(),
        held,
        ..replica
    })?;
    writer.store.forget_flight();
    // A sync that only sends takes no steps, so nothing else would pack what it added.
    writer.prepared_history().pack_if_needed();
    Ok(synced)
}

fn link_landed<'a>(
    workspace: &Workspace,
    replica: &mut Replica,
    arrivals: impl Iterator<Item = &'a Arrival> + Clone,
    landed: &HashMap<Key, Version>,
) {
    for Arrival { key, remote_key, shared, .. } in arrivals.clone() {
        replica.links.insert(
            key.clone(),
            Link { remote_key: remote_key.clone(), base: shared.clone(), local: None, sent: None },
        );
    }
    let pairing = Pairing::new(workspace, &replica.links, &BTreeMap::new(), &HashSet::new());
    for key in arrivals.map(|arrival| &arrival.key) {
        let local = pairing.export(&landed[key]);
        replica
            .links
            .get_mut(key)
            .into_iter()
            .for_each(|link| link.local = Some(local.clone()).filter(|it| *it != link.base));
    }
}
