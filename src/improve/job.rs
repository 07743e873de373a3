//! One training of one skill, from its files to a stored proposal.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edits::Edit;
use super::model::{Model, Stop};
use super::routing::Routing;
use super::session::Session;
use super::tasks::{Body, Tasks};
use super::train::{Trainer, Training, TrainingTarget};
use crate::catalog::Catalog;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Id, Proposal, Proposed};
use crate::observe::{self, Skill, Snapshot};
use crate::skill::{Document, FILE_NAME};
use crate::store::Stored;
use crate::txn::Transaction;
use crate::{files, library};

const MOST_REMEMBERED: usize = 200;

/// With neither file, the description is trained.
#[derive(Default)]
pub struct Job<'a> {
    /// Train the body on these.
    pub tasks: Option<&'a Path>,
    /// Judge this SKILL.md, in place of any training.
    pub candidate: Option<&'a Path>,
    pub seed: u64,
    pub epochs: usize,
}

pub struct Improved {
    pub training: Training,
    pub proposal: Option<Proposal>,
    pub is_out_of_budget: bool,
    /// What ended the training early.
    pub failure: Option<Error>,
}

/// What earlier trainings of one skill have learnt.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    rejected_in_body: Vec<Edit>,
    rejected_in_description: Vec<Edit>,
    /// The skill's content and its count of failures when it was last worked on overnight.
    pub overnight: Option<(Id, usize)>,
}

/// Holds no lock while it trains, and never changes the skill.
pub fn improve(
    context: &Context,
    snapshot: &Snapshot,
    skill: &Skill,
    job: &Job,
    model: Option<&Model>,
) -> Result<Improved> {
    let document = observe::document(snapshot, skill)?;
    require_no_secret(context, skill, document.text())?;
    let candidate = job.candidate.map(|file| read_candidate(file, &document, job)).transpose()?;
    if let Some(candidate) = &candidate {
        require_no_secret(context, skill, candidate.text())?;
    }
    // Judging a candidate by its routing asks no model.
    let model = if job.candidate.is_some() && job.tasks.is_none() { None } else { model };
    let private_files = if model.is_some() { private_files(snapshot, skill)? } else { Vec::new() };
    for file in job.tasks.iter().chain(&job.candidate) {
        if private_files.contains(&files::real(file)) {
            return Err(Error::in_file(file, "is ignored by git or private, so it is not sent to a model")
                .with_hint("copy it out of the skill if it may be"));
        }
    }
    let tasks = job.tasks.map(|file| Tasks::read(file, job.seed)).transpose()?;
    let catalog = Catalog::of(context, snapshot)?;
    files::create_private_dir(&snapshot.store.trainings())?;
    let replies = memory_file(snapshot, skill, job.replies());
    let session = model.map(|model| Session::resume(context, model, replies));
    let text_of = |document: &Document| match (&tasks, &candidate) {
        (Some(_), _) => document.body().replace("\r\n", "\n"),
        (None, Some(_)) => document.text().to_owned(),
        (None, None) => document.description(),
    };
    let target: Box<dyn TrainingTarget> = match &tasks {
        Some(tasks) => Box::new(Body { tasks, session: session.as_ref().ok_or_else(Model::missing)? }),
        None => Box::new(Routing::new(
            &catalog,
            catalog.resolve(skill.key.as_str())?,
            &document,
            candidate.is_some(),
            job.seed,
            &private_files,
        )?),
    };
    let mut memory = Memory::of(snapshot, skill)?;
    let rejected =
        if tasks.is_some() { &mut memory.rejected_in_body } else { &mut memory.rejected_in_description };
    let mut training = Training { rejected: rejected.clone(), ..Training::default() };
    let trainer = Trainer { context, target: &*target, session: session.as_ref(), epochs: job.epochs };
    let stop = match &candidate {
        Some(candidate) => (trainer.begin(&text_of(&document), &mut training))
            .and_then(|()| trainer.judge(text_of(candidate), "the candidate", &mut training).map(drop)),
        None => trainer.train(&text_of(&document), &mut training),
    };
    drop(target);
    if candidate
        .as_ref()
        .is_some_and(|candidate| tasks.is_some() && has_other_frontmatter(candidate, &document))
    {
        training.log.push("the candidate's frontmatter is left out, as tasks score only a body".to_owned());
    }

    let change = training.best.clone().map(|best| match (&tasks, &candidate) {
        (Some(_), _) => Proposed::Improve { text: document.with_body(&best) },
        (None, Some(_)) => Proposed::Improve { text: best },
        (None, None) => Proposed::Describe { description: best },
    });
    let proposal = change
        .map(|change| proposal(skill, change, &training))
        .filter(|proposal| observe::is_open(snapshot, proposal));
    if let Some(proposal) = &proposal {
        Transaction::begin(context, &snapshot.library)?.add_proposals(0, vec![proposal.clone()])?;
    }
    // A training resumes only if it is asked the same again, so it learns nothing until its result is stored.
    if stop.is_ok() {
        *rejected = training.rejected[training.rejected.len().saturating_sub(MOST_REMEMBERED)..].to_vec();
        memory.remember(snapshot, skill)?;
        if let Some(session) = session {
            session.finish();
        }
    }
    let (is_out_of_budget, failure) = match stop {
        Err(Stop::Broken(error) | Stop::Unanswered(error)) => (false, Some(error)),
        other => (other.is_err(), None),
    };
    Ok(Improved { training, proposal, is_out_of_budget, failure })
}

/// The real paths of the skill's files that no model is sent. Fails if its SKILL.md is one of them.
pub(super) fn private_files(snapshot: &Snapshot, skill: &Skill) -> Result<Vec<PathBuf>> {
    let Some(dir) = &skill.dir else { return Ok(Vec::new()) };
    let private = library::private_files(&snapshot.library.root, dir)?;
    if private.contains(Path::new(FILE_NAME)) {
        return Err(Error::new(format!("{} is not sent to a model, as git ignores it", skill.name()))
            .with_hint("`git check-ignore -v SKILL.md` in its folder names the rule"));
    }
    Ok(private.iter().map(|path| files::real(&dir.join(path))).collect())
}

/// The text would go to the model, and into a proposal.
pub(super) fn require_no_secret(context: &Context, skill: &Skill, text: &str) -> Result<()> {
    let found = crate::secret::in_file(FILE_NAME.as_ref(), text.as_bytes());
    found.iter().find(|secret| !secret.is_among(&context.policy.secrets.allow)).map_or(Ok(()), |found| {
        Err(Error::new(format!("{} was left as it is, as its text has a secret: {found}", skill.name()))
            .with_hint(found.advice()))
    })
}

/// A whole SKILL.md must keep its name, by which the cases and the hosts know it.
fn read_candidate(file: &Path, original: &Document, job: &Job) -> Result<Document> {
    let candidate = Document::read(&if file.is_dir() { file.join(FILE_NAME) } else { file.into() })?;
    match original.name().filter(|name| job.tasks.is_none() && candidate.name().as_ref() != Some(name)) {
        Some(name) => Err(Error::in_file(file, format!("is not a version of {name}"))
            .with_hint(format!("pass a whole SKILL.md, with `name: {name}`"))),
        None => Ok(candidate),
    }
}

fn has_other_frontmatter(candidate: &Document, original: &Document) -> bool {
    let [new, old] = [candidate, original].map(|document| document.with_body("").replace('\r', ""));
    !new.trim().is_empty() && new != old
}

fn proposal(skill: &Skill, change: Proposed, training: &Training) -> Proposal {
    let before = &training.before;
    let after = &training.after;
    let scores =
        format!("held-out cases passed: {} of {} before, {} after", before.passed, before.of, after.passed);
    let evidence = [scores].into_iter().chain(training.kept.iter().map(Edit::in_words)).collect();
    let part = if matches!(change, Proposed::Describe { .. }) { "the description of " } else { "" };
    Proposal {
        is_trained: true,
        ..Proposal::new(change, &[skill], format!("improve {part}{}", skill.name()), evidence)
    }
}

fn memory_file(snapshot: &Snapshot, skill: &Skill, extension: &str) -> PathBuf {
    snapshot.store.trainings().join(format!("{}.{extension}", skill.key))
}

impl Job<'_> {
    /// Each kind of job keeps its own, so that finishing one does not cost another its place.
    fn replies(&self) -> &'static str {
        match (self.candidate, self.tasks) {
            (Some(_), _) => "candidate-replies",
            (None, Some(_)) => "body-replies",
            (None, None) => "description-replies",
        }
    }
}

impl Stored for Memory {
    /// After the skill's key.
    const FILE: &str = "json";
}

impl Memory {
    pub(super) fn of(snapshot: &Snapshot, skill: &Skill) -> Result<Self> {
        Ok(Self::load(&memory_file(snapshot, skill, Self::FILE))?.unwrap_or_default())
    }

    pub(super) fn remember(&self, snapshot: &Snapshot, skill: &Skill) -> Result<()> {
        self.save(&memory_file(snapshot, skill, Self::FILE))
    }
}
