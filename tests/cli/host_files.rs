//! Files that the curator does not own, and the skills that they protect.

use serde_json::json;

use crate::world::{NOTHING, Reply, World, day, rows, says};

/// A Hermes library in which `cat/a` is overdue.
fn overdue() -> World {
    let world = World::hermes();
    world.skill("cat/a").run("");
    world.on(100);
    world
}

#[test]
fn an_unusual_usage_file_is_read_and_written_back_in_the_hosts_format_with_every_key() {
    let world = World::hermes();
    let usage = json!({
        "a": {"use_count": 2, "last_used_at": day(-100).timestamp(), "mood": {"x": [1]}},
        "b": {"use_count": 1, "last_used_at": day(-1).timestamp_millis()},
        "_version": 3,
    });
    world.skill("a").skill("b").write(".usage.json", format!("\u{feff}{usage}"));
    assert_eq!(world.run(""), ["archive a"]);
    let written = world.read_json(".usage.json");
    assert_eq!(written["a"]["state"], "archived");
    assert_eq!(written["a"]["last_used_at"], day(-100).to_rfc3339());
    assert_eq!((&written["a"]["mood"], &written["_version"]), (&usage["a"]["mood"], &usage["_version"]));
}

#[test]
fn a_host_file_that_is_cut_short_stops_every_move_and_is_left_untouched() {
    for (file, name) in [(".usage.json", ".usage.json"), ("../cron/jobs.json", "jobs.json")] {
        let world = overdue();
        let before = world.write(file, r#"{"a": {"use_co"#).snapshot("~/.hermes");
        says(world.fails("run"), &[name]);
        says(world.fails("archive a"), &[name]);
        assert_eq!(world.snapshot("~/.hermes"), before);
    }
}

#[test]
fn a_paused_job_keeps_a_skill_however_it_names_it() {
    let world = overdue();
    for named in ["a", "cat/a", world.path("cat/a").to_str().unwrap()] {
        let jobs = json!({"jobs": [{"id": "j1", "enabled": false, "skills": [named]}]});
        assert_eq!(world.write("../cron/jobs.json", jobs.to_string()).run("--force"), NOTHING);
        says(world.fails("archive a"), &["cron job j1"]);
    }
}

#[test]
fn a_bundle_keeps_its_skills() {
    let world = overdue();
    world.write("../skill-bundles/web.yaml", "name: web\nskills: [a]\n");
    says(&world.json("run")["held"], &["bundle web"]);
}

#[test]
fn a_dependency_is_kept_and_the_reason_names_the_dependant() {
    let world = overdue();
    world.skill_with("fan", "fan", "related_skills: [a]");
    assert_eq!(world.run("--dry-run"), ["archive a"]);
    let run = world.skill_with("b", "b", "dependencies: [a]").json("run");
    assert_eq!(rows(&run["held"], &["name", "reason"]), ["a a dependency of b"]);
}

#[test]
fn external_and_installed_skills_are_left_alone_with_the_reason_shown() {
    let world = World::hermes();
    world.skill("~/team/shared").write("../config.yaml", "skills:\n  external_dirs: ~/team\n");
    world.skill("seeded").write(".bundled_manifest", "seeded:0123\n");
    world.skill("cat/fetched").write(".hub/lock.json", r#"{"installed": {"fetched": {}}}"#).run("");
    assert_eq!(world.on(400).run("--force"), NOTHING);
    says(world.text("list"), &["in an external folder", "bundled with the host", "owned by the hub"]);
    says(world.fails("archive shared --force"), &["external"]);
}

#[test]
fn the_policy_can_widen_a_run_to_bundled_skills_or_narrow_it_to_the_agents() {
    let world = World::hermes();
    world.skill("seeded").write(".bundled_manifest", "seeded:0123\n").skill("mine").skill("agents");
    world.write(".usage.json", json!({"agents": {"created_by": "agent"}}).to_string()).run("");
    world.on(100).policy("[lifecycle]\nscope = 'agent-created'");
    assert_eq!(world.run("--dry-run"), ["archive agents"]);
    assert_eq!(world.policy("[lifecycle]\nscope = 'with-bundled'").run("").len(), 3);
    assert_eq!(world.read(".curator_suppressed"), "seeded\n");
    world.text("restore seeded");
    assert_eq!(world.read(".curator_suppressed"), "");
}

#[test]
fn every_kind_of_pin_keeps_a_skill_and_none_blocks_an_edit() {
    let world = World::hermes();
    world.skill("by-command").skill("deploy-web").skill_with("in-file", "in-file", "pinned: true");
    world.skill("in-host").write(".usage.json", r#"{"in-host": {"pinned": true}}"#);
    world.policy("[lifecycle]\npins = ['deploy-*']").text("pin by-command");
    assert_eq!(world.on(400).run("--force"), NOTHING);
    assert_eq!(rows(&world.json("list")["skills"], &["pinned"]), ["true"; 4]);
    assert_eq!(world.read_json(".usage.json")["by-command"]["pinned"], true);
    world.write("by-command/notes.md", "x").text("unpin by-command in-host");
    assert_eq!(world.life("by-command"), ["adopt", "pin", "edit", "unpin"]);
    assert_eq!(world.on(800).run(""), ["archive by-command", "archive in-host"]);
}

#[test]
fn pinning_a_misspelt_name_fails_with_a_suggestion() {
    says(World::hermes().skill("deploy").fails("pin depoly"), &["did you mean `deploy`"]);
}

#[test]
fn history_is_whole_after_the_host_rolls_the_library_back() {
    let world = World::hermes();
    world.skill("a").skill("b").run("");
    world.on(1).write("a/notes.md", "later").text("archive b");
    let later = world.version("a");
    world.remove("").skill("a").skill("b").on(2).run("");
    assert_eq!(world.life("a"), ["adopt", "edit", "edit"]);
    assert_eq!(world.life("b"), ["adopt", "archive", "restore"]);
    world.text(&format!("restore a --version {later}"));
    assert_eq!(world.read("a/notes.md"), "later");
}

#[test]
fn status_warns_of_the_hosts_own_curator_until_it_is_off() {
    let world = World::hermes();
    says(world.text("status"), &["own curator is also on", "curator.enabled false"]);
    assert!(
        !world.write("../config.yaml", "curator:\n  enabled: false\n").text("status").contains("own curator")
    );
}

#[test]
fn every_profile_is_found_and_only_previewed_until_init_names_it() {
    let world = World::hermes();
    let usage = json!({"a": {"use_count": 1, "last_used_at": day(-100)}}).to_string();
    world.skill("a").write(".usage.json", &usage);
    world.skill("../profiles/work/skills/a").write("../profiles/work/skills/.usage.json", &usage);
    let curator = |line| Reply::of(&mut world.unrooted(line)).expect(0);
    assert_eq!(rows(&curator("status --json").json()["libraries"], &["name"]), ["hermes", "hermes-work"]);
    says(curator("run").stdout, &["only detected", "curator init"]);
    assert!(world.has("a") && !world.has("~/.local"));
    curator("init");
    curator("run");
    assert!(!world.has("a") && !world.has("../profiles/work/skills/a"));
    curator("undo");
    assert!(world.has("a") && world.has("../profiles/work/skills/a"));
}
