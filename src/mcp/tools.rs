//! What each MCP tool does.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::answers::{StepAnswer, as_json};
use crate::catalog::{Catalog, Freshness};
use crate::context::Context;
use crate::duplicate::{self, Draft};
use crate::error::{At, Error, Result};
use crate::library::{self, Package};
use crate::observe::{Library, Prefer};
use crate::route::{self, Router};
use crate::skill::{self, FILE_NAME};
use crate::store::Outcome;
use crate::{answers, files, ops, txn};

pub struct Tools {
    pub context: Context,
    pub libraries: Vec<Library>,
}

#[derive(Serialize)]
struct Loaded<'a> {
    name: &'a str,
    path: &'a str,
    folder: &'a str,
    content: &'a str,
    files: Vec<String>,
}

#[derive(Serialize)]
struct Recorded<'a> {
    name: &'a str,
    path: &'a str,
    outcome: Outcome,
}

#[derive(Serialize)]
struct Restored<'a> {
    changes: Vec<StepAnswer<'a>>,
    operation: &'a str,
}

impl Tools {
    pub fn route(&self, task: &str) -> Result<Value> {
        let catalog = self.catalog()?;
        let routes = [Router::new(&catalog, route::Options { top: 3, ..Default::default() }).route(task)?];
        route::log(&catalog, &routes, None, route::TaskSource::Conversation)
            .unwrap_or_else(|error| tracing::debug!("{error}"));
        Ok(answers::route(&routes[0], false))
    }

    pub fn load_skill(&self, name: &str, file: Option<&str>) -> Result<Value> {
        let catalog = self.catalog()?;
        let skill = catalog.resolve(name)?;
        let store = skill.library.store(&self.context);
        let live_dir = if skill.is_live() { skill.dir() } else { None };
        let Some(dir) = live_dir else {
            store.record_miss(&skill.indexed.key, self.context.now)?;
            let hint = match catalog.keeper(skill)? {
                Some(keeper) => format!("{} does its work now", keeper.name()),
                None => "the `restore` tool brings it back".to_owned(),
            };
            return Err(
                Error::new(format!("{} is {}", skill.name(), skill.indexed.record.state)).with_hint(hint)
            );
        };
        let paths: Vec<_> = Package::list(&dir)?.files.into_iter().map(|file| file.path).collect();
        let wanted = files::tidy(Path::new(file.unwrap_or(FILE_NAME)));
        let is_instructions = wanted == Path::new(FILE_NAME);
        // By its real path, so that no link leads outside, or to an unversioned file such as `.env`.
        let real_dir = dir.canonicalize().at(&dir)?;
        if !is_instructions
            && !paths.iter().any(|path| real_dir.join(path) == files::real(&dir.join(&wanted)))
        {
            return Err(Error::new(format!("{} is not a file of {}", wanted.display(), skill.name()))
                .with_hint("leave out `file` to get the list of its files"));
        }
        if !is_instructions && is_private(&skill.library.root, &dir, &wanted)? {
            return Err(Error::new(format!(
                "{} is ignored by git or private, so it is not sent",
                wanted.display()
            ))
            .with_hint("ask the user for what you need of it"));
        }
        let content = files::read_text(&dir.join(&wanted), skill::MAX_BYTES)?;
        let content = crate::secret::hide_except(&content, &self.context.policy.secrets.allow);
        if is_instructions {
            store.record_use(&skill.indexed.key, self.context.now, None, None)?;
            route::choose_for_last(&catalog, skill)?;
        }
        Ok(as_json(Loaded {
            name: skill.name(),
            path: skill.path(),
            folder: &dir.to_string_lossy(),
            content: &content,
            files: paths.iter().map(|path| path.display().to_string()).collect(),
        }))
    }

    pub fn check_draft(&self, content: String) -> Result<Value> {
        let source = Path::new("content");
        let draft = Draft::parse(files::read_stream(content.as_bytes(), source, skill::MAX_BYTES)?, source)?;
        Ok(answers::check(&draft, &duplicate::check(&self.catalog()?, &draft)?, &[]))
    }

    pub fn record_outcome(&self, name: &str, outcome: &str, error: Option<&str>) -> Result<Value> {
        let outcome: Outcome =
            outcome.parse().map_err(|expected| Error::new(format!("outcome: {expected}")))?;
        let catalog = self.catalog()?;
        let skill = catalog.resolve(name)?;
        skill.library.store(&self.context).record_outcome(
            &skill.indexed.key,
            self.context.now,
            outcome,
            error,
        )?;
        Ok(as_json(Recorded { name: skill.name(), path: skill.path(), outcome }))
    }

    pub fn restore(&self, name: &str) -> Result<Value> {
        let library = self.catalog()?.resolve(name)?.library.clone();
        let applied = txn::transact(&self.context, &library, |snapshot| {
            if snapshot.resolve(name, Prefer::Retired)?.is_live() {
                return Err(Error::new(format!("{name} is live already")).with_hint("`load_skill` reads it"));
            }
            ops::restore(snapshot, name)
        })?;
        let steps = applied.into_result()?;
        let changes = steps.iter().map(|step| answers::step(&library, step)).collect();
        Ok(as_json(Restored { changes, operation: &self.context.operation }))
    }

    fn catalog(&self) -> Result<Catalog<'_>> {
        Catalog::open(&self.context, &self.libraries, Freshness::Check)
    }
}

/// An agent loads its own skills whether or not git ignores them, so in an ignored one only permissions count.
fn is_private(root: &Path, dir: &Path, file: &Path) -> Result<bool> {
    let mut private = library::private_files(root, dir)?;
    if private.contains(Path::new(FILE_NAME)) {
        let permissions = Package::list(dir)?.permissions;
        private.retain(|path| library::has_fewer_readers(&permissions, path));
    }
    Ok(private.iter().any(|path| files::real(&dir.join(path)) == files::real(&dir.join(file))))
}
