//! `curator forget`

use std::io::IsTerminal;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::App;
use super::output::Text;
use crate::answers::as_json;
use crate::error::Result;
use crate::observe::{Library, Snapshot};
use crate::ops::{self, Forgetting};
use crate::secret::Secret;
use crate::sync;
use crate::txn::Transaction;
use crate::words::count;

const MOST_LISTED: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path
    name: String,
    /// Erase only the past of this file or folder, given by its path inside the skill
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Erase it without asking; this cannot be undone
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    library: &'a str,
    name: &'a str,
    dry_run: bool,
    files: Vec<ErasedFile<'a>>,
    secrets: &'a [Secret],
    dropped: &'a [String],
    pushed_to: Option<&'a str>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct ErasedFile<'a> {
    path: &'a str,
    versions: usize,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let library = app.library_of(std::slice::from_ref(&self.name))?;
        let file = self.file.as_deref().map(crate::files::tidy);
        let decide = |snapshot: &Snapshot| {
            ops::forget(snapshot, &self.name, file.as_deref(), &app.context.policy.secrets.allow)
        };
        if !self.force || app.context.is_dry_run {
            let preview = decide(&Snapshot::read(&app.context, &library)?)?;
            let can_ask = !app.context.is_dry_run && !app.output.is_json() && std::io::stdin().is_terminal();
            app.output.emit(
                || to_json(&library, &preview, true),
                |text| {
                    describe(text, &preview, "Would erase");
                    text.line(if can_ask {
                        "This cannot be undone. Type yes to erase it:"
                    } else {
                        "This was a preview. `--force` erases it, which cannot be undone."
                    });
                },
            );
            if !can_ask || !owner_types_yes() {
                return Ok(());
            }
        }
        let transaction = Transaction::begin(&app.context, &library)?;
        let mut forgetting = decide(transaction.snapshot())?;
        transaction.erase(std::mem::take(&mut forgetting.erasure))?;
        app.output.emit(
            || to_json(&library, &forgetting, false),
            |text| {
                describe(text, &forgetting, "Erased");
                text.line("This cannot be undone.");
            },
        );
        Ok(())
    }
}

fn owner_types_yes() -> bool {
    matches!(std::io::stdin().lines().next(), Some(Ok(answer)) if answer.trim().eq_ignore_ascii_case("yes"))
}

fn to_json(library: &Library, forgetting: &Forgetting, dry_run: bool) -> Value {
    as_json(Answer {
        library: &library.name,
        name: &forgetting.name,
        dry_run,
        files: forgetting.files.iter().map(|(path, &versions)| ErasedFile { path, versions }).collect(),
        secrets: &forgetting.secrets,
        dropped: &forgetting.dropped,
        pushed_to: forgetting.pushed_to.as_deref(),
        notes: notes(forgetting),
    })
}

fn describe(text: &mut Text, forgetting: &Forgetting, verb: &str) {
    let Forgetting { name, files, secrets, dropped, .. } = forgetting;
    let versions = count(files.values().sum::<usize>(), "stored file");
    text.line(format!("{verb} {versions} of {name}, and what proposals, reports and caches hold of it."));
    let rows = files.iter().map(|(path, versions)| vec![format!("- {path}"), count(*versions, "version")]);
    text.first_rows(&[], rows.collect(), MOST_LISTED, "`--json` lists them");
    secrets.iter().for_each(|secret| text.line(format!("Among them is a secret: {secret}")));
    for path in dropped {
        text.line(format!(
            "{path} is deleted, so history held its only copy; `restore` cannot bring it back."
        ));
    }
    text.gap();
    notes(forgetting).iter().for_each(|note| text.line(note));
}

fn notes(forgetting: &Forgetting) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(remote) = &forgetting.pushed_to {
        notes.push(format!(
            "It was pushed to {remote}, so others may have it: change every key that it holds."
        ));
        notes.push(format!("To clean the remote, {}.", sync::how_to_clean(remote)));
    }
    notes.extend_from_slice(&forgetting.remains);
    notes
}
