//! How well an agent can choose among a library's skills, and what would help. It only reads.

mod change;
mod conflicts;
mod draft_check;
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
use crate::model::{Proposal, Proposed};
use crate::observe::{self, Agent, Machine, Snapshot};
pub use change::{ChangeAudit, audit_change};
pub use conflicts::Conflict;
pub use finding::{Finding, Severity};
pub use formats::{Format, Located, Review};
pub use health::Health;
pub use prescribe::{Prescription, prescribe};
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

    /// Takes out the drafts that would send a task to the wrong skill, and says how many there were.
    pub fn drop_harmful_drafts(&mut self, context: &Context, snapshot: &Snapshot) -> Result<usize> {
        let libraries = snapshot.library.with_companions(context);
        let drafts = self
            .skills
            .iter()
            .filter_map(|health| Some((&health.key, health.prescription.as_ref()?.description.as_deref()?)));
        let harmful = draft_check::harmful(
            &Catalog::around(context, std::slice::from_ref(snapshot), &libraries)?,
            &drafts.collect::<Vec<_>>(),
        )?;
        let skills = self.skills.iter_mut().filter(|health| harmful.contains(&health.key));
        Ok(skills.filter_map(|health| health.prescription.as_mut()?.description.take()).count())
    }

    /// One for each draft, unless the skill is not the owner's to change.
    pub fn proposals(&self, snapshot: &Snapshot) -> Vec<Proposal> {
        let proposal = |health: &Health| {
            let skill = snapshot.skill(&health.key).filter(|skill| skill.require_editable(false).is_ok())?;
            let Prescription { description, author_must_add } = health.prescription.clone()?;
            let faults = health
                .findings
                .iter()
                .filter(|finding| finding.deduction > 0)
                .map(|finding| finding.message.clone());
            let evidence = faults
                .chain(author_must_add.iter().map(|missing| format!("the author must still add {missing}")));
            // Accepting it would write the stand-in over the secret.
            let description = description.filter(|text| !text.contains(crate::secret::HIDDEN));
            let summary = format!("give {} a better description", skill.name());
            Some(Proposal::new(
                Proposed::Describe { description: description? },
                &[skill],
                summary,
                evidence.collect(),
            ))
        };
        self.skills
            .iter()
            .filter_map(proposal)
            .filter(|proposal| observe::is_open(snapshot, proposal))
            .collect()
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
