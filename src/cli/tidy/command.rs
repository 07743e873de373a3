//! Listing the suggestions, applying them by kind, or handing them to the review.

use serde_json::{Value, json};

use super::{listing, offers, terminal};
use crate::cli::app::App;
use crate::cli::changes;
use crate::error::Result;
use crate::model::Applied;
use crate::observe::{Library, Snapshot};
use crate::tidy::{self, Choice, Kind, Overview, Search, Suggestion};

#[derive(clap::Args)]
#[command(
    after_help = "The kinds are never-used, idle, installed-twice, drifted, duplicate, unused-plugin, \
    on-demand and broken."
)]
pub struct Args {
    /// Take the suggestions of these kinds without a review [default: never-used idle installed-twice]
    #[arg(long, value_name = "KIND", num_args = 0.., value_delimiter = ',')]
    apply: Option<Vec<Kind>>,
    /// List every suggestion with its evidence, without a review
    #[arg(long, conflicts_with = "apply")]
    all: bool,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.selection.libraries_everywhere(&app.context)?;
        let snapshots = app.each(&libraries, |library| Snapshot::read(&app.context, library))?;
        // What is wrong with a skill is a suggestion. What is wrong with an agent's files is a warning.
        for snapshot in &snapshots {
            snapshot.damage().iter().chain(snapshot.unreadable_logs()).for_each(|it| app.output.warn(it));
        }
        let overview = Overview::of(&Vec::from_iter(&snapshots), Search::Compare)?;
        let libraries: Vec<_> = snapshots.iter().map(|it| it.library).collect();
        if let Some(kinds) = &self.apply {
            let kinds = if kinds.is_empty() { &Kind::NEED_NO_JUDGEMENT } else { &kinds[..] };
            let chosen = overview.suggestions.iter().filter(|it| kinds.contains(&it.kind));
            let (taken, left): (Vec<_>, Vec<_>) = chosen.partition(|it| it.is_routine());
            return apply(
                app,
                &libraries,
                &overview,
                &Vec::from_iter(taken.into_iter().map(|it| (it, Choice::Accept))),
                &left,
            );
        }
        if self.all || overview.suggestions.is_empty() || !app.output.is_interactive() {
            let json = || listing::to_json(&overview, &overview.best_costs());
            app.output.emit(json, |text| listing::describe(text, app, &overview, self.all));
            return Ok(());
        }
        app.output.end_progress();
        let Some(choices) = terminal::review(&overview)? else {
            app.output.emit(|| json!({}), |text| text.line("Nothing was changed."));
            return Ok(());
        };
        apply(app, &libraries, &overview, &choices, &[])?;
        offers::make(app, &snapshots);
        Ok(())
    }
}

/// `left` are of the kinds that were asked for, and have to be looked at.
fn apply<'s>(
    app: &App,
    libraries: &[&Library],
    overview: &Overview<'s>,
    choices: &[(&Suggestion<'s>, Choice)],
    left: &[&Suggestion],
) -> Result<()> {
    let outcome = tidy::apply(&app.context, libraries, choices)?;
    outcome.left_alone.iter().for_each(|it| app.output.warn(it));
    let results: &[(&Library, Applied)] = &outcome.results;
    let failures = outcome.failures.iter().chain(results.iter().flat_map(|(_, it)| it.failures()));
    let has_failed = failures.inspect(|it| app.output.fail(it)).count() > 0;
    let accepted =
        choices.iter().filter(|(it, choice)| *choice == Choice::Accept && outcome.taken.contains(&it.id()));
    let costs = overview.costs(accepted.map(|(it, _)| *it));
    let json = || {
        let mut fields = listing::to_json(overview, &costs);
        if let (Value::Object(fields), Value::Object(changes)) =
            (&mut fields, changes::to_json(results, &app.context.operation, false))
        {
            fields.extend(changes);
        }
        fields
    };
    app.output.emit(json, |text| {
        text.keep_narrow();
        let has_changed = results.iter().any(|(_, it)| it.has_changes());
        if has_changed && !has_failed {
            listing::describe_agents(text, &costs);
            text.gap();
        }
        changes::describe(text, results, false);
        listing::describe_left(text, left);
        text.gap();
        text.line(match has_changed {
            true => format!("To undo all of it: {}", app.command(&["undo", &app.context.operation])),
            false => "Nothing was changed.".to_owned(),
        });
    });
    Ok(())
}
