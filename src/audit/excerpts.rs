//! The parts of a skill's body that a description can be made from, as plain text.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::search::fold;

const AGAINST_HEADINGS: [&str; 10] = [
    "not to use",
    "not use",
    "don't use",
    "not for",
    "out of scope",
    "not a good fit",
    "不适用",
    "不要使用",
    "不使用",
    "不触发",
];
const OCCASION_HEADINGS: [&str; 14] = [
    "when to use",
    "when to apply",
    "when to activate",
    "when to invoke",
    "use when",
    "use this skill when",
    "use cases",
    "trigger",
    "触发",
    "适用场景",
    "使用场景",
    "何时使用",
    "使用时机",
    "什么时候用",
];
/// Headings under which a body says what the skill does.
const OPENING_HEADINGS: [&str; 9] =
    ["overview", "purpose", "description", "what it does", "summary", "概述", "简介", "目标", "功能"];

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
                    section = Section::under(&text).unwrap_or(if headings == 0 {
                        Section::Opening
                    } else {
                        Section::Other
                    });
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
                        _ if is_lead_in && depth == 0 => section = Section::under(&block).unwrap_or(section),
                        _ if block.is_empty() || is_lead_in || block.contains('|') || depth > 1 => {}
                        Section::Opening if depth == 0 => excerpts.openings.push(block),
                        Section::Occasions => excerpts.occasions.push(block),
                        Section::Exclusions => excerpts.exclusions.push(block),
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
}

impl Section {
    fn under(heading: &str) -> Option<Self> {
        let heading = fold(heading);
        let kinds = [
            (&AGAINST_HEADINGS[..], Self::Exclusions),
            (&OCCASION_HEADINGS, Self::Occasions),
            (&OPENING_HEADINGS, Self::Opening),
        ];
        kinds
            .into_iter()
            .find(|(phrases, _)| phrases.iter().any(|it| heading.contains(it)))
            .map(|(_, kind)| kind)
    }
}
