//! Secrets are found, are never shown, and do not leave the machine.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::mcp::Client;
use crate::remote::{Remote, moves, pair};
use crate::samples::{PDF, PDF_AGAIN};
use crate::scripted::{Answer, Server};
use crate::world::{NOTHING, Reply, World, rows, says};

/// Put together here, so that the repository holds nothing that looks like a key.
pub fn made_up(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

pub fn token(seed: u64) -> String {
    format!("ghp_{}", made_up(seed, 36))
}

fn private_key(middle: &str) -> String {
    let lines: String = (0..12).map(|line| made_up(line, 64) + "\n").collect();
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} OPENSSH PRIVATE KEY-----\n"));
    format!("{begin}{lines}{middle}\n{lines}{end}")
}

fn secrets_in(world: &World, fields: &[&str]) -> Vec<String> {
    let audit = world.json("audit");
    let findings =
        audit["skills"].as_array().unwrap().iter().flat_map(|it| it["findings"].as_array().unwrap());
    rows(&findings.filter(|it| it["rule"] == "secret").cloned().collect(), fields)
}

#[test]
fn the_audit_gives_file_line_and_kind_until_the_owner_allows_it() {
    let world = World::generic();
    let utf16: Vec<u8> =
        format!("\u{feff}#\r\n{}", token(2)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.add(&[PDF]).write("pdf-tables/.env", token(1)).write("pdf-tables/login.ps1", utf16);
    world.write("pdf-tables/run.sh", format!("\n\npsql postgres://app:{}@db/shop\n", made_up(3, 14)));
    assert_eq!(
        secrets_in(&world, &["severity", "file", "line", "kind"]),
        ["serious login.ps1 2 GitHub token", "serious run.sh 3 password in a URL"]
    );
    world.json_exiting(1, "audit --strict");
    says(world.text("audit"), &["SECRETS: 2", "run.sh:3", "[secrets]"]);
    world.policy(&format!("[secrets]\nallow = {:?}", secrets_in(&world, &["id"])));
    world.json("audit --strict");
}

#[test]
fn check_new_warns_of_one_in_any_file_of_the_draft() {
    let world = World::generic();
    world.skill("a").add_at("~/draft", PDF).write("~/draft/scripts/x.py", format!("\nKEY = '{}'", token(1)));
    let reply = Reply::of(&mut world.command("check-new draft --json")).expect(0);
    assert_eq!(rows(&reply.json()["secrets"], &["file", "line", "kind"]), ["scripts/x.py 2 GitHub token"]);
    says(&reply.stderr, &["warning", "scripts/x.py:2"]);
}

#[test]
fn no_output_report_proposal_or_cache_has_the_value() {
    let (world, key, middle) = (World::hermes(), token(1), made_up(99, 64));
    for sample in [PDF, PDF_AGAIN] {
        let text = sample.text().replace("description: ", &format!("description: With {key} do this. "));
        world.write(&format!("{}/SKILL.md", sample.name), format!("{text}\n## Use {key}\n\nSend {key}.\n"));
    }
    world.write("pdf-tables/id", private_key(&made_up(98, 64))).run("");
    world.write("pdf-tables/id", private_key(&middle)).write("~/draft.md", world.read("pdf-tables/SKILL.md"));
    let mut said = String::new();
    let lines = format!(
        "record pdf-tables --outcome failure --error 'bad {key}'; run; audit --all --propose; list; registry; \
         show pdf-tables; diff pdf-tables; duplicates; route 'PDF tables' --explain; check-new draft.md; log; \
         proposals {}; report --html page.html; tier; improve pdf-tables",
        world.proposal()
    );
    for line in lines.split("; ").flat_map(|line| [line.to_owned(), format!("{line} --json")]) {
        let reply = Reply::of(&mut world.command(&line));
        said.extend([reply.stdout, reply.stderr]);
    }
    says(&said, &["<secret>", "differ only in a secret"]);
    said += &Client::of(&world).call("load_skill", json!({"name": "pdf-tables"})).to_string();
    said += &world.read("~/page.html");
    for (path, (_, bytes)) in world.snapshot("~/.cache").into_iter().chain(world.snapshot("~/.local")) {
        said += &format!("{}{}", path.display(), String::from_utf8_lossy(&bytes));
    }
    for part in [&key[4..16], &middle[..12]] {
        assert!(!said.to_lowercase().contains(&part.to_lowercase()));
    }
    assert!(world.read("pdf-tables/SKILL.md").contains(&key));
    assert_eq!(world.history().parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_skill_is_held_for_a_secret_in_any_version_and_the_others_sync() {
    let (remote, first, second) = pair();
    first.write("a/login.sh", token(1)).append("b/SKILL.md", "More.\n");
    for line in ["sync --dry-run", "sync"] {
        let synced = first.json_exiting(2, line);
        assert_eq!(
            (moves(&synced), rows(&synced["held"], &["name"])),
            (vec!["out b edited".into()], vec!["a".into()])
        );
    }
    says(first.fails("sync"), &["a was not synced", "login.sh:1", ".env", "curator forget a"]);
    first.write("a/login.sh", "$TOKEN");
    says(first.fails("sync"), &["an earlier version", "curator forget a"]);
    assert!(!remote.holds(&token(1)) && first.keeps(&token(1)));
    assert!(first.json("forget a --force")["pushed_to"].is_null());
    assert_eq!(first.sync(), ["out a edited"]);
    second.sync();
    assert_eq!(second.read("a/login.sh"), "$TOKEN");
    assert!(!remote.holds(&token(1)));
}

#[test]
fn a_secret_stays_here_in_a_deleted_a_nested_or_a_merged_skill() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("gone").skill("outer").skill("outer/inner").skill("keeper").skill("source").skill("clean");
    for skill in ["gone", "outer/inner", "source"] {
        world.write(&format!("{skill}/key"), token(1));
    }
    world.text("merge source --into keeper");
    let synced = world.remove("gone").json_exiting(2, &remote.joining());
    assert_eq!(moves(&synced), ["out clean created"]);
    assert!(!remote.holds(&token(1)));
}

#[test]
fn an_allowed_value_syncs_and_the_other_machine_goes_on_receiving() {
    let (_remote, first, second) = pair();
    first.write("a/key", token(1));
    first.policy(&format!("[secrets]\nallow = {:?}", secrets_in(&first, &["id"]))).sync();
    second.sync();
    first.note(1, "one").sync();
    assert_eq!(second.sync(), ["in a edited"]);
}

#[test]
fn no_model_is_sent_one() {
    let (world, server) = (World::generic(), Server::new(|_, _| Answer::adding(&["Be brief."])));
    world.asking(&server, "").add(&[PDF, PDF_AGAIN]).append("pdf-tables/SKILL.md", &token(1));
    let task =
        |number| format!("{}\n", json!({"task": format!("{number} {}", token(2)), "contains": "done"}));
    world.write("~/tasks.jsonl", (0..12).map(task).collect::<String>());
    for line in
        ["improve pdf-tables --tasks tasks.jsonl", "merge pdf-tables --into pdf-table-extractor --rewrite"]
    {
        says(world.fails(line), &["has a secret", "SKILL.md:"]);
    }
    assert_eq!(Vec::from_iter(server.requests().into_iter().map(|it| it.prompt)), NOTHING);
    Reply::of(&mut world.command("improve pdf-table-extractor --tasks tasks.jsonl"));
    let sent: String = server.requests().iter().map(|it| it.body.to_string()).collect();
    assert!(sent.contains("<secret>") && !sent.contains(&token(2)));
}
