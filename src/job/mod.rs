//! One run over one library: whether it acts, and its steps in order.

mod due;
mod report;
pub mod review;
pub mod timer;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::Note;
use crate::lifecycle::{self, Verdict};
use crate::sync::{self, Synced};
use crate::workspace::{Docket, Library, Proposal, Store, Workspace, Writer};
use crate::{duplicate, improve, route};
pub use due::next_due;
pub use report::chapter;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub dry_run: bool,
    /// Called by a timer.
    pub if_due: bool,
    /// Lifts the brakes.
    pub force: bool,
}

/// What kind of run it turned out to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Applied,
    DryRun,
    /// A preview, since nobody has asked for this library to be curated.
    Unnamed,
    /// The preview that the first scheduled run is.
    FirstScheduled,
    NotDue,
    Paused,
}

#[derive(Debug)]
pub struct Run {
    pub mode: Mode,
    /// Empty if the run was not due.
    pub verdicts: Vec<Verdict>,
    /// Changes made outside the curator that this run committed.
    pub outside: Vec<Note>,
    /// All that await the owner, and the ids of those that this run is the first to make.
    pub proposals: Vec<Proposal>,
    pub new_proposals: BTreeSet<String>,
    /// What could not be read or done.
    pub failures: Vec<Error>,
    pub warnings: Vec<Error>,
    pub report: Option<PathBuf>,
    pub syncs: Vec<Synced>,
    pub page: Option<PathBuf>,
    pub store: Store,
}

pub fn run(context: &Context, library: &Library, options: Options) -> Result<Run> {
    let _span = tracing::debug_span!("run", library = library.name).entered();
    if options.dry_run || !library.named {
        let workspace = Workspace::read(context, library)?;
        workspace.require_whole_view()?;
        let mode = match mode(&workspace, options) {
            Mode::Applied if options.dry_run => Mode::DryRun,
            Mode::Applied | Mode::FirstScheduled if !library.named => Mode::Unnamed,
            other => other,
        };
        let mut run = Run::previewing(&workspace, mode, options);
        if mode.decides() {
            run.propose(&workspace)?;
        }
        return Ok(run);
    }

    // First, so that use on another machine counts, and again afterwards if there is news to send.
    let before = scheduled_sync(context, library);
    let mut run = act(context, library, options)?;
    let after = if run.changes().next().is_some() && matches!(before, Some(Ok(_))) {
        scheduled_sync(context, library)
    } else {
        None
    };
    for synced in before.into_iter().chain(after) {
        run.failures
            .extend(synced.as_ref().map_or_else(|error| vec![error.clone()], |it| it.failures.clone()));
        run.syncs.extend(synced);
    }
    // Last, and without the lock, since it can take hours.
    if options.if_due
        && context.policy.improve.overnight > 0
        && matches!(run.mode, Mode::Applied | Mode::NotDue)
    {
        let trained = Workspace::glance(context, library).and_then(|it| improve::overnight::train(&it));
        let (proposals, failures) = trained.unwrap_or_else(|error| (Vec::new(), vec![error]));
        run.new_proposals.extend(proposals.iter().map(|it| it.id.clone()));
        run.proposals.extend(proposals);
        run.failures.extend(failures);
    }
    Ok(run)
}

/// It is an operation of its own, so that undoing a run does not take back what other machines did.
fn scheduled_sync(context: &Context, library: &Library) -> Option<Result<Synced>> {
    let store = Store::of(context, library);
    let is_on =
        context.policy.sync.scheduled && store.has_replica() && !store.ledger().is_ok_and(|it| it.paused);
    is_on.then(|| sync::sync(&context.for_another_operation()?, library, &sync::Options::default()))
}

fn act(context: &Context, library: &Library, options: Options) -> Result<Run> {
    let mut writer = Writer::open(context, library)?;
    let mode = mode(&writer, options);
    let mut run = Run::previewing(&writer, mode, options);
    run.outside = std::mem::take(&mut writer.outside);
    if mode == Mode::Applied {
        let failures;
        (run.verdicts, failures) = lifecycle::pass(&mut writer, options.force)?;
        run.failures.extend(failures);
    } else {
        // With no steps of its own, this still tells the host about pins and outside changes.
        run.failures.extend(writer.apply(Vec::new())?.failures);
    }
    run.failures.extend(route::forget_queries(context, library).err());
    if mode.decides() {
        let proposed = run.propose(&writer).and_then(|docket| writer.save_docket(&docket));
        run.failures.extend(proposed.err());
        run.report = report::write(&writer, &run).map_err(|error| run.failures.push(error)).ok();
        run.page = report::refresh_page(&writer).map_err(|error| run.failures.push(error)).ok();
    }
    writer.update_ledger(|ledger| {
        ledger.last_run = mode.decides().then_some(context.now).or(ledger.last_run);
        ledger.last_scheduled = options.if_due.then_some(context.now).or(ledger.last_scheduled);
        ledger.previewed |= mode == Mode::FirstScheduled;
    })?;
    Ok(run)
}

fn mode(workspace: &Workspace, options: Options) -> Mode {
    let (context, ledger) = (workspace.context, &workspace.ledger);
    if !options.if_due {
        Mode::Applied
    } else if ledger.paused {
        Mode::Paused
    } else if !ledger.previewed {
        Mode::FirstScheduled
    } else if due::is_due(&context.policy.lifecycle.cadence(), ledger.last_run, context.now) {
        Mode::Applied
    } else {
        Mode::NotDue
    }
}

impl Mode {
    pub fn decides(self) -> bool {
        !matches!(self, Self::NotDue | Self::Paused)
    }
}

impl Run {
    fn previewing(workspace: &Workspace, mode: Mode, options: Options) -> Self {
        Self {
            mode,
            verdicts: if mode.decides() { lifecycle::plan(workspace, options.force) } else { Vec::new() },
            outside: Vec::new(),
            proposals: Vec::new(),
            new_proposals: BTreeSet::new(),
            failures: workspace.faults().cloned().collect(),
            warnings: if mode.decides() { workspace.warnings() } else { Vec::new() },
            report: None,
            syncs: Vec::new(),
            page: None,
            store: workspace.store.clone(),
        }
    }

    fn propose(&mut self, workspace: &Workspace) -> Result<Docket> {
        let archiving = self.changes().filter(|(_, change)| *change == lifecycle::Change::Archive);
        let docket = duplicate::examine(workspace, &archiving.map(|(verdict, _)| &verdict.key).collect())?;
        self.proposals = review::pending(workspace, docket.clone())?;
        let announced: BTreeSet<_> = self.proposals.iter().map(|it| it.id.clone()).collect();
        self.new_proposals = &announced - &docket.announced;
        Ok(Docket { announced, ..docket })
    }

    pub fn changes(&self) -> impl Iterator<Item = (&Verdict, lifecycle::Change)> {
        self.verdicts.iter().filter_map(|verdict| Some((verdict, verdict.change?)))
    }

    pub fn held(&self) -> impl Iterator<Item = (&Verdict, lifecycle::Hold)> {
        self.verdicts.iter().filter_map(|verdict| Some((verdict, verdict.hold?)))
    }
}
