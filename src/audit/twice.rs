//! Skills that are installed twice, anywhere that their host reads.

use std::collections::HashMap;

use super::finding::Finding;
use super::skill_audit::SkillAudit;
use crate::catalog::CatalogHit;
use crate::config::Rule;
use crate::duplicate;
use crate::words::some_of;

/// Gives each copy a finding of its own, and returns one for each set of copies.
pub fn installed_twice(live: &[CatalogHit], audits: &mut [SkillAudit], repeats_links: bool) -> Vec<Finding> {
    let positions: HashMap<_, _> = audits.iter().zip(0..).map(|(it, at)| (it.listed.doc, at)).collect();
    let mut findings = Vec::new();
    for copies in duplicate::copies(live, repeats_links) {
        let own: Vec<usize> = copies.skills.iter().filter_map(|it| positions.get(&it.doc).copied()).collect();
        let Some(library) = own.first().map(|at| audits[*at].listed.library) else { continue };
        let labels = copies.paths(library);
        let message =
            format!("installed {} times: {}; {}", labels.len(), some_of(&labels, 5), copies.verdict(library));
        for at in own {
            audits[at].copies = copies.skills.iter().map(|it| it.doc).collect();
            audits[at].findings.push(Finding::new(Rule::InstalledTwice, format!("it is {message}")));
        }
        let message = format!("{} is {message}", copies.skills[0].name());
        findings.push(Finding::new(Rule::InstalledTwice, message).about(labels.iter().map(String::as_str)));
    }
    findings
}
