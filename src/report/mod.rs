//! One self-contained page about some libraries. The template escapes all that it is given.

mod charts;
mod diff;
mod machine;

use std::collections::HashMap;

use askama::Template;
use rayon::prelude::*;

use crate::audit::{self, Audit, Health};
use crate::catalog::Catalog;
use crate::config::Rule;
use crate::context::Context;
use crate::cost::{AgentCost, TOKENIZER, tier};
use crate::error::{Error, Result};
use crate::lifecycle::{self, Hold};
use crate::model::{Proposal, Proposed};
use crate::observe::{Machine, Skill, Snapshot};
use crate::route::{self, Stats};
use crate::tidy::Overview;
use crate::time::{self, Time};
use crate::words::{count, printable, shorten, some_of};
use crate::{duplicate, ops};
use charts::{Scatter, Timeline};
use diff::MOST_DIFFS;
use machine::Opening;

const MOST_LISTED: usize = 10;
/// A larger library takes too long to audit, and to write out, on every run.
pub const MOST_SKILLS: usize = 300;

#[derive(Template)]
#[template(path = "page.html")]
struct Page {
    machine: Opening,
    libraries: Vec<Chapter>,
    now: Time,
}

/// What the page says about one library.
struct Chapter {
    name: String,
    place: String,
    figures: Vec<(String, &'static str)>,
    attention: Vec<Notice>,
    timeline: Timeline,
    scatter: Scatter,
    groups: Vec<String>,
    proposals: Vec<Offer>,
    answers: duplicate::Answers,
    stats: Stats,
    rows: Vec<Row>,
    is_audited: bool,
}

struct Notice {
    is_serious: bool,
    text: String,
    next: String,
}

struct Offer {
    summary: String,
    evidence: Vec<String>,
    diff: Vec<diff::Line>,
    accept: String,
}

struct Row {
    path: String,
    description: String,
    state: String,
    is_live: bool,
    why: String,
    next: String,
    uses: u32,
    tokens: usize,
    score: Option<u32>,
    /// What cost it points: the ids of the rules, and their messages.
    rules: String,
    findings: String,
}

/// Unless it `is_whole`, the page has no scores, and only the costliest skills.
pub fn render(
    context: &Context,
    overview: &Overview,
    snapshots: &[&Snapshot],
    is_whole: bool,
    command: &dyn Fn(&[&str]) -> String,
) -> Result<String> {
    let most = if is_whole { usize::MAX } else { MOST_SKILLS };
    let chapter = |snapshot: &&Snapshot| {
        let audit = is_whole.then(|| audit::audit(context, overview.machine, &overview.prompts, snapshot));
        Chapter::of(context, overview, snapshot, audit.transpose()?.as_ref(), most)
    };
    let libraries = snapshots.iter().map(chapter).collect::<Result<_>>()?;
    let page = Page { machine: Opening::of(overview, most, command), libraries, now: context.now }
        .render()
        .map_err(|cause| Error::new(format!("cannot make the report: {cause}")))?;
    Ok(printable(&page))
}

impl Chapter {
    fn of(
        context: &Context,
        overview: &Overview,
        snapshot: &Snapshot,
        audit: Option<&Audit>,
        most: usize,
    ) -> Result<Self> {
        let library = &snapshot.library;
        let verdicts = lifecycle::verdicts(snapshot, &context.policy.lifecycle, false);
        let health: HashMap<_, _> =
            audit.iter().flat_map(|audit| &audit.skills).map(|skill| (&skill.key, skill)).collect();
        let tokens: Vec<_> =
            snapshot.skills.iter().map(|skill| overview.prompts.tokens_of(skill.id)).collect();
        let mut shown: Vec<_> = (0..snapshot.skills.len()).collect();
        shown.sort_by_key(|position| std::cmp::Reverse(tokens[*position]));
        shown.truncate(most);
        shown.sort_by_key(|position| (!snapshot.skills[*position].is_live(), *position));
        let row = |position: usize| {
            let skill = &snapshot.skills[position];
            Row::of(skill, &verdicts[position], tokens[position], health.get(&skill.key))
        };
        let rows: Vec<_> = shown.into_iter().map(row).collect();
        let is_own = |proposal: &&Proposal| {
            proposal.library == snapshot.number && !matches!(proposal.change, Proposed::Moves { .. })
        };
        let proposals: Vec<_> = overview.proposals.iter().filter(is_own).collect();
        let offer = |(position, proposal): (usize, &&Proposal)| Offer {
            summary: proposal.summary.clone(),
            evidence: proposal.evidence.clone(),
            diff: match position < MOST_DIFFS {
                true => diff::lines(&ops::proposal_diff(overview.machine, proposal).unwrap_or_default()),
                false => Vec::new(),
            },
            accept: library.command(&["accept", &proposal.id]),
        };
        let needs_index = audit.is_some() || snapshot.store.routes().exists();
        let catalog = needs_index.then(|| Catalog::of(context, snapshot)).transpose()?;
        let live = rows.iter().filter(|row| row.is_live);
        Ok(Self {
            name: library.name.clone(),
            place: format!("{} at {}", library.host, library.root.display()),
            figures: vec![
                (snapshot.live().count().to_string(), "live skills"),
                (snapshot.skills.iter().filter(|skill| skill.is_archived()).count().to_string(), "archived"),
                (tokens.iter().sum::<usize>().to_string(), "tokens in every prompt"),
                (proposals.len().to_string(), "to accept or reject"),
            ],
            attention: attention(context, snapshot, &verdicts, audit, proposals.len()),
            timeline: Timeline::of(&verdicts, context.now, most),
            scatter: Scatter::of(live.map(|row| (&*row.path, row.tokens, row.uses))),
            groups: audit
                .and(catalog.as_ref())
                .map(|catalog| groups(overview.machine, catalog))
                .transpose()?
                .unwrap_or_default(),
            proposals: proposals.par_iter().take(most).enumerate().with_max_len(1).map(offer).collect(),
            answers: duplicate::Answers::of(snapshot)?,
            stats: catalog.as_ref().map(route::stats).transpose()?.unwrap_or_default(),
            is_audited: audit.is_some(),
            rows,
        })
    }
}

impl Row {
    fn of(skill: &Skill, verdict: &lifecycle::Verdict, tokens: usize, health: Option<&&Health>) -> Self {
        let costly =
            health.iter().flat_map(|health| &health.findings).filter(|finding| finding.deduction > 0);
        let mut rules: Vec<_> = costly.clone().map(|finding| finding.rule.to_string()).collect();
        rules.dedup();
        Self {
            path: skill.path().to_owned(),
            description: shorten(&skill.summary.description, 160),
            state: skill.state().to_string(),
            is_live: skill.is_live(),
            why: verdict.explanation(),
            next: match (verdict.change, verdict.next) {
                (Some(change), _) => format!("{change} is due"),
                (None, next) => {
                    next.map(|(change, time)| format!("{} {change}", time::day(time))).unwrap_or_default()
                }
            },
            uses: skill.activity.uses,
            tokens,
            score: health.map(|health| health.score),
            rules: rules.join(", "),
            findings: costly.map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; "),
        }
    }
}

fn attention(
    context: &Context,
    snapshot: &Snapshot,
    verdicts: &[lifecycle::Verdict],
    audit: Option<&Audit>,
    proposals: usize,
) -> Vec<Notice> {
    let library = &snapshot.library;
    let mut notices = Vec::new();
    let mut add = |is_serious, text: String, next: String| notices.push(Notice { is_serious, text, next });
    for fault in snapshot.faults.serious().take(MOST_LISTED).chain(&library.open_host(context).warnings()) {
        add(true, fault.to_string(), fault.hint().unwrap_or_default().to_owned());
    }
    let findings = || audit.iter().flat_map(|audit| &audit.findings);
    let (twice, general): (Vec<_>, Vec<_>) =
        findings().partition(|finding| finding.rule == Rule::InstalledTwice);
    if !twice.is_empty() {
        add(
            true,
            format!("{} installed twice", count(twice.len(), "skill")),
            library.command(&["duplicates"]),
        );
    }
    for finding in general.iter().take(MOST_LISTED) {
        let is_large = matches!(finding.rule, Rule::Size | Rule::HostBudget);
        let cure = if is_large && !tier::movable(snapshot, &context.policy.lifecycle).is_empty() {
            "tier"
        } else {
            "audit"
        };
        add(finding.is_serious(), shorten(&finding.message, 240), library.command(&[cure]));
    }
    let held: Vec<_> =
        verdicts.iter().filter_map(|verdict| verdict.hold).filter(|hold| *hold != Hold::Exempt).collect();
    if let Some(hold) = held.first() {
        add(false, format!("{} held: {hold}", count(held.len(), "skill")), library.command(&["doctor"]));
    }
    let due = verdicts.iter().filter(|verdict| verdict.change.is_some()).count();
    let low =
        audit.iter().flat_map(|audit| &audit.skills).filter(|skill| skill.prescription.is_some()).count();
    let strong = audit.iter().flat_map(|audit| &audit.conflicts).filter(|conflict| conflict.strong).count();
    let waiting = [
        (due, "change", "due at the next run", &["run", "--dry-run"][..]),
        (proposals, "proposal", "to accept or reject", &["proposals"]),
        (strong, "pair", "of skills competing for the same tasks", &["audit"]),
        (low, "description", "to improve", &["audit"]),
    ];
    for (number, noun, what, command) in waiting.into_iter().filter(|(number, ..)| *number > 0) {
        add(false, format!("{} {what}", count(number, noun)), library.command(command));
    }
    notices
}

fn groups(machine: &Machine, catalog: &Catalog) -> Result<Vec<String>> {
    let groups = duplicate::survey(catalog, |pair| duplicate::is_apart(machine, pair))?
        .groups
        .into_iter()
        .filter(|group| group.level == duplicate::Level::Duplicate);
    Ok(groups
        .map(|group| {
            some_of(&group.members.iter().map(|member| member.path()).collect::<Vec<_>>(), MOST_LISTED)
        })
        .collect())
}
