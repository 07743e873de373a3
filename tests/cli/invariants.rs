//! After any sequence of commands and outside changes, every committed version can be had back.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::world::{Reply, Snapshot, World, rows};

const NAMES: [&str; 2] = ["a", "b"];

#[derive(Debug, Clone)]
enum Event {
    Write { file: &'static str, runs: bool },
    Delete,
    Wait,
    Command(&'static str),
}

fn events() -> impl Strategy<Value = Vec<(Event, usize)>> {
    let files = prop::sample::select(&["notes.md", "scripts/go.sh", "参考/说明.md"][..]);
    let commands = prop::sample::select(&["run", "undo", "archive @", "restore @", "purge @", "pin @"][..]);
    let event = prop_oneof![
        4 => (files, any::<bool>()).prop_map(|(file, runs)| Event::Write { file, runs }),
        1 => Just(Event::Delete),
        1 => Just(Event::Wait),
        6 => commands.prop_map(Event::Command),
    ];
    prop::collection::vec((event, 0..NAMES.len()), 8..24)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_version_once_committed_can_be_had_back(events in events()) {
        let world = World::generic();
        let mut committed: Vec<(&str, Snapshot)> = Vec::new();
        let mut today = 0;
        for (step, (event, which)) in events.into_iter().enumerate() {
            let name = NAMES[which];
            match event {
                Event::Write { file, runs } => {
                    let (path, text) = (format!("{name}/{file}"), format!("step {step}"));
                    world.skill(name);
                    if runs { world.script(&path, &text) } else { world.write(&path, text) };
                }
                Event::Delete if world.has(name) => drop(world.remove(name)),
                Event::Delete | Event::Wait => today += 100,
                Event::Command(line) => {
                    // Even a command that is refused commits what it finds.
                    let live = NAMES.into_iter().filter(|name| world.has(name));
                    committed.extend(live.map(|name| (name, world.snapshot(name))));
                    let reply = Reply::of(&mut world.on(today).command(&line.replace('@', name)));
                    prop_assert!([0, 2].contains(&reply.code), "{reply:?}");
                }
            }
        }
        world.run("");
        for name in BTreeSet::from_iter(committed.iter().map(|(name, _)| *name)) {
            for id in rows(&world.json(&format!("log {name}"))["entries"], &["id"]) {
                if world.has(name) {
                    world.remove(name).run("");
                }
                world.text(&format!("restore {name} --version {id}"));
                committed.retain(|version| *version != (name, world.snapshot(name)));
            }
        }
        prop_assert_eq!(committed, []);
        world.git("fsck --strict");
    }
}
