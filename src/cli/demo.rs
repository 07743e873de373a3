//! `curator demo`: the real pass, on a sample library with a policy and a history of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::json;

use super::options::Globals;
use super::output::Output;
use super::{check_new, run};
use crate::catalog::{Catalog, Freshness};
use crate::context::Context;
use crate::duplicate::{self, Draft};
use crate::error::{At, Error, Result};
use crate::observe::{Library, Prefer, Selection, Snapshot};
use crate::time::{self, Time};
use crate::txn::Transaction;
use crate::words::shell_word;
use crate::{answers, files, job};

static SAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/demo");

const SUGGESTIONS: [(&str, &str); 8] = [
    ("list", "every skill, why, and what happens next"),
    ("show quarterly-tax", "why an idle skill was kept"),
    ("route '帮我看看 C 盘为什么满了'", "the skill for a task"),
    ("proposals", "the merge that awaits you"),
    ("audit", "how well an agent can choose among these"),
    ("restore pdf-tables", "bring one back"),
    ("log pdf-tables", "its whole life"),
    ("undo", "reverse the last operation"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder that is empty or does not exist yet [default: a new temporary one]
    dir: Option<PathBuf>,
}

/// `past.toml`: what happened to the sample, in days before today.
#[derive(Deserialize)]
struct Past {
    first_run: i64,
    created: BTreeMap<String, i64>,
    used: BTreeMap<String, Vec<i64>>,
}

impl Args {
    pub fn run(self, globals: &Globals, output: &Output) -> Result<()> {
        let dir = self.fresh_dir()?;
        SAMPLE.extract(&dir).at(&dir)?;
        let (policy, now) = (dir.join("curator.toml"), globals.now.unwrap_or_else(time::now));
        let context = Context::load(Some(&policy), Some(now))?;
        let library = Selection { library: Some("demo".to_owned()), ..Selection::default() }
            .libraries(&context)?
            .swap_remove(0);
        replay_past(&dir, &library, now)?;
        let context = Context::load(Some(&policy), Some(now))?;
        let runs = [(&library, job::run(&context, &library, job::Options::default())?)];
        let (draft, catalog) = (
            Draft::read(&dir.join("draft"))?,
            Catalog::open(&context, std::slice::from_ref(&library), Freshness::Check)?,
        );
        let check = duplicate::check(&catalog, &draft)?;

        // After `cargo run` the program is not on the PATH.
        let program = std::env::current_exe()
            .map_or("curator".into(), |program| shell_word(&program.to_string_lossy()));
        let prefix = format!("{program} --config {} --library demo", shell_word(&policy.to_string_lossy()));
        let json = || {
            let mut fields = run::to_json(&runs, &context.operation);
            fields["draft"] = answers::check(&check);
            fields["root"] = json!(library.root.to_string_lossy());
            fields["config"] = json!(policy.to_string_lossy());
            fields["commands"] =
                SUGGESTIONS.iter().map(|(command, _)| format!("{prefix} {command}")).collect();
            fields
        };
        output.emit(json, |text| {
            text.line(format!("A sample library, with its own history, is in {}", dir.display()));
            run::describe(text, &library, &runs[0].1, false);
            text.line("Then an agent drafts a skill, and `curator check-new` looks at it.");
            check_new::describe(text, &draft, &check);
            text.gap();
            runs[0]
                .1
                .page
                .iter()
                .for_each(|page| text.line(format!("All of it on one page: {}", page.display())));
            text.gap();
            text.line("Try next:");
            for (command, purpose) in SUGGESTIONS {
                text.line(format!("  # {purpose}"));
                text.line(format!("  {prefix} {command}"));
            }
            text.gap();
            text.line(format!("To preview your own skills: {program} run --dry-run --root DIR"));
        });
        Ok(())
    }

    fn fresh_dir(&self) -> Result<PathBuf> {
        let Some(dir) = &self.dir else {
            let dir = tempfile::Builder::new().prefix("curator-demo-").tempdir().at(&std::env::temp_dir())?;
            return Ok(dir.keep());
        };
        fs::create_dir_all(dir).at(dir)?;
        if fs::read_dir(dir).at(dir)?.next().is_some() {
            return Err(Error::in_file(dir, "not empty").with_hint("name a new folder, or none"));
        }
        dir.canonicalize().at(dir)
    }
}

/// Gives the sample its past, by doing on earlier dates what a timer and an agent would have done.
fn replay_past(dir: &Path, library: &Library, now: Time) -> Result<()> {
    let file = dir.join("past.toml");
    let past: Past = toml::from_str(&files::read_text(&file, files::MIB)?).at(&file)?;
    let days_ago =
        |days: i64| Context::load(Some(&dir.join("curator.toml")), Some(now - TimeDelta::days(days)));
    let observe = |days: i64| Transaction::begin(&days_ago(days)?, library).map(drop);
    let later = dir.join("later");
    for path in past.created.keys() {
        move_folder(&library.root.join(path), &later.join(path))?;
    }
    observe(past.first_run)?;
    for (path, days) in &past.created {
        move_folder(&later.join(path), &library.root.join(path))?;
        observe(*days)?;
    }
    for (name, days) in past.used.iter().flat_map(|(name, uses)| uses.iter().map(move |days| (name, *days))) {
        let context = days_ago(days)?;
        let snapshot = Snapshot::read(&context, library)?;
        snapshot.store.record_use(&snapshot.resolve(name, Prefer::Live)?.key, context.now, None, None)?;
    }
    fs::remove_dir_all(&later).at(&later)
}

/// As an agent would, outside the curator.
fn move_folder(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to.with_file_name("")).and_then(|()| std::fs::rename(from, to)).at(from)
}
