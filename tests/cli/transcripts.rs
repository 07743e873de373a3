//! Use is read out of the hosts' transcripts: each once, and nothing but the fact.

use serde_json::{Value, json};

use crate::hooks::hook;
use crate::hosts::counter;
use crate::world::{NOTHING, World, day, says};

const CLAUDE: &str = "~/.claude/projects/-p/s1.jsonl";
const CODEX: &str = "~/.codex/sessions/2026/01/01/rollout-s1.jsonl";

fn row(number: i64, mut row: Value) -> String {
    row["timestamp"] = day(number).to_rfc3339().into();
    format!("{row}\n")
}

fn message(number: i64, role: &str, content: Value) -> String {
    row(number, json!({"type": role, "sessionId": "s1", "message": {"role": role, "content": content}}))
}

fn tool(number: i64, name: &str, input: Value) -> String {
    message(number, "assistant", json!([{"type": "tool_use", "id": "t1", "name": name, "input": input}]))
}

fn call(number: i64, skill: &str) -> String {
    tool(number, "Skill", json!({"skill": skill}))
}

fn codex_row(payload: Value) -> String {
    row(1, json!({"type": "response_item", "payload": payload}))
}

fn claude() -> World {
    let world = World::claude();
    world.skill("a").skill("b").run("");
    world.on(9);
    world
}

/// The uses of `a` after a run.
#[track_caller]
fn uses(world: &World) -> u64 {
    world.run("");
    world.count("a", "uses")
}

#[test]
fn claudes_skill_call_load_and_slash_command_are_uses_and_a_read_is_a_view() {
    let world = claude();
    let base = format!("Base directory for this skill: {}\n\nBody", world.path("a").display());
    let slash = "<command-message>a</command-message>\n<command-name>/a</command-name>";
    world
        .append(CLAUDE, &call(1, "a"))
        .append(CLAUDE, &message(2, "user", json!([{"type": "text", "text": base}])));
    world.append(CLAUDE, &message(3, "user", slash.into()));
    world.append(CLAUDE, &tool(4, "Read", json!({"file_path": world.path("a/SKILL.md")})));
    assert_eq!([uses(&world), world.count("a", "views"), world.count("b", "uses")], [3, 1, 0]);
}

#[test]
fn a_listing_a_mention_and_an_unknown_row_are_no_use() {
    let world = claude();
    let file = world.path("a/SKILL.md");
    let quoted = format!("why does it say Base directory for this skill: {}", world.path("a").display());
    let rows = [
        row(1, json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": file}})),
        call(1, "a").replacen("assistant", "call-started", 1),
        "not JSON, SKILL.md\n[]\n".to_owned(),
        message(1, "user", quoted.into()),
        call(1, "b"),
    ];
    assert_eq!([uses(world.write(CLAUDE, rows.concat())), world.count("b", "uses")], [0, 1]);
}

#[test]
fn a_skill_counts_once_for_each_session_and_day() {
    let world = claude();
    assert_eq!(uses(world.write(CLAUDE, call(1, "a").repeat(3))), 1);
    assert_eq!(uses(world.append(CLAUDE, &call(1, "a"))), 1);
    assert_eq!(uses(world.append(CLAUDE, &call(2, "a"))), 2);
    assert_eq!(uses(world.write("~/.claude/projects/-p/s2/sub.jsonl", call(2, "a").replace("s1", "s2"))), 3);
}

#[test]
fn a_half_written_last_line_waits() {
    let (world, line) = (claude(), call(1, "a"));
    let (start, end) = line.split_at(line.len() - 20);
    assert_eq!(uses(world.write(CLAUDE, start)), 0);
    assert_eq!(uses(world.append(CLAUDE, end)), 1);
}

#[test]
fn a_line_is_read_once_unless_the_file_is_rewritten() {
    let (world, padding) = (claude(), message(1, "user", "x".repeat(600_000).into()));
    assert_eq!(uses(world.write(CLAUDE, call(1, "b") + &padding)), 0);
    assert_eq!(uses(world.write(CLAUDE, call(1, "a") + &padding + &call(2, "a"))), 1);
    assert_eq!(uses(world.write(CLAUDE, call(2, "a") + &call(3, "a"))), 2);
}

#[test]
fn one_use_seen_by_a_hook_a_counter_and_a_transcript_counts_once() {
    let world = claude();
    let used = json!({"hook_event_name": "PostToolUse", "tool_name": "Skill", "tool_input": {"skill": "a"}});
    hook(&world, "claude", used);
    assert_eq!(uses(&world), 1);
    assert_eq!(uses(world.write("~/.claude.json", counter("a", 1, 9))), 1);
    assert_eq!(uses(world.write(CLAUDE, call(9, "a"))), 1);
}

#[test]
fn a_nightly_call_that_is_not_due_keeps_the_fact_and_none_of_the_text() {
    let world = claude();
    world.text("run --if-due");
    world.write(CLAUDE, tool(10, "Skill", json!({"skill": "a", "args": "zanzibar"})));
    assert_eq!(world.on(10).json("run --if-due")["libraries"][0]["mode"], "not-due");
    assert_eq!(world.remove("~/.claude/projects").count("a", "uses"), 1);
    assert!(world.snapshot("~/").values().all(|(_, it)| !String::from_utf8_lossy(it).contains("zanzibar")));
}

#[test]
fn a_failed_attempt_to_load_an_archived_skill_becomes_a_restore_proposal() {
    let world = claude();
    world.text("archive a");
    let error = "<tool_use_error>Unknown skill: a</tool_use_error>";
    let miss = message(10, "user", json!([{"type": "tool_result", "is_error": true, "content": error}]));
    assert_eq!(uses(world.write(CLAUDE, call(10, "a") + &miss + &call(10, "never")).on(11)), 0);
    assert_eq!(world.proposals(), ["restore a"]);
    world.text(&format!("accept {}", world.proposal()));
    assert!(world.has("a") && world.proposals() == NOTHING);
}

#[test]
fn a_transcript_in_a_new_format_holds_archiving() {
    let world = claude();
    world.write(CLAUDE, "{\"kind\": \"turn\"}\n".repeat(50));
    says(world.on(100).fails("run --force"), &["s1.jsonl", "no longer reads"]);
    assert!(world.has("a"));
}

#[test]
fn codex_uses_a_skill_by_injecting_or_reading_it_and_not_by_listing_it() {
    let world = World::codex();
    let file = |number: usize| world.path(&format!("s0{number}/SKILL.md")).display().to_string();
    let said = |role, text: String| json!({"type": "message", "role": role, "content": [{"text": text}]});
    let ran = |command: String, code| {
        let item = json!({"command": ["/bin/bash", "-lc", command], "cwd": "file:///p", "exit_code": code});
        json!({"type": "item_completed", "item": item})
    };
    let arguments = json!({"cmd": "sed -n 1,80p ~/.agents/skills/s02/SKILL.md"}).to_string();
    let payloads = [
        said("user", format!("<skill>\n<name>s00</name>\n<path>{}</path>\nBody\n</skill>", file(0))),
        ran(format!("cat {}", file(1)), 0),
        json!({"type": "function_call", "name": "exec_command", "arguments": arguments}),
        said("developer", format!("<skills_instructions>- s03 (file: {})", file(3))),
        ran(format!("ls {}", file(4)), 0),
        ran(format!("cat {}", file(5)), 1),
    ];
    world.skills(6).write(CODEX, payloads.map(codex_row).concat()).on(2).run("");
    assert_eq!([0, 1, 2, 3, 4, 5].map(|it| world.count(&format!("s0{it}"), "uses")), [1, 1, 1, 0, 0, 1]);
}

#[test]
fn workbuddys_and_openclaws_transcripts_are_read() {
    let world = World::at(".workbuddy/skills");
    let (time, arguments) = (day(0).timestamp_millis(), r#"{"skill":"a"}"#);
    let line = json!({"type": "function_call", "timestamp": time, "name": "Skill", "arguments": arguments});
    assert_eq!(uses(world.skill("a").write("../projects/p/s1.jsonl", format!("{line}\n"))), 1);

    let world = World::at(".openclaw/skills");
    let read = json!({"type": "toolCall", "name": "read", "arguments": {"path": world.path("a/SKILL.md")}});
    let line = row(0, json!({"type": "message", "message": {"role": "assistant", "content": [read]}}));
    assert_eq!(uses(world.skill("a").write("../agents/main/sessions/s1.jsonl", line)), 1);
}
