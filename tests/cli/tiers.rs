//! Keeping a few skills resident, and the rest on demand.

use serde_json::json;

use crate::samples::PDF;
use crate::world::{World, rows, says};

const SETTINGS: &str = "~/.claude/settings.json";

fn residents(world: &World, flags: &str) -> Vec<String> {
    let placed = rows(&world.json(&format!("tier {flags}"))["libraries"][0]["skills"], &["name", "tier"]);
    placed.iter().filter_map(|row| row.strip_suffix(" resident").map(str::to_owned)).collect()
}

/// Applying changes `folder`, and both reverting and undoing bring back every byte.
#[track_caller]
fn round_trip(world: &World, folder: &str, check: impl Fn()) {
    let before = world.snapshot(folder);
    for back in ["tier --revert", "undo"] {
        world.text("tier --apply --resident 0");
        check();
        world.text(back);
        assert_eq!(world.snapshot(folder), before, "{back}");
    }
}

#[test]
fn pins_come_first_then_recent_use_then_any_use() {
    let world = World::claude();
    world.skills(12).text("pin s11");
    for (day, name) in [(0, "s09"), (1, "s09"), (60, "s10")] {
        world.on(day).text(&format!("record {name}"));
    }
    assert_eq!(residents(&world, ""), ["s11", "s10", "s09", "s00", "s01"]);
    assert_eq!(residents(&world, "--resident 0"), ["s11"]);
}

#[test]
fn at_most_eight_stay_however_many_are_used() {
    let world = World::claude();
    world.skills(10);
    (0..10).for_each(|number| drop(world.text(&format!("record s0{number}"))));
    assert_eq!(residents(&world, "").len(), 8);
}

#[test]
fn a_recommendation_changes_nothing_and_its_saving_is_what_applying_saves() {
    let world = World::claude();
    let before = world.skills(9).snapshot("~/.claude");
    let split = world.json("tier")["libraries"][0].take();
    says(world.text("tier"), &["5 skills resident and 4 on demand", "arbitrary", "o200k_base", "--apply"]);
    assert_eq!(world.snapshot("~/.claude"), before);
    world.text("tier --apply");
    let audit = world.json("audit")["libraries"][0].take();
    assert!(split["tokens_saved"].as_u64() > Some(0));
    assert_eq!([&audit["listed"], &audit["listed_tokens"]], [&json!(5), &split["tokens_after"]]);
    says(world.text("tier"), &["in force", "--revert"]);
}

#[test]
fn claude_code_lists_by_name_only_and_keeps_the_owners_overrides() {
    for settings in
        ["{\n  \"model\": \"opus\"\n}\n", "{\n  \"skillOverrides\": {\n    \"s01\": \"off\"\n  }\n}\n"]
    {
        let world = World::claude();
        let before = world.skills(2).write(SETTINGS, settings).snapshot("");
        for back in ["tier --revert", "undo"] {
            world.text("tier --apply --resident 0");
            assert_eq!(world.read_json(SETTINGS)["skillOverrides"]["s00"], "name-only");
            assert_eq!(world.snapshot(""), before);
            world.text(back);
            assert_eq!(world.read(SETTINGS), settings);
        }
    }
}

#[test]
fn codex_gets_a_policy_beside_the_skill() {
    let world = World::codex();
    world.skills(3).write("s01/agents/openai.yaml", "# mine\ninterface:\n  display_name: 'One'\n");
    world.write("s02/agents/openai.yaml", "policy:\n  allow_implicit_invocation: true\n");
    round_trip(&world, "", || {
        for name in ["s00", "s01", "s02"] {
            says(world.read(&format!("{name}/agents/openai.yaml")), &["allow_implicit_invocation: false"]);
        }
        says(world.read("s01/agents/openai.yaml"), &["# mine\n"]);
    });
}

#[test]
fn openclaw_gets_a_line_of_frontmatter() {
    let world = World::at(".openclaw/skills");
    world.skill_with("a", "a", "disable-model-invocation: false").write("c/SKILL.md", "No frontmatter.\n");
    world.write("b/SKILL.md", format!("\u{feff}{}", PDF.text().replace('\n', "\r\n")));
    round_trip(&world, "", || {
        says(world.read("a/SKILL.md"), &["\ndisable-model-invocation: true\n"]);
        says(world.read("b/SKILL.md"), &["\r\ndisable-model-invocation: true\r\n"]);
    });
}

#[test]
fn reverting_keeps_later_edits_and_what_the_author_unlisted() {
    let world = World::at(".openclaw/skills");
    let unlisted =
        world.add(&[PDF]).skill_with("a", "a", "disable-model-invocation: true").read("a/SKILL.md");
    world.text("tier --apply --resident 0");
    world.append("pdf-tables/SKILL.md", "More.\n").text("tier --revert");
    assert_eq!(world.read("pdf-tables/SKILL.md"), PDF.text() + "More.\n");
    assert_eq!(world.read("a/SKILL.md"), unlisted);
}

#[test]
fn a_skill_on_demand_is_still_routed_to_and_returns_when_pinned() {
    let world = World::at(".openclaw/skills");
    world.add(&[PDF]).text("tier --apply --resident 0");
    assert_eq!(world.json("route 'extract the tables from a pdf'")["primary"]["name"], "pdf-tables");
    world.text("pin pdf-tables");
    world.text("tier --apply --resident 0");
    assert_eq!(world.read("pdf-tables/SKILL.md"), PDF.text());
}

#[test]
fn a_host_without_a_switch_gets_advice_only() {
    let world = World::hermes();
    says(world.skills(9).text("tier"), &["no setting"]);
    says(world.fails("tier --apply"), &["no setting", "archive"]);
}

#[test]
fn damaged_settings_are_left_alone_and_nothing_counts_as_moved() {
    let world = World::claude();
    says(world.skills(9).write(SETTINGS, "{\"model\":").fails("tier --apply"), &["settings.json"]);
    assert_eq!(world.read(SETTINGS), "{\"model\":");
    world.write(SETTINGS, "{}").text("tier --apply");
    assert_eq!(world.read_json(SETTINGS)["skillOverrides"]["s08"], "name-only");
}

#[test]
fn reverting_never_writes_through_a_link() {
    let world = World::codex();
    world.skill("a").text("tier --apply --resident 0");
    let before =
        world.rename("a", "~/elsewhere").link("a", world.path("~/elsewhere")).snapshot("~/elsewhere");
    says(world.fails("tier --revert"), &["a link"]);
    assert_eq!(world.snapshot("~/elsewhere"), before);
}
