//! `curator improve`

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::App;
use crate::answers::{self, as_json};
use crate::config::Improve;
use crate::error::Result;
use crate::improve::{self, Job, Model};
use crate::observe::{Machine, Prefer, Snapshot};
use crate::ops;
use crate::words::count;

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path
    name: String,
    /// Improve how tasks are routed to it; this is the default
    #[arg(long, conflicts_with = "tasks")]
    description: bool,
    /// Improve its body on these tasks, each with a prompt and a check
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// Put this SKILL.md of your own through the same test
    #[arg(long, value_name = "FILE")]
    candidate: Option<PathBuf>,
    /// Decides which cases are held out
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many rounds of edits to try [default: from the policy]
    #[arg(long, value_name = "N")]
    epochs: Option<u8>,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(clap::Args)]
pub struct ModelArgs {
    /// An OpenAI-compatible endpoint [default: from the policy]
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The model to ask there [default: from the policy]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Stop after this many calls to the model [default: from the policy]
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
}

#[derive(Serialize)]
struct Answer<'a> {
    library: &'a str,
    name: &'a str,
    proposals: Vec<Value>,
    diff: Option<&'a str>,
    held_out: usize,
    before: usize,
    after: usize,
    log: &'a [String],
    calls: u64,
    tokens: u64,
    out_of_budget: bool,
}

impl ModelArgs {
    pub fn model(&self, app: &App) -> Option<Model> {
        let policy = app.context.policy.improve.clone();
        Model::of(
            &app.context,
            &Improve {
                endpoint: self.endpoint.clone().or(policy.endpoint),
                model: self.model.clone().unwrap_or(policy.model),
                max_calls: self.max_calls.unwrap_or(policy.max_calls),
                ..policy
            },
        )
    }
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let library = app.library_of(std::slice::from_ref(&self.name))?;
        let machine = Machine::new(vec![Snapshot::read_without_logs(&app.context, &library)?]);
        let snapshot = &machine.snapshots[0];
        let model = self.model.model(app);
        let skill = snapshot.resolve(&self.name, Prefer::Live)?;
        if !skill.is_live() {
            return Err(ops::not_live(snapshot, skill));
        }
        skill.require_editable(true)?;
        if app.previews(|| format!("train {}, and propose the result if it scores higher", skill.name())) {
            return Ok(());
        }
        let epochs = self.epochs.unwrap_or(app.context.policy.improve.epochs).into();
        let job = Job {
            tasks: self.tasks.as_deref(),
            candidate: self.candidate.as_deref(),
            seed: self.seed,
            epochs,
        };
        let improved = improve::improve(&app.context, snapshot, skill, &job, model.as_ref())?;
        if let Some(failure) = &improved.failure {
            app.output.fail(failure);
        }
        let training = &improved.training;
        let (calls, tokens) = model.map_or((0, 0), |model| (model.calls.get(), model.tokens.get()));
        let diff =
            improved.proposal.as_ref().map(|proposal| ops::proposal_diff(&machine, proposal)).transpose()?;
        let json = || {
            as_json(Answer {
                library: &library.name,
                name: skill.name(),
                proposals: improved
                    .proposal
                    .iter()
                    .map(|proposal| answers::proposal(&library, proposal))
                    .collect(),
                diff: diff.as_deref(),
                held_out: training.before.of,
                before: training.before.passed,
                after: training.after.passed,
                log: &training.log,
                calls,
                tokens,
                out_of_budget: improved.is_out_of_budget,
            })
        };
        app.output.emit(json, |text| {
            training.log.iter().for_each(|line| text.line(line));
            text.gap();
            text.block(diff.as_deref().unwrap_or_default());
            text.gap();
            let before = &training.before;
            let after = &training.after;
            if before.of > 0 {
                text.line(format!(
                    "Held-out cases passed: {} of {} before, {} after.",
                    before.passed, before.of, after.passed
                ));
            }
            if calls > 0 {
                text.line(format!(
                    "The model got {} and about {}.",
                    count(calls, "call"),
                    count(tokens, "token")
                ));
            }
            if improved.is_out_of_budget {
                text.line("The budget ran out; the same command goes on from here.");
            }
            text.line(match &improved.proposal {
                Some(proposal) => format!(
                    "The skill is unchanged until you accept: {}",
                    library.command(&["accept", &proposal.id])
                ),
                None if improved.is_out_of_budget || improved.failure.is_some() => {
                    "Nothing is proposed yet.".to_owned()
                }
                None => "Nothing new scored higher, so nothing is proposed.".to_owned(),
            });
        });
        Ok(())
    }
}
