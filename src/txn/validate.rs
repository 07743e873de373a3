//! The checks that every step of every plan has to pass: protections, links, paths and taken names.

use std::collections::HashSet;
use std::path::{Component, Path};

use super::effect::leftover_of;
use super::ignore_rules;
use super::incoming::{require_safe_content, require_safe_path};
use super::last_copy::require_last_copies_stay;
use super::nested::add_nested_steps;
use super::router::{needs_router, router_to_connect};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files;
use crate::library::{self, archive};
use crate::model::{Action, Applied, Authority, Files, Pin, Plan, Protection, Step};
use crate::observe::{self, Machine, Prefer, Skill, Snapshot};
use crate::skill::FILE_NAME;
use crate::store::History;

/// What a plan would do. It writes nothing, so it is also the dry run.
pub fn validate(context: &Context, machine: &Machine, plan: Plan) -> Result<Applied> {
    let involved = involved(&plan, |library| &machine.snapshots[library]);
    let mut checked =
        Applied { notes: plan.notes.clone(), warnings: plan.warnings.clone(), ..Applied::default() };
    for library in plan.libraries() {
        let snapshot = &machine.snapshots[library];
        let history = observe::history(snapshot)?;
        Validator { snapshot, history: history.as_ref(), plan: &plan, involved: &involved }
            .check_all(context, &mut checked)?;
    }
    if plan.authority == (Authority::Owner { force: false }) {
        require_last_copies_stay(machine, &checked.done, &context.policy.lifecycle)?;
    }
    Ok(checked)
}

/// The same for one library, whose new content is in another history than its own.
pub fn validate_in(
    context: &Context,
    snapshot: &Snapshot,
    history: &History,
    plan: &Plan,
) -> Result<Applied> {
    let mut checked = Applied::default();
    let involved = &involved(plan, |_| snapshot);
    Validator { snapshot, history: Some(history), plan, involved }.check_all(context, &mut checked)?;
    Ok(checked)
}

/// The homes of the skills that a plan takes away or merges into. They do not protect each other.
fn involved<'m>(plan: &Plan, snapshot_of: impl Fn(usize) -> &'m Snapshot) -> HashSet<&'m Path> {
    let mut homes = HashSet::new();
    for step in &plan.steps {
        let leaving = step.retires().then(|| step.key());
        let keys = leaving.into_iter().chain(&step.after().record.absorbed_into);
        homes.extend(
            keys.filter_map(|key| snapshot_of(step.library()).skill(key)).map(|skill| skill.home.as_path()),
        );
    }
    homes
}

struct Validator<'a> {
    snapshot: &'a Snapshot,
    history: Option<&'a History>,
    plan: &'a Plan,
    involved: &'a HashSet<&'a Path>,
}

impl Validator<'_> {
    /// Adds this library's steps and settings to `checked`.
    fn check_all(&self, context: &Context, checked: &mut Applied) -> Result<()> {
        let Self { snapshot, plan, .. } = self;
        let steps: Vec<_> =
            plan.steps.iter().filter(|step| step.library() == snapshot.number).cloned().collect();
        let takes_away = |step: &Step| step.retires() || matches!(step.locations(), (Some(_), None));
        if !matches!(plan.authority, Authority::Owner { .. }) || steps.iter().any(takes_away) {
            snapshot.faults.require_undamaged()?;
        }
        let mut settings = plan.settings.get(&snapshot.number).cloned().unwrap_or_default();
        settings.edits.iter().try_for_each(|edit| crate::host::rebased(edit).map(drop))?;
        if plan.authority != Authority::Remote
            && steps.iter().any(needs_router)
            && let Some(router) = router_to_connect(context, snapshot)?
        {
            let file = router.file().display();
            checked
                .notes
                .push(format!("Connected the router in {file}, so that the agent still finds every skill."));
            checked.notes.extend(router.approval().map(str::to_owned));
        }
        self.require_text_stays_private(&steps)?;
        let mut done = Vec::new();
        for step in add_nested_steps(snapshot, steps) {
            let step = step.in_operation(&context.operation);
            if let Some(skill) = snapshot.skill(step.key())
                && skill.content != step.before().content
            {
                return Err(refusal(&step, "it changed while the curator was working").with_hint("try again"));
            }
            let is_inside = |(outer, _): &(Step, Error)| {
                library::below(step.before().record.shown_path(), outer.before().record.shown_path())
                    .is_some()
            };
            match self.check(&step, &done) {
                Ok(()) if step.is_nested() && checked.refused.iter().any(is_inside) => {}
                Ok(()) => done.push(step),
                Err(why) if plan.is_independent => checked.refused.push((step, why)),
                Err(why) => return Err(why),
            }
        }
        settings.edits.extend(ignore_rules::for_live_skills(snapshot, &done, &plan.relocations)?);
        if !settings.is_empty() {
            checked.settings.insert(snapshot.number, settings);
        }
        checked.done.extend(done);
        Ok(())
    }

    /// `earlier` are the steps that are taken before it.
    fn check(&self, step: &Step, earlier: &[Step]) -> Result<()> {
        if step.is_nested() {
            return Ok(());
        }
        if let Some(skill) = self.snapshot.skill(step.key()) {
            self.require_editable(skill, step)?;
            self.require_unprotected(skill, step)?;
            self.require_deletable(skill, step)?;
            self.require_not_a_part(skill, step)?;
        }
        self.require_safe(step)?;
        self.require_room(step, earlier)
    }

    fn is_repointed(&self, protection: &Protection) -> bool {
        if let Protection::Holds(_, inner) = protection {
            return self.is_repointed(inner);
        }
        matches!(protection, Protection::Referenced(by) if self.plan.repointed.contains(by))
            || matches!(protection, Protection::DependencyOf(by) if self.plan.repointed_skills.contains(&by.home))
    }

    /// No rule can ignore part of a file.
    fn require_text_stays_private(&self, steps: &[Step]) -> Result<()> {
        for merge in steps.iter().filter(|step| step.note().action == Action::Merge && step.changes_content())
        {
            let keeper = &merge.after().record;
            for source in
                steps.iter().filter(|step| step.after().record.absorbed_into.as_ref() == Some(merge.key()))
            {
                let path = source.before().record.shown_path();
                let root = &self.snapshot.library.root;
                let readers = |path: &str| library::other_readers(root, &root.join(path).join(FILE_NAME));
                // A new umbrella is not on disk yet.
                let allowed = [".", FILE_NAME].iter().filter_map(|path| keeper.permissions.get(*path));
                let of_keeper = allowed.fold(readers(&keeper.path), |readers, bits| readers & bits);
                if !self.plan.is_forced() && of_keeper & !readers(path) != 0 {
                    let why = format!("fewer people may read {path} than {}", keeper.path);
                    return Err(
                        refusal(merge, &why).with_hint("give both the same permissions, or pass `--force`")
                    );
                }
                if !self.plan.is_forced()
                    && ignore_rules::uncovers_text(&self.snapshot.library, path, &keeper.path)
                {
                    let why = format!("git ignores {path}, and would not ignore its text in {}", keeper.path);
                    return Err(
                        refusal(merge, &why).with_hint("make git ignore that one too, or pass `--force`")
                    );
                }
            }
        }
        Ok(())
    }

    fn require_editable(&self, skill: &Skill, step: &Step) -> Result<()> {
        if step.note().action.writes_new_text() {
            skill.require_editable(self.plan.is_forced())?;
        }
        let is_linked = skill.record.link.is_some() || skill.place.behind_link.is_some();
        if is_linked && step.changes_content() && step.locations().0.is_some() {
            return Err(refusal(
                step,
                "its files are behind a link, and the curator never writes through one",
            )
            .with_hint("replace the link with a copy, or edit its target yourself"));
        }
        Ok(())
    }

    fn require_unprotected(&self, skill: &Skill, step: &Step) -> Result<()> {
        let is_renamed = step.note().action == Action::Rename;
        let is_merged = is_renamed || step.note().action == Action::Absorb;
        let is_involved = |protection: &Protection| {
            if let Protection::PartOf(outer) = protection {
                return self.involved.contains(&*self.snapshot.real_root.join(outer));
            }
            protection.dependant().is_some_and(|home| self.involved.contains(home))
        };
        let unpins = step.note().action == Action::Undo && !step.after().record.pinned;
        let stops = |protection: &&Protection| {
            if is_involved(protection) || self.is_repointed(protection) {
                return false;
            }
            if let Protection::Pinned(pin) = protection {
                if is_renamed || unpins && *pin == Pin::Command {
                    return false;
                }
                // The pin passes to the skill that takes over.
                if is_merged {
                    return !self.plan.is_forced();
                }
            }
            protection.stops(self.plan.authority)
        };
        let Some(protection) = skill.protections.iter().find(stops).filter(|_| step.retires() || is_merged)
        else {
            return Ok(());
        };
        let hint = if is_merged && matches!(protection, Protection::Pinned(_)) {
            "unpin it, or pass `--force`".to_owned()
        } else if matches!(protection, Protection::Pinned(pin) if !pin.is_written()) {
            let handle = self.snapshot.handle(skill, Prefer::Live);
            format!("run `{}` first", self.snapshot.library.command(&["unpin", handle]))
        } else if is_merged
            && self.plan.repointed.is_empty()
            && matches!(protection, Protection::Referenced(_))
        {
            "pass `--repoint` to change that too, or `--force` to leave it as it is".to_owned()
        } else if let Protection::InPlugin(_) = protection {
            "turn the plugin off in your agent; `curator tidy` offers that once it is unused".to_owned()
        } else if protection.yields_to_force() {
            "change that first, or pass `--force`".to_owned()
        } else {
            "change that first".to_owned()
        };
        Err(Error::new(format!("{} is kept: it is {protection}", skill.name())).with_hint(hint))
    }

    fn require_deletable(&self, skill: &Skill, step: &Step) -> Result<()> {
        if !matches!(step.locations(), (Some(_), None)) {
            return Ok(());
        }
        let refuse = |why: String| Error::new(format!("{} was not purged: it {why}", skill.path()));
        let stops = |protection: &&Protection| {
            protection.stops(self.plan.authority)
                && (!protection.yields_to_force() || matches!(protection, Protection::Referenced(_)))
        };
        if let Some(protection) =
            skill.protections.iter().find(stops).filter(|_| step.note().action == Action::Purge)
        {
            return Err(refuse(format!("is {protection}")).with_hint("change that first, or restore it"));
        }
        match skill.unversioned_list().filter(|_| !self.plan.is_forced()) {
            Some(listed) => Err(refuse(format!("has files that history does not hold: {listed}"))
                .with_hint("move them away, or pass `--force` to delete them for good")),
            None => Ok(()),
        }
    }

    /// A part that came back alone would stand in the way of the skill that it belongs to.
    fn require_not_a_part(&self, skill: &Skill, step: &Step) -> Result<()> {
        let outer = skill
            .place
            .inside
            .as_deref()
            .filter(|_| skill.is_archived() && step.after().record.state.is_live());
        let whole = outer.and_then(|outer| {
            self.snapshot.skills.iter().find(|bundle| bundle.record.location() == Some(outer))
        });
        whole.map_or(Ok(()), |whole| {
            Err(Error::new(format!("{} is part of {}, and moves only with it", skill.name(), whole.name()))
                .with_hint(format!("run `{}`", self.snapshot.restore_command(whole))))
        })
    }

    /// Nothing may be written outside the library, or through a link.
    fn require_safe(&self, step: &Step) -> Result<()> {
        let (library, before, after) = (&self.snapshot.library, &step.before().record, step.after());
        let is_below =
            |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(to) =
            after.record.location().filter(|to| step.moves() && !is_below(archive::inside(to).unwrap_or(to)))
        {
            return Err(refusal(step, &format!("its path {to} leads outside the library")));
        }
        let files = step.new_files();
        let is_file = |path: &&Path| files.is_some_and(|files| files.contains_key(*path));
        if let Some(link) =
            files.into_iter().flat_map(Files::keys).find_map(|file| file.ancestors().skip(1).find(is_file))
        {
            return Err(refusal(step, &format!("{} is a link or a file, and not a folder", link.display()))
                .with_hint("replace it with a folder"));
        }
        let arrives = step.moves() && after.record.state.is_live();
        if arrives && self.plan.authority == Authority::Remote {
            require_safe_path(library, &after.record.path)?;
        }
        let is_new = arrives
            || step.changes_content()
            || before.path != after.record.path
            || self.snapshot.skill(step.key()).is_none();
        match self.history.filter(|_| self.plan.is_foreign && is_new) {
            Some(history) => require_safe_content(library, history, after.content, &after.record.path),
            None => Ok(()),
        }
    }

    fn require_room(&self, step: &Step, earlier: &[Step]) -> Result<()> {
        let (snapshot, library) = (self.snapshot, &self.snapshot.library);
        let (before, after) = (&step.before().record, &step.after().record);
        let Some(place) = after.location().filter(|_| step.moves()) else { return Ok(()) };
        // Two machines may each have made a skill of one name, and both have to be kept.
        let needs_name =
            after.state.is_live() && !before.state.is_live() && self.plan.authority != Authority::Remote;
        let earlier = if needs_name { earlier } else { &[] };
        let leaving = earlier.iter().find(|step| step.retires() && step.locations().0 == Some(place));
        // Two skills of one name that were live together may be so again.
        let is_new_namesake = |other: &Skill| {
            let came = other.record.restored_at.unwrap_or(other.record.since);
            other.name() == after.name
                && step.note().action != Action::Undo
                && before.retired_at.is_none_or(|left| came >= left)
        };
        let in_the_way = |other: &&Skill| {
            other.key != *step.key()
                && leaving.is_none_or(|step| {
                    other.key != *step.key() && other.place.inside.as_deref() != Some(place)
                })
                && !other.is_external()
                && (is_new_namesake(other) || other.path() == place)
        };
        if let Some(other) = needs_name.then(|| snapshot.live().find(in_the_way)).flatten() {
            let archive = library.command(&["archive", snapshot.handle(other, Prefer::Live)]);
            // Once that one is archived, the bare name would mean it.
            let restore = library.command(&["restore", before.location().unwrap_or(step.key().as_str())]);
            return Err(refusal(step, &format!("{} is live at {}", other.name(), other.path())).with_hint(
                format!(
                    "give that one another folder and `name`, or run `{archive}` first; then run `{restore}`"
                ),
            ));
        }
        let is_leftover =
            || self.history.is_some_and(|history| leftover_of(step, &library.root, history).is_some());
        if leaving.is_none() && files::occupied(&library.root.join(place)) && !is_leftover() {
            return Err(refusal(step, &format!("something that is not a skill is at {place}")).with_hint(
                "move it away and try again; if it is what was left of this one, copy back any newer files",
            ));
        }
        Ok(())
    }
}

fn refusal(step: &Step, why: &str) -> Error {
    Error::new(format!("cannot change {}: {why}", step.note().name))
}
