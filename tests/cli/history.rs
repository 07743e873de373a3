//! What history records, and going back through it.

use crate::world::{Reply, World, rows, says};

#[test]
fn the_log_tells_a_skills_whole_life_with_one_commit_for_each_change() {
    let world = World::generic();
    world.skill("a").run("");
    world.write("a/notes.md", "x").run("");
    world.rename("a", "cat/a").run("");
    world.text("archive a");
    world.text("restore a");
    world.remove("cat/a").run("");
    assert_eq!(world.life("a"), ["adopt", "edit", "move", "archive", "restore", "delete"]);
    assert_eq!(world.git("rev-list --count main --grep '^Skill: a$'").trim(), "6");
}

#[test]
fn a_skill_deleted_by_hand_comes_back_with_the_same_bytes() {
    let world = World::generic();
    world
        .skill("cat/a")
        .script("cat/a/go.sh", "true\r\n")
        .write("cat/a/.gitignore", "*")
        .link("cat/a/l", "go.sh");
    let before = world.snapshot("");
    world.run("");
    world.remove("cat").text("restore a");
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn a_folder_that_lost_some_files_is_filled_in_where_it_is() {
    let world = World::generic();
    world.skill("a").script("a/bin/go.sh", "true").write("a/notes.md", "kept").write("a/.env", "KEY=1");
    let before = world.snapshot("");
    world.run("");
    world.rename("a/SKILL.md", "~/gone").remove("a/bin").text("restore a");
    assert_eq!(world.snapshot(""), before);
    world.run("");
    assert_eq!(world.life("a"), ["adopt", "delete", "restore"]);
}

#[test]
fn a_folder_with_other_files_than_the_deleted_skills_is_left_alone() {
    let changes: [fn(&World) -> &World; 3] = [
        |world| world.write("a/bin/go.sh", "newer"),
        |world| world.write("a/stranger.md", "new"),
        |world| world.remove("a/bin").link("a/bin", "../../elsewhere"),
    ];
    for change in changes {
        let world = World::generic();
        world.skill("a").write("a/bin/go.sh", "true").write("~/elsewhere/go.sh", "other").run("");
        let before = change(world.rename("a/SKILL.md", "~/gone")).snapshot("");
        says(world.fails("restore a"), &["not a skill is at a", "move it away"]);
        assert_eq!((world.snapshot(""), world.read("~/elsewhere/go.sh")), (before, "other".into()));
    }
}

#[test]
fn an_older_version_of_a_live_skill_can_be_seen_restored_and_left_again() {
    let world = World::generic();
    world.skill("a").write("a/notes.md", "first\n").run("");
    let first = world.version("a");
    world.write("a/notes.md", "second\n").write("a/extra.md", "x").write("a/.env", "KEY=1");
    let second = world.snapshot("a");
    says(world.text(&format!("diff a {first}")), &["-first", "+second", "b/extra.md"]);
    world.text(&format!("restore a --version {first}"));
    assert!(world.read("a/notes.md") == "first\n" && !world.has("a/extra.md") && world.has("a/.env"));
    world.text("undo");
    assert_eq!(world.snapshot("a"), second);
}

#[test]
fn undo_reverses_a_whole_run_and_skips_outside_edits_and_earlier_undos() {
    let world = World::generic();
    world.skill("a").skill("b").skill("c").text("pin c");
    assert_eq!(world.on(100).run(""), ["archive a", "archive b"]);
    world.write("c/notes.md", "later").write(".archive/a/notes.md", "later").text("undo");
    assert_eq!(world.listing(), ["a active", "b active", "c active"]);
    world.text("undo");
    assert_eq!(world.json("show c")["pinned"], false);
    assert_eq!([world.read("a/notes.md"), world.read("c/notes.md")], ["later"; 2]);
    says(world.fails("undo"), &["nothing to undo"]);
}

#[test]
fn undo_of_a_named_change_keeps_later_edits_to_the_same_file() {
    let world = World::generic();
    world.skill("a").write("a/notes.md", "1\n2\n3\n4\n5\n6\n").run("");
    world.write("a/notes.md", "one\n2\n3\n4\n5\n6\n").run("");
    let edit = world.version("a");
    world.write("a/notes.md", "one\n2\n3\n4\n5\nsix\n").text(&format!("undo {edit}"));
    assert_eq!(world.read("a/notes.md"), "1\n2\n3\n4\n5\nsix\n");
}

#[test]
fn undo_refuses_to_overwrite_a_later_edit_of_the_same_line() {
    let world = World::generic();
    world.skill("a").write("a/notes.md", "1\n").run("");
    world.write("a/notes.md", "2\n").run("");
    let edit = world.version("a");
    says(
        world.write("a/notes.md", "3\n").fails(&format!("undo {edit}")),
        &["notes.md", "nothing was changed"],
    );
    assert_eq!(world.read("a/notes.md"), "3\n");
}

#[test]
fn a_moved_library_gets_its_history_back() {
    let mut world = World::generic();
    world.skill("a").text("archive a");
    world.rename("~/skills", "~/moved");
    says(world.fails("run"), &["cannot read the library", "attach"]);
    world.root = world.path("~/moved");
    says(world.text("status"), &["attach"]);
    world.text("attach");
    assert_eq!(world.life("a"), ["adopt", "archive"]);
}

#[test]
fn the_users_own_repositories_are_never_touched() {
    let world = World::generic();
    world.skill("a").write("~/.gitconfig", "[core]\nautocrlf = true\n[commit]\ngpgsign = true\n");
    for folder in [".", "skills", "skills/a"] {
        Reply::of(world.program("git").args(["init", "-q", folder])).expect(0);
    }
    let repositories = || ["~/.git", ".git", "a/.git"].map(|folder| world.snapshot(folder));
    let before = repositories();
    for line in ["archive a", "undo"] {
        Reply::of(world.command(line).env("GIT_DIR", world.path("~/.git"))).expect(0);
    }
    assert_eq!(repositories(), before);
    assert_eq!(world.life("a"), ["adopt", "archive", "undo"]);
}

#[test]
fn the_repository_is_packed_as_it_grows() {
    let world = World::generic();
    world.skill("a");
    for edit in 0..40 {
        world.write("a/notes.md", edit.to_string()).run("");
    }
    let files = world.history().join("objects/pack").read_dir().unwrap().count();
    assert!(files < 30, "{files} files");
    assert_eq!(world.life("a").len(), 40);
    world.git("fsck --strict");
}

#[test]
fn a_store_from_a_later_release_is_refused_and_left_alone() {
    let world = World::generic();
    world.skill("a").run("");
    let state = world.history().with_file_name("state.json");
    std::fs::write(&state, r#"{"format": 99}"#).unwrap();
    says(world.fails("run"), &["state.json", "newer curator"]);
    assert_eq!(std::fs::read_to_string(state).unwrap(), r#"{"format": 99}"#);
}

#[test]
fn a_name_cannot_forge_a_trailer_or_drive_the_terminal() {
    let world = World::generic();
    world.skill_with("a", r#""x\n\nAction: purge\e[2J""#, "").run("");
    assert_eq!(rows(&world.json("log")["entries"], &["action"]), ["adopt"]);
    assert!(!(world.text("list") + &world.text("log") + &world.text("show a")).contains('\x1b'));
}

#[test]
fn undo_points_out_a_deletion_that_it_passes_over() {
    let world = World::generic();
    world.skill("a").skill("b").text("pin a");
    says(Reply::of(&mut world.remove("b").on(1).command("undo")).expect(0).stderr, &["curator restore b"]);
}

#[test]
fn a_run_observes_the_library_once() {
    let world = World::hermes();
    world.skills(3).text("route 'about s00'");
    for day in [0, 100] {
        let log = crate::world::Reply::of(&mut world.on(day).command("run -v")).expect(0).stderr;
        assert_eq!(log.matches("observed").count(), 1, "{log}");
    }
}
