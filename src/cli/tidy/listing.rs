//! The overview as text and as JSON.

use serde_json::{Value, json};

use crate::audit::TOKENIZER;
use crate::cli::app::App;
use crate::cli::output::Text;
use crate::tidy::{AgentCost, Kind, Overview, Suggestion};
use crate::words::{count, some_of};

/// Of each kind, unless all are asked for.
const MOST_SHOWN: usize = 3;

pub fn to_json(overview: &Overview, costs: &[AgentCost]) -> Value {
    let suggestion = |it: &Suggestion| {
        let skills = it.skills.iter().map(|it| {
            json!({"library": it.snapshot.library.name, "name": it.skill.name(), "path": it.skill.path()})
        });
        let mut fields = json!({
            "id": it.id(), "kind": it.kind, "skills": skills.collect::<Value>(), "tokens_saved": it.tokens_saved,
            "reason": it.reason, "evidence": it.evidence, "actions": it.actions(), "caution": it.caution,
        });
        if it.kind == Kind::Drifted {
            fields["diff"] = it.diff().ok().into();
        }
        fields
    };
    let (proposals, suggestions): (Vec<_>, Vec<_>) =
        overview.suggestions.iter().partition(|it| it.kind == Kind::Proposal);
    let [proposals, suggestions] =
        [proposals, suggestions].map(|all| all.into_iter().map(suggestion).collect::<Value>());
    json!({"agents": costs, "suggestions": suggestions, "proposals": proposals, "tokenizer": TOKENIZER})
}

pub fn describe_agents(text: &mut Text, costs: &[AgentCost]) {
    text.table(&AgentCost::HEADER, costs.iter().map(|cost| cost.cells().into()));
    let elsewhere: usize = costs.iter().map(|it| it.skills_in_other_projects).sum();
    if elsewhere > 0 {
        text.paragraph(format!(
            "Not counted: {} that load only in other projects.",
            count(elsewhere, "skill")
        ));
    }
}

pub fn describe(text: &mut Text, app: &App, overview: &Overview, all: bool) {
    text.keep_narrow();
    describe_agents(text, &overview.best_costs());
    for group in overview.groups() {
        text.gap();
        text.line(Suggestion::heading(group));
        if all {
            group.iter().for_each(|it| describe_fully(text, it));
            continue;
        }
        let (shown, rest) = group.split_at(group.len().min(MOST_SHOWN));
        text.table(&[], shown.iter().map(|it| vec![String::new(), it.title.clone(), it.summary()]));
        if !rest.is_empty() {
            let titles: Vec<_> = rest.iter().map(|it| &it.title).collect();
            text.table(&[], [vec![String::new(), format!("also {}", some_of(&titles, MOST_SHOWN))]]);
        }
    }
    text.gap();
    if overview.suggestions.is_empty() {
        return text.line("There is nothing to tidy.");
    }
    let routine = overview.groups().filter(|group| group.iter().any(Suggestion::is_routine));
    let (plain, judged): (Vec<_>, Vec<_>) =
        routine.map(|group| group[0].kind).partition(|it| Kind::NEED_NO_JUDGEMENT.contains(it));
    text.line("Nothing was changed. In a terminal, this command opens a review.");
    if !plain.is_empty() {
        text.line(format!("To take those that need no judgement: {}", app.command(&["tidy", "--apply"])));
    }
    if let Some(kind) = judged.first() {
        text.line(format!(
            "To take all of one kind: {}",
            app.command(&["tidy", "--apply", &kind.to_string()])
        ));
    }
    if !all {
        text.line(format!("To list all, with the evidence: {}", app.command(&["tidy", "--all"])));
    }
}

/// The suggestions that `--apply` did not take.
pub fn describe_left(text: &mut Text, left: &[&Suggestion]) {
    if !left.is_empty() {
        text.gap();
        text.line(format!("Left for you to look at: {}", count(left.len(), "suggestion")));
    }
    let rows = left.iter().map(|it| vec![String::new(), it.title.clone(), it.summary()]);
    text.first_rows(&[], rows.collect(), MOST_SHOWN * 2, "the review shows them all");
}

fn describe_fully(text: &mut Text, suggestion: &Suggestion) {
    text.gap();
    text.table(&[], [vec![String::new(), format!("{}: {}", suggestion.title, suggestion.reason)]]);
    text.table(&[], suggestion.details().into_iter().map(|line| vec![String::new(), "-".to_owned(), line]));
    if suggestion.kind == Kind::Drifted {
        text.block(&suggestion.diff().unwrap_or_default());
    }
}
