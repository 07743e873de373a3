//! One skill's way through the audit, from its file to its score.

use std::path::PathBuf;

use super::finding::Finding;
use super::health::{Cost, Health};
use super::prescribe::Prescription;
use super::{spec, wording};
use crate::catalog::{CatalogHit, IndexedSkill};
use crate::config::{self, Rule};
use crate::cost::count_tokens;
use crate::model::SkillId;
use crate::observe::Skill;
use crate::skill::{Document, FILE_NAME, ParsedDescription};
use crate::words::rounded;

const MOST_CONFLICTS_COUNTED: usize = 3;

/// A live skill that is being audited. Its text is not kept, so that a large library fits in memory.
pub struct SkillAudit<'a> {
    pub skill: &'a Skill,
    pub listed: CatalogHit<'a>,
    pub dir: PathBuf,
    pub pitch: ParsedDescription,
    pub loaded_tokens: usize,
    /// The other places where it is installed.
    pub copies: Vec<SkillId>,
    pub findings: Vec<Finding>,
    /// The line of each field of its frontmatter.
    field_lines: Vec<(String, usize)>,
}

impl<'a> SkillAudit<'a> {
    pub fn begin(skill: &'a Skill, listed: CatalogHit<'a>, policy: &config::Audit) -> Self {
        let dir = skill.dir.clone().unwrap_or_default();
        let read = listed.document();
        let examine = |document: &Document| {
            let text = if skill.summary.has_byte_order_mark { "\u{feff}" } else { document.text() };
            [
                wording::findings(document, &listed.indexed.traits, &dir, policy),
                spec::findings(text, skill.folder_name()),
            ]
            .concat()
        };
        let findings = read
            .as_ref()
            .map_or_else(|error| vec![Finding::new(Rule::Unreadable, error.to_string())], examine);
        let (document, pitch) =
            (read.unwrap_or_default(), ParsedDescription::of(&listed.indexed.description));
        let loaded_tokens = count_tokens(document.text());
        let field_lines = document.field_lines();
        Self { skill, listed, dir, pitch, loaded_tokens, copies: Vec::new(), findings, field_lines }
    }

    pub fn competes_with(&mut self, other: &str, reason: &str) {
        if self.findings.iter().filter(|finding| finding.rule == Rule::Conflict).count()
            < MOST_CONFLICTS_COUNTED
        {
            self.findings.push(Finding::conflict(other, reason));
        }
    }

    /// Those whose rules are on, each with its deduction and its line, the worst first.
    pub fn weighed(&self, mut findings: Vec<Finding>, policy: &config::Audit) -> Vec<Finding> {
        findings.retain(|finding| policy.is_on(finding.rule));
        let whole_deduction = |rule| if rule == Rule::Unreadable { 100 } else { policy.deduction(rule) };
        for finding in &mut findings {
            finding.deduction = whole_deduction(finding.rule) * finding.halves / 2;
            let line = self.field_lines.iter().find(|(field, _)| Some(&**field) == finding.field());
            finding.line = finding.line.or(Some(line.map_or(1, |(_, line)| *line)));
            finding.file.get_or_insert_with(|| FILE_NAME.to_owned());
        }
        findings.sort_by_key(|finding| (finding.severity, std::cmp::Reverse(finding.deduction)));
        findings
    }

    pub fn health(
        &self,
        findings: Vec<Finding>,
        rivals: &[&Self],
        (listed, whole): (usize, usize),
        policy: &config::Audit,
    ) -> Health {
        let findings = self.weighed(findings, policy);
        let (skill, score) = (self.skill, score(&findings));
        let IndexedSkill { description, traits, .. } = self.listed.indexed;
        let prescription = if score < policy.prescribe_below && !skill.unreadable {
            Prescription::advice(description, traits, policy.shortest_description)
        } else {
            None
        };
        let uses = skill.activity.uses;
        let per_use = (uses > 0).then(|| rounded(listed as f32 / uses as f32));
        Health {
            key: skill.key.clone(),
            dir: self.dir.clone(),
            library: self.listed.library.name.clone(),
            name: skill.name().to_owned(),
            path: skill.path().to_owned(),
            score,
            findings,
            rivals: rivals.iter().map(|rival| rival.skill.key.clone()).collect(),
            prescription,
            tokens: Cost {
                listed,
                share: rounded(listed as f32 / whole.max(1) as f32),
                loaded: self.loaded_tokens,
                per_use,
            },
            uses,
            views: skill.activity.views,
            patches: skill.activity.patches,
        }
    }
}

pub fn score(findings: &[Finding]) -> u32 {
    100_u32.saturating_sub(findings.iter().map(|finding| finding.deduction).sum())
}
