//! How well an agent can choose among a library's skills, and what would help. It only reads.

mod conflicts;
mod cost;
mod excerpts;
mod finding;
mod hosts;
mod language;
mod patient;
mod prescribe;
mod siblings;
mod spec;
pub mod tier;
mod twice;
mod wording;

use rayon::prelude::*;
use serde::Serialize;

use crate::config::{self, Rule};
use crate::error::Result;
use crate::history::Key;
use crate::workspace::{Catalog, Freshness, Listed, Proposal, Proposed, Workspace};
pub use conflicts::Conflict;
pub use cost::{TOKENIZER, Tokens};
pub use finding::{Finding, Severity};
use patient::Patient;
pub use prescribe::{Prescription, prescribe};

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

#[derive(Serialize)]
pub struct Health {
    #[serde(skip)]
    pub key: Key,
    pub library: String,
    pub name: String,
    pub path: String,
    pub score: u32,
    pub findings: Vec<Finding>,
    pub prescription: Option<Prescription>,
    pub tokens: Cost,
    pub uses: u32,
    pub views: u32,
    pub patches: u32,
}

#[derive(Serialize)]
pub struct Cost {
    /// In every prompt.
    pub listed: usize,
    pub share: f64,
    pub loaded: usize,
    /// What it adds to every prompt, for each time that it has been used.
    pub per_use: Option<f64>,
}

pub fn audit(workspace: &Workspace) -> Result<Audit> {
    let (context, library) = (workspace.context, workspace.library);
    let (policy, libraries, tokens) =
        (&context.policy.audit, library.with_companions(context), Tokens::open(workspace));
    let catalog = Catalog::open(context, &libraries, Freshness::Check)?;
    let (live, listing) = (catalog.live()?, workspace.host().listing());
    let (own, others): (Vec<Listed>, Vec<Listed>) =
        live.iter().partition(|it| it.library.name == library.name);
    let own: Vec<_> = own.into_iter().filter_map(|it| Some((workspace.skill(&it.card.key)?, it))).collect();
    let admit = |at: usize| {
        (context.progress)("Auditing skills", at + 1, own.len());
        Patient::admit(own[at].0, own[at].1, &tokens, policy)
    };
    let mut patients: Vec<Patient> = (0..own.len()).into_par_iter().map(admit).collect();

    let mut findings = twice::installed_twice(&live, &mut patients, listing.repeats_links);
    let rivals = conflicts::rivals(&catalog, &patients, policy)?;
    let conflicts = if policy.is_on(Rule::Conflict) {
        conflicts::conflicts(&patients, &rivals, policy)
    } else {
        Vec::new()
    };
    for ([a, b], conflict) in &conflicts {
        patients[*a].competes_with(&conflict.b, conflict);
        patients[*b].competes_with(&conflict.a, conflict);
    }
    let is_listed = |it: &&Patient| !it.skill.record.on_demand && cost::entry(&listing, it.skill).is_some();
    let listed = patients.iter().filter(is_listed).count()
        + others.iter().filter(|it| !it.card.record.on_demand).count();
    let hosts = hosts::Hosts::of(workspace);
    findings.extend(size(listed, policy).into_iter().chain(hosts.on_library(workspace, &patients)));
    findings.retain(|finding| policy.is_on(finding.rule));

    let listed_tokens: Vec<_> = patients
        .par_iter()
        .map(|it| cost::entry(&listing, it.skill).map_or(0, |entry| tokens.count(&entry)))
        .collect();
    let whole: usize = listed_tokens.iter().sum();
    let diagnose = |(at, patient): (usize, &Patient)| {
        let rivals: Vec<_> = rivals[at].iter().map(|rival| &patients[rival.at]).collect();
        let findings =
            patient.findings.iter().cloned().chain(hosts.on_skill(patient, rivals.first().copied()));
        patient.health(findings.collect(), &rivals, (listed_tokens[at], whole), policy)
    };
    let skills = patients.par_iter().enumerate().map(diagnose).collect();
    let conflicts = conflicts.into_iter().map(|(_, it)| it).collect();
    Ok(Audit { listed, listed_tokens: whole, findings, conflicts, skills })
}

impl Audit {
    pub fn is_serious(&self) -> bool {
        self.findings
            .iter()
            .chain(self.skills.iter().flat_map(|skill| &skill.findings))
            .any(Finding::is_serious)
    }

    /// One for each draft, unless the skill is not the owner's to change.
    pub fn proposals(&self, workspace: &Workspace) -> Vec<Proposal> {
        let proposal = |health: &Health| {
            let skill = workspace.skill(&health.key).filter(|skill| skill.require_editable(false).is_ok())?;
            let Prescription { description, author_must_add } = health.prescription.clone()?;
            let faults = health.findings.iter().filter(|it| it.deduction > 0).map(|it| it.message.clone());
            let evidence =
                faults.chain(author_must_add.iter().map(|it| format!("the author must still add {it}")));
            let summary = format!("give {} a better description", skill.name());
            Some(Proposal::new(
                Proposed::Describe { description: description? },
                &[skill],
                summary,
                evidence.collect(),
            ))
        };
        self.skills.iter().filter_map(proposal).filter(|proposal| workspace.is_open(proposal)).collect()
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
