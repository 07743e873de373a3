//! The libraries, the agents, and who loads what, as plain data.

use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::path::{Path, PathBuf};

use super::libraries::Library;
use super::reader::Reader;
use super::skill::{Listed, Skill};
use super::snapshot::Snapshot;
use crate::error::Error;
use crate::host::{Budget, HostKind};
use crate::library;
use crate::model::{Proposal, SkillId};

#[derive(Default)]
pub struct Machine {
    pub snapshots: Vec<Snapshot>,
    pub agents: Vec<Agent>,
    /// Why some of the libraries that were asked for have no snapshot.
    pub failures: Vec<Error>,
}

/// One agent with one folder of settings. So is each collection of a plain folder that no agent reads.
pub struct Agent {
    pub host: HostKind,
    pub title: String,
    pub budget: Budget,
    /// Its skills when it is started in the current folder, in the order in which they get room.
    pub here: Vec<(SkillId, Listed)>,
    pub in_other_projects: Vec<(SkillId, Listed)>,
    home: PathBuf,
}

impl Machine {
    pub fn new(snapshots: Vec<Snapshot>) -> Self {
        let mut machine = Self { snapshots, ..Self::default() };
        machine.list_skills();
        machine
    }

    pub fn libraries(&self) -> Vec<Library> {
        self.snapshots.iter().map(|snapshot| snapshot.library.clone()).collect()
    }

    pub fn live(&self) -> impl Iterator<Item = &Skill> {
        self.snapshots.iter().flat_map(Snapshot::live)
    }

    pub fn snapshot_of(&self, skill: &Skill) -> &Snapshot {
        &self.snapshots[skill.id.library]
    }

    pub fn snapshot_at(&self, root: &Path) -> Option<&Snapshot> {
        self.snapshots.iter().find(|snapshot| snapshot.library.root == root)
    }

    pub fn subjects(&self, proposal: &Proposal) -> Vec<&Skill> {
        let subjects = proposal.subjects.iter();
        subjects.filter_map(|subject| self.snapshots[subject.library].skill(&subject.key)).collect()
    }

    /// A skill's folder as a person would type it, or the plugin that it is in.
    pub fn label(&self, skill: &Skill) -> String {
        let snapshot = self.snapshot_of(skill);
        match &skill.plugin {
            Some(plugin) => format!("{} of the plugin {}", skill.name(), plugin.id),
            None => snapshot.dirs.with_tilde(&snapshot.library.root.join(skill.path())),
        }
    }

    /// The skill, and those that move with it.
    pub fn with_nested<'m>(&'m self, skill: &'m Skill) -> Vec<&'m Skill> {
        let pooled = skill.pool.iter().filter_map(|key| self.snapshot_of(skill).skill(key));
        let nested = pooled.filter(|other| library::below(other.path(), skill.path()).is_some());
        [skill].into_iter().chain(nested).collect()
    }

    pub fn reader(&self, skill: &Skill, listed: Listed) -> &Reader {
        &self.snapshot_of(skill).readers[listed.reader]
    }

    /// An agent that has both skills in one prompt.
    pub fn agent_with_both(&self, a: &Skill, b: &Skill) -> Option<&str> {
        let meets = |listed: &&Listed| self.covers(b, (a, **listed));
        let listed = a.listed.iter().find(meets);
        let listed = listed.or_else(|| b.listed.iter().find(|listed| self.covers(a, (b, **listed))))?;
        Some(&self.agents[listed.agent].title)
    }

    /// An agent that has `copy`, and would be left without the skill somewhere if only `kept` stayed.
    pub fn agent_that_needs(&self, copy: &Skill, kept: &[&Skill]) -> Option<&str> {
        let is_served = |listed: &&Listed| kept.iter().any(|kept| self.covers(kept, (copy, **listed)));
        let listed = copy.listed.iter().find(|listed| !is_served(listed))?;
        Some(&self.agents[listed.agent].title)
    }

    /// Whether that agent has `skill` wherever it has the other.
    fn covers(&self, skill: &Skill, (other, of_other): (&Skill, Listed)) -> bool {
        let project = self.reader(other, of_other).project.as_deref();
        let is_wider = |own: &Path| project.is_some_and(|project| project.starts_with(own));
        let mut same_agent = skill.listed.iter().filter(|own| own.agent == of_other.agent);
        same_agent.any(|own| self.reader(skill, *own).project.as_deref().is_none_or(is_wider))
    }

    /// Works out who lists what. Comes again after skills have moved.
    pub(super) fn list_skills(&mut self) {
        for (number, snapshot) in self.snapshots.iter_mut().enumerate() {
            snapshot.number = number;
            snapshot.sort_skills();
            for proposal in &mut snapshot.proposals.proposals {
                proposal.library = number;
                proposal.subjects.iter_mut().for_each(|subject| subject.library = number);
            }
            for skill in &mut snapshot.skills {
                skill.listed.clear();
                skill.cut_by = None;
            }
        }
        self.agents = agents_of(&self.snapshots);
        for number in 0..self.agents.len() {
            let mut here = std::mem::take(&mut self.agents[number].here);
            let budget = self.agents[number].budget;
            here.sort_by_key(|(id, _)| budget.rank(self[*id].name(), self[*id].activity.uses));
            let length = |(id, listed): &(SkillId, Listed)| {
                self.reader(&self[*id], *listed).entry(&self[*id]).map_or(0, |entry| entry.chars().count())
            };
            let is_limited = budget.characters < usize::MAX || budget.skills < usize::MAX;
            let room = if is_limited { budget.room_for(here.iter().map(length)) } else { here.len() };
            for (rank, (id, listed)) in here.iter().chain(&self.agents[number].in_other_projects).enumerate()
            {
                let snapshot = &mut self.snapshots[id.library];
                let skill = &mut snapshot.skills[id.position];
                let reader = &snapshot.readers[listed.reader];
                skill.listed.push(*listed);
                if reader.is_installed && ((room..here.len()).contains(&rank) || !reader.describes(skill)) {
                    skill.cut_by.get_or_insert(reader.listing.title);
                }
            }
            self.agents[number].here = here;
        }
    }
}

impl Index<SkillId> for Machine {
    type Output = Skill;

    fn index(&self, id: SkillId) -> &Skill {
        &self.snapshots[id.library].skills[id.position]
    }
}

fn agents_of(snapshots: &[Snapshot]) -> Vec<Agent> {
    let mut agents: Vec<Agent> = Vec::new();
    // Most agents list a folder once, by however many paths they reach it.
    let mut folders = HashSet::new();
    for snapshot in snapshots {
        let is_read = snapshot.installed_readers().any(Reader::reads_all);
        for (position, reader) in snapshot.readers.iter().enumerate() {
            let counts = if is_read { reader.is_installed && reader.reads_all() } else { position == 0 };
            if !counts {
                continue;
            }
            let mut places = HashMap::new();
            if snapshot.live().all(|skill| skill.collection.is_empty()) {
                // An agent with no skills is an agent too.
                places.insert("", place_of(&mut agents, snapshot, reader, ""));
            }
            let project = reader.project.as_deref();
            for skill in snapshot.live().filter(|skill| reader.loads(skill)) {
                let place = || place_of(&mut agents, snapshot, reader, &skill.collection);
                let agent = *places.entry(&skill.collection).or_insert_with(place);
                let is_first = !folders.contains(&(agent, None, &skill.real_dir))
                    && folders.insert((agent, project, &skill.real_dir));
                let is_shown = reader.lists(skill) || skill.record.on_demand;
                if is_shown && (is_first || reader.listing.repeats_links) {
                    let Agent { here, in_other_projects, .. } = &mut agents[agent];
                    let list = if reader.is_here { here } else { in_other_projects };
                    list.push((skill.id, Listed { agent, reader: position }));
                }
            }
        }
    }
    agents
}

fn place_of(agents: &mut Vec<Agent>, snapshot: &Snapshot, reader: &Reader, collection: &str) -> usize {
    let is_plain_folder = reader.kind == HostKind::GENERIC;
    let home = if is_plain_folder { &snapshot.library.root.join(collection) } else { &reader.home };
    let label = if collection.is_empty() { &snapshot.library.name } else { collection };
    agents.iter().position(|agent| agent.host == reader.kind && agent.home == *home).unwrap_or_else(|| {
        agents.push(Agent {
            host: reader.kind,
            title: if is_plain_folder { label.to_owned() } else { reader.title() },
            budget: reader.listing.budget.unwrap_or(Budget::UNLIMITED),
            here: Vec::new(),
            in_other_projects: Vec::new(),
            home: home.clone(),
        });
        agents.len() - 1
    })
}
