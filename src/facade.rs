//! The public Rust interface. It is small because all of it has to keep working in every release.

use std::path::{Path, PathBuf};

use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::context::Context;
use crate::duplicate::{self, Draft, Level};
use crate::error::{Error, Result};
use crate::lifecycle::{Change, Verdict};
use crate::model::State;
use crate::observe::{Library, Selection};
use crate::route::{self, Router};
use crate::{job, ops, txn};

/// One library of skills. Every call looks at the disk and the policy afresh.
#[derive(Debug, Clone)]
pub struct Curator {
    root: PathBuf,
    policy: Option<PathBuf>,
}

/// What a run does about one skill.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Decision {
    /// The skill's name.
    pub name: String,
    /// Its folder before the run, relative to the library.
    pub path: String,
    /// Its state before the run.
    pub state: State,
    /// `None` if it stays as it is.
    pub change: Option<Change>,
    /// Why, in words.
    pub reason: String,
}

/// What a run did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunSummary {
    /// One for each skill.
    pub decisions: Vec<Decision>,
    /// What could not be read or moved. The rest of the run went on.
    pub failures: Vec<Error>,
}

/// Whether a draft may be created, and what it is like.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DraftCheck {
    /// The answer.
    pub verdict: duplicate::Verdict,
    /// Those that block come first, then the most alike.
    pub matches: Vec<Likeness>,
    /// Up to three skills that the draft may repeat, the best first. Empty if the verdict is clear.
    pub nearest: Vec<SkillRef>,
}

/// A skill that is like a draft, or has its name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Likeness {
    /// The skill.
    pub skill: SkillRef,
    /// How alike their contents are.
    pub level: Level,
    /// Whether the draft's name is taken by it.
    pub same_name: bool,
    /// The evidence, in words.
    pub reasons: Vec<String>,
}

/// The skills for a task.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Routing {
    /// `None` if no skill fits.
    pub primary: Option<SkillRef>,
    /// At most two.
    pub support: Vec<SkillRef>,
    /// Whether another skill was too close to the primary to tell.
    pub uncertain: bool,
    /// Those that are not live, and fit better than any that is.
    pub archived: Vec<SkillRef>,
}

/// One skill of the library.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SkillRef {
    /// Its name.
    pub name: String,
    /// Its folder, relative to the library.
    pub path: String,
    /// Its state.
    pub state: State,
}

impl Curator {
    /// Opens the folder of skills at `root`, under the user's own policy.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        crate::library::require_root(root.as_ref())?;
        Ok(Self { root: root.as_ref().to_owned(), policy: None })
    }

    /// Uses this policy file instead of the user's.
    #[must_use]
    pub fn with_policy(self, file: impl AsRef<Path>) -> Self {
        Self { policy: Some(file.as_ref().to_owned()), ..self }
    }

    /// What [`apply`](Self::apply) would do now. Writes nothing.
    pub fn plan(&self) -> Result<Vec<Decision>> {
        Ok(self.run(true)?.decisions)
    }

    /// Runs the lifecycle, as `curator run` does.
    pub fn apply(&self) -> Result<RunSummary> {
        self.run(false)
    }

    /// Brings back an archived or removed skill, as `curator restore` does.
    pub fn restore(&self, name: &str) -> Result<()> {
        let (context, library) = self.enter()?;
        txn::transact_despite_damage(&context, &[library], |snapshot| ops::restore(snapshot, name))?
            .into_result()
            .map(drop)
    }

    /// Checks the text of a SKILL.md, as `curator check-new` does.
    pub fn check(&self, draft: &str) -> Result<DraftCheck> {
        let (context, library) = self.enter()?;
        let catalog = Catalog::open(&context, std::slice::from_ref(&library), Freshness::Check)?;
        let check = duplicate::check(&catalog, &Draft::parse(draft.to_owned(), Path::new("the draft"))?)?;
        let likeness = |found: duplicate::Match| Likeness {
            skill: skill_ref(found.skill),
            level: found.judgement.level,
            same_name: found.same_name,
            reasons: found.judgement.reasons,
        };
        Ok(DraftCheck {
            verdict: check.verdict,
            matches: check.matches.into_iter().map(likeness).collect(),
            nearest: check.nearest.iter().map(|near| skill_ref(near.skill)).collect(),
        })
    }

    /// Chooses the skills for a task, as `curator route` does, but logs nothing.
    pub fn route(&self, task: &str) -> Result<Routing> {
        let (context, library) = self.enter()?;
        let catalog = Catalog::open(&context, std::slice::from_ref(&library), Freshness::Check)?;
        let route = Router::new(&catalog, route::Options::default()).route(task)?;
        let all = |candidates: &[route::Candidate]| {
            candidates.iter().map(|candidate| skill_ref(candidate.skill)).collect()
        };
        let primary = route.primary.as_ref().map(|primary| skill_ref(primary.skill));
        let uncertain = route.is_uncertain();
        Ok(Routing { primary, support: all(&route.support), uncertain, archived: all(&route.archived) })
    }

    fn run(&self, dry_run: bool) -> Result<RunSummary> {
        let (context, library) = self.enter()?;
        let run = job::run(&context, &[library], job::Options { dry_run, ..job::Options::default() })?
            .0
            .swap_remove(0);
        let decision = |verdict: Verdict| Decision {
            reason: verdict.explanation(),
            name: verdict.name,
            path: verdict.path,
            state: verdict.state,
            change: verdict.change,
        };
        Ok(RunSummary { decisions: run.verdicts.into_iter().map(decision).collect(), failures: run.failures })
    }

    fn enter(&self) -> Result<(Context, Library)> {
        let context = Context::load(self.policy.as_deref(), None)?;
        let selection = Selection { root: Some(self.root.clone()), ..Selection::default() };
        let library = selection.first_library(&context)?;
        Ok((context, library))
    }
}

fn skill_ref(skill: CatalogHit) -> SkillRef {
    SkillRef {
        name: skill.name().to_owned(),
        path: skill.path().to_owned(),
        state: skill.indexed.record.state,
    }
}
