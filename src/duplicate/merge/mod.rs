//! Folding skills into a keeper without losing anything, and the bookkeeping that follows.

mod package;
mod sections;

use std::path::Path;

use crate::error::{Error, Result};
use crate::history::{Action, Mode, Record};
use crate::library::Package;
use crate::skill::{Document, FILE_NAME};
use crate::workspace::{
    Applied, Files, Prefer, Protection, Skill, Step, Workspace, Writer, diff_files, edit_file,
};
use package::Move;
pub(super) use sections::additions;

/// A merge, worked out in memory.
pub struct Merge {
    /// What the keeper gains, in words.
    pub notes: Vec<String>,
    before: Files,
    after: Files,
}

impl Merge {
    pub fn plan(workspace: &Workspace, keeper: &Skill, sources: &[&Skill]) -> Result<Self> {
        let before = workspace.files(keeper)?;
        let mut merge = Self { notes: Vec::new(), after: before.clone(), before };
        for source in sources {
            merge.fold_in(workspace, keeper, source)?;
        }
        Ok(merge)
    }

    pub fn body(&self) -> Result<String> {
        let bytes = self.after.get(Path::new(FILE_NAME)).map_or(&[][..], |(_, bytes)| bytes);
        Ok(Document::parse(crate::files::decode(bytes, FILE_NAME.as_ref())?, FILE_NAME.as_ref())?
            .body()
            .to_owned())
    }

    /// Gives the keeper another body. The joined one goes beside SKILL.md, where its links still hold.
    pub fn with_body(mut self, keeper: &Skill, body: &str) -> Result<Self> {
        let (file, aside) = (Path::new(FILE_NAME), package::free_path("merged-sources.md", &self.after));
        self.after.insert(aside.clone(), (Mode::File, self.body()?.into_bytes()));
        let (link, aside) = (crate::skill::markdown::link_text(&aside), aside.display());
        let body = crate::skill::markdown::appended(
            body.to_owned(),
            &format!("The texts that this was written from: [{link}]({link})"),
            "\n",
        );
        edit_file(&mut self.after, keeper, file, |text| Ok(Document::parse(text, file)?.with_body(&body)))?;
        self.notes.push(format!("{} gets a new body, and keeps the joined one in {aside}", keeper.name()));
        Ok(self)
    }

    pub fn diff(&self) -> String {
        diff_files(&self.before, &self.after).1
    }

    /// Fails if something stands against the merge.
    pub fn check(workspace: &Workspace, keeper: &Skill, sources: &[&Skill], force: bool) -> Result<()> {
        check_absorbable(workspace, keeper, sources, force)?;
        keeper.require_editable(force)
    }

    /// The keeper's step comes first, and is read back before any source is archived.
    pub fn steps(&self, writer: &Writer, keeper: &Skill, sources: &[&Skill]) -> Result<Vec<Step>> {
        let names: Vec<_> = sources.iter().map(|source| source.name()).collect();
        let reason = format!("took in {}", names.join(", "));
        let mut step = writer.rewrite_step(keeper, Action::Merge, reason, &self.after)?;
        // A pin was meant to keep that work, which is now the keeper's.
        step.after.record.pinned |= !keeper.is_pinned() && sources.iter().any(|source| source.is_pinned());
        Ok([vec![step], absorb_steps(writer, keeper, sources, "merged into")].concat())
    }

    fn fold_in(&mut self, workspace: &Workspace, keeper: &Skill, source: &Skill) -> Result<()> {
        let mut files = workspace.files(source)?;
        files.remove(Path::new(FILE_NAME));
        let moving = Move::new(source, files, keeper, &self.after);
        let of_keeper = |note| format!("{} {note}", keeper.name());
        self.notes.extend(moving.notes().map(of_keeper));
        self.after.extend(moving.files());

        let aside = package::free_path(format!("references/merged-{}.md", moving.label), &self.after);
        let (file, mut overruled) = (Path::new(FILE_NAME), None);
        edit_file(&mut self.after, keeper, file, |text| {
            let joined =
                sections::join(Document::parse(text, file)?, &workspace.document(source)?, &moving, &aside)?;
            self.notes.extend(joined.notes.into_iter().map(of_keeper));
            overruled = joined.aside;
            Ok(joined.keeper)
        })?;
        self.after.extend(overruled.map(|text| (aside, (Mode::File, text.into_bytes()))));

        let unversioned =
            source.dir.as_deref().map(Package::list).transpose()?.unwrap_or_default().unversioned;
        let stays = |path: &_| format!("{} stays in the archive with {}", Path::display(path), source.name());
        self.notes.extend(unversioned.iter().map(|path| stays(path)));
        Ok(())
    }
}

/// Archives skills as absorbed by another, and touches no text.
pub fn deprecate(writer: &mut Writer, names: &[String], into: &str, force: bool) -> Result<Applied> {
    let keeper = writer.resolve(into, Prefer::Live)?;
    let sources = writer.resolve_all(names, Prefer::Live)?;
    check_absorbable(writer, keeper, &sources, force)?;
    let steps = absorb_steps(writer, keeper, &sources, "deprecated in favour of");
    writer.apply(steps)
}

fn absorb_steps(workspace: &Workspace, keeper: &Skill, sources: &[&Skill], how: &str) -> Vec<Step> {
    let (reason, mut steps) = (format!("{how} {}", keeper.name()), Vec::new());
    for source in sources {
        let record = match source.is_live() {
            true => workspace.archive_step(source, &reason, &steps).after.record,
            false => source.record.clone(),
        };
        let record = Record { absorbed_into: Some(keeper.key.clone()), ..record };
        steps.push(workspace.step(source, Action::Absorb, &reason, record));
    }
    steps
}

fn check_absorbable(workspace: &Workspace, keeper: &Skill, sources: &[&Skill], force: bool) -> Result<()> {
    if !keeper.is_live() {
        return Err(Error::new(format!("{} is {}", keeper.name(), keeper.state()))
            .with_hint(format!("run `{}` first", workspace.restore_command(keeper))));
    }
    let involved = [sources, &[keeper]].concat();
    for source in sources {
        let real = |skill: &Skill| skill.dir.as_ref()?.canonicalize().ok();
        let overlaps = real(source).zip(real(keeper)).is_some_and(|(source_dir, keeper_dir)| {
            source.record.link.is_none() && keeper_dir.starts_with(source_dir)
        });
        if source.key == keeper.key || overlaps || source.place.inside.as_deref() == Some(keeper.path()) {
            return Err(Error::new(format!("{} and {} share their files", source.path(), keeper.path()))
                .with_hint("name skills that lie apart"));
        }
        if source.is_pinned() && !force {
            return Err(
                Error::new(format!("{} is pinned", source.name())).with_hint("unpin it, or pass `--force`")
            );
        }
        let mut unpinned = Skill::clone(source);
        unpinned.protections.retain(|protection| !matches!(protection, Protection::Pinned(_)));
        workspace.require_movable(&unpinned, &involved, force)?;
    }
    Ok(())
}
