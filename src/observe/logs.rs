//! Reading what is new in an agent's transcripts and tables.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use chrono::TimeDelta;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::real;
use crate::host::{Bookmarks, HostKind, InstalledAgent, Load};
use crate::store::Journal;
use crate::time::Time;

/// What reading all of one agent's logs showed.
#[derive(Default)]
pub struct LogSummary {
    /// When the oldest and the newest readable transcript last changed.
    pub span: Option<(Time, Time)>,
    /// The numbers of the days on which its logs or its hooks have shown it at work.
    pub days: BTreeSet<i64>,
    /// Each with the time at which its file last changed.
    pub faults: Vec<(Error, Time)>,
    /// Files of an unknown kind, the newest first.
    pub unknown: Vec<(Error, Time)>,
}

/// What one log has that the journal lacks.
pub struct LogNews {
    pub host: HostKind,
    pub home: PathBuf,
    pub log: PathBuf,
    pub loads: Vec<Load>,
    pub days: BTreeSet<i64>,
    /// `None` if they have not moved.
    pub bookmarks: Option<Bookmarks>,
}

pub fn read_logs(
    context: &Context,
    journal: &Result<Option<Journal>>,
    agent: &InstalledAgent,
    days: BTreeSet<i64>,
    news: &mut Vec<LogNews>,
) -> LogSummary {
    let mut summary = LogSummary { days, ..LogSummary::default() };
    for log in agent.host.logs().into_iter().filter(|log| log.path.exists()) {
        let known = match journal {
            Ok(Some(journal)) => journal.bookmarks(&log.path),
            Ok(None) => Ok(Bookmarks::new()),
            Err(error) => Err(error.clone()),
        };
        let known = known.unwrap_or_else(|error| {
            summary.faults.push((error, context.now));
            Bookmarks::new()
        });
        let delta = agent.read_log(&log, &known, &context.dirs, &context.progress);
        summary.span = summary.span.into_iter().chain(delta.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        summary.unknown.extend(delta.unknown);
        summary.faults.extend(delta.fault);
        let bookmarks = (delta.bookmarks != known).then_some(delta.bookmarks);
        if bookmarks.is_some() || !delta.loads.is_empty() {
            let days = &delta.days - &summary.days;
            summary.days.extend(&days);
            let home = real(agent.host.home());
            news.push(LogNews { host: agent.kind, home, log: log.path, loads: delta.loads, days, bookmarks });
        }
    }
    // One odd file proves nothing. Several that are well after the last readable one mean a new format.
    summary.unknown.sort_by_key(|(_, time)| Reverse(*time));
    let is_later =
        |last: Time| summary.unknown.get(1).is_some_and(|(_, time)| *time > last + TimeDelta::days(1));
    if summary.span.is_none_or(|(_, last)| is_later(last)) {
        summary.faults.extend(summary.unknown.drain(..).next());
    }
    summary
}
