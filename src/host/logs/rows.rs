//! What the formats with one JSON object to a row have in common.

use regex::bytes::Regex;
use serde_json::Value;

use crate::host::recorder::Recorder;
use crate::time;

/// A word that starts with `@` and looks like a path.
const ATTACHMENT: &str = r#"@(?:\\"|[~./]|[\w-]+[./])"#;

pub struct Rows {
    /// A pattern that every row with a tool call, a load or a new working folder has. Others are not parsed.
    pub needle: &'static str,
    /// The types of row by which a file is known to be this host's. Rows of a new type are read too.
    pub types: &'static [&'static str],
    /// Known types that are not read: they repeat other rows, or hold output or the list of skills.
    pub other_types: &'static [&'static str],
    /// How the names end of files and folders that hold no transcript.
    pub skips: &'static [&'static str],
    /// Whether a `.json` file is a transcript too, with its rows under `messages`.
    pub has_json_files: bool,
    /// Records the loads that are no tool call.
    pub other_loads: fn(&Value, &mut Recorder),
}

impl Rows {
    pub const PLAIN: Self = Self {
        needle: "",
        types: &[],
        other_types: &[],
        skips: &[],
        has_json_files: false,
        other_loads: |_, _| {},
    };

    /// As one pattern they would search several times slower, since `@` is so short.
    pub(super) fn patterns(&self) -> [Regex; 2] {
        [self.needle, ATTACHMENT]
            .map(|pattern| Regex::new(&format!("(?-u){pattern}")).expect("every format is read in a test"))
    }

    pub(super) fn knows(&self, row: &Value) -> bool {
        type_of(row).is_some_and(|kind| self.types.contains(&kind) || self.other_types.contains(&kind))
    }

    /// A row without a time, a session or a folder has that of the row before it.
    pub(super) fn read(&self, row: &Value, recorder: &mut Recorder) {
        if type_of(row).is_some_and(|kind| self.other_types.contains(&kind)) {
            return;
        }
        if let Some(time) = time::from_json(&row["timestamp"]) {
            recorder.set_time(time);
        }
        if let Some(session) = row["sessionId"].as_str().or(row["data"]["sessionId"].as_str()) {
            session.clone_into(&mut recorder.next.session);
        }
        let folders =
            [&row["cwd"], &row["payload"]["cwd"], &row["data"]["context"]["cwd"], &row["data"]["cwd"]];
        if let Some(folder) =
            folders.iter().find_map(|folder| folder.as_str()).filter(|folder| folder.starts_with('/'))
        {
            recorder.folder = folder.into();
        }
        recorder.calls_in(row);
        (self.other_loads)(row, recorder);
    }
}

/// A row that has no type is known by its role, or else by its first key.
fn type_of(row: &Value) -> Option<&str> {
    row["type"].as_str().or(row["role"].as_str()).or_else(|| Some(row.as_object()?.keys().next()?))
}

/// The blocks of a message, or the message itself if it is plain text.
pub fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice)
}

/// What a message says, without its tool calls and results.
pub fn texts(message: &Value) -> impl Iterator<Item = &str> {
    blocks(message).iter().filter_map(|block| block.as_str().or(block["text"].as_str()))
}
