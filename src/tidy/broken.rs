//! What lies in a library and does not work as a skill.

use std::fs;

use super::located::Located;
use super::suggestion::{Change, Kind, Suggestion};
use crate::error::Error;
use crate::host::Listing;
use crate::observe::Snapshot;
use crate::skill::FILE_NAME;

pub fn suggestions<'s>(snapshot: &'s Snapshot<'s>) -> Vec<Suggestion<'s>> {
    let listing = snapshot.host().listing();
    let own = Located::live_in(snapshot).filter(|it| !it.skill.is_external() && !it.skill.unreadable);
    let flawed = own.filter_map(|located| {
        let (skill, reason) = (located.skill, flaw(located, &listing)?);
        let is_spare = located.protection().is_none() && skill.activity.last_wanted().is_none();
        Some(Suggestion {
            evidence: vec![format!("fix {}/{FILE_NAME} to keep it", located.label())],
            changes: Vec::from_iter(is_spare.then_some(Change::Archive { skill: located, kept: None })),
            ..Suggestion::new(Kind::Broken, skill.name(), reason, vec![located])
        })
    });
    let dangling = dangling_links(snapshot);
    let errors = snapshot.problems.iter().chain(snapshot.misspelt()).chain(&dangling);
    flawed.chain(errors.map(|error| advice(snapshot, error))).collect()
}

fn flaw(located: Located, listing: &Listing) -> Option<String> {
    let (file, description) =
        (located.skill.dir.as_ref()?.join(FILE_NAME), &located.skill.summary.description);
    let refusal =
        listing.refusal(&file, description).map(|why| format!("{} does not load it: {why}", listing.title));
    refusal.or_else(|| {
        description.is_empty().then(|| "it has no description, so no agent knows when to use it".into())
    })
}

fn dangling_links(snapshot: &Snapshot) -> Vec<Error> {
    let entries = fs::read_dir(&snapshot.library.root).into_iter().flatten().flatten();
    let mut links: Vec<_> =
        entries.filter(|it| it.file_type().is_ok_and(|it| it.is_symlink())).map(|it| it.path()).collect();
    links.sort();
    let error = |link: &std::path::PathBuf| {
        let target = link.read_link().ok().filter(|_| !link.exists())?;
        let error = Error::in_file(link, format!("it is a link to {}, which is gone", target.display()));
        Some(error.with_hint("put the target back, or delete the link"))
    };
    links.iter().filter_map(error).collect()
}

/// The message of such an error begins with a path in the library.
fn advice<'s>(snapshot: &'s Snapshot<'s>, error: &Error) -> Suggestion<'s> {
    let message = error.to_string();
    let inside = message.strip_prefix(&format!("{}/", snapshot.library.root.display())).unwrap_or(&message);
    let place = inside.split(": ").next().unwrap_or(inside);
    let skills =
        Located::live_in(snapshot).filter(|it| crate::library::below(place, it.skill.path()).is_some());
    Suggestion {
        evidence: Vec::from_iter(error.hint().map(str::to_owned)),
        ..Suggestion::new(Kind::Broken, place, message.clone(), skills.collect())
    }
}
