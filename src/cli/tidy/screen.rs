//! Drawing a review. Marks and signs say all that colours do.

use std::collections::HashMap;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length, Min, Percentage};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{self, Block, Borders, List, ListState, Padding, Paragraph, Table, Wrap};

use super::review::{Mode, Review, Row};
use crate::cost::AgentCost;
use crate::model::{Group, Proposal};
use crate::observe::Machine;
use crate::ops;
use crate::tidy::{Choice, wording};
use crate::words::{count, one_line, printable, thousands};

/// Below this width the details go under the list.
const NARROW: u16 = 70;
const LONGEST_DIFF: usize = 2000;

const KEYS: [(&str, &str); 12] = [
    ("a", "accept this suggestion, or the whole group"),
    ("s", "skip it for now"),
    ("p", "pin its skills, so that nothing ever moves them"),
    ("r", "reject it: it does not come again while its skills stay the same"),
    ("", "(the nightly run still archives an idle skill, unless it is pinned)"),
    ("Up Down", "move; also j, k, PgUp, PgDn, Home and End"),
    ("Tab", "go to the next group"),
    ("Right Left", "open the evidence and the diff on the whole screen, and go back"),
    ("/", "search; Esc clears the search"),
    ("Enter", "apply your choices, after one question"),
    ("q", "quit, and change nothing"),
    ("Marks", "[a] [p] [r] as chosen, [!] needs a look, [-] is only advice"),
];

pub struct Screen {
    has_colour: bool,
    list: ListState,
    /// The tokens of each agent if every suggestion were taken.
    best: Vec<AgentCost>,
    /// By the position of the suggestion, since making them reads files.
    details: HashMap<usize, Vec<Line<'static>>>,
}

impl Screen {
    pub fn new(review: &Review) -> Self {
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self {
            has_colour,
            list: ListState::default(),
            best: review.overview.best_costs(),
            details: HashMap::new(),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame, review: &mut Review) {
        let agents = (review.costs.len() as u16 + 1).min(frame.area().height / 3);
        let [top, middle, bottom] =
            Layout::vertical([Length(agents), Fill(1), Length(3)]).areas(frame.area());
        frame.render_widget(self.agents(&review.costs), top);
        let ruled = Block::new().borders(Borders::TOP);
        frame.render_widget(Paragraph::new(footer(review)).block(ruled.clone()), bottom);
        let body = ruled.inner(middle);
        frame.render_widget(ruled, middle);
        match review.mode {
            Mode::Help => {
                let rows = KEYS.map(|(key, effect)| widgets::Row::new([key.bold(), effect.into()]));
                frame.render_widget(Table::new(rows, [Length(11), Fill(1)]), body);
            }
            Mode::Confirm => frame.render_widget(wrapped(confirmation(review)), body),
            Mode::Details => self.draw_details(frame, body, review, Block::new()),
            Mode::List | Mode::Search => {
                let (layout, block) = if body.width < NARROW {
                    (Layout::vertical([Fill(1); 2]), Block::new().borders(Borders::TOP))
                } else {
                    (
                        Layout::horizontal([Percentage(45), Fill(1)]),
                        Block::new().borders(Borders::LEFT).padding(Padding::left(1)),
                    )
                };
                let [list, details] = layout.areas(body);
                self.draw_list(frame, list, review);
                self.draw_details(frame, details, review, block);
            }
        }
    }

    fn agents(&self, costs: &[AgentCost]) -> Table<'static> {
        let row = |(now, best): (&AgentCost, &AgentCost)| {
            let figures = [now.skills, now.used, now.tokens, now.tokens_after, best.tokens_after];
            let figures = figures.map(|figure| Line::from(thousands(figure)).right_aligned());
            widgets::Row::new([Line::from(one_line(&now.title))].into_iter().chain(figures))
        };
        let titles = ["SKILLS", "USED", "TOKENS A PROMPT", "AS CHOSEN", "AT BEST"];
        let header =
            [Line::from("AGENT")].into_iter().chain(titles.map(|title| Line::from(title).right_aligned()));
        let widths = [Min(11)].into_iter().chain(titles.map(|title| Length(title.len() as u16 + 1)));
        Table::new(costs.iter().zip(&self.best).map(row), widths).header(widgets::Row::new(header).bold())
    }

    fn draw_list(&mut self, frame: &mut Frame, area: Rect, review: &Review) {
        let line = |row: &Row| match row {
            Row::Group(positions) => {
                let kind = review.suggestion(positions[0]).0.group();
                Line::from(format!("{} ({})", wording::title(kind), positions.len())).bold()
            }
            Row::Suggestion(at) => {
                let (suggestion, mark) = review.suggestion(*at);
                let (sign, colour) = match mark {
                    Some(Choice::Accept) => ('a', Color::Green),
                    Some(Choice::Pin) => ('p', Color::Cyan),
                    Some(Choice::Reject) => ('r', Color::Red),
                    None if suggestion.is_advice() => ('-', Color::Reset),
                    None if !suggestion.is_routine() => ('!', Color::Yellow),
                    None => (' ', Color::Reset),
                };
                Line::styled(format!(" [{sign}] {}", one_line(&suggestion.title())), self.coloured(colour))
            }
        };
        let list = List::new(review.rows.iter().map(line))
            .highlight_symbol(">")
            .highlight_style(Style::new().reversed());
        self.list.select(Some(review.cursor));
        frame.render_stateful_widget(list, area, &mut self.list);
    }

    fn draw_details(&mut self, frame: &mut Frame, area: Rect, review: &mut Review, block: Block) {
        let lines = match review.rows.get(review.cursor) {
            None => vec![Line::from("Nothing fits this search.")],
            Some(Row::Group(positions)) => {
                let group: Vec<_> = positions.iter().map(|at| review.suggestion(*at).0).collect();
                let kind = group[0].group();
                let keys = "Here a, s, p and r act on the whole group.";
                vec![
                    wording::heading(group).bold().into(),
                    "".into(),
                    wording::explanation(kind).into(),
                    "".into(),
                    keys.into(),
                ]
            }
            Some(Row::Suggestion(at)) => {
                let lines = self
                    .details
                    .remove(at)
                    .unwrap_or_else(|| self.details_of(review.overview.machine, review.suggestion(*at).0));
                self.details.entry(*at).or_insert(lines).clone()
            }
        };
        review.scrolled = review.scrolled.min(lines.len() - 1);
        frame.render_widget(wrapped(lines[review.scrolled..].to_vec()).block(block), area);
    }

    fn details_of(&self, machine: &Machine, suggestion: &Proposal) -> Vec<Line<'static>> {
        let mut lines = vec![
            one_line(&suggestion.title()).bold().into(),
            one_line(&suggestion.summary).into(),
            "".into(),
        ];
        lines.extend(
            wording::details(machine, suggestion)
                .iter()
                .map(|detail| Line::from(format!("- {}", one_line(detail)))),
        );
        lines.push("".into());
        let diff = ops::proposal_diff(machine, suggestion).unwrap_or_else(|error| error.to_string());
        if let ([only], "") = (&machine.subjects(suggestion)[..], &*diff) {
            lines.push(one_line(&only.summary.description).italic().into());
        }
        for line in printable(&diff).replace('\t', "    ").lines().take(LONGEST_DIFF) {
            let colour = match line.chars().next() {
                Some('+') => Color::Green,
                Some('-') => Color::Red,
                _ => Color::Reset,
            };
            lines.push(Line::styled(line.to_owned(), self.coloured(colour)));
        }
        lines
    }

    fn coloured(&self, colour: Color) -> Style {
        if self.has_colour { Style::new().fg(colour) } else { Style::new() }
    }
}

fn wrapped(lines: Vec<Line<'_>>) -> Paragraph<'_> {
    Paragraph::new(lines).wrap(Wrap { trim: false })
}

fn saving(review: &Review) -> String {
    let saved = review.costs.iter().map(|cost| cost.tokens.saturating_sub(cost.tokens_after)).sum();
    let all = review.costs.iter().map(|cost| cost.tokens).sum();
    format!("saves {} of {} tokens", thousands(saved), thousands(all))
}

fn footer(review: &Review) -> Vec<Line<'static>> {
    let search = one_line(&review.search);
    let status = match review.notice {
        Some(notice) => notice.to_owned(),
        None if review.mode == Mode::Search || !search.is_empty() => format!("Search: {search}"),
        None => format!("{} chosen; that {}", review.choices().len(), saving(review)),
    };
    let keys = match review.mode {
        Mode::List => "? help  a accept  s skip  p pin  r reject  / search  Enter apply  q quit",
        Mode::Details => "? help  Up Down scroll  Left back  a accept  s skip  p pin  r reject",
        Mode::Search => "Enter keep the search  Esc clear it",
        Mode::Help => "Any key goes back",
        Mode::Confirm => "y apply  Any other key goes back",
    };
    vec![status.bold().into(), keys.into()]
}

fn confirmation(review: &Review) -> Vec<Line<'static>> {
    let mut choices: Vec<_> =
        review.choices().into_iter().map(|(proposal, choice)| (choice, proposal.group())).collect();
    choices.sort();
    let line = |same: &[(Choice, Group)]| {
        let (choice, kind) = same[0];
        Line::from(format!(
            "  {choice}: {}, {}",
            count(same.len(), "suggestion"),
            wording::title(kind).to_lowercase()
        ))
    };
    let opening = format!("Apply these choices? That {}.", saving(review));
    let closing = "Nothing is deleted, and one `curator undo` reverses all of it.";
    [opening.bold().into(), closing.into(), "".into()]
        .into_iter()
        .chain(choices.chunk_by(|a, b| a == b).map(line))
        .collect()
}
