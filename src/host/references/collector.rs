//! Reading an agent's files for the skills that they name, and following them into the scripts that they run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::names;
use super::reference::{Reference, References, Target, UnreadableFile};
use super::texts::{
    PROSE, SETTINGS, Style, has_extension, imports_in, is_followed, lines_about_skills, with_plain_paths,
};
use crate::config::Dirs;
use crate::error::Result;
use crate::files;
use crate::host::logs::{has_table, open_database, select};
use crate::host::paths::{Access, FOLDER_KEYS, Locator, Mention, Place, Scanner};
use crate::host::settings::{self, damaged};
use crate::skill::{Document, leaves};

const DEEPEST: usize = 8;
/// A larger file is mostly a program or data, so only the lines that speak of a skill are searched.
const LARGEST_SEARCHED_WHOLE: u64 = 256 << 10;

/// Where a text comes from.
#[derive(Clone)]
struct Source {
    file: PathBuf,
    by: String,
    /// The job or setting that led here.
    origin: Option<String>,
    depth: usize,
}

pub struct Collector<'a> {
    dirs: &'a Dirs,
    /// The folders that a relative path may start from, besides that of its file.
    pub bases: Vec<PathBuf>,
    /// The project whose files are being read.
    pub project: Option<PathBuf>,
    variables: Vec<(&'static str, PathBuf)>,
    locator: Locator,
    seen: HashSet<PathBuf>,
    references: References,
}

impl<'a> Collector<'a> {
    pub fn new(dirs: &'a Dirs) -> Self {
        Self {
            dirs,
            bases: vec![dirs.home.clone()],
            variables: vec![("XDG_CONFIG_HOME", dirs.config.clone()), ("XDG_DATA_HOME", dirs.data.clone())],
            project: None,
            locator: Locator::default(),
            seen: HashSet::new(),
            references: References::default(),
        }
    }

    pub fn finish(mut self) -> References {
        let mut seen = HashSet::new();
        self.references.found.retain(|reference| seen.insert(reference.clone()));
        self.references
    }

    /// Gives a variable the value that the agent gives it.
    pub fn set(&mut self, name: &'static str, value: &Path) {
        self.variables.push((name, value.to_owned()));
    }

    /// A file, or every file in a folder. It need not exist.
    pub fn path(&mut self, path: &Path) {
        self.visit(path, None, 0);
    }

    /// Part of a settings file.
    pub fn value(&mut self, value: &Value, file: &Path, by: &str) {
        self.setting(value, "", &Source { file: file.to_owned(), by: by.to_owned(), origin: None, depth: 0 });
    }

    /// Commands that are in no file of ours to read.
    pub fn script(&mut self, text: &str, by: &str) {
        self.text(
            text,
            Style::Script,
            &Source { file: PathBuf::new(), by: by.to_owned(), origin: None, depth: 0 },
        );
    }

    /// `query` gives a label and a JSON text for each row of `table`.
    pub fn table(&mut self, file: &Path, table: &str, query: &str) {
        let rows = || {
            let connection = open_database(file)?;
            if has_table(&connection, table)? { select(&connection, query) } else { Ok(Vec::new()) }
        };
        let rows = if file.exists() { rows().map_err(|cause| damaged(file, cause)) } else { Ok(Vec::new()) };
        for (by, text) in self.or_unreadable(file, rows) {
            self.value(&serde_json::from_str(&text).unwrap_or(Value::String(text)), Path::new(""), &by);
        }
    }

    /// What a file says, or nothing if it cannot be read.
    pub fn or_unreadable<T: Default>(&mut self, file: &Path, read: Result<T>) -> T {
        read.unwrap_or_else(|error| {
            self.references.unreadable.push(UnreadableFile {
                path: file.to_owned(),
                project: self.project.clone(),
                error,
                was_searched: has_extension(file, &SETTINGS)
                    && file.is_file()
                    && files::open_unnoticed(file).is_ok(),
            });
            T::default()
        })
    }

    fn visit(&mut self, path: &Path, origin: Option<&str>, depth: usize) {
        let metadata = match path.metadata() {
            Ok(metadata) if depth <= DEEPEST && self.seen.insert(files::real(path)) => metadata,
            Err(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
                return self.or_unreadable(path, Err(damaged(path, cause)));
            }
            _ => return,
        };
        if metadata.is_dir() {
            let entries = self.or_unreadable(path, settings::entries(path));
            let wanted =
                entries.iter().filter(|entry| !entry.ends_with("node_modules") && !entry.ends_with(".git"));
            let current = wanted.filter(|entry| entry.extension().is_none_or(|extension| extension != "bak"));
            return current.for_each(|entry| self.visit(entry, origin, depth + 1));
        }
        let shown =
            path.strip_prefix(&self.dirs.home).map_or(path.to_owned(), |inside| Path::new("~").join(inside));
        let by =
            origin.map_or(String::new(), |origin| format!("{origin}, through ")) + &shown.to_string_lossy();
        let source = Source { file: path.to_owned(), by, origin: origin.map(str::to_owned), depth };
        // A file that is a link into a skill needs that skill.
        self.add_places(path, &source);
        let is_agents_own_text =
            origin.is_none() && (has_extension(path, &SETTINGS) || has_extension(path, &PROSE));
        if metadata.len() > LARGEST_SEARCHED_WHOLE && !is_agents_own_text {
            if metadata.is_file() {
                let lines = lines_about_skills(path).map_err(|cause| damaged(path, cause));
                let lines = self.or_unreadable(path, lines);
                self.text(&lines, Style::Script, &source);
            }
        } else if has_extension(path, &SETTINGS) {
            let read = settings::read_by_extension(path);
            if read.is_err() {
                self.read_as(Style::Prose, &source);
            }
            // A job may name data of any shape, which must not stop every run.
            let is_included = origin.is_none_or(|origin| origin.contains("$include"));
            let read = if is_included { read } else { Ok(read.unwrap_or_default()) };
            let value = self.or_unreadable(path, read);
            self.setting(&value, "", &source);
        } else if has_extension(path, &PROSE) {
            self.read_as(Style::Prose, &source);
        } else {
            self.read_as(Style::Script, &source);
        }
    }

    fn read_as(&mut self, style: Style, source: &Source) {
        let file = &source.file;
        if !file
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= files::MAX_SETTINGS_BYTES)
        {
            return;
        }
        let bytes =
            self.or_unreadable(file, files::read_unnoticed(file).map_err(|cause| damaged(file, cause)));
        // Names and paths are readable in most encodings.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if text.contains('\0') {
            return;
        }
        if style == Style::Prose {
            let document = Document::parse(text.to_string(), file).unwrap_or_default();
            let listed = ["skills", "skill"].into_iter().flat_map(|key| document.list(key));
            listed.for_each(|name| self.add(Target::Name(name), source, false));
        }
        self.text(&text, style, source);
    }

    /// `keys` leads from the top of the file to `value`.
    fn setting(&mut self, value: &Value, keys: &str, source: &Source) {
        let mut last_keys = keys.rsplit('.');
        let key = last_keys.next().unwrap_or_default();
        let outer = last_keys.next().unwrap_or_default();
        match value {
            // One skill's own entry, which turns it off.
            Value::Object(_) if names::is_skill_key(outer) && value["enabled"] == false => {}
            Value::Object(fields) => {
                // The user may give a server or a job any name.
                let is_on = |(key, field): &(&String, &Value)| {
                    !names::is_negative_key(key) || !field["command"].is_null()
                };
                let is_by_name = names::is_skill_key(key) || names::is_skill_key(outer) && key == "entries";
                for (key, value) in fields.iter().filter(is_on) {
                    if !names::is_switched_off(value) && (is_by_name || key.contains('/')) {
                        self.add(Target::Name(key.clone()), source, true);
                        self.text(key, Style::Prose, source);
                    }
                    self.setting(value, format!("{keys}.{key}").trim_start_matches('.'), source);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.setting(item, keys, source)),
            Value::String(text) => {
                let is_whole_file =
                    source.file.file_name().is_some_and(|name| source.by.ends_with(&*name.to_string_lossy()));
                let by = if is_whole_file && !keys.is_empty() {
                    format!("{keys} in {}", source.by)
                } else {
                    source.by.clone()
                };
                let source = &Source { by, ..source.clone() };
                if names::is_skill_key(key) || outer == "skills" {
                    let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
                    names.for_each(|name| self.add(Target::Name(name.to_owned()), source, outer == "skills"));
                }
                self.text(text, Style::Setting, source);
            }
            _ => {}
        }
        // A job or a server whose folder and command are given apart.
        let fields = value.as_object().into_iter().flatten();
        let words = fields.filter(|(key, field)| !field.is_object() && !names::is_negative_key(key));
        let folder = FOLDER_KEYS.iter().find_map(|key| value[key].as_str());
        if folder.is_some() || value["args"].is_array() {
            let start = folder.map(|folder| format!("cd \"{folder}\"\n")).unwrap_or_default();
            self.text(
                &(start + &words.flat_map(|(_, field)| leaves(field)).collect::<Vec<_>>().join(" ")),
                Style::Script,
                source,
            );
        }
    }

    fn text(&mut self, text: &str, style: Style, source: &Source) {
        let named = if style == Style::Script { names::marked(text) } else { names::likely(text) };
        named.into_iter().for_each(|range| self.add(Target::Name(text[range].to_owned()), source, true));
        if !text.contains(['/', '.', '$', ',']) {
            return;
        }
        let own_folder = source.file.parent().unwrap_or(&self.dirs.home).to_owned();
        let text = with_plain_paths(text, &own_folder);
        let mut scanner = Scanner::new(Path::new(""), &self.dirs.home);
        scanner.variables.extend(
            self.variables.iter().map(|(name, value)| ((*name).into(), vec![value.display().to_string()])),
        );
        if style != Style::Prose {
            scanner.script(&text);
        }
        if style != Style::Script {
            scanner.folder.clear();
            scanner.prose(&text);
        }
        let mentions = scanner.finish(None);
        let mut bases: Vec<_> = [&own_folder].into_iter().chain(&self.bases).cloned().collect();
        if style == Style::Script {
            // A folder that a script names may be the one that it works in.
            let named = mentions.iter().map(|mention| &mention.path);
            bases.extend(named.filter(|path| path.is_absolute() && path.is_dir()).take(DEEPEST).cloned());
        }
        let imports = imports_in(&text);
        for Mention { path: written, access } in mentions {
            let paths = bases.iter().take(if written.is_absolute() { 1 } else { usize::MAX });
            let existing: Vec<_> =
                paths.map(|base| files::tidy(&base.join(&written))).filter(|path| path.exists()).collect();
            if existing.is_empty() {
                self.add_places(&written, source);
            }
            for path in existing {
                self.add_places(&path, source);
                if access == Access::Read && is_followed(&path, &written, &imports, style) {
                    self.visit(&path, Some(source.origin.as_ref().unwrap_or(&source.by)), source.depth + 1);
                }
            }
        }
    }

    fn add_places(&mut self, path: &Path, source: &Source) {
        for place in self.locator.places(path) {
            let target = match place {
                Place::Skill { folder: path, .. } | Place::Missing(path) => Target::Path(path),
                Place::Unrooted(name) => Target::Name(name),
            };
            self.add(target, source, false);
        }
    }

    fn add(&mut self, target: Target, source: &Source, is_guess: bool) {
        self.references.found.push(Reference {
            target,
            by: source.by.clone(),
            file: source.file.clone(),
            project: self.project.clone(),
            is_guess,
        });
    }
}
