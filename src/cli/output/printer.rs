//! Results, warnings, progress and the exit status.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use serde_json::{Map, Value};

use super::text::Text;
use crate::answers::as_json;
use crate::error::Error;
use crate::progress::Progress;
use crate::words::{one_line, printable};

/// Work that is over sooner than this shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

/// As with `grep`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    No = 1,
    Failed = 2,
}

pub struct Output {
    json: bool,
    status: Cell<Status>,
    bar: ProgressBar,
    /// Failures so far, which JSON output repeats.
    errors: RefCell<Vec<Error>>,
    abbreviations: RefCell<Vec<(String, String)>>,
}

impl Output {
    pub fn new(json: bool, verbose: bool) -> Self {
        let level = match (verbose, io::stderr().is_terminal()) {
            (true, _) => tracing::Level::DEBUG,
            (false, true) => tracing::Level::INFO,
            (false, false) => tracing::Level::WARN,
        };
        let logs = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).with_target(false);
        drop(if verbose { logs.try_init() } else { logs.without_time().try_init() });
        Self {
            json,
            status: Cell::new(Status::Done),
            bar: ProgressBar::hidden(),
            errors: RefCell::default(),
            abbreviations: RefCell::default(),
        }
    }

    /// Where a table has to fit a width, paths in `folder` begin with `short`. A later call wins.
    pub fn abbreviate(&self, folder: &Path, short: &str) {
        if folder.parent().is_some() {
            self.abbreviations
                .borrow_mut()
                .insert(0, (folder.join("").display().to_string(), short.to_owned()));
        }
    }

    /// Whether a person is there to answer.
    pub fn is_interactive(&self) -> bool {
        let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        !self.json && io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Anything but a yes is a no.
    pub fn confirms(&self, question: &str) -> bool {
        self.end_progress();
        drop(write!(io::stderr(), "{} [y/N] ", one_line(question)));
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a result in whichever form was asked for, and builds only that one.
    pub fn emit<T: Serialize>(&self, json: impl FnOnce() -> T, text: impl FnOnce(&mut Text)) {
        let mut printed = Text::new(self.abbreviations.borrow().clone());
        if self.json {
            let mut result = as_json(json());
            let errors = self.errors.take();
            if !errors.is_empty() {
                result["errors"] = as_json(errors);
            }
            crate::secret::hide_in_json(&mut result);
            printed.page = format!("{result}\n");
        } else {
            text(&mut printed);
        }
        self.bar.finish_and_clear();
        // A closed pipe means that the reader has seen enough.
        if let Err(cause) = io::stdout().write_all(printed.page.as_bytes())
            && cause.kind() != ErrorKind::BrokenPipe
        {
            self.fail(&Error::new(format!("cannot print: {cause}")));
        }
    }

    /// Makes the exit status say that the answer is negative.
    pub fn answer_no(&self) {
        self.status.set(self.status.get().max(Status::No));
    }

    pub fn warn(&self, warning: &Error) {
        self.print_problem("warning", warning);
    }

    /// Reports a failure that does not end the command.
    pub fn fail(&self, error: &Error) {
        self.status.set(Status::Failed);
        self.errors.borrow_mut().push(error.clone());
        self.print_problem("error", error);
    }

    /// Reports the failure that ended the command.
    pub fn abort(&self, error: &Error) {
        self.fail(error);
        self.emit(|| Value::Object(Map::new()), |_| {});
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status.get() as u8)
    }

    pub fn progress(&self) -> Progress {
        let bar = self.bar.clone();
        let started = Instant::now();
        let watched = io::stderr().is_terminal();
        Box::new(move |what, done, total| {
            if !watched || started.elapsed() < PROGRESS_DELAY {
                return;
            }
            if bar.is_hidden() {
                bar.set_style(
                    ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").unwrap_or(bar.style()),
                );
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.set_message(what.to_owned());
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })
    }

    fn print_problem(&self, level: &str, error: &Error) {
        let line = |text: &str| printable(&text.replace('\n', " "));
        let hint = error.hint().map(|hint| format!("  hint: {}\n", line(hint))).unwrap_or_default();
        let excerpt: String =
            error.excerpt().iter().map(|quoted| format!("  | {}\n", line(quoted))).collect();
        self.bar
            .suspend(|| drop(write!(io::stderr(), "{level}: {}\n{excerpt}{hint}", line(&error.to_string()))));
    }
}
