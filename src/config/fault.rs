//! A fault in the policy, shown with its line and the place in it.

use std::ops::Range;
use std::path::Path;

use unicode_width::UnicodeWidthStr;

use crate::error::Error;

const LONGEST_LINE: usize = 120;

pub struct Fault {
    pub span: Option<Range<usize>>,
    pub message: String,
    pub hint: String,
}

impl Fault {
    pub fn located(self, file: &Path, text: &str) -> Error {
        let span = self.span.clone().unwrap_or_default();
        let before = &text[..text.floor_char_boundary(span.start)];
        let number = before.matches('\n').count() + 1;
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let (column, message, hint) = from_pasting(line, span.end.saturating_sub(start)).unwrap_or((
            before.len() - start,
            self.message,
            self.hint,
        ));
        let error = Error::in_file(file, format!("line {number}: {message}")).with_hint(hint);
        if self.span.is_none() {
            return error;
        }
        let [shown, lead] = [line, &line[..column.min(line.len())]].map(|text| text.replace('\t', " "));
        let mark = " ".repeat(lead.width().min(LONGEST_LINE));
        error.with_excerpt([shown.chars().take(LONGEST_LINE).collect(), format!("{mark}^")])
    }
}

/// What comes along when a policy is copied from a web page or a chat, and the parser has no word for.
/// Returns the column, the message and the hint. Nothing after the column `end` is the cause.
fn from_pasting(line: &str, end: usize) -> Option<(usize, String, String)> {
    if let Some(column) = line.find("```").filter(|column| line[..*column].trim().is_empty()) {
        let hint = "delete the lines that begin with ```, and keep what is between them";
        return Some((column, "this is a Markdown fence, not part of a policy".into(), hint.into()));
    }
    let is_invisible = |c: char| !c.is_ascii() && (c.is_whitespace() || c.to_string().width() == 0);
    let (column, character) = line.char_indices().find(|(at, c)| *at <= end && is_invisible(*c))?;
    let (what, hint) = match character {
        '\u{a0}' | '\u{202f}' => ("a no-break space", "replace it with an ordinary space"),
        _ if character.is_whitespace() => ("a special space", "replace it with an ordinary space"),
        _ => ("an invisible character", "type the line again without it"),
    };
    Some((column, format!("there is {what} (U+{:04X}) at the mark", u32::from(character)), hint.into()))
}
