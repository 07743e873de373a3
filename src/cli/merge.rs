//! `curator merge`, `curator deprecate` and `curator rename`

use std::path::PathBuf;

use serde::Serialize;

use super::App;
use crate::error::{Error, Result};
use crate::improve::{self, Model};
use crate::model::Plan;
use crate::observe::{Library, Machine, Prefer, Snapshot};
use crate::ops::{self, Target, Text};
use crate::txn::{self, Transaction};
use crate::{files, skill};

#[derive(clap::Args)]
pub struct Options {
    /// Go ahead although a skill is pinned, is an installer's, or is needed by a job or another skill
    #[arg(long)]
    force: bool,
    /// Also change the jobs and settings that name the skill or its files
    #[arg(long)]
    repoint: bool,
}

#[derive(clap::Args)]
pub struct Skills {
    /// The skills to archive
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<String>,
    /// The skill that takes over their work
    #[arg(long, value_name = "TARGET")]
    into: String,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    skills: Skills,
    /// The SKILL.md to give the target, in place of the one that the curator would write
    #[arg(long, value_name = "FILE", conflicts_with = "rewrite")]
    draft: Option<PathBuf>,
    /// Have your language model write the target's text, and store that as a proposal
    #[arg(long)]
    rewrite: bool,
    #[command(flatten)]
    model: super::improve::ModelArgs,
}

#[derive(clap::Args)]
pub struct Rename {
    /// A name, folder or path
    old: String,
    /// Its new name, which its folder gets too
    new: String,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Preview {
    changes: [(); 0],
    notes: Vec<String>,
    diff: String,
    dry_run: bool,
}

impl Options {
    /// Carries out a plan for one library, with the changes that it takes in the others.
    fn change(
        &self,
        app: &App,
        library: &Library,
        decide: impl FnOnce(&Snapshot) -> Result<Plan>,
    ) -> Result<()> {
        app.change_all(&app.with_others(std::slice::from_ref(library)), |machine| {
            ops::repoint(machine, decide(snapshot_of(machine, library)?)?, self.repoint)
        })
    }
}

impl Skills {
    pub fn deprecate(self, app: &App) -> Result<()> {
        let library = app.library_of(&[&self.sources[..], std::slice::from_ref(&self.into)].concat())?;
        let force = self.options.force;
        self.options
            .change(app, &library, |snapshot| ops::deprecate(snapshot, &self.sources, &self.into, force))
    }

    fn merge(&self, snapshot: &Snapshot, draft: Option<&str>) -> Result<Plan> {
        let skills = snapshot.resolve_all(&self.sources, Prefer::Live)?;
        // An umbrella for one skill is more likely a slip of the finger.
        if skills.len() == 1 && draft.is_none() && Target::named(snapshot, &self.into)?.keeper().is_none() {
            let rename = snapshot.library.command(&["rename", &self.sources[0], &self.into]);
            let unknown = snapshot.unknown(&self.into);
            let hint = format!("`{rename}` gives a skill a new name; {}", unknown.hint().unwrap_or_default());
            return Err(unknown.with_hint(hint));
        }
        ops::merge(
            snapshot,
            &skills,
            &self.into,
            draft.map_or(Text::Generated, Text::Whole),
            self.options.force,
        )
    }
}

impl Rename {
    pub fn run(self, app: &App) -> Result<()> {
        let library = app.library_of(std::slice::from_ref(&self.old))?;
        self.options
            .change(app, &library, |snapshot| ops::rename(snapshot, &self.old, &self.new, self.options.force))
    }
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let Skills { sources, into, options } = &self.skills;
        // The target tells libraries apart, unless it is new.
        let library =
            app.library_of(&[&sources[..], std::slice::from_ref(into)].concat()).or_else(|error| {
                let is_new = app.library_of(std::slice::from_ref(into)).is_err();
                if is_new { app.library_of(sources) } else { Err(error) }
            })?;
        let file = self.draft.map(|path| if path.is_dir() { path.join(skill::FILE_NAME) } else { path });
        let draft = file.map(|file| files::read_text(&file, skill::MAX_BYTES)).transpose()?;
        let merge = |snapshot: &Snapshot| self.skills.merge(snapshot, draft.as_deref());
        if app.context.is_dry_run && self.rewrite {
            return Err(Error::new("`--rewrite` has no dry run")
                .with_hint("it only stores a proposal; leave out `--dry-run`"));
        }
        if !app.context.is_dry_run && !self.rewrite {
            return options.change(app, &library, merge);
        }
        let machine = Machine::read(&app.context, &app.with_others(std::slice::from_ref(&library)))?;
        let snapshot = snapshot_of(&machine, &library)?;
        let plan = ops::repoint(&machine, merge(snapshot)?, options.repoint)?;
        let checked = txn::validate(&app.context, &machine, plan.clone())?;
        if self.rewrite {
            let model = self.model.model(app).ok_or_else(Model::missing)?;
            let skills = snapshot.resolve_all(sources, Prefer::Live)?;
            let proposal = improve::propose_rewrite(&app.context, snapshot, &skills, into, &model)?;
            Transaction::begin(&app.context, &library)?.add_proposals(0, vec![proposal.clone()])?;
            super::proposals::show(app, &machine, &proposal);
            return Ok(());
        }
        checked.warnings.iter().for_each(|warning| app.output.warn(warning));
        let mut notes = checked.notes;
        notes.extend(checked.settings.values().flat_map(|settings| settings.summaries()));
        let preview = Preview { changes: [], notes, diff: ops::plan_diff(&machine, &plan)?, dry_run: true };
        let retired: Vec<_> =
            plan.steps.iter().filter(|step| step.retires()).map(|step| &*step.before().record.path).collect();
        app.output.emit(
            || &preview,
            |text| {
                preview.notes.iter().for_each(|note| text.line(note));
                text.gap();
                text.block(&preview.diff);
                text.gap();
                text.line(format!("This was a dry run. A merge would then archive {}.", retired.join(", ")));
            },
        );
        Ok(())
    }
}

fn snapshot_of<'m>(machine: &'m Machine, library: &Library) -> Result<&'m Snapshot> {
    let found = machine.snapshot_at(&library.root);
    found.ok_or_else(|| Error::in_file(&library.root, "cannot be read").with_hint("run `curator doctor`"))
}
