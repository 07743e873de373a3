//! Finding the agents that load a library, and adding what they know to its snapshot.

use std::collections::HashSet;

use super::cross_library::AgentFolders;
use super::libraries::Library;
use super::reader::{Reader, Share};
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::real;
use crate::host::{self, HostKind, InstalledAgent, Listing, Plugin, Router};

/// The library's own host, and then those of `agents` that load its whole folder. The rest are returned too.
pub fn whole_readers(
    context: &Context,
    library: &Library,
    mut agents: Vec<InstalledAgent>,
) -> (Vec<Reader>, Vec<AgentFolders>) {
    let (dirs, real_root) = (&context.dirs, library.real_root());
    let is_alone = agents.is_empty();
    let own = InstalledAgent::at(library.host, &library.root, dirs);
    let own = agents.iter().position(|it| it.is_same(&own)).map_or(own, |at| agents.remove(at));
    // An agent need not have been started in a project yet to be a reader of it.
    let project = library.root.ancestors().nth(2).filter(|it| !dirs.home.starts_with(it));
    let folders_of = |agent: &InstalledAgent| {
        [agent.folders(dirs), project.map(|it| agent.project_folders(it)).unwrap_or_default()].concat()
    };
    let folders = if is_alone { Vec::new() } else { folders_of(&own) };
    let (mut readers, mut others) =
        (vec![Reader::new((own, folders), &library.root, Share::Own, dirs)], Vec::new());
    for agent in agents {
        let folders = folders_of(&agent);
        match folders.iter().find(|folder| real(folder) == real_root).cloned() {
            Some(through) => readers.push(Reader::new((agent, folders), &through, Share::Whole, dirs)),
            None => others.push((agent, folders)),
        }
    }
    (readers, others)
}

impl Snapshot<'_> {
    /// The agents on this machine that load it, its own host first. `read_without_logs` knows only that one.
    pub fn readers(&self) -> impl Iterator<Item = &Reader> {
        self.readers.iter().filter(|it| it.agent.kind != HostKind::GENERIC && it.agent.host.is_installed())
    }

    /// Those that load the whole library. With none installed, its own host stands in.
    pub fn whole_readers(&self) -> Vec<&Reader> {
        let installed: Vec<_> = self.readers().filter(|reader| reader.reads_all()).collect();
        if installed.is_empty() { vec![&self.readers[0]] } else { installed }
    }

    /// A project may have settings of its own for the library's host.
    pub fn listing_of(&self, reader: &Reader) -> Listing {
        if matches!(reader.share, Share::Own) { self.host.listing() } else { reader.agent.host.listing() }
    }

    /// `None` if its host reaches the router already. Fails if it cannot be made to.
    pub fn router_to_connect(&self) -> Result<Option<Router>> {
        let refusal = |why: &dyn std::fmt::Display| {
            Error::new(format!(
                "{} would have no way to load a skill that is off its list: {why}",
                self.host.listing().title
            ))
        };
        let router =
            Router::of(self.host()).ok_or_else(|| refusal(&"the router cannot be connected to it"))?;
        let is_missing = || {
            let is_missing = !router.is_connected()?;
            router.connect(self.library.host, &self.context.program()?).map(|_| is_missing)
        };
        let is_missing = is_missing()
            .map_err(|error: Error| refusal(&error).with_hint(error.hint().unwrap_or("fix that first")))?;
        Ok(is_missing.then_some(router))
    }

    pub fn skills_of(&self, plugin: &Plugin) -> Vec<&Skill> {
        self.live().filter(|skill| skill.plugin.as_ref().is_some_and(|it| it.id == plugin.id)).collect()
    }

    /// Remembers when each enabled plugin was first seen, since its skills have no history.
    pub fn note_plugins(&self, state: &mut crate::store::LocalState) {
        let enabled: HashSet<_> = self.plugins.iter().map(|plugin| &plugin.id).collect();
        state.plugins_seen.retain(|id, _| enabled.contains(id));
        enabled
            .into_iter()
            .for_each(|id| _ = state.plugins_seen.entry(id.clone()).or_insert(self.context.now));
    }

    pub(super) fn add_installs(&mut self) {
        match host::installs(&self.library.root, &self.context.dirs) {
            Ok(installs) => self.installs = installs,
            Err(error) => self.readers[0].view.damage.push(error),
        }
    }
}
