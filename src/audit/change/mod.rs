//! What a change to a git checkout brings: the findings that hold after it, and did not before.
//!
//! The checkout is indexed once. The base is that same index, with the old text of each changed skill in
//! place of the new.

mod descriptions;
mod examples;
mod files;
mod libraries;
mod needs;
mod pairs;
mod revisions;
mod sides;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::finding::{Finding, Severity};
use super::health::Health;
use super::hosts::entry;
use super::skill_audit::{self, SkillAudit};
use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::config::{self, Rule};
use crate::context::Context;
use crate::cost::count_tokens;
use crate::error::{At, Error, Result};
use crate::host::{Collections, HostKind};
use crate::observe::{Skill, Snapshot};
use crate::store::Checkout;
use libraries::ChangedLibrary;
use revisions::Revisions;
use sides::Sides;

pub struct ChangeAudit {
    /// The checkout's top folder.
    pub top: PathBuf,
    /// The commit that it was compared with. `None` before the first.
    pub base: Option<String>,
    /// How many skills were added, edited, moved or deleted.
    pub changed: usize,
    /// What the libraries that changed add to every prompt.
    pub tokens_before: usize,
    pub tokens_after: usize,
    /// Those that changed or are affected, each with only its new findings.
    pub skills: Vec<Health>,
    /// What could not be read.
    pub problems: Vec<Error>,
}

/// Covers the skills below `dir`.
pub fn audit_change(
    context: &Context,
    dir: &Path,
    host: Option<HostKind>,
    reference: &str,
) -> Result<ChangeAudit> {
    let dir = dir.canonicalize().at(dir)?;
    let checkout = Checkout::compare(&dir, reference)?;
    let scratch = crate::files::private_temporary_dir()?;
    let context = without_state(context, scratch.path())?;
    let mut audit = ChangeAudit {
        top: checkout.top.clone(),
        base: checkout.base.clone(),
        changed: 0,
        tokens_before: 0,
        tokens_after: 0,
        skills: Vec::new(),
        problems: Vec::new(),
    };
    for (number, library) in libraries::changed_below(&checkout, &dir)?.iter().enumerate() {
        audit.add(&context, library, host, &scratch.path().join(number.to_string()))?;
    }
    Ok(audit)
}

/// With no history, cache or model, every machine gives the same answer.
fn without_state(context: &Context, scratch: &Path) -> Result<Context> {
    let mut context = context.for_another_operation()?;
    context.policy.storage.data = Some(scratch.join("data"));
    context.policy.storage.cache = Some(scratch.join("cache"));
    context.policy.semantic.model = None;
    Ok(context)
}

impl ChangeAudit {
    pub fn is_serious(&self) -> bool {
        self.skills.iter().flat_map(|skill| &skill.findings).any(Finding::is_serious)
    }

    pub fn tokens_added(&self) -> i64 {
        self.tokens_after as i64 - self.tokens_before as i64
    }

    fn add(
        &mut self,
        context: &Context,
        changed: &ChangedLibrary,
        host: Option<HostKind>,
        scratch: &Path,
    ) -> Result<()> {
        let libraries = changed.open(context, host, scratch)?;
        let [library, old_library] = &libraries;
        let snapshot = Snapshot::read_without_logs(context, library)?;
        let mut revisions = Revisions::of(changed, &snapshot);
        if revisions.is_empty() && !changed.checkout.removes_files() {
            return Ok(());
        }
        let listing = snapshot.listing();
        revisions.write_old(&old_library.root, listing.switch.and_then(|switch| switch.file()))?;
        let old_snapshot = Snapshot::read_without_logs(context, old_library)?;
        revisions.pair_by_name(&snapshot, &old_snapshot);

        let after = Catalog::of(context, &snapshot)?;
        let before = Catalog::open(context, &libraries, Freshness::Trust)?;
        let sides = Sides::new(after, before, &revisions, collections(&snapshot, &old_snapshot));

        let cost = |skill| entry(listing, skill).map_or(0, |entry| count_tokens(&entry));
        let live = snapshot.skills.par_iter().filter(|skill| skill.is_live());
        let listed: BTreeMap<_, _> = live.map(|skill| (skill.path(), cost(skill))).collect();
        let whole = listed.values().sum();
        // An entry may hold the skill's path, and the old text was really at the library's.
        let [root, old_root] = [library, old_library].map(|library| library.root.to_string_lossy());
        let old_entries = old_snapshot.live().filter_map(|skill| entry(listing, skill));
        let old_tokens: usize =
            old_entries.map(|entry| count_tokens(&entry.replace(&*old_root, &root))).sum();
        let new_tokens: usize = revisions.paths().filter_map(|path| listed.get(path)).sum();
        self.tokens_before += whole - new_tokens + old_tokens;
        self.tokens_after += whole;
        self.changed += revisions.len();
        self.problems.extend(snapshot.faults.unreadable.iter().cloned());

        let policy = &context.policy.audit;
        let [skills, old_skills] = [&snapshot, &old_snapshot].map(|snapshot| snapshot.skills.as_slice());
        let begin = |skills, hit| begin(skills, hit, policy);
        let mut found: BTreeMap<&str, Vec<Finding>> =
            revisions.paths().map(|path| (path, Vec::new())).collect();
        let of_each_kind = [
            pairs::new_pairs(&sides)?,
            examples::lost(&sides)?,
            descriptions::lost(&sides),
            needs::unmet(&sides, changed, &snapshot, &old_snapshot)?,
            files::new_secrets(&sides, &revisions)?,
            files::newly_broken_links(&sides, &revisions)?,
        ];
        for (skill, finding) in of_each_kind.into_iter().flatten() {
            found.entry(skill.path()).or_default().push(finding);
        }
        let changed_paths: BTreeSet<_> = revisions.paths().collect();
        let health = |(path, mut findings): (&str, Vec<Finding>)| {
            let mut audit = begin(skills, sides.skill(path)?)?;
            if audit.listed.is_live() && changed_paths.contains(path) {
                let old = sides.old_version(path).and_then(|old| begin(old_skills, old));
                let old = old.map(|old| old.findings).unwrap_or_default();
                findings.extend(audit.findings.iter().filter(|finding| is_new_fault(finding, &old)).cloned());
            }
            audit.findings.extend(findings.iter().filter(|finding| is_about_a_pair(finding)).cloned());
            let cost = (listed.get(path).copied().unwrap_or_default(), whole);
            let score = skill_audit::score(&audit.weighed(audit.findings.clone(), policy));
            let health = audit.health(findings, &[], cost, policy);
            // The library may be a link in the scratch folder, which is gone when the findings are printed.
            Some(Health { score, prescription: None, dir: crate::files::real(&health.dir), ..health })
        };
        self.skills.par_extend(found.into_par_iter().filter_map(health));
        Ok(())
    }
}

/// The collection of each path. The old text has no manifests beside it, so those of the checkout decide.
fn collections(new: &Snapshot, old: &Snapshot) -> HashMap<String, String> {
    if new.library.host != HostKind::GENERIC {
        return HashMap::new();
    }
    let mut collections = Collections::below(&new.library.root);
    let skills = new.skills.iter().chain(&old.skills);
    skills.map(|skill| (skill.path().to_owned(), collections.of(&skill.record.path))).collect()
}

fn begin<'a>(skills: &'a [Skill], hit: CatalogHit<'a>, policy: &config::Audit) -> Option<SkillAudit<'a>> {
    let skill = skills.iter().find(|skill| skill.key == hit.indexed.key)?;
    Some(SkillAudit::begin(skill, hit, policy))
}

fn is_about_a_pair(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::Conflict | Rule::InstalledTwice)
}

/// Advice on wording is left to the full audit.
fn is_new_fault(finding: &Finding, old: &[Finding]) -> bool {
    let mut old = old.iter().filter(|earlier| earlier.rule == finding.rule).peekable();
    let is_first = old.peek().is_none();
    let old_items: BTreeSet<_> = old.flat_map(|earlier| &earlier.items).collect();
    (finding.severity == Severity::Fatal || finding.rule.is_of_specification())
        && (is_first || finding.items.iter().any(|item| !old_items.contains(item)))
}
