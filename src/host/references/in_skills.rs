//! The other skills that one skill's text and scripts name.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::names;
use super::texts::{PROSE, SCRIPTS, has_extension, with_plain_paths};
use crate::error::{At, Result};
use crate::host::paths::{Locator, Scanner};
use crate::library::MAX_VERSIONED_BYTES;
use crate::skill::FILE_NAME;
use crate::{files, secret};

/// It depends only on the skill's files, so it can be cached with them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SkillMentions {
    /// Names, and paths below a folder of skills.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub names: BTreeSet<String>,
    /// Relative to the skill's folder, and outside it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub paths: BTreeSet<PathBuf>,
}

/// `listed` are the files of the skill, relative to its folder.
pub fn mentions_in_skill<'a>(folder: &Path, listed: impl Iterator<Item = &'a Path>) -> Result<SkillMentions> {
    let mut mentions = SkillMentions::default();
    let listed: Vec<_> = listed.collect();
    for (link, target) in listed.iter().filter_map(|file| Some((file, folder.join(file).read_link().ok()?))) {
        let target = files::tidy(&link.with_file_name(target));
        if target.is_absolute() || target.starts_with("..") {
            mentions.paths.insert(target);
        }
    }
    let is_text = |file: &&Path| has_extension(file, &SCRIPTS) || has_extension(file, &PROSE);
    for file in listed
        .into_iter()
        .filter(is_text)
        .filter(|file| !file.ends_with(FILE_NAME))
        .chain([Path::new(FILE_NAME)])
    {
        let path = folder.join(file);
        if !path.is_file() {
            continue;
        }
        let mut bytes = Vec::new();
        files::open_unnoticed(&path)
            .and_then(|opened| opened.take(MAX_VERSIONED_BYTES).read_to_end(&mut bytes))
            .at(&path)?;
        // Names and paths are readable in most encodings.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let text = secret::hide(&text);
        // Frontmatter has keys of its own for what a skill needs.
        let body = text.split_once("\n---").map_or(&*text, |(_, body)| body);
        let own_folder = Path::new(".").join(file.parent().unwrap_or(file));
        let has_path = |line: &&str| line.contains("../") || line.contains("skills") || line.contains("~/");
        let mut scanner = Scanner::new(Path::new(""), Path::new("~"));
        for line in text.lines().filter(has_path) {
            scanner.prose(&with_plain_paths(line, &own_folder));
        }
        for path in scanner.finish(None).into_iter().map(|mention| mention.path) {
            mentions.names.extend(Locator::below_skills(&path));
            // A variable is most likely the skill's own folder.
            let rest: PathBuf =
                path.iter().skip_while(|part| part.as_encoded_bytes().starts_with(b"$")).collect();
            let leaves_skill = |path: &PathBuf| path.starts_with("..") || path.starts_with("~");
            mentions
                .paths
                .extend([files::tidy(&own_folder.join(&rest)), rest].into_iter().filter(leaves_skill));
        }
        if file == Path::new(FILE_NAME) {
            let lines: String =
                body.split_inclusive('\n').filter(|line| names::may_mark_a_name(line)).collect();
            mentions.names.extend(names::marked(&lines).into_iter().map(|range| lines[range].to_owned()));
        }
    }
    Ok(mentions)
}
