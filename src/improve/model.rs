//! Asking the user's language model, within a budget.

use std::cell::Cell;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::config::Improve;
use crate::error::{Error, Result};
use crate::words::shorten;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// For a model that does not say what it used.
const BYTES_PER_TOKEN: u64 = 3;

pub struct Model {
    settings: Improve,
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

enum Failure {
    /// With how long the server asks to be left alone.
    Passing(String, Option<Duration>),
    Lasting(String),
}

impl Model {
    /// `None` unless the user has named one.
    pub fn of(settings: &Improve) -> Option<Self> {
        let is_named = settings.endpoint.is_some() || !settings.command.is_empty();
        is_named.then(|| Self {
            settings: settings.clone(),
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
        let (mut retries, asked) = (0, (system.len() + prompt.len()) as u64 / BYTES_PER_TOKEN);
        loop {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
                || self.calls.get() >= self.settings.max_calls
                || self.tokens.get().saturating_add(asked) > self.settings.max_tokens
            {
                return Err(Stop::Budget);
            }
            self.calls.update(|calls| calls + 1);
            let answer = self
                .settings
                .endpoint
                .as_ref()
                .map_or_else(|| self.run(system, prompt), |url| self.post(url, system, prompt));
            match answer {
                Ok((reply, used)) => {
                    let used = used.unwrap_or(asked + reply.len() as u64 / BYTES_PER_TOKEN);
                    self.tokens.update(|tokens| tokens.saturating_add(used));
                    // Reasoning models think aloud first.
                    return Ok(reply.rsplit("</think>").next().unwrap_or_default().trim().to_owned());
                }
                Err(Failure::Lasting(why)) => return Err(Stop::Broken(self.error(&why))),
                Err(Failure::Passing(why, _)) if retries >= self.settings.retries => {
                    return Err(Stop::Unanswered(self.error(&why)));
                }
                Err(Failure::Passing(_, pause)) => std::thread::sleep(
                    pause.unwrap_or(FIRST_PAUSE * (1 << retries.min(8))).min(LONGEST_PAUSE),
                ),
            }
            retries += 1;
        }
    }

    fn post(&self, endpoint: &str, system: &str, prompt: &str) -> Result<(String, Option<u64>), Failure> {
        let url = format!(
            "{}/chat/completions",
            endpoint.trim_end_matches('/').trim_end_matches("/chat/completions")
        );
        let mut request = crate::http::agent(self.timeout())
            .post(url)
            .config()
            .http_status_as_error(false)
            .max_redirects(0)
            .build();
        if let Some(key) = self.key() {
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
            .and_then(|it| it.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        let (status, body) =
            (response.status().as_u16(), response.body_mut().read_to_string().unwrap_or_default());
        let reply: Value = serde_json::from_str(&body).unwrap_or_default();
        match (status, reply["choices"][0]["message"]["content"].as_str()) {
            (200, Some(text)) => Ok((text.to_owned(), reply["usage"]["total_tokens"].as_u64())),
            // Some hosted reasoning models take no temperature but their own.
            (400, _) if body.contains("temperature") && !self.refuses_temperature.replace(true) => {
                Err(Failure::Passing(format!("status {status}: {body}"), Some(Duration::ZERO)))
            }
            (200 | 408 | 429 | 500.., _) => Err(Failure::Passing(format!("status {status}: {body}"), pause)),
            _ => Err(Failure::Lasting(format!("status {status}: {body}"))),
        }
    }

    fn run(&self, system: &str, prompt: &str) -> Result<(String, Option<u64>), Failure> {
        let (words, input) = (&self.settings.command, format!("{system}\n\n{prompt}\n"));
        match crate::process::run(
            Command::new(&words[0]).args(&words[1..]),
            input.as_bytes(),
            Some(self.timeout()),
        ) {
            Ok(output) if output.status.success() => {
                Ok((String::from_utf8_lossy(&output.stdout).into_owned(), None))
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

    fn key(&self) -> Option<String> {
        std::env::var(&self.settings.key_variable)
            .ok()
            .map(|key| key.trim().to_owned())
            .filter(|key| !key.is_empty())
    }

    /// Servers like to quote a key that they refuse.
    fn error(&self, why: &str) -> Error {
        let why = self.key().map_or_else(|| why.to_owned(), |key| why.replace(&key, "[key]"));
        let key = self.settings.endpoint.as_ref().map(|_| format!(" and ${}", self.settings.key_variable));
        Error::new(format!("the model failed: {}", shorten(&why, 300))).with_hint(format!(
            "check [improve] in the policy{}; the same command resumes",
            key.unwrap_or_default()
        ))
    }
}
