//! `curator check-new`

use std::path::{Path, PathBuf};

use super::App;
use super::output::Text;
use crate::catalog::Freshness;
use crate::duplicate::{self, Check, Draft, Level, Verdict};
use crate::error::{Error, Result};
use crate::{answers, files, skill, txn};

#[derive(clap::Args)]
pub struct Args {
    /// A SKILL.md, a folder with one, or - for stdin
    #[arg(required_unless_present_any = ["name", "description"])]
    draft: Option<PathBuf>,
    /// The draft's name
    #[arg(long)]
    name: Option<String>,
    /// What the draft is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Let the draft stand beside what it matches, and put this reason in the history
    #[arg(long, value_name = "REASON")]
    allow: Option<String>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let (draft, libraries) = (self.draft()?, app.selection.loaded_libraries(&app.context)?);
        let mut allowed = Vec::new();
        if let Some(reason) = &self.allow {
            let catalog = app.catalog(&libraries, Freshness::Check)?;
            let mut matches = duplicate::check(&catalog, &draft)?.matches;
            // The decision is about what blocks the draft, or else about what was raised.
            if matches.iter().any(|it| it.blocks) {
                matches.retain(|it| it.blocks);
            }
            for library in &libraries {
                let here = matches.iter().filter(|it| it.skill.library.name == library.name);
                let keys: Vec<_> = here.map(|it| it.skill.indexed.key.clone()).collect();
                if !keys.is_empty() {
                    let applied = txn::transact(&app.context, library, |it| {
                        duplicate::allow(it, &draft, &keys, reason)
                    })?;
                    applied.failures().for_each(|failure| app.output.fail(failure));
                    allowed.extend(applied.done.iter().map(|step| step.note().name.clone()));
                }
            }
        }
        let catalog = app.catalog(&libraries, Freshness::Check)?;
        let check = duplicate::check(&catalog, &draft)?;
        for secret in &check.secrets {
            app.output
                .warn(&Error::new(format!("the draft has a secret: {secret}")).with_hint(secret.advice()));
        }
        if check.verdict == Verdict::Blocked {
            app.output.answer_no();
        }
        let json = || {
            let mut fields = answers::check(&check);
            fields["allowed"] = allowed.clone().into();
            fields
        };
        app.output.emit(json, |text| {
            allowed.iter().for_each(|name| text.line(format!("Recorded that it may stand beside {name}.")));
            describe(text, &draft, &check);
        });
        Ok(())
    }

    fn draft(&self) -> Result<Draft> {
        let draft = match self.draft.as_deref() {
            Some(path) if path == Path::new("-") => {
                let name = Path::new("stdin");
                Draft::parse(files::read_stream(std::io::stdin(), name, skill::MAX_BYTES)?, name)?
            }
            Some(path) => Draft::read(path)?,
            None => Draft::default(),
        };
        draft.amended(self.name.as_deref(), self.description.as_deref())
    }
}

pub fn describe(text: &mut Text, draft: &Draft, check: &Check) {
    let name = if draft.name().is_empty() { "the draft" } else { draft.name() };
    text.line(match check.verdict {
        Verdict::Clear => format!("Clear: nothing stands against {name}."),
        Verdict::Review => format!("Review: {name} may be created, but look at these first."),
        Verdict::Blocked => format!("Blocked: {name} should not be created."),
    });
    let (major, minor): (Vec<_>, Vec<_>) =
        check.matches.iter().partition(|it| it.same_name || it.judgement.level == Level::Duplicate);
    for found in major {
        text.gap();
        text.line(found.finding());
        text.line(format!("  Why: {}", found.judgement.reasons.join("; ")));
        if !found.adds.is_empty() {
            text.line(format!("  The draft would add {}", found.adds.join(", ")));
        }
        found.advice().into_iter().for_each(|advice| text.line(format!("  {advice}")));
    }
    text.gap();
    let row = |it: &&duplicate::Match| {
        let state = it.skill.indexed.record.state.to_string();
        vec![it.skill.path().to_owned(), state, it.judgement.reasons.join("; ")]
    };
    text.table(&["RELATED", "STATE", "WHY"], minor.iter().map(row));
    if check.verdict == Verdict::Blocked {
        text.gap();
        text.line("If it really is another skill, run this again with --allow \"why it differs\".");
    }
}
