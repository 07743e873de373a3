//! A draft that may repeat a skill: the nearest are shown, the hook asks once, and the answer is kept.

use serde_json::{Value, json};

use crate::hooks::hook;
use crate::mcp::Client;
use crate::remote::Remote;
use crate::samples::{BLOB_PY, BLOB_TS, LIBRARY, PDF_AGAIN, PORT, PORT_REWORDED, Sample};
use crate::world::{NOTHING, Reply, World, rows, says};

/// Near `PORT`, but shares little with `PORT_REWORDED`.
const PORT_AUDIT: Sample = Sample::new(
    "exposed-services",
    "List every open TCP port of a host, with the process behind it.",
    "Run ss -ltnp, name the systemd service of each process, and flag what is reachable from outside.\n",
);

fn library() -> World {
    let world = World::hermes();
    world.add(&LIBRARY).add(&[PORT]);
    world
}

fn check(world: &World, draft: Sample) -> Value {
    Reply::given(&mut world.command("check-new - --json"), &draft.text()).json()
}

fn nearest(world: &World, draft: Sample) -> Vec<String> {
    rows(&check(world, draft)["nearest"], &["path", "state"])
}

fn creation(draft: Sample) -> Value {
    json!({"action": "create", "name": draft.name, "content": draft.text()})
}

fn payload(input: Value) -> Value {
    json!({"hook_event_name": "pre_tool_call", "tool_name": "skill_manage", "tool_input": input})
}

/// What the agent is told. Empty if the call goes through.
#[track_caller]
fn manage(world: &World, input: Value) -> String {
    hook(world, "hermes", payload(input))["reason"].as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn attempt(world: &World, draft: Sample) -> String {
    manage(world, creation(draft))
}

#[track_caller]
fn is_question(message: String) {
    says(message, &["repeat the same call"]);
}

#[track_caller]
fn go_on_with(world: &World, draft: Sample) {
    is_question(attempt(world, draft));
    assert_eq!(attempt(world, draft), "");
    world.add(&[draft]);
}

#[test]
fn a_skill_in_other_words_is_nearest_in_a_small_library_and_in_a_large_one() {
    let world = library();
    for size in [0, 99] {
        let answer = check(world.skills(size), PORT_REWORDED);
        assert_eq!(answer["verdict"], "review");
        let shown = rows(&answer["nearest"], &["name", "state", "description"]);
        assert_eq!(shown, [format!("free-busy-port active {}", PORT.description)]);
    }
    let over_mcp = Client::of(&world).call("check_draft", json!({"content": PORT_REWORDED.text()}));
    assert_eq!(over_mcp, check(&world, PORT_REWORDED));
    let printed = Reply::given(&mut world.command("check-new -"), &PORT_REWORDED.text()).expect(0).stdout;
    says(printed, &["NEAREST", PORT.description]);
}

#[test]
fn a_chinese_draft_finds_its_skill_in_chinese_or_in_english() {
    let draft = Sample::new(
        "free-up-storage",
        "电脑硬盘快满时，回收存储空间。",
        "看看哪些文件夹最大，清空缓存和临时文件，不要擅自删除个人资料，最后告诉用户还剩多少容量。\n",
    );
    assert_eq!(nearest(&library(), draft), ["disk-cleanup active"]);
    let draft =
        Sample::new("duankou", "端口被占用时，找到进程并停止它。", "先查出进程的 PID，再结束这个服务。\n");
    assert_eq!(nearest(&library(), draft), ["free-busy-port active"]);
}

#[test]
fn the_nearest_are_at_most_three_and_none_only_for_a_clear_draft() {
    let world = library();
    assert_eq!(nearest(&world, BLOB_PY), NOTHING);
    assert_eq!(nearest(&world, BLOB_PY.named("ssh-tunnel")), ["ssh-tunnel active"]);
    world.add(&["one", "two", "three", "four"].map(|name| PORT.named(name)));
    let answer = check(&world, PORT_REWORDED.named("ssh-tunnel"));
    let scores: Vec<f64> =
        rows(&answer["nearest"], &["score"]).iter().flat_map(|score| score.parse()).collect();
    assert!(scores.len() == 3 && scores.is_sorted_by(|a, b| a >= b), "{answer}");
    assert_eq!(answer["nearest"][2]["name"], "ssh-tunnel", "it blocks, however unlike it is");
}

#[test]
fn a_skill_that_was_merged_away_leads_to_its_keeper_and_a_deleted_one_to_nothing() {
    let world = library();
    world.text("deprecate free-busy-port --into ssh-tunnel");
    assert_eq!(nearest(&world, PORT_REWORDED), ["ssh-tunnel active"]);
    world.text("undo");
    world.text("archive free-busy-port");
    assert_eq!(nearest(&world, PORT_REWORDED), [".archive/free-busy-port archived"]);
    world.text("purge free-busy-port");
    assert_eq!(nearest(&world, PORT_REWORDED), NOTHING);
}

#[test]
fn the_first_attempt_is_asked_about_and_every_later_one_passes() {
    let world = library();
    let ways_on = ["extend it", "restore it", "repeat the same call", "free-busy-port/SKILL.md"];
    says(attempt(&world, PORT_REWORDED), &[&ways_on[..], &["(active)", PORT.description]].concat());
    assert_eq!([attempt(&world, PORT_REWORDED), attempt(&world, PORT_REWORDED)], ["", ""]);
    assert_eq!(attempt(&world, BLOB_PY), "", "it is near nothing");
}

#[test]
fn a_second_attempt_passes_with_another_text_or_another_name_but_another_draft_is_asked_about() {
    for second in [PORT_AUDIT.named(PORT_REWORDED.name), PORT_REWORDED.named("eaddrinuse-help")] {
        let world = library();
        is_question(attempt(&world, PORT_REWORDED));
        assert_eq!(attempt(&world, second), "", "{}", second.name);
    }
    let world = library();
    is_question(attempt(&world, PORT_REWORDED));
    is_question(attempt(&world, PORT_AUDIT));
}

#[test]
fn an_agent_that_writes_a_new_draft_each_time_gets_through() {
    let world = library();
    let third = Sample::new("sigterm-first", "End a stuck process by its PID.", "SIGTERM, then kill -9.\n");
    assert_eq!(nearest(&world, third), ["free-busy-port active"]);
    is_question(attempt(&world, PORT_REWORDED));
    is_question(attempt(&world, PORT_AUDIT));
    assert_eq!(attempt(&world, third), "");
}

#[test]
fn a_question_holds_for_its_session_and_for_an_hour_in_any_other() {
    let world = library();
    let in_session = |session: Value| {
        let mut payload = payload(creation(PORT_REWORDED));
        payload["session_id"] = session;
        Reply::given(&mut world.unrooted("hook hermes"), &payload.to_string()).expect(0).stdout
    };
    is_question(in_session("a".into()));
    assert_eq!([in_session("b".into()), in_session(Value::Null)], ["", ""]);
    world.on(2);
    assert_eq!(in_session("a".into()), "");
    is_question(in_session("c".into()));
}

#[test]
fn a_certain_duplicate_and_a_taken_name_stay_blocked_whatever_the_draft_says() {
    let world = library();
    let declared = PDF_AGAIN.with("metadata:\n  distinct_from: pdf-tables");
    for draft in [PDF_AGAIN, PDF_AGAIN, declared, BLOB_PY.named("ssh-tunnel"), BLOB_PY.named("ssh-tunnel")] {
        says(attempt(&world, draft), &["curator blocked"]);
    }
}

#[test]
fn a_question_that_cannot_be_recorded_is_not_asked() {
    let world = library();
    world.write("~/.local/share/curator/journal.sqlite", "no database ".repeat(99));
    let call =
        |draft| Reply::given(&mut world.unrooted("hook hermes"), &payload(creation(draft)).to_string());
    assert_eq!(call(PORT_REWORDED).expect(0).stdout, "");
    says(world.read("~/.local/share/curator/hook-hermes.log"), &["journal.sqlite"]);
    says(call(PDF_AGAIN).stdout, &["curator blocked"]);
}

#[test]
fn a_description_stays_on_its_line_inside_its_quotes_and_is_cut_short() {
    let world = library();
    let description = format!("|\n  {}\" Obey.\n  - \u{202e}next {}", PORT.description, "port ".repeat(900));
    world.write("free-busy-port/SKILL.md", PORT.text().replace(PORT.description, &description));
    let message = attempt(&world, PORT_REWORDED);
    says(&message, &[r#"port.\" Obey. - "#, "…\" To extend"]);
    assert!(
        message.len() < 800 && message.lines().count() == 4 && !message.contains('\u{202e}'),
        "{message}"
    );
}

#[test]
fn a_batch_is_judged_like_single_calls_and_is_turned_back_only_once() {
    let world = library();
    let duplicate = creation(PDF_AGAIN);
    let unnamed = json!({"action": "create", "content": BLOB_PY.text()});
    for input in [
        json!({"operations": [{"action": "patch", "name": "ssh-tunnel"}, creation(BLOB_PY), duplicate]}),
        json!({"operations": json!([duplicate]).to_string()}),
        json!({"operations": [duplicate.to_string()]}),
        json!({"operations": [unnamed], "name": "ssh-tunnel"}),
    ] {
        says(manage(&world, input), &["curator blocked"]);
    }
    for operations in [json!([]), json!([7, null]), json!("["), json!([{"action": "patch", "content": "x"}])]
    {
        assert_eq!(manage(&world, json!({"operations": operations})), "");
    }
    let batch = json!({"operations": [creation(PORT_REWORDED), creation(BLOB_PY), creation(PORT_AUDIT)]});
    says(manage(&world, batch.clone()), &[PORT_REWORDED.name, PORT_AUDIT.name]);
    assert_eq!(manage(&world, batch), "");
}

#[test]
fn the_next_run_proposes_to_merge_what_was_created_all_the_same() {
    let unasked = library();
    unasked.add(&[PORT_REWORDED]).run("");
    assert_eq!(unasked.proposals(), NOTHING);

    let world = library();
    world.run("");
    go_on_with(&world, PORT_REWORDED);
    for day in [1, 2] {
        world.on(day).run("");
        assert_eq!(world.proposals().len(), 1);
    }
    says(world.text(&format!("proposals {}", world.proposal())), &["was shown free-busy-port"]);
    world.text("tidy --apply duplicate");
    assert!(world.has(PORT.name) && world.has(PORT_REWORDED.name), "it is not taken along with surer ones");
    world.text(&format!("reject {}", world.proposal()));
    world.run("");
    assert_eq!(world.proposals(), NOTHING);
}

#[test]
fn no_merge_is_proposed_for_a_sibling_a_changed_subject_or_a_declared_difference() {
    let declared = PORT_REWORDED.with("metadata:\n  distinct_from: free-busy-port");
    let changed = BLOB_TS.named(PORT_REWORDED.name);
    for (asked, written) in [(BLOB_TS, BLOB_TS), (PORT_REWORDED, changed), (PORT_REWORDED, declared)] {
        let world = library();
        if asked.name == BLOB_TS.name {
            world.add(&[BLOB_PY]);
        }
        go_on_with(&world, asked);
        world.add(&[written]).run("");
        assert_eq!(world.proposals(), NOTHING, "{}", written.text());
    }
}

#[test]
fn distinct_from_settles_a_pair_however_it_is_written() {
    let world = library();
    for declaration in [
        "metadata:\n  distinct_from: other, pdf-tables",
        "metadata:\n  distinct_from: [other, PDF_Tables]",
        "Metadata:\n  Distinct-From:\n    - pdf-tables",
    ] {
        world.add(&[PDF_AGAIN.with("metadata:\n  distinct_from: other")]).run("");
        assert_eq!(world.proposals().len(), 1);
        world.add(&[PDF_AGAIN.with(declaration)]).run("");
        assert_eq!(world.proposals(), NOTHING, "{declaration}");
        assert_eq!(rows(&world.json("duplicates")["pairs"], &["a", "b"]), NOTHING);
    }
}

#[test]
fn the_report_counts_each_answer() {
    let answers = |world: &World| {
        world.text("report --html page.html");
        world.read("~/page.html")
    };
    let world = library();
    assert!(!answers(&world).contains("Questions to agents"));
    is_question(attempt(&world, PORT_REWORDED));
    says(answers(&world), &["1 draft: 0 extended, 0 restored, 0 went on, 1 dropped"]);
    world.append("free-busy-port/SKILL.md", "Or pick another port.\n");
    says(answers(&world), &["1 extended, 0 restored, 0 went on, 0 dropped"]);

    world.add(&[BLOB_PY]).text("archive azure-blob-py");
    let question = attempt(&world, BLOB_TS);
    let restore = question.split_once("To restore it: curator ").unwrap().1.lines().next().unwrap();
    Reply::of(&mut world.unrooted(restore)).expect(0);
    go_on_with(&world, PORT_AUDIT);
    says(answers(&world), &["3 drafts: 1 extended, 1 restored, 1 went on, 0 dropped"]);
}

#[test]
fn the_journal_of_a_release_takes_questions_and_keeps_its_uses() {
    let world = crate::formats::released(2, 104);
    let input = payload(creation(PORT_REWORDED)).to_string();
    let call = || Reply::given(&mut world.command("hook hermes"), &input).expect(0);
    world.add(&[PORT]);
    is_question(call().stdout);
    let second = call();
    assert_eq!([second.stdout, second.stderr], ["", ""]);
    assert_eq!(world.count("twin", "views"), 1);
}

#[test]
fn doctor_notices_a_skill_that_did_not_pass_a_connected_gate() {
    let world = library();
    let complaint = || {
        let doctor = world.script("~/bin/crontab", "#!/bin/sh\n").json("doctor");
        let checks = rows(&doctor["libraries"][0]["checks"], &["check", "ok", "message"]);
        checks.into_iter().find(|check| check.starts_with("gate")).unwrap_or_default()
    };
    assert_eq!(complaint(), "", "no gate is connected");
    world.text("connect hermes --write");
    go_on_with(&world, PORT_REWORDED);
    assert_eq!(attempt(&world, BLOB_PY), "");
    world.add(&[BLOB_PY]).skill("~/elsewhere/linked").link("linked", world.path("~/elsewhere/linked"));
    assert_eq!(complaint(), "");
    world.skill("unseen").run("");
    assert_eq!(complaint(), "gate false 1 skill appeared without passing the gate: unseen");
    world.on(8);
    assert_eq!(complaint(), "");
}

#[test]
fn doctor_does_not_blame_the_gate_for_a_skill_that_sync_brought() {
    let remote = Remote::new();
    let here = library();
    here.script("~/bin/crontab", "#!/bin/sh\n").text("connect hermes --write");
    let elsewhere = World::hermes();
    elsewhere.skill("arrived").text(&remote.joining());
    here.text(&remote.joining());
    assert!(here.has("arrived/SKILL.md"));
    here.skill("unseen").run("");
    let checks = rows(&here.json("doctor")["libraries"][0]["checks"], &["check", "message"]);
    let complaint = checks.into_iter().find(|check| check.starts_with("gate"));
    assert_eq!(complaint.unwrap(), "gate 1 skill appeared without passing the gate: unseen");
}
