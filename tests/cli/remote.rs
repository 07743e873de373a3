//! A bare repository for worlds to sync through, and plain git to look into it or tamper with it.

use std::path::PathBuf;

use serde_json::Value;

use crate::world::{Reply, Snapshot, World, rows};

pub struct Remote {
    /// Its library is a working tree for commits made by hand.
    pub world: World,
    pub dir: PathBuf,
}

impl Remote {
    pub fn new() -> Self {
        let world = World::at("work");
        let remote = Self { dir: world.path("~/remote.git"), world };
        remote.wipe();
        remote
    }

    pub fn wipe(&self) {
        drop(std::fs::remove_dir_all(&self.dir));
        Reply::of(self.world.program("git").args(["init", "--bare", "--template="]).arg(&self.dir)).expect(0);
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut git = self.world.program("git");
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@localhost", "--git-dir"]).arg(&self.dir);
        Reply::of(git.args(shlex::split(line).unwrap())).expect(0).stdout
    }

    pub fn tip(&self) -> String {
        self.git("rev-parse curator").trim().to_owned()
    }

    /// Whether any object, reachable or not, has this text.
    pub fn holds(&self, text: &str) -> bool {
        let mut git = self.world.program("git");
        git.arg("--git-dir").arg(&self.dir).args(["cat-file", "--batch-all-objects", "--batch"]);
        String::from_utf8_lossy(&git.output().unwrap().stdout).contains(text)
    }

    /// Commits whatever `change` does to a checkout of the shared branch.
    pub fn commit(&self, change: impl FnOnce(&World)) {
        let git = |line| self.git(&format!("--work-tree work {line}"));
        git("checkout -f curator");
        change(&self.world);
        git("add -Af");
        git("commit -m 'By hand'");
    }

    /// The command by which a machine joins.
    pub fn joining(&self) -> String {
        format!("sync --remote '{}'", self.dir.display())
    }

    #[track_caller]
    pub fn join(&self, world: World) -> World {
        world.text(&self.joining());
        world
    }
}

/// Two machines that share the skills `a` and `b`. `a/notes.md` has the lines 0 to 8.
pub fn pair() -> (Remote, World, World) {
    let (remote, first) = (Remote::new(), World::generic());
    first
        .skill("a")
        .skill("b")
        .write("a/notes.md", (0..9).map(|line| format!("{line}\n")).collect::<String>());
    let (first, second) = (remote.join(first), remote.join(World::generic()));
    (remote, first, second)
}

/// What came and went, as "in name change,change".
pub fn moves(synced: &Value) -> Vec<String> {
    let way = |way: &str, field: &str| {
        let rows = rows(&synced[field], &["name", "changes"]);
        Vec::from_iter(rows.iter().map(|row| format!("{way} {}", row.replace(['[', ']', '"'], ""))))
    };
    let mut moves = [way("in", "incoming"), way("out", "outgoing")].concat();
    moves.sort();
    moves
}

impl World {
    #[track_caller]
    pub fn sync(&self) -> Vec<String> {
        moves(&self.json("sync"))
    }

    /// Replaces one line of `a/notes.md`.
    pub fn note(&self, line: usize, text: &str) -> &Self {
        let old = self.read("a/notes.md");
        let lines =
            old.lines().enumerate().map(|(at, old)| format!("{}\n", if at == line { text } else { old }));
        self.write("a/notes.md", lines.collect::<String>())
    }

    /// The files of the live skills, without the host's own.
    pub fn live_files(&self) -> Snapshot {
        let mut files = self.snapshot("");
        files.retain(|path, _| !path.to_string_lossy().starts_with('.'));
        files
    }
}
