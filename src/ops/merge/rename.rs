//! Giving a skill another name and folder.

use std::path::Path;

use super::frontmatter::parsed;
use super::target::require_free_name;
use crate::error::{Error, Result};
use crate::model::{Action, Plan, Record, Relocation};
use crate::observe::{self, Prefer, Snapshot};
use crate::ops::edit::edit_file;
use crate::ops::restore::not_live;
use crate::skill::FILE_NAME;

pub fn rename(snapshot: &Snapshot, old: &str, new: &str, force: bool) -> Result<Plan> {
    let skill = snapshot.resolve(old, Prefer::Live)?;
    if !skill.is_live() {
        return Err(not_live(snapshot, skill));
    }
    if skill.name() == new && skill.folder_name() == new {
        return Err(Error::new(format!("{new} has that name already")).with_hint("choose another"));
    }
    require_free_name(snapshot, new, Some(skill))?;
    let mut files = observe::files(snapshot, skill)?;
    edit_file(&mut files, skill.path(), Path::new(FILE_NAME), |text| Ok(parsed(text)?.with_name(new)))?;
    let record = Record {
        name: new.to_owned(),
        path: Path::new(skill.path()).with_file_name(new).to_string_lossy().into_owned(),
        // The host and the policy pin by name.
        pinned: skill.record.pinned || skill.is_pinned() && !skill.summary.pinned,
        ..skill.record.clone()
    };
    let relocation = Relocation {
        skill: skill.id,
        name: new.to_owned(),
        path: record.path.clone(),
        ..Relocation::default()
    };
    let step =
        skill.step(Action::Rename, format!("renamed from {}", skill.name()), record).with_files(files)?;
    Ok(Plan { relocations: vec![relocation], ..Plan::requested(vec![step], force) })
}
