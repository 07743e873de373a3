//! `curator check-new`

use std::path::{Path, PathBuf};

use super::App;
use super::output::Text;
use crate::catalog::Freshness;
use crate::duplicate::{self, Check, Draft, Level, Match, Nearest, Verdict};
use crate::error::{Error, Result};
use crate::words::shorten;
use crate::{answers, files, skill, txn};

/// In characters.
const LONGEST_DESCRIPTION: usize = 160;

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
        let draft = self.draft()?;
        let libraries = app.selection.loaded_libraries(&app.context)?;
        let mut allowed = Vec::new();
        if let Some(reason) = &self.allow {
            let catalog = app.catalog(&libraries, Freshness::Check)?;
            let mut matches = duplicate::check(&catalog, &draft)?.matches;
            // The decision is about what blocks the draft, or else about what was raised.
            if matches.iter().any(|found| found.blocks) {
                matches.retain(|found| found.blocks);
            }
            let names: Vec<_> = matches.iter().map(|found| found.skill.name()).collect();
            if !names.is_empty()
                && app.previews(|| format!("let the draft stand beside {}", names.join(", ")))
            {
                return Ok(());
            }
            for library in &libraries {
                let here = matches.iter().filter(|found| found.skill.library.name == library.name);
                let keys: Vec<_> = here.map(|found| found.skill.indexed.key.clone()).collect();
                if !keys.is_empty() {
                    let applied = txn::transact(&app.context, library, |snapshot| {
                        duplicate::allow(snapshot, &draft, &keys, reason)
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
        let json = || answers::check(&draft, &check, &allowed);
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
        Verdict::Review => format!("Review: {name} may be created, unless one of these does its job."),
        Verdict::Blocked => format!("Blocked: {name} should not be created."),
    });
    let is_major = |found: &&Match| found.same_name || found.judgement.level == Level::Duplicate;
    let major: Vec<_> = check.matches.iter().filter(is_major).collect();
    for found in &major {
        text.gap();
        text.line(found.finding());
        text.line(format!("  Why: {}", found.judgement.reasons.join("; ")));
        if !found.adds.is_empty() {
            text.line(format!("  The draft would add {}", found.adds.join(", ")));
        }
        if let Some(advice) = found.advice() {
            text.line(format!("  {advice}"));
        }
    }
    text.gap();
    let is_untold = |near: &&Nearest| major.iter().all(|found| found.holder().doc != near.skill.doc);
    let row = |Nearest { skill, .. }: &Nearest| {
        let description = shorten(&skill.indexed.description, LONGEST_DESCRIPTION);
        vec![skill.path().to_owned(), skill.indexed.record.state.to_string(), description]
    };
    text.table(&["NEAREST", "STATE", "DESCRIPTION"], check.nearest.iter().filter(is_untold).map(row));
    if let Some(fold) = check.fold_command(draft) {
        text.gap();
        text.line(format!("It takes in several skills. Once it exists, fold them into it: {fold}"));
    }
    if check.verdict == Verdict::Blocked {
        text.gap();
        text.line("If it really is another skill, run this again with --allow \"why it differs\".");
    }
}
