//! The parts of a skill's body that a description can be made from, as plain text.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::RegexSet;

use super::wording::names_an_occasion;
use crate::search::fold;

/// Narrow, since "Database triggers" and "Do not use globals" are not about the skill.
const HEADINGS: [(&str, Section); 3] = [
    (
        r"(?x) when\ not\ to\ (use|apply|activate)(\ this|\ it|$) | ^not\ for$
        | not\ a\ good\ fit
        | (do\ not|don't)\ use(\ this\ skill|\ this|\ it)?(\ for|\ when|\ if)?$
        | 不适用 | (何时|什么时候)不[要应该]*(使用|用|触发) | 不[要应]?(使用|触发)的?(场景|情况|条件)",
        Section::Exclusions,
    ),
    (
        r"(?x) when\ to\ (use|apply|activate|invoke) | ^use(\ this\ skill|\ this|\ it)?\ when$ | ^use\ cases$
        | ^(activation\ )?triggers?(\ phrases|\ conditions|\ words)?$
        | 触发(词|条件|场景|时机) | 适用场景 | 使用场景 | 何时使用 | 使用时机 | 什么时候用",
        Section::Occasions,
    ),
    (r"^(overview|purpose|description|what it does|summary|概述|简介|目标|功能|功能概述)$", Section::Opening),
];

#[derive(Debug, Default)]
pub struct Excerpts {
    /// Paragraphs before the first section, or in an overview.
    pub openings: Vec<String>,
    /// Items of the sections on when to use the skill, and when not to.
    pub occasions: Vec<String>,
    pub exclusions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Opening,
    Occasions,
    Exclusions,
    Other,
}

impl Excerpts {
    pub fn of(body: &str) -> Self {
        let (mut excerpts, mut section, mut text) = (Self::default(), Section::Opening, String::new());
        let (mut depth, mut headings) = (0, 0);
        for event in Parser::new(body) {
            match event {
                Event::Text(piece) | Event::Code(piece) => text += &piece,
                Event::SoftBreak => text.push(' '),
                Event::End(TagEnd::Heading(_)) => {
                    let untitled = if headings == 0 { Section::Opening } else { Section::Other };
                    section = excerpts.opened_by(&text).unwrap_or(untitled);
                    headings += 1;
                    text.clear();
                }
                Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => text.clear(),
                Event::Start(Tag::List(_))
                | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::List(_)) => {
                    let block = crate::words::one_line(&std::mem::take(&mut text));
                    // "Do not use it for:" heads a list as a heading would.
                    let is_lead_in = block.ends_with([':', '：']);
                    match section {
                        _ if is_lead_in && depth == 0 => section = excerpts.section_after(&block, section),
                        _ if block.is_empty() || is_lead_in || block.contains('|') || depth > 1 => {}
                        Section::Opening if depth == 0 => excerpts.openings.push(block),
                        Section::Occasions if depth == 1 || names_an_occasion(&block) => {
                            excerpts.occasions.push(block)
                        }
                        Section::Exclusions if depth == 1 => excerpts.exclusions.push(block),
                        _ => {}
                    }
                    depth += i32::from(matches!(event, Event::Start(_)))
                        - i32::from(matches!(event, Event::End(TagEnd::List(_))));
                }
                _ => {}
            }
        }
        excerpts
    }

    /// Only the first section of a kind is about the whole skill.
    fn opened_by(&self, heading: &str) -> Option<Section> {
        Section::under(heading).map(|section| if self.has(section) { Section::Other } else { section })
    }

    /// A second list in a section, such as "Use these instead:", is about something else.
    fn section_after(&self, lead_in: &str, section: Section) -> Section {
        let turns_away = ["instead", "alternative", "替代"].iter().any(|word| fold(lead_in).contains(word));
        self.opened_by(lead_in).unwrap_or(if self.has(section) || turns_away {
            Section::Other
        } else {
            section
        })
    }

    fn has(&self, section: Section) -> bool {
        match section {
            Section::Occasions => !self.occasions.is_empty(),
            Section::Exclusions => !self.exclusions.is_empty(),
            _ => false,
        }
    }
}

impl Section {
    fn under(heading: &str) -> Option<Self> {
        static PATTERNS: LazyLock<Option<RegexSet>> =
            LazyLock::new(|| RegexSet::new(HEADINGS.map(|(pattern, _)| pattern)).ok());
        let heading = fold(heading);
        let found = PATTERNS.as_ref()?.matches(heading.trim_matches(|c: char| !c.is_alphabetic()));
        found.into_iter().next().map(|at| HEADINGS[at].1)
    }
}
