//! Kills, races and failing writes lose nothing, and the next command heals the rest.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Instant;

use crate::world::{CURATOR, Reply, World, rows, says};

const SKILLS: usize = 12;

fn library() -> World {
    let world = World::hermes();
    for number in 0..SKILLS {
        world.skill(&format!("cat/s{number}")).write(&format!("cat/s{number}/.env"), format!("KEY={number}"));
    }
    world.run("");
    world
}

/// The contents of the skills' files, wherever they are.
fn contents(world: &World) -> BTreeSet<Vec<u8>> {
    let files = world.snapshot("").into_iter().filter(|(path, _)| path.components().count() > 1);
    files.map(|(_, (_, bytes))| bytes).collect()
}

/// Kills a command at a random moment of the time that it takes when left alone.
pub fn kill(world: &World, line: &str, lasts: std::time::Duration, random: &mut fastrand::Rng) {
    let mut child = world.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(lasts.mul_f64(random.f64()));
    child.kill().unwrap();
    child.wait().unwrap();
}

pub fn timed(world: &World, line: &str) -> std::time::Duration {
    let started = Instant::now();
    world.text(line);
    started.elapsed()
}

#[test]
fn a_kill_at_any_moment_of_run_restore_or_undo_loses_nothing() {
    let (world, mut random) = (library(), fastrand::Rng::with_seed(1));
    let before = contents(&world);
    let lasts = timed(world.on(100), "run --force");
    for round in 0..200 {
        let line = match round % 4 {
            0 | 2 => "undo".to_owned(),
            1 => "run --force".to_owned(),
            _ => format!("restore s{}", random.usize(..SKILLS)),
        };
        kill(world.on(200 * (round + 1)), &line, lasts, &mut random);
        assert_eq!(contents(&world), before, "round {round}: {line}");
        // Half the time it is the next victim that has to recover.
        if random.bool() {
            world.on(200 * (round + 1) + 100).run("--force");
            assert!(!world.has("cat/s0") && world.has(".archive/s0"), "round {round}: {line}");
        }
    }
    world.on(50_000).run("--force");
    world.git("fsck --strict");
    let usage = world.read_json(".usage.json");
    assert!((0..SKILLS).all(|number| usage[format!("s{number}")]["state"] == "archived"));
    let log = rows(&world.json("log")["entries"], &["actor", "action"]);
    let blamed_on_others = log.iter().filter(|entry| entry.starts_with("outside")).count();
    assert_eq!(blamed_on_others, SKILLS, "a half-done operation keeps its reasons");
}

#[test]
fn a_kill_during_the_first_run_or_a_rewrite_leaves_one_whole_version() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..15 {
        let world = World::generic();
        let fill = |text: &str| {
            (0..8).fold(world.skill("a"), |it, n| it.write(&format!("a/{n}"), text)).snapshot("a")
        };
        let old = fill("old");
        kill(&world, "run", timed(&world, "run --dry-run") * 4, &mut random);
        world.run("");
        let (version, new) = (world.version("a"), fill("new"));
        kill(&world, &format!("restore a --version {version}"), timed(&world, "run") * 2, &mut random);
        world.run("");
        assert!([old, new].contains(&world.snapshot("a")));
        world.git("fsck --strict");
    }
}

#[test]
fn two_runs_at_once_archive_each_skill_once() {
    let world = library();
    let mut commands = [(); 2].map(|()| world.on(100).command("run --force --json"));
    let replies = std::thread::scope(|scope| {
        commands.each_mut().map(|command| scope.spawn(|| Reply::of(command))).map(|run| run.join().unwrap())
    });
    let changes = replies.map(|reply| rows(&reply.expect(0).json()["changes"], &["name"]).len());
    assert_eq!(changes[0] + changes[1], SKILLS);
    assert_eq!(world.life("s0"), ["adopt", "archive"]);
    world.git("fsck --strict");
}

#[test]
fn a_write_that_fails_midway_loses_nothing() {
    let mut failures = 0;
    // Each limit on the size of a file stops the run at a later write.
    for blocks in [0, 1, 4, 16, 24, 64] {
        let world = library();
        let before = contents(&world);
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let mut limited = world.program("sh");
        limited.args(["-c", &script, "sh", CURATOR]).args(world.on(100).command("run --force").get_args());
        let reply = Reply::of(&mut limited);
        assert!([0, 2].contains(&reply.code), "{reply:?}");
        failures += reply.code / 2;
        assert_eq!(contents(&world), before);
        world.run("--force");
        assert_eq!(world.life("s0"), ["adopt", "archive"]);
        world.git("fsck --strict");
    }
    assert!(failures >= 3);
}

#[test]
fn a_skill_that_cannot_be_moved_is_reported_and_stays_live() {
    let world = library();
    says(world.write(".archive", "a file in the way").on(100).fails("run --force"), &[".archive"]);
    assert!(world.listing().iter().all(|row| row.ends_with("active")));
    assert_eq!(world.rename(".archive", "~/aside").run("--force").len(), SKILLS);
}
