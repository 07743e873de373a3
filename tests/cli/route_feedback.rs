//! What is learnt from routes: the log, corrections, rules, `eval` and the registry.

use serde_json::json;

use crate::routing::{TABLES, chosen, library};
use crate::samples::{PDF, TUNNEL};
use crate::world::{NOTHING, World, rows, says};

fn is_on_disk(world: &World, text: &str) -> bool {
    world.snapshot("~/").values().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
}

#[test]
fn being_suggested_is_not_a_use_and_being_chosen_is() {
    let world = library();
    chosen(&world, TABLES);
    assert_eq!(world.count("pdf-tables", "uses"), 0);
    world.text("route --chosen pdf-tables");
    assert_eq!(world.count("pdf-tables", "uses"), 1);
    says(world.fails("route --chosen pdf-table"), &["did you mean `pdf-tables`"]);
}

#[test]
fn stats_show_the_most_routed_the_never_routed_and_the_misroutes() {
    let world = library();
    for task in ["hello", "ssh tunnel", "PDF tables", TABLES] {
        chosen(&world, task);
    }
    world.text(&format!("route '{TABLES}' --chosen disk-cleanup"));
    let stats = world.json("route --stats");
    assert_eq!([&stats["routes"], &stats["unanswered"]], [4, 1]);
    assert_eq!(rows(&stats["most_routed"], &["name", "primary"]), ["pdf-tables 2", "ssh-tunnel 1"]);
    assert_eq!(rows(&stats["misroutes"], &["routed", "chosen", "count"]), ["pdf-tables disk-cleanup 1"]);
    says(world.text("route --stats"), &["Never routed: disk-cleanup", TABLES]);
}

#[test]
fn a_choice_made_much_later_corrects_no_route() {
    let world = library();
    chosen(&world, TABLES);
    world.on(1).text("route --chosen ssh-tunnel");
    assert_eq!(rows(&world.json("route --stats")["misroutes"], &["chosen"]), NOTHING);
}

#[test]
fn repeated_corrections_become_a_rule_that_can_be_accepted_and_undone() {
    let world = library();
    world.text("route 'extract PDF tables of stocks' --chosen market-article-writer");
    assert_eq!(world.proposals(), NOTHING);
    world.text("route 'extract PDF tables about stocks' --chosen market-article-writer");
    assert_eq!(world.proposals(), ["disambiguate pdf-tables market-article-writer"]);
    world.text(&format!("accept {}", world.proposal()));
    assert_eq!(world.proposals(), NOTHING);
    assert_eq!(chosen(&world, "stocks in PDF tables")[0], "market-article-writer");
    assert_eq!(chosen(&world, TABLES), ["pdf-tables"]);
    world.text("undo");
    assert_eq!(chosen(&world, "stocks in PDF tables")[0], "pdf-tables");
}

#[test]
fn a_rejected_rule_is_not_proposed_again() {
    let world = library();
    let correct = || world.text("route 'extract PDF tables of stocks' --chosen market-article-writer");
    correct();
    correct();
    world.text(&format!("reject {}", world.proposal()));
    correct();
    assert_eq!(world.proposals(), NOTHING);
}

#[test]
fn the_policy_can_keep_tasks_off_the_disk() {
    let world = library();
    world
        .policy("[routing]\nstore_queries = false")
        .text("route 'PDF tables of zanzibar' --chosen ssh-tunnel");
    assert!(!is_on_disk(&world, "zanzibar"));
    assert_eq!(rows(&world.json("route --stats")["misroutes"], &["count", "query"]), ["1 null"]);
}

#[test]
fn the_text_of_a_task_is_wiped_when_its_time_is_up() {
    let world = library();
    chosen(world.policy("[routing]\nstore_queries = true\nkeep_queries = \"7d\""), "PDF tables of zanzibar");
    world.on(6).run("");
    assert!(is_on_disk(&world, "zanzibar"));
    world.on(8).run("");
    assert!(!is_on_disk(&world, "zanzibar"));
    assert_eq!(world.json("route --stats")["routes"], 1);
}

#[test]
fn by_default_only_a_corrected_task_is_kept_for_longer_than_an_hour() {
    let world = library();
    chosen(&world, "PDF tables of zanzibar");
    chosen(&world, "PDF tables of timbuktu");
    world.text("route --chosen ssh-tunnel");
    world.on(1).run("");
    assert!(!is_on_disk(&world, "zanzibar") && is_on_disk(&world, "timbuktu"));
    world.on(91).run("");
    assert!(!is_on_disk(&world, "timbuktu"));
}

#[test]
fn eval_lists_each_miss_and_can_fail_a_build() {
    let world = library();
    let cases =
        [(TABLES, "pdf-tables"), ("hello", ""), ("ssh tunnel", "ssh-tunnel"), ("bastion", "pdf-tables")];
    world.write(
        "~/cases",
        cases.map(|(query, it)| json!({"query": query, "expect": it}).to_string()).join("\n"),
    );
    let result = world.json("eval cases --min-hit 0.75");
    assert_eq!([&result["hit@1"], &result["recall@3"]], [0.75, 0.667]);
    assert_eq!(rows(&result["misses"], &["query", "primary"]), ["bastion ssh-tunnel"]);
    world.json_exiting(1, "eval cases --min-hit 0.8");
    world.json_exiting(1, "eval cases --min-recall 0.8");
    assert_eq!(world.json("route --stats")["routes"], 0);
}

#[test]
fn eval_reads_a_sheet_however_it_was_saved() {
    let world = library();
    for sheet in [
        "query,expect\n\"tables, in a PDF\",pdf-tables\n",
        "\u{feff}Query;Expect\r\ntables, in a PDF;pdf-tables\r\n;\r\n",
        "tables, in a PDF\tpdf-tables",
        "Task,Skill\nPDF tables,pdf-tables\n",
        "Routing cases\n\nquery,expect\nPDF tables,pdf-tables\n",
        "sep=;\nquery;expect\nPDF tables;pdf-tables\n",
    ] {
        let result = world.write("~/cases", sheet).json("eval cases");
        assert!(result["cases"] == 1 && result["hit@1"] == 1.0, "{sheet}: {result}");
    }
}

#[test]
fn eval_refuses_a_file_without_cases() {
    let world = library();
    says(world.fails("eval"), &["no cases"]);
    for (text, complaint) in [("", "no cases"), ("{\"query\": \"x\"}", "case 1"), ("{\"query\": ", "line 1")]
    {
        says(world.write("~/cases", text).fails("eval cases"), &[complaint]);
    }
}

#[test]
fn eval_replays_shipped_trigger_evals_and_logged_corrections() {
    let world = library();
    let evals = json!([{"query": TABLES, "should_trigger": true}, {"query": "hi", "should_trigger": false}]);
    world.write("pdf-tables/evals/triggers.json", evals.to_string());
    world.text("route 'ssh tunnel' --chosen disk-cleanup");
    for (flags, cases, misses) in [("", 3, 1), ("--shipped", 2, 0), ("--corrections", 1, 1)] {
        let result = world.json(&format!("eval {flags}"));
        assert!(result["cases"] == cases && rows(&result["misses"], &["query"]).len() == misses, "{result}");
    }
}

#[test]
fn the_registry_reads_fields_in_any_form_and_adds_live_counts() {
    let world = World::generic();
    let pdf = PDF.with("triggers: a b, c\nusage_count: 5\nmetadata:\n  outputs: [csv]\n  domain: Docs");
    world.add(&[pdf]).add_at("x/ssh", TUNNEL).add_at("y/ssh", TUNNEL).text("record pdf-tables --error torn");
    let skills = &world.json("registry")["skills"];
    assert_eq!(Vec::from_iter(skills.as_object().unwrap().keys()), ["pdf-tables", "x/ssh", "y/ssh"]);
    let fields =
        ["triggers", "outputs", "domain", "usage_count", "last_error"].map(|it| &skills[PDF.name][it]);
    assert_eq!(json!(fields), json!([["a b", "c"], ["csv"], "Docs", 6, "torn"]));
    assert_eq!(world.read("pdf-tables/SKILL.md"), pdf.text());
}

#[test]
fn the_registry_reports_shared_domains_lost_dependencies_and_cycles() {
    let world = World::generic();
    world.skill_with("a", "a", "domain: SEO\ndependencies: [b, old, requests]").skill("old");
    world.skill_with("b", "b", "domain: seo\ndependencies: a").text("archive old --force");
    let registry = world.json("registry");
    assert_eq!(registry["shared_domains"], json!({"seo": ["a", "b"]}));
    assert_eq!(
        rows(&registry["missing_dependencies"], &["skill", "dependency", "state"]),
        ["a old archived"]
    );
    assert_eq!(registry["dependency_cycles"], json!([["a", "b"]]));
}

#[test]
fn a_success_with_an_error_is_refused() {
    let world = World::generic();
    says(world.skill("a").fails("record a --outcome success --error boom"), &["a success has no error"]);
    assert_eq!(world.count("a", "uses"), 0);
}
