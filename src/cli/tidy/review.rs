//! The state of a review, and what each key does to it. Nothing here touches the terminal or a library.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::cost::AgentCost;
use crate::model::{Group, Proposal};
use crate::tidy::{Choice, Overview};

const PAGE: isize = 10;

pub struct Review<'r> {
    pub overview: &'r Overview<'r>,
    /// One for each suggestion. `None` skips it.
    marks: Vec<Option<Choice>>,
    /// What the search has left.
    pub rows: Vec<Row>,
    pub cursor: usize,
    pub search: String,
    pub mode: Mode,
    /// How many lines of the details are scrolled past.
    pub scrolled: usize,
    pub costs: Vec<AgentCost>,
    /// Why the last key did nothing.
    pub notice: Option<&'static str>,
}

pub enum Row {
    /// The positions of a kind's suggestions.
    Group(Vec<usize>),
    Suggestion(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    List,
    /// The details take the whole screen.
    Details,
    Search,
    Help,
    Confirm,
}

pub enum End {
    Apply,
    Quit,
}

impl<'r> Review<'r> {
    /// What needs no judgement starts as accepted.
    pub fn new(overview: &'r Overview<'r>) -> Self {
        let mark = |proposal: &Proposal| {
            (proposal.is_routine() && Group::NEED_NO_JUDGEMENT.contains(&proposal.group()))
                .then_some(Choice::Accept)
        };
        let mut review = Self {
            overview,
            marks: overview.proposals.iter().map(mark).collect(),
            rows: Vec::new(),
            cursor: 0,
            search: String::new(),
            mode: Mode::List,
            scrolled: 0,
            costs: Vec::new(),
            notice: None,
        };
        review.filter();
        review.count();
        review
    }

    pub fn suggestion(&self, at: usize) -> (&'r Proposal, Option<Choice>) {
        (&self.overview.proposals[at], self.marks[at])
    }

    pub fn choices(&self) -> Vec<(&'r Proposal, Choice)> {
        self.overview
            .proposals
            .iter()
            .zip(&self.marks)
            .filter_map(|(proposal, mark)| Some((proposal, (*mark)?)))
            .collect()
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<End> {
        self.notice = None;
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return (key.code == KeyCode::Char('c')).then_some(End::Quit);
        }
        match (self.mode, key.code) {
            (Mode::Confirm, KeyCode::Char('y' | 'Y')) => return Some(End::Apply),
            (Mode::Confirm | Mode::Help, _) => self.mode = Mode::List,
            (Mode::Search, code) => self.edit_search(code),
            (Mode::List, KeyCode::Esc) if !self.search.is_empty() => self.edit_search(KeyCode::Esc),
            (Mode::List, KeyCode::Esc) | (_, KeyCode::Char('q')) => return Some(End::Quit),
            (_, code) => self.browse(code),
        }
        None
    }

    fn browse(&mut self, code: KeyCode) {
        match code {
            KeyCode::Down | KeyCode::Char('j') => self.go(1),
            KeyCode::Up | KeyCode::Char('k') => self.go(-1),
            KeyCode::PageDown => self.go(PAGE),
            KeyCode::PageUp => self.go(-PAGE),
            KeyCode::End | KeyCode::Char('G') => self.go(isize::MAX),
            KeyCode::Home | KeyCode::Char('g') => self.go(isize::MIN),
            KeyCode::Tab => {
                let later = self.rows.iter().enumerate().skip(self.cursor + 1);
                self.select(
                    later.into_iter().find(|(_, row)| matches!(row, Row::Group(_))).map_or(0, |(at, _)| at),
                );
            }
            KeyCode::Right | KeyCode::Char('l') => self.mode = Mode::Details,
            KeyCode::Left | KeyCode::Esc | KeyCode::Char('h') => (self.mode, self.scrolled) = (Mode::List, 0),
            KeyCode::Char('a') => self.mark(Some(Choice::Accept)),
            KeyCode::Char('s') => self.mark(None),
            KeyCode::Char('p') => self.mark(Some(Choice::Pin)),
            KeyCode::Char('r') => self.mark(Some(Choice::Reject)),
            KeyCode::Char('/') => self.mode = Mode::Search,
            KeyCode::Char('?') => self.mode = Mode::Help,
            KeyCode::Enter if self.choices().is_empty() => {
                self.notice = Some("Nothing is chosen yet. Press a to accept, or q to quit.")
            }
            KeyCode::Enter => self.mode = Mode::Confirm,
            _ => {}
        }
    }

    fn edit_search(&mut self, code: KeyCode) {
        match code {
            KeyCode::Char(character) => self.search.push(character),
            KeyCode::Backspace => _ = self.search.pop(),
            KeyCode::Esc => (self.mode, self.search) = (Mode::List, String::new()),
            _ => return self.mode = Mode::List,
        }
        self.filter();
    }

    fn go(&mut self, lines: isize) {
        match self.mode {
            Mode::Details => self.scrolled = self.scrolled.saturating_add_signed(lines),
            _ => self.select(self.cursor.saturating_add_signed(lines)),
        }
    }

    fn select(&mut self, row: usize) {
        self.cursor = row.min(self.rows.len().saturating_sub(1));
        self.scrolled = 0;
    }

    fn mark(&mut self, mark: Option<Choice>) {
        let (positions, is_group) = match self.rows.get(self.cursor) {
            Some(Row::Group(positions)) => (positions.clone(), true),
            Some(Row::Suggestion(at)) => (vec![*at], false),
            None => return,
        };
        for at in positions {
            let suggestion = &self.overview.proposals[at];
            // A pin or a rejection is kept in a skill's record, and the skills of plugins have none.
            let has_record =
                self.overview.machine.subjects(suggestion).iter().any(|skill| !skill.is_external());
            let refusal = match mark {
                Some(Choice::Accept) if suggestion.is_advice() => Some("Those marked - are only advice."),
                Some(Choice::Accept) if is_group && !suggestion.is_routine() => {
                    Some("Those marked ! have to be accepted one by one.")
                }
                Some(Choice::Pin) if !has_record || suggestion.group() == Group::OnDemand => {
                    Some("There is nothing to pin here.")
                }
                Some(Choice::Reject) if !has_record && suggestion.group() != Group::UnusedPlugin => {
                    Some("This stays in the list until it is fixed.")
                }
                _ => None,
            };
            if refusal.is_none() {
                self.marks[at] = mark;
            }
            self.notice = self.notice.or(refusal);
        }
        self.count();
        if !is_group && self.notice.is_none() {
            self.select(self.cursor + 1);
        }
    }

    fn count(&mut self) {
        let accepted = self.choices().into_iter().filter(|(_, choice)| *choice == Choice::Accept);
        self.costs = self.overview.costs(accepted.map(|(suggestion, _)| suggestion));
    }

    fn filter(&mut self) {
        let all = &self.overview.proposals;
        let search = self.search.to_lowercase();
        let fits = |at: &usize| {
            let proposal = &all[*at];
            let mut text = format!("{}\n{}", proposal.title(), proposal.summary);
            for skill in self.overview.machine.subjects(proposal) {
                text += &format!("\n{}\n{}", skill.name(), skill.summary.description);
            }
            let text = text.to_lowercase();
            search.split_whitespace().all(|word| text.contains(word))
        };
        let found: Vec<_> = (0..all.len()).filter(fits).collect();
        let rows = |group: &[usize]| {
            [Row::Group(group.to_vec())]
                .into_iter()
                .chain(group.iter().copied().map(Row::Suggestion))
                .collect::<Vec<_>>()
        };
        self.rows = found.chunk_by(|a, b| all[*a].group() == all[*b].group()).flat_map(rows).collect();
        self.select(0);
    }
}
