//! One skill in several libraries of one machine, as a link that each host follows.

use crate::world::{Reply, World, rows, says};

/// Hermes has `ops/a`; Claude Code, Codex and a second profile have nothing.
fn home() -> World {
    let world = World::hermes();
    for root in ["~/.claude/skills", "~/.agents/skills", "~/.codex/skills", "~/.hermes/profiles/work/skills"]
    {
        std::fs::create_dir_all(world.path(root)).unwrap();
    }
    world.skill("ops/a").run("");
    world
}

fn listed(world: &World, library: &str) -> Vec<String> {
    let reply = Reply::of(&mut world.unrooted(&format!("--json --library {library} list")));
    rows(&reply.expect(0).json()["skills"], &["path", "state"])
}

#[test]
fn a_shared_skill_is_a_link_to_its_folder_one_level_deep() {
    let world = home();
    for (library, link) in [("claude", "~/.claude/skills/a"), ("agents", "~/.agents/skills/a")] {
        world.text(&format!("share a --to {library}"));
        assert_eq!(world.path(link).read_link().unwrap(), world.path("ops/a"));
        assert_eq!(listed(&world, library), ["a active"]);
    }
    says(world.text("status"), &["a in agents, a in claude"]);
}

#[test]
fn a_library_can_be_named_by_its_folder() {
    let world = home();
    world.text("share a --to .hermes/profiles/work/skills");
    assert_eq!(world.read("~/.hermes/profiles/work/skills/a/SKILL.md"), world.read("ops/a/SKILL.md"));
}

#[test]
fn no_host_is_made_to_list_a_skill_twice() {
    let world = home();
    world.text("share a --to claude");
    says(world.text("share a --to claude"), &["already"]);
    says(world.text("share a --to hermes"), &["already"]);
    says(world.skill("~/.codex/skills/a").fails("share a --to agents"), &["twice", ".codex/skills/a"]);
    assert!(!world.has("~/.agents/skills/a") && !world.has("a"));
}

#[test]
fn a_skill_that_the_host_would_not_load_is_not_shared() {
    let world = home();
    world.rename("ops/a/SKILL.md", "ops/a/text.md").link("ops/a/SKILL.md", "text.md");
    says(world.fails("share a --to codex"), &["Codex would not load it"]);
    world.skill("b").text("archive b");
    says(world.fails("share b --to claude"), &["b is archived", "restore"]);
}

#[test]
fn a_shared_skill_is_not_archived_from_under_its_link() {
    let world = home();
    world.text("share a --to claude");
    world.on(200).run("--force");
    says(world.fails("archive a"), &["the link a in claude"]);
    assert!(world.has("~/.claude/skills/a/SKILL.md"));
}

#[test]
fn unshare_takes_the_link_away_and_never_the_folder() {
    let world = home();
    for line in ["unshare a", "unshare a --from claude"] {
        world.text("share a --to claude");
        Reply::of(&mut world.unrooted(line)).expect(0);
        assert!(!world.has("~/.claude/skills/a") && world.has("ops/a/SKILL.md"));
    }
    says(world.fails("unshare a --from hermes"), &["not shared into"]);
}

#[test]
fn unshare_finds_the_links_from_the_library_that_shared() {
    let world = home();
    world.text("share a --to claude");
    world.text("unshare a");
    assert!(!world.has("~/.claude/skills/a"));
}

#[test]
fn sharing_and_unsharing_can_be_undone() {
    let world = home();
    let undo = || Reply::of(&mut world.unrooted("--library claude undo")).expect(0);
    world.text("share a --to claude");
    world.text("unshare a --from claude");
    undo();
    assert!(world.path("~/.claude/skills/a").is_symlink());
    undo();
    assert!(!world.has("~/.claude/skills/a") && world.has("ops/a/SKILL.md"));
}

#[test]
fn a_link_whose_skill_is_gone_can_still_be_taken_out() {
    let world = World::generic();
    world.skill("a").skill("~/other/b").text("share a --to ./other");
    world.remove("a").text("unshare a --from ./other");
    assert!(!world.has("~/other/a") && world.has("~/other/b"));
}
