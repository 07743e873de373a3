//! Making a skill available in another library on this machine, as a link to its folder.

use crate::error::{At, Error, Result};
use crate::files::real;
use crate::history::{Action, Key, Origin, Record, State};
use crate::host::Flaw;
use crate::skill::FILE_NAME;
use crate::workspace::{self, Applied, Library, Skill, Workspace, Writer};

pub fn share(source: &Workspace, skill: &Skill, writer: &mut Writer) -> Result<Applied> {
    let (name, library, now) = (skill.name(), writer.library, writer.context.now);
    let dir = skill.dir.as_deref().filter(|_| skill.is_live()).map(real).ok_or_else(|| {
        Error::new(format!("{name} is {}", skill.state()))
            .with_hint(format!("run `{}` first", source.restore_command(skill)))
    })?;
    let leads_there = |other: &&Skill| other.dir.as_deref().map(real).as_ref() == Some(&dir);
    for companion in library.with_companions(writer.context) {
        if let Some(other) = Workspace::glance(writer.context, &companion)?.live().find(leads_there) {
            let note = format!(
                "{} loads {name} already, from {}",
                library.host,
                companion.root.join(other.path()).display()
            );
            return Ok(Applied::default().with_notes(vec![note]));
        }
    }
    require_one_listing(writer, skill)?;
    require_loadable(writer, source, skill)?;

    // One level deep and by its real path is the one form that every host follows.
    let (path, link) = (skill.aliases()[1].to_owned(), dir.to_str().map(str::to_owned));
    let link =
        link.ok_or_else(|| Error::in_file(&dir, "the path is not UTF-8").with_hint("rename the folder"))?;
    let record = Record {
        name: name.to_owned(),
        path,
        link: Some(link),
        origin: Origin::Recorded,
        since: now,
        modified_at: now,
        ..Record::default()
    };
    let key = Key::mint(&record.path, |key| writer.skill(key).is_some());
    let absent = Skill {
        key,
        record: Record { state: State::Removed, ..record.clone() },
        content: skill.content,
        ..Skill::default()
    };
    let mut step = writer.rewrite_step(
        &absent,
        Action::Share,
        format!("shared from {}", source.library.name),
        &source.files(skill)?,
    )?;
    step.after.record = record;
    writer.require_room(&step)?;
    writer.apply(vec![step])
}

/// Takes away a link, and never a skill's own folder.
pub fn unshare(writer: &mut Writer, name: &str, force: bool) -> Result<Applied> {
    let skill = link_named(writer, name).ok_or_else(|| {
        Error::new(format!("{name} is not shared into {}", writer.library.name))
            .with_hint("`curator status` shows what is shared")
    })?;
    writer.require_movable(skill, &[], force)?;
    let reason = "no longer shared";
    let mut step =
        writer.step(skill, Action::Unshare, reason, skill.record.removed(writer.context.now, reason));
    // A link whose target is gone is on record as removed, though it is still there.
    if skill.state() == State::Removed {
        step.before.record = skill.record.revived();
    }
    writer.apply(vec![step])
}

pub fn link_named<'w>(workspace: &'w Workspace, name: &str) -> Option<&'w Skill> {
    let is_there = |skill: &Skill| {
        let home = workspace.library.root.join(&skill.record.path);
        skill.record.location().is_some() || home.is_symlink() && !home.exists()
    };
    workspace.named(name).into_iter().find(|skill| skill.record.link.is_some() && is_there(skill))
}

/// Fails if a host that reads the target library has a skill of this name from elsewhere.
fn require_one_listing(target: &Workspace, skill: &Skill) -> Result<()> {
    let (context, root) = (target.context, target.library.real_root());
    let borrows_it =
        |other: &Library| other.open_host(context).layout().external.iter().any(|dir| real(dir) == root);
    let borrowers = workspace::known(context).into_iter().filter(borrows_it);
    for library in target.library.with_companions(context).into_iter().chain(borrowers) {
        let workspace = Workspace::glance(context, &library)?;
        if let Some(other) = workspace.live().find(|other| other.name() == skill.name()) {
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

fn require_loadable(target: &Workspace, source: &Workspace, skill: &Skill) -> Result<()> {
    let (listing, file) = (target.host().listing(), source.library.root.join(skill.path()).join(FILE_NAME));
    let refusal = |why: &str, hint: &str| {
        Err(Error::new(format!("{} would not load it: {why}", listing.title)).with_hint(hint))
    };
    if listing.refuses.contains(&Flaw::LinkedFolder) {
        return refusal(
            "it follows no link out of a workspace",
            &format!("share it to the managed folder, `--to {}`", target.library.host),
        );
    }
    let bytes = std::fs::read(&file).at(&file)?;
    let flaw = listing
        .refuses
        .iter()
        .find_map(|flaw| flaw.in_file(&file, &bytes, bytes.len(), &skill.summary.description));
    flaw.map_or(Ok(()), |flaw| refusal(&flaw, "mend that first"))
}
