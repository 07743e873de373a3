//! `curator audit --base` and `--format`: the audit for a code review.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::answers::as_json;
use crate::audit::{self, Audit, ChangeAudit, Finding, Format, Health, Located, Review};
use crate::cli::App;
use crate::cli::output::Text;
use crate::config::Rule;
use crate::cost::TOKENIZER;
use crate::error::Result;
use crate::library::repository_around;
use crate::observe::Library;
use crate::words::count;

#[derive(Serialize)]
struct Answer<'a> {
    base: Option<&'a str>,
    changed: usize,
    tokenizer: &'a str,
    tokens: TokenChange,
    findings: Vec<NewFinding<'a>>,
    skills: &'a [Health],
}

#[derive(Serialize)]
struct TokenChange {
    before: usize,
    after: usize,
    change: i64,
}

#[derive(Serialize)]
struct NewFinding<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    skill: Option<&'a str>,
    /// Relative to the checkout. It replaces the finding's own, which is relative to the skill.
    file: &'a str,
    fingerprint: &'a str,
}

/// Says whether a new finding is serious.
pub fn of_change(app: &App, dir: Option<&Path>, base: &str, format: Option<Format>) -> Result<bool> {
    let dir = match dir {
        Some(file) if file.is_file() => file.parent().unwrap_or(file).to_owned(),
        Some(dir) => dir.to_owned(),
        None if app.selection.names_one() => app.only_library()?.root,
        None => app.context.dirs.current.clone(),
    };
    let change = audit::audit_change(&app.context, &Path::new(".").join(dir), app.selection.host, base)?;
    change.problems.iter().for_each(|problem| app.output.warn(problem));
    let mut review = Review::new(change.top.clone(), true, cost(&change));
    review.add_skills(&change.skills);
    app.output.emit(
        || to_json(&change, &review),
        |text| match format {
            Some(format) => text.block(&format.render(&review)),
            None => describe(text, &review),
        },
    );
    Ok(change.is_serious())
}

/// Paths are relative to the checkout that holds the first library, or else to the current folder.
pub fn of_libraries<'a>(app: &App, audits: &[(&Library, &'a Audit)]) -> Review<'a> {
    let top = audits.first().and_then(|(library, _)| repository_around(&library.root));
    let tokens: usize = audits.iter().map(|(_, audit)| audit.listed_tokens).sum();
    let cost = format!("The skills add {} to every prompt.", count(tokens, "token"));
    let mut review = Review::new(top.unwrap_or_else(|| app.context.dirs.current.clone()), false, cost);
    for (library, audit) in audits {
        // Each copy has a finding of its own.
        for finding in audit.findings.iter().filter(|finding| finding.rule != Rule::InstalledTwice) {
            review.add(finding, None, &library.real_root());
        }
        review.add_skills(&audit.skills);
    }
    review
}

fn cost(change: &ChangeAudit) -> String {
    let ChangeAudit { tokens_before, tokens_after, .. } = change;
    let skills = count(change.changed, "skill");
    match change.tokens_added() {
        0 => format!("{skills} changed; the tokens in every prompt stay the same."),
        added => format!(
            "{skills} changed; {added:+} tokens in every prompt, from {tokens_before} to {tokens_after}."
        ),
    }
}

fn describe(text: &mut Text, review: &Review) {
    for group in review.groups() {
        let Finding { severity, rule, message, .. } = group.first.finding;
        text.line(format!("{}: {severity} {rule}: {message}{}", group.first.place(), group.repeats()));
    }
    text.gap();
    text.line(format!("{}. {}", review.headline(), review.cost));
}

fn to_json<'a>(change: &ChangeAudit, review: &'a Review) -> Value {
    let findings = review.findings.iter().map(|located: &'a Located| NewFinding {
        finding: located.finding,
        skill: located.skill.map(|skill| skill.name.as_str()),
        file: &located.path,
        fingerprint: &located.fingerprint,
    });
    as_json(Answer {
        base: change.base.as_deref(),
        changed: change.changed,
        tokenizer: TOKENIZER,
        tokens: TokenChange {
            before: change.tokens_before,
            after: change.tokens_after,
            change: change.tokens_added(),
        },
        findings: findings.collect(),
        skills: &change.skills,
    })
}
