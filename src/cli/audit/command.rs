//! Auditing each library, and storing its drafts as proposals.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::listing::{Audited, MOST_SHOWN};
use super::review;
use crate::answers::{self, InLibrary, as_json};
use crate::audit::{self, Finding, Format, Health};
use crate::cli::App;
use crate::cli::output::Text;
use crate::config::Rule;
use crate::cost::{Prompts, TOKENIZER, tier};
use crate::error::{At, Error, Result};
use crate::observe::{self, Library, Selection};
use crate::skill::FILE_NAME;
use crate::txn::Transaction;
use crate::words::count;

/// In a larger library, trying the drafts on the router takes as long as all the rest of an audit.
const MOST_DRAFTED_UNASKED: usize = 300;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of skills, or one skill
    dir: Option<PathBuf>,
    /// Exit with 1 on a serious finding
    #[arg(long)]
    strict: bool,
    /// Store the drafts of better descriptions as proposals
    #[arg(long)]
    propose: bool,
    /// List every skill, pair and draft, not only the worst
    #[arg(long)]
    all: bool,
    /// In a git checkout, report only what has changed since this branch or commit
    #[arg(long, value_name = "REF", conflicts_with = "propose")]
    base: Option<String>,
    /// Print the findings for a code review
    #[arg(long, ignore_case = true, conflicts_with = "propose")]
    format: Option<Format>,
}

#[derive(Default, Serialize)]
struct Answer<'a> {
    findings: Vec<InLibrary<'a, Finding>>,
    skills: Vec<&'a Health>,
    conflicts: Vec<InLibrary<'a, audit::Conflict>>,
    proposals: Vec<Value>,
    libraries: Vec<ListingSize<'a>>,
    tokenizer: &'a str,
}

#[derive(Serialize)]
struct ListingSize<'a> {
    name: &'a str,
    listed: usize,
    listed_tokens: usize,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        if let Some(base) = &self.base {
            if review::of_change(app, self.dir.as_deref(), base, self.format)? && self.strict {
                app.output.answer_no();
            }
            return Ok(());
        }
        let (libraries, only) = self.libraries(app)?;
        let context = &app.context;
        let machine = app.read(&app.with_others(&libraries))?;
        let prompts = Prompts::of(&machine);
        let audits = app.each(&libraries, |library| {
            let found = machine.snapshot_at(&library.root);
            let snapshot = found.ok_or_else(|| Error::new(format!("{} was not audited", library.name)))?;
            observe::warnings(context, snapshot).iter().for_each(|warning| app.output.warn(warning));
            let mut audit = audit::audit(context, &machine, &prompts, snapshot)?;
            if let Some(path) = &only {
                audit.skills.retain(|skill| skill.path == *path);
                audit.findings.retain(|finding| finding.skills.contains(path));
                audit.conflicts.retain(|conflict| [&conflict.a, &conflict.b].contains(&path));
            }
            let is_quick = audit.skills.len() <= MOST_DRAFTED_UNASKED;
            let has_drafts = self.format.is_none() && (self.propose || self.all || is_quick);
            let left_out =
                if has_drafts { audit::add_drafts(context, snapshot, &mut audit.skills)? } else { 0 };
            let mut proposals = Vec::new();
            if self.propose {
                if left_out > 0 {
                    let drafts = count(left_out, "draft");
                    app.output.warn(&Error::new(format!(
                        "left out {drafts} that would send a task to the wrong skill"
                    )));
                }
                proposals = audit::draft_proposals(snapshot, &audit.skills);
                if !context.is_dry_run {
                    proposals = Transaction::begin(context, library)?.add_proposals(0, proposals)?;
                }
            }
            let is_large = audit.findings.iter().any(|finding| finding.rule == Rule::Size);
            let movable = if is_large { tier::movable(snapshot, &context.policy.lifecycle).len() } else { 0 };
            Ok(Audited { library, audit, has_drafts, proposals, movable })
        })?;
        if self.strict && audits.iter().any(|audited| audited.audit.is_serious()) {
            app.output.answer_no();
        }
        let most = if self.all { usize::MAX } else { MOST_SHOWN };
        let stored = |text: &mut Text, Audited { library, proposals, .. }: &Audited| {
            text.gap();
            text.line(format!(
                "{} {} for {}: {}",
                if context.is_dry_run { "Would store" } else { "Stored" },
                count(proposals.len(), "proposal"),
                library.name,
                library.command(&["proposals"])
            ));
        };
        app.output.emit(
            || to_json(&audits),
            |text| {
                if let Some(format) = self.format {
                    let audits: Vec<_> =
                        audits.iter().map(|audited| (audited.library, &audited.audit)).collect();
                    return text.block(&format.render(&review::of_libraries(app, &audits)));
                }
                audits.iter().for_each(|audited| audited.describe(text, most));
                if self.propose {
                    audits.iter().for_each(|audited| stored(text, audited));
                }
            },
        );
        Ok(())
    }

    /// With the path of the one skill that is meant, if one is.
    fn libraries(&self, app: &App) -> Result<(Vec<Library>, Option<String>)> {
        let Some(dir) = &self.dir else { return Ok((app.libraries()?, None)) };
        let mut dir = crate::files::tidy(&std::path::absolute(dir).at(dir)?);
        if dir.ends_with(FILE_NAME) {
            dir.pop();
        }
        let is_one_skill = dir.join(FILE_NAME).exists();
        let only =
            if is_one_skill { dir.file_name().map(|name| name.to_string_lossy().into_owned()) } else { None };
        let root = if only.is_some() { dir.with_file_name("") } else { dir };
        Ok((Selection { root: Some(root), ..app.selection.clone() }.libraries(&app.context)?, only))
    }
}

fn to_json(audits: &[Audited]) -> Value {
    let mut answer = Answer { tokenizer: TOKENIZER, ..Answer::default() };
    for Audited { library, audit, proposals, .. } in audits {
        let name = library.name.as_str();
        answer.findings.extend(audit.findings.iter().map(|item| InLibrary { item, library: name }));
        answer.skills.extend(&audit.skills);
        answer.conflicts.extend(audit.conflicts.iter().map(|item| InLibrary { item, library: name }));
        answer.proposals.extend(proposals.iter().map(|proposal| answers::proposal(library, proposal)));
        answer.libraries.push(ListingSize { name, listed: audit.listed, listed_tokens: audit.listed_tokens });
    }
    as_json(answer)
}
