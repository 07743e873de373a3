//! `curator route`

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::App;
use super::output::Text;
use crate::catalog::{Catalog, Freshness};
use crate::error::{Error, Result};
use crate::route::{self, Candidate, Options, Route, Router};
use crate::words::{count, shorten, some_of};
use crate::{answers, files};

const MOST_LISTED: usize = 20;
const MOST_TERMS: usize = 8;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).multiple(true))]
pub struct Args {
    /// The task, or - for stdin
    #[arg(group = "input")]
    query: Vec<String>,
    /// Route each line of this file, or of stdin for -
    #[arg(long, value_name = "FILE", group = "input", conflicts_with_all = ["query", "chosen"])]
    batch: Option<PathBuf>,
    /// Record the skill that was really used for this task, or else for the last one
    #[arg(long, value_name = "NAME", group = "input")]
    chosen: Option<String>,
    /// Show the most routed skills, those never routed, and the misroutes
    #[arg(long, group = "input", conflicts_with_all = ["query", "batch", "chosen"])]
    stats: bool,
    /// How many candidates to list in JSON and with --explain
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    /// Choose no skill that scores below this [default: from the policy]
    #[arg(long, value_name = "X", value_parser = |text: &str| super::options::number_within(text, 1e6))]
    threshold: Option<f64>,
    /// Never choose these skills
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    deny: Vec<String>,
    /// Show each candidate's probability, signals and terms, and the rule that dropped or promoted it
    #[arg(long)]
    explain: bool,
    /// Explain without the terms, for fitting the weights
    #[arg(long, hide = true)]
    signals: bool,
    /// Trust the index instead of checking it against the library
    #[arg(long)]
    no_refresh: bool,
}

#[derive(Serialize)]
struct Choice<'a> {
    chosen: &'a str,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let (queries, libraries) = (self.queries()?, app.selection.loaded_libraries(&app.context)?);
        let catalog =
            app.catalog(&libraries, if self.no_refresh { Freshness::Trust } else { Freshness::Check })?;
        if self.stats {
            return stats(app, &catalog);
        }
        let chosen = self.chosen.as_deref().map(|name| catalog.resolve(name)).transpose()?;
        let rules = app.context.policy.routing.rules.iter().filter(|_| self.explain);
        let names = self.deny.iter().chain(rules.flat_map(|rule| rule.over.iter().chain([&rule.prefer])));
        for unknown in names.filter(|name| catalog.named(name).is_ok_and(|skills| skills.is_empty())) {
            app.output.warn(&catalog.unknown(unknown));
        }
        let Self { top, threshold, deny, explain, .. } = self;
        let router = Router::new(
            &catalog,
            Options {
                top,
                threshold: threshold.map(|score| score as f32),
                deny,
                explain,
                primary_only: false,
            },
        );
        let routes = router.route_all(&queries)?;
        if let Some(chosen) = chosen
            && app.previews(|| format!("record a use of {}", chosen.name()))
        {
            return Ok(());
        }
        let logged = if app.context.is_dry_run {
            Ok(())
        } else {
            route::log(&catalog, &routes, chosen, route::TaskSource::Command)
        };
        let Some(chosen) = chosen else {
            // The answer matters more than its record, as in a home that cannot be written to.
            logged.unwrap_or_else(|error| tracing::debug!("the route was not logged: {error}"));
            routes.iter().for_each(|route| print(app, route, self.batch.is_some(), explain || self.signals));
            return Ok(());
        };
        logged?;
        if !chosen.is_live() {
            let warning = Error::new(format!("{} is {}", chosen.name(), chosen.indexed.record.state));
            app.output.warn(&warning.with_hint(format!("`{}` brings it back", chosen.restore_command())));
        }
        chosen.library.store(&app.context).record_use(&chosen.indexed.key, app.context.now, None, None)?;
        let name = chosen.name();
        let Some(route) = routes.first() else {
            route::choose_for_last(&catalog, chosen)?;
            app.output.emit(
                || Choice { chosen: name },
                |text| text.line(format!("Recorded a use of {name}, as the choice for the last task.")),
            );
            return Ok(());
        };
        app.output.emit(
            || answers::route(route, explain),
            |text| {
                describe(text, route, explain);
                text.line(format!("Recorded a use of {name}, as the choice for this task."));
            },
        );
        Ok(())
    }

    fn queries(&self) -> Result<Vec<String>> {
        let stdin = || files::read_stream(std::io::stdin(), Path::new("stdin"), files::MAX_SETTINGS_BYTES);
        let lines = |text: String| {
            text.split(['\n', '\r'])
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .map(str::to_owned)
                .collect()
        };
        match &self.batch {
            Some(file) if file == Path::new("-") => return stdin().map(lines),
            Some(file) => return files::read_text(file, files::MAX_SETTINGS_BYTES).map(lines),
            None if self.query.is_empty() => return Ok(Vec::new()),
            None => {}
        }
        let query = if self.query == ["-"] { stdin()? } else { self.query.join(" ") };
        if query.trim().is_empty() {
            return Err(Error::new("the task is empty").with_hint("say what is to be done, in quotes"));
        }
        Ok(vec![query])
    }
}

fn print(app: &App, route: &Route, is_batch: bool, explain: bool) {
    app.output.emit(
        || answers::route(route, explain),
        |text| {
            if is_batch {
                text.line(format!("> {}", shorten(&route.query, 100)));
            }
            describe(text, route, explain);
        },
    );
}

fn describe(text: &mut Text, route: &Route, explain: bool) {
    let lines = answers::route_lines(route, |_| true);
    lines.iter().for_each(|line| text.line(line));
    if lines.is_empty() {
        text.line("No skill fits.");
    }
    if !explain {
        return;
    }
    text.gap();
    let listed = route.candidates.iter().chain(&route.dropped).chain(&route.archived);
    text.table(&["SKILL", "SCORE", "PROBABILITY", "RULING", "TERMS"], listed.map(explanation));
    if let Some(best) = route.primary.as_ref().or(route.candidates.first()) {
        let signals = best.signals.0.iter().filter(|(_, value)| *value > 0.0);
        let signals: Vec<_> = signals.map(|(name, value)| format!("{name} {value:.2}")).collect();
        text.gap();
        text.line(format!("Signals for {}: {}", best.skill.name(), signals.join(", ")));
    }
}

fn explanation(candidate: &Candidate) -> Vec<String> {
    let terms: Vec<_> = candidate
        .terms
        .iter()
        .map(|part| format!("{} ({} {:+.1})", part.term, part.field, part.weight))
        .collect();
    let ruling = if candidate.skill.is_live() { candidate.ruling.clone() } else { "archived".to_owned() };
    vec![
        candidate.skill.path().to_owned(),
        format!("{:.1}", candidate.score),
        format!("{:.2}", candidate.probability),
        ruling,
        some_of(&terms, MOST_TERMS),
    ]
}

fn stats(app: &App, catalog: &Catalog) -> Result<()> {
    let stats = route::stats(catalog)?;
    app.output.emit(|| &stats, |text| describe_stats(text, &stats));
    Ok(())
}

fn describe_stats(text: &mut Text, stats: &route::Stats) {
    let (routes, rest) = (count(stats.routes, "route"), "`--json` lists them");
    text.line(format!("{routes}: {} got no skill, {} were uncertain", stats.unanswered, stats.uncertain));
    text.gap();
    let most_routed = stats.most_routed.iter().map(|tally| {
        [tally.name.clone()]
            .into_iter()
            .chain([tally.primary, tally.support, tally.chosen].map(|number| number.to_string()))
            .collect()
    });
    text.first_rows(
        &["MOST ROUTED", "PRIMARY", "SUPPORT", "CHOSEN"],
        most_routed.collect(),
        MOST_LISTED,
        rest,
    );
    text.gap();
    let misroutes = stats.misroutes.iter().map(|misroute| {
        let (routed, task) =
            (misroute.routed.as_deref().unwrap_or("no skill"), misroute.query.as_deref().unwrap_or_default());
        vec![routed.to_owned(), misroute.chosen.clone(), misroute.count.to_string(), shorten(task, 60)]
    });
    text.first_rows(
        &["MISROUTED TO", "REALLY USED", "TIMES", "LAST TASK"],
        misroutes.collect(),
        MOST_LISTED,
        rest,
    );
    if !stats.never_routed.is_empty() {
        text.gap();
        text.paragraph(format!("Never routed: {}", some_of(&stats.never_routed, MOST_LISTED)));
    }
}
