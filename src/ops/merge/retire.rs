//! Archiving skills whose work another takes over.

use std::path::Path;

use crate::error::{Error, Result};
use crate::model::{Action, Files, Key, Plan, Record, Relocation, Step};
use crate::observe::{self, Prefer, Skill, Snapshot};
use crate::ops::archive::ArchivePlaces;
use crate::ops::restore::not_live;
use crate::skill::FILE_NAME;

/// Archives skills as replaced by another, which gains nothing.
pub fn deprecate(snapshot: &Snapshot, names: &[String], into: &str, force: bool) -> Result<Plan> {
    let keeper = snapshot.resolve(into, Prefer::Live)?;
    let sources = snapshot.resolve_all(names, Prefer::Live)?;
    require_apart(snapshot, keeper, &sources)?;
    let places = &mut ArchivePlaces::new(snapshot);
    let steps = retire_steps(places, &keeper.key, &keeper.record, &sources, "deprecated in favour of");
    let mut plan = Plan::requested(steps, force);
    let kept = observe::files(snapshot, keeper)?;
    for source in sources {
        let mut files = observe::files(snapshot, source)?;
        files.retain(|path, file| path != Path::new(FILE_NAME) && kept.get(path) != Some(file));
        let folders = files.keys().flat_map(|path| path.ancestors());
        let missing = folders.filter(|folder| !kept.keys().any(|path| path.starts_with(folder)));
        let left = missing.map(Path::to_owned).chain(files.keys().cloned()).chain(source.unversioned.clone());
        plan.relocations.push(Relocation {
            skill: source.id,
            name: keeper.name().to_owned(),
            path: keeper.record.path.clone(),
            left: left.collect(),
            ..Relocation::default()
        });
    }
    Ok(plan)
}

pub fn retire_steps(
    places: &mut ArchivePlaces,
    key: &Key,
    keeper: &Record,
    sources: &[&Skill],
    how: &str,
) -> Vec<Step> {
    let step = |source: &&Skill| {
        let reason = format!("{how} {}", label(keeper, &source.record));
        let record = if source.is_live() { places.archived(source, &reason) } else { source.record.clone() };
        source.step(Action::Absorb, reason, Record { absorbed_into: Some(key.clone()), ..record })
    };
    sources.iter().map(step).collect()
}

/// Its name, or its path if the other has that name too.
pub fn label<'r>(skill: &'r Record, other: &Record) -> &'r str {
    if skill.name == other.name { skill.shown_path() } else { &skill.name }
}

/// Fails if a source's files need one that history does not hold, since that cannot go with them.
pub fn require_nothing_needed_stays(source: &Skill, files: &Files, relocation: &Relocation) -> Result<()> {
    for left in &source.unversioned {
        let name = left.file_name().unwrap_or_default().to_string_lossy();
        if relocation.part.as_os_str().is_empty() || name.contains("cache") || name == ".git" {
            continue;
        }
        let needs_it = |path: &Path, bytes: &[u8]| {
            let has = |word: &str| {
                let is_whole = |at: usize| !bytes.get(at + word.len()).is_some_and(u8::is_ascii_alphanumeric);
                memchr::memmem::find_iter(bytes, word).any(is_whole)
            };
            match &*name {
                _ if path.ends_with(".gitignore") => false,
                "node_modules" => path.ends_with("package.json") || has("require(") || has(&name),
                ".env" => has(".env") || has("dotenv"),
                _ => has(&name),
            }
        };
        if let Some((path, _)) = files.iter().find(|(path, (_, bytes))| needs_it(path, bytes)) {
            let place = Path::new(&relocation.path).join(&relocation.part).join(left);
            let what =
                format!("uses {}, which is not versioned and would stay in the archive", left.display());
            return Err(Error::in_file(&Path::new(source.path()).join(path), what)
                .with_hint(format!("pass `--force`, and then move it to {}", place.display())));
        }
    }
    Ok(())
}

pub fn require_apart(snapshot: &Snapshot, keeper: &Skill, sources: &[&Skill]) -> Result<()> {
    if !keeper.is_live() {
        return Err(not_live(snapshot, keeper));
    }
    let real = |skill: &Skill| skill.dir.as_ref()?.canonicalize().ok();
    let overlaps = |source: &&&Skill| {
        let holds_keeper =
            real(source).zip(real(keeper)).is_some_and(|(outer, inner)| inner.starts_with(outer));
        source.key == keeper.key
            || holds_keeper && source.record.link.is_none()
            || source.place.inside.as_deref() == Some(keeper.path())
    };
    sources.iter().find(overlaps).map_or(Ok(()), |source| {
        Err(Error::new(format!("{} and {} share their files", source.path(), keeper.path()))
            .with_hint("name skills that lie apart"))
    })
}
