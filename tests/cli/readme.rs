//! The README's commands work, and every link in the manual leads somewhere.

use std::fs;
use std::path::Path;

use crate::samples::{PDF, PDF_AGAIN};
use crate::world::{CURATOR, Reply, World};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_readmes_commands_take_a_user_from_nothing_to_a_timer() {
    let world = World::claude();
    world
        .add(&[PDF])
        .add_at("~/draft", PDF_AGAIN)
        .link("~/bin/curator", CURATOR)
        .script("~/bin/systemctl", "#!/bin/sh\n");
    let readme = fs::read_to_string(Path::new(PROJECT).join("README.md")).unwrap();
    let lines = readme.split("```sh").skip(1).flat_map(|block| block.split("```").next().unwrap().lines());
    let commands = lines
        .map(|line| line.replace("cargo run --release --", "curator"))
        .filter(|it| it.starts_with("curator"));
    for command in commands {
        let reply = Reply::of(world.program("sh").args(["-c", &command]).env("TMPDIR", &world.home));
        assert_eq!(reply.code, i32::from(command.contains("check-new")), "{command}: {reply:?}");
    }
    assert!(world.has("~/.config/systemd/user/curator.timer") && world.has("pdf-tables"));
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    let pages = fs::read_dir(Path::new(PROJECT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in
        pages.chain([Path::new(PROJECT).join("README.md")]).filter(|it| it.extension().unwrap() == "md")
    {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(target.contains("://") || page.with_file_name(target).exists(), "{page:?}: {target}");
        }
    }
}

#[test]
fn the_help_opens_with_the_five_commands_that_matter() {
    let help = World::generic().text("--help");
    let commands = help.lines().filter_map(|line| line.trim().strip_prefix("$ curator ")?.split(' ').next());
    assert_eq!(commands.collect::<Vec<_>>(), ["tidy", "run", "check-new", "restore", "undo"]);
}
