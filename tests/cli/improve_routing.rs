//! `improve --description`: the real router is the judge, and no model is needed.

use serde_json::{Value, json};

use crate::routing::{TABLES, chosen, library};
use crate::samples::{PDF, PDF_AGAIN, Sample, TUNNEL};
use crate::scripted::{Answer, Server};
use crate::world::{NOTHING, Reply, World, says};

const IMPROVE: &str = "improve ssh-tunnel --description";
const CANDIDATE: &str = "improve ssh-tunnel --candidate mine.md";
const STAGED: [&str; 1] = ["describe ssh-tunnel"];
const PLACES: [&str; 6] = ["oslo", "lima", "cairo", "delhi", "quito", "perth"];
const UNSEEN: &str = "jumphost socks";

/// No skill has any of these words.
fn missed() -> [String; 6] {
    PLACES.map(|place| format!("jumphost socks {place}"))
}

fn ship(world: &World, skill: &str, tasks: &[String]) {
    let evals: Value = tasks.iter().map(|task| json!({"query": task, "should_trigger": true})).collect();
    world.write(&format!("{skill}/evals/triggers.json"), evals.to_string());
}

fn with_evals() -> World {
    let world = library();
    ship(&world, "ssh-tunnel", &missed());
    world
}

fn correct(world: &World, skill: &str, tasks: &[String]) {
    for task in tasks {
        world.text(&format!("route '{task}' --chosen {skill}"));
    }
}

#[test]
fn with_no_model_the_words_of_missed_evals_become_a_proposal() {
    let world = with_evals();
    says(world.text(IMPROVE), &["Triggers: jumphost, socks", "0 of 3 before, 3 after"]);
    assert_eq!(world.proposals(), STAGED);
    assert_eq!(chosen(&world, UNSEEN), NOTHING);
    world.text(&format!("accept {}", world.proposal()));
    assert_eq!(chosen(&world, UNSEEN), ["ssh-tunnel"]);
    assert!(world.read("ssh-tunnel/SKILL.md").ends_with(TUNNEL.body));
    says(world.text(IMPROVE), &["every held-out case passes"]);
}

#[test]
fn logged_corrections_are_cases() {
    let world = library();
    says(world.fails(IMPROVE), &["no routing cases", "--chosen"]);
    correct(&world, "ssh-tunnel", &missed());
    world.text("improve ssh-tunnel");
    assert_eq!(world.proposals(), STAGED);
}

#[test]
fn new_words_do_not_land_among_the_exclusions() {
    for description in ["Open an SSH tunnel. Not for VPNs", "打开 SSH 隧道。不适用于：虚拟专用网"]
    {
        let world = with_evals();
        assert_eq!(world.add(&[Sample { description, ..TUNNEL }]).json(IMPROVE)["after"], 3, "{description}");
    }
}

#[test]
fn chinese_tasks_give_chinese_triggers() {
    let world = library();
    ship(&world, "ssh-tunnel", &["北京", "上海", "广州", "深圳"].map(|city| format!("跳板机转发，{city}")));
    says(world.text(IMPROVE), &["触发词：", "2 after"]);
}

#[test]
fn the_audits_prescription_is_a_candidate() {
    let world = library();
    world.add(&[Sample { description: "Helps.", ..TUNNEL }]);
    ship(&world, "ssh-tunnel", &missed()[..1]);
    says(world.text(IMPROVE), &["rejected (0 of 1 against 0)", "bastion"]);
}

#[test]
fn words_that_help_only_the_practised_tasks_are_rejected_and_not_tried_again() {
    let world = library();
    ship(&world, "ssh-tunnel", &PLACES.map(str::to_owned));
    says(world.text(IMPROVE), &["rejected (0 of 3 against 0)", "nothing is proposed"]);
    assert!(!world.text(IMPROVE).contains("rejected"));
}

#[test]
fn a_model_suggests_the_words_and_sees_no_held_out_task() {
    let (world, server) = (with_evals(), Server::new(|_, _| Answer::adding(&["Also jumphost socks."])));
    says(world.asking(&server, "").text(IMPROVE), &["Also jumphost socks.", "3 after"]);
    let seen = server.reflections().concat();
    assert_eq!(PLACES.iter().filter(|place| seen.contains(**place)).count(), 3);
    assert_eq!(world.proposals(), STAGED);
}

#[test]
fn a_description_over_the_specifications_limit_fails() {
    let server = Server::new(|_, _| Answer::adding(&[&"jumphost socks ".repeat(70)]));
    says(with_evals().asking(&server, "").text(IMPROVE), &["over 1024 characters", "nothing is proposed"]);
}

#[test]
fn ones_own_candidate_is_staged_only_if_it_routes_better() {
    let (world, better) = (with_evals(), TUNNEL.with("triggers: [jumphost socks]").text());
    world.write("~/mine.md", TUNNEL.with("triggers: [wormhole]").text()).text(CANDIDATE);
    assert_eq!(world.proposals(), NOTHING);
    world.write("~/mine.md", &better).text(CANDIDATE);
    world.text(&format!("accept {}", world.proposal()));
    assert_eq!(world.read("ssh-tunnel/SKILL.md"), better);
}

#[test]
fn a_candidate_that_is_another_skill_is_refused() {
    let world = with_evals();
    for text in [TUNNEL.named("other").with("triggers: [jumphost socks]").text(), UNSEEN.to_owned()] {
        says(world.write("~/mine.md", text).fails(CANDIDATE), &["mine.md", "name: ssh-tunnel"]);
    }
}

#[test]
fn a_candidate_that_takes_another_skills_task_fails_whatever_it_gains() {
    let (world, greedy) = (with_evals(), TUNNEL.with("triggers: [jumphost socks, pdfplumber header row]"));
    ship(&world, PDF.name, &["pdfplumber header row".to_owned()]);
    let text = world.write("~/mine.md", greedy.text() + "pdfplumber header row").text(CANDIDATE);
    says(text, &["rejected (it takes \"pdfplumber header row\" from pdf-tables)"]);
    assert_eq!(world.proposals(), NOTHING);
}

#[test]
fn an_archived_skill_is_not_trained() {
    let world = with_evals();
    world.text("archive ssh-tunnel");
    says(world.fails(IMPROVE), &["archived", "restore"]);
}

#[test]
fn overnight_is_off_until_the_policy_turns_it_on_and_takes_the_most_misrouted_first() {
    let world = library();
    world.run("");
    correct(
        &world,
        "pdf-tables",
        &["rome", "kyiv", "baku", "doha"].map(|place| format!("tabula camelot {place}")),
    );
    correct(&world, "ssh-tunnel", &missed());
    world.on(1).run("--if-due");
    assert_eq!(world.proposals(), NOTHING);
    says(world.policy("[improve]\novernight = 1").on(2).text("run --if-due"), &["ssh-tunnel"]);
    assert_eq!(world.proposals(), STAGED);
    world.on(9).run("--if-due");
    assert_eq!(world.proposals().len(), 2);
    assert_eq!(world.read("ssh-tunnel/SKILL.md"), TUNNEL.text());
}

#[test]
fn overnight_a_skill_with_tasks_still_has_its_description_trained() {
    let (world, server) = (library(), Server::new(|_, _| Answer::adding(&["Also jumphost socks."])));
    world.write("~/tasks/ssh-tunnel.jsonl", r#"{"prompt": "a", "exact": "b"} {"prompt": "c", "exact": "d"}"#);
    world.asking(&server, "overnight = 1\ntasks = '~/tasks'").run("");
    correct(&world, "ssh-tunnel", &missed());
    world.text("record ssh-tunnel --error refused");
    world.run("--if-due");
    world.on(1).run("--if-due");
    assert_eq!(world.proposals(), STAGED);
    assert!(server.requests().iter().any(|request| request.system == TUNNEL.body));
}

#[test]
fn a_missing_embedding_model_is_mentioned_once_and_words_go_on() {
    let world = library();
    world.policy("[semantic]\nmodel = 'nobody/nothing'");
    assert_eq!(chosen(&world, TABLES), ["pdf-tables"]);
    let reply = Reply::of(&mut world.add(&[PDF_AGAIN]).command("duplicates")).expect(0);
    says(reply.stdout, &[PDF_AGAIN.name]);
    assert_eq!(reply.stderr.matches("by words alone").count(), 1, "{}", reply.stderr);
    let remedy =
        if reply.stderr.contains("built without") { "--features semantic" } else { "model download" };
    says(world.fails("model embed hello"), &[remedy]);
}

#[test]
fn the_audit_does_not_replace_a_trained_description() {
    let world = with_evals();
    world
        .policy("[audit]\nprescribe_below = 101")
        .append("ssh-tunnel/SKILL.md", "\n## When to use\n- Forwarding a database port\n");
    world.text("audit --propose");
    assert!(world.proposals().contains(&STAGED[0].to_owned()), "the audit has a draft of its own");
    world.text(IMPROVE);
    world.text("audit --propose");
    says(world.json("proposals"), &["improve the description of ssh-tunnel"]);
    assert_eq!(world.proposals().iter().filter(|it| *it == STAGED[0]).count(), 1);
}
