//! What a host's hook payload means for the curator.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::config::HostKind;
use crate::host::shell;
use crate::skill::FILE_NAME;
use crate::usage::{Kind, Load};

/// The fields of all three protocols. The rest, such as a whole conversation, is skipped unbuilt.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    tool_response: Value,
    prompt: Option<String>,
    command_name: Option<String>,
    extra: Option<Extra>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra {
    status: Value,
    user_message: Value,
}

/// A SKILL.md that is about to be written.
pub struct SkillFile {
    pub path: PathBuf,
    pub text: String,
    pub moved_from: Option<PathBuf>,
}

pub enum Event {
    Writing(Vec<SkillFile>),
    /// The host's own tool is about to create a skill.
    Creating {
        name: String,
        text: String,
    },
    Loaded(Vec<Load>),
    Prompted(String),
}

impl Payload {
    /// `blank` is a load with this call's host, session and time.
    pub fn event(&self, blank: &Load, folder: &Path, home: &Path) -> Option<Event> {
        let text = |key: &str| self.tool_input[key].as_str();
        let path = |key: &str| Some(shell::absolute(text(key)?, folder, home));
        // Most commands have nothing to do with skills, and are not worth parsing.
        let script = || text("command").filter(|it| it.contains(FILE_NAME) || it.contains("skills"));
        let loaded = |load: Option<Load>| Some(Event::Loaded(vec![load?]));
        match (self.hook_event_name.as_str(), self.tool_name.as_deref().unwrap_or_default()) {
            ("pre_tool_call", "skill_manage") if text("action")? == "create" => Some(Event::Creating {
                name: text("name").unwrap_or_default().to_owned(),
                text: text("content")?.to_owned(),
            }),
            ("pre_tool_call", "write_file") => {
                writing(written(vec![(path("path")?, text("content")?.to_owned())]))
            }
            ("PreToolUse", "Write") => {
                writing(written(vec![(path("file_path")?, text("content")?.to_owned())]))
            }
            ("PreToolUse", "apply_patch") => writing(written(shell::added_by_patch(script()?, folder, home))),
            ("PreToolUse", "Bash") | ("pre_tool_call", "terminal") => {
                let effects = shell::effects(script()?, &path("workdir").unwrap_or(folder.to_owned()), home);
                let moved = effects
                    .moved
                    .iter()
                    .filter_map(|it| Some(SkillFile { moved_from: Some(it.0.clone()), ..copied(it)? }));
                writing(written(effects.written).chain(effects.copied.iter().filter_map(copied)).chain(moved))
            }
            ("PostToolUse", "Skill") => {
                let name = self.tool_response["commandName"].as_str().or(text("skill"))?;
                loaded(
                    blank.named(
                        name,
                        if self.tool_response["success"] == false { Kind::Miss } else { Kind::Use },
                    ),
                )
            }
            ("PostToolUse", "Read") => loaded(blank.of_file(&path("file_path")?, Kind::View)),
            ("PostToolUse", "Bash") => {
                let kind = if blank.host == HostKind::Codex { Kind::Use } else { Kind::View };
                let read = shell::effects(script()?, folder, home).read;
                Some(Event::Loaded(read.iter().filter_map(|file| blank.of_file(file, kind)).collect()))
            }
            ("post_tool_call", "skill_view") => {
                let has_failed = self.extra.as_ref().is_some_and(|extra| extra.status == "error");
                loaded(blank.named(text("name")?, if has_failed { Kind::Miss } else { Kind::Use }))
            }
            ("UserPromptExpansion", _) => loaded(blank.named(self.command_name.as_ref()?, Kind::Use)),
            ("UserPromptSubmit", _) => prompted(self.prompt.as_ref()?),
            ("pre_llm_call", _) => prompted(self.extra.as_ref()?.user_message.as_str()?),
            _ => None,
        }
    }
}

fn written(files: Vec<(PathBuf, String)>) -> impl Iterator<Item = SkillFile> {
    files.into_iter().map(|(path, text)| SkillFile { path, text, moved_from: None })
}

fn writing(files: impl Iterator<Item = SkillFile>) -> Option<Event> {
    let files: Vec<_> = files.filter(|file| file.path.ends_with(FILE_NAME)).collect();
    (!files.is_empty()).then_some(Event::Writing(files))
}

/// The SKILL.md that a `cp` or `mv` would make.
fn copied((from, to): &(PathBuf, PathBuf)) -> Option<SkillFile> {
    let to = if to.is_dir() { to.join(from.file_name()?) } else { to.clone() };
    let (from, to) =
        if from.is_dir() { (from.join(FILE_NAME), to.join(FILE_NAME)) } else { (from.clone(), to) };
    Some(SkillFile {
        path: to,
        text: crate::files::read_text(&from, crate::skill::MAX_BYTES).ok()?,
        moved_from: None,
    })
}

/// Someone who names a skill has chosen already.
fn prompted(prompt: &str) -> Option<Event> {
    let has_chosen =
        ["/", "$", "[IMPORTANT: The user has invoked"].iter().any(|it| prompt.trim_start().starts_with(it));
    (!has_chosen).then(|| Event::Prompted(prompt.to_owned()))
}
