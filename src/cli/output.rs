//! The one way to print. Results go to stdout and all else to stderr, and no text from a skill can
//! drive the terminal.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use crate::answers::as_json;
use crate::error::Error;
use crate::news::wording::Paragraph;
use crate::progress::Progress;
use crate::words::{one_line, printable};

/// Work that is over sooner than this shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

/// Between the columns of a table.
const PADDING: u16 = 2;

/// A column of sentences gets this much, even beside a very long name.
const READABLE: usize = 24;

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
    pub fn emit(&self, json: impl FnOnce() -> Value, text: impl FnOnce(&mut Text)) {
        let mut printed = Text { abbreviations: self.abbreviations.borrow().clone(), ..Text::default() };
        if self.json {
            let mut result = json();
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

/// A page of text for a person.
#[derive(Default)]
pub struct Text {
    page: String,
    /// How wide tables may be where neither a terminal nor `COLUMNS` says.
    usual_width: Option<u16>,
    abbreviations: Vec<(String, String)>,
}

impl Text {
    /// Stays one line, whatever is in it.
    pub fn line(&mut self, line: impl Display) {
        self.page += &printable(&line.to_string().replace('\n', " "));
        self.page.push('\n');
    }

    /// Text whose line breaks matter, such as a diff.
    pub fn block(&mut self, block: &str) {
        self.page += &printable(block);
    }

    /// For a page that people read even through a pipe.
    pub fn keep_narrow(&mut self) {
        self.usual_width = Some(100);
    }

    /// Wraps like a table, so it is not for a command that is meant to be pasted.
    pub fn paragraph(&mut self, text: impl Display) {
        self.table(&[], [vec![text.to_string()]]);
    }

    /// A blank line, unless the page is empty or ends in one.
    pub fn gap(&mut self) {
        if !self.page.is_empty() && !self.page.ends_with("\n\n") {
            self.page.push('\n');
        }
    }

    /// Wraps to fit the terminal, if there is one. Prints nothing if there are no rows.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let width = set.or(table.width().filter(|width| *width > 0)).or(self.usual_width);
        if !header.is_empty() {
            table.set_header(header);
        }
        let cell =
            |text: &String| if width.is_some() { self.abbreviated(&one_line(text)) } else { one_line(text) };
        let rows: Vec<Vec<_>> = rows.into_iter().map(|row| row.iter().map(cell).collect()).collect();
        table.add_rows(&rows);
        if let Some(width) = width {
            table.set_width(width);
            let widths = column_widths(header, &rows, width.into());
            table.set_constraints(
                widths.iter().map(|width| ColumnConstraint::Absolute(Width::Fixed(*width as u16))),
            );
        }
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, PADDING)));
        if !table.is_empty() {
            self.page += &table.trim_fmt();
            self.page.push('\n');
        }
    }

    fn abbreviated(&self, text: &str) -> String {
        let shorten = |word: &str| {
            let short = self
                .abbreviations
                .iter()
                .find_map(|(long, short)| Some(format!("{short}{}", word.strip_prefix(long)?)));
            short.unwrap_or_else(|| word.to_owned())
        };
        text.split(' ').map(shorten).collect::<Vec<_>>().join(" ")
    }

    /// A table of at most `most` rows; `rest` says how to see the others.
    pub fn first_rows(&mut self, header: &[&str], rows: Vec<Vec<String>>, most: usize, rest: &str) {
        let more = rows.len().saturating_sub(most);
        self.table(header, rows.into_iter().take(most));
        if more > 0 {
            self.line(format!("and {more} more; {rest}"));
        }
    }

    /// Each with the command that answers it, which is not wrapped.
    pub fn news(&mut self, paragraphs: &[Paragraph]) {
        for paragraph in paragraphs {
            self.paragraph(&paragraph.sentence);
            self.line(format!("  {}", paragraph.answer()));
        }
    }

    /// Labelled values, leaving out those that are empty.
    pub fn fields<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, String)>) {
        let filled = fields.into_iter().filter(|(_, value)| !value.is_empty());
        self.table(&[], filled.map(|(label, value)| vec![format!("{label}:"), value]));
    }
}

/// A column first gets room for its longest word, so that names can be copied. The rest goes to the narrowest.
fn column_widths(header: &[&str], rows: &[Vec<String>], width: usize) -> Vec<usize> {
    let mut widths = Vec::new();
    let mut unwrapped = Vec::new();
    for column in 0..rows.iter().map(Vec::len).max().unwrap_or(0) {
        let cells = rows.iter().filter_map(|row| row.get(column)).map(String::as_str);
        let cells = cells.chain(header.get(column).copied());
        let padded = |text: &str| text.width().clamp(1, width.max(1)) + usize::from(PADDING);
        let longest_word = cells.clone().flat_map(|cell| cell.split(' ')).map(padded).max().unwrap_or(0);
        let longest_cell = cells.map(padded).max().unwrap_or(0);
        widths.push(longest_word.max(READABLE.min(longest_cell / 2)));
        unwrapped.push(longest_cell);
    }
    while widths.iter().sum::<usize>() > width {
        if let Some(widest) = widths.iter_mut().max() {
            *widest -= 1;
        }
    }
    for _ in widths.iter().sum::<usize>()..width {
        let wrapping = widths.iter_mut().zip(&unwrapped).filter(|(width, unwrapped)| **width < **unwrapped);
        if let Some((narrowest, _)) = wrapping.min() {
            *narrowest += 1;
        }
    }
    widths
}
