//! Hermes's shell hooks.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::protocol::{HookCall, HookEvent, NewSkill, Protocol};

pub const PROTOCOL: Protocol = Protocol {
    parse: |input| serde_json::from_str(input).map(Payload::into_call),
    refusal: |reason| json!({"decision": "block", "reason": reason}),
    context: |text| json!({"context": text}),
    to_user: None,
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
            ("pre_tool_call", "skill_manage") => {
                let skills = created_by(&self.tool_input);
                if skills.is_empty() {
                    return None;
                }
                HookEvent::WillCreate(skills)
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
                if prompt.trim_start().starts_with("[IMPORTANT: The user has invoked") {
                    return None;
                }
                HookEvent::Prompted(prompt.to_owned())
            }
            _ => return None,
        })
    }
}

/// The input of `skill_manage` is one operation or, since Hermes 0.21, has a list of them. An operation with no
/// name takes that of the call.
fn created_by(input: &Value) -> Vec<NewSkill> {
    let operations = match decoded(&input["operations"]) {
        Value::Null => vec![input.clone()],
        Value::Array(operations) => operations.iter().map(decoded).collect(),
        single => vec![single],
    };
    let new_skill = |operation: &Value| {
        let name = operation["name"].as_str().filter(|name| !name.is_empty()).or(input["name"].as_str());
        let text = operation["content"].as_str()?;
        Some(NewSkill { name: name.unwrap_or_default().to_owned(), text: text.to_owned() })
    };
    operations.iter().filter(|operation| operation["action"] == "create").filter_map(new_skill).collect()
}

/// Some models send a list or an object as a string of JSON, which Hermes accepts.
fn decoded(value: &Value) -> Value {
    value.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| value.clone())
}
