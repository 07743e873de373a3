//! The examples in the README and the manual work, and every link leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::samples::{PDF, PDF_AGAIN};
use crate::world::{CURATOR, Reply, World};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn pages_in(folder: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(Path::new(PROJECT).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|it| it == "md")).collect()
}

fn examples(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap().to_owned()).collect()
}

/// Stops at a line that does not exit as its comment says. Those that build or install are left out.
fn run(world: &World, example: &str, folder: &Path) {
    let lines = example.lines().map(|line| line.replace("cargo run --release --", "curator"));
    let checked =
        lines.filter(|line| !["#", "cargo ", "pip ", "python "].iter().any(|it| line.starts_with(it)));
    let script: String = checked
        .map(|line| format!("{line}\n[ $? = {} ] || exit\n", u8::from(line.contains("# blocked"))))
        .collect();
    let mut shell = world.program("sh");
    shell.args(["-xc", &script]).current_dir(folder).env("TMPDIR", &world.home);
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    Reply::of(&mut shell).expect(0);
}

#[test]
fn the_readme_takes_a_user_from_nothing_to_a_timer() {
    let world = World::claude();
    world
        .add(&[PDF])
        .add_at("~/draft", PDF_AGAIN)
        .link("~/bin/curator", CURATOR)
        .script("~/bin/systemctl", "#!/bin/sh\n");
    run(&world, &examples(&Path::new(PROJECT).join("README.md")).concat(), &world.home);
    assert!(world.has("~/.config/systemd/user/curator.timer") && world.has("pdf-tables"));
}

#[test]
fn each_page_opens_with_an_example_that_runs_in_the_demo() {
    pages_in("docs").into_par_iter().for_each(|page| {
        let (world, text) = (World::generic(), fs::read_to_string(&page).unwrap());
        assert!(text.split("\n## ").next().unwrap().contains("```sh"), "{page:?} opens with no example");
        Reply::of(&mut world.unrooted("demo demo")).expect(0);
        world.link("~/bin/curator", world.path("~/demo/curator"));
        run(&world, &examples(&page)[0], &world.path("~/demo"));
    });
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for page in [pages_in("docs"), pages_in("")].concat() {
        let prose: String = fs::read_to_string(&page).unwrap().split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{page:?}: {link}");
        }
    }
}

#[test]
fn the_help_opens_with_the_five_commands_that_matter() {
    let help = World::generic().text("--help");
    let commands = help.lines().filter_map(|line| line.trim().strip_prefix("$ curator ")?.split(' ').next());
    assert_eq!(commands.collect::<Vec<_>>(), ["tidy", "run", "check-new", "restore", "undo"]);
}
