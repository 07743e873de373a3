//! The replies that one training has had. A training is deterministic given its replies, so after an
//! interruption it runs again from the start and pays only for what is new.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::model::{Model, Stop};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::stable_hash;

/// After this many calls in a row with no answer, the model is taken to be down.
const MOST_UNANSWERED: u32 = 3;

pub struct Session<'m> {
    context: &'m Context,
    model: &'m Model,
    file: PathBuf,
    replies: RefCell<HashMap<u64, String>>,
    unanswered: Cell<u32>,
}

impl<'m> Session<'m> {
    pub fn resume(context: &'m Context, model: &'m Model, file: PathBuf) -> Self {
        let lines = fs::read_to_string(&file).unwrap_or_default();
        let replies = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Self { context, model, file, replies: RefCell::new(replies), unanswered: Cell::new(0) }
    }

    pub fn ask(&self, system: &str, prompt: &str) -> Result<String, Stop> {
        // Tasks, errors and other skills' descriptions are in it too.
        let allowed = &self.context.policy.secrets.allow;
        let [system, prompt] = &[system, prompt].map(|text| crate::secret::hide_except(text, allowed));
        let hash = stable_hash([&*self.model.identity(), system, prompt].join("\0"));
        if let Some(reply) = self.replies.borrow().get(&hash) {
            return Ok(reply.clone());
        }
        let calls = self.model.calls.get();
        let most = self.model.most_calls();
        (self.context.progress)("Calls to the model", calls as usize, most as usize);
        let reply = self.model.ask(system, prompt).map_err(|stop| self.count_failure(stop))?;
        self.unanswered.set(0);
        // A reply that cannot be kept only has to be paid for again.
        let line = format!("\n{}", serde_json::json!([hash, reply]));
        drop(
            File::options()
                .create(true)
                .append(true)
                .open(&self.file)
                .and_then(|mut file| file.write_all(line.as_bytes())),
        );
        self.replies.borrow_mut().insert(hash, reply.clone());
        Ok(reply)
    }

    pub fn finish(self) {
        drop(fs::remove_file(self.file));
    }

    fn count_failure(&self, stop: Stop) -> Stop {
        self.unanswered.update(|count| count + 1);
        match stop {
            Stop::Unanswered(error) if self.unanswered.get() >= MOST_UNANSWERED => Stop::Broken(error),
            other => other,
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}
