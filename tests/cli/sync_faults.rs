//! Remotes that are away, hostile or forgetful, lost races and kills cost no skill.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use crate::remote::{Remote, pair};
use crate::world::{NOTHING, Reply, World, says};

/// Adds a skill to a checkout of the shared branch, and returns the folder of its files.
fn plant(work: &World, name: &str, path: &str) -> String {
    let (place, time) = (format!("skills/0/0/{name}-00000000"), "'2026-01-01T00:00:00Z'");
    let record = format!("name = '{name}'\npath = '{path}'\nstate = 'active'\norigin = 'found'\n");
    work.write(&format!("{place}/record.toml"), format!("{record}since = {time}\nmodified_at = {time}\n"));
    work.skill_with(&format!("{place}/files"), name, "");
    format!("{place}/files")
}

/// Puts a `git` on the world's PATH that runs `script` before the real one.
fn before_git(world: &World, script: &str) {
    world.script("~/bin/git", &format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{script}\nexec git \"$@\"\n"));
}

/// Serves the remote on loopback with `git daemon`, which is killed once it has sent `limit` bytes.
fn serve(remote: &Remote, limit: &Arc<AtomicU64>) -> String {
    let (listener, limit) = (TcpListener::bind("127.0.0.1:0").unwrap(), limit.clone());
    let url = format!("git://{}{}", listener.local_addr().unwrap(), remote.dir.display());
    let mut daemon = remote.world.program("git");
    daemon.args(["daemon", "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none"]);
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            relay(&mut daemon, client, &limit);
        }
    });
    url
}

fn relay(daemon: &mut Command, mut client: TcpStream, limit: &AtomicU64) {
    daemon.stdin(OwnedFd::from(client.try_clone().unwrap())).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut child, mut bytes) = (daemon.spawn().unwrap(), [0; 4096]);
    let mut output = child.stdout.take().unwrap();
    while let Ok(length @ 1..) = (&mut output).take(limit.load(SeqCst)).read(&mut bytes) {
        limit.fetch_sub(length as u64, SeqCst);
        drop(client.write_all(&bytes[..length]));
    }
    drop((client.shutdown(Shutdown::Both), output, child.kill(), child.wait()));
}

#[test]
fn an_unreachable_remote_changes_nothing_and_does_not_stop_a_run() {
    let (remote, first, _) = pair();
    remote.world.rename("~/remote.git", "~/away.git");
    let before = first.note(1, "one").live_files();
    says(first.fails("sync"), &["cannot fetch", "remote.git: fatal:", "nothing was changed"]);
    assert_eq!(first.live_files(), before);
    says(first.policy("[sync]\nscheduled = true").on(200).fails("run --force"), &["cannot fetch"]);
    remote.world.rename("~/away.git", "~/remote.git");
    assert_eq!(first.sync(), ["out a edited,archived", "out b archived"]);
}

#[test]
fn unattended_git_is_told_not_to_prompt_and_is_not_waited_for_long() {
    let (_remote, first, _) = pair();
    before_git(&first, "echo $GIT_TERMINAL_PROMPT $SSH_ASKPASS_REQUIRE $SSH_ASKPASS >~/told; exec sleep 600");
    says(first.policy("[sync]\ntimeout = '1s'").fails("sync"), &["no answer in 1s"]);
    assert_eq!(first.read("~/told"), "0 force false\n");
}

#[test]
fn a_refused_login_is_not_tried_again_and_its_password_is_not_shown() {
    let (world, url) = (World::generic(), "https://ann:hunter2@127.0.0.1/skills.git");
    before_git(&world, &format!("echo >>~/tries; echo 'Authentication failed for {url}' >&2; exit 128"));
    let said = world.fails(&format!("sync --remote {url}"));
    assert!(said.contains("https://127.0.0.1/skills.git") && !said.contains("hunter2"), "{said}");
    assert_eq!(world.read("~/tries"), "\n");
}

#[test]
fn a_lost_push_race_is_merged_and_tried_again() {
    let (remote, first, second) = pair();
    let start = remote.tip();
    first.note(1, "one").sync();
    let winner = remote.tip();
    remote.git(&format!("update-ref refs/heads/curator {start}"));
    let win = format!("git --git-dir '{}' update-ref refs/heads/curator {winner}", remote.dir.display());
    before_git(&second, &format!("case \"$*\" in *' push '*) mkdir ~/raced && {win};; esac"));
    assert_eq!(second.note(7, "two").sync(), ["in a edited", "out a edited"]);
    remote.git(&format!("merge-base --is-ancestor {winner} curator"));
    says(second.read("a/notes.md"), &["one", "two"]);
}

#[test]
fn a_push_that_keeps_failing_is_given_up_and_leaves_the_library_behind() {
    let (remote, first, second) = pair();
    first.note(1, "one").sync();
    remote.world.script("~/remote.git/hooks/pre-receive", "#!/bin/sh\necho >>tries; exit 1\n");
    let before = second.skill("c").live_files();
    says(second.fails("sync"), &["cannot push"]);
    assert_eq!(second.live_files(), before);
    assert_eq!(remote.world.read("~/remote.git/tries").len(), 5);
    says(second.text("status"), &["ahead: c", "behind: a"]);
}

#[test]
fn a_daemon_that_stops_in_mid_sync_changes_nothing() {
    let (remote, first, second) = pair();
    let (limit, mut random) = (Arc::new(AtomicU64::new(u64::MAX)), fastrand::Rng::with_seed(1));
    second.text(&format!("sync --remote {}", serve(&remote, &limit)));
    first.write("a/noise", Vec::from_iter((0..200_000).map(|_| random.u8(..)))).sync();
    let before = second.note(7, "two").live_files();

    limit.store(100_000, SeqCst);
    says(second.fails("sync"), &["cannot fetch"]);
    assert_eq!(second.live_files(), before);

    // This time it takes the push, and dies before it can say so.
    remote.world.script(
        "~/remote.git/hooks/reference-transaction",
        "#!/bin/sh\n[ $1 != committed ] || { rm $0; kill -9 $PPID; }\n",
    );
    limit.store(u64::MAX, SeqCst);
    assert_eq!(second.sync(), ["in a edited"]);
    assert_eq!(first.sync(), ["in a edited"]);
    assert_eq!(first.life("a").iter().filter(|action| *action == "edit").count(), 2, "none is sent twice");
    assert_eq!(first.live_files(), second.live_files());
    second.git("fsck --strict");
}

#[test]
fn a_kill_just_after_one_push_and_just_before_the_next_makes_no_conflict() {
    let (_remote, first, second) = pair();
    for (text, push) in [("one", "git \"$@\";"), ("two", "")] {
        before_git(&second, &format!("case \"$*\" in *' push '*) {push} kill -9 $PPID; exit;; esac"));
        Reply::of(&mut second.note(1, text).command("sync")).expect(-1);
    }
    assert_eq!(second.remove("~/bin").sync(), ["out a edited"]);
    first.sync();
    says(first.read("a/notes.md"), &["two"]);
}

#[test]
fn paths_and_links_that_lead_outside_are_refused_and_the_rest_arrives() {
    let (remote, ..) = pair();
    let victim = World::claude();
    let outside = victim.path("~/outside").display().to_string();
    let paths = ["../up", &outside, "x/../../up", ".hub", ".archive/x", "", "door/in", "synced"];
    let links = [outside.as_str(), "../../settings.json", "../.usage.json", "..", "../door/x", "x/../../.."];
    remote.commit(|work| {
        paths.iter().enumerate().for_each(|(at, path)| drop(plant(work, &format!("path{at}"), path)));
        for (name, target) in (0..).map(|at| format!("link{at}")).zip(links) {
            work.link(&format!("{}/out", plant(work, &name, &name)), target);
        }
        work.write(&format!("{}/.env", plant(work, "env", "env")), "KEY=theirs");
        work.write(&plant(work, "torn", "torn").replace("files", "record.toml"), "name =");
        work.link(&format!("{}/notes", plant(work, "good", "good")), "../a/notes.md");
    });
    victim.write("~/outside/x", "mine").link("door", &outside);
    let reply = Reply::of(&mut victim.command(&remote.joining())).expect(2);
    assert_eq!(reply.stderr.matches("was refused").count(), paths.len() + links.len() + 2, "{reply:?}");
    assert_eq!(victim.listing(), ["a active", "b active", "good active"]);
    assert_eq!([victim.snapshot("~/outside").len(), victim.snapshot("~/.claude").len()], [1, 6]);
    says(victim.text("status"), &["behind: "]);
}

#[test]
fn a_skill_cannot_be_written_through_a_link_that_arrives_with_it() {
    let (remote, first, _) = pair();
    let before = first.snapshot("a");
    remote.commit(|work| {
        work.link(&format!("{}/door", plant(work, "one", "one")), "../a");
        plant(work, "two", "one/door/inner");
    });
    says(first.fails("sync"), &["two was refused"]);
    assert_eq!(first.snapshot("a"), before);
}

#[test]
fn a_refusal_ends_when_the_sender_mends_or_deletes_the_skill() {
    let (_remote, first, second) = pair();
    first.link("a/out", "../../x").skill("c").link("c/out", "../../x").sync();
    says(second.fails("sync"), &["a was refused: out is a link", "c was refused"]);
    std::fs::remove_file(first.path("a/out")).unwrap();
    first.remove("c").script("a/go.sh", "true").sync();
    says(second.text("sync"), &["Executable, new or changed: a/go.sh"]);
    assert_eq!(second.live_files(), first.live_files());
}

#[test]
fn a_branch_of_another_format_is_refused() {
    let (remote, first, _) = pair();
    remote.commit(|work| _ = work.write("format", "2\n"));
    says(first.fails("sync"), &["the remote"]);
}

#[test]
fn a_remote_that_lost_its_history_is_filled_again() {
    let (remote, first, second) = pair();
    first.note(1, "one").sync();
    second.sync();
    first.note(1, "newer").sync();
    remote.wipe();
    says(second.text("sync"), &["0 in, 2 out", "resynced"]);
    assert_eq!(first.sync(), ["out a edited"]);
    assert_eq!(second.sync(), ["in a edited"]);
}

#[test]
fn a_remote_restored_from_a_backup_takes_nothing_back() {
    let (remote, first, second) = pair();
    let backup = remote.tip();
    first.note(1, "one").skill("c").sync();
    second.sync();
    remote.git(&format!("update-ref refs/heads/curator {backup}"));
    assert_eq!(second.sync(), ["out a edited", "out c created"]);
    assert_eq!(first.sync(), NOTHING);
}

#[test]
fn a_library_that_is_suddenly_empty_wipes_no_other() {
    let (_remote, first, second) = pair();
    let said = second.remove("a").remove("b").fails("sync");
    says(&said, &["2 skills vanished", "sync --force"]);
    // Skills that come afterwards make it no more of a decision.
    assert_eq!(first.skill("c").skill("d").skill("e").sync().len(), 3);
    second.fails("sync");
    second.fails("sync");
    assert_eq!(first.sync(), NOTHING);
    let operation = said.split("undo ").nth(1).unwrap().split(['`', ' ']).next().unwrap();
    second.text(&format!("undo {operation}"));
    assert_eq!(second.sync(), NOTHING);
    assert_eq!(second.live_files(), first.live_files());
}

#[test]
fn an_empty_library_and_an_empty_remote_together_wipe_no_other() {
    let (remote, first, second) = pair();
    remote.wipe();
    second.remove("a").remove("b").sync();
    first.sync();
    assert_eq!(first.listing(), ["a active", "b active"]);
}

#[test]
fn force_sends_a_mass_deletion_and_the_others_can_still_restore() {
    let (_remote, first, second) = pair();
    second.remove("a").remove("b").text("sync --force");
    assert_eq!(first.sync(), ["in a deleted", "in b deleted"]);
    first.text("restore a");
    assert!(first.has("a/notes.md"));
}
