//! Stopping an agent from creating a skill that exists already.

use std::path::{Path, PathBuf};

use super::call::Call;
use super::skill_files::SkillFile;
use crate::catalog::{Catalog, Freshness};
use crate::duplicate::{self, Draft, Verdict};
use crate::error::Result;
use crate::model::Key;
use crate::observe::Library;
use crate::skill::FILE_NAME;
use crate::words::one_line;
use crate::{files, host};

const MOST_FINDINGS: usize = 3;

/// Why one of these files may not be written.
pub fn check_files(call: &Call, mut written: Vec<SkillFile>) -> Result<Option<String>> {
    if written.is_empty() {
        return Ok(None);
    }
    let libraries = call.any_libraries()?;
    let is_rename = |from: &PathBuf| libraries.iter().any(|it| files::real(from).starts_with(it.real_root()));
    written.retain(|it| !it.moved_from.as_ref().is_some_and(is_rename));
    written.into_iter().find_map(|it| check_file(call, &it.path, it.text).transpose()).transpose()
}

fn check_file(call: &Call, file: &Path, text: String) -> Result<Option<String>> {
    let folder = files::real(file.parent().unwrap_or(file));
    let holds =
        |library: &Library| folder.parent().is_some_and(|outer| outer.starts_with(library.real_root()));
    let (home, outer) = (call.any_libraries()?.into_iter().find(holds), folder.with_file_name(""));
    // The first skill of a project makes its library.
    let new_root = (host::recognise(&outer) == call.host).then_some(outer);
    let Some(root) = home.as_ref().map(Library::real_root).or(new_root) else { return Ok(None) };
    // Whatever is written in a skill that exists, or in the archive, is an edit.
    let mut folders = folder.ancestors().take_while(|outer| *outer != root);
    if folders.any(|it| it.join(FILE_NAME).exists() || it.ends_with(crate::library::archive::FOLDER)) {
        return Ok(None);
    }
    let mut libraries = call.libraries()?;
    libraries.retain(|library| library.real_root() != root);
    libraries.splice(0..0, home);
    check_draft(call, &libraries, &folder.file_name().unwrap_or_default().to_string_lossy(), text)
}

/// Why the skill may not be created, in words for the agent.
pub fn check_draft(call: &Call, libraries: &[Library], folder: &str, text: String) -> Result<Option<String>> {
    let mut draft = Draft::parse(text, Path::new(FILE_NAME)).unwrap_or_default();
    draft.names.extend((!folder.is_empty()).then(|| folder.to_owned()));
    let catalog = Catalog::open(call.context, libraries, Freshness::Check)?;
    // A stub has nothing to compare, but may still take a name.
    let check = match duplicate::check(&catalog, &draft) {
        Err(_) if draft.says_nothing() => return Ok(None),
        other => other?,
    };
    let Some(first) = check.matches.first().filter(|_| check.verdict == Verdict::Blocked) else {
        return Ok(None);
    };
    let mut lines = vec![format!("curator blocked the creation of the skill {}.", draft.name())];
    for found in check.matches.iter().filter(|it| it.blocks).take(MOST_FINDINGS) {
        lines.push(format!("{}. {}", found.finding(), found.advice().unwrap_or_default()));
        lines.extend(
            (!found.adds.is_empty()).then(|| format!("Your draft would add {}.", found.adds.join(", "))),
        );
    }
    let kept = save_draft(call, &draft, first.skill.library).unwrap_or("DRAFT".into());
    let allow = first.skill.library.command(&[
        "check-new",
        &kept.to_string_lossy(),
        "--name",
        draft.name(),
        "--allow",
        "REASON",
    ]);
    lines.push(format!("If it really is another skill, ask the user, who can allow it with: {allow}"));
    Ok(Some(lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")))
}

/// The write that was blocked leaves no file, and the owner needs one in order to allow it.
fn save_draft(call: &Call, draft: &Draft, library: &Library) -> Result<PathBuf> {
    let store = library.store(call.context);
    let file = store.blocked_drafts().join(format!("{}.md", Key::mint(draft.name(), |_| false)));
    store.create().and_then(|()| files::replace(&file, draft.document.text().as_bytes())).map(|()| file)
}
