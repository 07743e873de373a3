//! What git ignores, or fewer people may read, is not synced; and a first push among other work asks.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::remote::{Remote, moves, pair};
use crate::secrets::token;
use crate::terminal::Terminal;
use crate::world::{NOTHING, Reply, World, rows, says};

const COOKIE: &str = "session of zanzibar";

impl World {
    pub fn chmod(&self, path: &str, mode: u32) -> &Self {
        fs::set_permissions(self.path(path), PermissionsExt::from_mode(mode)).unwrap();
        self
    }

    /// Plain git, in a folder of the user's.
    #[track_caller]
    pub fn git_in(&self, folder: &str, line: &str) -> &Self {
        let mut git = self.program("git");
        Reply::of(git.current_dir(self.path(folder)).args(shlex::split(line).unwrap())).expect(0);
        self
    }

    fn kept_back(&self, line: &str) -> Vec<String> {
        rows(&self.json(line)["kept_back"], &["path", "cause"])
    }
}

type Arrangement = fn(&World) -> &World;

/// Each way to make `a/data/cookies.txt` private, with the cause that a sync gives.
const WAYS: [(Arrangement, &str); 9] = [
    (|world| world.write("a/.gitignore", "\u{feff}cookies.txt\r\n"), "ignored"),
    (|world| world.write("a/data/.gitignore", "*.txt"), "ignored"),
    (|world| world.git_in("~/", "init").write("~/.gitignore", "/skills/a/data/"), "ignored"),
    (|world| world.git_in("~/", "init").write("~/.git/info/exclude", "cookies.*"), "ignored"),
    (|world| world.write("~/.config/git/ignore", "cookies.txt"), "ignored"),
    (|world| world.write("~/.gitconfig", "[core]\nexcludesFile = ~/mine").write("~/mine", "data"), "ignored"),
    (|world| world.chmod("a/data/cookies.txt", 0o600), "private"),
    (|world| world.chmod("a/data/cookies.txt", 0o640), "private"),
    (|world| world.chmod("a/data", 0o700), "private"),
];

#[test]
fn an_ignored_or_private_file_stays_here_with_its_earlier_versions_and_is_named() {
    for (arrange, cause) in WAYS {
        let (remote, world) = (Remote::new(), World::generic());
        world
            .skill("a")
            .write("a/notes.md", "public")
            .write("a/data/cookies.txt", format!("{COOKIE} 1"))
            .run("");
        arrange(world.write("a/data/cookies.txt", format!("{COOKIE} {}", token(1))));
        let expected = [format!("a/data/cookies.txt {cause}")];
        assert_eq!(world.kept_back(&format!("{} --dry-run", remote.joining())), expected);
        assert_eq!(world.kept_back(&remote.joining()), expected);
        says(world.text("sync"), &["0 in, 0 out", "kept back", "a/data/cookies.txt"]);
        let other = remote.join(World::generic());
        assert!(!remote.holds(COOKIE) && !remote.holds("cookies.txt\0"));
        assert_eq!(other.read("a/notes.md"), "public");
        assert!(!world.text("status").contains("ahead"));
    }
}

#[test]
fn it_stays_here_when_its_skill_is_archived_or_deleted() {
    for (arrange, _) in WAYS {
        for is_deleted in [false, true] {
            let (remote, world) = (Remote::new(), World::generic());
            arrange(world.skill("a").skill("b").write("a/data/cookies.txt", COOKIE)).text("archive a");
            if is_deleted {
                world.text("purge a");
            }
            world.text(&remote.joining());
            assert_eq!([remote.holds("About a."), remote.holds(COOKIE)], [!is_deleted, false]);
        }
    }
}

#[test]
fn it_stays_here_when_its_skill_is_merged_into_another() {
    for (arrange, _) in WAYS {
        let (remote, world) = (Remote::new(), World::generic());
        arrange(world.skill("a").skill("b").write("a/data/cookies.txt", COOKIE)).text("merge a --into b");
        world.text(&remote.joining());
        assert!(remote.holds("About b.") && !remote.holds(COOKIE));
    }
}

#[test]
fn it_stays_here_when_the_file_and_its_rule_are_gone_or_it_had_another_name() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("a").write("a/data/cookies.txt", COOKIE).write("a/data/.gitignore", "*.txt");
    world.skill("b").write("b/old.txt", COOKIE).run("");
    world.remove("a/data").rename("b/old.txt", "b/new.txt").chmod("b/new.txt", 0o600);
    world.text(&remote.joining());
    assert!(!remote.holds(COOKIE));
}

#[test]
fn the_rules_of_a_skill_that_is_a_repository_count_and_odd_names_are_mere_names() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("a").git_in("a", "init").write("a/.git/info/exclude", "*.txt");
    for name in [":(top)x.txt", "line\nbreak.txt", "-é *.txt"] {
        world.write(&format!("a/{name}"), COOKIE);
    }
    assert_eq!(world.kept_back(&remote.joining()).len(), 3);
    assert!(!remote.holds(COOKIE));
}

#[test]
fn a_tracked_file_and_one_as_private_as_its_skill_are_sent() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("a").write("a/x.log", "tracked").write("~/.gitignore", "*.log");
    world.git_in("~/", "init").git_in("a", "add -f x.log");
    world.skill("b").write("b/notes.md", "alike").chmod("b/SKILL.md", 0o600).chmod("b/notes.md", 0o600);
    assert_eq!(world.kept_back(&remote.joining()), NOTHING);
    assert!(remote.holds("tracked") && remote.holds("alike"));
}

#[test]
fn an_ignored_skill_stays_here_whole_even_from_the_archive() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("zanzibar").skill("b").git_in("~/", "init").write("~/.gitignore", "/skills/zanzibar/");
    assert_eq!(world.kept_back(&remote.joining()), ["zanzibar ignored"]);
    world.text("archive zanzibar");
    assert_eq!(world.kept_back("sync"), [".archive/zanzibar ignored"]);
    assert!(remote.holds("About b.") && !remote.holds("zanzibar"));
    assert!(!world.text("status").contains("ahead"));
}

#[test]
fn archiving_travels_from_an_archive_that_git_ignores() {
    let (_remote, first, second) = pair();
    first.git_in("", "init").write(".gitignore", ".archive/").text("archive a");
    assert_eq!(first.sync(), ["out a archived"]);
    assert_eq!(second.sync(), ["in a archived"]);
}

#[test]
fn nothing_is_sent_if_git_cannot_say_what_it_ignores() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("a").git_in("~/", "init").write("~/.git/config", "[broken");
    world.script("~/bin/git", "#!/bin/sh\nPATH=${PATH#*:}\ncd /\nexec git \"$@\"\n");
    says(world.fails(&remote.joining()), &["cannot tell which files git ignores"]);
    assert!(!remote.holds("About a."));
}

#[test]
fn the_remote_neither_overwrites_nor_deletes_it_and_the_other_machine_keeps_its_own() {
    let (remote, first, second) = pair();
    first.write("a/login.txt", COOKIE).chmod("a/login.txt", 0o600).note(1, "one").sync();
    second.write("a/login.txt", "theirs").note(7, "seven").sync();
    first.note(3, "three");
    assert_eq!(first.sync(), ["in a edited", "out a edited"]);
    second.sync();
    assert_eq!([first.read("a/login.txt"), second.read("a/login.txt")], [COOKIE, "theirs"]);
    assert_eq!(first.read("a/notes.md"), second.read("a/notes.md"));
    let tip = remote.tip();
    assert_eq!([first.sync(), second.sync()], [NOTHING; 2]);
    assert_eq!(remote.tip(), tip);

    fs::remove_file(second.path("a/login.txt")).unwrap();
    second.sync();
    first.sync();
    assert_eq!(first.read("a/login.txt"), COOKIE);
    second.remove("a").sync();
    first.sync();
    assert_eq!(first.read(".archive/a/login.txt"), COOKIE);
    assert_eq!([first.sync(), second.sync()], [NOTHING; 2]);
    assert!(!remote.holds(COOKIE));
}

#[test]
fn accepting_a_conflict_leaves_it_alone() {
    let (remote, first, second) = pair();
    second.write("a/login.txt", "theirs").note(1, "uno").sync();
    first.write("a/login.txt", COOKIE).chmod("a/login.txt", 0o600).note(1, "one").json_exiting(1, "sync");
    first.text(&format!("accept {}", first.proposal()));
    first.sync();
    says(first.read("a/notes.md"), &["uno"]);
    assert_eq!(first.read("a/login.txt"), COOKIE);
    assert!(!remote.holds(COOKIE));
}

#[test]
fn a_folder_of_private_files_does_not_give_way_to_a_file() {
    let (_remote, first, second) = pair();
    first.write("a/data/login.txt", COOKIE).chmod("a/data", 0o700).sync();
    second.write("a/data", "a file").sync();
    says(first.fails("sync"), &["a was refused", "kept back here"]);
    assert_eq!(first.read("a/data/login.txt"), COOKIE);
}

#[test]
fn a_file_that_was_pushed_before_stays_on_the_remote_as_it_was_until_it_is_shared_again() {
    let (remote, first, second) = pair();
    first.chmod("a/notes.md", 0o600).note(1, COOKIE);
    says(first.text("sync"), &["0 out", "a/notes.md", "the remote's copy stays there"]);
    assert_eq!(second.sync(), NOTHING);
    assert!(second.has("a/notes.md") && !remote.holds(COOKIE));
    assert_eq!(first.chmod("a/notes.md", 0o644).sync(), ["out a edited"]);
    assert!(remote.holds(COOKIE));
}

#[test]
fn deleting_or_sharing_it_does_not_replace_the_file_of_another_machine() {
    for is_deleted in [true, false] {
        let (_remote, first, second) = pair();
        second.write("a/login.txt", "theirs").sync();
        first.write("a/login.txt", COOKIE).chmod("a/login.txt", 0o600).sync();
        first.sync();
        if is_deleted {
            fs::remove_file(first.path("a/login.txt")).unwrap();
            first.sync();
            assert_eq!(first.read("a/login.txt"), "theirs");
        } else {
            says(first.chmod("a/login.txt", 0o644).json_exiting(1, "sync"), &["same lines of login.txt"]);
        }
        second.sync();
        assert_eq!(second.read("a/login.txt"), "theirs");
    }
}

fn team_repository() -> Remote {
    let remote = Remote::new();
    remote.world.write("README.md", "Ours.");
    for line in
        ["symbolic-ref HEAD refs/heads/main", "--work-tree work add -A", "--work-tree work commit -m Start"]
    {
        remote.git(line);
    }
    remote
}

#[test]
fn a_first_push_among_other_work_says_what_would_be_sent_and_needs_force() {
    let (remote, world) = (team_repository(), World::generic());
    let reply = Reply::of(&mut world.skill("mine").command(&remote.joining())).expect(2);
    says(reply.stdout, &["mine", "holds other work (main)", "1 skill"]);
    says(reply.stderr, &["nothing was sent", "--force"]);
    assert_eq!(moves(&world.json_exiting(2, &remote.joining())), ["out mine created"]);
    says(world.text(&format!("{} --dry-run", remote.joining())), &["holds other work"]);
    says(world.fails("sync"), &["no remote yet"]);
    assert!(!remote.holds("About mine."));

    world.text(&format!("{} --force", remote.joining()));
    assert_eq!(world.skill("more").sync(), ["out more created"]);
    says(World::generic().skill("yours").fails(&remote.joining()), &["nothing was sent"]);
    says(world.fails(&team_repository().joining()), &["nothing was sent"]);
}

#[test]
fn at_a_terminal_it_asks() {
    let (remote, world) = (team_repository(), World::generic());
    for (answer, status, is_sent) in [("\n", 2, false), ("y\n", 0, true)] {
        let mut terminal = Terminal::start(&world.skill("mine").command(&remote.joining()));
        assert_eq!(terminal.shows(&["mine", "[y/N]"]).press(answer).finish(), Some(status));
        assert_eq!(remote.holds("About mine."), is_sent);
    }
}

#[test]
fn a_password_or_token_in_the_url_is_used_and_not_stored() {
    for (login, stored) in [("ann:hunter2".to_owned(), "ann@"), (token(1), "")] {
        let (remote, world) = (Remote::new(), World::generic());
        let url = format!("https://{login}@127.0.0.1/skills.git");
        world.write("~/.gitconfig", format!("[url \"{}\"]\ninsteadOf = {url}\n", remote.dir.display()));
        says(world.skill("a").text(&format!("sync --remote {url}")), &["1 out", "not remembered"]);
        assert!(!world.keeps(&login) && world.keeps(&format!("https://{stored}127.0.0.1/skills.git")));
    }
}

#[test]
fn a_skill_that_was_deleted_before_it_was_shared_is_not_sent_unless_it_is_restored() {
    let (remote, world) = (Remote::new(), World::generic());
    world.skill("kept").skill("client").write("client/notes.md", COOKIE).run("");
    world.remove("client").text(&remote.joining());
    assert!(remote.holds("About kept.") && !remote.holds(COOKIE) && !remote.holds("client"));
    world.text("restore client");
    world.sync();
    assert!(remote.holds(COOKIE));
}
