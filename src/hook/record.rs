//! Recording the use that a hook reports.

use serde_json::Value;

use super::call::Call;
use crate::error::Result;
use crate::host::{Load, shell};
use crate::model::Kind;
use crate::observe::Library;
use crate::store::Journal;

pub fn by_name(call: &Call, name: &str, has_failed: bool) -> Result<()> {
    let root = match call.selection.names_one() {
        true => call.libraries()?.first().map(Library::real_root),
        false => call.profile(),
    };
    let load = blank(call).named(name, if has_failed { Kind::Miss } else { Kind::Use });
    add(call, load.map(|load| Load { path: root.unwrap_or_default(), ..load }).as_slice())
}

pub fn by_path(call: &Call, tool: &str, input: &Value) -> Result<()> {
    let (folder, home) = (&call.context.dirs.current, &call.context.dirs.home);
    let files = match (tool, input["file_path"].as_str(), input["command"].as_str()) {
        ("Read", Some(file), _) => vec![shell::absolute(file, folder, home)],
        ("Bash", _, Some(script)) => shell::effects(script, folder, home).read,
        _ => Vec::new(),
    };
    let kind = if call.host.agent().has_skill_tool { Kind::View } else { Kind::Use };
    add(call, &files.iter().filter_map(|file| blank(call).of_file(file, kind)).collect::<Vec<_>>())
}

fn blank(call: &Call) -> Load {
    Load::blank(call.host, &call.session, call.context.now)
}

fn add(call: &Call, loads: &[Load]) -> Result<()> {
    if loads.is_empty() { Ok(()) } else { Journal::create(&call.context.data_dir())?.add(loads) }
}
