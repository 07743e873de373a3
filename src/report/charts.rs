//! Where the marks of the report's two charts go, in percent of their width or height.

use chrono::TimeDelta;
use unicode_width::UnicodeWidthStr;

use crate::lifecycle::Verdict;
use crate::time::{self, Time};
use crate::words::shorten;

const TICKS: i32 = 4;
/// The costliest skills are named beside the chart.
const MOST_NAMED: usize = 5;
/// The room that a label takes on a phone: the width of a letter, and the height of a line.
const LETTER: f32 = 1.8;
const LINE: u32 = 6;
const LONGEST_LABEL: usize = 24;

pub struct Timeline {
    pub ticks: Vec<String>,
    /// The first to be archived first.
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub name: String,
    pub active: i64,
    pub stale: i64,
    pub stale_on: String,
    pub archived_on: String,
}

impl Timeline {
    /// It has bars for at most `most` skills.
    pub fn of(verdicts: &[Verdict], now: Time, most: usize) -> Self {
        let mut timed: Vec<_> = verdicts
            .iter()
            .filter_map(|verdict| Some((verdict.deadlines?.map(|time| time.max(now)), &verdict.name)))
            .collect();
        timed.sort_by_key(|([_, archived], name)| (*archived, *name));
        let span =
            timed.last().map(|([_, last], _)| *last - now).unwrap_or_default().max(TimeDelta::days(28));
        let percent = |length: TimeDelta| length.num_seconds() * 100 / span.num_seconds();
        let day = |time: Time| if time == now { "now".to_owned() } else { time::day(time).to_string() };
        let bar = |([stale, archived], name): ([Time; 2], &String)| Bar {
            name: name.clone(),
            active: percent(stale - now),
            stale: percent(archived - stale),
            stale_on: day(stale),
            archived_on: day(archived),
        };
        Self {
            ticks: (0..TICKS)
                .map(|tick| (now + span / (TICKS - 1) * tick).format("%b %-d").to_string())
                .collect(),
            bars: timed.into_iter().take(most).map(bar).collect(),
        }
    }
}

pub struct Scatter {
    pub most_tokens: usize,
    pub most_uses: u32,
    pub dots: Vec<Dot>,
}

pub struct Dot {
    pub name: String,
    pub tokens: usize,
    pub uses: u32,
    pub x: u32,
    pub y: u32,
    /// `None` if there is no room for it.
    pub label: Option<String>,
}

impl Dot {
    pub fn is_on_the_right(&self) -> bool {
        self.x > 50
    }

    /// From where to where the dot and this label reach. The label lies towards the middle.
    fn reach(&self, label: &str) -> (f32, f32) {
        let (x, width) = (self.x as f32, LETTER * (label.width() + 2) as f32);
        if self.is_on_the_right() { (x - width, x + LETTER) } else { (x - LETTER, x + width) }
    }
}

/// Labels each dot in turn, unless the label would cover an earlier one.
fn add_labels(dots: &mut [Dot]) {
    let mut taken: Vec<(u32, (f32, f32))> = Vec::new();
    for dot in dots {
        let label = shorten(dot.name.rsplit('/').next().unwrap_or_default(), LONGEST_LABEL);
        let (left, right) = dot.reach(&label);
        if taken.iter().all(|(y, (start, end))| y.abs_diff(dot.y) >= LINE || *end < left || right < *start) {
            taken.push((dot.y, (left, right)));
            dot.label = Some(label);
        }
    }
}

impl Scatter {
    /// Uses are on a logarithmic scale, since a few skills get most of them.
    pub fn of<'a>(skills: impl Iterator<Item = (&'a str, usize, u32)> + Clone) -> Self {
        let most_tokens = skills.clone().map(|(_, tokens, _)| tokens).max().unwrap_or_default().max(1);
        let most_uses = skills.clone().map(|(.., uses)| uses).max().unwrap_or_default().max(1);
        let dot = |(name, tokens, uses): (&str, usize, u32)| Dot {
            name: name.to_owned(),
            tokens,
            uses,
            x: (3.0 + 94.0 * f64::from(uses).ln_1p() / f64::from(most_uses).ln_1p()) as u32,
            y: (96 - 92 * tokens / most_tokens) as u32,
            label: None,
        };
        let mut dots: Vec<_> = skills.map(dot).collect();
        dots.sort_by_key(|dot| std::cmp::Reverse(dot.tokens * 1000 / (dot.uses as usize + 1)));
        add_labels(&mut dots);
        Self { most_tokens, most_uses, dots }
    }

    /// Those that cost the most for the use that they get.
    pub fn costliest(&self) -> &[Dot] {
        &self.dots[..self.dots.len().min(MOST_NAMED)]
    }
}
