//! `curator report`

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::App;
use super::output::Text;
use crate::error::{At, Result};
use crate::news::{Kind, News, wording};
use crate::tidy::{self, Overview};
use crate::{files, job, report};

/// Of each part of a report.
const MOST_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Write a page with all that is known about the libraries
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Serialize)]
struct Page {
    html: String,
}

#[derive(Serialize)]
struct LastRuns<'a> {
    reports: Vec<LastRun<'a>>,
}

#[derive(Serialize)]
struct LastRun<'a> {
    library: &'a str,
    file: String,
    text: String,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        match &self.html {
            Some(file) => write_page(app, file),
            None => print_last_runs(app),
        }
    }
}

fn write_page(app: &App, file: &Path) -> Result<()> {
    let file = std::path::absolute(file).at(file)?;
    let libraries = app.libraries()?;
    if app.previews(|| format!("write {}", file.display())) {
        return Ok(());
    }
    let machine = app.read(&app.libraries_everywhere()?)?;
    let mut chosen: Vec<_> = machine.snapshots.iter().collect();
    chosen.retain(|snapshot| libraries.iter().any(|library| library.root == snapshot.library.root));
    let overview = Overview::of(&machine, tidy::proposals(&app.context, &machine)?);
    let page = report::render(&app.context, &overview, &chosen, true, &|words| app.command(words))?;
    files::replace_privately(&file, page.as_bytes())?;
    app.output.emit(
        || Page { html: file.display().to_string() },
        |text| text.line(format!("Wrote {}", file.display())),
    );
    Ok(())
}

fn print_last_runs(app: &App) -> Result<()> {
    let libraries = app.libraries()?;
    let found = app.each(&libraries, |library| {
        let report = job::last_report(&library.store(&app.context))?;
        Ok(report.map(|(file, text)| LastRun {
            library: &library.name,
            file: file.display().to_string(),
            text,
        }))
    })?;
    let answer = LastRuns { reports: found.into_iter().flatten().collect() };
    app.output.emit(
        || &answer,
        |text| {
            // A call that fails leaves no report.
            let mut failures = News::read(&app.context).items;
            failures.retain(|item| matches!(item.kind, Kind::Failure | Kind::Silence));
            text.news(&wording::paragraphs(&failures));
            answer.reports.iter().for_each(|report| describe(text, report));
            if answer.reports.is_empty() {
                text.line(format!(
                    "There has been no run yet. To preview one: {}",
                    app.command(&["run", "--dry-run"])
                ));
            }
        },
    );
    Ok(())
}

fn describe(text: &mut Text, report: &LastRun) {
    text.gap();
    for part in report.text.trim_start_matches("# ").split("\n## ") {
        let mut lines = part.lines().filter(|line| !line.is_empty());
        let title = lines.next().unwrap_or_default();
        let (items, prose): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("- "));
        text.line(title);
        prose.iter().for_each(|line| text.paragraph(line));
        let rows: Vec<_> = items.iter().map(|item| vec!["-".to_owned(), item[2..].to_owned()]).collect();
        if title == "Unchanged" && rows.len() > MOST_SHOWN {
            text.line(format!("-  {} skills", rows.len()));
        } else {
            text.first_rows(&[], rows, MOST_SHOWN, "the file has them all");
        }
        text.gap();
    }
    text.line(format!("The file is {}", report.file));
}
