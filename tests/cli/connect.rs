//! `connect` installs the hooks, and `doctor` says what is not working.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::hooks::hook;
use crate::samples::PDF;
use crate::world::{NOTHING, Reply, World, rows, says};

const SETTINGS: &str = "~/.claude/settings.json";

#[track_caller]
fn connect(world: &World, line: &str) -> String {
    Reply::of(&mut world.unrooted(&format!("connect {line}"))).expect(0).stdout
}

/// What needs a fix, as "check message hint". The machine's own crontab is kept out of it.
fn problems(world: &World) -> Vec<String> {
    let doctor = world.script("~/bin/crontab", "#!/bin/sh\n").json("doctor");
    let checks = rows(&doctor["libraries"][0]["checks"], &["ok", "check", "message", "hint"]);
    checks.iter().filter_map(|check| check.strip_prefix("false ")).map(Into::into).collect()
}

fn problem(world: &World, check: &str) -> String {
    problems(world).into_iter().find(|it| it.starts_with(check)).unwrap_or_default()
}

#[test]
fn without_write_the_settings_are_only_printed() {
    let world = World::claude();
    says(connect(&world, "claude"), &["settings.json", "PreToolUse", "hook claude"]);
    assert!(!world.has(SETTINGS));
}

#[test]
fn writing_keeps_the_rest_and_a_backup_and_removing_takes_out_only_ours() {
    let world = World::claude();
    let theirs = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]});
    let before = json!({"model": "m", "hooks": {"PreToolUse": [theirs]}, "env": {"A": "é"}});
    let written = world.write(SETTINGS, before.to_string()).json("connect claude --write");
    assert_eq!(world.read(written["files"][0]["backup"].as_str().unwrap()), before.to_string());
    assert_eq!(world.read_json(SETTINGS)["hooks"]["PreToolUse"][0], theirs);
    let installed = world.snapshot("~/.claude");
    says(connect(&world, "claude --write"), &["Nothing to change"]);
    assert_eq!(world.snapshot("~/.claude"), installed);
    connect(&world, "claude --remove");
    assert_eq!(world.read_json(SETTINGS).to_string(), before.to_string());
}

#[test]
fn a_linked_private_settings_file_stays_linked_and_private() {
    let world = World::claude();
    let real = world.write("~/dotfiles/claude.json", "{}").path("~/dotfiles/claude.json");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    connect(world.link(SETTINGS, &real), "claude --write");
    assert!(world.path(SETTINGS).is_symlink() && real.metadata().unwrap().permissions().mode() & 0o77 == 0);
    says(world.read("~/dotfiles/claude.json"), &["hook claude"]);
}

#[test]
fn the_installed_command_gates_under_the_policy_that_was_named() {
    let world = World::claude();
    connect(world.add(&[PDF]).write("~/my policy.toml", ""), "claude --write --config 'my policy.toml'");
    let command = &world.read_json(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0]["command"];
    says(command, &["/my policy.toml"]);
    let input = json!({"file_path": world.path("new/SKILL.md"), "content": PDF.text()});
    let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input});
    let reply =
        Reply::given(world.program("sh").args(["-c", command.as_str().unwrap()]), &payload.to_string());
    says(reply.expect(0).stdout, &["deny"]);
}

#[test]
fn prompts_are_routed_only_on_request() {
    let world = World::claude();
    for (flags, routes) in [("", false), ("--route", true), ("", false)] {
        connect(&world, &format!("claude --write {flags}"));
        assert_eq!(world.read_json(SETTINGS)["hooks"]["UserPromptSubmit"] != Value::Null, routes);
    }
}

#[test]
fn hermess_config_keeps_its_comments_in_every_profile() {
    for before in [
        "# mine\nmodel: m  # fast\n",
        "model: m\r\n",
        "hooks:\n  # audit\n  pre_tool_call:\n  - command: audit  # keep\n\n# last\nmodel: m\n",
    ] {
        let world = World::hermes();
        connect(world.skill("../profiles/work/skills/a").write("../config.yaml", before), "hermes --write");
        says(world.read("../config.yaml"), &Vec::from_iter(before.lines()));
        says(world.read("../profiles/work/config.yaml"), &["skill_manage", "hook hermes"]);
        connect(&world, "hermes --remove");
        assert_eq!(world.read("../config.yaml"), before);
    }
}

#[test]
fn approval_is_explained_and_never_granted() {
    for (host, word, file) in [("hermes", "approve", "config.yaml"), ("codex", "trust", "hooks.json")] {
        let world = World::at(&format!(".{host}/skills"));
        says(connect(&world, &format!("{host} --write")), &[word]);
        assert_eq!(Vec::from_iter(world.snapshot("..").into_keys()), [std::path::Path::new(file)]);
        assert!(!world.read(&format!("../{file}")).contains("auto_accept"));
    }
}

#[test]
fn settings_that_cannot_be_read_are_left_untouched() {
    for text in ["{\"cut\": ", "[]", "{\"hooks\": {\"PreToolUse\": 1}}"] {
        let world = World::claude();
        says(world.write(SETTINGS, text).fails("connect claude --write"), &["settings.json", "nothing was"]);
        assert_eq!(world.read(SETTINGS), text);
    }
}

#[test]
fn a_host_without_hooks_is_pointed_to_mcp() {
    let world = World::at(".openclaw/skills");
    says(connect(&world, "openclaw"), &["openclaw mcp set curator"]);
    says(world.fails("connect openclaw --write"), &["no hooks", "openclaw mcp set"]);
}

#[test]
fn doctor_names_the_command_that_fixes_each_fault() {
    let world = World::hermes();
    let found = problems(world.skill("a")).join("\n");
    says(found, &["schedule --install", "connect hermes --write", "enabled false"]);
    world.json_exiting(1, "doctor --strict");
    connect(world.write("../config.yaml", "curator:\n  enabled: false\n"), "hermes --write");
    says(world.text("doctor"), &["wait  hooks", "approve"]);
    let used =
        json!({"hook_event_name": "post_tool_call", "tool_name": "skill_view", "tool_input": {"name": "a"}});
    hook(&world, "hermes", used);
    world.text("run --if-due");
    assert_eq!(problems(&world), NOTHING);
    says(world.text("doctor --strict"), &["seen since 2026-01-01"]);
    says(problem(world.on(40), "usage"), &["since 2026-01-01"]);
}

#[test]
fn doctor_sees_that_all_hooks_are_switched_off() {
    let world = World::claude();
    connect(world.skill("a").write("../settings.json", r#"{"disableAllHooks": true}"#), "claude --write");
    says(problem(&world, "hooks"), &["disableAllHooks"]);
}

#[test]
fn doctor_reports_a_broken_source_a_failed_hook_and_a_paused_timer() {
    let world = World::claude();
    connect(world.skill("a").write("~/.claude.json", "{"), "claude --write");
    Reply::given(&mut world.write("~/.config/systemd/user/curator.timer", "").unrooted("hook claude"), "{");
    world.text("init");
    says(problem(&world, "usage"), &[".claude.json"]);
    says(problem(&world, "hooks"), &["a call failed", "hook-claude.log"]);
    world.text("pause");
    says(problem(&world, "timer"), &["paused"]);
}

#[test]
fn what_has_not_happened_yet_needs_a_fix_only_when_it_is_overdue() {
    let world = World::claude();
    connect(world.skill("a").write("~/.config/systemd/user/curator.timer", ""), "claude --write");
    world.at_time(chrono::Utc::now()).text("init");
    assert_eq!(problems(&world), NOTHING);
    says(world.text("doctor --strict"), &["wait  usage", "wait  timer", "wait  hooks"]);
    world.run("");
    let late = problems(world.at_time(chrono::Utc::now() + chrono::TimeDelta::days(31))).join("\n");
    says(late, &["no use has been seen yet", "has not called yet", "have not fired yet"]);
}

#[test]
fn doctor_notices_a_lost_object_in_history() {
    let world = World::generic();
    world.skill("a").run("");
    assert_eq!(problem(&world, "history"), "");
    std::fs::remove_dir_all(world.history().join("objects")).unwrap();
    assert_ne!(problem(&world, "history"), "");
}
