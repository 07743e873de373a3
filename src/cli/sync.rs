//! `curator sync`

use std::io::IsTerminal;
use std::path::Path;

use serde_json::{Value, json};

use super::App;
use super::output::Text;
use crate::error::{At, Error, Result};
use crate::files::real;
use crate::observe::Library;
use crate::store::SyncState;
use crate::sync::{self, Movement, Options, Synced};

const MOST_LISTED: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Any git remote, or the path of a bare repository; remembered afterwards
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// Print what would come and go, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Send deletions even if much of the library has vanished at once
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let remote = self.remote.as_deref().map(anchored).transpose()?;
        let mut libraries = if remote.is_some() { vec![app.only_library()?] } else { app.libraries()? };
        let has_remote = |library: &Library| library.store(&app.context).has::<SyncState>();
        if libraries.iter().any(has_remote) {
            libraries.retain(has_remote);
        } else {
            libraries = vec![app.only_library()?];
        }
        let first = &libraries[0];
        if remote.is_some() && !self.dry_run && !first.store(&app.context).history().exists() {
            std::fs::create_dir_all(&first.root).at(&first.root)?;
        }
        let options = Options {
            remote,
            dry_run: self.dry_run,
            force: self.force,
            attended: std::io::stdin().is_terminal(),
        };
        let results =
            app.each(&libraries, |library| Ok((library, sync::sync(&app.context, library, &options)?)))?;
        for (_, synced) in &results {
            synced.failures.iter().for_each(|failure| app.output.fail(failure));
            synced.conflicts.iter().for_each(|_| app.output.answer_no());
        }
        let json = || {
            let mut fields = to_json(results.iter().map(|(library, synced)| (*library, synced)));
            (fields["dry_run"], fields["operation"]) = (self.dry_run.into(), json!(app.context.operation));
            fields
        };
        app.output.emit(json, |text| {
            for (library, synced) in &results {
                describe(text, library, synced, self.dry_run);
                if self.dry_run {
                    text.line("This was a dry run; nothing was changed.");
                } else if !synced.incoming.is_empty() {
                    text.line(format!(
                        "To undo what came in, here and from the next sync everywhere: {}",
                        library.command(&["undo", &app.context.operation])
                    ));
                }
            }
        });
        Ok(())
    }
}

/// A timer runs from another folder, so a local path is made absolute.
fn anchored(url: &str) -> Result<String> {
    if url.trim().is_empty() {
        return Err(
            Error::new("the remote is empty").with_hint("give a URL, or the path of a bare repository")
        );
    }
    let is_local = url.split('/').next().is_some_and(|start| !start.contains(':')) && !url.starts_with('~');
    Ok(if is_local {
        real(&std::path::absolute(url).at(Path::new(url))?).to_string_lossy().into_owned()
    } else {
        url.to_owned()
    })
}

pub fn to_json<'a>(results: impl Iterator<Item = (&'a Library, &'a Synced)>) -> Value {
    let (mut incoming, mut outgoing, mut conflicts, mut notes) = (vec![], vec![], vec![], vec![]);
    let mut held = Vec::new();
    for (library, synced) in results {
        held.extend(synced.held.iter().map(|name| json!({"library": library.name, "name": name})));
        let movement = |it: &Movement| {
            let mut fields = json!(it);
            fields["library"] = json!(library.name);
            fields
        };
        incoming.extend(synced.incoming.iter().map(movement));
        outgoing.extend(synced.outgoing.iter().map(movement));
        conflicts.extend(synced.conflicts.iter().map(|it| crate::answers::proposal(library, it)));
        notes.extend(synced.notes.iter().map(|note| json!(note)));
    }
    Value::from_iter([
        ("incoming", incoming),
        ("outgoing", outgoing),
        ("conflicts", conflicts),
        ("held", held),
        ("notes", notes),
    ])
}

pub fn describe(text: &mut Text, library: &Library, synced: &Synced, dry_run: bool) {
    let Synced { remote, incoming, outgoing, conflicts, notes, .. } = synced;
    text.gap();
    text.line(format!("{} and {remote}: {} in, {} out", library.name, incoming.len(), outgoing.len()));
    for (way, movements) in [("in", incoming), ("out", outgoing)] {
        let rows = movements.iter().map(|it| vec![way.to_owned(), it.path.clone(), it.changes.join(", ")]);
        text.first_rows(&[], rows.collect(), MOST_LISTED, "`--json` lists them");
    }
    for file in incoming.iter().flat_map(|movement| &movement.executables) {
        text.line(format!("Executable, new or changed: {file}"));
    }
    notes.iter().for_each(|note| text.line(format!("Note: {note}")));
    for conflict in conflicts {
        let next = if dry_run {
            String::new()
        } else {
            format!(": {}", library.command(&["proposals", &conflict.id]))
        };
        text.line(format!("Conflict in {}, which stays as it is here{next}", conflict.subjects[0].name));
    }
}
