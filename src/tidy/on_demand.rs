//! Taking all but the most used skills of a large library off the agent's listing.

use super::located::Located;
use super::suggestion::{Change, Kind, Suggestion};
use crate::audit::tier::{self, Tier};
use crate::observe::Snapshot;
use crate::words::{count, some_of};

pub fn suggestion<'s>(snapshot: &'s Snapshot<'s>) -> Option<Suggestion<'s>> {
    let listing = snapshot.host().listing();
    listing.switch?;
    let (staying, mut leaving): (Vec<_>, Vec<_>) =
        tier::recommend(snapshot, tier::MOST_RESIDENT).into_iter().partition(|it| it.tier == Tier::Resident);
    leaving.retain(|it| !it.skill.record.on_demand);
    // A few short lines are not worth a router.
    if leaving.len() < tier::MOST_RESIDENT {
        return None;
    }
    let skills: Vec<_> = leaving.iter().map(|it| Located { snapshot, skill: it.skill }).collect();
    let (title, root) = (listing.title, snapshot.context.dirs.with_tilde(&snapshot.library.root));
    let reason = format!(
        "{title} is told of {} in {root} only when a task calls for one",
        count(skills.len(), "skill")
    );
    let mut suggestion = Suggestion::new(Kind::OnDemand, root, reason, skills.clone());
    let names: Vec<_> = staying.iter().map(|it| it.name).collect();
    suggestion.evidence.push(format!("these stay listed: {}", some_of(&names, 12)));
    if staying.iter().all(|it| it.skill.activity.uses == 0) {
        suggestion.evidence.push("no use is on record, so first pin the skills that you need".to_owned());
    }
    match snapshot.router_to_connect() {
        Ok(router) => {
            let file = |it: crate::host::Router| snapshot.context.dirs.with_tilde(it.file());
            suggestion
                .evidence
                .extend(router.map(|it| format!("this also connects the router, in {}", file(it))));
            suggestion.changes = skills.into_iter().map(Change::OnDemand).collect();
        }
        Err(error) => suggestion.evidence.insert(0, error.to_string()),
    }
    Some(suggestion)
}
