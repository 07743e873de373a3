//! One self-contained page about some libraries. The template escapes all that it is given.

mod charts;
mod diff;
mod machine;

use std::collections::HashMap;

use askama::Template;

use crate::audit::{Audit, Health, TOKENIZER, Tokens, tier};
use crate::catalog::Catalog;
use crate::config::Rule;
use crate::duplicate;
use crate::error::{Error, Result};
use crate::lifecycle::{self, Hold};
use crate::model::Proposal;
use crate::observe::{Skill, Snapshot};
use crate::route::{self, Stats};
use crate::tidy::AgentCost;
use crate::time::{self, Time};
use crate::words::{count, printable, shorten, some_of};
use charts::{Scatter, Timeline};
use diff::MOST_DIFFS;
pub use machine::Machine;

const MOST_LISTED: usize = 10;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    machine: &'a Machine,
    libraries: &'a [Chapter],
    now: Time,
}

/// What the page says about one library.
pub struct Chapter {
    name: String,
    place: String,
    figures: Vec<(String, &'static str)>,
    attention: Vec<Notice>,
    timeline: Timeline,
    scatter: Scatter,
    groups: Vec<String>,
    proposals: Vec<Offer>,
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

pub fn render(machine: &Machine, libraries: &[Chapter], now: Time) -> Result<String> {
    let page = Page { machine, libraries, now }
        .render()
        .map_err(|cause| Error::new(format!("cannot make the report: {cause}")))?;
    Ok(printable(&page))
}

impl Chapter {
    /// Without an `audit` it has no scores, and only the duplicates that are proposed for merging.
    pub fn of(
        snapshot: &Snapshot,
        audit: Option<&Audit>,
        proposals: &[Proposal],
        diff: impl Fn(&Proposal) -> String,
    ) -> Result<Self> {
        let (library, context) = (snapshot.library, snapshot.context);
        let (verdicts, tokens) =
            (lifecycle::verdicts(snapshot, false), Tokens::open(snapshot).listed(snapshot));
        let health: HashMap<_, _> = audit.iter().flat_map(|it| &it.skills).map(|it| (&it.key, it)).collect();
        let all = snapshot.skills.iter().zip(&verdicts).zip(tokens);
        let mut rows: Vec<_> = all
            .map(|((skill, verdict), tokens)| Row::of(skill, verdict, tokens, health.get(&skill.key)))
            .collect();
        rows.sort_by_key(|row| !row.is_live);
        let live: Vec<_> = rows.iter().filter(|row| row.is_live).collect();
        let offer = |(at, proposal): (usize, &Proposal)| Offer {
            summary: proposal.summary.clone(),
            evidence: proposal.evidence.clone(),
            diff: if at < MOST_DIFFS { diff::lines(&diff(proposal)) } else { Vec::new() },
            accept: library.command(&["accept", &proposal.id]),
        };
        let needs_index = audit.is_some() || snapshot.store.routes().exists();
        let catalog =
            needs_index.then(|| Catalog::around(snapshot, std::slice::from_ref(library))).transpose()?;
        let groups = catalog.as_ref().filter(|_| audit.is_some()).map(groups).transpose()?;
        Ok(Self {
            name: library.name.clone(),
            place: format!("{} at {}", library.host, library.root.display()),
            figures: vec![
                (live.len().to_string(), "live skills"),
                (snapshot.skills.iter().filter(|it| it.is_archived()).count().to_string(), "archived"),
                (live.iter().map(|row| row.tokens).sum::<usize>().to_string(), "tokens in every prompt"),
                (proposals.len().to_string(), "to accept or reject"),
            ],
            attention: attention(snapshot, &verdicts, audit, proposals.len()),
            timeline: Timeline::of(&verdicts, context.now),
            scatter: Scatter::of(live.iter().map(|row| (&*row.path, row.tokens, row.uses))),
            groups: groups.unwrap_or_default(),
            proposals: proposals.iter().enumerate().map(offer).collect(),
            stats: catalog.as_ref().map(route::stats).transpose()?.unwrap_or_default(),
            is_audited: audit.is_some(),
            rows,
        })
    }
}

impl Row {
    fn of(skill: &Skill, verdict: &lifecycle::Verdict, tokens: usize, health: Option<&&Health>) -> Self {
        let costly = health.iter().flat_map(|it| &it.findings).filter(|finding| finding.deduction > 0);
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
            tokens: if skill.is_live() { tokens } else { 0 },
            score: health.map(|health| health.score),
            rules: rules.join(", "),
            findings: costly.map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; "),
        }
    }
}

fn attention(
    snapshot: &Snapshot,
    verdicts: &[lifecycle::Verdict],
    audit: Option<&Audit>,
    proposals: usize,
) -> Vec<Notice> {
    let (library, mut notices) = (snapshot.library, Vec::new());
    let mut add = |is_serious, text: String, next: String| notices.push(Notice { is_serious, text, next });
    for fault in snapshot.faults().take(MOST_LISTED).chain(&snapshot.host().warnings()) {
        add(true, fault.to_string(), fault.hint().unwrap_or_default().to_owned());
    }
    let findings = || audit.iter().flat_map(|audit| &audit.findings);
    let (twice, general): (Vec<_>, Vec<_>) = findings().partition(|it| it.rule == Rule::InstalledTwice);
    if !twice.is_empty() {
        add(
            true,
            format!("{} installed twice", count(twice.len(), "skill")),
            library.command(&["duplicates"]),
        );
    }
    for finding in general.iter().take(MOST_LISTED) {
        let is_large = matches!(finding.rule, Rule::Size | Rule::HostBudget);
        let cure = if is_large && tier::movable(snapshot) > 0 { "tier" } else { "audit" };
        add(finding.is_serious(), shorten(&finding.message, 240), library.command(&[cure]));
    }
    let held: Vec<_> =
        verdicts.iter().filter_map(|verdict| verdict.hold).filter(|hold| *hold != Hold::Exempt).collect();
    if let Some(hold) = held.first() {
        add(false, format!("{} held: {hold}", count(held.len(), "skill")), library.command(&["doctor"]));
    }
    let due = verdicts.iter().filter(|verdict| verdict.change.is_some()).count();
    let low = audit.iter().flat_map(|it| &it.skills).filter(|skill| skill.prescription.is_some()).count();
    let strong = audit.iter().flat_map(|it| &it.conflicts).filter(|conflict| conflict.strong).count();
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

fn groups(catalog: &Catalog) -> Result<Vec<String>> {
    let groups = duplicate::survey(catalog)?
        .groups
        .into_iter()
        .filter(|group| group.level == duplicate::Level::Duplicate);
    Ok(groups
        .map(|group| some_of(&group.members.iter().map(|it| it.path()).collect::<Vec<_>>(), MOST_LISTED))
        .collect())
}
