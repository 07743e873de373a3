//! The policy file, and what is said when it is wrong.

use crate::world::{Reply, World, rows, says};

#[test]
fn a_fault_is_reported_with_its_line_and_a_suggestion() {
    let world = World::generic();
    for (line, expected) in [
        ("stale_aftr = '30d'", "did you mean `stale_after`"),
        ("stale_after = 30", "\"30d\""),
        ("stale_after = '3m'", "minutes or months"),
        ("stale_after = '0d'", "out of range"),
        ("archive_after = '10d'", "shorter than stale_after"),
        ("schedule = '0 3 * *'", "five fields"),
        ("scope = 'mine'", "agent-created"),
        ("pins = ['[a']", "not a valid pattern"),
    ] {
        world.policy(&format!("# mine\n[lifecycle]\n{line}\n"));
        says(world.fails("run"), &["curator.toml", "line 3", expected]);
    }
}

#[test]
fn a_policy_saved_on_windows_means_the_same() {
    let world = World::generic();
    world.skill("a").policy("\u{feff}\r\n[lifecycle]\r\nstale_after = \"2 Days\"\r\n").run("");
    assert_eq!(world.on(2).run(""), ["mark-stale a"]);
}

#[test]
fn the_flag_outranks_the_variable_which_outranks_the_usual_file() {
    let world = World::generic();
    world.skill("a").skill("b").skill("c").policy("lifecycle.pins = ['a']");
    world.write("~/variable.toml", "lifecycle.pins = ['b']").write("~/flag.toml", "lifecycle.pins = ['c']");
    let pinned = |line: &str, variable: &str| {
        let reply = Reply::of(world.command(line).env("CURATOR_CONFIG", variable));
        rows(&reply.json()["skills"], &["pinned"]).join(" ")
    };
    assert_eq!(pinned("list --json", ""), "true false false");
    assert_eq!(pinned("list --json", "variable.toml"), "false true false");
    assert_eq!(pinned("list --json --config flag.toml", "variable.toml"), "false false true");
    says(world.fails("list --config missing.toml"), &["missing.toml"]);
}

#[test]
fn init_writes_the_commented_default_and_later_adds_to_it() {
    let world = World::hermes();
    let file = "~/.config/curator/curator.toml";
    Reply::of(&mut world.unrooted("init")).expect(0);
    let first = world.read(file);
    says(&first, &["# A skill that has been idle", "[libraries.hermes]", "host = \"hermes\""]);
    Reply::of(&mut world.skill("~/mine/a").unrooted("init --root mine")).expect(0);
    assert!(world.read(file).starts_with(&first));
    says(world.read(file), &["[libraries.mine]"]);
}

#[test]
fn with_no_library_at_all_the_error_suggests_root() {
    says(Reply::of(&mut World::generic().unrooted("run")).expect(2).stderr, &["--root ."]);
}

#[test]
fn what_came_along_in_pasting_is_named_and_marked() {
    let world = World::generic();
    world.policy("[lifecycle]\nstale_after =\u{a0}\"30d\"\n");
    says(world.fails("list"), &["line 2", "no-break space", "| stale_after =", "\n  |              ^\n"]);
    world.policy("```toml\n[lifecycle]\nstale_after = \"30d\"\n```\n");
    says(world.fails("list"), &["line 1", "Markdown fence", "| ```toml\n  | ^\n"]);
}
