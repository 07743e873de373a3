//! Whether all is well, and whether the owner is needed.

use std::path::Path;

use serde::Serialize;

use super::App;
use super::output::Text;
use super::run::Announced;
use crate::cost::Prompts;
use crate::error::Error;
use crate::job::{self, timer};
use crate::lifecycle::{self, Change, Upcoming};
use crate::news::{Channel, Item, Kind, News, wording};
use crate::observe::{self, Library, Machine, Snapshot};
use crate::store::Notices;
use crate::tidy;
use crate::time::{self, Time};
use crate::words::thousands;

pub struct Briefing<'a> {
    app: &'a App<'a>,
    machine: &'a Machine,
    upcoming: Vec<(&'a Library, Upcoming)>,
    /// What is on record and what was just found, without what has been answered.
    items: Vec<Item>,
    /// What runs did since the owner last looked, answered or not.
    changes: Vec<Item>,
    has_timer_called: bool,
}

#[derive(Serialize)]
pub struct Json<'a> {
    news: Vec<Done<'a>>,
    upcoming: Vec<Announced<'a>>,
    waiting: usize,
    problems: Vec<Error>,
}

#[derive(Serialize)]
struct Done<'a> {
    time: Time,
    action: Change,
    library: &'a str,
    name: &'a str,
}

impl<'a> Briefing<'a> {
    pub fn of(app: &'a App<'a>, machine: &'a Machine) -> Self {
        let context = &app.context;
        let news = News::read(context);
        let mut problems = machine.failures.clone();
        problems.extend(context.policy_fault.clone());
        problems.extend(news.notifier_failure);
        let mut items = Vec::new();
        let mut upcoming = Vec::new();
        for snapshot in &machine.snapshots {
            problems.extend(snapshot.faults.serious().cloned());
            problems.extend(observe::broken_references(snapshot));
            for mut skill in
                lifecycle::upcoming(snapshot, &context.policy.lifecycle, &Notices::read(&snapshot.store))
            {
                // A run by hand puts off the next scheduled one.
                skill.on = skill.on.max(next_run(app, snapshot).unwrap_or(skill.on));
                items.push(Item::upcoming(&snapshot.library, &skill));
                upcoming.push((&snapshot.library, skill));
            }
        }
        let review = app.command(&["tidy"]);
        match tidy::proposals(context, machine) {
            Ok(proposals) => {
                items.extend(
                    proposals.iter().map(|proposal| Item::proposal(proposal, context.now, review.clone())),
                );
            }
            Err(error) => problems.push(error),
        }
        let mut changes = Vec::new();
        for item in news.items.into_iter().filter(|item| is_about(app, machine, item)) {
            let snapshot = machine.snapshot_at(&item.root);
            if item.kind.change().is_some() {
                if item.told.contains(&Channel::Status) {
                    continue;
                }
                changes.push(item.clone());
            }
            let is_answered = match item.kind {
                Kind::Upcoming | Kind::Proposal => true,
                Kind::Silence => machine.snapshots.iter().any(|snapshot| snapshot.state.paused),
                _ => snapshot.is_some_and(|snapshot| item.is_overtaken(snapshot)),
            };
            if !is_answered {
                items.push(item);
            }
        }
        let doctor = app.command(&["doctor"]);
        for problem in problems {
            let item = Item::new(Kind::Problem, context.now, &problem.to_string(), doctor.clone());
            if items.iter().all(|known| known.text != item.text) {
                items.push(item);
            }
        }
        Self { app, machine, upcoming, items, changes, has_timer_called: news.last_call.is_some() }
    }

    /// A script is not the owner, so what it is given stays news.
    pub fn to_json(&self) -> Json<'_> {
        let mut news = Vec::new();
        let mut problems = Vec::new();
        for item in &self.changes {
            if let Some(action) = item.kind.change() {
                news.push(Done { time: item.time, action, library: &item.library, name: &item.text });
            }
        }
        for item in &self.items {
            if item.kind.is_problem() {
                for paragraph in wording::paragraphs(std::slice::from_ref(item)) {
                    problems
                        .push(Error::new(paragraph.sentence).with_hint(format!("run `{}`", item.command)));
                }
            }
        }
        Json {
            news,
            upcoming: self.upcoming.iter().map(|(library, skill)| Announced::of(library, skill)).collect(),
            waiting: self.items.iter().filter(|item| item.kind == Kind::Proposal).count(),
            problems,
        }
    }

    pub fn describe_machine(&self, text: &mut Text) {
        let Self { app, machine, .. } = *self;
        text.keep_narrow();
        if machine.snapshots.is_empty() && self.items.is_empty() {
            text.line("No agent on this machine has a folder of skills yet.");
            text.line(format!("  To try the curator on a sample: {}", app.context.command(&["demo"])));
            text.line(format!(
                "  To look at any folder of skills: {}",
                app.context.command(&["--root", "DIR"])
            ));
            return;
        }
        let prompts = Prompts::of(machine);
        let rows = prompts.agents(machine, &prompts).into_iter().map(|agent| {
            vec![agent.title, thousands(agent.skills), thousands(agent.used), thousands(agent.tokens)]
        });
        text.table(&["AGENT", "SKILLS", "USED", "TOKENS A PROMPT"], rows);
        self.describe_news(text, false);
        if !machine.snapshots.is_empty() {
            text.gap();
            self.describe_schedule(text);
        }
    }

    /// The owner has then looked.
    pub fn describe_news(&self, text: &mut Text, is_full: bool) {
        text.gap();
        for paragraph in wording::paragraphs(&self.items) {
            if is_full && paragraph.commands.len() > 1 {
                text.paragraph(&paragraph.sentence);
                text.line(format!("  {}:", paragraph.purpose));
                paragraph.commands.iter().for_each(|command| text.line(format!("    {command}")));
                continue;
            }
            text.news(std::slice::from_ref(&paragraph));
            if paragraph.is_cut() {
                let words: &[&str] = if paragraph.kind == Kind::Archived {
                    &["list", "--state", "archived"]
                } else {
                    &["status"]
                };
                text.line(format!("  To see all: {}", self.app.command(words)));
            }
        }
        if self.items.is_empty() {
            text.line("Nothing is broken, and nothing waits for you.");
        }
        News::mark_seen(&self.app.context, |item| is_about(self.app, self.machine, item));
    }

    fn describe_schedule(&self, text: &mut Text) {
        let Self { app, machine, .. } = *self;
        let paused = machine.snapshots.iter().find(|snapshot| snapshot.state.paused);
        let next = machine.snapshots.iter().filter_map(|snapshot| next_run(app, snapshot)).min();
        if let Some(Snapshot { library, .. }) = paused {
            text.line(format!(
                "The runs of {} are paused. To go on: {}",
                library.name,
                app.command(&["resume"])
            ));
        } else if let Some(next) = next {
            text.line(format!("The next run is due on {}.", time::day(next.max(app.context.now))));
        } else if self.has_timer_called || timer::installed(&app.context).is_some() {
            text.line("The timer is set up, and has not made a run yet.");
        } else {
            text.line("Nothing runs by itself yet.");
            text.line(format!("  To see what a run would do: {}", app.command(&["run", "--dry-run"])));
            text.line(format!("  To set up the nightly timer: {}", app.command(&["schedule", "--install"])));
        }
    }
}

fn is_about(app: &App, machine: &Machine, item: &Item) -> bool {
    let is_chosen = machine.snapshot_at(&item.root).is_some();
    is_chosen || item.root == Path::new("") || !app.selection.names_one() && item.kind == Kind::Failure
}

/// When a library's next scheduled run is due, if it has had one.
pub fn next_run(app: &App, snapshot: &Snapshot) -> Option<Time> {
    let state = &snapshot.state;
    if !state.previewed || state.paused {
        return None;
    }
    job::next_due(&app.context.policy.lifecycle.cadence(), state.last_run?)
}
