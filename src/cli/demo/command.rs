//! The real run, the gate and the overview, on a sample home that has nothing to do with the user's.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::home::Home;
use crate::answers::as_json;
use crate::catalog::{Catalog, Freshness};
use crate::cli::options::Globals;
use crate::cli::output::Output;
use crate::cli::{check_new, run, tidy};
use crate::duplicate::{self, Draft};
use crate::error::{At, Error, Result};
use crate::observe::{Machine, Selection};
use crate::tidy::Overview;
use crate::words::count;
use crate::{answers, job, time};

const NEXT_STEPS: [(&[&str], &str); 6] = [
    (&["tidy"], "review what each agent loads, and make it lean"),
    (&["show", "quarterly-tax"], "why an idle skill was kept"),
    (&["route", "帮我看看 C 盘为什么满了"], "the skill for a task"),
    (&["restore", "pdf-tables"], "bring a skill back"),
    (&["log", "pdf-tables"], "its whole history"),
    (&["undo"], "reverse the last operation"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder that is empty or does not exist yet [default: a new temporary one]
    dir: Option<PathBuf>,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    run: Value,
    draft: Value,
    root: &'a str,
    config: &'a str,
    commands: Vec<String>,
}

impl Args {
    pub fn run(self, globals: &Globals, output: &Output) -> Result<()> {
        let home = Home::create(self.fresh_dir()?, globals.now.unwrap_or_else(time::now))?;
        let context = home.context(0)?;
        let library = home.curated_library()?;
        let (runs, _) = job::run(&context, std::slice::from_ref(&library), job::Options::default())?;
        let draft = Draft::read(&home.dir.join("draft"))?;
        let catalog = Catalog::open(&context, std::slice::from_ref(&library), Freshness::Check)?;
        let check = duplicate::check(&catalog, &draft)?;
        let libraries = Selection::default().libraries_everywhere(&context)?;
        let machine = Machine::read(&context, &libraries)?;
        let overview = Overview::of(&machine, crate::tidy::proposals(&context, &machine)?);
        let json = || {
            as_json(Answer {
                run: run::to_json(&runs, &context.operation),
                draft: answers::check(&draft, &check, &[]),
                root: &library.root.to_string_lossy(),
                config: &context.policy_file.to_string_lossy(),
                commands: NEXT_STEPS.iter().map(|(words, _)| context.command(words)).collect(),
            })
        };
        output.emit(json, |text| {
            text.keep_narrow();
            text.line(format!("A sample home with two agents is in {}", home.dir.display()));
            text.line("The curator has looked after one of them for a year. This is its latest run:");
            run::describe(text, &runs[0]);
            if let Some(page) = &runs[0].page {
                text.line(format!("Its report: {}", page.display()));
            }
            text.gap();
            text.line("Then an agent drafts a skill, and `check-new` looks at it:");
            check_new::describe(text, &draft, &check);
            text.gap();
            text.line(format!(
                "For both agents together, `tidy` has {}:",
                count(overview.proposals.len(), "suggestion")
            ));
            tidy::describe_agents(text, &overview.best_costs());
            text.gap();
            text.line("Try these next. They change only the sample.");
            for (words, purpose) in NEXT_STEPS {
                text.line(format!("  # {purpose}"));
                text.line(format!("  {}", context.command(words)));
            }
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
