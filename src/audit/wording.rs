//! The rules that need only one skill's own text.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, links};
use crate::config::{Audit, Rule};
use crate::duplicate::is_topical;
use crate::search::{fold, terms};
use crate::skill::{Document, ParsedDescription, Traits};
use crate::words::some_of;

const VAGUE: [&str; 22] = [
    "help with various",
    "helps with various",
    "various",
    "all kinds of",
    "all sorts of",
    "anything",
    "stuff",
    "miscellaneous",
    "general purpose",
    "general-purpose",
    "and more",
    "and so on",
    "any task",
    "things",
    "帮我",
    "处理",
    "各种",
    "各类",
    "相关任务",
    "等等",
    "任何任务",
    "万能",
];
const MOST_TRIGGERS: usize = 20;

/// A description that says when to use the skill.
const OCCASION: &str = r"(?ix) (?-u:\b) (?: when(?:ever)? | triggers? | triggered
      | (?:use|used|useful|invoke|activate|apply) (?:\s+(?:this|it|skill|proactively|only))*
        \s+ (?:for|if|to|on|before|after|during) ) (?-u:\b)
    | 触发 | 当.{2,}时 | 时[，,]?\s*(?:使用|调用|激活) | (?:^|[^不])适用 | 使用场景 | 用户(?:说|提到|要求|需要|想)";

pub fn findings(document: &Document, traits: &Traits, dir: &Path, policy: &Audit) -> Vec<Finding> {
    let description = document.description();
    let (pitch, length) = (ParsedDescription::of(&description), description.chars().count());
    let mut found = Vec::new();
    let mut add =
        |holds: bool, rule, message: String| found.extend(holds.then(|| Finding::new(rule, message)));
    add(
        length == 0,
        Rule::NoDescription,
        "it has no description, so no agent can tell when to use it".into(),
    );
    let least = policy.shortest_description;
    add(
        (1..least).contains(&length),
        Rule::ShortDescription,
        format!("its description has {length} characters, under {least}"),
    );
    add(!rules_out(&pitch, traits), Rule::NoExclusions, "it does not say what it is not for".into());
    add(document.name().is_none(), Rule::NoName, "its frontmatter has no name".into());
    found
        .extend(weak_triggers(&pitch.offer, traits).map(|message| Finding::new(Rule::WeakTriggers, message)));
    found.extend(vague_words(&pitch.offer));
    found.extend(links::finding(&links::broken(document, dir)));

    let fields = [
        ("domain", traits.domain.is_none()),
        ("triggers", traits.triggers.is_empty()),
        ("health_status", traits.health_status.is_none()),
    ];
    let missing: Vec<_> =
        fields.iter().filter(|(_, is_missing)| *is_missing).map(|(field, _)| field).collect();
    found.extend(
        (!missing.is_empty())
            .then(|| Finding::new(Rule::RouterMetadata, format!("it has no {}", some_of(&missing, 3)))),
    );
    found
}

pub fn rules_out(pitch: &ParsedDescription, traits: &Traits) -> bool {
    let in_field = || {
        traits.when_to_use.as_deref().is_some_and(|text| !ParsedDescription::of(text).exclusions.is_empty())
    };
    !pitch.exclusions.is_empty() || !traits.exclusions.is_empty() || in_field()
}

pub fn names_an_occasion(offer: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(OCCASION).expect("clippy checks the pattern"));
    PATTERN.is_match(offer)
}

fn weak_triggers(offer: &str, traits: &Traits) -> Option<String> {
    let has_occasion = traits.when_to_use.is_some() || names_an_occasion(offer);
    let is_broad = |trigger: &&String| !terms(trigger).iter().any(|term| is_topical(term));
    let broad: Vec<_> = traits.triggers.iter().filter(is_broad).collect();
    match traits.triggers.len() {
        0 if !has_occasion => Some("it has no triggers, and does not say when to use it".into()),
        1 if !has_occasion => Some("its one trigger is too narrow".into()),
        all if all > MOST_TRIGGERS => Some(format!("its {all} triggers are too many")),
        all => (broad.len() * 2 > all).then(|| format!("its triggers fit any task: {}", some_of(&broad, 4))),
    }
}

pub fn vague_in(offer: &str) -> Vec<&'static str> {
    let (mut text, mut found) = (fold(offer), Vec::new());
    for phrase in VAGUE {
        let is_whole = |(at, _): (usize, &str)| {
            let is_letter = |c: char| c.is_ascii_alphabetic() && phrase.is_ascii();
            !text[..at].ends_with(is_letter) && !text[at + phrase.len()..].starts_with(is_letter)
        };
        if text.match_indices(phrase).any(is_whole) {
            text = text.replace(phrase, " ");
            found.push(phrase);
        }
    }
    found
}

fn vague_words(offer: &str) -> Option<Finding> {
    let found = vague_in(offer);
    let message = format!("its description has words that fit any skill: {}", found.join(", "));
    (!found.is_empty())
        .then(|| Finding { halves: 1 + found.len().min(3) as u32, ..Finding::new(Rule::VagueWords, message) })
}
