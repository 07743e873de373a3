//! `curator list`

use serde::Serialize;

use super::App;
use crate::error::Result;
use crate::lifecycle::{self, Change, Hold, Verdict};
use crate::model::{Owner, State};
use crate::observe::{self, Skill, Snapshot};
use crate::time::{self, Time};

#[derive(clap::Args)]
pub struct Args {
    /// Only skills in this state: active, stale, archived or removed
    #[arg(long)]
    state: Option<State>,
}

#[derive(Serialize)]
struct Answer<'a> {
    skills: Vec<Listed<'a>>,
}

#[derive(Serialize)]
pub struct Listed<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    state: State,
    pinned: bool,
    owner: Option<Owner>,
    reason: String,
    next: Option<Next>,
    uses: u32,
    last_used: Option<Time>,
}

#[derive(Serialize)]
struct Next {
    action: Change,
    time: Time,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        let machine = app.read(&libraries)?;
        let mut rows = Vec::new();
        for snapshot in &machine.snapshots {
            observe::warnings(&app.context, snapshot).iter().for_each(|warning| app.output.warn(warning));
            let judged = snapshot.skills.iter().zip(lifecycle::verdicts(
                snapshot,
                &app.context.policy.lifecycle,
                false,
            ));
            let wanted = judged.filter(|(skill, _)| self.state.is_none_or(|state| skill.state() == state));
            rows.extend(wanted.map(|(skill, verdict)| (snapshot, skill, verdict)));
        }
        let skills = rows.iter().map(|(snapshot, skill, verdict)| listed(snapshot, skill, verdict));
        let json = || Answer { skills: skills.collect() };
        app.output.emit(json, |text| {
            for rows in rows.chunk_by(|a, b| a.0.number == b.0.number) {
                let heading = if libraries.len() == 1 {
                    "SKILL".to_owned()
                } else {
                    format!("SKILLS OF {}", rows[0].0.library.name)
                };
                text.gap();
                text.table(
                    &[&heading, "STATE", "WHY", "NEXT"],
                    rows.iter().map(|(_, skill, verdict)| cells(skill, verdict)),
                );
            }
            if rows.is_empty() {
                text.line("No skills.");
            }
        });
        Ok(())
    }
}

fn cells(skill: &Skill, verdict: &Verdict) -> Vec<String> {
    let mut name = skill.path().to_owned();
    if skill.folder_name() != skill.name() {
        name += &format!(" ({})", skill.name());
    }
    vec![name, skill.state().to_string(), verdict.explanation(), next_in_words(verdict)]
}

pub fn listed<'a>(snapshot: &'a Snapshot, skill: &'a Skill, verdict: &Verdict) -> Listed<'a> {
    Listed {
        library: &snapshot.library.name,
        name: skill.name(),
        path: skill.path(),
        state: skill.state(),
        pinned: skill.is_pinned(),
        owner: skill.owner,
        reason: verdict.explanation(),
        next: next(verdict).map(|(action, due)| Next { action, time: due.unwrap_or(snapshot.now) }),
        uses: skill.activity.uses,
        last_used: skill.activity.last_used,
    }
}

pub fn next_in_words(verdict: &Verdict) -> String {
    match next(verdict) {
        Some((change, Some(due))) => format!("{change} on {}", time::day(due)),
        Some((change, None)) if verdict.change.is_some() => format!("{change} at the next run"),
        Some((change, None)) => format!("{change} once the safety limit allows it"),
        None => String::new(),
    }
}

/// The next change, and when it falls due unless it is due already.
fn next(verdict: &Verdict) -> Option<(Change, Option<Time>)> {
    if let Some(change) = verdict.change {
        Some((change, None))
    } else if verdict.hold.is_some_and(Hold::is_safety_limit) {
        Some((Change::Archive, None))
    } else {
        verdict.next.map(|(change, time)| (change, Some(time)))
    }
}
