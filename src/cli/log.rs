//! `curator log`

use serde::Serialize;

use super::App;
use crate::error::Result;
use crate::model::{Action, Actor, Entry, Key};
use crate::observe::{self, Library, Snapshot};
use crate::store::{History, Stores};
use crate::time::Time;

/// How many entries of a whole library a person is shown.
const PAGE: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path; without one, every skill
    name: Option<String>,
    /// Show only the newest N entries [default: all, or 50 in the text log of a whole library]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Answer<'a> {
    entries: Vec<Logged<'a>>,
}

#[derive(Serialize)]
struct Logged<'a> {
    id: String,
    time: Time,
    action: Action,
    name: &'a str,
    library: &'a str,
    key: &'a Key,
    reason: &'a str,
    actor: Actor,
    operation: &'a str,
    machine: Option<&'a str>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = match &self.name {
            Some(name) => vec![app.library_of(std::slice::from_ref(name))?],
            None => app.libraries()?,
        };
        let limit =
            self.limit.unwrap_or(if self.name.is_some() || app.output.is_json() { usize::MAX } else { PAGE });
        let logs = app.each(&libraries, |library| {
            let entries = self.entries(app, library, limit.saturating_add(1))?;
            Ok(entries.into_iter().map(move |entry| (library, entry)))
        })?;
        let mut entries: Vec<_> = logs.into_iter().flatten().collect();
        if libraries.len() > 1 {
            entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.time));
        }
        let has_more = entries.len() > limit;
        entries.truncate(limit);
        let logged = entries.iter().map(|(library, entry)| logged(library, entry));
        app.output.emit(
            || Answer { entries: logged.collect() },
            |text| {
                let row = |(library, Entry { id, time, note, .. }): &(&Library, Entry)| {
                    let library =
                        if libraries.len() > 1 { format!("{}: ", library.name) } else { String::new() };
                    let place = if note.machine.is_some() { "on another machine: " } else { "" };
                    let name = format!("{library}{}", note.name);
                    let why = format!("{place}{}", note.reason);
                    vec![id.short(), time.format("%F %R").to_string(), note.action.to_string(), name, why]
                };
                text.table(&["ID", "TIME (UTC)", "ACTION", "SKILL", "WHY"], entries.iter().map(row));
                if entries.is_empty() {
                    text.line("No history yet; `curator run` begins one.");
                } else if has_more {
                    text.line("There are older entries; `--limit N` shows more.");
                }
            },
        );
        Ok(())
    }

    fn entries(&self, app: &App, library: &Library, most: usize) -> Result<Vec<Entry>> {
        if let Some(name) = &self.name {
            let snapshot = Snapshot::read_without_logs(&app.context, library)?;
            snapshot
                .faults
                .damage
                .iter()
                .filter(|error| error.is_damage())
                .for_each(|error| app.output.warn(error));
            let mut entries: Vec<_> =
                observe::entries_named(&snapshot, name)?.into_iter().map(|(_, entry)| entry).collect();
            // The history of an umbrella begins with those of its members.
            if let Some(first) = entries.last().filter(|first| first.note.action == Action::Merge).cloned()
                && let Some((umbrella, history)) =
                    snapshot.skill(&first.note.key).zip(observe::history(&snapshot)?)
            {
                let members = history.entries_of(&Vec::from_iter(&umbrella.pool))?.into_iter();
                entries.extend(members.skip_while(|entry| entry.id != first.id).skip(1));
            }
            return Ok(entries);
        }
        crate::library::require_root(&library.root)?;
        let (stores, contents) = Stores::open(library.store(&app.context))?;
        contents.damage.iter().for_each(|damage| app.output.warn(&damage.error));
        let entries = stores.history.iter().flat_map(History::entries).take(most);
        Ok(entries.map_while(|entry| entry.map_err(|error| app.output.warn(&error)).ok()).collect())
    }
}

fn logged<'a>(library: &'a Library, entry: &'a Entry) -> Logged<'a> {
    let note = &entry.note;
    Logged {
        id: entry.id.short(),
        time: entry.time,
        action: note.action,
        name: &note.name,
        library: &library.name,
        key: &note.key,
        reason: &note.reason,
        actor: note.actor,
        operation: &note.operation,
        machine: note.machine.as_deref(),
    }
}
