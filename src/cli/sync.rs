//! `curator sync`

use std::io::IsTerminal;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::App;
use super::output::Text;
use crate::answers::{self, InLibrary, as_json};
use crate::error::{At, Error, Result};
use crate::files::real;
use crate::observe::Library;
use crate::store::SyncState;
use crate::sync::{self, Cause, KeptBack, Movement, Options, Synced};
use crate::tidy::wording;
use crate::words::{count, some_of};

const MOST_LISTED: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Any git remote, or the path of a bare repository; remembered afterwards
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// Send deletions even if much of the library has vanished at once, and make a first push to a
    /// repository that holds other work without asking
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    exchanged: Exchanged<'a>,
    dry_run: bool,
    operation: &'a str,
}

#[derive(Default, Serialize)]
struct Exchanged<'a> {
    incoming: Vec<InLibrary<'a, Movement>>,
    outgoing: Vec<InLibrary<'a, Movement>>,
    conflicts: Vec<Value>,
    held: Vec<Held<'a>>,
    kept_back: Vec<KeptBackIn<'a>>,
    notes: Vec<&'a str>,
}

#[derive(Serialize)]
struct Held<'a> {
    library: &'a str,
    name: &'a str,
}

#[derive(Serialize)]
struct KeptBackIn<'a> {
    library: &'a str,
    #[serde(flatten)]
    kept_back: &'a KeptBack,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let dry_run = app.context.is_dry_run;
        let remote = self.remote.as_deref().map(absolute_remote).transpose()?;
        let mut libraries = if remote.is_some() { vec![app.only_library()?] } else { app.libraries()? };
        let has_remote = |library: &Library| library.store(&app.context).has::<SyncState>();
        if libraries.iter().any(has_remote) {
            libraries.retain(has_remote);
        } else {
            libraries = vec![app.only_library()?];
        }
        let first = &libraries[0];
        if remote.is_some() && !dry_run && !first.store(&app.context).history().exists() {
            std::fs::create_dir_all(&first.root).at(&first.root)?;
        }
        let mut options = Options {
            remote,
            dry_run,
            force: self.force,
            accepts_other_work: self.force,
            attended: std::io::stdin().is_terminal(),
        };
        let mut results =
            app.each(&libraries, |library| Ok((library, sync::sync(&app.context, library, &options)?)))?;
        // Only `--remote` names a new remote, and it goes with one library.
        if let [(library, synced)] = &mut results[..]
            && !synced.other_work.is_empty()
            && !dry_run
            && app.output.is_interactive()
        {
            app.output.emit(Value::default, |text| describe(text, library, synced, true));
            if !app.output.confirms("Everyone who can read that repository can then read these. Send them?") {
                app.output.fail(&not_sent(library, synced));
                return Ok(());
            }
            options.accepts_other_work = true;
            *synced = sync::sync(&app.context, library, &options)?;
        }
        let is_preview = dry_run || results.iter().any(|(_, synced)| !synced.other_work.is_empty());
        for (library, synced) in &results {
            if !dry_run && !synced.other_work.is_empty() {
                app.output.fail(&not_sent(library, synced));
            }
            synced.failures.iter().for_each(|failure| app.output.fail(failure));
            if !synced.conflicts.is_empty() {
                app.output.answer_no();
            }
        }
        let json = || {
            let exchanged = Exchanged::of(results.iter().map(|(library, synced)| (*library, synced)));
            as_json(Answer { exchanged, dry_run: is_preview, operation: &app.context.operation })
        };
        app.output.emit(json, |text| {
            for (library, synced) in &results {
                describe(text, library, synced, is_preview);
                if dry_run {
                    text.line(super::changes::DRY_RUN);
                } else if !is_preview && !synced.incoming.is_empty() {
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

fn not_sent(library: &Library, synced: &Synced) -> Error {
    let force = library.command(&["sync", "--remote", &synced.remote, "--force"]);
    Error::new(format!("nothing was sent, as {} holds other work", synced.remote)).with_hint(format!(
        "name an empty private repository; or, if all its readers may have these skills, run `{force}`"
    ))
}

/// A timer runs from another folder, so a local path is made absolute.
fn absolute_remote(url: &str) -> Result<String> {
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

impl<'a> Exchanged<'a> {
    fn of(results: impl Iterator<Item = (&'a Library, &'a Synced)>) -> Self {
        let mut all = Self::default();
        for (library, synced) in results {
            all.conflicts
                .extend(synced.conflicts.iter().map(|conflict| answers::proposal(library, conflict)));
            let library = library.name.as_str();
            all.incoming.extend(synced.incoming.iter().map(|item| InLibrary { item, library }));
            all.outgoing.extend(synced.outgoing.iter().map(|item| InLibrary { item, library }));
            all.held.extend(synced.held.iter().map(|name| Held { library, name }));
            all.kept_back.extend(synced.kept_back.iter().map(|kept_back| KeptBackIn { library, kept_back }));
            all.notes.extend(synced.notes.iter().map(String::as_str));
        }
        all
    }
}

pub fn to_json<'a>(results: impl Iterator<Item = (&'a Library, &'a Synced)>) -> Value {
    as_json(Exchanged::of(results))
}

pub fn describe(text: &mut Text, library: &Library, synced: &Synced, dry_run: bool) {
    let Synced { remote, incoming, outgoing, conflicts, notes, .. } = synced;
    text.gap();
    text.line(format!("{} and {remote}: {} in, {} out", library.name, incoming.len(), outgoing.len()));
    for (way, movements) in [("in", incoming), ("out", outgoing)] {
        let rows = movements
            .iter()
            .map(|movement| vec![way.to_owned(), movement.path.clone(), movement.changes.join(", ")]);
        text.first_rows(&[], rows.collect(), MOST_LISTED, "`--json` lists them");
    }
    for file in incoming.iter().flat_map(|movement| &movement.executables) {
        text.line(format!("Executable, new or changed: {file}"));
    }
    let kept_back = synced.kept_back.iter().map(|kept| {
        let cause = match kept.cause {
            Cause::Ignored => "git ignores it",
            Cause::Private => "fewer people may read it than its SKILL.md",
        };
        let copy = if kept.on_remote { "; the remote's copy stays there" } else { "" };
        vec!["kept back".to_owned(), kept.path.clone(), format!("{cause}{copy}")]
    });
    text.first_rows(&[], kept_back.collect(), MOST_LISTED, "`--json` lists them");
    if !synced.other_work.is_empty() {
        text.line(format!(
            "{remote} holds other work ({}). A first push would send it {}, with every earlier version.",
            some_of(&synced.other_work, 5),
            count(outgoing.len(), "skill")
        ));
    }
    notes.iter().for_each(|note| text.line(format!("Note: {note}")));
    for conflict in conflicts {
        text.line(format!("Conflict in {}, which stays as it is here", conflict.subjects[0].name));
        if !dry_run {
            text.line(format!("  To see both sides: {}", library.command(&["proposals", &conflict.id])));
            let [accept, reject] = wording::answers(conflict);
            text.line(format!("  {accept}: {}", library.command(&["accept", &conflict.id])));
            text.line(format!("  {reject}: {}", library.command(&["reject", &conflict.id])));
        }
    }
}
