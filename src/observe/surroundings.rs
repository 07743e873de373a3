//! What is read once for all the libraries: the agents, their logs, and the files that may name a skill.

use std::path::PathBuf;

use super::libraries::Library;
use super::logs::{LogNews, LogSummary, read_logs};
use crate::context::Context;
use crate::files::real;
use crate::host::{self, HomeSearch, HostKind, InstalledAgent, References, UnreadAgent};
use crate::store::Journal;

pub struct Surroundings {
    pub(super) agents: Vec<AgentFacts>,
    pub(super) unread: Vec<UnreadAgent>,
    pub(super) timers: References,
    /// A transaction takes this out, and saves it.
    pub news: Vec<LogNews>,
}

pub struct AgentFacts {
    pub agent: InstalledAgent,
    /// Every folder of skills that it loads, in any project.
    pub folders: Vec<PathBuf>,
    pub references: References,
    pub logs: LogSummary,
}

impl Surroundings {
    pub fn read(context: &Context, libraries: &[Library]) -> Self {
        let mut surroundings = Self::without_logs(context, libraries);
        let journal = Journal::open(&Journal::file(&context.data_dir()));
        for facts in &mut surroundings.agents {
            let days = std::mem::take(&mut facts.logs.days);
            facts.logs = read_logs(context, &journal, &facts.agent, days, &mut surroundings.news);
        }
        surroundings
    }

    pub(super) fn without_logs(context: &Context, libraries: &[Library]) -> Self {
        let dirs = &context.dirs;
        // A journal that cannot be read is damage, which each library reports.
        let journal = Journal::open(&Journal::file(&context.data_dir())).ok().flatten();
        let work = journal.and_then(|journal| journal.work().ok()).unwrap_or_default();
        let mut agents = InstalledAgent::all(dirs);
        let search = HomeSearch::of(dirs);
        search.add_agents(&mut agents, work.keys(), dirs);
        for library in libraries {
            let own = InstalledAgent::at(library.host, &library.root, dirs);
            if !agents.iter().any(|agent| is_same(agent, &own)) {
                agents.push(own);
            }
        }
        let facts = |agent: InstalledAgent| {
            let mut projects = agent.projects(dirs);
            let mut folders = agent.folders(dirs);
            // An agent need not have been started in a project yet to be a reader of it.
            for project in libraries.iter().filter_map(|library| library.project(dirs)) {
                let in_project = agent.project_folders(project);
                if !in_project.is_empty() {
                    projects.push(project.to_owned());
                    folders.extend(in_project);
                }
            }
            let days = work.get(&(agent.kind, real(agent.host.home()))).cloned().unwrap_or_default();
            AgentFacts {
                references: agent.references(&projects, dirs),
                agent,
                folders,
                logs: LogSummary { days, ..LogSummary::default() },
            }
        };
        Self {
            unread: search.unread_agents(&agents, dirs),
            agents: agents.into_iter().map(facts).collect(),
            timers: host::in_timers(dirs),
            news: Vec::new(),
        }
    }

    pub(super) fn installed(&self) -> impl Iterator<Item = &AgentFacts> {
        self.agents.iter().filter(|facts| facts.agent.host.is_installed())
    }

    /// The agent that a library belongs to.
    pub(super) fn own_agent(&self, own: &InstalledAgent) -> Option<&InstalledAgent> {
        self.agents.iter().map(|facts| &facts.agent).find(|agent| is_same(agent, own))
    }
}

/// Plain folders have no home to tell them apart by.
fn is_same(agent: &InstalledAgent, other: &InstalledAgent) -> bool {
    agent.is_same(other) && (agent.kind != HostKind::GENERIC || agent.roots == other.roots)
}
