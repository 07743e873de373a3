//! A merge loses nothing, leaves the keeper's own text as it was, and is one operation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use proptest::prelude::*;

use crate::invariants::seeded;
use crate::samples::{PDF, PDF_AGAIN};
use crate::world::{CURATOR, Reply, World, says};

const MERGE: &str = "merge a --into b";
const BOTH_LIVE: [&str; 2] = ["a active", "b active"];

fn library() -> World {
    let world = World::hermes();
    world.add(&[PDF_AGAIN.named("a"), PDF.named("b")]);
    world.append("a/SKILL.md", "\n## More\n\nSee [x](references/x.md), then run scripts/go.sh.\n");
    world.append("b/SKILL.md", "\nSee [x](references/x.md).\n");
    world.write("a/references/x.md", "x of a\n").write("b/references/x.md", "x of b\n");
    world.script("a/scripts/go.sh", "go of a\n").script("b/scripts/go.sh", "go of b\n").run("");
    world
}

/// The text of a skill's SKILL.md, and of every file that its links lead to. A broken link fails.
#[track_caller]
pub fn reachable(world: &World, skill: &str) -> String {
    let (mut pending, mut seen) = (vec![world.path(skill).join("SKILL.md")], BTreeSet::<PathBuf>::new());
    let mut all = String::new();
    while let Some(file) = pending.pop() {
        let file = file.canonicalize().unwrap_or_else(|_| panic!("a link to {} is broken", file.display()));
        if seen.insert(file.clone()) {
            let text = std::fs::read_to_string(&file).unwrap();
            let links = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
            pending.extend(links.map(|link| file.with_file_name(link)));
            all += &text;
        }
    }
    all
}

#[test]
fn the_keeper_gains_a_wider_description_triggers_and_a_part_and_the_rest_stays_byte_for_byte() {
    let world = library();
    let head = "---\r\n# mine\r\nname:   'b'\r\ndescription: ";
    let rest = "z: [x] [y]\r\n---\r\n## Steps  \r\n\r\n*  odd\tspacing";
    world
        .write("b/SKILL.md", [head, ">\r\n  Tables.\r\ntriggers:\r\n  - tables\r\n", rest].concat())
        .text(MERGE);
    let merged = world.read("b/SKILL.md");
    assert!(merged.starts_with(&format!("{head}\"Tables. {}", &PDF_AGAIN.description[..30])), "{merged}");
    says(&merged, &[rest, "triggers:\r\n  - tables\r\n", "pdf to csv", "(references/a/GUIDE.md)"]);
    assert_eq!(merged.matches('\n').count(), merged.matches("\r\n").count());
    assert_eq!(world.listing(), [".archive/a archived", "b active"]);
}

#[test]
fn the_description_no_longer_rules_out_the_work_that_it_takes_over() {
    let world = World::generic();
    world.write("db-backup/SKILL.md", "---\ndescription: Back up a database. Not for restoring one.\n---\n");
    world.write("db-restore/SKILL.md", "---\ndescription: Restore a dump. Not for backups.\n---\n");
    world.text("merge db-restore --into db-backup");
    assert_eq!(world.json("show db-backup")["description"], "Back up a database. Restore a dump.");
}

#[test]
fn a_source_stays_whole_and_is_never_blended() {
    let world = library();
    let mut source = world.snapshot("a");
    world.text(MERGE);
    assert!(!world.read("b/SKILL.md").contains("Load the PDF"));
    let text = source.remove(Path::new("SKILL.md")).unwrap();
    source.insert("GUIDE.md".into(), text);
    assert_eq!(world.snapshot("b/references/a"), source);
    says(reachable(&world, "b"), &["Load the PDF", PDF_AGAIN.description, "x of a", "x of b"]);
}

#[test]
fn a_mere_copy_adds_nothing() {
    let world = World::generic();
    let before = world.add(&[PDF.named("a"), PDF.named("b")]).snapshot("b");
    world.text(MERGE);
    assert_eq!(world.snapshot("b"), before);
}

#[test]
fn a_script_still_finds_a_helper_whose_name_clashed() {
    let world = library();
    world.script("a/scripts/main.sh", "#!/bin/sh\ncat \"$(dirname \"$0\")/go.sh\"\n").text(MERGE);
    let main = world.snapshot("b").into_keys().find(|path| path.to_string_lossy().contains("main")).unwrap();
    let printed = Reply::of(world.program("sh").arg(world.path("b").join(main))).stdout;
    assert_eq!(printed, "go of a\n");
}

#[test]
fn a_link_that_leaves_the_skill_is_led_to_the_same_place() {
    let world = library();
    world
        .skill("c")
        .append("a/SKILL.md", "\nAlso [c](../c/SKILL.md#top).\n")
        .rename("b", "deep/b")
        .text(MERGE);
    says(reachable(&world, "deep/b"), &["About c."]);
}

#[test]
fn no_second_skill_file_ends_up_under_the_keeper() {
    let world = library();
    world.skill("a/references/inner").write("a/templates/skill.md", "a template").text(MERGE);
    let files = world.snapshot("b").into_keys();
    assert_eq!(files.filter(|path| path.file_name().unwrap().eq_ignore_ascii_case("SKILL.md")).count(), 1);
    says(world.read("b/references/a/references/inner/GUIDE.md"), &["About inner."]);
}

#[test]
fn a_file_that_history_does_not_hold_stays_where_it_was() {
    let world = library();
    says(world.write("a/.env", "A").write("b/.env", "B").text(MERGE), &[".env stays in the archive"]);
    assert_eq!([world.read(".archive/a/.env"), world.read("b/.env")], ["A", "B"]);
}

#[test]
fn the_sources_stay_live_when_the_keeper_cannot_be_written() {
    let world = library();
    Reply::of(world.remove("b/references").program("mkfifo").arg(world.path("b/references"))).expect(0);
    let before = world.read("b/SKILL.md");
    says(world.fails(MERGE), &["references"]);
    assert_eq!(world.listing(), BOTH_LIVE);
    assert_eq!(world.read("b/SKILL.md"), before);
}

#[test]
fn a_write_that_fails_midway_leaves_every_skill_usable() {
    for blocks in [0, 1, 4, 16, 64] {
        let world = library();
        world.write("a/references/x.md", "x of a\n".repeat(2000)).run("");
        let mut limited = world.program("sh");
        limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh", CURATOR]);
        Reply::of(limited.args(world.command(MERGE).get_args()));
        says(reachable(&world, "b"), &["x of b"]);
        says(reachable(&world, if world.has("a") { "a" } else { "b" }), &["x of a"]);
        world.run("");
    }
}

#[test]
fn a_dry_run_prints_the_diff_and_changes_nothing() {
    let world = library();
    let before = world.snapshot("");
    says(
        world.text("merge a --into b --dry-run"),
        &["+## Checking", "references/a/references/x.md", "dry run"],
    );
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn one_undo_reverses_it_all_and_use_follows_the_work() {
    let world = library();
    world.skill("c").text("record a");
    let files = || ["a", "b", "c"].map(|name| world.snapshot(name));
    let before = files();
    world.text("merge a c --into b");
    assert_eq!(world.count("b", "uses"), 1);
    says(world.text("show a"), &["merged into b"]);
    world.text("undo");
    assert_eq!((files(), world.count("b", "uses")), (before, 0));
}

#[test]
fn a_skill_that_a_job_names_is_merged_only_once_that_is_repointed() {
    let world = library();
    let job = |skill| format!(r#"{{"jobs": [{{"id": "j1", "enabled": false, "skills": ["{skill}"]}}]}}"#);
    says(world.write("~/.hermes/cron/jobs.json", job("a")).fails(MERGE), &["j1", "--force"]);
    world.write("~/.hermes/cron/jobs.json", job("b")).text(MERGE);
}

#[test]
fn a_pinned_installed_or_needed_skill_is_absorbed_only_by_force() {
    for (file, text) in [
        (".usage.json", r#"{"a": {"pinned": true}}"#),
        (".hub/lock.json", r#"{"installed": {"a": {"install_path": "a"}}}"#),
        ("~/.hermes/cron/jobs.json", r#"{"jobs": [{"id": "j1", "skill": "a"}]}"#),
    ] {
        let world = library();
        says(world.write(file, text).fails(MERGE), &["--force"]);
        says(world.fails("deprecate a --into b"), &["--force"]);
        assert_eq!(world.listing(), BOTH_LIVE);
        world.text("merge a --into b --force");
        world.run("");
        assert_eq!(world.listing(), [".archive/a archived", "b active"], "{file}");
    }
}

#[test]
fn the_keeper_must_be_another_live_skill_and_not_a_link() {
    let world = library();
    world.skill("old").skill("~/far/c").link("c", world.path("~/far/c")).text("archive old");
    says(world.fails("merge a --into a"), &["share their files"]);
    says(world.fails("merge a --into old"), &["curator restore old"]);
    says(world.fails("merge a --into c"), &["link"]);
    assert!(world.has("a") && world.snapshot("~/far/c").len() == 1);
}

#[test]
fn deprecating_keeps_the_books_and_touches_no_text() {
    let world = library();
    let before = [world.snapshot("a"), world.snapshot("b")];
    world.text("record a");
    world.text("deprecate a --into b");
    assert_eq!([world.snapshot(".archive/a"), world.snapshot("b")], before);
    assert_eq!(world.count("b", "uses"), 1);
}

const FILES: [&str; 5] =
    ["notes.md", "references/x.md", "references/X.md", "references/a/GUIDE.md", "参考/说明.md"];

/// The lines of a SKILL.md, and for some files the number of the text in each.
fn package() -> impl Strategy<Value = (Vec<&'static str>, Vec<Option<u8>>)> {
    let lines = &[
        "# A",
        "## A",
        "## a",
        "## B",
        "### C",
        "Setext\n---",
        "one",
        "two",
        "- three",
        "",
        "```\n# D\n```",
    ];
    let lines = prop::collection::vec(prop::sample::select(&lines[..]), 0..10);
    (lines, prop::collection::vec(prop::option::of(0..2u8), FILES.len()))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn no_line_or_file_of_a_source_is_unreachable(packages in prop::array::uniform3(package())) {
        let (world, mut wanted) = (World::generic(), Vec::new());
        for (name, (lines, files)) in ["a", "b", "c"].into_iter().zip(packages) {
            let skill_file = format!("{name}/SKILL.md");
            world.skill(name).append(&skill_file, &(lines.join("\n") + "\n\n"));
            wanted.extend(world.read(&skill_file).lines().map(str::to_owned));
            for (file, number) in FILES.iter().zip(files).filter_map(|(file, it)| Some((file, it?))) {
                let line = format!("text {number} of {file:?}").replace('.', " ");
                world.write(&format!("{name}/{file}"), format!("{line}\n"));
                world.append(&skill_file, &format!("[see]({file})\n"));
                wanted.push(line);
            }
        }
        let own = world.read("b/SKILL.md");
        world.text("merge a c --into b");
        let all = reachable(&world, "b");
        wanted.retain(|line| !line.is_empty() && !all.lines().any(|kept| kept == line));
        prop_assert!(wanted.is_empty(), "{wanted:?} is not in:\n{all}");
        prop_assert!(world.read("b/SKILL.md").contains(own.split_once("\n---\n").unwrap().1));
    }
}

#[test]
fn a_rewrite_has_no_dry_run() {
    let world = World::generic();
    world.skill("a").skill("b");
    for line in ["merge a --into b --rewrite --dry-run", "--dry-run merge a --into b --rewrite"] {
        says(world.fails(line), &["no dry run"]);
    }
}
