//! Asking the user's language model, within a budget.

use std::cell::Cell;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::keys::{self, Keys};
use crate::config::Improve;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::words::shorten;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// For a model that does not say what it used.
const BYTES_PER_TOKEN: u64 = 3;
/// What servers give as `finish_reason` when the model has said all that it meant to.
const FINISHED: [&str; 7] = ["", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete"];

pub struct Model {
    settings: Improve,
    keys_folder: PathBuf,
    refuses_temperature: Cell<bool>,
    deadline: Option<Instant>,
    pub calls: Cell<u64>,
    pub tokens: Cell<u64>,
}

pub enum Stop {
    Budget,
    /// This one call got no answer, however often it was tried.
    Unanswered(Error),
    /// No call will get one.
    Broken(Error),
}

struct Reply {
    text: String,
    tokens: Option<u64>,
    /// Empty if the model does not say.
    finish_reason: String,
}

enum Failure {
    /// With how long the server asks to be left alone.
    Passing(String, Option<Duration>),
    Lasting(String),
}

impl Model {
    /// `None` unless the user has named one.
    pub fn of(context: &Context, settings: &Improve) -> Option<Self> {
        let is_named = settings.endpoint.is_some() || !settings.command.is_empty();
        is_named.then(|| Self {
            settings: settings.clone(),
            keys_folder: keys::folder(context),
            refuses_temperature: Cell::new(false),
            deadline: None,
            calls: Cell::new(0),
            tokens: Cell::new(0),
        })
    }

    /// Past the deadline, its budget counts as spent.
    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    pub fn missing() -> Error {
        Error::new("this needs a language model, and none is named")
            .with_hint("set `endpoint` or `command` under [improve] in the policy, or pass `--endpoint URL`")
    }

    /// Tells one model's replies from another's.
    pub fn identity(&self) -> String {
        format!("{:?}", (&self.settings.endpoint, &self.settings.model, &self.settings.command))
    }

    pub fn most_calls(&self) -> u64 {
        self.settings.max_calls
    }

    /// Every try counts against the budget.
    pub fn ask(&self, system: &str, prompt: &str) -> Result<String, Stop> {
        let keys = keys::read(&self.keys_folder, &self.settings.key_variable).map_err(Stop::Broken)?;
        let asked = (system.len() + prompt.len()) as u64 / BYTES_PER_TOKEN;
        let mut retries = 0;
        loop {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
                || self.calls.get() >= self.settings.max_calls
                || self.tokens.get().saturating_add(asked) > self.settings.max_tokens
            {
                return Err(Stop::Budget);
            }
            self.calls.update(|calls| calls + 1);
            let answer = match &self.settings.endpoint {
                Some(endpoint) => self.post(endpoint, &keys, system, prompt),
                None => self.run(&keys, system, prompt),
            };
            match answer {
                Ok(reply) => {
                    let used = reply.tokens.unwrap_or(asked + reply.text.len() as u64 / BYTES_PER_TOKEN);
                    self.tokens.update(|tokens| tokens.saturating_add(used));
                    // The same question would be cut off again, so there is no retry.
                    return reply.answer().map_err(Stop::Unanswered);
                }
                Err(Failure::Lasting(why)) => return Err(Stop::Broken(self.error(&why, &keys))),
                Err(Failure::Passing(why, _)) if retries >= self.settings.retries => {
                    return Err(Stop::Unanswered(self.error(&why, &keys)));
                }
                Err(Failure::Passing(_, pause)) => std::thread::sleep(
                    pause.unwrap_or(FIRST_PAUSE * (1 << retries.min(8))).min(LONGEST_PAUSE),
                ),
            }
            retries += 1;
        }
    }

    fn post(&self, endpoint: &str, keys: &Keys, system: &str, prompt: &str) -> Result<Reply, Failure> {
        let mut request = crate::http::agent(self.timeout())
            .post(completions_url(endpoint))
            .config()
            .http_status_as_error(false)
            .max_redirects(0)
            .build();
        if let Some(key) = keys.get(&self.settings.key_variable) {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let messages = json!([{"role": "system", "content": system}, {"role": "user", "content": prompt}]);
        let mut question = json!({"model": self.settings.model, "messages": messages});
        if !self.refuses_temperature.get() {
            question["temperature"] = 0.into();
        }
        let mut response = request.send_json(question).map_err(|cause| match cause {
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => Failure::Lasting(cause.to_string()),
            _ => Failure::Passing(cause.to_string(), None),
        })?;
        let pause = response
            .headers()
            .get("retry-after")
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        let status = response.status().as_u16();
        let body = response.body_mut().read_to_string().unwrap_or_else(|cause| cause.to_string());
        match (status, Reply::from_completion(&body)) {
            (200, Some(reply)) => Ok(reply),
            // Some hosted reasoning models take no temperature but their own.
            (400, _) if body.contains("temperature") && !self.refuses_temperature.replace(true) => {
                Err(Failure::Passing(format!("status {status}: {body}"), Some(Duration::ZERO)))
            }
            (200 | 408 | 429 | 500.., _) => Err(Failure::Passing(format!("status {status}: {body}"), pause)),
            _ => Err(Failure::Lasting(format!("status {status}: {body}"))),
        }
    }

    fn run(&self, keys: &Keys, system: &str, prompt: &str) -> Result<Reply, Failure> {
        let words = &self.settings.command;
        let input = format!("{system}\n\n{prompt}\n");
        match crate::process::run(
            Command::new(&words[0]).args(&words[1..]).envs(keys),
            input.as_bytes(),
            Some(self.timeout()),
        ) {
            Ok(output) if output.status.success() => {
                let text = String::from_utf8_lossy(&output.stdout).into_owned();
                Ok(Reply { text, tokens: None, finish_reason: String::new() })
            }
            Ok(output) => Err(Failure::Passing(
                format!(
                    "{} ended with {} {}",
                    words[0],
                    output.status,
                    String::from_utf8_lossy(&output.stderr)
                ),
                None,
            )),
            Err(cause) if cause.kind() == std::io::ErrorKind::TimedOut => {
                Err(Failure::Passing(cause.to_string(), None))
            }
            Err(cause) => Err(Failure::Lasting(format!("cannot run {}: {cause}", words[0]))),
        }
    }

    fn timeout(&self) -> Duration {
        self.settings.timeout.0.to_std().unwrap_or_default()
    }

    /// Servers like to quote a key that they refuse.
    fn error(&self, why: &str, keys: &Keys) -> Error {
        let why = keys.values().fold(why.to_owned(), |why, key| why.replace(key, "[key]"));
        let mut places = "[improve] in the policy".to_owned();
        if self.settings.endpoint.is_some() {
            let variable = &self.settings.key_variable;
            places += &format!(" and ${variable}, or else {}", self.keys_folder.join(variable).display());
        }
        Error::new(format!("the model failed: {}", shorten(&why, 300)))
            .with_hint(format!("check {places}; the same command resumes"))
    }
}

impl Reply {
    fn from_completion(body: &str) -> Option<Self> {
        let completion: Value = serde_json::from_str(body).ok()?;
        let choice = &completion["choices"][0];
        let text = choice["message"]["content"].as_str();
        let reply = Self {
            text: text.unwrap_or_default().to_owned(),
            tokens: completion["usage"]["total_tokens"].as_u64(),
            finish_reason: choice["finish_reason"].as_str().unwrap_or_default().to_lowercase(),
        };
        // A model that spends all its tokens on thinking gives no text.
        if text.is_some() || !reply.is_finished() { Some(reply) } else { None }
    }

    fn is_finished(&self) -> bool {
        FINISHED.contains(&self.finish_reason.as_str())
    }

    /// Reasoning models think aloud first.
    fn answer(&self) -> Result<String> {
        let answer = self.text.rsplit("</think>").next().unwrap_or_default().trim();
        if !self.is_finished() {
            Err(cut_off(&format!("with finish_reason \"{}\"", shorten(&self.finish_reason, 40))))
        } else if answer.starts_with("<think>") {
            Err(cut_off("while it was thinking"))
        } else {
            Ok(answer.to_owned())
        }
    }
}

pub fn cut_off(how: &str) -> Error {
    Error::new(format!("the model's reply was cut off {how}"))
        .with_hint("let the model give longer replies, or name another under [improve] in the policy")
}

/// The path goes before any query, such as Azure's `?api-version=`.
fn completions_url(endpoint: &str) -> String {
    let endpoint = endpoint.trim().split('#').next().unwrap_or_default();
    let (base, query) = endpoint.split_at(endpoint.find('?').unwrap_or(endpoint.len()));
    format!("{}/chat/completions{query}", base.trim_end_matches('/').trim_end_matches("/chat/completions"))
}
