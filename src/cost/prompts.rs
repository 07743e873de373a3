//! What each agent really gets of its skills in every prompt, today and after some changes.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::tokens::count_tokens;
use crate::host::{Budget, HostKind, Switch};
use crate::model::SkillId;
use crate::observe::{Listed, Machine, Skill};
use crate::words::{count, thousands};

#[derive(Clone)]
pub struct Prompts {
    /// Two for each agent: its prompt in the current folder, and what it has in other projects.
    prompts: Vec<Prompt>,
    /// The prompts that have a skill, each with its line there. That of the skill's own host comes first.
    places: Arc<HashMap<SkillId, Vec<(usize, usize)>>>,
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

/// The lines that one skill gets with another name or description, each with its prompt and its place there.
pub struct Relisting(Vec<(usize, usize, Line)>);

#[derive(Clone)]
struct Prompt {
    budget: Budget,
    /// In the order in which they get room.
    lines: Vec<Line>,
    /// How many of the lines have room, and what those take of the budget.
    fitting: usize,
    spent_characters: usize,
    spent_skills: usize,
    tokens: usize,
}

#[derive(Clone, Copy)]
struct Line {
    /// `None` while the skill is not in the prompt.
    size: Option<Size>,
    is_removed: bool,
    resident: Option<Size>,
    on_demand: Option<Size>,
    /// What is left of it when it has no room.
    tokens_when_cut: usize,
}

#[derive(Clone, Copy)]
struct Size {
    characters: usize,
    tokens: usize,
}

impl AgentCost {
    pub const HEADER: [&str; 5] = ["AGENT", "SKILLS", "USED", "TOKENS A PROMPT", "AFTERWARDS"];

    pub fn cells(&self) -> [String; 5] {
        let after = format!("{}, {} tokens", count(self.skills_after, "skill"), thousands(self.tokens_after));
        [self.title.clone(), thousands(self.skills), thousands(self.used), thousands(self.tokens), after]
    }
}

impl Prompts {
    pub fn of(machine: &Machine) -> Self {
        let mut prompts = Vec::new();
        let mut places = HashMap::<SkillId, Vec<_>>::new();
        for agent in &machine.agents {
            for (skills, budget) in
                [(&agent.here, agent.budget), (&agent.in_other_projects, Budget::UNLIMITED)]
            {
                for (line, (id, listed)) in skills.iter().enumerate() {
                    let own = places.entry(*id).or_default();
                    own.insert(if listed.reader == 0 { 0 } else { own.len() }, (prompts.len(), line));
                }
                let lines = skills.par_iter().map(|(id, listed)| Line::of(machine, &machine[*id], *listed));
                prompts.push(Prompt::new(budget, lines.collect()));
            }
        }
        Self { prompts, places: Arc::new(places) }
    }

    /// Summed over the agents.
    pub fn total(&self) -> usize {
        self.prompts.iter().map(|prompt| prompt.tokens).sum()
    }

    /// What a skill adds to the prompt of its own host, or else of the first agent that loads it.
    pub fn tokens_of(&self, skill: SkillId) -> usize {
        let place = self.places.get(&skill).and_then(|places| places.first());
        place.map_or(0, |(prompt, line)| self.prompts[*prompt].cost(*line))
    }

    pub fn is_removed(&self, skill: SkillId) -> bool {
        let mut places = self.places.get(&skill).into_iter().flatten();
        places.any(|(prompt, line)| self.prompts[*prompt].lines[*line].is_removed)
    }

    pub fn remove(&mut self, skill: SkillId) {
        self.change(skill, |line| Line { size: None, is_removed: true, ..line });
    }

    pub fn set_tier(&mut self, skill: SkillId, on_demand: bool) {
        self.change(skill, |line| match (line.is_removed, on_demand) {
            (true, _) => line,
            (false, true) => Line { size: line.on_demand, ..line },
            (false, false) => Line { size: line.resident, ..line },
        });
    }

    /// `skill` is one of the machine's, with the name and description that it is to have.
    pub fn relisting(&self, machine: &Machine, skill: &Skill) -> Relisting {
        let mut lines = Vec::new();
        for &(prompt, position) in self.places.get(&skill.id).into_iter().flatten() {
            let agent = &machine.agents[prompt / 2];
            let (_, listed) = [&agent.here, &agent.in_other_projects][prompt % 2][position];
            lines.push((prompt, position, Line::of(machine, skill, listed)));
        }
        Relisting(lines)
    }

    pub fn relist(&mut self, Relisting(lines): &Relisting) {
        for &(prompt, position, line) in lines {
            self.prompts[prompt].replace(position, line);
        }
    }

    fn change(&mut self, skill: SkillId, change: impl Fn(Line) -> Line) {
        for (prompt, position) in self.places.get(&skill).into_iter().flatten() {
            let prompt = &mut self.prompts[*prompt];
            prompt.replace(*position, change(prompt.lines[*position]));
        }
    }

    /// The costliest first.
    pub fn agents(&self, machine: &Machine, after: &Self) -> Vec<AgentCost> {
        let mut costs = Vec::new();
        for (number, agent) in machine.agents.iter().enumerate() {
            let after = &after.prompts[2 * number];
            costs.push(AgentCost {
                host: agent.host,
                title: agent.title.clone(),
                skills: agent.here.len(),
                used: agent
                    .here
                    .iter()
                    .filter(|(id, _)| machine[*id].activity.last_wanted().is_some())
                    .count(),
                tokens: self.prompts[2 * number].tokens,
                skills_after: after.lines.iter().filter(|line| !line.is_removed).count(),
                tokens_after: after.tokens,
                skills_in_other_projects: agent.in_other_projects.len(),
            });
        }
        costs.sort_by_key(|cost| std::cmp::Reverse(cost.tokens));
        costs
    }
}

impl Line {
    fn of(machine: &Machine, skill: &Skill, listed: Listed) -> Self {
        let reader = machine.reader(skill, listed);
        let listing = &reader.listing;
        let size_of =
            |entry: String| Size { characters: entry.chars().count(), tokens: count_tokens(&entry) };
        let with = |description| Some(size_of(listing.entry(skill.name(), description, skill.dir.as_ref()?)));
        let size = reader.entry(skill).map(size_of);
        let keeps_names = listing.budget.is_some_and(|budget| budget.cuts_least_used);
        let tokens_when_cut = if keeps_names { with("").map_or(0, |name| name.tokens) } else { 0 };
        let mut line = Self { size, is_removed: false, resident: size, on_demand: size, tokens_when_cut };
        // The switch for loading on demand is that of the library's own host.
        if listed.reader == 0 {
            line.on_demand = if listing.switch == Some(Switch::Settings) { with("") } else { None };
            if skill.record.on_demand {
                line.resident = with(&skill.summary.description);
            }
        }
        line
    }
}

impl Prompt {
    fn new(budget: Budget, lines: Vec<Line>) -> Self {
        let mut prompt = Self { budget, lines, fitting: 0, spent_characters: 0, spent_skills: 0, tokens: 0 };
        prompt.tokens = (0..prompt.lines.len()).map(|position| prompt.cost(position)).sum();
        prompt.move_limit();
        prompt
    }

    fn cost(&self, position: usize) -> usize {
        let line = &self.lines[position];
        line.size.map_or(0, |size| if position < self.fitting { size.tokens } else { line.tokens_when_cut })
    }

    fn replace(&mut self, position: usize, line: Line) {
        self.account(position, usize::wrapping_sub);
        self.lines[position] = line;
        self.account(position, usize::wrapping_add);
        self.move_limit();
    }

    /// Adds a line to the sums, or takes it out of them.
    fn account(&mut self, position: usize, apply: fn(usize, usize) -> usize) {
        self.tokens = apply(self.tokens, self.cost(position));
        if position < self.fitting
            && let Some(size) = self.lines[position].size
        {
            self.spent_characters = apply(self.spent_characters, size.characters);
            self.spent_skills = apply(self.spent_skills, 1);
        }
    }

    /// Gives room to as many lines as have it. A change costs only the lines that it gives or takes room from.
    fn move_limit(&mut self) {
        while self.fitting < self.lines.len() && !self.is_over_budget() {
            self.set_fitting(self.fitting, self.fitting + 1);
        }
        while self.is_over_budget() {
            self.set_fitting(self.fitting - 1, self.fitting - 1);
        }
    }

    fn set_fitting(&mut self, changed_line: usize, fitting: usize) {
        self.account(changed_line, usize::wrapping_sub);
        self.fitting = fitting;
        self.account(changed_line, usize::wrapping_add);
    }

    fn is_over_budget(&self) -> bool {
        self.spent_characters > self.budget.characters || self.spent_skills > self.budget.skills
    }
}
