//! How well an agent can choose among a library's skills, and what would help. It only reads.

mod change;
mod conflicts;
mod draft_check;
mod drafts;
mod excerpts;
mod finding;
mod formats;
mod health;
mod hosts;
mod language;
mod links;
mod prescribe;
mod secrets;
mod siblings;
mod skill_audit;
mod spec;
mod twice;
mod wording;

use std::collections::HashSet;

use rayon::prelude::*;

use crate::catalog::Catalog;
use crate::config::{self, Rule};
use crate::context::Context;
use crate::cost::Prompts;
use crate::error::Result;
use crate::observe::{Agent, Machine, Snapshot};
pub use change::{ChangeAudit, audit_change};
pub use conflicts::Conflict;
pub use drafts::{add_drafts, draft_proposals};
pub use finding::{Finding, Severity};
pub use formats::{Format, Located, Review};
pub use health::Health;
pub use prescribe::prescribe;
use skill_audit::SkillAudit;

pub struct Audit {
    /// How many skills the host lists, from this library and those that it reads with it.
    pub listed: usize,
    /// What this library's part of that listing costs.
    pub listed_tokens: usize,
    /// About the library as a whole.
    pub findings: Vec<Finding>,
    pub conflicts: Vec<Conflict>,
    /// The live ones, in order of path.
    pub skills: Vec<Health>,
}

/// Audits one library of the machine.
pub fn audit(context: &Context, machine: &Machine, prompts: &Prompts, snapshot: &Snapshot) -> Result<Audit> {
    let policy = &context.policy.audit;
    let libraries = snapshot.library.with_companions(context);
    let catalog = Catalog::around(context, &machine.snapshots, &libraries)?;
    let own = catalog.live()?.into_iter().filter(|hit| hit.library.name == snapshot.library.name);
    let own: Vec<_> = own.filter_map(|hit| Some((snapshot.skill(&hit.indexed.key)?, hit))).collect();

    let begin = |position: usize| {
        (context.progress)("Auditing skills", position + 1, own.len());
        let (skill, hit) = own[position];
        let mut audit = SkillAudit::begin(skill, hit, policy);
        audit.findings.extend(secrets::findings(&audit.dir, &context.policy.secrets.allow));
        audit
    };
    let mut audits: Vec<SkillAudit> = (0..own.len()).into_par_iter().map(begin).collect();

    let mut findings = twice::installed_twice(machine, snapshot.number, &mut audits);
    let rivals = conflicts::rivals(&catalog, &audits, policy)?;
    let conflicts = if policy.is_on(Rule::Conflict) {
        conflicts::conflicts(&audits, &rivals, policy)
    } else {
        Vec::new()
    };
    for ([a, b], conflict) in &conflicts {
        audits[*a].competes_with(&conflict.b, &conflict.reason);
        audits[*b].competes_with(&conflict.a, &conflict.reason);
    }
    let listed = listed_with(machine, snapshot);
    let hosts = hosts::Hosts::of(snapshot);
    findings.extend(size(listed, policy).into_iter().chain(hosts.on_library(snapshot, &audits)));
    findings.retain(|finding| policy.is_on(finding.rule));

    let listed_tokens: Vec<_> = audits.iter().map(|audit| prompts.tokens_of(audit.skill.id)).collect();
    let whole: usize = listed_tokens.iter().sum();
    let finish = |(at, audit): (usize, &SkillAudit)| {
        let rivals: Vec<_> = rivals[at].iter().map(|rival| &audits[rival.at]).collect();
        let findings = audit.findings.iter().cloned().chain(hosts.on_skill(audit, rivals.first().copied()));
        audit.health(findings.collect(), &rivals, (listed_tokens[at], whole), policy)
    };
    let skills = audits.par_iter().enumerate().map(finish).collect();
    let conflicts = conflicts.into_iter().map(|(_, conflict)| conflict).collect();
    Ok(Audit { listed, listed_tokens: whole, findings, conflicts, skills })
}

/// How many skills are in the prompt of the first agent that loads a library, or in its largest collection.
fn listed_with(machine: &Machine, snapshot: &Snapshot) -> usize {
    let all = || snapshot.skills.iter().flat_map(|skill| &skill.listed);
    let first = all().map(|listed| listed.reader).min();
    let agents: HashSet<_> =
        all().filter(|listed| Some(listed.reader) == first).map(|listed| listed.agent).collect();
    let count = |agent: &Agent| {
        let own_project = agent.in_other_projects.iter().filter(|(id, _)| id.library == snapshot.number);
        agent.here.iter().chain(own_project).filter(|(id, _)| !machine[*id].record.on_demand).count()
    };
    agents.into_iter().map(|agent| count(&machine.agents[agent])).max().unwrap_or(0)
}

impl Audit {
    pub fn is_serious(&self) -> bool {
        self.findings
            .iter()
            .chain(self.skills.iter().flat_map(|skill| &skill.findings))
            .any(Finding::is_serious)
    }
}

fn size(listed: usize, policy: &config::Audit) -> Option<Finding> {
    let (severity, limit) = match listed {
        _ if listed > policy.size_serious => (Severity::Serious, format!("above {}", policy.size_serious)),
        _ if listed >= policy.size_warning => (Severity::Warning, format!("from {}", policy.size_warning)),
        _ => return None,
    };
    let message = format!("{listed} skills are listed in every prompt, and {limit} an agent chooses badly");
    Some(Finding { severity, ..Finding::new(Rule::Size, message) })
}
