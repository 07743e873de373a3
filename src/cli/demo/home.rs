//! Setting up the demo's home: two agents, their skills, and a past.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::{DEMO_VARIABLE, Dirs};
use crate::context::Context;
use crate::error::{At, Result};
use crate::files;
use crate::hook;
use crate::observe::{Library, Prefer, Selection, Snapshot};
use crate::time::{Time, day_number};
use crate::txn::Transaction;
use crate::words::shell_word;

static SAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/demo");

/// The samples lie under plain names in the repository, where no real agent loads them.
const PLACES: [(&str, &str); 2] = [("skills", ".hermes/skills"), ("claude", ".claude")];

pub struct Home {
    pub dir: PathBuf,
    now: Time,
}

/// `past.toml`: what happened to the samples, in days before today.
#[derive(Deserialize)]
struct Past {
    first_run: i64,
    created: BTreeMap<String, i64>,
    used: BTreeMap<String, Vec<i64>>,
    /// The other agent's own counter.
    counted: BTreeMap<String, Counted>,
    /// By path in the home. The other files are as old as the first run.
    edited: BTreeMap<String, i64>,
}

#[derive(Deserialize)]
struct Counted {
    uses: u32,
    last: i64,
}

impl Home {
    pub fn create(dir: PathBuf, now: Time) -> Result<Self> {
        let home = Self { dir, now };
        let file = Path::new("past.toml");
        let past = SAMPLE.get_file(file).and_then(|sample| sample.contents_utf8()).unwrap_or_default();
        let past: Past = toml::from_str(past).at(file)?;
        SAMPLE.dirs().try_for_each(|folder| home.extract(folder, &past))?;
        home.write_launcher()?;
        home.write_policy()?;
        home.write_counter(&past)?;
        home.replay(&past)?;
        Ok(home)
    }

    pub fn context(&self, days_ago: i64) -> Result<Context> {
        Context::load_in(self.dirs(), None, Some(self.days_ago(days_ago)))
    }

    /// The one that the curator has looked after. It has only seen the other agent's.
    pub fn curated_library(&self) -> Result<Library> {
        let selection = Selection { library: Some("demo".to_owned()), ..Selection::default() };
        selection.first_library(&self.context(0)?)
    }

    fn launcher(&self) -> PathBuf {
        self.dir.join("curator")
    }

    fn dirs(&self) -> Dirs {
        Dirs::of_demo(self.launcher())
    }

    fn days_ago(&self, days: i64) -> Time {
        self.now - TimeDelta::days(days)
    }

    fn extract(&self, folder: &Dir, past: &Past) -> Result<()> {
        for sample in folder.files() {
            let moved =
                |(from, to): &(&str, &str)| Some(Path::new(to).join(sample.path().strip_prefix(from).ok()?));
            let path = PLACES.iter().find_map(moved).unwrap_or_else(|| sample.path().to_owned());
            let age = *past.edited.get(&*path.to_string_lossy()).unwrap_or(&past.first_run);
            let file = self.dir.join(path);
            files::replace(&file, sample.contents())?;
            File::open(&file).and_then(|opened| opened.set_modified(self.days_ago(age).into())).at(&file)?;
        }
        folder.dirs().try_for_each(|inner| self.extract(inner, past))
    }

    fn write_launcher(&self) -> Result<()> {
        let file = self.launcher();
        let program = std::env::current_exe().at(Path::new("curator"))?;
        let [own, program] = [&file, &program].map(|path| shell_word(&path.to_string_lossy()));
        let script = format!(
            "#!/bin/sh\n# Runs the curator with this folder as its home.\nunset CURATOR_CONFIG\n\
             {DEMO_VARIABLE}={own} exec {program} \"$@\"\n"
        );
        files::replace(&file, script.as_bytes())?;
        fs::set_permissions(&file, PermissionsExt::from_mode(0o755)).at(&file)
    }

    /// With whole paths, so that it also works as `--config` from the user's real home.
    fn write_policy(&self) -> Result<()> {
        let dirs = self.dirs();
        let [data, cache, root] =
            [dirs.data.join("curator"), dirs.cache.join("curator"), self.dir.join(PLACES[0].1)]
                .map(|path| toml::Value::from(&*path.to_string_lossy()));
        let policy = format!(
            "[storage]\ndata = {data}\ncache = {cache}\n\n[lifecycle]\npins = [\"incident-*\"]\n\n[libraries.demo]\nroot = {root}\n"
        );
        files::replace(&dirs.default_policy(), policy.as_bytes())
    }

    fn write_counter(&self, past: &Past) -> Result<()> {
        let entry = |counted: &Counted| json!({"usageCount": counted.uses, "lastUsedAt": self.days_ago(counted.last).timestamp_millis()});
        let usage: Value = past.counted.iter().map(|(name, counted)| (name, entry(counted))).collect();
        files::replace(&self.dir.join(".claude.json"), json!({"skillUsage": usage}).to_string().as_bytes())
    }

    fn note_weekly_work(&self, past: &Past) -> Result<()> {
        let context = self.context(past.first_run)?;
        let days = (0..=past.first_run).step_by(7).map(|days| day_number(self.days_ago(days))).collect();
        for library in Selection::default().libraries_everywhere(&context)? {
            Transaction::begin(&context, &library)?;
            hook::trace::note_work(&context, library.host, &days)?;
        }
        Ok(())
    }

    /// Does on earlier dates what a timer and an agent would have done.
    fn replay(&self, past: &Past) -> Result<()> {
        let library = self.curated_library()?;
        let later = self.dir.join("later");
        let observe = |days: i64| Transaction::begin(&self.context(days)?, &library).map(drop);
        for path in past.created.keys() {
            move_folder(&library.root.join(path), &later.join(path))?;
        }
        observe(past.first_run)?;
        self.note_weekly_work(past)?;
        for (path, days) in &past.created {
            move_folder(&later.join(path), &library.root.join(path))?;
            observe(*days)?;
        }
        for (name, days) in
            past.used.iter().flat_map(|(name, uses)| uses.iter().map(move |days| (name, *days)))
        {
            let context = self.context(days)?;
            let snapshot = Snapshot::read(&context, &library)?;
            snapshot.store.record_use(&snapshot.resolve(name, Prefer::Live)?.key, context.now, None, None)?;
        }
        fs::remove_dir_all(&later).at(&later)
    }
}

/// As an agent would, outside the curator.
fn move_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.with_file_name("")).and_then(|()| fs::rename(from, to)).at(from)
}
