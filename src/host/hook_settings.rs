//! The settings that make a host call `curator hook`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::kind::HostKind;
use super::settings;
use crate::error::{Error, Result};
use crate::model::FileEdit;
use crate::skill::leaves;

pub struct HookSettings {
    pub host: HostKind,
    pub file: PathBuf,
    pub(super) style: Style,
    /// Whether the file has to say `"version": 1`.
    pub(super) has_version: bool,
    /// Each with the tools that it is for, or for all if it names none.
    pub(super) events: &'static [(&'static str, &'static str)],
    pub(super) prompt_event: Option<&'static str>,
    /// A key of the file that turns every hook off.
    pub(super) off_key: Option<&'static str>,
    /// What the user has to do before the host runs a hook.
    pub approval: Option<&'static str>,
}

pub(super) enum Style {
    /// Each event has groups, and each group a matcher and its hooks. The timeout is in the host's unit.
    Grouped { timeout: u32 },
    /// Each event has a list of hooks. This makes one from its command.
    Flat(fn(&str) -> Value),
    /// A program of ours, with `__COMMAND__` and `__ROUTES__` to fill in.
    Plugin(&'static str),
}

impl HookSettings {
    pub(super) fn new(host: HostKind, file: PathBuf) -> Self {
        let style = Style::Grouped { timeout: 30 };
        Self {
            host,
            file,
            style,
            has_version: false,
            events: &[],
            prompt_event: None,
            off_key: None,
            approval: None,
        }
    }

    /// The settings by themselves, as they are written in the host's file.
    pub fn snippet(&self, command: &str, routes: bool) -> String {
        if let Style::Plugin(text) = self.style {
            return text
                .replace("__ROUTES__", &routes.to_string())
                .replace("__COMMAND__", &json!(command).to_string());
        }
        let entries = self.entries(command, routes).into_iter();
        if self.file.extension().is_some_and(|extension| extension == "yaml") {
            return entries.fold("hooks:\n".into(), |text, (event, entry)| {
                format!("{text}  {event}:\n    - {entry}\n")
            });
        }
        let mut settings = if self.has_version { json!({"version": 1}) } else { json!({}) };
        settings["hooks"] = entries.map(|(event, entry)| (event, json!([entry]))).collect();
        format!("{settings:#}\n")
    }

    pub fn install(&self, command: &str, routes: bool) -> Result<FileEdit> {
        match self.style {
            Style::Plugin(_) => settings::replacement(&self.file, Some(self.snippet(command, routes))),
            _ => self.edit(self.entries(command, routes)),
        }
    }

    pub fn remove(&self) -> Result<FileEdit> {
        if matches!(self.style, Style::Plugin(_)) {
            settings::replacement(&self.file, None)
        } else {
            self.edit(Vec::new())
        }
    }

    /// The programs that the installed hooks call.
    pub fn installed(&self) -> Result<Vec<PathBuf>> {
        let hooks = match self.style {
            Style::Plugin(_) => {
                let text = crate::files::read_text_if_present(&self.file)?.unwrap_or_default();
                let quoted =
                    text.lines().find_map(|line| line.strip_prefix("const COMMAND = ")?.strip_suffix(';'));
                serde_json::from_str(quoted.unwrap_or_default()).unwrap_or_default()
            }
            _ => settings::read_by_extension(&self.file)?["hooks"].clone(),
        };
        Ok(leaves(&hooks).iter().filter_map(|command| self.program(command)).collect())
    }

    /// False too if the file cannot be read.
    pub fn is_installed(&self) -> bool {
        self.installed().is_ok_and(|programs| !programs.is_empty())
    }

    pub(super) fn has_prompt_hook(&self) -> Result<bool> {
        let hooks = settings::read_by_extension(&self.file)?;
        let event = self.prompt_event.unwrap_or_default();
        Ok(leaves(&hooks["hooks"][event]).iter().any(|command| self.program(command).is_some()))
    }

    pub fn require_enabled(&self) -> Result<()> {
        match self.off_key {
            Some(key) if settings::read_json(&self.file)?[key] == true => {
                Err(Error::in_file(&self.file, format!("`{key}` is set")).with_hint("take that key out"))
            }
            _ => Ok(()),
        }
    }

    fn entries(&self, command: &str, routes: bool) -> Vec<(&'static str, Value)> {
        let entry = |(event, matcher): (&'static str, &str)| {
            let mut entry = if matcher.is_empty() { json!({}) } else { json!({"matcher": matcher}) };
            let fields = match self.style {
                Style::Grouped { timeout } => {
                    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
                }
                Style::Flat(hook) => hook(command),
                Style::Plugin(_) => json!({}),
            };
            fields.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
            (event, entry)
        };
        let prompt = if routes { self.prompt_event.map(|event| (event, "")) } else { None };
        self.events.iter().copied().chain(prompt).map(entry).collect()
    }

    /// New entries go last and right ones stay where they are, since a host may trust a hook by its position.
    fn edit(&self, wanted: Vec<(&str, Value)>) -> Result<FileEdit> {
        settings::edit(&self.file, |settings| {
            if self.has_version && !wanted.is_empty() {
                settings.as_object_mut()?.entry("version").or_insert(1.into());
            }
            let before = settings.get("hooks").filter(|hooks| !hooks.is_null()).cloned().unwrap_or(json!({}));
            let mut hooks = before.as_object()?.clone();
            hooks.retain(|event, entries| {
                let Some(entries) = entries.as_array_mut().filter(|entries| !entries.is_empty()) else {
                    return true;
                };
                entries
                    .retain_mut(|entry| wanted.contains(&(event, entry.clone())) || self.has_others(entry));
                !entries.is_empty()
            });
            for (event, entry) in wanted {
                let entries = hooks.entry(event).or_insert(Value::Null);
                let mut listed = if entries.is_null() { Vec::new() } else { entries.as_array()?.clone() };
                if !listed.contains(&entry) {
                    listed.push(entry);
                }
                *entries = listed.into();
            }
            match hooks {
                _ if before.as_object() == Some(&hooks) => {}
                _ if hooks.is_empty() => drop(settings.as_object_mut()?.shift_remove("hooks")),
                hooks => settings["hooks"] = hooks.into(),
            }
            Some(())
        })
    }

    /// Takes our hooks out of an entry, and says whether anything is left of it.
    fn has_others(&self, entry: &mut Value) -> bool {
        let is_ours = |hook: &Value| leaves(hook).iter().any(|command| self.program(command).is_some());
        match entry.get_mut("hooks").and_then(Value::as_array_mut).filter(|hooks| !hooks.is_empty()) {
            Some(hooks) => {
                hooks.retain(|hook| !is_ours(hook));
                !hooks.is_empty()
            }
            None => !is_ours(entry),
        }
    }

    /// The program of a command, if that command is a hook of ours.
    fn program(&self, command: &str) -> Option<PathBuf> {
        let words = shlex::split(command)?;
        let host = self.host.to_string();
        let program = PathBuf::from(words.first()?);
        let is_curator = program.file_name()?.to_string_lossy().contains("curator")
            || std::env::current_exe().is_ok_and(|own| own == program);
        (is_curator && words.windows(2).any(|pair| pair == ["hook", &host])).then_some(program)
    }
}
