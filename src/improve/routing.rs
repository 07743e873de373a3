//! Training a skill's description, with the real router as the judge.

use std::collections::HashMap;
use std::path::PathBuf;

use super::edits::Edit;
use super::model::Stop;
use super::train::{Attempt, HeldOutScore, TrainingTarget, split};
use crate::catalog::{Catalog, CatalogHit};
use crate::duplicate::is_topical;
use crate::error::{Error, Result};
use crate::route::{Case, Options, Router};
use crate::search::{Query, Shape, is_cjk, terms};
use crate::skill::{Document, FILE_NAME, LONGEST_DESCRIPTION, ParsedDescription};
use crate::words::shorten;

/// The descriptions of this many look-alikes stand in for tasks that are theirs.
const RIVALS: usize = 30;

pub struct Routing<'a> {
    catalog: &'a Catalog<'a>,
    skill: CatalogHit<'a>,
    document: &'a Document,
    /// The text is a whole SKILL.md, and not just the description.
    is_whole: bool,
    practice: Vec<Case>,
    held_out: Vec<Case>,
    /// Other skills' tasks that this one does not get today.
    foreign: Vec<Case>,
    rivals: Vec<CatalogHit<'a>>,
}

impl<'a> Routing<'a> {
    pub fn new(
        catalog: &'a Catalog<'a>,
        skill: CatalogHit<'a>,
        document: &'a Document,
        is_whole: bool,
        seed: u64,
        private_files: &[PathBuf],
    ) -> Result<Self> {
        let shipped = catalog.live()?.into_iter().flat_map(|hit| Case::shipped_except(hit, private_files));
        let is_own =
            |case: &Case| case.expected.iter().chain(&case.ruled_out).any(|name| skill.goes_by(name));
        let (mut own, mut foreign): (Vec<_>, Vec<_>) =
            Case::corrected(catalog)?.into_iter().chain(shipped).partition(is_own);
        foreign.retain(|case| !case.expected.is_empty());
        let mut counts = std::collections::HashMap::new();
        terms(document.body())
            .iter()
            .for_each(|term| *counts.entry(crate::search::term_id(term)).or_default() += 1);
        let near = catalog.index.neighbours(&crate::search::key_terms(&skill.indexed.description, counts))?;
        let mut rivals =
            near.into_iter().take(RIVALS).map(|doc| catalog.get(doc)).collect::<Result<Vec<_>>>()?;
        rivals.retain(|rival| rival.is_live() && !rival.goes_by(skill.name()));
        let described = |rival: &CatalogHit| Case {
            query: ParsedDescription::of(&rival.indexed.description).offer,
            expected: vec![rival.name().into()],
            ruled_out: None,
        };
        foreign.extend(rivals.iter().map(described));
        let taken: Vec<_> = foreign
            .iter()
            .map(|case| Case { ruled_out: Some(skill.name().into()), expected: Vec::new(), ..case.clone() })
            .collect();
        let mut left_alone = attempts(catalog, &taken)?.into_iter();
        foreign.retain(|_| left_alone.next().is_some_and(|attempt| attempt.passed));
        // Tasks that it got, and that were corrected to another skill, are cases against it.
        own.extend(Case::corrected_from(catalog, skill)?);
        let (practice, held_out) = split(own, |case| &case.query, seed);
        if held_out.is_empty() {
            return Err(Error::new(format!("there are no routing cases for {}", skill.name())).with_hint(
                "report some with `curator route TASK --chosen NAME`, or put them in its evals/",
            ));
        }
        Ok(Self { catalog, skill, document, is_whole, practice, held_out, foreign, rivals })
    }

    fn with_document(&self, text: &str) -> Result<Catalog<'a>> {
        let text = if self.is_whole {
            text.to_owned()
        } else {
            self.document.with_field("description", &text.into())
        };
        self.catalog
            .with_documents(&[(self.skill.indexed.key.clone(), Document::parse(text, FILE_NAME.as_ref())?)])
    }

    /// The words of missed tasks that the description lacks: first those that recur, or that the body has.
    fn missed_words(&self, text: &str, attempts: &[Attempt]) -> Vec<String> {
        let known = terms(text);
        let body = terms(self.document.body());
        let missed = attempts
            .iter()
            .zip(&self.practice)
            .filter(|(attempt, case)| !attempt.passed && case.ruled_out.is_none());
        let mut votes: HashMap<String, (usize, String)> = HashMap::new();
        for term in missed.flat_map(|(attempt, _)| Query::new(&attempt.task).terms) {
            if matches!(term.shape, Shape::Word | Shape::Bigram)
                && is_topical(&term.text)
                && !known.contains(&term.text)
            {
                let first = usize::from(body.contains(&term.text));
                votes.entry(term.text).or_insert((first, term.word)).0 += 1;
            }
        }
        let mut words: Vec<_> =
            votes.into_values().map(|(count, word)| (std::cmp::Reverse(count), word)).collect();
        words.sort();
        words.into_iter().map(|(_, word)| word).collect()
    }
}

impl TrainingTarget for Routing<'_> {
    fn brief(&self) -> &'static str {
        "The text is the skill's description. A router matches its words with those of each task."
    }

    /// An open sentence is closed first, or its "not for" would take in the new words.
    fn separator(&self, text: &str) -> &'static str {
        if text.trim_end().ends_with(['.', '。']) { " " } else { ". " }
    }

    fn attempt_practice(&self, text: &str) -> Result<Vec<Attempt>, Stop> {
        Ok(attempts(&self.with_document(text)?, &self.practice)?)
    }

    fn score_held_out(&self, text: &str) -> Result<HeldOutScore, Stop> {
        let catalog = self.with_document(text)?;
        let passed = attempts(&catalog, &self.held_out)?.iter().filter(|attempt| attempt.passed).count();
        let taken = attempts(&catalog, &self.foreign)?
            .into_iter()
            .find(|attempt| !attempt.passed && attempt.answer == self.skill.name());
        let disqualified = taken
            .map(|attempt| format!("it takes \"{}\" from {}", shorten(&attempt.task, 60), attempt.wanted));
        let is_too_long = !self.is_whole
            && text.chars().count() > LONGEST_DESCRIPTION.max(self.skill.indexed.description.chars().count());
        Ok(HeldOutScore {
            passed,
            of: self.held_out.len(),
            disqualified: disqualified
                .or(is_too_long.then(|| format!("it is over {LONGEST_DESCRIPTION} characters"))),
        })
    }

    fn edits_without_model(&self, text: &str, attempts: &[Attempt]) -> Vec<Vec<Edit>> {
        let words = self.missed_words(text, attempts);
        let with_words = |most: usize| {
            let words = &words[..most.min(words.len())];
            let text = if words.iter().all(|word| is_cjk(word)) {
                format!("触发词：{}。", words.join("、"))
            } else {
                format!("Triggers: {}.", words.join(", "))
            };
            if words.is_empty() { Vec::new() } else { vec![Edit::Add { text, after: None }] }
        };
        let shortest = self.catalog.context.policy.audit.shortest_description;
        let draft = crate::audit::prescribe(
            self.skill.name(),
            self.document,
            &self.rivals[..self.rivals.len().min(3)],
            shortest,
        )
        .description;
        let prescribed = draft.map(|draft| {
            if text.is_empty() {
                return Edit::Add { text: draft, after: None };
            }
            match draft.strip_prefix(&self.skill.indexed.description) {
                Some(added) => {
                    Edit::Add { text: added.trim_start_matches(['.', '。', ' ']).to_owned(), after: None }
                }
                None => Edit::Replace { old: self.skill.indexed.description.clone(), text: draft },
            }
        });
        vec![with_words(4), Vec::from_iter(prescribed), with_words(8), with_words(16)]
    }
}

fn attempts(catalog: &Catalog, cases: &[Case]) -> Result<Vec<Attempt>> {
    let router = Router::new(catalog, Options { primary_only: true, ..Options::default() });
    let routes = router.route_all(&cases.iter().map(|case| case.query.as_str()).collect::<Vec<_>>())?;
    let attempt = |(case, route): (&Case, &crate::route::Route)| Attempt {
        task: case.query.clone(),
        answer: route.primary.as_ref().map_or("no skill", |primary| primary.skill.name()).to_owned(),
        wanted: case
            .ruled_out
            .as_ref()
            .map_or_else(|| case.expected.join(" or "), |name| format!("any skill but {name}")),
        passed: case.is_met_by(route),
    };
    Ok(cases.iter().zip(&routes).map(attempt).collect())
}
