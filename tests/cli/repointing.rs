//! After a merge or a rename, scripts still run and names still lead somewhere. Otherwise it is refused.

use crate::world::{Reply, World, says};

/// Each with the folder that then holds the files of `helper`.
const MOVES: [(&str, &str); 4] = [
    ("merge helper --into deploy", "deploy/references/helper"),
    ("merge helper --into other", "ops/other/references/helper"),
    ("merge helper other --into tools", "tools/references/helper"),
    ("rename helper tools", "tools"),
];

fn library() -> World {
    let world = World::hermes();
    world.skill("helper").skill("deploy").skill("ops/other").skill("base");
    world
        .script("helper/scripts/x.sh", "#!/bin/sh\necho helped\n")
        .script("base/b.sh", "#!/bin/sh\necho base\n");
    world
}

#[track_caller]
fn shell(world: &World, folder: &str, command: &str) -> String {
    let mut shell = world.program("sh");
    Reply::of(shell.args(["-ec", command]).current_dir(world.path(folder))).expect(0).stdout
}

/// Runs what a Markdown file has between backticks, in that file's folder.
#[track_caller]
fn follow(world: &World, folder: &str, file: &str) -> String {
    let text = world.read(&format!("{folder}/{file}"));
    text.split('`').skip(1).step_by(2).map(|command| shell(world, folder, command)).collect()
}

#[test]
fn another_skill_still_runs_the_script_however_it_spells_the_path() {
    for (line, _) in MOVES {
        let world = library();
        let whole = world.path("helper/scripts/x.sh");
        let commands = format!(
            "`../helper/scripts/x.sh`, `sh {}`, `~/.hermes/skills/helper/scripts/x.sh`, `cd ../helper && scripts/x.sh`, \
             `D=.; \"${{D}}\"/../helper/scripts/x.sh`, `S=..; $S/helper/scripts/x.sh`, `scripts/go`, `./link`",
            whole.display()
        );
        world.append("deploy/SKILL.md", &commands).link("deploy/link", "../helper/scripts/x.sh");
        world.script("deploy/scripts/go", "#!/bin/sh\n\"$(dirname \"$0\")/../../helper/scripts/x.sh\"\n");
        let before = world.snapshot("deploy");
        assert_eq!(follow(&world, "deploy", "SKILL.md"), "helped\n".repeat(8));
        world.text(line);
        assert_eq!(follow(&world, "deploy", "SKILL.md"), "helped\n".repeat(8), "{line}");
        world.text("undo");
        assert!(
            world.snapshot("deploy") == before && world.has("helper/scripts/x.sh") && !world.has("tools")
        );
    }
}

#[test]
fn a_skill_still_runs_its_own_scripts_and_those_of_others() {
    for (line, folder) in MOVES {
        let world = library();
        world.append(
            "helper/SKILL.md",
            "`scripts/x.sh`, `$HOME/.hermes/skills/helper/scripts/x.sh`, `../base/b.sh`, `scripts/y.sh`",
        );
        world.script("helper/scripts/y.sh", "#!/bin/sh\n\"$(dirname \"$0\")\"/../../base/b.sh\n").text(line);
        let file = if line.starts_with("rename") { "SKILL.md" } else { "GUIDE.md" };
        assert_eq!(follow(&world, folder, file), "helped\nhelped\nbase\nbase\n", "{line}");
    }
}

#[test]
fn a_hosts_word_for_the_skills_folder_still_leads_to_its_files() {
    let world = library();
    world
        .append("helper/SKILL.md", "`${HERMES_SKILL_DIR}/scripts/x.sh; ${HERMES_SKILL_DIR}/../base/b.sh`")
        .text(MOVES[0].0);
    let text = world.read("deploy/references/helper/GUIDE.md");
    let command = format!("HERMES_SKILL_DIR=$PWD; {}", text.split('`').nth(1).unwrap());
    assert_eq!(shell(&world, "deploy", &command), "helped\nbase\n");
}

#[test]
fn a_script_imports_its_own_helper_although_the_keeper_has_one_of_that_name() {
    let world = library();
    for name in ["helper", "deploy"] {
        world.write(&format!("{name}/scripts/util.py"), format!("OWNER = '{name}'\n"));
        world.write(&format!("{name}/scripts/main.py"), "import util\nprint(util.OWNER)\n");
    }
    world.text(MOVES[0].0);
    let printed =
        shell(&world, "deploy", "python3 -B scripts/main.py; python3 -B references/helper/scripts/main.py");
    assert_eq!(printed, "deploy\nhelper\n");
}

#[test]
fn a_name_follows_and_a_word_that_only_looks_like_it_stays() {
    let text = |name: &str| {
        format!(
            "---\nname: base\ndescription: Mine.\ndependencies: [{name}]\n---\nRun /{name}, or use the `{name}` skill.\n\
             A helper is in `ls /helper`, https://example.com/skills/helper and ~/.codex/skills/helper/x.\n"
        )
    };
    for (line, name) in [
        (MOVES[0].0, "deploy"),
        (MOVES[2].0, "tools"),
        (MOVES[3].0, "tools"),
        ("deprecate helper --into deploy", "deploy"),
    ] {
        let world = library();
        says(world.write("base/SKILL.md", text("helper")).text(line), &["base"]);
        assert_eq!(world.read("base/SKILL.md"), text(name), "{line}");
    }
}

#[test]
fn a_skill_of_another_library_follows_too() {
    let world = library();
    world.skill("~/.agents/skills/far").write("~/.codex/config.toml", "");
    world.append("~/.agents/skills/far/SKILL.md", "`~/.hermes/skills/helper/scripts/x.sh`");
    world.everywhere(MOVES[0].0);
    assert_eq!(follow(&world, "~/.agents/skills/far", "SKILL.md"), "helped\n");
    world.everywhere("undo");
    assert_eq!(follow(&world, "~/.agents/skills/far", "SKILL.md"), "helped\n");
}

#[test]
fn what_cannot_be_changed_refuses_with_its_place() {
    for (file, text, place) in [
        ("base/run.py", "import os\nrun(HOME / 'skills' / 'helper' / 'scripts')\n", "base/run.py: line 2"),
        (
            "helper/scripts/up.py",
            "HERE = Path(__file__).parent\nROOT = HERE.parent.parent\n",
            "up.py: line 2",
        ),
        ("helper/scripts/key.sh", ". \"$(dirname \"$0\")/../.env\"\n", ".env"),
    ] {
        let world = library();
        let before = world.write("helper/.env", "KEY=1").write(file, text).snapshot("");
        says(world.fails(MOVES[0].0), &[place, "--force"]);
        assert_eq!(world.snapshot(""), before);
        world.text("merge helper --into deploy --force");
    }
}

#[test]
fn a_skill_whose_script_is_needed_is_not_deprecated() {
    let world = library();
    world.append("deploy/SKILL.md", "`../helper/scripts/x.sh`");
    says(world.fails("deprecate helper --into deploy"), &["deploy/SKILL.md: line 7", "scripts/x.sh"]);
    world
        .script("deploy/scripts/x.sh", &world.read("helper/scripts/x.sh"))
        .text("deprecate helper --into deploy");
    assert_eq!(follow(&world, "deploy", "SKILL.md"), "helped\n");
}

#[test]
fn an_installers_skill_is_not_edited_unasked() {
    let world = World::hermes();
    world.skill("tdd").skill("testing").skill("hub").append("hub/SKILL.md", "Start with /tdd.");
    world.write(".hub/lock.json", r#"{"installed": {"hub": {"install_path": "hub"}}}"#);
    says(world.fails("merge tdd --into testing"), &["hub/SKILL.md: line 7", "--force"]);
}

#[test]
fn a_renamed_skill_keeps_its_files_history_use_and_pin() {
    let world = library();
    world.write("helper/.env", "KEY=1").text("record helper");
    world.text("pin helper");
    let text = world.read("helper/SKILL.md");
    world.text("rename helper tools");
    assert_eq!(world.read("tools/SKILL.md"), text.replace("name: helper", "name: tools"));
    assert!(world.has("tools/.env") && !world.has("helper") && world.count("tools", "uses") == 1);
    assert_eq!(world.run("").len(), 0);
    assert_eq!(world.life("tools"), ["adopt", "pin", "rename"]);
    says(&world.json("show tools")["protections"], &["pinned"]);
    says(world.fails("rename tools deploy"), &["has that name"]);
    says(world.fails("rename tools 'My Tools'"), &["lower-case"]);
}

#[test]
fn show_finds_a_skill_by_the_name_that_it_had_before() {
    let world = World::hermes();
    world.skill("first").skill("~/.claude/skills/other").text("rename first second");
    world.text("rename second third");
    assert_eq!(world.json("show first")["name"], "third");
    let among_several = Reply::of(&mut world.unrooted("show second --json")).expect(0);
    assert_eq!(among_several.json()["name"], "third");
    says(among_several.stderr, &["second is now called third"]);
    says(world.fails("show fourth"), &["no skill is called `fourth`"]);
    assert_eq!(world.skill("first").json("show first")["name"], "first");
}

#[test]
fn a_rename_changes_a_job_only_when_asked_to() {
    let world = World::hermes();
    let job = |name: &str| {
        format!(r#"{{"jobs": [{{"id": "j1", "skills": ["{name}"], "script": "../skills/{name}/x.sh"}}]}}"#)
    };
    world.skill("old").script("old/x.sh", "").write("../cron/jobs.json", job("old"));
    says(world.fails("rename old new"), &["j1", "--repoint"]);
    world.text("rename old new --repoint");
    assert_eq!(world.read("../cron/jobs.json"), job("new"));
}

#[test]
fn an_umbrella_is_undone_although_a_job_was_made_to_name_it() {
    let world = library();
    let job = r#"{"jobs": [{"id": "j1", "skills": ["helper"]}]}"#;
    world.write("../cron/jobs.json", job).text("merge helper other --into tools --repoint");
    assert_eq!(world.read("../cron/jobs.json"), job.replace("helper", "tools"));
    world.text("undo");
    assert!(world.read("../cron/jobs.json") == job && !world.has("tools"));
}
