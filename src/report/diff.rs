//! A diff as lines for the page.

/// Of each list of diffs.
pub const MOST_DIFFS: usize = 20;
const MOST_LINES: usize = 200;

/// Its class, and its text.
pub type Line = (&'static str, String);

pub fn lines(diff: &str) -> Vec<Line> {
    let class = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => "place",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    };
    let rest = diff.lines().nth(MOST_LINES).map(|_| ("place", "… `curator tidy` shows the rest".to_owned()));
    diff.lines().take(MOST_LINES).map(|line| (class(line), line.to_owned())).chain(rest).collect()
}
