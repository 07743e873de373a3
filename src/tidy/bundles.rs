//! A bundle is a skill with other skills inside it. What its skills repeat is said once for the bundle.

use std::collections::HashSet;

use super::located::Located;
use super::suggestion::{Change, Kind, Suggestion};
use crate::words::count;

/// Joins the suggestions of one kind about the skills of one bundle.
pub fn fold(suggestions: Vec<Suggestion<'_>>) -> Vec<Suggestion<'_>> {
    let (mut folded, mut bundles) = (Vec::new(), Vec::<(Located, Suggestion)>::new());
    for part in suggestions {
        let Some(bundle) = part.skills.iter().filter_map(Located::bundle).max_by_key(Located::label) else {
            folded.push(part);
            continue;
        };
        let known = bundles.iter().position(|(other, whole)| *other == bundle && whole.kind == part.kind);
        let at = known.unwrap_or_else(|| {
            let title = format!("the bundle {}", bundle.skill.name());
            bundles.push((bundle, Suggestion::new(part.kind, title, String::new(), vec![bundle])));
            bundles.len() - 1
        });
        let whole = &mut bundles[at].1;
        whole.evidence.extend([part.reason].into_iter().chain(part.evidence));
        whole.skills.extend(part.skills);
        whole.changes.extend(part.changes);
        whole.compared.extend(part.compared);
        whole.caution = whole.caution.take().or(part.caution);
    }
    folded.extend(bundles.into_iter().map(|(bundle, whole)| summed_up(bundle, whole)));
    folded
}

fn summed_up<'s>(bundle: Located<'s>, mut whole: Suggestion<'s>) -> Suggestion<'s> {
    let mut seen = HashSet::new();
    whole.skills.retain(|skill| seen.insert(*skill));
    let nested: Vec<_> = bundle.with_nested().skip(1).collect();
    let repeated = nested.iter().filter(|skill| seen.contains(skill)).count();
    let what = match whole.kind {
        Kind::InstalledTwice => "an identical copy",
        Kind::Drifted => "a copy that differs",
        _ => "a duplicate",
    };
    let (all, verb) = (count(nested.len(), "skill"), if repeated == 1 { "has" } else { "have" });
    whole.reason = format!("{repeated} of the {all} in {} {verb} {what}", bundle.label());
    if whole.changes.iter().all(|it| !matches!(it, Change::Archive { .. } | Change::Link { .. })) {
        let archive = bundle.snapshot.library.command(&["archive", bundle.skill.path()]);
        whole.evidence.insert(0, format!("a bundle moves only as a whole; to archive it: {archive}"));
    }
    whole
}
