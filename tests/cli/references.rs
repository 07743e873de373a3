//! A skill that a setting, a job or another skill names stays, and its idle neighbour goes.

use serde_json::json;

use crate::records::*;
use crate::world::{NOTHING, World, rows, says};

type Files<'a> = &'a [(&'a str, &'a str)];

const PROJECTS: (&str, &str) = ("~/.claude.json", r#"{"projects": {"{home}/shop": {}}}"#);

fn write_all(world: &World, files: &Files) {
    for (file, text) in *files {
        world.script(file, &world.filled(text));
    }
}

#[test]
fn claudes_instructions_settings_and_subagents_keep_a_skill() {
    let hook = |command: &str| json!({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}).to_string();
    let (enters, wraps) = (hook("cd ~/.claude/skills/a && ./run"), hook("\"$CLAUDE_PROJECT_DIR\"/w.sh"));
    let plugin = r#"{"plugins": {"kit@m": [{"installPath": "{home}/kit"}]}}"#;
    let cases: [Files; _] = [
        &[("../CLAUDE.md", "@skills/a/SKILL.md\n")],
        &[("../CLAUDE.md", "See @~/notes.md"), ("~/notes.md", "Always use the a skill.")],
        &[("../rules/deep/r.md", "\u{feff}Read [this](../../skills/a/references/x.md).\r\n")],
        &[("../commands/go.md", "!`python {root}/a/scripts/x.py`")],
        &[("~/CLAUDE.md", "Start with /a")],
        &[("../settings.json", &enters)],
        &[("../settings.json", r#"{"env": {"TOOLS": "/usr/bin:{root}/a/scripts"}}"#)],
        &[("../agents/team/review/r.md", "---\nname: r\nskills:\n  - a\n---\n")],
        &[PROJECTS, ("~/shop/.claude/agents/r.md", "---\nskills: [a]\n---\n")],
        &[PROJECTS, ("~/shop/.claude/settings.json", &wraps), ("~/shop/w.sh", "{root}/a/scripts/x.py")],
        &[PROJECTS, ("~/shop/.mcp.json", r#"{"mcpServers": {"deny-list": {"command": "{root}/a/x"}}}"#)],
        &[("~/.claude.json", r#"{"mcpServers": {"m": {"command": "uv", "args": ["run", "{root}/a/x"]}}}"#)],
        &[
            ("../plugins/installed_plugins.json", plugin),
            ("../settings.json", r#"{"enabledPlugins": {"kit@m": true}}"#),
            ("~/kit/agents/r.md", "Run ~/.claude/skills/a/scripts/x.py"),
        ],
    ];
    each_archives(&["idle"], ".claude/skills", &cases, write_all);
}

#[test]
fn hermess_jobs_scripts_and_channels_keep_a_skill() {
    let topic = |key: &str| {
        format!("platforms:\n  telegram:\n    extra:\n      {key}:\n      - topics:\n        - skill: a\n")
    };
    let (direct, group) = (topic("dm_topics"), topic("group_topics"));
    let (jobs, runs) = ("../cron/jobs.json", r#"{"jobs": [{"id": "j", "script": "w.sh"}]}"#);
    let cases: [Files; _] = [
        &[(jobs, r#"{"jobs": [{"id": "j", "prompt": "Run {root}/a/scripts/x.py, then report."}]}"#)],
        &[(jobs, r#"{"jobs": [{"id": "j", "enabled": false, "script": "../skills/a/scripts/x.py"}]}"#)],
        &[(jobs, runs), ("../scripts/w.sh", "exec python \"$HERMES_HOME/skills/a/scripts/x.py\"")],
        &[
            (jobs, runs),
            ("../scripts/w.sh", "\"$(dirname \"$0\")/v.py\""),
            ("../scripts/v.py", "run(HOME / 'skills' / 'a')"),
        ],
        &[
            (jobs, r#"{"jobs": [{"id": "j", "workdir": "{home}/shop", "prompt": "Do as steps.md says"}]}"#),
            ("~/shop/steps.md", "Load the a skill."),
        ],
        &[("../config.yaml", &direct)],
        &[("../config.yaml", &group)],
        &[(
            "../config.yaml",
            "quick_commands:\n  go: {type: exec, command: ~/.hermes/skills/a/scripts/x.py}\n",
        )],
        &[("../profiles/work/cron/jobs.json", r#"[{"id": "j", "skills": ["{root}/a"]}]"#)],
    ];
    each_archives(&["idle"], ".hermes/skills", &cases, write_all);
}

#[test]
fn openclaws_channels_included_settings_and_jobs_keep_a_skill() {
    let config = "~/.openclaw/openclaw.json";
    let cases: [Files; _] = [
        &[(config, "{channels: {telegram: {groups: {'-1': {topics: {'7': {skills: ['a']}}}}}}}")],
        &[
            (config, "{agents: {$include: './agents.json5'}}"),
            ("../agents.json5", "{list: [{skills: ['a']}]}"),
        ],
        &[("../cron/jobs.json", r#"{"jobs": [{"payload": {"message": "Use the a skill"}}]}"#)],
        &[("../workspace/HEARTBEAT.md", "- run `../skills/a/scripts/x.py`")],
    ];
    each_archives(&["idle"], ".openclaw/skills", &cases, write_all);
}

#[test]
fn every_reader_of_the_shared_library_keeps_what_it_names() {
    let cases: [Files; _] = [
        &[("~/.codex/config.toml", "notify = [\"python3\", \"{root}/a/scripts/x.py\"]")],
        &[("~/.codex/config.toml", "[projects.\"{home}/shop\"]"), ("~/shop/AGENTS.md", "Use $a first.")],
        &[("~/.gemini/commands/git/go.toml", "prompt = \"!{ {root}/a/scripts/x.py }\"")],
        &[("~/.config/opencode/opencode.jsonc", "// mine\n{\"instructions\": [\"{root}/a/SKILL.md\"]}")],
        &[(
            "~/.config/opencode/opencode.json",
            r#"{"permission": {"bash": {"{root}/a/scripts/*": "allow"}}}"#,
        )],
        &[(
            "~/.config/opencode/opencode.json",
            r#"{"permission": {"skill": {"a": "allow", "idle": "deny"}}}"#,
        )],
        &[("~/.gemini/extensions/e/GEMINI.md", "Run {root}/a/scripts/x.py")],
        &[("~/.copilot/agents/r.agent.md", "---\nskills: [a]\n---\n")],
        &[("~/.cursor/mcp.json", r#"{"mcpServers": {"m": {"cwd": "{root}", "command": "a/scripts/x.py"}}}"#)],
        &[
            ("~/.hermes/config.yaml", "skills:\n  external_dirs: [~/.agents/skills]\n"),
            ("~/.hermes/cron/jobs.json", r#"{"jobs": [{"id": "j", "skills": ["a"]}]}"#),
        ],
    ];
    each_archives(&["idle"], ".agents/skills", &cases, write_all);
}

#[test]
fn a_large_script_and_the_last_of_many_keep_a_skill_too() {
    let filler = "echo one more line of a generated script\n".repeat(10_000);
    let large = format!("{filler}cat ~/skills/a/SKILL.md\n");
    let in_skill = format!("{filler}cat ../../a/SKILL.md\n");
    let pinned = ("job/SKILL.md", "---\nname: job\ndescription: Runs the job.\npinned: true\n---\n");
    let names: Vec<_> = (0..100).map(|number| format!("job/scripts/{number:03}.sh")).collect();
    let mut many: Vec<_> = names.iter().map(|name| (name.as_str(), "true\n")).collect();
    many.extend([pinned, ("job/scripts/last.sh", "cat ../../a/SKILL.md\n")]);
    let cases: [Files; _] = [
        &[("~/bin/crontab", "#!/bin/sh\necho '@daily ~/w.sh'"), ("~/w.sh", &large)],
        &[pinned, ("job/scripts/large.sh", &in_skill)],
        &many,
    ];
    each_archives(&["idle"], "skills", &cases, write_all);
}

#[test]
fn the_users_own_timers_keep_a_skill() {
    let cases: [Files; _] = [
        &[("~/bin/crontab", "#!/bin/sh\necho '0 3 * * * skills/a/scripts/x.py'; echo '# skills/idle/x'")],
        &[("~/bin/crontab", "#!/bin/sh\necho '@daily ~/w.sh'"), ("~/w.sh", "claude -p '/a now'")],
        &[("~/.config/systemd/user/x.service", "[Service]\nExecStart=%h/skills/a/scripts/x.py\n")],
        &[("~/bin/crontab", "#!/bin/sh\necho '@daily agent <p.md'"), ("~/p.md", "Use the a skill.")],
        &[
            ("~/.config/systemd/user/x.service", "ExecStart=-/bin/sh w.sh\nWorkingDirectory=%h/jobs\n"),
            ("~/jobs/w.sh", "jq . rows.json; ~/skills/a/scripts/x.py"),
            ("~/jobs/rows.json", "{}\n{}\n"),
        ],
        &[(
            "~/Library/LaunchAgents/x.plist",
            "<array><string>{root}/a/scripts/x.py</string><string>-v</string></array>",
        )],
    ];
    each_archives(&["idle"], "skills", &cases, write_all);
}

#[test]
fn what_turns_a_skill_off_or_only_resembles_its_name_keeps_nothing() {
    let cases: [Files; _] = [
        &[("~/.codex/config.toml", "[[skills.config]]\npath = \"{root}/a/SKILL.md\"\nenabled = false\n")],
        &[("~/.gemini/settings.json", r#"{"skills": {"disabled": ["a"]}}"#)],
        &[("~/.codex/AGENTS.md", "Write a test. Skills are in {root}, and never stay idle.")],
        &[("~/.claude/agents/r.md", "---\nskills: [a]\n---\n")],
    ];
    each_archives(&["a", "idle"], ".agents/skills", &cases, write_all);
}

#[test]
fn a_live_skill_keeps_those_that_it_names() {
    let user = |body: &str| format!("---\nname: user\ndescription: Mine.\npinned: true\n---\n{body}\n");
    let (by_path, by_name) = (user("Run `../a/scripts/x.py`."), user("First use the `a` skill."));
    let (plain, elsewhere) = (user(""), user("See ~/.claude/skills/a/references/x.md"));
    let cases: [Files; _] = [
        &[("user/SKILL.md", &by_path)],
        &[("user/SKILL.md", &by_name)],
        &[("user/SKILL.md", &plain), ("user/scripts/w.sh", "\"$(dirname \"$0\")/../../a/scripts/x.py\"")],
        &[("user/SKILL.md", &plain), ("user/references/more.md", "Run {root}/a/scripts/x.py")],
        &[("~/.agents/skills/user/SKILL.md", &elsewhere)],
    ];
    each_archives(&["idle"], ".claude/skills", &cases, write_all);
}

#[test]
fn idle_skills_that_only_name_each_other_go_together() {
    let world = World::generic();
    world
        .skill("a")
        .skill("b")
        .append("a/SKILL.md", "Use the b skill.")
        .append("b/SKILL.md", "See ../a/x.md");
    world.run("");
    assert_eq!(archived(&world), ["a", "b"]);
}

#[test]
fn a_file_that_cannot_be_read_holds_what_it_might_name() {
    let world = library(".agents/skills");
    let run = world.write("~/.gemini/settings.json", "{\"hooks\": ").on(TODAY).json("run");
    assert_eq!(rows(&run["changes"], &["name"]), NOTHING);
    says(&run["held"][0]["reason"], &[".gemini/settings.json", "cannot be read"]);
    assert_eq!(archived(world.write("~/.gemini/settings.json", "{}")), ["a", "idle"]);
}

#[test]
fn a_job_that_names_a_skill_archived_by_hand_is_reported_and_stops_a_purge() {
    let world = library(".hermes/skills");
    world
        .write("../cron/jobs.json", r#"{"jobs": [{"id": "digest", "skills": ["a"]}]}"#)
        .rename("a", ".archive/a");
    for command in ["run", "doctor"] {
        let reply = crate::world::Reply::of(&mut world.command(command));
        says(reply.stdout + &reply.stderr, &["cron job digest", "curator restore a"]);
    }
    says(world.fails("purge a"), &["cron job digest"]);
}

#[test]
fn a_merge_repoints_what_names_its_source_and_undo_puts_that_back() {
    let world = library(".hermes/skills");
    let before =
        "{\"jobs\": [\n  {\"id\": \"a\", \"skills\": [\"a\"], \"script\": \"../skills/a/scripts/x.py\"}\n]}";
    says(world.write("../cron/jobs.json", before).fails("merge a --into idle"), &["cron job a", "--repoint"]);
    world.text("merge a --into idle --repoint");
    let after = before.replace("[\"a\"]", "[\"idle\"]").replace("/a/", "/idle/references/a/");
    assert!(
        world.read("../cron/jobs.json") == after
            && world.has("idle/references/a/scripts/x.py")
            && !world.has("a")
    );
    world.text("undo");
    assert!(world.read("../cron/jobs.json") == before && world.has("a"));
}
