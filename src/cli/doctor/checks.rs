//! Each thing that `doctor` checks of a library.

use std::path::Path;

use chrono::TimeDelta;
use serde::Serialize;

use super::repair;
use crate::cli::App;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::hook::{self, trace};
use crate::model::{Kind, SYNCED};
use crate::news::{self, News, SILENCE};
use crate::observe::{self, Library, Reader, Skill, Snapshot};
use crate::store::Stores;
use crate::time::{Time, day};
use crate::words::{count, some_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Topic {
    Usage,
    Reader,
    Files,
    Jobs,
    Archive,
    Timer,
    Run,
    Notify,
    Hooks,
    Gate,
    Rival,
    History,
}

#[derive(PartialEq, Serialize)]
pub struct Check {
    pub check: Topic,
    pub ok: bool,
    /// Nothing is wrong, but it has not had the time to show that it works.
    pub waiting: bool,
    pub message: String,
    pub hint: Option<String>,
}

/// What a check found, if it needs no fix.
enum Finding {
    Works(String),
    NotYet(Error),
}

impl Finding {
    /// Something that has not happened is a fault only once it has had `patience` since `start`.
    fn missing(what: Error, start: Option<Time>, patience: TimeDelta, now: Time) -> Result<Self> {
        if start.is_some_and(|start| now - start > patience) { Err(what) } else { Ok(Self::NotYet(what)) }
    }
}

fn works(message: impl Into<String>) -> Result<Finding> {
    Ok(Finding::Works(message.into()))
}

fn changed_at(file: &Path) -> Option<Time> {
    Some(file.metadata().ok()?.modified().ok()?.into())
}

/// What the nightly calls have left on record.
fn of_nightly_calls(app: &App, library: &Library) -> Vec<(Topic, Result<Finding>)> {
    let news = News::read(&app.context);
    let mut findings = Vec::new();
    for item in news.items.iter().filter(|item| item.kind == news::Kind::Failure) {
        if item.root == library.root || item.library.is_empty() {
            let failure = Error::new(format!(
                "the nightly job has been failing since {}: {}",
                day(item.time),
                item.text
            ));
            let hint = format!("once that is fixed, run `{}`", app.command(&["run", "--if-due"]));
            findings.push((Topic::Run, Err(failure.with_hint(hint))));
        }
    }
    findings.extend(news.notifier_failure.map(|failure| (Topic::Notify, Err(failure))));
    findings
}

pub fn examine(app: &App, library: &Library, timer: Option<&str>) -> Vec<Check> {
    let context = &app.context;
    let mut findings = match Snapshot::read(context, library) {
        Ok(snapshot) if snapshot.skills.is_empty() && snapshot.faults.damage.is_empty() => {
            vec![(Topic::Usage, works("it has no skills yet"))]
        }
        Ok(snapshot) => of_library(app, &snapshot, timer),
        Err(error) => vec![(Topic::History, Err(error))],
    };
    findings.extend(of_nightly_calls(app, library));
    let check = |(check, finding): (Topic, Result<Finding>)| {
        let ok = finding.is_ok();
        let waiting = matches!(finding, Ok(Finding::NotYet(_)));
        let (message, hint) = match finding {
            Ok(Finding::Works(message)) => (message, None),
            Ok(Finding::NotYet(what)) | Err(what) => (what.to_string(), what.hint().map(Into::into)),
        };
        Check { check, ok, waiting, message, hint }
    };
    findings.into_iter().map(check).collect()
}

fn of_library(app: &App, snapshot: &Snapshot, timer: Option<&str>) -> Vec<(Topic, Result<Finding>)> {
    let context = &app.context;
    let mut findings = vec![(Topic::Usage, usage(context, snapshot))];
    findings.extend(of_readers(context, snapshot));
    findings.push((Topic::Timer, schedule(app, snapshot, timer)));
    findings.push((Topic::Hooks, hooks(context, snapshot)));
    if let Err(missed) = gate(context, snapshot) {
        findings.push((Topic::Gate, Err(missed)));
    }
    let rival = snapshot.library.open_host(context).warnings().pop();
    findings.push((Topic::Rival, rival.map_or(works("no other curator is on"), Err)));
    findings.push((Topic::History, history(snapshot)));
    findings
}

fn usage(context: &Context, snapshot: &Snapshot) -> Result<Finding> {
    let mut faults = snapshot.faults.logs.iter().chain(&snapshot.faults.damage);
    if let Some(fault) = faults.find(|fault| !repair::is_for_repair(fault)) {
        return Err(fault.clone());
    }
    let tallies = snapshot.skills.iter().flat_map(|skill| snapshot.usage.tallies.of(&skill.key));
    let uses: Vec<_> = tallies
        .filter(|(kind, source, tally)| {
            matches!(kind, Kind::Use | Kind::View) && tally.count > 0 && !source.starts_with(SYNCED)
        })
        .collect();
    let times = || uses.iter().flat_map(|(.., tally)| &tally.times).copied();
    let library = &snapshot.library;
    let hint = match snapshot.library.open_host(context).hook_settings() {
        Some(_) => "use a skill and look again; with the hooks, each load is recorded".to_owned(),
        None => format!(
            "serve skills with `curator mcp`, or report use with `{}`",
            library.command(&["record", "NAME"])
        ),
    };
    let Some((first, last)) = times().min().zip(times().max()) else {
        let what = Error::new("no use has been seen yet").with_hint(hint);
        let start = snapshot.live().map(|skill| skill.record.since).min();
        return Finding::missing(what, start, context.policy.lifecycle.stale_after(), context.now);
    };
    if context.now - last >= context.policy.lifecycle.stale_after() {
        return Err(Error::new(format!("no use has been seen since {}", day(last))).with_hint(hint));
    }
    works(format!("seen since {}, last on {}", day(first), day(last)))
}

fn of_readers(context: &Context, snapshot: &Snapshot) -> Vec<(Topic, Result<Finding>)> {
    let mut findings: Vec<_> = snapshot
        .installed_readers()
        .map(|reader| (Topic::Reader, coverage(context, snapshot, reader)))
        .collect();
    findings.extend(snapshot.faults.notices.iter().map(|notice| (Topic::Files, Err(notice.clone()))));
    findings
        .extend(observe::broken_references(snapshot).into_iter().map(|broken| (Topic::Jobs, Err(broken))));
    let enters_archive = snapshot.installed_readers().filter(|reader| {
        reader.open(&context.dirs).host.loads_archive_of(&reader.through) && reader.reads_all()
    });
    findings.extend(enters_archive.map(|reader| (Topic::Archive, archive(snapshot, reader))));
    findings
}

fn coverage(context: &Context, snapshot: &Snapshot, reader: &Reader) -> Result<Finding> {
    let coverage = &reader.coverage;
    let title = reader.title();
    let host = reader.kind;
    match &coverage.problem {
        Some(problem) if coverage.is_waived => {
            return works(format!("{title}: not seen, which the policy allows ({problem})"));
        }
        Some(problem) => {
            let what = format!("{title}: its use cannot be read, so its skills are held ({problem})");
            return Err(Error::new(what).with_hint(observe::waiver(host)));
        }
        None => {}
    }
    let mut sources = coverage.sources.clone();
    if trace::last_call(context, host).is_some() {
        sources.push("its hooks");
    }
    if sources.is_empty() {
        return works(format!("{title}: it has left no record of any session yet"));
    }
    let tallies = snapshot.skills.iter().flat_map(|skill| snapshot.usage.tallies.of(&skill.key));
    let own = tallies.filter(|(_, source, _)| source.split('/').next() == Some(&host.to_string()));
    let first = own.filter_map(|(.., tally)| tally.times.first().copied()).chain(coverage.oldest_log).min();
    let since = first.unwrap_or(context.now).min(context.now);
    works(format!("{title}: seen through {}, since {}", sources.join(" and "), day(since)))
}

fn archive(snapshot: &Snapshot, reader: &Reader) -> Result<Finding> {
    let host = reader.open(&snapshot.dirs).host;
    let title = reader.title();
    let hidden = host.listing().hidden;
    let archived = snapshot.skills.iter().filter(|skill| skill.is_archived() && skill.record.link.is_none());
    let loaded: Vec<_> = archived.map(Skill::name).filter(|name| !hidden.contains(*name)).collect();
    let connect = format!("curator connect {} --write", reader.kind);
    let is_connected = host.hook_settings().is_some_and(|settings| settings.is_installed());
    let still_loads =
        || Error::new(format!("{title} still loads these from .archive/: {}", some_of(&loaded, 5)));
    match (loaded.is_empty(), is_connected) {
        (true, true) => works(format!("archived skills are turned off in {title}")),
        (true, false) => {
            works(format!("{title} would still load a skill from .archive/, until you run `{connect}`"))
        }
        (false, false) => Err(still_loads().with_hint(format!("run `{connect}`"))),
        (false, true) => Err(still_loads().with_hint(format!(
            "run `{connect}` again; if a live skill has the same name, only `curator purge` helps"
        ))),
    }
}

fn schedule(app: &App, snapshot: &Snapshot, timer: Option<&str>) -> Result<Finding> {
    let context = &app.context;
    let library = &snapshot.library;
    let state = &snapshot.state;
    let fix =
        |what: String, command| Err(Error::new(what).with_hint(format!("run `{}`", app.command(command))));
    match (timer, state.last_scheduled) {
        _ if state.paused => fix("scheduled runs are paused".into(), &["resume"][..]),
        (None, Some(last)) if context.now - last <= SILENCE => {
            let what =
                Error::new(format!("no timer was found, though something made its call on {}", day(last)));
            let install = app.command(&["schedule", "--install"]);
            Ok(Finding::NotYet(
                what.with_hint(format!("unless a scheduler of your own does that, run `{install}`")),
            ))
        }
        (_, Some(last)) if context.now - last <= SILENCE => works(format!("last called on {}", day(last))),
        (None, _) => fix("no timer is installed".into(), &["schedule", "--install"]),
        (Some(_), _) if !library.configured => fix("the timer only previews this library".into(), &["init"]),
        (Some(timer), last) => {
            let since = last.map_or("yet".to_owned(), |last| format!("since {}", day(last)));
            let what = Error::new(format!("{timer} is installed, but has not called {since}")).with_hint(
                "it calls at 03:00; while you are logged out, systemd needs `loginctl enable-linger`",
            );
            let start = last.or_else(|| changed_at(&context.policy_file));
            Finding::missing(what, start, SILENCE, context.now)
        }
    }
}

fn hooks(context: &Context, snapshot: &Snapshot) -> Result<Finding> {
    let host = snapshot.library.host;
    let Some(settings) = snapshot.library.open_host(context).hook_settings() else {
        return works("this host has none; `curator mcp` serves it");
    };
    settings.require_enabled()?;
    let programs = settings.installed()?;
    let connect = format!("run `curator connect {host} --write`");
    if let Some(gone) = programs.iter().find(|program| program.is_absolute() && !program.exists()) {
        return Err(Error::new(format!("they call {}, which is gone", gone.display())).with_hint(connect));
    }
    match (trace::last_call(context, host), trace::last_failure(context, host)) {
        _ if programs.is_empty() => Err(Error::new("not installed").with_hint(connect)),
        (None, _) => {
            let what = Error::new("installed, but they have not fired yet")
                .with_hint(settings.approval.unwrap_or("start a new session of the agent, and look again"));
            Finding::missing(what, changed_at(&settings.file), SILENCE, context.now)
        }
        (_, Some((time, why))) if context.now - time <= SILENCE => {
            let log = trace::file(context, host);
            Err(Error::new(format!("a call failed on {}: {why}", day(time)))
                .with_hint(format!("see {}", log.display())))
        }
        (Some(last), _) => works(format!("installed, and last fired on {}", day(last))),
    }
}

/// Fails if skills have got past a gate that is connected. The check of the hooks reports one that is not.
fn gate(context: &Context, snapshot: &Snapshot) -> Result<()> {
    let Some(settings) = snapshot.library.open_host(context).hook_settings() else { return Ok(()) };
    let Ok(mut files) = settings.installed() else { return Ok(()) };
    if files.is_empty() {
        return Ok(());
    }
    files.push(settings.file);
    let unchecked = hook::unchecked_skills(context, snapshot, &files)?;
    let names: Vec<_> = unchecked.into_iter().map(Skill::name).collect();
    if names.is_empty() {
        return Ok(());
    }
    let what =
        format!("{} appeared without passing the gate: {}", count(names.len(), "skill"), some_of(&names, 5));
    Err(Error::new(what).with_hint(format!(
        "if an agent wrote them, its hook is not approved, or does not see how it creates skills; `{}` finds \
         what they repeat. If you added them, this ends after {}",
        snapshot.library.command(&["duplicates"]),
        count(hook::REPORTED_FOR.num_days(), "day")
    )))
}

fn history(snapshot: &Snapshot) -> Result<Finding> {
    let mut damage: Vec<_> =
        snapshot.faults.damage.iter().filter(|error| repair::is_for_repair(error)).cloned().collect();
    damage.extend(Stores::open(snapshot.store.clone())?.0.verify()?.into_iter().map(|damage| damage.error));
    if !damage.is_empty() {
        let all: std::collections::BTreeSet<_> = damage.iter().map(Error::to_string).collect();
        let hint = format!("run `{}`", snapshot.library.command(&["doctor", "--repair"]));
        return Err(Error::new(Vec::from_iter(all).join("; ")).with_hint(hint));
    }
    works(if snapshot.head.is_some() { "sound" } else { "the first run begins it" })
}
