//! The kinds of text that may name a skill.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::files;
use crate::skill::FILE_NAME;

pub const SETTINGS: [&str; 6] = ["json", "jsonc", "json5", "yaml", "yml", "toml"];
pub const PROSE: [&str; 3] = ["md", "mdc", "txt"];
pub const SCRIPTS: [&str; 11] = ["sh", "bash", "zsh", "fish", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Setting,
    Prose,
    Script,
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

pub fn is_program(path: &Path, metadata: &std::fs::Metadata) -> bool {
    has_extension(path, &SCRIPTS) || metadata.is_file() && metadata.permissions().mode() & 0o100 != 0
}

/// Whether the agent would run or read this file too: what a setting or a script names, a program that
/// instructions name, or an import with `@`.
pub fn is_followed(path: &Path, written: &Path, imports: &str, style: Style) -> bool {
    let Some(metadata) =
        path.metadata().ok().filter(|metadata| metadata.is_file() && !path.ends_with(FILE_NAME))
    else {
        return false;
    };
    let is_program = is_program(path, &metadata);
    if style != Style::Prose {
        let is_text =
            [&PROSE[..], &SETTINGS, &["env"]].iter().any(|extensions| has_extension(path, extensions));
        return is_program || is_text || path.extension().is_none();
    }
    let name = written.file_name().unwrap_or_default().to_string_lossy();
    if has_extension(path, &PROSE) { imports.contains(&*name) } else { is_program }
}

/// The lines of a file of any size that have the word "skill". It stops at the first byte that no text has.
pub fn lines_about_skills(path: &Path) -> io::Result<String> {
    /// Bundled code has lines of any length, which are taken in parts.
    const LONGEST_LINE: u64 = 64 << 10;
    let mut file = BufReader::new(files::open_unnoticed(path)?.take(files::MAX_SETTINGS_BYTES));
    let mut found = String::new();
    let mut line = Vec::new();
    while file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 && !line.contains(&0) {
        let text = String::from_utf8_lossy(&line);
        if text.to_ascii_lowercase().contains("skill") || text.contains("技能") {
            found += &text;
        }
        line.clear();
    }
    Ok(found)
}

/// The words of a text that start with `@`, one on each line.
pub fn imports_in(text: &str) -> String {
    text.split_whitespace().filter(|word| word.starts_with('@')).flat_map(|word| [word, "\n"]).collect()
}

/// Spells out the ways in which scripts, unit files and property lists write a path.
pub fn with_plain_paths(text: &str, own_folder: &Path) -> String {
    static OWN_FOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\(dirname [^)]*\)").expect("clippy checks the pattern"));
    let text = if text.contains("$(dirname") {
        OWN_FOLDER.replace_all(text, regex::NoExpand(&own_folder.to_string_lossy()))
    } else {
        text.into()
    };
    text.replace("%h/", "~/").replace("<string>", "\n\"").replace("</string>", "\"\n")
}
