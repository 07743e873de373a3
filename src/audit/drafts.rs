//! The drafts of better descriptions that an audit offers. Each has been tried on the router.

use rayon::prelude::*;

use super::draft_check;
use super::health::Health;
use super::prescribe::{Prescription, prescribe};
use crate::catalog::Catalog;
use crate::context::Context;
use crate::error::Result;
use crate::model::{Proposal, Proposed};
use crate::observe::{self, Snapshot};
use crate::secret;

/// Gives the skills that score low their drafts. Returns how many drafts were left out, as they would send a
/// task to the wrong skill.
pub fn add_drafts(context: &Context, snapshot: &Snapshot, skills: &mut [Health]) -> Result<usize> {
    let policy = &context.policy.audit;
    let libraries = snapshot.library.with_companions(context);
    let catalog = Catalog::around(context, std::slice::from_ref(snapshot), &libraries)?;
    let draft = |health: &Health| {
        if health.score >= policy.prescribe_below {
            return None;
        }
        let document = catalog.resolve(health.key.as_str()).ok()?.document().ok()?;
        let rivals: Vec<_> =
            health.rivals.iter().filter_map(|key| catalog.resolve(key.as_str()).ok()).collect();
        let draft = prescribe(&health.name, &document, &rivals, policy.shortest_description);
        observe::is_open(snapshot, &proposal(snapshot, health, &draft)?).then_some(draft)
    };
    let drafts: Vec<_> = skills.par_iter().map(draft).collect();
    let mut texts = Vec::new();
    for (health, draft) in skills.iter().zip(&drafts) {
        if let Some(Prescription { description: Some(text), .. }) = draft {
            texts.push((&health.key, text.as_str()));
        }
    }
    if texts.is_empty() {
        return Ok(0);
    }
    let harmful = draft_check::harmful(&catalog, &texts)?;
    let mut left_out = 0;
    for (health, draft) in skills.iter_mut().zip(drafts).filter(|(_, draft)| draft.is_some()) {
        if harmful.contains(&health.key) {
            left_out += 1;
        } else {
            health.prescription = draft;
        }
    }
    Ok(left_out)
}

/// One for each draft, unless the skill is not the owner's to change.
pub fn draft_proposals(snapshot: &Snapshot, skills: &[Health]) -> Vec<Proposal> {
    let is_editable = |health: &&Health| {
        snapshot.skill(&health.key).is_some_and(|skill| skill.require_editable(false).is_ok())
    };
    let of_skill = |health: &Health| proposal(snapshot, health, health.prescription.as_ref()?);
    skills.iter().filter(is_editable).filter_map(of_skill).collect()
}

fn proposal(snapshot: &Snapshot, health: &Health, draft: &Prescription) -> Option<Proposal> {
    let skill = snapshot.skill(&health.key)?;
    // Taking it would write the stand-in over the secret.
    let description = draft.description.clone().filter(|text| !text.contains(secret::HIDDEN))?;
    let faults = health.findings.iter().filter(|finding| finding.deduction > 0);
    let mut evidence: Vec<_> = faults.map(|finding| finding.message.clone()).collect();
    evidence
        .extend(draft.author_must_add.iter().map(|missing| format!("the author must still add {missing}")));
    let summary = format!("give {} a better description", skill.name());
    Some(Proposal::new(Proposed::Describe { description }, &[skill], summary, evidence))
}
