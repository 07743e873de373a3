//! Races and failing writes lose nothing. `faults.rs` stops commands at each of their writes.

use std::collections::BTreeSet;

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
