//! `duplicates`: pairs, groups and copies in a library as it stands.

use crate::samples::{BLOB_PY, BLOB_TS, LIBRARY, PDF, PDF_AGAIN, TUNNEL};
use crate::world::{NOTHING, Reply, World, rows, says};

#[test]
fn a_rewritten_skill_is_a_duplicate_and_a_sibling_is_only_related() {
    let world = World::generic();
    let found = world.add(&LIBRARY).add(&[PDF_AGAIN, BLOB_PY, BLOB_TS]).json("duplicates");
    assert_eq!(
        rows(&found["pairs"], &["a", "b", "level"]),
        ["pdf-table-extractor pdf-tables duplicate", "azure-blob-py azure-blob-ts related"]
    );
    says(world.text("duplicates"), &["1 duplicate pair", "both are about", "curator tidy"]);
}

#[test]
fn archived_skills_are_left_out() {
    let world = World::generic();
    assert_eq!(rows(&world.json("duplicates")["pairs"], &["a"]), NOTHING);
    world.add(&[PDF, PDF_AGAIN]).text("archive pdf-tables");
    assert_eq!(rows(&world.json("duplicates")["pairs"], &["a"]), NOTHING);
}

#[test]
fn five_of_a_kind_are_one_group_and_each_is_in_a_pair() {
    let world = World::generic();
    let names = ["ollama-setup", "ollama-install", "ollama-local", "ollama-models", "ollama-run"];
    for name in names {
        let text = format!(
            "---\nname: {name}\ndescription: Install Ollama and run local models with it.\n---\n# {name}\n\
             Install Ollama, start the server, pull a model and run it locally. List the models, check \
             the memory of the GPU, and call the API on its port.\n"
        );
        world.write(&format!("{name}/SKILL.md"), text);
    }
    let found = world.add(&LIBRARY).json("duplicates");
    let [group] = &rows(&found["groups"], &["members"])[..] else { panic!("{found}") };
    says(group, &names);
    says(&found["pairs"], &names);
    assert_eq!(world.text("duplicates").lines().filter(|line| line.contains("ollama")).count(), 1);
}

#[test]
fn a_family_from_one_template_is_not_listed_pair_by_pair() {
    let world = World::generic();
    for number in 0..120 {
        let text = BLOB_PY.text().replace("blob", &format!("svc{number}"));
        world.write(&format!("azure-svc{number}-py/SKILL.md"), text);
    }
    let found = world.json("duplicates");
    assert_eq!(rows(&found["groups"], &["level"]).len(), 1);
    assert!(rows(&found["pairs"], &["a"]).len() < 120 * 15);
}

#[test]
fn of_a_skill_installed_twice_the_newer_copy_is_named() {
    let world = World::generic();
    world.add_at("a/pdf", PDF.with("version: 1.10.0")).add_at("b/pdf", PDF.with("version: 1.9.0"));
    world.add_at("a/ssh", TUNNEL).add_at("b/ssh", TUNNEL);
    assert_eq!(
        rows(&world.json("duplicates")["copies"], &["reason"]),
        ["a/pdf is newer: it has version 1.10.0", "their files are identical"]
    );
}

#[test]
fn a_skill_copied_into_two_roots_that_one_host_reads_is_installed_twice() {
    let world = World::codex();
    world.add(&[PDF]).add_at("~/.codex/skills/pdf-tables", PDF);
    let found = Reply::of(&mut world.unrooted("duplicates --json")).expect(0).json();
    assert_eq!(rows(&found["copies"], &["members"]).len(), 1, "{found}");
}

#[test]
fn any_two_skills_can_be_compared() {
    let world = World::generic();
    let pair = &world.add(&LIBRARY).json("duplicates pdf-tables ssh-tunnel")["pairs"][0];
    assert!(pair["level"] == "distinct" && pair["signals"]["text"].is_number());
    says(world.fails("duplicates pdf-table ssh-tunnel"), &["did you mean `pdf-tables`"]);
}

#[test]
fn one_verb_with_two_objects_is_not_a_name_inside_another() {
    let world = World::generic();
    world.add(&[
        PDF.named("writing-plans"),
        PDF_AGAIN.named("writing-skills"),
        PDF_AGAIN.named("drafting-plans"),
    ]);
    let reasons = |other: &str| world.text(&format!("duplicates writing-plans {other}"));
    assert!(!reasons("writing-skills").contains("all in the other"));
    says(reasons("drafting-plans"), &["all in the other"]);
}
