//! `curator merge` and `curator deprecate`

use serde_json::json;

use super::App;
use crate::duplicate::{self, Merge};
use crate::error::Result;
use crate::improve::{self, Model};
use crate::workspace::{Prefer, Skill, Workspace, Writer};

#[derive(clap::Args)]
pub struct Skills {
    /// The skills to archive
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<String>,
    /// The skill that takes over their work
    #[arg(long, value_name = "TARGET")]
    into: String,
    /// Go ahead although a skill is pinned, is an installer's, or is needed by a job or another skill
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    skills: Skills,
    /// Print what the target would gain, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Have your language model write one coherent text, and store that as a proposal
    #[arg(long, conflicts_with = "dry_run")]
    rewrite: bool,
    #[command(flatten)]
    model: super::improve::ModelArgs,
}

impl Skills {
    pub fn deprecate(self, app: &App) -> Result<()> {
        app.change(&self.names(), |writer| {
            duplicate::deprecate(writer, &self.sources, &self.into, self.force)
        })
    }

    fn names(&self) -> Vec<String> {
        self.sources.iter().chain([&self.into]).cloned().collect()
    }

    fn plan<'w>(&self, workspace: &'w Workspace) -> Result<(&'w Skill, Vec<&'w Skill>, Merge)> {
        let keeper = workspace.resolve(&self.into, Prefer::Live)?;
        let sources = workspace.resolve_all(&self.sources, Prefer::Live)?;
        Merge::check(workspace, keeper, &sources, self.force)?;
        let merge = Merge::plan(workspace, keeper, &sources)?;
        Ok((keeper, sources, merge))
    }
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        if !self.dry_run && !self.rewrite {
            return app.change(&self.skills.names(), |writer: &mut Writer| {
                let (keeper, sources, merge) = self.skills.plan(writer)?;
                let steps = merge.steps(writer, keeper, &sources)?;
                Ok(writer.apply(steps)?.with_notes(merge.notes))
            });
        }
        let library = app.library_of(&self.skills.names())?;
        let workspace = Workspace::read(&app.context, &library)?;
        workspace.require_whole_view()?;
        let (keeper, sources, merge) = self.skills.plan(&workspace)?;
        if self.rewrite {
            let proposal = improve::propose_rewrite(
                &workspace,
                keeper,
                &sources,
                &self.model.model(app).ok_or_else(Model::missing)?,
            )?;
            Writer::open(&app.context, &library)?.stage(std::slice::from_ref(&proposal))?;
            super::proposals::show(app, &workspace, &proposal);
            return Ok(());
        }
        let sources: Vec<_> = sources.iter().map(|source| source.path()).collect();
        app.output.emit(
            || json!({"changes": [], "notes": merge.notes, "diff": merge.diff(), "dry_run": true}),
            |text| {
                merge.notes.iter().for_each(|note| text.line(note));
                text.gap();
                text.block(&merge.diff());
                text.gap();
                text.line(format!("This was a dry run. A merge would then archive {}.", sources.join(", ")));
            },
        );
        Ok(())
    }
}
