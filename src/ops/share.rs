//! Making a skill available in another library on this machine, as a link to its folder.

use super::archive::ArchivePlaces;
use super::restore::not_live;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::real;
use crate::host::Flaw;
use crate::model::{Action, Key, Origin, Plan, Record, State, Step, Version};
use crate::observe::{self, Library, Machine, Skill, Snapshot};

pub fn share(context: &Context, source: &Snapshot, skill: &Skill, target: &Snapshot) -> Result<Plan> {
    let name = skill.name();
    let library = &target.library;
    let dir = match &skill.dir {
        Some(dir) if skill.is_live() => real(dir),
        _ => return Err(not_live(source, skill)),
    };
    let leads_there = |other: &&Skill| other.dir.as_deref().map(real).as_ref() == Some(&dir);
    for companion in library.with_companions(context) {
        if let Some(other) = Snapshot::read_without_logs(context, &companion)?.live().find(leads_there) {
            let note = format!(
                "{} loads {name} already, from {}",
                library.host,
                companion.root.join(other.path()).display()
            );
            return Ok(Plan::requested(Vec::new(), false).with_notes(vec![note]));
        }
    }
    require_one_listing(context, target, skill)?;
    require_loadable(target, skill)?;

    // One level deep and by its real path is the one form that every host follows.
    Ok(Plan::requested(vec![link_step(target, skill.folder_name(), (source, skill))?], false))
}

/// Archives a copy, and puts a link to the source where it was. The copy's use then counts for the link.
pub fn replace_with_link(
    machine: &Machine,
    copy: &Skill,
    source: &Skill,
    places: &mut ArchivePlaces,
) -> Result<Plan> {
    let home = machine.snapshot_of(source);
    let link = link_step(machine.snapshot_of(copy), copy.path(), (home, source))?;
    let reason = format!("replaced by a link to the newer copy in {}", home.library.name);
    let record = Record { absorbed_into: Some(link.key().clone()), ..places.archived(copy, &reason) };
    Ok(Plan::requested(vec![copy.step(Action::Archive, reason, record), link], false))
}

fn link_step(target: &Snapshot, path: &str, (source, skill): (&Snapshot, &Skill)) -> Result<Step> {
    let dir = real(&source.library.root.join(skill.path()));
    let now = target.now;
    let link = dir
        .to_str()
        .ok_or_else(|| Error::in_file(&dir, "the path is not UTF-8").with_hint("rename the folder"))?;
    let record = Record {
        name: skill.name().to_owned(),
        path: path.to_owned(),
        link: Some(link.to_owned()),
        origin: Origin::Recorded,
        since: now,
        modified_at: now,
        ..Record::default()
    };
    let key = Key::mint(path, |key| target.skill(key).is_some());
    let after = Version { record, content: skill.content };
    let reason = format!("shared from {}", source.library.name);
    Step::adding(key, after, Action::Share, reason)
        .in_library(target.number)
        .with_files(observe::files(source, skill)?)
}

/// Takes away a link, and never a skill's own folder.
pub fn unshare(target: &Snapshot, name: &str, force: bool) -> Result<Plan> {
    let skill = link_named(target, name).ok_or_else(|| {
        Error::new(format!("{name} is not shared into {}", target.library.name))
            .with_hint("`curator status` shows what is shared")
    })?;
    // A link whose target is gone is on record as removed, though it is still there.
    let record = if skill.state() == State::Removed { skill.record.revived() } else { skill.record.clone() };
    let before = Version { record, content: skill.content };
    let reason = "no longer shared";
    let step = Step::new(
        skill.key.clone(),
        before,
        Action::Unshare,
        reason.to_owned(),
        skill.record.removed(target.now, reason),
    );
    Ok(Plan::requested(vec![step.in_library(target.number)], force))
}

pub fn link_named<'w>(snapshot: &'w Snapshot, name: &str) -> Option<&'w Skill> {
    let is_there = |skill: &Skill| {
        let home = snapshot.library.root.join(&skill.record.path);
        skill.record.location().is_some() || home.is_symlink() && !home.exists()
    };
    snapshot.named(name).into_iter().find(|skill| skill.record.link.is_some() && is_there(skill))
}

/// Fails if a host that reads the target library has a skill of this name from elsewhere.
fn require_one_listing(context: &Context, target: &Snapshot, skill: &Skill) -> Result<()> {
    let borrows_it = |other: &Library| {
        other.open_host(context).layout().external.iter().any(|dir| real(dir) == target.real_root)
    };
    let borrowers = observe::known(context).into_iter().filter(borrows_it);
    for library in target.library.with_companions(context).into_iter().chain(borrowers) {
        let snapshot = Snapshot::read_without_logs(context, &library)?;
        if let Some(other) = snapshot.live().find(|other| other.name() == skill.name()) {
            let error = Error::new(format!(
                "{} would list {} twice: it has {}",
                library.host,
                skill.name(),
                library.root.join(other.path()).display()
            ));
            return Err(error.with_hint("archive or rename that one first"));
        }
    }
    Ok(())
}

pub fn require_loadable(target: &Snapshot, skill: &Skill) -> Result<()> {
    let listing = target.listing();
    let refusal = |why: &str, hint: &str| {
        Err(Error::new(format!("{} would not load it: {why}", listing.title)).with_hint(hint))
    };
    if listing.refuses.contains(&Flaw::LinkedFolder) {
        return refusal(
            "it follows no link out of a workspace",
            &format!("share it to the managed folder, `--to {}`", target.library.host),
        );
    }
    listing.refusal(&skill.summary, false).map_or(Ok(()), |flaw| refusal(&flaw, "fix that first"))
}
