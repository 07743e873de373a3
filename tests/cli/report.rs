//! What the page says. tests/browser has how it looks and behaves.

use crate::samples::{PDF, PDF_AGAIN, TUNNEL};
use crate::world::{Reply, World, says};

fn page(world: &World) -> String {
    world.text("report --html page.html");
    world.read("~/page.html")
}

#[test]
fn the_page_has_attention_timeline_cost_proposals_routing_and_skills() {
    let world = World::generic();
    world.add(&[PDF, PDF_AGAIN, TUNNEL]).text("record pdf-tables");
    world.run("");
    world.text("route 'open an ssh tunnel'");
    let timeline = "pdf-tables: stale 2026-01-31, archived 2026-04-01";
    let merge = ["1 proposal to accept", "+## Checking", "Groups with duplicates"];
    says(page(&world), &[&merge[..], &[timeline, "o200k_base", "1 as primary", "<table>"]].concat());
}

#[test]
fn the_page_refers_to_nothing_outside_and_changes_no_skill() {
    let world = World::generic();
    let before = world.add(&[PDF]).snapshot("");
    let page = page(&world);
    assert!(
        ["http", "src=", "url(", "@import"].iter().all(|it| !page.replace("http-equiv", "").contains(it))
    );
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn markup_and_escapes_in_a_skill_show_as_text() {
    let world = World::generic();
    let text =
        "---\nname: \"<img src=x>\\e[2J\"\ndescription: '\"><script>alert(1)</script>'\ntriggers: <u>\n---\n";
    world.write("<marquee>/SKILL.md", text).text("audit --propose");
    let page = page(&world);
    assert!(["<img", "<marquee", "<script>alert", "<u>", "\x1b"].iter().all(|it| !page.contains(it)));
    says(page, &["alert(1)", "marquee"]);
}

#[test]
fn an_empty_library_gets_a_page() {
    says(page(&World::generic()), &["Nothing.", "No proposals."]);
}

#[test]
fn a_page_that_cannot_be_written_is_named() {
    says(World::generic().write("~/file", "").fails("report --html file/page.html"), &["file"]);
}

#[test]
fn each_due_run_refreshes_the_page_and_a_preview_does_not() {
    let world = World::generic();
    world.skill("first").run("--if-due");
    let read = || std::fs::read_to_string(world.history().with_file_name("report.html")).unwrap();
    world.skill("second").on(8).run("--dry-run");
    assert!(read().contains("first") && !read().contains("About second"));
    world.run("--if-due");
    says(read(), &["About second"]);
}

#[test]
fn the_demo_prints_the_path_of_its_page() {
    let world = World::generic();
    let said = Reply::of(&mut world.unrooted("demo demo")).expect(0).stdout;
    let path = said.split_whitespace().find(|word| word.ends_with("report.html")).unwrap();
    says(std::fs::read_to_string(world.home.join(path)).unwrap(), &["quarterly-tax"]);
}
