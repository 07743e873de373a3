//! `curator proposals`, `curator accept` and `curator reject`

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;

use super::App;
use crate::answers::as_json;
use crate::error::{Error, Result};
use crate::model::{Group, Plan, Proposal, Proposed};
use crate::news::{Kind, News};
use crate::observe::{self, Machine};
use crate::ops::{self, Choices};
use crate::{answers, tidy};

#[derive(clap::Args)]
pub struct Args {
    /// Show this one, with its evidence and its diff
    id: Option<String>,
}

#[derive(clap::Args)]
pub struct Choice {
    /// An id that any command has printed
    #[arg(required_unless_present = "kind", value_name = "ID")]
    ids: Vec<String>,
    /// Every open proposal of this kind, such as describe
    #[arg(long, conflicts_with = "ids")]
    kind: Option<String>,
}

#[derive(clap::Args)]
pub struct Accept {
    #[command(flatten)]
    choice: Choice,
    /// Go ahead although a skill is pinned, is an installer's, or is needed by a job or another skill
    #[arg(long)]
    force: bool,
    /// Also change the jobs and settings that name a merged skill or its files
    #[arg(long)]
    repoint: bool,
    /// Leave this member out of a family
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "kind")]
    without: Vec<String>,
    /// Of copies that differ, keep the one at this path or in this library
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kind", "without"])]
    keep: Option<String>,
}

#[derive(clap::Args)]
pub struct Reject {
    #[command(flatten)]
    choice: Choice,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(Serialize)]
struct Answer<T> {
    proposals: Vec<T>,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    proposal: Value,
    outdated: bool,
    #[serde(flatten)]
    umbrella: Option<Umbrella<'a>>,
}

#[derive(Serialize)]
struct Umbrella<'a> {
    name: &'a str,
    tokens_saved: usize,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    listed: Listed<'a>,
    diff: Option<&'a str>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let machine = app.read(&app.libraries_everywhere()?)?;
        let mut proposals = tidy::proposals(&app.context, &machine)?;
        count_savings_of_families(&machine, &mut proposals);
        if let Some(id) = &self.id {
            return find(&machine, &proposals, id).map(|proposal| show(app, &machine, proposal));
        }
        proposals.extend(stored(&machine).filter(|proposal| is_outdated(&machine, proposal)).cloned());
        app.output.emit(
            || {
                as_json(Answer {
                    proposals: proposals.iter().map(|proposal| listed(&machine, proposal)).collect(),
                })
            },
            |text| {
                let row = |proposal: &Proposal| {
                    let outdated = if is_outdated(&machine, proposal) { " (outdated)" } else { "" };
                    let library = machine.snapshots[proposal.library].library.name.clone();
                    vec![
                        proposal.id.clone(),
                        proposal.change.kind().to_owned(),
                        library,
                        proposal.line() + outdated,
                    ]
                };
                text.table(&["ID", "KIND", "LIBRARY", "PROPOSAL"], proposals.iter().map(row));
                text.gap();
                text.line(match proposals.first() {
                    Some(first) => format!("To see one: {}", app.command(&["proposals", &first.id])),
                    None => "No proposals.".to_owned(),
                });
            },
        );
        Ok(())
    }
}

impl Accept {
    pub fn run(self, app: &App) -> Result<()> {
        self.choice.answer(app, |machine, proposals| {
            let mut choices = Choices::new(machine, self.force);
            for &proposal in proposals {
                let proposal = &match &self.keep {
                    Some(chosen) => tidy::keeping(machine, proposal, chosen)?,
                    None if self.without.is_empty() => proposal.clone(),
                    None => tidy::without(machine, proposal, &self.without)?,
                };
                if self.choice.kind.is_some() && proposal.group() == Group::Drifted && !proposal.is_routine()
                {
                    app.output.warn(
                        &Error::new(format!("{} was left alone", proposal.title()))
                            .with_hint(tidy::wording::reason(proposal)),
                    );
                    continue;
                }
                if proposal.is_advice() {
                    let error = Error::new(format!("proposal {} is only advice", proposal.id));
                    return Err(error.with_hint(tidy::wording::reason(proposal)));
                }
                choices.accept(proposal, &|_| Ok(()))?;
            }
            ops::repoint(machine, choices.plan, self.repoint)
        })
    }
}

impl Reject {
    pub fn run(self, app: &App) -> Result<()> {
        self.choice.answer(app, |machine, proposals| {
            let mut choices = Choices::new(machine, false);
            proposals.iter().try_for_each(|proposal| choices.reject(proposal, self.reason.as_deref()))?;
            Ok(choices.plan)
        })
    }
}

impl Choice {
    fn answer(&self, app: &App, decide: impl FnOnce(&Machine, &[&Proposal]) -> Result<Plan>) -> Result<()> {
        News::mark_seen(&app.context, |item| item.kind == Kind::Proposal);
        app.change_all(&app.libraries_everywhere()?, |machine| {
            let open = tidy::proposals(&app.context, machine)?;
            let mut chosen =
                self.ids.iter().map(|id| find(machine, &open, id)).collect::<Result<Vec<_>>>()?;
            let is_of_kind = |proposal: &&Proposal| {
                let is_duplicate = proposal.group() == Group::Duplicate;
                self.kind
                    .as_ref()
                    .is_some_and(|kind| kind == proposal.change.kind() || kind == "duplicate" && is_duplicate)
            };
            chosen.extend(open.iter().filter(is_of_kind).filter(|proposal| !proposal.is_advice()));
            if chosen.is_empty() {
                return Err(Error::new("no open proposal is of that kind")
                    .with_hint("`curator proposals` lists them"));
            }
            let mut seen = HashSet::new();
            let mut subjects = chosen.iter().flat_map(|proposal| &proposal.subjects);
            if let Some(again) = subjects.find(|subject| !seen.insert((subject.library, &subject.key))) {
                return Err(Error::new(format!("two of these proposals are about {}", again.name))
                    .with_hint("accept or reject them one at a time"));
            }
            decide(machine, &chosen)
        })
    }
}

fn count_savings_of_families(machine: &Machine, proposals: &mut Vec<Proposal>) {
    let families: Vec<_> = proposals.extract_if(.., |proposal| proposal.group() == Group::Family).collect();
    if !families.is_empty() {
        proposals.extend(tidy::Overview::of(machine, families).proposals);
        proposals.sort_by_key(Proposal::group);
    }
}

fn is_outdated(machine: &Machine, proposal: &Proposal) -> bool {
    let skills = machine.subjects(proposal);
    skills.iter().zip(&proposal.subjects).any(|(skill, subject)| skill.content != subject.content)
}

/// The open ones that earlier commands stored, whether or not they would be made again today.
fn stored(machine: &Machine) -> impl Iterator<Item = &Proposal> {
    let all = machine.snapshots.iter().flat_map(|snapshot| &snapshot.proposals.proposals);
    all.filter(|proposal| observe::is_open(&machine.snapshots[proposal.library], proposal))
}

fn listed<'a>(machine: &Machine, proposal: &'a Proposal) -> Listed<'a> {
    let umbrella = match &proposal.change {
        Proposed::Family { name, .. } => Some(Umbrella { name, tokens_saved: proposal.tokens_saved }),
        _ => None,
    };
    Listed {
        proposal: answers::proposal(&machine.snapshots[proposal.library].library, proposal),
        outdated: is_outdated(machine, proposal),
        umbrella,
    }
}

pub fn show(app: &App, machine: &Machine, proposal: &Proposal) {
    let diff = ops::proposal_diff(machine, proposal).map_err(|error| app.output.warn(&error)).ok();
    let json = || {
        let shown = Shown { listed: listed(machine, proposal), diff: diff.as_deref() };
        as_json(Answer { proposals: vec![shown] })
    };
    app.output.emit(json, |text| {
        text.paragraph(format!("{}: {}", proposal.id, proposal.line()));
        text.table(
            &[],
            tidy::wording::details(machine, proposal).into_iter().map(|line| vec!["-".to_owned(), line]),
        );
        text.gap();
        text.block(diff.as_deref().unwrap_or_default());
        text.gap();
        let [accept, reject] = tidy::wording::answers(proposal);
        if !proposal.is_advice() {
            text.line(format!("{accept}: {}", app.command(&["accept", &proposal.id])));
        }
        if proposal.group() == Group::Family {
            text.line(format!(
                "To leave one out: {}",
                app.command(&["accept", &proposal.id, "--without", "NAME"])
            ));
        }
        text.line(format!("{reject}: {}", app.command(&["reject", &proposal.id])));
    });
}

fn find<'p>(machine: &'p Machine, open: &'p [Proposal], id: &str) -> Result<&'p Proposal> {
    let start = id.to_lowercase();
    let mut seen = HashSet::new();
    let all =
        open.iter().chain(stored(machine)).filter(|proposal| seen.insert((proposal.library, &proposal.id)));
    let mut fitting = all.filter(|proposal| start.len() >= 4 && proposal.id.starts_with(&start));
    match (fitting.next(), fitting.next()) {
        (Some(found), None) => Ok(found),
        (Some(_), Some(_)) => Err(Error::new(format!("several proposals begin with `{id}`"))
            .with_hint("give the whole id, and `--library`")),
        (None, _) => Err(Error::new(format!("no open proposal has the id `{id}`"))
            .with_hint("`curator proposals` lists them")),
    }
}
