//! Lines, paragraphs and tables that fit the terminal.

use std::fmt::Display;

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use unicode_width::UnicodeWidthStr;

use crate::news::wording::Paragraph;
use crate::words::{one_line, printable};

/// Between the columns of a table.
const PADDING: u16 = 2;

/// A column of sentences gets this much, even beside a very long name.
const READABLE: usize = 24;

/// A page of text for a person.
pub struct Text {
    pub(super) page: String,
    /// How wide tables may be where neither a terminal nor `COLUMNS` says.
    usual_width: Option<u16>,
    abbreviations: Vec<(String, String)>,
}

impl Text {
    pub(super) fn new(abbreviations: Vec<(String, String)>) -> Self {
        Self { page: String::new(), usual_width: None, abbreviations }
    }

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
