//! Training a skill's body on tasks whose answers can be checked.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::model::Stop;
use super::session::Session;
use super::train::{Attempt, HeldOutScore, TrainingTarget, split};
use crate::error::{Error, Result};
use crate::skill::FILE_NAME;
use crate::table;

const PROMPT_KEYS: [&str; 4] = ["prompt", "task", "input", "query"];
const CHECKS: [&str; 4] = ["exact", "contains", "regex", "command"];
const CHECK_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Tasks {
    practice: Vec<Task>,
    held_out: Vec<Task>,
}

struct Task {
    prompt: String,
    check: Check,
}

enum Check {
    Exact(String),
    Contains(String),
    Matches(Regex),
    /// Gets the answer on stdin, and passes it by exiting with 0.
    Command(Vec<String>),
}

impl Tasks {
    pub fn read(file: &Path, seed: u64) -> Result<Self> {
        let hint = r#"write each like {"prompt": "2+2?", "exact": "4"}, or with contains, regex or command"#;
        let task = |(number, row): (usize, &Value)| {
            Task::of(row).map_err(|fault| {
                Error::in_file(file, format!("task {}: {fault}", number + 1)).with_hint(hint)
            })
        };
        let tasks = table::read(file, &PROMPT_KEYS, &["prompt", "exact"])?
            .iter()
            .enumerate()
            .map(task)
            .collect::<Result<Vec<_>>>()?;
        let is_in_skill =
            |file: &Path| file.ancestors().skip(1).any(|folder| folder.join(FILE_NAME).exists());
        if tasks.iter().any(|task| matches!(task.check, Check::Command(_)))
            && (is_in_skill(&crate::files::real(file)) || is_in_skill(file))
        {
            return Err(Error::in_file(
                file,
                "lies in a skill and names a command, and nothing found in a skill is run",
            )
            .with_hint("read it, and if you trust it, copy it out of the skill"));
        }
        let (practice, held_out) = split(tasks, |task| &task.prompt, seed);
        if practice.is_empty() {
            return Err(Error::in_file(file, "one task cannot be both practised and held out")
                .with_hint("write ten or more"));
        }
        Ok(Self { practice, held_out })
    }
}

impl Task {
    /// The check may be a field of the task, or be given under `check`, by itself or as `type` and `value`.
    fn of(row: &Value) -> Result<Self, String> {
        let prompt = PROMPT_KEYS
            .iter()
            .find_map(|key| row[key].as_str())
            .filter(|prompt| !prompt.trim().is_empty())
            .ok_or("it has no prompt")?;
        let holder = if row["check"].is_object() { &row["check"] } else { row };
        let named = holder["type"]
            .as_str()
            .or(holder["check"].as_str())
            .map(|kind| (kind.to_lowercase(), &holder["value"]));
        let is_given = |value: &Value| !value.is_null() && *value != "";
        let mut given = CHECKS
            .iter()
            .map(|kind| ((*kind).to_owned(), &holder[kind]))
            .chain(named)
            .filter(|(_, value)| is_given(value));
        let (Some((kind, value)), None) = (given.next(), given.next()) else {
            return Err("it needs exactly one check".to_owned());
        };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let check = match kind.as_str() {
            "exact" => Check::Exact(text),
            "contains" => Check::Contains(text),
            "regex" => Check::Matches(Regex::new(&text).map_err(|cause| cause.to_string())?),
            "command" => {
                let words =
                    if value.is_array() { Some(crate::skill::leaves(value)) } else { shlex::split(&text) };
                Check::Command(
                    words
                        .filter(|words| !words.is_empty())
                        .ok_or("its command is empty, or has an open quote")?,
                )
            }
            other => return Err(format!("there is no check called {other}")),
        };
        Ok(Self { prompt: prompt.to_owned(), check })
    }

    fn attempt(&self, session: &Session, body: &str) -> Result<Attempt, Stop> {
        let answer = session.ask(body, &self.prompt)?;
        let (passed, wanted) = match &self.check {
            Check::Exact(text) => (answer == text.trim(), format!("exactly {text}")),
            Check::Contains(text) => (answer.contains(text), format!("an answer that contains {text}")),
            Check::Matches(pattern) => {
                (pattern.is_match(&answer), format!("an answer that matches /{pattern}/"))
            }
            Check::Command(words) => match crate::process::run(
                Command::new(&words[0]).args(&words[1..]),
                answer.as_bytes(),
                Some(CHECK_TIMEOUT),
            ) {
                Ok(output) => (
                    output.status.success(),
                    format!(
                        "to pass a check, which said: {}",
                        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
                    ),
                ),
                Err(cause) if cause.kind() == std::io::ErrorKind::TimedOut => {
                    (false, format!("to pass a check: {cause}"))
                }
                Err(cause) => {
                    return Err(Error::new(format!("cannot run {}: {cause}", words[0]))
                        .with_hint("fix that task's command")
                        .into());
                }
            },
        };
        Ok(Attempt { task: self.prompt.clone(), answer, wanted, passed })
    }
}

pub struct Body<'a> {
    pub tasks: &'a Tasks,
    pub session: &'a Session<'a>,
}

impl TrainingTarget for Body<'_> {
    fn brief(&self) -> &'static str {
        "The text is the skill's body. A model was given it as its instructions, and then each task."
    }

    fn separator(&self, _text: &str) -> &'static str {
        "\n"
    }

    fn attempt_practice(&self, text: &str) -> Result<Vec<Attempt>, Stop> {
        self.tasks.practice.iter().map(|task| task.attempt(self.session, text)).collect()
    }

    fn score_held_out(&self, text: &str) -> Result<HeldOutScore, Stop> {
        let attempts = self
            .tasks
            .held_out
            .iter()
            .map(|task| task.attempt(self.session, text))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(HeldOutScore {
            passed: attempts.iter().filter(|attempt| attempt.passed).count(),
            of: attempts.len(),
            disqualified: None,
        })
    }
}
