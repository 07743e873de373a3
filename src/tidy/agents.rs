//! What each agent loads from all its libraries, and what that costs on every prompt.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::located::Located;
use super::suggestion::{Change, Suggestion};
use crate::audit::{Tokens, listing_entry, on_demand_entry};
use crate::host::{self, HostKind};
use crate::observe::{Reader, Snapshot};
use crate::words::{count, thousands};

pub struct Agents<'s> {
    agents: Vec<Agent>,
    entries: HashMap<Located<'s>, Vec<Entry<'s>>>,
}

struct Agent {
    host: HostKind,
    title: String,
    /// Tells profiles apart.
    home: PathBuf,
}

/// One skill, as one agent loads it.
struct Entry<'s> {
    agent: usize,
    /// `None` if the agent loads it in every project.
    project: Option<&'s Path>,
    /// Whether the agent loads it when it is started in the current folder.
    is_loaded_here: bool,
    /// False if the agent hides it, or has the same folder by another path.
    is_listed: bool,
    tokens: usize,
    tokens_on_demand: usize,
}

/// The figures are for the agent as it is when started in the current folder.
#[derive(Serialize)]
pub struct AgentCost {
    pub host: HostKind,
    #[serde(rename = "name")]
    pub title: String,
    pub skills: usize,
    pub used: usize,
    pub tokens: usize,
    pub skills_after: usize,
    pub tokens_after: usize,
    pub skills_in_other_projects: usize,
}

impl AgentCost {
    pub const HEADER: [&str; 5] = ["AGENT", "SKILLS", "USED", "TOKENS A PROMPT", "AFTERWARDS"];

    pub fn cells(&self) -> [String; 5] {
        let after = format!("{}, {} tokens", count(self.skills_after, "skill"), thousands(self.tokens_after));
        [self.title.clone(), thousands(self.skills), thousands(self.used), thousands(self.tokens), after]
    }
}

/// The machine as it would be after some suggestions.
#[derive(Default)]
pub struct Projection<'s> {
    removed: HashSet<Located<'s>>,
    on_demand: HashSet<Located<'s>>,
}

impl<'s> Agents<'s> {
    pub(super) fn of(snapshots: &[&'s Snapshot<'s>]) -> Self {
        let (mut all, mut listed) = (Self { agents: Vec::new(), entries: HashMap::new() }, HashSet::new());
        for snapshot in snapshots {
            let tokens = Tokens::open(snapshot);
            for reader in snapshot.whole_readers() {
                all.add(snapshot, reader, &tokens, &mut listed);
            }
        }
        all
    }

    fn add(
        &mut self,
        snapshot: &'s Snapshot<'s>,
        reader: &'s Reader,
        tokens: &Tokens,
        listed: &mut HashSet<(usize, Option<&'s Path>, PathBuf)>,
    ) {
        let (agent, project, dirs) =
            (self.position_of(snapshot, reader), reader.project(), &snapshot.context.dirs);
        let listing = snapshot.listing_of(reader);
        let is_loaded_here = snapshot.library.named && !snapshot.library.configured
            || project
                .is_none_or(|it| host::projects_around(&dirs.current, dirs).iter().any(|here| here == it));
        let skills: Vec<_> = Located::live_in(snapshot).filter(|it| reader.loads(it.skill)).collect();
        let costs = |skill| {
            let count = |entry: Option<String>| entry.map_or(0, |it| tokens.count(&it));
            [count(listing_entry(&listing, skill)), count(on_demand_entry(&listing, skill))]
        };
        let costs: Vec<_> =
            Vec::from_iter(skills.iter().map(|it| it.skill)).into_par_iter().map(costs).collect();
        for (located, [today, on_demand]) in skills.into_iter().zip(costs) {
            let folder = located.real_folder();
            let is_first = !(project.is_some() && listed.contains(&(agent, None, folder.clone())))
                && listed.insert((agent, project, folder));
            let is_listed =
                (today > 0 || located.skill.record.on_demand) && (is_first || listing.repeats_links);
            // The switch for loading on demand is that of the library's own host.
            let tokens_on_demand =
                if reader.agent.kind == snapshot.library.host { on_demand.min(today) } else { today };
            let entry = Entry { agent, project, is_loaded_here, is_listed, tokens: today, tokens_on_demand };
            self.entries.entry(located).or_default().push(entry);
        }
    }

    fn position_of(&mut self, snapshot: &Snapshot, reader: &Reader) -> usize {
        let (host, library) = (reader.agent.kind, snapshot.library);
        let (title, home) = match host {
            HostKind::GENERIC => (library.name.clone(), library.root.clone()),
            _ => (reader.title(), reader.agent.host.home().to_owned()),
        };
        self.agents.iter().position(|it| it.host == host && it.home == home).unwrap_or_else(|| {
            self.agents.push(Agent { host, title, home });
            self.agents.len() - 1
        })
    }

    /// The costliest first.
    pub fn costs(&self, projection: &Projection<'s>) -> Vec<AgentCost> {
        let blank = |agent: &Agent| AgentCost {
            host: agent.host,
            title: agent.title.clone(),
            skills: 0,
            used: 0,
            tokens: 0,
            skills_after: 0,
            tokens_after: 0,
            skills_in_other_projects: 0,
        };
        let mut costs: Vec<_> = self.agents.iter().map(blank).collect();
        for (skill, entry) in
            self.entries.keys().flat_map(|skill| self.listed(*skill).map(move |it| (skill, it)))
        {
            let cost = &mut costs[entry.agent];
            if !entry.is_loaded_here {
                cost.skills_in_other_projects += 1;
                continue;
            }
            cost.skills += 1;
            cost.used += usize::from(skill.skill.activity.last_wanted().is_some());
            cost.tokens += entry.tokens;
            cost.skills_after += usize::from(!projection.removed.contains(skill));
            cost.tokens_after += projection.tokens(skill, entry);
        }
        costs.sort_by_key(|cost| std::cmp::Reverse(cost.tokens));
        costs
    }

    /// An agent that lists both skills in one prompt.
    pub(super) fn listing_both(&self, a: Located<'s>, b: Located<'s>) -> Option<&str> {
        let meets = |one: &Entry, other: &Entry| {
            one.agent == other.agent && (one.project.is_none() || is_wider(other, one))
        };
        let entry = self.listed(a).find(|one| self.listed(b).any(|other| meets(one, other)))?;
        Some(&self.agents[entry.agent].title)
    }

    /// An agent that would be left without the skill somewhere, if only `kept` stayed.
    pub(super) fn needing(&self, copy: Located<'s>, kept: Located<'s>) -> Option<&str> {
        let is_served = |own: &&Entry| self.listed(kept).any(|it| it.agent == own.agent && is_wider(it, own));
        self.listed(copy).find(|own| !is_served(own)).map(|entry| self.agents[entry.agent].title.as_str())
    }

    /// How many agents list it in every project, and then how many list it at all.
    pub(super) fn reach(&self, skill: Located<'s>) -> (usize, usize) {
        (self.listed(skill).filter(|it| it.project.is_none()).count(), self.listed(skill).count())
    }

    fn listed(&self, skill: Located<'s>) -> impl Iterator<Item = &Entry<'s>> {
        self.entries.get(&skill).into_iter().flatten().filter(|it| it.is_listed)
    }
}

fn is_wider(one: &Entry, other: &Entry) -> bool {
    one.project.is_none_or(|outer| other.project.is_some_and(|inner| inner.starts_with(outer)))
}

impl<'s> Projection<'s> {
    /// Returns the tokens that this saves on top of what was added before.
    pub fn add(&mut self, suggestion: &Suggestion<'s>, agents: &Agents<'s>) -> usize {
        let mut saved = 0;
        for change in &suggestion.changes {
            let (skills, is_removed) = match change {
                _ if change.kept().is_some_and(|kept| self.removed.contains(&kept)) => continue,
                Change::OnDemand(skill) => (vec![*skill], false),
                Change::Archive { .. } | Change::Link { .. } | Change::Accept(..) => (change.removed(), true),
            };
            for skill in skills {
                let cost = |of: &Self| agents.listed(skill).map(|it| of.tokens(&skill, it)).sum::<usize>();
                let before = cost(self);
                if is_removed {
                    self.removed.insert(skill)
                } else {
                    self.on_demand.insert(skill)
                };
                saved += before - cost(self);
            }
        }
        saved
    }

    fn tokens(&self, skill: &Located<'s>, entry: &Entry) -> usize {
        match () {
            () if self.removed.contains(skill) => 0,
            () if self.on_demand.contains(skill) => entry.tokens_on_demand,
            () => entry.tokens,
        }
    }
}
