//! Three machines with skewed clocks end up alike, whatever they do and in whatever order they sync.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::invariants::seeded;
use crate::remote::{Remote, moves};
use crate::world::{Reply, World, rows};

const NAMES: [&str; 3] = ["a", "b", "c"];
/// In days.
const SKEWS: [i64; 3] = [0, 40, -25];

#[derive(Debug, Clone)]
enum Event {
    Edit { line: usize },
    Delete,
    Wait,
    Command(&'static str),
    Sync { settle: Option<&'static str> },
}

fn events() -> impl Strategy<Value = Vec<(Event, usize, usize)>> {
    let commands = &["record @", "record @", "pin @", "unpin @", "archive @", "restore @", "run --force"][..];
    let verbs = &[None, Some("accept"), Some("reject")][..];
    let event = prop_oneof![
        6 => (0..2_usize).prop_map(|line| Event::Edit { line }),
        1 => Just(Event::Delete),
        1 => Just(Event::Wait),
        6 => prop::sample::select(commands).prop_map(Event::Command),
        5 => prop::sample::select(verbs).prop_map(|settle| Event::Sync { settle }),
    ];
    prop::collection::vec((event, 0..SKEWS.len(), 0..NAMES.len()), 16..32)
}

/// Skills that fit a task equally well, so that their use decides the route.
fn machines(remote: &Remote) -> [World; 3] {
    let first = World::hermes();
    for name in NAMES {
        first.write(
            &format!("{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: Deploy a server.\n---\n"),
        );
        first.write(&format!("{name}/notes.md"), "top\n-\n-\n-\nbottom\n");
    }
    [first, World::generic(), World::claude()].map(|world| remote.join(world))
}

/// Whether anything came, went or was in conflict.
fn sync(world: &World, settle: Option<&str>) -> bool {
    let reply = Reply::of(&mut world.command("sync --force --json"));
    let conflicts = rows(&reply.json()["conflicts"], &["id"]);
    let synced = reply.expect(i32::from(!conflicts.is_empty())).json();
    if let Some(verb) = settle.filter(|_| !conflicts.is_empty()) {
        world.text(&format!("{verb} {}", conflicts.join(" ")));
    }
    !(conflicts.is_empty() && moves(&synced).is_empty())
}

/// All that has to be the same everywhere. Staleness is each machine's own.
fn outlook(world: &World) -> impl PartialEq + std::fmt::Debug {
    let skills = rows(&world.json("list")["skills"], &["name", "state", "pinned"]);
    let skills = BTreeSet::from_iter(skills.iter().map(|row| row.replace("stale", "active")));
    let route = world.json("route 'deploy a server'");
    let route = (route["primary"]["name"].clone(), rows(&route["candidates"], &["name"]));
    (skills, world.live_files(), NAMES.map(|name| world.count(name, "uses")), route)
}

/// Every text of the notes in the history of a machine, by the id that git gives it.
fn versions(world: &World, branch: &str) -> BTreeSet<String> {
    let objects = world.git(&format!("rev-list --objects {branch}"));
    objects.lines().filter(|line| line.ends_with("notes.md")).map(|line| line[..40].to_owned()).collect()
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn three_machines_converge_lose_no_version_and_route_alike(events in events()) {
        let (remote, mut today) = (Remote::new(), 0);
        let worlds = machines(&remote);
        for (step, (event, machine, skill)) in events.into_iter().enumerate() {
            let (world, name) = (worlds[machine].on(today + SKEWS[machine]), NAMES[skill]);
            match event {
                Event::Edit { line } if world.has(name) => {
                    let (file, new) = (format!("{name}/notes.md"), format!("step {step}"));
                    let old = world.read(&file);
                    let mut lines = Vec::from_iter(old.lines());
                    lines[line * 4] = &new;
                    world.write(&file, lines.join("\n") + "\n");
                }
                Event::Delete if world.has(name) => drop(world.remove(name)),
                Event::Edit { .. } | Event::Delete | Event::Wait => today += 50,
                Event::Command(line) => {
                    let reply = Reply::of(&mut world.command(&line.replace('@', name)));
                    prop_assert!([0, 2].contains(&reply.code), "{reply:?}");
                }
                Event::Sync { settle } => drop(sync(world, settle)),
            }
        }
        let round = |number: usize| {
            let verb = |machine: usize| Some(["accept", "reject"][(number + machine) % 2]);
            [0, 1, 2].map(|machine| sync(&worlds[machine], verb(machine)))
        };
        // Uses travel without a word, so the first round cannot be the last.
        round(0);
        prop_assert!((1..8).any(|number| round(number) == [false; 3]), "they never come to rest");

        let committed = BTreeSet::from_iter(worlds.iter().flat_map(|world| versions(world, "main")));
        let expected = outlook(worlds[0].on(today + 50));
        for world in &worlds {
            prop_assert_eq!(&outlook(world.on(today + 50)), &expected);
            prop_assert!(committed.is_subset(&versions(world, "refs/sync/shared")));
        }
        remote.git("fsck --strict");
    }
}
