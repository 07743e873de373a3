//! What a hook call means, whichever host makes it, and the protocol that most hosts share.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// How a host talks to its hooks.
pub struct Protocol {
    pub parse: fn(&str) -> serde_json::Result<HookCall>,
    /// The reply that blocks a tool call, for this reason.
    pub refusal: fn(&str) -> Value,
    /// The reply that adds this text to a prompt.
    pub context: fn(&str) -> Value,
    /// The reply that shows this text to the user and not to the model, if the host has one.
    pub to_user: Option<fn(&str) -> Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToUser<'a> {
    system_message: &'a str,
}

pub struct HookCall {
    pub session: Option<String>,
    /// Where the agent is working.
    pub folder: Option<PathBuf>,
    /// They are handled in order, until one needs a reply.
    pub events: Vec<HookEvent>,
}

/// Paths are as the agent wrote them.
pub enum HookEvent {
    WillWrite {
        path: String,
        text: String,
    },
    WillPatch(String),
    WillRun {
        script: String,
        folder: Option<String>,
    },
    /// With the host's own tool for making skills.
    WillCreate(Vec<NewSkill>),
    /// With the host's own tool or command for loading skills.
    Loaded {
        name: String,
        route: String,
        has_failed: bool,
    },
    /// Any other tool has run.
    Called {
        tool: String,
        input: Value,
    },
    Prompted(String),
    SessionStarted {
        /// False if the host says that nobody is there.
        is_watched: bool,
    },
}

pub struct NewSkill {
    /// Of its folder.
    pub name: String,
    pub text: String,
}

impl HookEvent {
    /// What a tool is about to do, going by the keys of its input. Hosts name the same tools differently.
    pub(super) fn before_tool(input: &Value) -> Option<Self> {
        let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str()).map(str::to_owned);
        if let Some((path, text)) =
            text(&["file_path", "filePath", "path"]).zip(text(&["content", "file_text"]))
        {
            return Some(Self::WillWrite { path, text });
        }
        let script = input.as_str().map(str::to_owned).or_else(|| text(&["command", "patchText"]))?;
        Some(if script.trim_start().starts_with("*** Begin Patch") {
            Self::WillPatch(script)
        } else {
            Self::WillRun { script, folder: text(&["workdir", "dir_path"]) }
        })
    }
}

/// Claude Code's, which others have copied.
pub const COMMON: Protocol = Protocol {
    parse: |input| serde_json::from_str(input).map(Payload::into_call),
    refusal: |reason| {
        json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }})
    },
    context: |text| json!({"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text}}),
    to_user: Some(|text| serde_json::to_value(ToUser { system_message: text }).unwrap_or_default()),
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    tool_response: Value,
    prompt: Option<String>,
    command_name: Option<String>,
}

impl Payload {
    pub fn into_call(self) -> HookCall {
        HookCall { events: Vec::from_iter(self.event()), session: self.session_id, folder: self.cwd }
    }

    fn event(&self) -> Option<HookEvent> {
        let tool = self.tool_name.clone().unwrap_or_default();
        Some(match self.hook_event_name.as_str() {
            "PreToolUse" => HookEvent::before_tool(&self.tool_input)?,
            "PostToolUse" | "PostToolUseFailure" if tool == "Skill" => HookEvent::Loaded {
                name: self.tool_response["commandName"]
                    .as_str()
                    .or(self.tool_input["skill"].as_str())?
                    .to_owned(),
                route: tool,
                has_failed: self.tool_response["success"] == false || self.hook_event_name != "PostToolUse",
            },
            "PostToolUse" | "PostToolUseFailure" => {
                HookEvent::Called { tool, input: self.tool_input.clone() }
            }
            "UserPromptExpansion" => HookEvent::Loaded {
                name: self.command_name.clone()?,
                route: "slash command".to_owned(),
                has_failed: false,
            },
            "UserPromptSubmit" => HookEvent::Prompted(self.prompt.clone()?),
            // Claude Code sets the variable to 0 under `--print`.
            "SessionStart" => HookEvent::SessionStarted {
                is_watched: std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|value| value != "0"),
            },
            _ => return None,
        })
    }
}
