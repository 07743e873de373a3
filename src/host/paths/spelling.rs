//! Paths that are not written out: those with wildcards, and those that a program joins from parts.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::skill::FILE_NAME;

pub const MOST_EXPANSIONS: usize = 256;

/// What the first wildcard of an absolute path matches, and the folder before it.
pub fn matches_of(path: &Path) -> Vec<PathBuf> {
    let is_pattern = |part: &std::ffi::OsStr| part.to_string_lossy().contains(['*', '?', '[', '{']);
    let folder: PathBuf = path.iter().take_while(|part| !is_pattern(part)).collect();
    let mut rest = path.iter().skip(folder.iter().count());
    let pattern = rest.next().unwrap_or_default().to_string_lossy();
    let rest = rest.collect::<PathBuf>();
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths = Vec::new();
    if pattern.trim_matches(['*', '?']).is_empty() {
        // A bare `*` chooses nothing, unless only one folder has the file that follows it.
        if rest.extension().is_some() && !rest.ends_with(FILE_NAME) {
            let mut files = entries.map(|entry| entry.path().join(&rest)).filter(|file| file.is_file());
            if let Some(only) = files.next()
                && files.next().is_none()
            {
                paths.push(only);
            }
        }
    } else if let Ok(matcher) = globset::Glob::new(&pattern).map(|glob| glob.compile_matcher()) {
        let matching = entries.filter(|entry| matcher.is_match(entry.file_name()));
        paths.extend(matching.take(MOST_EXPANSIONS).map(|entry| entry.path().join(&rest)));
    }
    paths.push(folder);
    paths
}

/// The paths that code builds from quoted parts, as in `home / "skills" / "a"`. Their start is unknown.
pub fn joined_paths(code: &str) -> impl Iterator<Item = String> {
    static JOINED: LazyLock<Regex> = LazyLock::new(|| {
        let part = r#"["'][^"'\x00-\x20]+["']"#;
        Regex::new(&format!(r"(?:[/,+] *)?{part}(?:\)? *[/,+] *{part})+|/ {part}"))
            .expect("a test compiles it")
    });
    let may_have_one = code.contains("skills") && code.contains(['"', '\'']);
    may_have_one.then(|| JOINED.find_iter(code)).into_iter().flatten().map(|found| {
        let parts = found.as_str().split(['"', '\'']).skip(1).step_by(2).map(|part| part.trim_matches('/'));
        format!("$UNKNOWN/{}", parts.collect::<Vec<_>>().join("/"))
    })
}

/// The part of a written path that may go on from any folder: all of a relative one, or what follows a
/// variable or a slash.
pub fn ending_of(written: &str) -> Option<&str> {
    let (first, rest) = written.split_once('/')?;
    Some(if first.is_empty() || first.starts_with(['$', '{']) { rest } else { written })
}
