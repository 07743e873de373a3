//! The audit of one library, as text.

use std::collections::BTreeMap;

use crate::audit::{self, Audit, Finding, Health};
use crate::cli::output::Text;
use crate::config::Rule;
use crate::cost::TOKENIZER;
use crate::model::Proposal;
use crate::observe::Library;
use crate::words::{count, shorten};

/// Of each kind, unless all are asked for.
pub const MOST_SHOWN: usize = 10;
const MOST_DRAFTS_SHOWN: usize = 3;
const REST: &str = "`--all` lists them";

pub struct Audited<'a> {
    pub library: &'a Library,
    pub audit: Audit,
    /// Whether better descriptions were drafted.
    pub has_drafts: bool,
    pub proposals: Vec<Proposal>,
    /// How many skills could be loaded on demand, if too many are listed.
    pub movable: usize,
}

impl Audited<'_> {
    pub fn describe(&self, text: &mut Text, most: usize) {
        let Self { library, audit, .. } = self;
        if audit.skills.is_empty() && audit.findings.is_empty() {
            return section(text, format!("{}: no live skills in {}", library.name, library.root.display()));
        }
        let mut worst: Vec<_> = audit.skills.iter().collect();
        worst.sort_by_key(|skill| skill.score);
        let average = worst.iter().map(|skill| skill.score as usize).sum::<usize>() / worst.len().max(1);
        let skills = count(worst.len(), "live skill");
        section(text, format!("{}: {skills}, scoring {average} on average", library.name));
        for (number, action) in self.actions().iter().enumerate() {
            text.line(format!("  {}. {action}", number + 1));
        }
        self.describe_secrets(text, most);
        self.describe_size(text, most);
        self.describe_pairs(text, most);

        section(text, "HEALTH");
        let header = ["SKILL", "SCORE", "LISTED", "SHARE", "LOADED", "PER USE", "USE/VIEW/PATCH", "FINDINGS"];
        text.first_rows(&header, worst.iter().map(|skill| health_row(skill)).collect(), most, REST);
        text.gap();
        if most > MOST_SHOWN || worst.len() == 1 {
            let rows = worst.iter().flat_map(|skill| {
                skill.findings.iter().map(|finding| [vec![skill.path.clone()], finding_row(finding)].concat())
            });
            text.table(&["SKILL", "SEVERITY", "RULE", "FINDING"], rows);
        } else {
            text.table(&["ALSO, AT NO COST TO THE SCORE", "SKILLS", "FOR EXAMPLE"], self.unscored());
        }
        section(text, "PRESCRIPTIONS");
        self.describe_drafts(text, &worst, if most == MOST_SHOWN { MOST_DRAFTS_SHOWN } else { most });
    }

    fn describe_secrets(&self, text: &mut Text, most: usize) {
        let findings = self
            .audit
            .skills
            .iter()
            .flat_map(|skill| skill.findings.iter().map(move |finding| (skill, finding)));
        let secrets = findings.filter(|(_, finding)| finding.rule == Rule::Secret);
        let rows: Vec<_> =
            secrets.map(|(skill, finding)| vec![skill.path.clone(), finding.message.clone()]).collect();
        if !rows.is_empty() {
            section(text, format!("SECRETS: {}", rows.len()));
            text.first_rows(&[], rows, most, REST);
        }
    }

    fn describe_size(&self, text: &mut Text, most: usize) {
        let listed = count(self.audit.listed, "skill");
        let tokens = self.audit.listed_tokens;
        section(text, "SIZE");
        text.line(format!(
            "{listed} listed; this library adds {tokens} tokens to every prompt ({TOKENIZER})"
        ));
        let general = self.audit.findings.iter().filter(|finding| finding.rule != Rule::InstalledTwice);
        let row = |finding: &Finding| {
            let mut row = finding_row(finding);
            if most > MOST_SHOWN && finding.skills.len() > 1 {
                row.push(finding.skills.join(", "));
            }
            row
        };
        text.first_rows(&[], general.map(row).collect(), most, REST);
    }

    fn describe_pairs(&self, text: &mut Text, most: usize) {
        let twice = self.audit.findings.iter().filter(|finding| finding.rule == Rule::InstalledTwice);
        let twice: Vec<_> = twice.map(|finding| vec![finding.message.clone()]).collect();
        section(text, format!("INSTALLED TWICE: {}", twice.len()));
        text.first_rows(&[], twice, most, REST);
        let conflicts = &self.audit.conflicts;
        let caveat = "an approximation of what a model would confuse";
        section(text, format!("CONFLICTING PAIRS: {} ({caveat})", conflicts.len()));
        let row = |conflict: &audit::Conflict| {
            let level = if conflict.strong { "strong" } else { "look" };
            vec![level.into(), format!("{} + {}", conflict.a, conflict.b), conflict.reason.clone()]
        };
        text.first_rows(&[], conflicts.iter().map(row).collect(), most, REST);
    }

    /// The few things that matter most, secrets and duplicates first.
    fn actions(&self) -> Vec<String> {
        let Self { library, audit, .. } = self;
        let of_rule = |rule| audit.findings.iter().filter(|finding| finding.rule == rule).count();
        let drafts = audit.skills.iter().filter(|skill| {
            skill.prescription.as_ref().is_some_and(|prescription| prescription.description.is_some())
        });
        let strong = audit
            .conflicts
            .iter()
            .filter(|conflict| conflict.strong)
            .flat_map(|conflict| [&conflict.a, &conflict.b]);
        let strong = std::collections::BTreeSet::from_iter(strong).len();
        let with_secrets = audit
            .skills
            .iter()
            .filter(|skill| skill.findings.iter().any(|finding| finding.rule == Rule::Secret));
        let unstored_drafts = if self.proposals.is_empty() { drafts.count() } else { 0 };
        let mut actions = Vec::new();
        let mut add = |verb: &str, number: usize, noun: &str, command: &[&str]| {
            if number > 0 {
                actions.push(format!("{verb} {}: {}", count(number, noun), library.command(command)));
            }
        };
        add("Take the secrets out of", with_secrets.count(), "skill", &["audit", "--all"]);
        add("Keep one copy of", of_rule(Rule::InstalledTwice), "twice-installed skill", &["duplicates"]);
        add("Tell apart, or merge, the descriptions of", strong, "competing skill", &["audit", "--all"]);
        add("Load on demand", self.movable, "listed skill", &["tier"]);
        if !self.has_drafts {
            let weak = audit.skills.iter().filter(|skill| skill.prescription.is_some());
            add("Draft better descriptions for", weak.count(), "skill", &["audit", "--propose"]);
        }
        add("Review", unstored_drafts, "drafted description", &["audit", "--propose"]);
        add("Review", self.proposals.len(), "stored proposal", &["proposals"]);
        actions
    }

    fn unscored(&self) -> Vec<Vec<String>> {
        let mut by_rule: BTreeMap<Rule, Vec<(&Health, &Finding)>> = BTreeMap::new();
        for skill in &self.audit.skills {
            skill
                .findings
                .iter()
                .filter(|finding| finding.deduction == 0 && finding.rule != Rule::Secret)
                .for_each(|finding| by_rule.entry(finding.rule).or_default().push((skill, finding)));
        }
        let row = |(rule, mut found): (Rule, Vec<(&Health, &Finding)>)| {
            let (skill, example) = *found.iter().min_by_key(|(_, finding)| finding.severity)?;
            found.dedup_by_key(|(skill, _)| &skill.path);
            Some(vec![
                rule.to_string(),
                found.len().to_string(),
                format!("{}: {}", skill.path, example.message),
            ])
        };
        by_rule.into_iter().filter_map(row).collect()
    }

    fn describe_drafts(&self, text: &mut Text, worst: &[&Health], most: usize) {
        let mut drafts: Vec<_> =
            worst.iter().filter_map(|skill| Some((skill, skill.prescription.as_ref()?))).collect();
        drafts.sort_by_key(|(_, prescription)| prescription.description.is_none());
        for (skill, prescription) in drafts.iter().take(most) {
            text.line(format!("{} (score {})", skill.path, skill.score));
            if let Some(draft) = &prescription.description {
                text.table(&[], [vec![String::new(), format!("Draft: {draft}")]]);
            }
            for missing in &prescription.author_must_add {
                text.line(format!("  The author must add {missing}."));
            }
        }
        match drafts.len().saturating_sub(most) {
            0 if drafts.is_empty() => text.line("None is needed."),
            0 => {}
            more => text.line(format!("and {more} more; {REST}")),
        }
    }
}

fn section(text: &mut Text, title: impl std::fmt::Display) {
    text.gap();
    text.line(title);
}

fn finding_row(finding: &Finding) -> Vec<String> {
    vec![finding.severity.to_string(), finding.rule.to_string(), shorten(&finding.message, 400)]
}

fn health_row(skill: &Health) -> Vec<String> {
    let mut rules: Vec<_> = skill
        .findings
        .iter()
        .filter(|finding| finding.deduction > 0)
        .map(|finding| finding.rule.to_string())
        .collect();
    rules.dedup();
    let tokens = &skill.tokens;
    vec![
        skill.path.clone(),
        skill.score.to_string(),
        tokens.listed.to_string(),
        format!("{:.1}%", tokens.share * 100.0),
        tokens.loaded.to_string(),
        tokens.per_use.map_or("unused".to_owned(), |per_use| format!("{per_use:.1}")),
        format!("{}/{}/{}", skill.uses, skill.views, skill.patches),
        rules.join(", "),
    ]
}
