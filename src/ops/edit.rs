//! Changing the text of a skill's files, in memory.

use std::path::Path;

use crate::error::{Error, Result};
use crate::model::{Action, Files, Mode, Record, Step};
use crate::observe::Skill;
use crate::time::Time;

/// Changes the text of one file, byte-order mark and all. A file that is missing or left empty is none.
pub fn edit_file(
    files: &mut Files,
    skill_path: &str,
    path: &Path,
    edit: impl FnOnce(String) -> Result<String>,
) -> Result<()> {
    let refusal =
        |what: &str, hint: &str| Error::in_file(&Path::new(skill_path).join(path), what).with_hint(hint);
    let (mode, bytes) = files.remove(path).unwrap_or((Mode::File, Vec::new()));
    if mode == Mode::Link {
        return Err(refusal("is a link, and is never written through", "replace it with a copy"));
    }
    let text = edit(String::from_utf8(bytes).map_err(|_| refusal("not UTF-8 text", "save it as UTF-8"))?)?;
    if !text.is_empty() {
        files.insert(path.to_owned(), (mode, text.into_bytes()));
    }
    Ok(())
}

/// A step that gives a live skill these files.
pub fn edit_step(skill: &Skill, action: Action, reason: &str, files: Files, now: Time) -> Result<Step> {
    skill.step(action, reason, Record { edited_at: Some(now), ..skill.record.clone() }).with_files(files)
}
