//! Which SKILL.md files a tool call is about to write.

use std::path::PathBuf;

use crate::config::Dirs;
use crate::files;
use crate::host::shell;
use crate::skill::{FILE_NAME, MAX_BYTES};

pub struct SkillFile {
    pub path: PathBuf,
    pub text: String,
    pub moved_from: Option<PathBuf>,
}

pub fn of_write(path: &str, text: String, dirs: &Dirs) -> Vec<SkillFile> {
    written(vec![(shell::absolute(path, &dirs.current, &dirs.home), text)]).collect()
}

pub fn of_patch(patch: &str, dirs: &Dirs) -> Vec<SkillFile> {
    written(shell::added_by_patch(patch, &dirs.current, &dirs.home)).collect()
}

pub fn of_script(script: &str, folder: Option<&str>, dirs: &Dirs) -> Vec<SkillFile> {
    // Most commands have nothing to do with skills, and are not worth parsing.
    if !script.contains(FILE_NAME) && !script.contains("skills") {
        return Vec::new();
    }
    let folder = shell::absolute(folder.unwrap_or_default(), &dirs.current, &dirs.home);
    let effects = shell::effects(script, &folder, &dirs.home);
    let moved = effects
        .moved
        .iter()
        .filter_map(|paths @ (from, _)| Some(SkillFile { moved_from: Some(from.clone()), ..copied(paths)? }));
    written(effects.written).chain(effects.copied.iter().filter_map(copied)).chain(moved).collect()
}

fn written(files: Vec<(PathBuf, String)>) -> impl Iterator<Item = SkillFile> {
    let skill_files = files.into_iter().filter(|(path, _)| path.ends_with(FILE_NAME));
    skill_files.map(|(path, text)| SkillFile { path, text, moved_from: None })
}

/// The SKILL.md that a `cp` or `mv` would make.
fn copied((from, to): &(PathBuf, PathBuf)) -> Option<SkillFile> {
    let to = if to.is_dir() { to.join(from.file_name()?) } else { to.clone() };
    let (from, to) =
        if from.is_dir() { (from.join(FILE_NAME), to.join(FILE_NAME)) } else { (from.clone(), to) };
    let path = Some(to).filter(|to| to.ends_with(FILE_NAME))?;
    Some(SkillFile { path, text: files::read_text(&from, MAX_BYTES).ok()?, moved_from: None })
}
