//! Findings, each at a file and line of the repository.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::audit::finding::Finding;
use crate::audit::health::Health;
use crate::files;
use crate::words::{count, one_line, some_of};

/// Of the other places of a finding that repeats.
const MOST_NAMED: usize = 5;

pub struct Review<'a> {
    /// The most serious first.
    pub findings: Vec<Located<'a>>,
    /// Whether these are only the findings that a change brings.
    pub is_change: bool,
    /// A sentence on the cost in tokens.
    pub cost: String,
    top: PathBuf,
    /// How many findings have had each identity.
    repeats: HashMap<String, usize>,
}

pub struct Located<'a> {
    pub finding: &'a Finding,
    /// `None` if it is about a whole library.
    pub skill: Option<&'a Health>,
    pub path: String,
    /// Stays the same when lines shift, the wording changes, or the skill's folder moves.
    pub fingerprint: String,
}

/// One finding, and the others that say the same of other skills.
pub struct Group<'r> {
    pub first: &'r Located<'r>,
    others: Vec<&'r str>,
}

impl<'a> Review<'a> {
    /// Paths are given relative to `top`.
    pub fn new(top: PathBuf, is_change: bool, cost: String) -> Self {
        Self { findings: Vec::new(), is_change, cost, top, repeats: HashMap::new() }
    }

    pub fn add_skills(&mut self, skills: &'a [Health]) {
        for skill in skills.iter().filter(|skill| !skill.findings.is_empty()) {
            let dir = files::real(&skill.dir);
            for finding in &skill.findings {
                self.add(finding, Some(skill), &dir.join(finding.file.as_deref().unwrap_or_default()));
            }
        }
        self.findings.sort_by_key(|located| located.finding.severity);
    }

    pub fn add(&mut self, finding: &'a Finding, skill: Option<&'a Health>, place: &Path) {
        let path = pathdiff::diff_paths(place, &self.top).unwrap_or_else(|| place.to_owned());
        let path =
            Some(path.to_string_lossy().into_owned()).filter(|path| !path.is_empty()).unwrap_or(".".into());
        let owner = skill.map_or(&path, |skill| &skill.name);
        let identity = format!("{}\0{owner}\0{}", finding.rule, finding.items.join("\0"));
        let digest = Sha256::digest(&identity);
        let hash: String = digest[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        let repeat = self.repeats.entry(identity).and_modify(|count| *count += 1).or_insert(1);
        self.findings.push(Located { finding, skill, path, fingerprint: format!("{hash}:{repeat}") });
    }

    /// The most serious first.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group> = Vec::new();
        let mut positions = HashMap::new();
        for located in &self.findings {
            let Finding { rule, severity, message, .. } = located.finding;
            let position = *positions.entry((rule, severity, message)).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.others.push(&located.path),
                None => groups.push(Group { first: located, others: Vec::new() }),
            }
        }
        groups
    }

    /// "2 new findings, 1 serious".
    pub fn headline(&self) -> String {
        let noun = if self.is_change { "new finding" } else { "finding" };
        let serious = self.findings.iter().filter(|located| located.finding.is_serious()).count();
        match self.findings.len() {
            0 => format!("No {noun}s"),
            all => format!("{}, {serious} serious", count(all, noun)),
        }
    }
}

impl Located<'_> {
    /// On one line, and naming the skill.
    pub fn message(&self) -> String {
        let subject = self.skill.map(|skill| format!("{}: ", skill.name)).unwrap_or_default();
        one_line(&(subject + &self.finding.message))
    }

    pub fn place(&self) -> String {
        self.finding.line.map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }
}

impl Group<'_> {
    /// What to add to the first one's message.
    pub fn repeats(&self) -> String {
        if self.others.is_empty() {
            return String::new();
        }
        one_line(&format!("; the same in {}", some_of(&self.others, MOST_NAMED)))
    }

    pub fn message(&self) -> String {
        self.first.message() + &self.repeats()
    }
}
