//! An agent that loads some or all of a library's skills.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::skill::Skill;
use crate::config::Dirs;
use crate::error::Error;
use crate::host::{self, InstalledAgent, View};
use crate::library::{Layout, folder_name};
use crate::model::Key;
use crate::time::Time;

pub struct Reader {
    pub agent: InstalledAgent,
    /// The folder of its own by which it reaches the library.
    pub through: PathBuf,
    /// Every folder of skills that it loads, in any project.
    pub folders: Vec<PathBuf>,
    pub coverage: Coverage,
    /// The one project in which it does. `None` if it does everywhere.
    pub(super) project: Option<PathBuf>,
    pub(super) share: Share,
    pub(super) view: View,
    pub(super) layout: Layout,
}

/// Which of the library's skills a reader loads.
pub enum Share {
    /// The library is its own: all of them, and those of its external folders.
    Own,
    Whole,
    /// Those that a link joins to one of its folders, each with its path there.
    Linked(HashMap<Key, String>),
}

/// How much of a reader's use can be seen.
#[derive(Default)]
pub struct Coverage {
    /// Such as "its transcripts".
    pub sources: Vec<&'static str>,
    /// When the oldest of its readable transcripts last changed.
    pub oldest_log: Option<Time>,
    pub newest_log: Option<Time>,
    /// It has deleted records from before this time that the curator had not read.
    pub lost_until: Option<Time>,
    /// Why its use cannot be read, although it is active.
    pub problem: Option<Error>,
    /// Whether that is a file that is damaged, and not just missing.
    pub is_damaged: bool,
    /// Whether the policy says to archive even so.
    pub is_waived: bool,
}

impl Reader {
    pub(super) fn new(
        (agent, folders): (InstalledAgent, Vec<PathBuf>),
        through: &Path,
        share: Share,
        dirs: &Dirs,
    ) -> Self {
        let is_own_folder = matches!(share, Share::Own) || agent.roots.iter().any(|root| root == through);
        let opened = is_own_folder.then(|| host::open(agent.kind, through, dirs));
        let host = opened.as_deref().unwrap_or(&*agent.host);
        let (mut view, layout) = (host.view(), host.layout());
        // What it has installed is in its own folder.
        if !is_own_folder || matches!(share, Share::Linked(_)) {
            view.owners.clear();
        }
        let project =
            through.ancestors().nth(2).filter(|_| !agent.user_folders(dirs).iter().any(|it| it == through));
        let project =
            project.filter(|it| agent.project_folders(it).iter().any(|it| it == through)).map(Path::to_owned);
        Self {
            agent,
            folders,
            through: through.to_owned(),
            coverage: Coverage::default(),
            project,
            share,
            view,
            layout,
        }
    }

    /// Such as "Claude Code", or "Hermes (hermes-work)" for one of several profiles.
    pub fn title(&self) -> String {
        let (title, name) = (self.agent.kind.agent().title, &self.agent.name);
        if *name == self.agent.kind.to_string() { title.to_owned() } else { format!("{title} ({name})") }
    }

    /// The one project in which it loads the library. `None` if it does everywhere.
    pub fn project(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    /// Whether it loads every skill of the library, and not just some through links.
    pub fn reads_all(&self) -> bool {
        !matches!(self.share, Share::Linked(_))
    }

    /// Whether it loads the skill, or would if the skill were live.
    pub fn loads(&self, skill: &Skill) -> bool {
        match &self.share {
            _ if let Some(plugin) = &skill.plugin => plugin.host == self.agent.kind,
            Share::Own => true,
            Share::Whole => {
                !skill.is_external() && skill.record.path.split('/').count() <= self.layout.deepest
            }
            Share::Linked(paths) => paths.contains_key(&skill.key),
        }
    }

    /// The name, folder and path by which it knows a skill.
    pub(super) fn aliases<'s>(&'s self, skill: &'s Skill) -> [&'s str; 3] {
        match &self.share {
            Share::Linked(paths) if let Some(path) = paths.get(&skill.key) => {
                [skill.name(), folder_name(path), path]
            }
            _ => skill.aliases(),
        }
    }

    /// The line of the policy that lets a run archive what this agent may be using.
    pub fn waiver(&self) -> String {
        format!(
            "to archive anyway, put `ignore_unseen_use = [\"{}\"]` under [lifecycle] in the policy",
            self.agent.kind
        )
    }
}
