//! What a hook call means, whichever host makes it, and the protocol that most hosts share.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

/// How a host talks to its hooks.
pub struct Protocol {
    pub parse: fn(&str) -> serde_json::Result<HookCall>,
    /// The reply that blocks a tool call, for this reason.
    pub refusal: fn(&str) -> Value,
    /// The reply that adds this text to a prompt.
    pub context: fn(&str) -> Value,
}

pub struct HookCall {
    pub session: Option<String>,
    /// Where the agent is working.
    pub folder: Option<PathBuf>,
    /// `None` if the call is of no interest.
    pub event: Option<HookEvent>,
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
    WillCreate {
        name: String,
        text: String,
    },
    /// With the host's own tool or command for loading skills.
    Loaded {
        name: String,
        has_failed: bool,
    },
    /// Any other tool has run.
    Called {
        tool: String,
        input: Value,
    },
    Prompted(String),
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
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    tool_response: Value,
    prompt: Option<String>,
    command_name: Option<String>,
}

impl Payload {
    fn into_call(self) -> HookCall {
        HookCall { event: self.event(), session: self.session_id, folder: self.cwd }
    }

    fn event(&self) -> Option<HookEvent> {
        let text = |key: &str| self.tool_input[key].as_str().map(str::to_owned);
        Some(match (self.hook_event_name.as_str(), self.tool_name.as_deref().unwrap_or_default()) {
            ("PreToolUse", "Write") => {
                HookEvent::WillWrite { path: text("file_path")?, text: text("content")? }
            }
            ("PreToolUse", "apply_patch") => HookEvent::WillPatch(text("command")?),
            ("PreToolUse", "Bash") => {
                HookEvent::WillRun { script: text("command")?, folder: text("workdir") }
            }
            ("PostToolUse", "Skill") => HookEvent::Loaded {
                name: self.tool_response["commandName"].as_str().map(str::to_owned).or(text("skill"))?,
                has_failed: self.tool_response["success"] == false,
            },
            ("PostToolUse", tool) => {
                HookEvent::Called { tool: tool.to_owned(), input: self.tool_input.clone() }
            }
            ("UserPromptExpansion", _) => {
                HookEvent::Loaded { name: self.command_name.clone()?, has_failed: false }
            }
            ("UserPromptSubmit", _) => HookEvent::Prompted(self.prompt.clone()?),
            _ => return None,
        })
    }
}
