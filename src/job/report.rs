//! What each run leaves: a Markdown report of every skill and reason, and the page as it stands afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use super::outcome::{Mode, Run};
use crate::context::Context;
use crate::error::{At, Result};
use crate::lifecycle::Verdict;
use crate::model::Proposal;
use crate::observe::{Machine, Snapshot};
use crate::report::{self, MOST_SKILLS};
use crate::store::Store;
use crate::tidy::Overview;
use crate::words::{count, one_line};
use crate::{files, time};

/// About two years of weekly runs. History keeps the reasons for every change for good.
const KEPT: usize = 100;

/// A page takes longer than all the rest of a run with nothing to do, so one that is current is kept.
pub struct Pages<'a> {
    context: &'a Context,
    machine: &'a Machine,
    proposals: Vec<Proposal>,
    overview: Option<Overview<'a>>,
}

impl<'a> Pages<'a> {
    pub fn new(context: &'a Context, machine: &'a Machine, proposals: Vec<Proposal>) -> Self {
        Self { context, machine, proposals, overview: None }
    }

    pub fn refresh(&mut self, snapshot: &Snapshot, run: &Run) -> Result<PathBuf> {
        let context = self.context;
        let file = snapshot.store.page();
        let is_small = snapshot.live().count() <= MOST_SKILLS;
        let stamp = format!("<!-- {:x} -->\n", page_stamp(context, snapshot, run));
        if !fs::read(&file).is_ok_and(|page| page.ends_with(stamp.as_bytes())) {
            let overview = self
                .overview
                .get_or_insert_with(|| Overview::of(self.machine, std::mem::take(&mut self.proposals)));
            let command = |words: &[&str]| match self.machine.snapshots.len() {
                1 => snapshot.library.command(words),
                _ => context.command(words),
            };
            fs::write(&file, report::render(context, overview, &[snapshot], is_small, &command)? + &stamp)
                .at(&file)?;
        }
        Ok(file)
    }
}

/// Changes with the day, and with whatever else the page shows.
fn page_stamp(context: &Context, snapshot: &Snapshot, run: &Run) -> u64 {
    let files =
        [&context.policy_file, &snapshot.store.routes()].map(|file| file.metadata().ok()?.modified().ok());
    let skills = snapshot.skills.iter().map(|skill| (skill.activity.uses, skill.protections.len()));
    let verdicts =
        run.verdicts.iter().map(|verdict| (verdict.hold.is_some(), verdict.next.map(|(_, time)| time)));
    let proposals = run.proposals.iter().map(|proposal| &proposal.id);
    let lists = (Vec::from_iter(skills), Vec::from_iter(verdicts), Vec::from_iter(proposals));
    let problems = Vec::from_iter(run.failures.iter().chain(&run.warnings).map(ToString::to_string));
    files::quick_hash((time::day(context.now), snapshot.head, files, lists, problems))
}

pub fn write(context: &Context, snapshot: &Snapshot, run: &Run) -> Result<PathBuf> {
    let dir = snapshot.store.reports();
    let file = dir.join(format!("{}-{}.md", context.operation, time::day(context.now)));
    fs::create_dir_all(&dir).at(&dir)?;
    fs::write(&file, render(context, run)).at(&file)?;
    reports_in(&dir)?.iter().rev().skip(KEPT).try_for_each(|old| fs::remove_file(old).at(old))?;
    Ok(file)
}

/// The file of a library's latest report, and its text without Markdown's escapes.
pub fn last_report(store: &Store) -> Result<Option<(PathBuf, String)>> {
    if !store.reports().exists() {
        return Ok(None);
    }
    let Some(file) = reports_in(&store.reports())?.pop() else { return Ok(None) };
    let page = files::read_text(&file, files::MAX_SETTINGS_BYTES)?;
    let parts: Vec<_> = page.split(r"\\").map(|part| part.replace('\\', "")).collect();
    Ok(Some((file, parts.join(r"\"))))
}

/// Oldest first.
fn reports_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut reports: Vec<_> = fs::read_dir(dir).at(dir)?.flatten().map(|entry| entry.path()).collect();
    reports
        .retain(|report| report.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"op")));
    reports.sort();
    Ok(reports)
}

fn render(context: &Context, run: &Run) -> String {
    let library = &run.library;
    let mut page = format!("# {}, {}\n\n", escape(&library.name), context.now.format("%F %R UTC"));
    page += &match run.mode {
        Mode::Applied => {
            format!("Operation {} on {}.\n", context.operation, escape(&library.root.to_string_lossy()))
        }
        _ => "A preview: none of these changes was made.\n".to_owned(),
    };
    let mut section = |title: &str, items: Vec<String>| {
        if !items.is_empty() {
            page += &format!("\n## {title}\n\n");
            page.extend(items.iter().map(|item| format!("- {}\n", escape(item))));
        }
    };
    let line = |verdict: &Verdict, what: &dyn std::fmt::Display| {
        let next = verdict.next.map(|(change, time)| format!("; next: {change} on {}", time::day(time)));
        format!(
            "{} ({}), {what}: {}{}",
            verdict.name,
            verdict.path,
            verdict.explanation(),
            next.unwrap_or_default()
        )
    };
    let unchanged = run.verdicts.iter().filter(|verdict| verdict.change.is_none() && verdict.hold.is_none());
    section("Problems", run.failures.iter().chain(&run.warnings).map(ToString::to_string).collect());
    section("Changes", run.changes().map(|(verdict, change)| line(verdict, &change)).collect());
    let upcoming = run
        .upcoming
        .iter()
        .map(|skill| format!("{} ({}), on {}", skill.name, skill.path, time::day(skill.on)));
    section("To be archived", upcoming.collect());
    section("Held", run.held().map(|(verdict, _)| line(verdict, &"held")).collect());
    let proposals = run.proposals.iter().take(MOST_SKILLS);
    section("Proposals", proposals.map(|proposal| format!("{}: {}", proposal.id, proposal.line())).collect());
    section("Noticed", run.outside.iter().map(|note| format!("{}: {}", note.name, note.reason)).collect());
    let lines = match unchanged.clone().count() {
        ..=MOST_SKILLS => unchanged.map(|verdict| line(verdict, &verdict.state)).collect(),
        many => vec![format!("{}; {} says why of each", count(many, "skill"), library.command(&["list"]))],
    };
    section("Unchanged", lines);
    page
}

/// Keeps a skill's name from becoming a tag, a link or an image in a Markdown viewer.
fn escape(text: &str) -> String {
    let escaped = |c: char| "\\`*<[&".contains(c).then_some('\\').into_iter().chain([c]);
    one_line(text).chars().flat_map(escaped).collect()
}
