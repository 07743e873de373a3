//! One run over the machine: which libraries it acts on, and its steps in order.

use std::collections::BTreeMap;
use std::time::Instant;

use super::outcome::{Mode, Run};
use super::{due, report};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::improve::{self, Model};
use crate::lifecycle::{self, Change};
use crate::model::{Proposal, Proposed};
use crate::observe::{self, Library, Machine, Snapshot};
use crate::store::{Notices, ProposalFile, SyncState, hide_stored_secrets};
use crate::sync::{self, Synced};
use crate::tidy::{self, Facts};
use crate::txn::Transaction;
use crate::{duplicate, route};

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub dry_run: bool,
    /// Called by a timer.
    pub if_due: bool,
    /// Lifts the safety limits.
    pub force: bool,
}

/// Of several libraries, one that cannot be run is left out, with its error.
pub fn run(context: &Context, libraries: &[Library], options: Options) -> Result<(Vec<Run>, Vec<Error>)> {
    let (mut runs, failures) = if options.dry_run || libraries.iter().all(|library| !library.named) {
        let machine = Machine::read(context, libraries)?;
        let mut runs = Vec::new();
        let mut failures = machine.failures.clone();
        for snapshot in &machine.snapshots {
            match Run::decide(context, snapshot, options) {
                Ok(mut run) => {
                    run.look_ahead(context, snapshot);
                    runs.push((snapshot.number, run));
                }
                Err(error) => failures.push(error),
            }
        }
        propose(context, &machine, &mut runs)?;
        (runs.into_iter().map(|(_, run)| run).collect(), failures)
    } else {
        act_and_sync(context, libraries, options)?
    };
    if let ([_], Some(failure)) = (libraries, failures.first()) {
        return Err(failure.clone());
    }
    if options.if_due && !options.dry_run {
        train_overnight(context, &mut runs);
    }
    Ok((runs, failures))
}

fn act_and_sync(
    context: &Context,
    libraries: &[Library],
    options: Options,
) -> Result<(Vec<Run>, Vec<Error>)> {
    // First, so that use on another machine counts, and again afterwards if there is news to send.
    let before: Vec<_> =
        libraries.iter().filter_map(|library| Some((library, scheduled_sync(context, library)?))).collect();
    let (mut runs, failures) = act(context, libraries, options)?;
    for (library, first) in before {
        let Some(run) = runs.iter_mut().find(|run| run.library.root == library.root) else { continue };
        let has_news = first.is_ok() && run.changes().next().is_some();
        let second = if has_news { scheduled_sync(context, library) } else { None };
        for synced in [first].into_iter().chain(second) {
            match synced {
                Ok(synced) => {
                    run.failures.extend(synced.failures.clone());
                    run.syncs.push(synced);
                }
                Err(error) => run.failures.push(error),
            }
        }
    }
    Ok((runs, failures))
}

/// Comes after every library has had its run, and holds no lock, since it can take long.
fn train_overnight(context: &Context, runs: &mut [Run]) {
    let policy = &context.policy.improve;
    let deadline = Instant::now() + policy.overnight_time.0.to_std().unwrap_or_default();
    let model = Model::of(context, policy).map(|model| model.until(deadline));
    for run in runs {
        if policy.overnight == 0 || !run.library.named || !matches!(run.mode, Mode::Applied | Mode::NotDue) {
            continue;
        }
        let trained = Snapshot::read_without_logs(context, &run.library)
            .and_then(|snapshot| improve::overnight::train(context, &snapshot, model.as_ref(), deadline));
        let (proposals, failures) = trained.unwrap_or_else(|error| (Vec::new(), vec![error]));
        run.proposals.extend(proposals);
        run.failures.extend(failures);
    }
}

/// It is an operation of its own, so that undoing a run does not take back what other machines did.
fn scheduled_sync(context: &Context, library: &Library) -> Option<Result<Synced>> {
    let store = library.store(context);
    let is_on = library.named
        && context.policy.sync.scheduled
        && store.has::<SyncState>()
        && !store.state().is_ok_and(|state| state.paused);
    is_on.then(|| sync::sync(&context.for_another_operation()?, library, &sync::Options::default()))
}

fn act(context: &Context, libraries: &[Library], options: Options) -> Result<(Vec<Run>, Vec<Error>)> {
    let mut transaction = Transaction::look(context, libraries)?;
    let mut failures = transaction.machine().failures.clone();
    let mut runs = Vec::new();
    for library in 0..transaction.machine().snapshots.len() {
        match move_skills(context, &mut transaction, library, options) {
            Ok(run) => runs.push((library, run)),
            Err(error) => failures.push(error),
        }
    }
    let proposals = propose(context, transaction.machine(), &mut runs).unwrap_or_else(|error| {
        runs.iter_mut().take(1).for_each(|(_, run)| run.failures.push(error.clone()));
        Vec::new()
    });
    let mut pages = report::Pages::new(context, transaction.machine(), proposals);
    for (library, run) in runs.iter_mut().filter(|(_, run)| run.library.named && run.mode.decides()) {
        let snapshot = &transaction.machine().snapshots[*library];
        run.failures.extend(hide_stored_secrets(&snapshot.store).err());
        run.failures.extend(transaction.save_proposals(*library, &to_store(snapshot, run)).err());
        run.report = report::write(context, snapshot, run).map_err(|error| run.failures.push(error)).ok();
        run.page = pages.refresh(snapshot, run).map_err(|error| run.failures.push(error)).ok();
    }
    for (library, run) in runs.iter().filter(|(_, run)| run.library.named) {
        transaction.update_state(*library, |state| {
            if run.mode.decides() {
                state.last_run = Some(context.now);
            }
            if options.if_due {
                state.last_scheduled = Some(context.now);
            }
            state.previewed |= run.mode == Mode::FirstScheduled;
        })?;
    }
    Ok((runs.into_iter().map(|(_, run)| run).collect(), failures))
}

/// The steps of a run do not depend on each other, so a fault in one library does not stop the next.
fn move_skills(
    context: &Context,
    transaction: &mut Transaction,
    library: usize,
    options: Options,
) -> Result<Run> {
    if !transaction.machine().snapshots[library].library.named {
        return Run::decide(context, &transaction.machine().snapshots[library], options);
    }
    let outside = transaction.open(library)?;
    let snapshot = &transaction.machine().snapshots[library];
    let mut run = Run { outside, ..Run::decide(context, snapshot, options)? };
    // Even an empty plan updates the host about pins and outside changes.
    let verdicts = if run.mode == Mode::Applied { &run.verdicts[..] } else { &[] };
    let applied = transaction.commit(lifecycle::plan(snapshot, &context.policy.lifecycle, verdicts))?;
    if run.mode == Mode::Applied {
        run.verdicts = lifecycle::outcomes(run.verdicts, &applied);
    }
    run.failures
        .extend(applied.failures().cloned().chain(route::forget_queries(context, &run.library).err()));

    let snapshot = &transaction.machine().snapshots[library];
    for skill in
        applied.done.iter().filter(|step| step.retires()).filter_map(|step| snapshot.skill(step.key()))
    {
        run.restore_commands.insert(skill.key.clone(), snapshot.restore_command(skill));
    }
    let policy = &context.policy.lifecycle;
    if options.if_due
        && run.mode.decides()
        && let Some(next) = due::next_run(&policy.cadence(), context.now)
    {
        let announce = |notices: &mut Notices| {
            *notices = lifecycle::announce(snapshot, policy, notices, next, options.force)
        };
        run.failures.extend(transaction.update_notices(library, announce).err());
    }
    run.look_ahead(context, snapshot);
    Ok(run)
}

/// Gives each run, by the number of its library, the proposals that can be accepted there. Returns all of them.
fn propose(context: &Context, machine: &Machine, runs: &mut [(usize, Run)]) -> Result<Vec<Proposal>> {
    if runs.iter().all(|(_, run)| !run.mode.decides()) {
        return Ok(Vec::new());
    }
    let mut facts = Facts::read(context, machine, duplicate::find(context, machine)?)?;
    for (library, run) in runs.iter() {
        let archived = run.changes().filter(|(_, change)| *change == Change::Archive);
        let skills = archived.filter_map(|(verdict, _)| machine.snapshots[*library].skill(&verdict.key));
        facts.leaving.extend(skills.filter(|skill| skill.is_live()).map(|skill| skill.id));
    }
    let proposals = tidy::decide(machine, &facts, &context.policy.lifecycle);
    for (library, run) in runs.iter_mut().filter(|(_, run)| run.mode.decides()) {
        let own = proposals.iter().filter(|proposal| proposal.library == *library && !proposal.is_advice());
        run.proposals = own.cloned().collect();
    }
    Ok(proposals)
}

/// The merges are stored so that the ids which this run printed can be accepted, even if another keeper is
/// the better one by then.
fn to_store(snapshot: &Snapshot, run: &Run) -> ProposalFile {
    let others = snapshot.proposals.proposals.iter().filter(|proposal| proposal.change != Proposed::Merge);
    let merges = run.proposals.iter().filter(|proposal| proposal.change == Proposed::Merge);
    ProposalFile { proposals: others.chain(merges).cloned().collect() }
}

fn mode(context: &Context, snapshot: &Snapshot, options: Options) -> Mode {
    let state = &snapshot.state;
    let is_due = due::is_due(&context.policy.lifecycle.cadence(), state.last_run, context.now);
    let mode = if !options.if_due {
        Mode::Applied
    } else if state.paused {
        Mode::Paused
    } else if !state.previewed {
        Mode::FirstScheduled
    } else if is_due {
        Mode::Applied
    } else {
        Mode::NotDue
    };
    match mode {
        Mode::Applied if options.dry_run => Mode::DryRun,
        Mode::Applied | Mode::FirstScheduled if !snapshot.library.named => Mode::Unnamed,
        other => other,
    }
}

impl Run {
    fn decide(context: &Context, snapshot: &Snapshot, options: Options) -> Result<Self> {
        snapshot.faults.require_undamaged()?;
        let mut run = Self {
            library: snapshot.library.clone(),
            mode: mode(context, snapshot, options),
            verdicts: Vec::new(),
            outside: Vec::new(),
            proposals: Vec::new(),
            upcoming: Vec::new(),
            restore_commands: BTreeMap::new(),
            failures: snapshot.faults.serious().cloned().collect(),
            warnings: Vec::new(),
            report: None,
            syncs: Vec::new(),
            page: None,
            store: snapshot.store.clone(),
        };
        if run.mode.decides() {
            run.verdicts = lifecycle::verdicts(snapshot, &context.policy.lifecycle, options.force);
            run.warnings = observe::warnings(context, snapshot);
        }
        if options.if_due && matches!(run.mode, Mode::Applied | Mode::DryRun) {
            let notices = Notices::read(&snapshot.store);
            lifecycle::require_notices(&mut run.verdicts, snapshot, &context.policy.lifecycle, &notices);
        }
        Ok(run)
    }

    fn look_ahead(&mut self, context: &Context, snapshot: &Snapshot) {
        self.upcoming =
            lifecycle::upcoming(snapshot, &context.policy.lifecycle, &Notices::read(&snapshot.store));
    }
}
