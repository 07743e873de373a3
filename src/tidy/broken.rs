//! What lies in a library and does not work as a skill.

use crate::error::Error;
use crate::library::below;
use crate::model::{Group, Move, Proposal};
use crate::observe::{Machine, Skill, Snapshot};
use crate::skill::FILE_NAME;

pub fn proposals(machine: &Machine, snapshot: &Snapshot) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for skill in snapshot.live().filter(|skill| !skill.is_external() && !skill.unreadable) {
        let Some(flaw) = flaw(snapshot, skill) else { continue };
        let mut proposal = Proposal::of_moves(Group::Broken, skill.name().to_owned(), &[skill], flaw);
        proposal.evidence.push(format!("fix {}/{FILE_NAME} to keep it", machine.label(skill)));
        if skill.protection().is_none() && skill.activity.last_wanted().is_none() {
            proposal.add_move(Move::Archive { skill: skill.id, kept: None });
        }
        proposals.push(proposal);
    }
    let faults = &snapshot.faults;
    let errors = faults.unreadable.iter().chain(&faults.misspelt).chain(&faults.dangling_links);
    proposals.extend(errors.map(|error| advice(snapshot, error)));
    proposals
}

fn flaw(snapshot: &Snapshot, skill: &Skill) -> Option<String> {
    let listing = snapshot.listing();
    if let Some(why) = listing.refusal(&skill.summary, skill.place.link.is_some()) {
        return Some(format!("{} does not load it: {why}", listing.title));
    }
    if skill.summary.description.is_empty() {
        return Some("it has no description, so no agent knows when to use it".into());
    }
    None
}

/// The message of such an error begins with a path in the library.
fn advice(snapshot: &Snapshot, error: &Error) -> Proposal {
    let message = error.to_string();
    let inside = message.strip_prefix(&format!("{}/", snapshot.library.root.display())).unwrap_or(&message);
    let place = inside.split(": ").next().unwrap_or(inside);
    let skills: Vec<_> = snapshot.live().filter(|skill| below(place, skill.path()).is_some()).collect();
    Proposal {
        library: snapshot.number,
        evidence: Vec::from_iter(error.hint().map(str::to_owned)),
        ..Proposal::of_moves(Group::Broken, place.to_owned(), &skills, message.clone())
    }
}
