//! What the page says about all the libraries together: each agent's cost, and what `tidy` suggests.

use crate::tidy::{Kind, Overview, Suggestion};

use super::diff::{self, MOST_DIFFS};

pub struct Machine {
    pub(super) title: &'static str,
    pub(super) agents: Vec<[String; 5]>,
    pub(super) groups: Vec<Group>,
    /// The command that reviews the suggestions.
    pub(super) review: String,
}

pub(super) struct Group {
    pub heading: String,
    pub explanation: &'static str,
    /// The command that takes the whole group, if any can.
    pub apply: Option<String>,
    pub items: Vec<Item>,
}

pub(super) struct Item {
    pub title: String,
    pub reason: String,
    pub details: Vec<String>,
    pub diff: Vec<diff::Line>,
}

impl Machine {
    /// `command` makes a command line for the libraries of the overview.
    pub fn of(title: &'static str, overview: &Overview, command: impl Fn(&[&str]) -> String) -> Self {
        let item = |(at, it): (usize, &Suggestion)| Item {
            title: it.title.clone(),
            reason: it.reason.clone(),
            details: it.details(),
            // A proposal's diff is shown with its library.
            diff: match at < MOST_DIFFS && !it.compared.is_empty() {
                true => diff::lines(&it.diff().unwrap_or_default()),
                false => Vec::new(),
            },
        };
        let group = |group: &[Suggestion]| Group {
            heading: Suggestion::heading(group),
            explanation: group[0].kind.explanation(),
            apply: group
                .iter()
                .any(Suggestion::is_routine)
                .then(|| command(&["tidy", "--apply", &group[0].kind.to_string()])),
            items: group.iter().enumerate().map(item).collect(),
        };
        Self {
            title,
            agents: overview.best_costs().iter().map(|cost| cost.cells()).collect(),
            groups: overview.groups().filter(|it| it[0].kind != Kind::Proposal).map(group).collect(),
            review: command(&["tidy"]),
        }
    }
}
