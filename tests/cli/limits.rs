//! Odd names, odd permissions and input past a limit, each under a cap of 1 GB of memory.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::world::{CURATOR, Reply, World, rows, says};

/// Every command that reads all the skills.
const READERS: [&str; 8] = [
    "list",
    "status",
    "run --dry-run",
    "audit",
    "duplicates",
    "route notes",
    "registry",
    "report --html page",
];
const NOBODY: u32 = 65_534;

fn capped(world: &World, line: &str) -> Command {
    let mut shell = world.program("sh");
    shell.args(["-c", "ulimit -v 1000000; exec \"$@\"", "sh", CURATOR]).args(world.command(line).get_args());
    // Each thread reserves address space, so the cap would otherwise depend on the machine.
    shell.env("RAYON_NUM_THREADS", "2");
    shell
}

#[track_caller]
fn refusal(world: &World, line: &str) -> String {
    Reply::of(&mut capped(world, line)).expect(2).stderr
}

fn sparse(world: &World, path: &str) {
    fs::File::create(world.write(path, "").path(path)).unwrap().set_len(8 << 30).unwrap();
}

fn fifo(world: &World, path: &str) {
    fs::remove_file(world.write(path, "").path(path)).unwrap();
    Reply::of(world.program("mkfifo").arg(world.path(path))).expect(0);
}

#[test]
fn a_skill_past_a_limit_is_named_by_every_reader_and_the_rest_go_on() {
    let world = World::generic();
    world.skill("fine").skill_with("wordy", "wordy", &format!("note: {}", "x".repeat(300_000)));
    world
        .skill("deep")
        .write(&format!("deep/{}file", "d/".repeat(70)), "x")
        .skill(&format!("{}far", "c/".repeat(40)));
    sparse(&world, "huge/SKILL.md");
    fifo(&world, "pipe/SKILL.md");
    for line in READERS {
        let reply = Reply::of(&mut capped(&world, line));
        assert!([0, 2].contains(&reply.code), "{line}: {reply:?}");
        says(
            reply.stderr,
            &["4 MiB", "256 KiB", "64 folders", "32 folders", "pipe/SKILL.md: not a regular file"],
        );
    }
    assert!(rows(&world.json("list")["skills"], &["name"]).contains(&"fine".to_owned()));
}

#[test]
fn yaml_that_nests_or_multiplies_without_end_costs_only_its_own_entry() {
    let world = World::generic();
    let levels = (1..30)
        .map(|level| format!("l{level}: &l{level} [{}]\n", vec![format!("*l{}", level - 1); 9].join(",")));
    world.skill_with("bomb", "bomb", &format!("l0: &l0 [x]\n{}", levels.collect::<String>()));
    world.skill_with("nest", "nest", &format!("x: {}", "[".repeat(100_000)));
    for line in READERS {
        Reply::of(&mut capped(&world, line)).expect(0);
    }
    assert_eq!(world.json("show nest")["description"], "About nest.");
}

#[test]
fn any_other_file_that_is_huge_or_a_fifo_is_refused_by_name() {
    let cases = [
        ("~/input", "check-new input"),
        ("~/input", "route --batch input"),
        ("~/input", "eval input"),
        ("~/input", "improve a --tasks input"),
        ("~/input", "improve a --candidate input"),
        ("~/input", "list --config input"),
        (".usage.json", "run"),
        (".bundled_manifest", "run"),
        ("../config.yaml", "run"),
        ("../cron/jobs.json", "run"),
    ];
    for (file, line) in cases {
        for (make, why) in
            [(sparse as fn(&World, &str), "larger than the limit"), (fifo, "not a regular file")]
        {
            let world = World::hermes();
            make(world.skill("a"), file);
            says(refusal(&world, line), &[file.rsplit('/').next().unwrap(), why]);
        }
    }
}

#[test]
fn endless_input_is_cut_off() {
    let world = World::claude();
    for (line, code) in [("check-new -", 2), ("route -", 2), ("route --batch -", 2), ("hook claude", 0)] {
        let output =
            capped(world.skill("a"), line).stdin(fs::File::open("/dev/zero").unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}");
        says(String::from_utf8_lossy(&output.stderr), &["larger than the limit"]);
    }
}

#[test]
fn names_with_spaces_chinese_and_broken_bytes_go_through_a_whole_life() {
    let world = World::at("my skills/技能 库");
    world.skill("分类 一/磁盘 清理").skill("it's -x");
    fs::write(world.path("it's -x").join(OsStr::from_bytes(b"caf\xe9.txt")), "bytes").unwrap();
    let before = world.snapshot("");
    world.run("");
    world.on(100).run("");
    world.text("purge --older-than 0d");
    for name in ["磁盘 清理", "it's -x"] {
        let restore = world.json(&format!("show \"{name}\""))["restore"]
            .as_str()
            .unwrap()
            .replacen("curator", CURATOR, 1);
        Reply::of(world.program("sh").args(["-c", &restore])).expect(0);
    }
    assert_eq!(world.snapshot(""), before);

    fs::create_dir(world.root.join(OsStr::from_bytes(b"caf\xe9"))).unwrap();
    says(world.fails("run"), &["not UTF-8", "rename"]);
}

/// Permissions do not bind root, so there this runs as nobody, with a copy that nobody can reach.
fn without_privileges(world: &World) -> impl Fn(&str) -> Reply {
    let is_root = world.home.metadata().unwrap().uid() == 0;
    fs::copy(CURATOR, world.path("~/curator")).unwrap();
    Reply::of(world.program("chmod").args(["-R", "a+rwX", "."])).expect(0);
    move |line: &str| {
        let mut command = world.program("sh");
        command.args(["-c", "exec ./curator \"$@\"", "sh"]).args(world.command(line).get_args());
        Reply::of(if is_root { command.uid(NOBODY).gid(NOBODY) } else { &mut command })
    }
}

#[test]
fn a_purge_leaves_nothing_of_a_skill_with_a_read_only_folder() {
    let world = World::generic();
    world.skill("a").write("a/docs/x.md", "x");
    let run = without_privileges(&world);
    // Restoring it makes the folders the user's own.
    for line in ["archive a", "purge a", "restore a", "archive a"] {
        run(line).expect(0);
    }
    fs::set_permissions(world.path(".archive/a/docs"), PermissionsExt::from_mode(0o555)).unwrap();
    run("purge a").expect(0);
    assert!(!world.has(".archive"));
}

#[test]
fn a_closed_folder_on_the_path_is_not_taken_for_a_crontab_that_fails() {
    let world = World::generic();
    world.skill("a").write("~/closed/file", "");
    without_privileges(&world)("run").expect(0);
    fs::set_permissions(world.path("~/closed"), PermissionsExt::from_mode(0o000)).unwrap();
    let mut command = world.program(&world.path("~/curator").to_string_lossy());
    command.args(world.command("archive a").get_args()).env("PATH", world.path("~/closed"));
    if world.home.metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    let reply = Reply::of(&mut command);
    fs::set_permissions(world.path("~/closed"), PermissionsExt::from_mode(0o700)).unwrap();
    reply.expect(0);
    assert!(world.has(".archive/a"));
}

#[test]
fn what_cannot_be_read_is_reported_and_never_taken_for_deleted() {
    let world = World::generic();
    world.skill("open").skill("shut/a").skill("b");
    let run = without_privileges(&world);
    let allow = |mode| {
        ["shut", "b/SKILL.md"]
            .map(|it| fs::set_permissions(world.path(it), PermissionsExt::from_mode(mode)).unwrap())
    };
    run("run").expect(0);
    allow(0);
    world.on(100);
    says(run("run").expect(2).stderr, &["shut", "b/SKILL.md", "ermission"]);
    allow(0o777);
    assert!(world.has(".archive/open") && world.has("shut/a") && world.has("b"));
    assert!(!run("log").stdout.contains("delete"));
}

#[test]
fn a_closed_pipe_is_success_and_no_output_has_colour() {
    let world = World::generic();
    for line in ["list", "--help", "man", "completions bash", "registry"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = world.skill("a").command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
        assert!(!Reply::of(world.command(line).env("NO_COLOR", "1")).stdout.contains('\x1b'), "{line}");
    }
}
