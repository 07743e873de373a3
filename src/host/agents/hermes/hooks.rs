//! Hermes's shell hooks.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::protocol::{HookCall, HookEvent, Protocol};

pub const PROTOCOL: Protocol = Protocol {
    parse: |input| serde_json::from_str(input).map(Payload::into_call),
    refusal: |reason| json!({"decision": "block", "reason": reason}),
    context: |text| json!({"context": text}),
};

/// Other fields, such as the whole conversation, are skipped without being built.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    extra: Option<Extra>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra {
    status: Value,
    user_message: Value,
}

impl Payload {
    fn into_call(self) -> HookCall {
        HookCall { events: Vec::from_iter(self.event()), session: self.session_id, folder: self.cwd }
    }

    fn event(&self) -> Option<HookEvent> {
        let text = |key: &str| self.tool_input[key].as_str().map(str::to_owned);
        Some(match (self.hook_event_name.as_str(), self.tool_name.as_deref().unwrap_or_default()) {
            ("pre_tool_call", "skill_manage") if text("action")? == "create" => {
                HookEvent::WillCreate { name: text("name").unwrap_or_default(), text: text("content")? }
            }
            ("pre_tool_call", "write_file" | "terminal") => HookEvent::before_tool(&self.tool_input)?,
            ("post_tool_call", "skill_view") => HookEvent::Loaded {
                name: text("name")?,
                route: "skill_view".to_owned(),
                has_failed: self.extra.as_ref().is_some_and(|extra| extra.status == "error"),
            },
            ("post_tool_call", tool) => {
                HookEvent::Called { tool: tool.to_owned(), input: self.tool_input.clone() }
            }
            ("pre_llm_call", _) => {
                let prompt = self.extra.as_ref()?.user_message.as_str()?;
                let names_a_skill = prompt.trim_start().starts_with("[IMPORTANT: The user has invoked");
                (!names_a_skill).then(|| HookEvent::Prompted(prompt.to_owned()))?
            }
            _ => return None,
        })
    }
}
