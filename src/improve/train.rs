//! The loop, after SkillOpt: attempt, reflect, apply a few edits, and keep the result only if it scores
//! strictly higher on cases that the reflection never sees.

use std::collections::HashSet;

use super::edits::Edit;
use super::model::Stop;
use super::session::Session;
use crate::context::Context;
use crate::error::Result;
use crate::words::shorten;

/// The most edits in one candidate, in the first epoch and in the last.
const MOST_EDITS: [usize; 2] = [4, 2];
const ATTEMPTS_PER_REFLECTION: usize = 8;
const REFLECTION: &str = include_str!("prompts/reflect.txt");

/// What is being trained, and how it is scored.
pub trait TrainingTarget {
    /// What the text is, for the reflecting model.
    fn brief(&self) -> &'static str;
    /// What goes between this text and an addition.
    fn separator(&self, text: &str) -> &'static str;
    fn attempt_practice(&self, text: &str) -> Result<Vec<Attempt>, Stop>;
    fn score_held_out(&self, text: &str) -> Result<HeldOutScore, Stop>;
    /// Candidates that need no model, each as its edits.
    fn edits_without_model(&self, _text: &str, _attempts: &[Attempt]) -> Vec<Vec<Edit>> {
        Vec::new()
    }
}

pub struct Attempt {
    pub task: String,
    pub answer: String,
    pub wanted: String,
    pub passed: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct HeldOutScore {
    pub passed: usize,
    pub of: usize,
    /// Why the text fails whatever its score.
    pub disqualified: Option<String>,
}

#[derive(Default)]
pub struct Training {
    pub before: HeldOutScore,
    pub after: HeldOutScore,
    /// The best text, if it is better than the first.
    pub best: Option<String>,
    pub kept: Vec<Edit>,
    pub rejected: Vec<Edit>,
    /// What became of each candidate.
    pub log: Vec<String>,
}

pub struct Trainer<'a> {
    pub context: &'a Context,
    pub target: &'a dyn TrainingTarget,
    pub session: Option<&'a Session<'a>>,
    pub epochs: usize,
}

impl Trainer<'_> {
    /// What was achieved before a stop stays in `training`.
    pub fn train(&self, original: &str, training: &mut Training) -> Result<(), Stop> {
        self.begin(original, training)?;
        for epoch in 0..self.epochs {
            (self.context.progress)("Training", epoch, self.epochs);
            if training.after.passed == training.after.of {
                training.log.push("every held-out case passes, so nothing can score higher".to_owned());
                break;
            }
            let [first, last] = MOST_EDITS;
            let most = first - (first - last) * epoch / (self.epochs - 1).max(1);
            let text = training.best.clone().unwrap_or_else(|| original.to_owned());
            log_if_unanswered(self.epoch(&text, most, training), training)?;
        }
        Ok(())
    }

    pub fn begin(&self, original: &str, training: &mut Training) -> Result<(), Stop> {
        training.before = self.target.score_held_out(original)?;
        training.after = training.before.clone();
        Ok(())
    }

    /// Says whether the candidate is the new best.
    pub fn judge(&self, candidate: String, label: &str, training: &mut Training) -> Result<bool, Stop> {
        let score = self.target.score_held_out(&candidate)?;
        let is_better = score.disqualified.is_none() && score.passed > training.after.passed;
        let comparison = format!("{} of {} against {}", score.passed, score.of, training.after.passed);
        let verdict = if is_better { "accepted" } else { "rejected" };
        training
            .log
            .push(format!("{verdict} ({}): {label}", score.disqualified.clone().unwrap_or(comparison)));
        if is_better {
            training.best = Some(candidate);
            training.after = score;
        }
        Ok(is_better)
    }

    fn epoch(&self, text: &str, most: usize, training: &mut Training) -> Result<(), Stop> {
        let attempts = self.target.attempt_practice(text)?;
        let ideas = match self.session {
            Some(session) => vec![self.reflect(session, text, &attempts, training)?],
            None => self.target.edits_without_model(text, &attempts),
        };
        for edits in ideas {
            let mut candidate = text.to_owned();
            let mut applied = Vec::new();
            let rejected: HashSet<_> = training.rejected.iter().map(Edit::gist).collect();
            for edit in edits.into_iter().filter(|edit| !rejected.contains(&edit.gist())) {
                if applied.len() == most {
                    break;
                }
                if let Some(next) = edit.applied(&candidate, self.target.separator(&candidate)) {
                    candidate = next;
                    applied.push(edit);
                }
            }
            let label = applied.iter().map(Edit::in_words).collect::<Vec<_>>().join("; ");
            if !applied.is_empty() && self.judge(candidate, &label, training)? {
                training.kept.extend(applied);
                break;
            }
            training.rejected.extend(applied);
        }
        Ok(())
    }

    /// Failures go first, so that their edits win a tie.
    fn reflect(
        &self,
        session: &Session,
        text: &str,
        attempts: &[Attempt],
        training: &mut Training,
    ) -> Result<Vec<Edit>, Stop> {
        let (successes, failures): (Vec<_>, Vec<_>) = attempts.iter().partition(|attempt| attempt.passed);
        let rejected: String =
            training.rejected.iter().rev().take(20).map(|edit| format!("- {}\n", edit.in_words())).collect();
        let mut suggested = Vec::new();
        for batch in
            failures.chunks(ATTEMPTS_PER_REFLECTION).chain(successes.chunks(ATTEMPTS_PER_REFLECTION).take(1))
        {
            let (brief, shown): (_, String) =
                (self.target.brief(), batch.iter().map(|attempt| attempt.shown()).collect());
            // The count keeps a malformed reply from being served again from the session.
            let round = training.log.len() + 1;
            let prompt = format!(
                "Round {round}. {brief}\n\n<text>\n{text}\n</text>\n\n{shown}\
                 <rejected>\n{rejected}</rejected>"
            );
            let edits = Edit::all_in(&session.ask(REFLECTION, &prompt)?);
            if edits.is_empty() {
                training.log.push("a reply had no usable edit".to_owned());
            }
            suggested.extend(edits);
        }
        Ok(Edit::ranked(suggested))
    }
}

/// A call that gets no answer costs one candidate.
fn log_if_unanswered(result: Result<(), Stop>, training: &mut Training) -> Result<(), Stop> {
    let Err(Stop::Unanswered(error)) = result else { return result };
    training.log.push(format!("a candidate was lost: {error}"));
    Ok(())
}

impl Attempt {
    fn shown(&self) -> String {
        let [task, answer, wanted] = [&self.task, &self.answer, &self.wanted].map(|text| shorten(text, 1500));
        let result = if self.passed { "passed" } else { "failed" };
        format!(
            "<attempt result=\"{result}\">\nTask: {task}\nAnswer: {answer}\nWanted: {wanted}\n</attempt>\n\n"
        )
    }
}

/// Cases for practice and, from the rest, those held out. A repeated case is on one side only.
pub fn split<T>(mut cases: Vec<T>, text: impl Fn(&T) -> &str, seed: u64) -> (Vec<T>, Vec<T>) {
    let order = |case: &T| {
        crate::files::stable_hash(format!("{} {seed} of the split", text(case).trim())).rotate_left(32)
    };
    cases.sort_by_cached_key(order);
    cases.dedup_by(|a, b| order(a) == order(b));
    let held_out = cases.split_off(cases.len() / 2);
    (cases, held_out)
}
