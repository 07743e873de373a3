//! `curator list`

use serde_json::{Value, json};

use super::App;
use crate::error::Result;
use crate::history::State;
use crate::lifecycle::{self, Change, Hold, Verdict};
use crate::time::{self, Time};
use crate::workspace::{Skill, Workspace};

#[derive(clap::Args)]
pub struct Args {
    /// Only skills in this state: active, stale, archived or removed
    #[arg(long)]
    state: Option<State>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        let workspaces = app.read(&libraries)?;
        let mut rows = Vec::new();
        for workspace in &workspaces {
            workspace.warnings().iter().for_each(|warning| app.output.warn(warning));
            let judged = workspace.skills.iter().zip(lifecycle::plan(workspace, false));
            let wanted = judged.filter(|(skill, _)| self.state.is_none_or(|state| skill.state() == state));
            rows.extend(wanted.map(|(skill, verdict)| (workspace, skill, verdict)));
        }
        let skills = rows.iter().map(|(workspace, skill, verdict)| to_json(workspace, skill, verdict));
        let json = || Value::from_iter([("skills", skills.collect::<Value>())]);
        app.output.emit(json, |text| {
            let skipped = usize::from(libraries.len() == 1);
            let cells = rows.iter().map(|(workspace, skill, verdict)| {
                let name = if skill.aliases()[1] == skill.name() {
                    skill.path().to_owned()
                } else {
                    format!("{} ({})", skill.path(), skill.name())
                };
                let row = [
                    workspace.library.name.clone(),
                    name,
                    skill.state().to_string(),
                    verdict.explanation(),
                    next_in_words(verdict),
                ];
                row[skipped..].to_vec()
            });
            text.table(&["LIBRARY", "SKILL", "STATE", "WHY", "NEXT"][skipped..], cells);
            if rows.is_empty() {
                text.line("No skills.");
            }
        });
        Ok(())
    }
}

pub fn to_json(workspace: &Workspace, skill: &Skill, verdict: &Verdict) -> Value {
    let next = next(verdict)
        .map(|(change, due)| json!({"action": change, "time": due.unwrap_or(workspace.context.now)}));
    json!({
        "library": workspace.library.name, "name": skill.name(), "path": skill.path(), "state": skill.state(),
        "pinned": skill.is_pinned(), "owner": skill.owner, "reason": verdict.explanation(), "next": next,
        "uses": skill.activity.uses, "last_used": skill.activity.last_used,
    })
}

pub fn next_in_words(verdict: &Verdict) -> String {
    match next(verdict) {
        Some((change, Some(due))) => format!("{change} on {}", time::day(due)),
        Some((change, None)) if verdict.change.is_some() => format!("{change} at the next run"),
        Some((change, None)) => format!("{change} once the brake lifts"),
        None => String::new(),
    }
}

/// The next change, and when it falls due unless it is due already.
fn next(verdict: &Verdict) -> Option<(Change, Option<Time>)> {
    let due = verdict.change.or(verdict.hold.is_some_and(Hold::is_brake).then_some(Change::Archive));
    due.map(|change| (change, None)).or(verdict.next.map(|(change, time)| (change, Some(time))))
}
