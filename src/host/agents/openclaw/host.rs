//! How OpenClaw finds and lists skills, and what of its own names them.

use std::path::{Path, PathBuf};

use super::config::{DATABASE, config, config_file, roots, state_above, usual_state, workspaces};
use super::usage;
use crate::config::Dirs;
use crate::host::agent::{Agent, Host};
use crate::host::agents::{claude, generic};
use crate::host::installer;
use crate::host::kind::HostKind;
use crate::host::listing::{Budget, Flaw, Listing, Switch};
use crate::host::logs::Log;
use crate::host::references::Collector;
use crate::host::settings::read_json;
use crate::host::view::View;
use crate::library::Layout;
use crate::model::Owner;
use crate::skill::leaves;

const KIND: HostKind = HostKind("openclaw");

pub const AGENT: Agent = Agent {
    roots,
    recognises: |root| state_above(root).is_some() || root.with_file_name(".clawhub").is_dir(),
    variables: &["OPENCLAW_STATE_DIR", "OPENCLAW_HOME", "OPENCLAW_CONFIG_PATH"],
    title: "OpenClaw",
    has_sandbox: true,
    shared_folders: &[".agents"],
    home_variable: Some("OPENCLAW_STATE_DIR"),
    prefix_in_others: Some(PLUGIN_PREFIX),
    add_mcp_server: Some("openclaw mcp set curator"),
    ..Agent::new(KIND, |root, dirs| Box::new(OpenClaw::new(root, dirs)))
};

const TOO_LARGE: Flaw = Flaw::LargerThan(256_000);
const FLAWS_IN_MANAGED_FOLDER: &[Flaw] = &[Flaw::NoDescription, Flaw::LinkedFile, TOO_LARGE];
const FLAWS_IN_WORKSPACE: &[Flaw] = &[Flaw::LinkedFolder, Flaw::NoDescription, Flaw::LinkedFile, TOO_LARGE];

/// What is in a workspace, and goes into every prompt.
const INSTRUCTIONS: [&str; 9] = [
    "AGENTS.md",
    "SOUL.md",
    "USER.md",
    "IDENTITY.md",
    "BOOTSTRAP.md",
    "TOOLS.md",
    "HEARTBEAT.md",
    "BOOT.md",
    "hooks",
];
/// It hands its skills to Claude Code as a plugin of this name.
const PLUGIN_PREFIX: &str = "openclaw-skills:";

struct OpenClaw {
    root: PathBuf,
    state: PathBuf,
    dirs: Dirs,
}

impl OpenClaw {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let state = state_above(root).map_or_else(|| usual_state(dirs), Path::to_owned);
        Self { root: root.to_owned(), state, dirs: dirs.clone() }
    }
}

impl Host for OpenClaw {
    fn home(&self) -> &Path {
        &self.state
    }

    fn layout(&self) -> Layout {
        let install_marks = &[".clawhub/origin.json", ".clawdhub/origin.json"];
        Layout { skips_in_skill: |_| true, deepest: 6, install_marks, ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        let skills = &config(&self.state, &self.dirs)["skills"];
        let limit = |key: &str, usual| skills["limits"][key].as_u64().map_or(usual, |limit| limit as usize);
        let disabled = skills["entries"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, entry)| entry["enabled"] == false);
        let characters = limit("maxSkillsPromptChars", 18_000);
        let most = limit("maxSkillsInPrompt", 150);
        Listing {
            title: AGENT.title,
            budget: Some(Budget { characters, skills: most, cuts_least_used: false }),
            refuses: if self.root == self.state.join("skills") {
                FLAWS_IN_MANAGED_FOLDER
            } else {
                FLAWS_IN_WORKSPACE
            },
            switch: Some(Switch::Frontmatter),
            hidden: disabled.map(|(name, _)| name.clone()).collect(),
            ..Listing::default()
        }
    }

    fn view(&self) -> View {
        let file = claude::state_file(&claude::usual_home(&self.dirs));
        let mut view = View { source: Some("claude/openclaw"), ..View::default() };
        let counted = claude::counters(&file).unwrap_or_default();
        view.records.extend(
            counted
                .into_iter()
                .filter_map(|(name, record)| Some((name.strip_prefix(PLUGIN_PREFIX)?.to_owned(), record))),
        );
        view.counter = (!view.records.is_empty()).then_some(file);
        for folder in [".clawhub", ".clawdhub"] {
            let lock = view.or_damaged(read_json(&self.root.with_file_name(folder).join("lock.json")));
            let installed = lock["skills"].as_object().into_iter().flatten();
            view.owners.extend(installed.map(|(name, _)| (name.clone(), Owner::Hub)));
        }
        view
    }

    fn extra_folders(&self) -> Vec<PathBuf> {
        let extra = leaves(&config(&self.state, &self.dirs)["skills"]["load"]["extraDirs"]);
        let extra = extra.iter().map(|folder| self.state.join(self.dirs.expand_home(folder.as_ref())));
        let in_workspaces = workspaces(&self.state, &self.dirs)
            .into_iter()
            .map(|(_, workspace)| workspace.join(installer::SHARED));
        extra.chain(in_workspaces).collect()
    }

    fn references(&self, collector: &mut Collector) {
        let workspaces = workspaces(&self.state, &self.dirs);
        collector.bases.extend(workspaces.iter().map(|(_, folder)| folder.clone()));
        let files = [
            config_file(&self.state, &self.dirs),
            self.state.join("cron/jobs.json"),
            self.state.join("hooks"),
        ];
        let instructions =
            workspaces.iter().flat_map(|(_, folder)| INSTRUCTIONS.map(|file| folder.join(file)));
        files.into_iter().chain(instructions).for_each(|file| collector.path(&file));
        collector.table(
            &self.state.join(DATABASE),
            "cron_jobs",
            "SELECT 'cron job ' || job_id, job_json FROM cron_jobs",
        );
    }

    fn mcp_servers(&self) -> Option<(PathBuf, &'static [&'static str])> {
        Some((config_file(&self.state, &self.dirs), &["mcp", "servers"]))
    }

    fn logs(&self) -> Vec<Log> {
        usage::logs(&self.state)
    }
}
