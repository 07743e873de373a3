//! OpenClaw's counter and transcripts, and those of the Codex that it runs.

use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::config::DATABASE;
use crate::host::agents::codex;
use crate::host::logs::{Format, Log, Rows, Table, has_table};
use crate::host::recorder::Recorder;
use crate::host::settings::entries;
use crate::time;

const TRANSCRIPT: Rows = Rows {
    needle: r#""toolCall"|"tool_use"|"cwd""#,
    types: &["message", "session"],
    other_types: &["custom", "model_change", "thinking_level_change", "compaction"],
    skips: &[".trajectory", "skills-prompts"],
    ..Rows::PLAIN
};

/// Newer releases keep the same rows here.
const TABLES: [Table; 1] = [Table {
    name: "transcript_events",
    time: "created_at",
    content: &["event_json", "event_zstd"],
    folders: "SELECT session_id, event_json ->> 'cwd' FROM transcript_events WHERE seq < 2 AND event_json ->> 'type' = 'session'",
    is_required: false,
    rows: &TRANSCRIPT,
}];

pub fn logs(state: &Path) -> Vec<Log> {
    let of_agent = |agent: PathBuf| {
        let own = [
            Log::new(agent.join("sessions"), Format::Files(&TRANSCRIPT)),
            Log::new(agent.join("agent/openclaw-agent.sqlite"), Format::Tables(&TABLES)),
        ];
        own.into_iter().chain(codex::logs(&agent.join("agent/codex-home")))
    };
    let transcripts = entries(&state.join("agents")).unwrap_or_default().into_iter().flat_map(of_agent);
    transcripts.chain([Log::new(state.join(DATABASE), Format::Totals(usage_table))]).collect()
}

/// Older releases have no such table.
fn usage_table(connection: &Connection, recorder: &mut Recorder) -> rusqlite::Result<()> {
    if !has_table(connection, "skill_usage")? {
        return Ok(());
    }
    let mut query = connection.prepare("SELECT skill_file, last_used_at_ms, use_count FROM skill_usage")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let file = row.get::<_, String>(0)?;
        let total = row.get::<_, u32>(2)?;
        let Some(time) = time::from_epoch(row.get(1)?) else { continue };
        // The total stands in for a session, so that each rise is news.
        recorder.next.session = total.to_string();
        recorder.next.time = time;
        recorder.next.total = total;
        recorder.by_path(&file, "counter");
    }
    Ok(())
}
