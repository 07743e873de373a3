//! Repointing the files of every live skill, those that a plan writes included.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::computed;
use super::paths::{Base, Moved, Paths, Site};
use super::text::{fault, repointed};
use crate::error::{Error, Result};
use crate::host;
use crate::model::{Action, Files, Mode, Plan, Protection, Step};
use crate::observe::{self, Machine, Skill};

/// What hosts let a skill write for its own folder. In a part, that is the folder of the skill that holds it.
const OWN_FOLDER: [&str; 5] =
    ["${CLAUDE_SKILL_DIR}", "$CLAUDE_SKILL_DIR", "${HERMES_SKILL_DIR}", "$HERMES_SKILL_DIR", "{baseDir}"];

/// A skill whose files may lead to one that moves.
struct Holder<'a> {
    /// `None` for a new umbrella.
    skill: Option<&'a Skill>,
    library: usize,
    /// Its real folder, before and after.
    home: Base,
    /// The position of its step, if the plan has one.
    step: Option<usize>,
}

#[derive(Default)]
struct Outcome {
    /// All its files, if any of them changes.
    files: Option<Files>,
    /// The first file that changes, and the line.
    first_change: Option<(PathBuf, usize)>,
    faults: Vec<Error>,
}

struct Repointer<'a> {
    machine: &'a Machine,
    paths: &'a Paths<'a>,
    /// For each skill that moves, its old and new names.
    names: Vec<Vec<(&'a str, &'a str)>>,
}

/// Returns the places that will lead nowhere. Of the skills that the plan has no step for, it reads those
/// that `is_read` accepts.
pub fn repoint(
    machine: &Machine,
    paths: &Paths,
    plan: &mut Plan,
    is_read: &dyn Fn(&Skill) -> bool,
) -> Result<Vec<Error>> {
    let names = paths.moved.iter().map(|moved| moved.names(paths)).collect();
    let repointer = Repointer { machine, paths, names };

    let steps = plan.steps.clone();
    let mut holders = holders(machine, &steps);
    holders.retain(|holder| holder.step.is_some() || holder.skill.is_some_and(is_read));
    let outcome = |holder: &Holder| {
        let files = match (holder.step.and_then(|position| steps[position].new_files()), holder.skill) {
            (Some(files), _) => files.clone(),
            (None, Some(skill)) => observe::files(machine.snapshot_of(skill), skill)?,
            (None, None) => Files::new(),
        };
        Ok(repointer.repoint(holder, files))
    };
    let outcomes: Vec<Outcome> = holders.par_iter().map(outcome).collect::<Result<_>>()?;

    let force = plan.is_forced();
    let mut faults = Vec::new();
    for (holder, outcome) in holders.iter().zip(outcomes) {
        faults.extend(outcome.faults);
        let Some((files, (file, line))) = outcome.files.zip(outcome.first_change) else { continue };
        match (holder.step, holder.skill) {
            (Some(position), _) => plan.steps[position] = steps[position].clone().with_files(files)?,
            (None, Some(skill)) => {
                if let Err(refusal) = skill.require_editable(force) {
                    faults.push(fault(&file, line, &format!("leads to a skill that moves, and {refusal}")));
                    continue;
                }
                let step = skill.step(Action::Repoint, "follows a skill that it names", skill.record.clone());
                plan.steps.push(step.with_files(files)?);
            }
            (None, None) => {}
        }
        plan.repointed_skills.push(holder.home.old.clone());
    }
    for (moved, _) in paths.moved.iter().zip(&repointer.names).filter(|(_, names)| !names.is_empty()) {
        for need in &moved.skill.needs {
            if let Protection::MentionedBy(other) = need
                && machine.live().all(|skill| skill.home != other.home)
            {
                faults.push(Error::in_file(
                    &other.home,
                    format!("names {}, and is in another library", moved.skill.name()),
                ));
            }
        }
    }
    Ok(faults)
}

/// The skills that are live after these steps. A link, or a skill inside another, has no files of its own.
fn holders<'a>(machine: &'a Machine, steps: &'a [Step]) -> Vec<Holder<'a>> {
    let mut holders = Vec::new();
    let mut stepped = HashSet::new();
    for (position, step) in steps.iter().enumerate() {
        let snapshot = &machine.snapshots[step.library()];
        let record = &step.after().record;
        stepped.insert((step.library(), step.key()));
        if record.state.is_live() && record.link.is_none() {
            let old = snapshot.real_root.join(&step.before().record.path);
            let home = Base { old, new: snapshot.real_root.join(&record.path) };
            let skill = snapshot.skill(step.key());
            holders.push(Holder { skill, library: step.library(), home, step: Some(position) });
        }
    }
    let homes: HashSet<_> = machine.live().map(|skill| &skill.home).collect();
    for skill in machine.live().filter(|skill| !stepped.contains(&(skill.id.library, &skill.key))) {
        let is_link_to_another = skill.real_dir != skill.home && homes.contains(&skill.real_dir);
        if !skill.unreadable && !is_link_to_another && skill.place.inside.is_none() {
            let home = Base { old: skill.home.clone(), new: skill.home.clone() };
            holders.push(Holder { skill: Some(skill), library: skill.id.library, home, step: None });
        }
    }
    holders
}

impl Repointer<'_> {
    fn repoint(&self, holder: &Holder, mut files: Files) -> Outcome {
        let mut outcome = Outcome::default();
        let root = &self.machine.snapshots[holder.library].real_root;
        let arriving: Vec<_> =
            self.paths.moved.iter().filter(|moved| moved.new_home == holder.home.new).collect();
        for (path, (mode, bytes)) in &mut files {
            let has_it = |moved: &&&Moved| {
                !moved.relocation.part.as_os_str().is_empty() && path.starts_with(&moved.relocation.part)
            };
            let source = arriving.iter().find(has_it).copied();
            let Ok(text) = str::from_utf8(bytes) else { continue };
            if source.is_none() && self.paths.named_in(text).is_empty() {
                continue;
            }
            let home = match source {
                Some(source) => Base {
                    old: source.skill.home.clone(),
                    new: holder.home.new.join(&source.relocation.part),
                },
                None => Base { old: holder.home.old.clone(), new: holder.home.new.clone() },
            };
            let inside =
                source.and_then(|source| path.strip_prefix(&source.relocation.part).ok()).unwrap_or(path);
            let renamed = source.into_iter().flat_map(|source| &source.relocation.renamed);
            let inside = renamed.into_iter().find(|(_, new)| *new == inside).map_or(inside, |(old, _)| old);
            let file = home.old.join(inside);
            let folder = inside.parent().unwrap_or(inside);
            let own_folder = Base { old: home.old.join(folder), new: home.new.join(folder) };
            let site = Site { bases: vec![own_folder, home], root: Some(root.clone()) };

            let changed = if *mode == Mode::Link {
                let target = self.paths.of_link(text, &site);
                outcome.faults.extend(target.as_ref().err().map(|why| Error::in_file(&file, why)));
                target.unwrap_or_default().map(|target| (target, 1))
            } else {
                if source.is_some()
                    && host::is_script(inside, text)
                    && let Some(line) = computed::leaves_skill(inside, text)
                {
                    outcome.faults.push(fault(
                        &file,
                        line,
                        "goes by the place of its skill, which a merge changes",
                    ));
                }
                let names = self.names_in(holder, source, inside, text);
                let result = repointed(self.paths, &file, text, &site, names);
                outcome.faults.extend(result.faults);
                result.first_change.map(|line| (result.text, line))
            };
            if let Some((text, line)) = changed {
                *bytes = text.into_bytes();
                outcome.first_change.get_or_insert((file, line));
            }
        }
        if outcome.first_change.is_some() {
            outcome.files = Some(files);
        }
        outcome
    }

    /// `source` is the merged skill that the file comes from, if it is new to the holder.
    fn names_in(
        &self,
        holder: &Holder,
        source: Option<&Moved>,
        file: &Path,
        text: &str,
    ) -> Vec<(Range<usize>, String)> {
        let mut places = Vec::new();
        if let Some(source) = source {
            for (at, variable) in OWN_FOLDER.iter().flat_map(|variable| text.match_indices(variable)) {
                places.push((
                    at..at + variable.len(),
                    format!("{variable}/{}", source.relocation.part.display()),
                ));
            }
        }
        for position in self.paths.named_in(text) {
            let moved = &self.paths.moved[position];
            let is_list_of_parts = holder.skill.is_none() && source.is_none();
            // The list of parts still has the name, and says more exactly than the whole's name what is meant.
            let is_beside_it = (source.is_some() || is_list_of_parts)
                && moved.new_home == holder.home.new
                && !moved.relocation.part.as_os_str().is_empty();
            for (old, new) in self.names[position].iter().filter(|(old, _)| self.means(holder, old, moved)) {
                for range in host::names_in_skill(file, text, &[old]) {
                    // But it can no longer be run.
                    let is_call = text[..range.start].ends_with(['/', '$'])
                        || text[..range.start].trim_end_matches(['"', '\'']).ends_with('(');
                    if is_call || !is_beside_it {
                        places.push((range, (*new).to_owned()));
                    }
                }
            }
        }
        places
    }

    /// Whether a name means the moved skill: in another library, only if an agent loads both and it is not there.
    fn means(&self, holder: &Holder, name: &str, moved: &Moved) -> bool {
        if holder.library == moved.skill.id.library {
            return true;
        }
        let has_own = self.machine.snapshots[holder.library].named(name).iter().any(|skill| skill.is_live());
        !has_own
            && holder.skill.is_some_and(|skill| self.machine.agent_with_both(skill, moved.skill).is_some())
    }
}
