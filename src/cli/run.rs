//! `curator run`

use std::collections::BTreeMap;
use std::io::IsTerminal;

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Map, Value};

use super::App;
use super::output::Text;
use crate::error::{Error, Result};
use crate::job::{self, Call, Mode, Options, Run};
use crate::lifecycle::{Change, Hold, Upcoming, Verdict};
use crate::model::Action;
use crate::news::{Item, wording};
use crate::observe::Library;
use crate::words::{count, shell_word, some_of};
use crate::{answers, time};

/// More held skills than this are counted, not listed.
const MOST_HELD_LISTED: usize = 20;
const MOST_PROPOSALS_LISTED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// For timers: always record use and edits, but act only when the policy says a run is due
    #[arg(long)]
    if_due: bool,
    /// Lift the safety limits that hold back a mass archiving; protected skills still stay
    #[arg(long)]
    force: bool,
}

#[derive(Default, Serialize)]
struct Answer<'a> {
    upcoming: Vec<Announced<'a>>,
    changes: Vec<Changed<'a>>,
    held: Vec<Held<'a>>,
    proposals: Vec<Value>,
    libraries: Vec<LibraryRun<'a>>,
    operation: &'a str,
    dry_run: bool,
    sync: Value,
}

#[derive(Serialize)]
struct Changed<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    action: Change,
    reason: String,
}

#[derive(Serialize)]
struct Held<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    reason: String,
    /// Whether `--force` would lift the hold.
    brake: bool,
}

#[derive(Serialize)]
struct LibraryRun<'a> {
    name: &'a str,
    mode: Mode,
    outside_changes: usize,
    report: Option<String>,
    html: Option<String>,
    warnings: &'a [Error],
}

#[derive(Serialize)]
pub struct Announced<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    on: NaiveDate,
}

impl<'a> Announced<'a> {
    pub fn of(library: &'a Library, skill: &'a Upcoming) -> Self {
        Self { library: &library.name, name: &skill.name, path: &skill.path, on: time::day(skill.on) }
    }
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let context = &app.context;
        let options = Options { dry_run: context.is_dry_run, if_due: self.if_due, force: self.force };
        let mut libraries = Vec::new();
        let mut attempt = || {
            context.policy_fault.clone().map_or(Ok(()), Err)?;
            libraries = app.libraries()?;
            job::run(context, &libraries, options)
        };
        let result = attempt();
        let is_aborted = result.is_err();
        let (runs, failures) = result.unwrap_or_else(|error| (Vec::new(), vec![error]));
        let mut news = Vec::new();
        if !options.dry_run {
            let names_one = app.selection.names_one();
            let call = Call {
                is_scheduled: self.if_due,
                names_one,
                libraries: &libraries,
                runs: &runs,
                failures: &failures,
            };
            let (untold, warnings) = job::tell(context, &call);
            warnings.iter().for_each(|warning| app.output.warn(warning));
            news = untold;
        }
        // Cron mails whatever is printed.
        let is_unattended = self.if_due && !options.dry_run && !std::io::stdout().is_terminal();
        failures
            .iter()
            .chain(runs.iter().flat_map(|run| &run.failures))
            .for_each(|failure| app.output.fail(failure));
        if !is_unattended || !news.is_empty() {
            runs.iter().flat_map(|run| &run.warnings).for_each(|warning| app.output.warn(warning));
        }
        let json = || if is_aborted { Value::Object(Map::new()) } else { to_json(&runs, &context.operation) };
        app.output.emit(json, |text| {
            // With no policy, a timer only previews, and has no other way to say so.
            let has_policy = libraries.iter().any(|library| library.configured);
            let is_mere_preview =
                |run: &Run| run.mode == Mode::Unnamed && !has_policy && run.changes().next().is_some();
            if is_unattended {
                text.block(&wording::letter(&news, &app.command(&["status"])));
                if !news.is_empty() && runs.iter().any(|run| run.mode == Mode::FirstScheduled) {
                    text.gap();
                    text.line("The first scheduled run only previews.");
                }
            }
            for run in &runs {
                let is_described = !is_unattended || is_mere_preview(run);
                if is_described {
                    describe(text, run);
                }
                for synced in &run.syncs {
                    let has_moved = !synced.outgoing.is_empty() || !synced.conflicts.is_empty();
                    if !synced.incoming.is_empty() || has_moved && is_described {
                        super::sync::describe(text, &run.library, synced, false);
                    }
                }
                if is_described {
                    advise(text, run, &context.operation);
                }
            }
        });
        Ok(())
    }
}

pub fn to_json(runs: &[Run], operation: &str) -> Value {
    let syncs = runs.iter().flat_map(|run| run.syncs.iter().map(|synced| (&run.library, synced)));
    let mut answer = Answer {
        operation,
        dry_run: runs.iter().all(|run| run.mode != Mode::Applied),
        sync: super::sync::to_json(syncs),
        ..Answer::default()
    };
    for run in runs {
        let library = run.library.name.as_str();
        for (verdict @ Verdict { name, path, .. }, action) in run.changes() {
            answer.changes.push(Changed { library, name, path, action, reason: verdict.reason.to_string() });
        }
        for (verdict @ Verdict { name, path, .. }, hold) in run.held() {
            answer.held.push(Held {
                library,
                name,
                path,
                reason: verdict.explanation(),
                brake: hold.is_safety_limit(),
            });
        }
        answer.upcoming.extend(run.upcoming.iter().map(|skill| Announced::of(&run.library, skill)));
        answer
            .proposals
            .extend(run.proposals.iter().map(|proposal| answers::proposal(&run.library, proposal)));
        answer.libraries.push(LibraryRun {
            name: library,
            mode: run.mode,
            outside_changes: run.outside.len(),
            report: run.report.as_ref().map(|file| file.display().to_string()),
            html: run.page.as_ref().map(|file| file.display().to_string()),
            warnings: &run.warnings,
        });
    }
    answers::as_json(answer)
}

pub fn describe(text: &mut Text, run: &Run) {
    let library = &run.library;
    let live = count(run.verdicts.iter().filter(|verdict| verdict.state.is_live()).count(), "live skill");
    let changes = count(run.changes().count(), "change");
    text.gap();
    text.line(match run.mode {
        Mode::Applied => format!("{}: {live}, {changes}", library.name),
        Mode::NotDue => format!("{}: no run is due; use and edits were recorded", library.name),
        Mode::Paused => format!("{}: paused; use and edits were recorded", library.name),
        _ => format!("{}: {live}, {changes} to make (a preview: nothing was moved)", library.name),
    });
    let adopted = run.outside.iter().filter(|note| note.action == Action::Adopt).count();
    if adopted > 0 {
        text.line(format!("Saved {} to a new history.", count(adopted, "skill")));
    } else if !run.outside.is_empty() {
        text.line(format!("Committed {} made outside the curator.", count(run.outside.len(), "change")));
    }
    let row = |what: String, verdict: &Verdict, why: String| vec![what, verdict.name.clone(), why];
    let mut changes: Vec<_> = run.changes().collect();
    changes.sort_by_key(|(_, change)| change.to_string());
    let is_long = changes.len() > MOST_HELD_LISTED && run.mode == Mode::Applied;
    let in_place: Vec<_> =
        changes.extract_if(.., |(_, change)| is_long && *change != Change::Archive).collect();
    for same in in_place.chunk_by(|(_, a), (_, b)| a == b) {
        let names: Vec<_> = same.iter().map(|(verdict, _)| &verdict.name).collect();
        text.paragraph(format!("{}: {}", same[0].1, some_of(&names, 8)));
    }
    let changes = changes
        .into_iter()
        .map(|(verdict, change)| row(change.to_string(), verdict, verdict.reason.to_string()));
    let kept: Vec<_> = run.held().filter(|(_, hold)| *hold == Hold::Exempt).collect();
    let kept_rows = kept
        .iter()
        .take(MOST_HELD_LISTED)
        .map(|(verdict, _)| row("kept".to_owned(), verdict, verdict.explanation()));
    text.gap();
    text.table(&[], changes.chain(kept_rows).chain(holds_by_cause(run)));
    if let Some(more @ 1..) = kept.len().checked_sub(MOST_HELD_LISTED) {
        text.line(format!("and {more} more that stay; `{}` says why", library.command(&["list"])));
    }
    text.gap();
    let proposals =
        run.proposals.iter().map(|proposal| vec![format!("proposal {}", proposal.id), proposal.line()]);
    let rest = format!("`{}` lists them", library.command(&["tidy"]));
    text.first_rows(&[], proposals.collect(), MOST_PROPOSALS_LISTED, &rest);
    text.gap();
}

/// A row for each cause, with what would lift it.
fn holds_by_cause(run: &Run) -> Vec<Vec<String>> {
    let mut by_cause = BTreeMap::<String, Vec<&str>>::new();
    for (verdict, hold) in run.held().filter(|(_, hold)| *hold != Hold::Exempt) {
        let advice = verdict.advice.as_ref().map(|advice| format!(": {advice}")).unwrap_or_default();
        by_cause.entry(format!("idle, but {hold}{advice}")).or_default().push(&verdict.name);
    }
    by_cause.into_iter().map(|(cause, names)| vec!["held".to_owned(), some_of(&names, 4), cause]).collect()
}

fn advise(text: &mut Text, run: &Run, operation: &str) {
    let library = &run.library;
    if run.mode != Mode::DryRun {
        let upcoming: Vec<_> = run.upcoming.iter().map(|skill| Item::upcoming(library, skill)).collect();
        text.news(&wording::paragraphs(&upcoming));
    }
    let limited: Vec<_> = run.held().map(|(_, hold)| hold).filter(|hold| hold.is_safety_limit()).collect();
    if let Some(limit) = limited.first() {
        let force = library.command(&["run", "--force"]);
        text.line(format!("{} held: {limit}. To go ahead: {force}", count(limited.len(), "skill")));
    }
    if !run.proposals.is_empty() {
        text.line(format!("Review:  {}", library.command(&["tidy"])));
    }
    if let Some(next) = next_due(&run.verdicts) {
        text.table(&[], [vec!["Next:".to_owned(), next]]);
    }
    match run.mode {
        Mode::Applied if run.changes().next().is_some() => {
            text.line(format!("To undo: {}", library.command(&["undo", operation])));
            let history = shell_word(&run.store.history().to_string_lossy());
            text.line(format!("Commits: git --git-dir {history} log --stat --grep {operation}"));
        }
        Mode::Unnamed => {
            text.line("This library was only detected, and `curator init` has the timer curate it.");
            text.line(format!("To act now: curator run --library {}", shell_word(&library.name)));
        }
        Mode::FirstScheduled => {
            let command = library.command(&["run"]);
            text.line(format!("The first scheduled run only previews. To act now: {command}"));
        }
        Mode::Paused => text.line(format!("To go on: {}", library.command(&["resume"]))),
        Mode::Applied | Mode::DryRun | Mode::NotDue => {}
    }
    if let Some(report) = &run.report {
        text.line(format!("Report:  {}", report.display()));
    }
    if let Some(page) = &run.page {
        text.line(format!("Page:    {}", page.display()));
    }
}

/// The earliest change still to come, in words.
pub fn next_due(verdicts: &[Verdict]) -> Option<String> {
    let coming = || verdicts.iter().filter_map(|verdict| Some((verdict.next?, verdict)));
    let ((change, first), verdict) = coming().min_by_key(|((_, time), _)| *time)?;
    let day = time::day(first);
    let others =
        coming().filter(|((other, time), _)| *other == change && time::day(*time) == day).count() - 1;
    let others = if others > 0 { format!(" and {others} more") } else { String::new() };
    Some(format!("{change} {}{others} on {day}, unless used", verdict.name))
}
