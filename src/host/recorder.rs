//! Turning tool calls into loads of skills. Transcripts and hooks share this one rule: a call whose input
//! names a path inside a skill's folder uses that skill.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::load::Load;
use super::paths::{
    Access, COMMAND_KEYS, FOLDER_KEYS, Locator, Mention, Place, Scanner, scan_code, scan_input,
};
use crate::files;
use crate::model::Kind;
use crate::skill::FILE_NAME;
use crate::time::Time;

/// The keys under which hosts put a call's input.
const INPUT_KEYS: [&str; 5] = ["input", "arguments", "args", "parameters", "action"];
const NAME_KEYS: [&str; 4] = ["name", "toolName", "tool", "type"];
const LISTING_TOOLS: [&str; 7] = ["ls", "glob", "list", "list_dir", "list_directory", "list_files", "find"];
const EDITING_WORDS: [&str; 5] = ["write", "edit", "create", "replace", "patch"];
const LONGEST_NAME: usize = 200;

pub struct Recorder<'a> {
    /// The host, session, time and source that the next load gets.
    pub next: Load,
    /// Where the agent is working. Empty if that is unknown.
    pub folder: PathBuf,
    pub loads: Vec<Load>,
    /// The numbers of the days on which the agent wrote anything.
    pub days: BTreeSet<i64>,
    /// Where the last `cd` led. Some hosts' shells stay there for the next call.
    pub(super) entered: Option<PathBuf>,
    home: &'a Path,
    skill_tool: Option<&'static str>,
    locator: Locator,
}

impl<'a> Recorder<'a> {
    /// If `next` has a path, it is the root of the one library that names are looked up in.
    pub(super) fn new(next: Load, skill_tool: Option<&'static str>, home: &'a Path) -> Self {
        Self {
            next,
            folder: PathBuf::new(),
            loads: Vec::new(),
            days: BTreeSet::new(),
            entered: None,
            home,
            skill_tool,
            locator: Locator::default(),
        }
    }

    /// Another one for the same host, with nothing recorded.
    pub(super) fn fresh(&self) -> Self {
        Self::new(self.next.clone(), self.skill_tool, self.home)
    }

    /// The time of the rows that follow.
    pub(super) fn set_time(&mut self, time: Time) {
        self.next.time = time;
        self.days.insert(self.next.day());
    }

    pub fn by_name(&mut self, name: &str, kind: Kind, route: &str) {
        let name = name.trim().trim_start_matches('/');
        if (1..=LONGEST_NAME).contains(&name.len()) {
            self.add(Load { name: name.to_owned(), kind, route: route.to_owned(), ..self.next.clone() });
        }
    }

    /// A file or folder that the host itself put before the model.
    pub(super) fn by_path(&mut self, written: &str, route: &str) {
        let mut scanner = Scanner::new(&self.folder, self.home);
        scanner.path(written, Access::Read);
        self.add_mentions(scanner.finish(None), route, Kind::Use);
    }

    /// The skill that a prompt opens with, as `/name`, and the files that it attaches with `@`.
    pub(super) fn prompt(&mut self, text: &str) {
        let command = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
        if let Some(name) = command.filter(|name| !name.contains('/')) {
            self.by_name(name, Kind::Use, "slash command");
        }
        static ATTACHED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?:^|[^A-Za-z0-9])@(?:"([^"]+)"|((?:\\ |[^\s，。；])+))"#)
                .expect("clippy checks the pattern")
        });
        let mut scanner = Scanner::new(&self.folder, self.home);
        for found in ATTACHED.captures_iter(text) {
            let path = found.get(1).or(found.get(2)).map_or("", |path| path.as_str()).replace("\\ ", " ");
            scanner.path(path.trim_end_matches(['.', ',', ')', '"', '?']), Access::Read);
        }
        self.add_mentions(scanner.finish(None), "@ mention", self.kind_of_reading());
    }

    /// Every tool call in a row of a transcript, at whatever depth. Their results are passed over.
    pub(super) fn calls_in(&mut self, value: &Value) {
        self.calls_below(value, "a tool");
    }

    pub fn call(&mut self, tool: &str, input: &Value) {
        let parsed = input
            .as_str()
            .filter(|text| text.starts_with('{'))
            .and_then(|json| serde_json::from_str(json).ok());
        let input = parsed.as_ref().unwrap_or(input);
        let lowered = tool.to_lowercase();
        if Some(tool) == self.skill_tool
            && let Some(name) = ["skill", "name", "command"].iter().find_map(|key| input[key].as_str())
        {
            self.by_name(name, Kind::Use, tool);
        }
        let access = match lowered.as_str() {
            name if name.contains("curator") => return,
            name if LISTING_TOOLS.contains(&name) => Access::List,
            name if EDITING_WORDS.iter().any(|word| name.contains(word)) => Access::Write,
            _ => Access::Read,
        };
        let mut scanner = Scanner::new(&self.folder, self.home);
        match input {
            Value::String(code) => scan_code(&mut scanner, code),
            _ => scan_input(&mut scanner, input, access),
        }
        let entered = Some(scanner.folder.clone()).filter(|folder| *folder != self.folder);
        let mentions = scanner.finish(self.entered.as_deref().filter(|folder| *folder != self.folder));
        self.entered = entered.or(self.entered.take());
        self.add_mentions(mentions, tool, self.kind_of_reading());
    }

    fn calls_below(&mut self, value: &Value, outer_tool: &str) {
        let Some(fields) = value.as_object() else {
            return value
                .as_array()
                .into_iter()
                .flatten()
                .for_each(|item| self.calls_below(item, outer_tool));
        };
        let tool = NAME_KEYS.iter().find_map(|key| value[key].as_str()).unwrap_or(outer_tool);
        let is_input = |input: &&Value| input.is_object() || input.is_string();
        if let Some(input) = INPUT_KEYS.iter().find_map(|key| fields.get(*key).filter(is_input)) {
            return self.call(tool, input);
        }
        if let Some((key, command)) = COMMAND_KEYS.iter().find_map(|key| fields.get_key_value(*key)) {
            let folders = FOLDER_KEYS.iter().filter_map(|key| fields.get_key_value(*key));
            return self
                .call("shell", &folders.chain([(key, command)]).map(|(k, v)| (k, v.clone())).collect());
        }
        if !is_result(tool) && !value["role"].as_str().is_some_and(|role| role == "tool" || is_result(role)) {
            let inner = fields
                .iter()
                .filter(|(key, field)| (field.is_object() || field.is_array()) && !is_result(key));
            inner.for_each(|(_, field)| self.calls_below(field, tool));
        }
    }

    /// For a host that has a tool for loading skills, reading a SKILL.md is only a view.
    fn kind_of_reading(&self) -> Kind {
        if self.skill_tool.is_some() { Kind::View } else { Kind::Use }
    }

    fn add_mentions(&mut self, mentions: Vec<Mention>, route: &str, reading: Kind) {
        let mut named: BTreeMap<(PathBuf, String), (Kind, String)> = BTreeMap::new();
        for Mention { path, access } in mentions {
            for place in self.locator.places(&path) {
                let last_part =
                    || if path.ends_with(FILE_NAME) { FILE_NAME.to_owned() } else { String::new() };
                let (skill, entry) = match place {
                    Place::Skill { folder, entry } => ((folder, String::new()), entry),
                    Place::Missing(path) => ((path, String::new()), last_part()),
                    Place::Unrooted(name) => ((self.next.path.clone(), name), last_part()),
                };
                let kind = match entry.as_str() {
                    // To list a skill is only to see that it is there.
                    "" | FILE_NAME if access == Access::List => continue,
                    _ if access == Access::Write => Kind::Patch,
                    FILE_NAME => reading,
                    _ => Kind::Use,
                };
                // Writing a skill is no use of it, whatever else the same call does there.
                let known = named.entry(skill).or_insert((kind, entry.clone()));
                if kind == Kind::Patch || known.0 != Kind::Patch && known.1.is_empty() {
                    *known = (kind, entry);
                }
            }
        }
        let list =
            || named.keys().map(|(path, name)| format!("{}{name}\n", path.display())).collect::<String>();
        let batch = if named.len() >= Load::SMALLEST_BATCH { files::stable_hash(list()) } else { 0 };
        let route: String = route.chars().take(LONGEST_NAME).collect();
        for ((path, name), (kind, entry)) in named {
            self.add(Load { path, name, kind, entry, batch, route: route.clone(), ..self.next.clone() });
        }
    }

    /// A session repeats itself, and memory has to stay small.
    fn add(&mut self, load: Load) {
        if !self.loads.iter().rev().take(16).any(|other| other.repeats(&load)) {
            self.loads.push(load);
        }
    }
}

fn is_result(word: &str) -> bool {
    ["esult", "utput", "Response", "_response"].iter().any(|ending| word.contains(ending))
}
