//! `curator show`

use serde::Serialize;
use serde_json::Value;

use super::{App, list, status};
use crate::answers::as_json;
use crate::error::{Error, Result};
use crate::lifecycle;
use crate::model::{Action, Activity, Key, State};
use crate::observe::{self, Library, Prefer, Skill, Snapshot};
use crate::time::{self, Time};
use crate::words::count;

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path
    name: String,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    listed: list::Listed<'a>,
    key: &'a Key,
    description: &'a str,
    link: Option<&'a str>,
    protections: Vec<String>,
    usage: &'a Activity,
    evidence: Value,
    idle: &'a Idle<'a>,
    readers: Vec<status::ReadBy<'a>>,
    plugin: Option<&'a str>,
    last_error: Option<&'a str>,
    keeper: Option<&'a str>,
    restore: Option<&'a str>,
    namesakes: Vec<Namesake<'a>>,
}

#[derive(Serialize)]
struct Namesake<'a> {
    path: &'a str,
    state: State,
}

/// How much idle time has been proved, and by what.
#[derive(Serialize)]
struct Idle<'s> {
    since: Time,
    days: i64,
    counted_days: i64,
    /// Where the signs of work come from. With none, calendar time counts.
    sources: &'s [String],
    /// The times with no sign of work.
    gaps: Vec<(Time, Time)>,
    doubt: Option<&'s str>,
}

impl<'s> Idle<'s> {
    fn of(skill: &'s Skill, app: &App) -> Self {
        let since = lifecycle::idle_since(skill, &app.context.policy.lifecycle);
        Self {
            since,
            days: (app.context.now - since).num_days().max(0),
            counted_days: skill.gaps.counted(since, app.context.now).num_days().max(0),
            sources: &skill.gaps.sources,
            gaps: skill.gaps.since(since).collect(),
            doubt: skill.doubt.as_deref(),
        }
    }

    fn in_words(&self) -> String {
        let counted = format!("{} counted of {}", self.counted_days, count(self.days, "day"));
        match self.sources {
            [] => format!("{counted}, by the calendar, as no agent has been seen to work with this folder"),
            sources => format!("{counted}, by signs of work in {}", sources.join(" and ")),
        }
    }

    fn unseen_in_words(&self) -> String {
        let gaps = self
            .gaps
            .iter()
            .map(|(first, last)| format!("no work from {} to {}", time::day(*first), time::day(*last)));
        gaps.chain(self.doubt.map(str::to_owned)).collect::<Vec<_>>().join("; ")
    }
}

impl Args {
    /// The skill's library, and what finds the skill there: the name as it was typed or, after a rename, its key.
    fn find(&self, app: &App) -> Result<(Snapshot, String)> {
        let library = app.library_of(std::slice::from_ref(&self.name));
        let found = library.and_then(|library| Snapshot::read(&app.context, &library));
        let is_known = found.as_ref().is_ok_and(|snapshot| !snapshot.named(&self.name).is_empty());
        if !is_known && let Some((library, key)) = renamed_from(app, &self.name) {
            let snapshot = Snapshot::read(&app.context, &library)?;
            if let Some(skill) = snapshot.skill(&key) {
                app.output.warn(&Error::new(format!("{} is now called {}", self.name, skill.name())));
            }
            return Ok((snapshot, key.to_string()));
        }
        Ok((found?, self.name.clone()))
    }

    pub fn run(self, app: &App) -> Result<()> {
        let (snapshot, name) = self.find(app)?;
        snapshot
            .faults
            .damage
            .iter()
            .chain(snapshot.faults.logs.iter())
            .for_each(|damage| app.output.warn(damage));
        let skill = snapshot.resolve(&name, Prefer::Live)?;
        let verdicts = lifecycle::verdicts(&snapshot, &app.context.policy.lifecycle, false);
        let verdict = verdicts
            .iter()
            .find(|verdict| verdict.key == skill.key)
            .ok_or_else(|| snapshot.unknown(&self.name))?;
        let activity = &skill.activity;
        let last_error = observe::last_error(&snapshot, skill)?;
        let description = observe::document(&snapshot, skill)
            .map_err(|error| app.output.warn(&error))
            .unwrap_or_default()
            .description();
        let restore = (!skill.is_live()).then(|| snapshot.restore_command(skill));
        let keeper = snapshot.keeper_of(skill).map(|keeper| keeper.name());
        let evidence = observe::evidence(&snapshot, skill)?;
        let readers: Vec<_> = snapshot.installed_readers().filter(|reader| reader.loads(skill)).collect();
        let namesakes: Vec<_> =
            snapshot.named(skill.name()).into_iter().filter(|other| other.key != skill.key).collect();

        let idle = Idle::of(skill, app);
        let json = || {
            as_json(Answer {
                listed: list::listed(&snapshot, skill, verdict),
                key: &skill.key,
                description: &description,
                link: skill.record.link.as_deref(),
                protections: skill.protections.iter().map(ToString::to_string).collect(),
                usage: activity,
                evidence: as_json(&evidence),
                idle: &idle,
                readers: readers.iter().copied().map(status::read_by).collect(),
                plugin: skill.plugin.as_ref().map(|plugin| plugin.id.as_str()),
                last_error: last_error.as_deref(),
                keeper,
                restore: restore.as_deref(),
                namesakes: namesakes
                    .iter()
                    .map(|other| Namesake { path: other.path(), state: other.state() })
                    .collect(),
            })
        };
        let tally = |count: u32, last: Option<Time>| match last {
            Some(last) => format!("{count}, the last on {}", time::day(last)),
            None => count.to_string(),
        };
        let outcomes = (activity.successes + activity.failures > 0)
            .then(|| format!("{} succeeded, {} failed", activity.successes, activity.failures));
        let last_use = evidence.as_ref().map(|evidence| {
            let by = evidence.agent.map(|agent| format!(" by {}", agent.agent().title)).unwrap_or_default();
            format!("{}{by}, through {}", evidence.time.format("%Y-%m-%d %H:%M UTC"), evidence.route)
        });
        let others: Vec<_> =
            namesakes.iter().map(|other| format!("{} ({})", other.path(), other.state())).collect();
        app.output.emit(json, |text| {
            text.fields([
                ("Name", skill.name().to_owned()),
                ("About", description.clone()),
                ("Library", snapshot.library.name.clone()),
                ("Path", skill.path().to_owned()),
                ("Link to", skill.record.link.clone().unwrap_or_default()),
                ("Read by", status::readers_in_words(readers.iter().copied())),
                ("State", skill.state().to_string()),
                ("Why", verdict.explanation()),
                ("Now in", keeper.unwrap_or_default().to_owned()),
                ("Next", list::next_in_words(verdict)),
                ("Idle", if skill.is_live() { idle.in_words() } else { String::new() }),
                ("Not seen", idle.unseen_in_words()),
                ("Uses", tally(activity.uses, activity.last_used)),
                ("Views", tally(activity.views, activity.last_viewed)),
                ("Last use", last_use.unwrap_or_default()),
                ("Seen in", evidence.as_ref().and_then(|evidence| evidence.file.clone()).unwrap_or_default()),
                ("Outcomes", outcomes.unwrap_or_default()),
                ("Last error", last_error.clone().unwrap_or_default()),
                ("Same name", others.join(", ")),
            ]);
            if let Some(restore) = &restore {
                text.gap();
                text.line(format!("To bring it back: {restore}"));
            }
        });
        Ok(())
    }
}

/// The skill that last gave up this name with `curator rename`, unless some skill has the name today.
fn renamed_from(app: &App, name: &str) -> Option<(Library, Key)> {
    let mut renames = Vec::new();
    for library in app.libraries().ok()? {
        let Ok(snapshot) = Snapshot::read_without_logs(&app.context, &library) else { continue };
        if !snapshot.named(name).is_empty() {
            return None;
        }
        let Ok(Some(history)) = observe::history(&snapshot) else { continue };
        let mut entries = history.entries().flatten();
        if let Some(rename) =
            entries.find(|entry| entry.note.action == Action::Rename && entry.note.name == name)
        {
            renames.push((library, rename));
        }
    }
    let (library, rename) = renames.into_iter().max_by_key(|(_, rename)| rename.time)?;
    Some((library, rename.note.key))
}
