//! Tasks labelled with the skill that should, or should not, get them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::feedback;
use crate::catalog::{Catalog, CatalogHit};
use crate::error::{Error, Result};
use crate::files::{self, MAX_SETTINGS_BYTES};
use crate::skill::{self, is_yes, leaves};
use crate::table;

/// Authors have no one format for evals; these are the keys that they use.
const TASK_KEYS: [&str; 6] = ["query", "prompt", "task", "text", "q", "input"];
const SKILL_KEYS: [&str; 6] = ["expect", "expected", "skill", "skills", "expected_skill", "relevant"];
const TRIGGER_KEYS: [&str; 3] = ["should_trigger", "expect_activation", "should_activate"];
const NEGATIVE_LISTS: [&str; 4] = ["should_not", "should-not", "negative", "near_neighbor"];

#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    pub query: String,
    /// Any of these is right. With none, and nothing ruled out, the right answer is no skill.
    pub expected: Vec<String>,
    pub ruled_out: Option<String>,
}

impl Case {
    /// From a file of the user's.
    pub fn read(file: &Path) -> Result<Vec<Self>> {
        let rows = table::read(file, &TASK_KEYS, &["query", "expect"])?;
        let case = |(number, row): (usize, &Value)| {
            let field = |keys: &[&str]| keys.iter().find_map(|key| row.get(key));
            let query = field(&TASK_KEYS).and_then(Value::as_str).filter(|query| !query.trim().is_empty());
            let (query, skills) = query.zip(field(&SKILL_KEYS)).ok_or_else(|| {
                Error::in_file(file, format!("case {} lacks a `query` or an `expect`", number + 1))
                    .with_hint("write each like {\"query\": \"merge two PDFs\", \"expect\": \"pdf-tools\"}")
            })?;
            let skills = leaves(skills).join(",");
            let mut expected: Vec<_> = skills.split(',').map(|name| name.trim().to_owned()).collect();
            expected.retain(|name| !name.is_empty());
            let ruled_out = (should_trigger(row) == Some(false)).then(|| expected.drain(..).next()).flatten();
            Ok(Self { query: query.to_owned(), expected, ruled_out })
        };
        rows.iter().enumerate().map(case).collect()
    }

    /// Those that a skill ships under `evals/`. A file in a shape of its own yields none.
    pub fn shipped(skill: CatalogHit) -> Vec<Self> {
        Self::shipped_except(skill, &[])
    }

    /// Leaves out some files, which are given by their real paths.
    pub fn shipped_except(skill: CatalogHit, left_out: &[PathBuf]) -> Vec<Self> {
        let entries = skill.dir().and_then(|dir| fs::read_dir(dir.join("evals")).ok()).into_iter().flatten();
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| !left_out.contains(&files::real(file)));
        files.sort();
        let mut cases = Vec::new();
        for file in files {
            let text = || files::read_text(&file, MAX_SETTINGS_BYTES).ok();
            let contents = match file.extension().and_then(|extension| extension.to_str()) {
                Some("json") => text().and_then(|text| serde_json::from_str(&text).ok()),
                Some("yaml" | "yml") => text().and_then(|text| skill::parse_yaml(&text).ok()),
                Some("jsonl" | "csv") => table::read(&file, &TASK_KEYS, &["query"]).ok().map(Value::Array),
                _ => None,
            };
            gather(&contents.unwrap_or_default(), None, skill.path(), &mut cases);
        }
        cases
    }

    /// The tasks after which someone reported using another skill.
    pub fn corrected(catalog: &Catalog) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for library in catalog.libraries {
            for route in feedback::corrections(catalog.context, library)? {
                let Some((query, key)) = route.query.zip(route.chosen) else { continue };
                let expected = catalog.live_named(key.as_str())?.map(|skill| vec![skill.name().to_owned()]);
                cases.extend(expected.map(|expected| Self { query, expected, ruled_out: None }));
            }
        }
        Ok(cases)
    }

    /// The tasks that a skill was given, and should not have been.
    pub fn corrected_from(catalog: &Catalog, skill: CatalogHit) -> Result<Vec<Self>> {
        let routes = feedback::corrections(catalog.context, skill.library)?.into_iter();
        let queries = routes
            .filter(|route| route.primary.as_ref() == Some(&skill.indexed.key))
            .filter_map(|route| route.query);
        Ok(queries
            .map(|query| Self { query, expected: Vec::new(), ruled_out: Some(skill.name().to_owned()) })
            .collect())
    }
}

/// `triggers` is what the list that holds `value` says of its cases, if it says anything.
fn gather(value: &Value, triggers: Option<bool>, skill: &str, cases: &mut Vec<Case>) {
    let task = TASK_KEYS.iter().find_map(|key| value.get(key)?.as_str());
    if let Some(query) = task.or(value.as_str().filter(|_| triggers.is_some())) {
        let own = Some(skill.to_owned());
        let triggers = should_trigger(value).or(triggers).unwrap_or(true);
        let (expected, ruled_out) = if triggers { (Vec::from_iter(own), None) } else { (Vec::new(), own) };
        return cases.push(Case { query: query.to_owned(), expected, ruled_out });
    }
    value.as_array().into_iter().flatten().for_each(|item| gather(item, triggers, skill, cases));
    for (key, inner) in value.as_object().into_iter().flatten().filter(|(_, inner)| !inner.is_string()) {
        let is_negative = NEGATIVE_LISTS.iter().any(|list| key.starts_with(list));
        let is_positive = key.starts_with("should") || key.starts_with("positive");
        gather(inner, (is_negative || is_positive).then_some(!is_negative), skill, cases);
    }
}

fn should_trigger(case: &Value) -> Option<bool> {
    let said = TRIGGER_KEYS.iter().find_map(|key| leaves(case.get(key)?).pop());
    said.filter(|said| !said.is_empty()).map(|said| is_yes(&said))
}
