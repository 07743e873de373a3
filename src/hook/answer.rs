//! From a host's payload to the reply in its protocol.

use std::path::Path;

use serde_json::Value;

use super::call::Call;
use super::record::record;
use super::{gate, skill_files, suggest};
use crate::context::Context;
use crate::error::{At, Result};
use crate::host::{HookEvent, HostKind};
use crate::model::Kind;
use crate::observe::Selection;
use crate::{files, news};

/// Some hosts send the whole conversation.
pub const MAX_INPUT_BYTES: u64 = 64 * files::MIB;

/// What to print for the host, if anything.
pub fn answer(
    context: &mut Context,
    selection: &Selection,
    host: HostKind,
    input: &str,
) -> Result<Option<Value>> {
    let payload = (host.agent().protocol.parse)(input).at(Path::new("stdin"))?;
    context.is_hurried = true;
    context.dirs.current = context.dirs.current.join(payload.folder.unwrap_or_default());
    let call = Call { context, selection, host, session: payload.session.unwrap_or_default() };
    payload.events.into_iter().find_map(|event| reply_to(&call, event).transpose()).transpose()
}

fn reply_to(call: &Call, event: HookEvent) -> Result<Option<Value>> {
    let protocol = &call.host.agent().protocol;
    let dirs = &call.context.dirs;
    // A fault in the policy is news too. All else waits until it is fixed.
    if let Some(fault) = &call.context.policy_fault
        && !matches!(event, HookEvent::SessionStarted { .. })
    {
        return Err(fault.clone());
    }
    let refusal = match event {
        HookEvent::SessionStarted { is_watched } => {
            let Some(to_user) = protocol.to_user else { return Ok(None) };
            return Ok(news::for_session(call.context, is_watched)?
                .map(|lines| to_user(&format!("curator: {lines}"))));
        }
        HookEvent::Loaded { name, route, has_failed } => {
            let kind = if has_failed { Kind::Miss } else { Kind::Use };
            record(call, |recorder| recorder.by_name(&name, kind, &route)).map(|()| None)
        }
        HookEvent::Called { tool, input } => {
            record(call, |recorder| recorder.call(&tool, &input)).map(|()| None)
        }
        HookEvent::Prompted(prompt) => {
            return Ok(suggest::skills_for(call, &prompt)?.as_deref().map(protocol.context));
        }
        HookEvent::WillCreate(skills) => gate::check_skills(call, skills),
        HookEvent::WillWrite { path, text } => {
            gate::check_files(call, skill_files::of_write(&path, text, dirs))
        }
        HookEvent::WillPatch(patch) => gate::check_files(call, skill_files::of_patch(&patch, dirs)),
        HookEvent::WillRun { script, folder } => {
            gate::check_files(call, skill_files::of_script(&script, folder.as_deref(), dirs))
        }
    };
    Ok(refusal?.as_deref().map(protocol.refusal))
}
