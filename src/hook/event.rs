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

pub enum Event {
    /// SKILL.md files are about to be written, with these texts.
    Writing(Vec<(PathBuf, String)>),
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
            ("pre_tool_call", "write_file") => writing(vec![(path("path")?, text("content")?.to_owned())]),
            ("PreToolUse", "Write") => writing(vec![(path("file_path")?, text("content")?.to_owned())]),
            ("PreToolUse", "apply_patch") => writing(shell::added_by_patch(script()?, folder, home)),
            ("PreToolUse", "Bash") | ("pre_tool_call", "terminal") => {
                let effects = shell::effects(script()?, &path("workdir").unwrap_or(folder.to_owned()), home);
                writing(
                    effects
                        .written
                        .into_iter()
                        .chain(effects.copied.iter().filter_map(copied_skill))
                        .collect(),
                )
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

fn writing(mut files: Vec<(PathBuf, String)>) -> Option<Event> {
    files.retain(|(file, _)| file.ends_with(FILE_NAME));
    (!files.is_empty()).then_some(Event::Writing(files))
}

/// The SKILL.md that a `cp` would make.
fn copied_skill((from, to): &(PathBuf, PathBuf)) -> Option<(PathBuf, String)> {
    let to = if to.is_dir() { to.join(from.file_name()?) } else { to.clone() };
    let (from, to) =
        if from.is_dir() { (from.join(FILE_NAME), to.join(FILE_NAME)) } else { (from.clone(), to) };
    Some((to, crate::files::read_text(&from, crate::skill::MAX_BYTES).ok()?))
}

/// Someone who names a skill has chosen already.
fn prompted(prompt: &str) -> Option<Event> {
    let has_chosen =
        ["/", "$", "[IMPORTANT: The user has invoked"].iter().any(|it| prompt.trim_start().starts_with(it));
    (!has_chosen).then(|| Event::Prompted(prompt.to_owned()))
}
