//! What the curator says about skills and runs.

use crate::world::{Reply, World, rows, says};

#[test]
fn a_dry_run_prints_exactly_what_the_real_run_does() {
    let world = World::generic();
    world.skills(14).text("pin s00");
    world.on(50).text("record s01");
    world.on(95).text("record s02");
    let (preview, real) = (world.on(100).json("run --dry-run"), world.json("run"));
    assert_eq!((&preview["changes"], &preview["held"]), (&real["changes"], &real["held"]));
    assert_eq!(rows(&real["held"], &["name"]), ["s00", "s13"]);
}

#[test]
fn a_run_by_hand_ends_with_what_is_next_how_to_undo_and_a_git_command_that_works() {
    let world = World::generic();
    world.skill("a").skill("b").run("");
    world.on(80).text("record b");
    let text = world.on(90).text("run");
    says(&text, &["mark-stale b on 2026-04-21", "To undo: curator undo"]);
    let after = |label: &str| text.lines().find_map(|line| line.strip_prefix(label)).unwrap().trim();
    says(Reply::of(world.program("sh").args(["-c", after("Commits:")])).stdout, &["archive a"]);
    says(world.read(after("Report:")), &["a (a), archive", "b (b), active: last used 10 days ago"]);
}

#[test]
fn show_gives_the_state_the_reason_and_what_comes_next() {
    let world = World::generic();
    world.skill("a").text("record a --outcome failure --error 'no token'");
    says(
        world.on(10).text("show a"),
        &["active", "last used 10 days ago", "mark-stale on 2026-01-31", "no token"],
    );
    world.text("archive a --reason obsolete");
    says(world.text("show a"), &["archived", "obsolete", "curator restore a"]);
}

#[test]
fn tables_fit_the_terminal_and_align_chinese() {
    let world = World::generic();
    world.skill("磁盘清理").skill("disk-use");
    let table = Reply::of(world.command("list").env("COLUMNS", "60")).stdout;
    let width = |text: &str| text.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum::<usize>();
    assert!(table.lines().all(|line| width(line) <= 60), "{table}");
    let columns: Vec<_> =
        table.lines().filter_map(|line| Some(width(line.split_once("active")?.0))).collect();
    assert_eq!(columns, [10, 10], "{table}");
}

#[test]
fn an_error_under_json_is_json_too() {
    let reply = World::generic().skill("deploy").json_exiting(2, "show deplyo");
    assert_eq!(reply["errors"][0]["hint"], "did you mean `deploy`?");
}

#[test]
fn the_demo_runs_the_real_pass_touches_nothing_else_and_suggests_commands_that_work() {
    let world = World::hermes();
    let before = world.skill("mine").snapshot("~/");
    let demo = Reply::of(&mut world.unrooted("demo demo --json")).expect(0).json();
    assert!(rows(&demo["changes"], &["action", "name"]).contains(&"archive pdf-tables".to_owned()));
    for command in demo["commands"].as_array().unwrap() {
        let reply = Reply::of(world.program("sh").args(["-c", command.as_str().unwrap()]));
        assert_eq!((reply.code, &*reply.stderr), (0, ""), "{command}");
    }
    assert_eq!(world.remove("~/demo").snapshot("~/"), before);
}
