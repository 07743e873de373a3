//! Names that differ only in letter case or Unicode form, which macOS takes for the same name.
//!
//! These hold on either kind of disk, and `TMPDIR` chooses the one that they run on.

use crate::remote::pair;
use crate::world::{Reply, World, says};

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

#[test]
fn a_typed_name_finds_a_folder_in_another_unicode_form() {
    let world = World::generic();
    world.skill(DECOMPOSED).text(&format!("archive {COMPOSED}"));
    world.text(&format!("restore {COMPOSED}"));
    assert_eq!(world.listing(), [format!("{DECOMPOSED} active")]);
}

#[test]
fn a_reference_in_another_spelling_protects_the_skill() {
    for (folder, written) in [("Deploy", "deploy"), (DECOMPOSED, "CAF\u{c9}")] {
        let world = World::claude();
        world.skill(folder).skill("idle").write("~/.claude/CLAUDE.md", format!("@skills/{written}/SKILL.md"));
        world.run("");
        assert_eq!(world.on(200).run(""), ["archive idle"]);
    }
}

#[test]
fn two_spellings_never_share_a_place_in_the_archive() {
    let world = World::generic();
    world.skill(&format!("x/{COMPOSED}")).skill(&format!("y/{DECOMPOSED}")).skill("z/CAF\u{c9}").run("");
    let before = world.snapshot("");
    assert_eq!(world.on(200).run("").len(), 3);
    let archived = world.snapshot(".archive").into_keys();
    assert_eq!(archived.filter(|path| path.to_string_lossy().contains("-2026")).count(), 2);
    world.text("undo");
    assert!(world.snapshot("") == before);
}

#[test]
fn a_file_that_only_changed_its_spelling_is_synced_and_restored() {
    let (_remote, first, second) = pair();
    let version = second.version("a");
    first.rename("a/notes.md", "a/moving").rename("a/moving", "a/Notes.md").sync();
    let before = second.snapshot("a");
    second.sync();
    assert!(second.snapshot("a") == first.snapshot("a"));
    second.text(&format!("restore a --version {version}"));
    assert!(second.snapshot("a") == before);
}

#[test]
fn two_files_that_a_disk_cannot_keep_apart_are_refused_and_nothing_is_lost() {
    let (remote, _first, second) = pair();
    let keeps_apart = !second.has("A");
    let git = |line: &str| {
        let mut git = second.program("git");
        Reply::of(git.args(["-c", "core.ignorecase=false"]).args(shlex::split(line).unwrap()))
            .expect(0)
            .stdout
    };
    // Through git's index, since the disk may not be able to hold both.
    git(&format!("clone -q -b curator '{}' clone", remote.dir.display()));
    let listed = git("-C clone ls-files --stage");
    let (entry, file) =
        listed.lines().find(|it| it.ends_with("/notes.md")).unwrap().split_once('\t').unwrap();
    for name in ["todo.md", "TODO.md"] {
        let path = file.replace("notes.md", name);
        git(&format!("-C clone update-index --add --cacheinfo 100644 {} {path}", &entry[7..47]));
    }
    git("-C clone -c user.name=a -c user.email=a@example.com commit -q -m Add");
    git("-C clone push -q");

    let before = second.snapshot("a");
    if keeps_apart {
        second.sync();
        assert_eq!(second.snapshot("a").len(), before.len() + 2);
    } else {
        says(second.fails("sync"), &["cannot keep todo.md apart"]);
        assert!(second.snapshot("a") == before);
    }
}
