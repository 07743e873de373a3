//! Turning the owner's answers to any proposals into one plan for the whole machine.

use std::collections::HashSet;

use super::accept::accept_one;
use super::archive::ArchivePlaces;
use super::copies::combine;
use super::share::replace_with_link;
use super::shifts::shifts;
use super::tier::set_tiers;
use crate::error::{Error, Result};
use crate::model::{Action, Decision, Key, Move, Plan, Proposal, Proposed, Record, SkillId, State, Step};
use crate::observe::{Machine, Skill};

/// An earlier answer wins over a later one that is about the same skill.
pub struct Choices<'m> {
    machine: &'m Machine,
    places: Vec<ArchivePlaces<'m>>,
    pub plan: Plan,
    /// The proposals that have to wait, as an earlier one changes the same skill.
    pub postponed: Vec<Error>,
    /// `undo` reverses one step for each skill.
    stepped: HashSet<(usize, Key)>,
    leaving: HashSet<SkillId>,
    /// They take over from skills that leave, or have just been pinned.
    staying: HashSet<SkillId>,
}

impl<'m> Choices<'m> {
    pub fn new(machine: &'m Machine, force: bool) -> Self {
        Self {
            machine,
            places: machine.snapshots.iter().map(ArchivePlaces::new).collect(),
            plan: Plan::requested(Vec::new(), force),
            postponed: Vec::new(),
            stepped: HashSet::new(),
            leaving: HashSet::new(),
            staying: HashSet::new(),
        }
    }

    pub fn pin(&mut self, proposal: &Proposal) {
        for skill in self.machine.subjects(proposal) {
            self.staying.insert(skill.id);
            if !skill.record.pinned && !skill.is_external() {
                self.add_step(
                    skill,
                    Action::Pin,
                    "pinned on request",
                    Record { pinned: true, ..skill.record.clone() },
                );
            }
        }
    }

    /// The no is committed to a skill's record, so that it can be undone and shared.
    pub fn reject(&mut self, proposal: &Proposal, why: Option<&str>) -> Result<()> {
        // The skills of a plugin have no record.
        if let Proposed::UnusedPlugin { plugin } = &proposal.change {
            self.plan.settings_of(proposal.library).kept_plugins.push(plugin.clone());
            return Ok(());
        }
        let skills = self.machine.subjects(proposal);
        let rejection = Decision::Reject {
            proposal: proposal.id.clone(),
            of: proposal.change.kind().to_owned(),
            contents: skills.iter().map(|skill| (skill.key.clone(), skill.content)).collect(),
        };
        let mut reason = match proposal.change.kind() {
            kind if matches!(proposal.change, Proposed::Moves { .. }) => {
                format!("rejected a proposal of the kind {kind}")
            }
            _ => format!("rejected the proposal to {}", proposal.summary),
        };
        reason.extend(why.map(|why| format!(": {why}")));
        for skill in skills.into_iter().filter(|skill| !skill.is_external()) {
            if self.add_step(skill, Action::Reject, &reason, skill.record_with(rejection.clone())) {
                return Ok(());
            }
        }
        Err(Error::new(format!("no skill of proposal {} can hold a rejection", proposal.id))
            .with_hint("it stays in the list until it is fixed, or until you reject it by itself"))
    }

    /// `check` sees each part that changes files before it is added, so that one can be refused by itself.
    pub fn accept(&mut self, proposal: &Proposal, check: &dyn Fn(&Plan) -> Result<()>) -> Result<()> {
        let machine = self.machine;
        let mut on_demand = Vec::new();
        for (position, shift) in shifts(machine, proposal).into_iter().enumerate() {
            let is_overtaken =
                shift.removed.iter().any(|id| self.leaving.contains(id) || self.staying.contains(id))
                    || shift.kept.is_some_and(|id| self.leaving.contains(&id));
            let part = match proposal.moves().get(position) {
                _ if is_overtaken => continue,
                Some(&Move::OnDemand(skill)) => {
                    on_demand.push(&machine[skill]);
                    continue;
                }
                Some(&Move::TakeOver { skill, from, active_at }) => {
                    let skill = &machine[skill];
                    let record = Record {
                        copy_active_at: Some(active_at),
                        state: State::Active,
                        ..skill.record.clone()
                    };
                    let reason = format!("takes over from {}", machine.label(&machine[from]));
                    self.add_step(skill, Action::Reactivate, &reason, record);
                    continue;
                }
                Some(&Move::Combine { skill, base }) => {
                    let others =
                        proposal.compared.iter().filter(|[_, kept]| *kept == skill).map(|[other, _]| *other);
                    let copies: Vec<_> = others.chain([skill]).map(|copy| &machine[copy]).collect();
                    let part = combine(machine, &machine[skill], &copies, base)?;
                    check(&part)?;
                    // The moves that follow would lose the other copies' edits.
                    if !self.add(part) {
                        return Err(Error::new(format!(
                            "{}: another choice changes the same skill",
                            proposal.title()
                        ))
                        .with_hint("accept it by itself"));
                    }
                    continue;
                }
                Some(&Move::Archive { skill, kept }) => self.archive(skill, kept, &proposal.summary),
                Some(&Move::Link { copy, source }) => {
                    let places = &mut self.places[copy.library];
                    let of_source =
                        |step: &&Step| step.library() == source.library && *step.key() == machine[source].key;
                    let files = self.plan.steps.iter().find(of_source).and_then(Step::new_files);
                    let mut part = replace_with_link(machine, &machine[copy], &machine[source], places)?;
                    if let Some(files) = files
                        && let Some(link) = part.steps.pop()
                    {
                        part.steps.push(link.with_files(files.clone())?);
                    }
                    check(&part).map(|()| part)?
                }
                None => {
                    let library = proposal.library;
                    let force = self.plan.is_forced();
                    let part =
                        accept_one(&machine.snapshots[library], proposal, &mut self.places[library], force)?;
                    check(&part).map(|()| part)?
                }
            };
            if self.add(part) {
                self.leaving.extend(shift.removed);
                self.staying.extend(shift.kept);
            } else {
                let what =
                    format!("{}: left for later, as another choice changes the same skill", proposal.title());
                self.postponed.push(Error::new(what).with_hint("tidy once more to see if it still applies"));
            }
        }
        on_demand.retain(|skill| !self.leaving.contains(&skill.id));
        on_demand.retain(|skill| !self.stepped.contains(&(skill.id.library, skill.key.clone())));
        if let Some(first) = on_demand.first() {
            let part = set_tiers(machine.snapshot_of(first), on_demand.iter().map(|skill| (*skill, true)))?;
            check(&part)?;
            self.add(part);
        }
        Ok(())
    }

    fn archive(&mut self, skill: SkillId, kept: Option<SkillId>, reason: &str) -> Plan {
        let machine = self.machine;
        let skill = &machine[skill];
        let kept = kept.map(|kept| &machine[kept]);
        let reason =
            kept.map_or_else(|| reason.to_owned(), |kept| format!("{} does the same", machine.label(kept)));
        // Within a library, its use then counts for the copy that stays.
        let keeper = kept.filter(|kept| kept.id.library == skill.id.library && !kept.is_external());
        let archived = self.places[skill.id.library].archived(skill, &reason);
        let record = Record { absorbed_into: keeper.map(|keeper| keeper.key.clone()), ..archived };
        Plan::requested(vec![skill.step(Action::Archive, reason, record)], false)
    }

    fn add_step(&mut self, skill: &Skill, action: Action, reason: &str, record: Record) -> bool {
        self.add(Plan::requested(vec![skill.step(action, reason, record)], false))
    }

    /// False, and nothing is added, if one of its skills has a step already.
    fn add(&mut self, part: Plan) -> bool {
        let skills: Vec<_> = part.steps.iter().map(|step| (step.library(), step.key().clone())).collect();
        let is_free = skills.iter().all(|skill| !self.stepped.contains(skill));
        if is_free {
            self.stepped.extend(skills);
            self.plan.join(part);
        }
        is_free
    }
}
