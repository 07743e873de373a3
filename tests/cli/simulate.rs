//! Replaying the recorded use under other settings.

use crate::world::{World, rows, says};

/// `daily` is used every ten days, `rare` on days 0 and 75, and `idle` only on day 0.
fn library(days: i64) -> World {
    let world = World::generic();
    world.skill("daily").skill("rare").skill("idle").run("");
    world.text("record idle");
    world.text("record rare");
    for day in (5..=days).step_by(10) {
        world.on(day).text("record daily");
        if day == 75 {
            world.text("record rare");
        }
    }
    world
}

fn outcomes(world: &World, flags: &str, fields: &[&str]) -> Vec<String> {
    rows(&world.json(&format!("simulate {flags}"))["libraries"][0]["scenarios"], fields)
}

#[test]
fn a_shorter_limit_archives_a_skill_that_is_wanted_again() {
    assert_eq!(
        outcomes(
            &library(115),
            "--archive-after 60d,90d",
            &["archive_after", "archived", "wanted_again", "tokens_saved"]
        ),
        [r#"90d ["idle"] [] 6"#, r#"60d ["idle"] ["rare"] 6"#]
    );
}

#[test]
fn a_shorter_interval_archives_sooner() {
    let found = outcomes(&library(105), "--interval 5d,7d --archive-after 99d", &["runs", "archived"]);
    assert_eq!(found[1..], [r#"every 5d ["idle"]"#, "every 7d []"]);
}

#[test]
fn it_changes_nothing_and_agrees_with_a_real_run() {
    let world = library(115);
    let before = [world.snapshot(""), world.snapshot("~/.local")];
    assert_eq!(outcomes(&world, "", &["archived"])[0], r#"["idle"]"#);
    assert_eq!([world.snapshot(""), world.snapshot("~/.local")], before);
    says(world.run("").join(", "), &["archive idle"]);
    assert_eq!(outcomes(&world, "", &["archived"])[0], r#"["idle"]"#);
}

#[test]
fn a_pinned_skill_is_kept_under_any_settings() {
    let world = library(115);
    world.text("pin idle");
    assert_eq!(outcomes(&world, "--archive-after 20d", &["stale_after", "archived"])[1], r#"20d ["rare"]"#);
}

#[test]
fn it_says_when_there_is_too_little_history() {
    let world = library(65);
    assert_eq!(outcomes(&world, "--archive-after 60d", &["enough_history"]), ["false", "true"]);
    says(world.text("simulate"), &["too little history to tell"]);
    says(World::generic().skill("a").text("simulate"), &["0 uses", "too little history to tell"]);
}

#[test]
fn a_skill_is_not_archived_before_anything_shows_that_it_existed() {
    let world = World::claude();
    let used = |name: &str, day| {
        let call =
            format!(r#"{{"type":"tool_use","id":"t{day}","name":"Skill","input":{{"skill":"{name}"}}}}"#);
        let time = crate::world::day(day).to_rfc3339();
        let row = format!(r#"{{"type":"assistant","timestamp":"{time}","message":{{"content":[{call}]}}}}"#);
        world.append("~/.claude/projects/p/s.jsonl", &format!("{row}\n"));
    };
    world.skill("old").skill("recent");
    (0..200).step_by(20).for_each(|day| used("old", day));
    used("recent", 190);
    assert_eq!(outcomes(world.on(200), "", &["enough_history", "wanted_again"])[0], "true []");
}
