//! The Agent Skills specification, as strictly as its reference validator reads it.

use std::collections::HashSet;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, StructureStyle};
use unicode_normalization::UnicodeNormalization;

use super::Finding;
use crate::config::Rule;
use crate::error::Result;
use crate::skill::{LONGEST_DESCRIPTION, is_valid_name, leaves, parse_yaml};

const FIELDS: [&str; 6] = ["name", "description", "license", "allowed-tools", "metadata", "compatibility"];

/// `text` still has its byte-order mark, if the file does.
pub fn findings(text: &str, folder: &str) -> Vec<Finding> {
    let fields = match frontmatter(text) {
        Ok(fields) => fields,
        Err((rule, fault)) => return vec![Finding::new(rule, fault)],
    };
    let unknown: Vec<_> = fields.keys().filter(|key| !FIELDS.contains(&key.as_str())).cloned().collect();
    let extra = (!unknown.is_empty())
        .then(|| format!("these fields belong under `metadata`: {}", unknown.join(", ")));
    let compatibility = fields.get("compatibility").filter(|value| !value.is_null() && *value != "");
    let faults = [
        (Rule::SpecFields, extra),
        (Rule::SpecName, scalar(&fields, "name", 64).and_then(|name| check_name(name.trim(), folder)).err()),
        (Rule::SpecDescription, scalar(&fields, "description", LONGEST_DESCRIPTION).err()),
        (Rule::SpecCompatibility, compatibility.and_then(|_| scalar(&fields, "compatibility", 500).err())),
    ];
    let items = |rule| if rule == Rule::SpecFields { unknown.clone() } else { Vec::new() };
    let finding = |(rule, fault): (Rule, Option<String>)| {
        Some(Finding { items: items(rule), ..Finding::new(rule, fault?) })
    };
    faults.into_iter().filter_map(finding).collect()
}

fn frontmatter(text: &str) -> Result<Map<String, Value>, (Rule, String)> {
    let misplaced = |what: &str| (Rule::SpecFrontmatter, what.to_owned());
    let rest = text.strip_prefix("---").ok_or_else(|| misplaced("the file does not begin with `---`"))?;
    let (head, _) =
        rest.split_once("\n---").ok_or_else(|| misplaced("the frontmatter is never closed with `---`"))?;
    let head = format!("{head}\n");
    let invalid = |what: &dyn std::fmt::Display| {
        (Rule::SpecYaml, format!("the frontmatter is not strict YAML: {what}"))
    };
    match parse_yaml(&head).map_err(|cause| invalid(&cause))? {
        Value::Object(fields) => beyond_strict_yaml(&head).map_or(Ok(fields), |what| Err(invalid(&what))),
        _ => Err(misplaced("the frontmatter has no fields")),
    }
}

/// The validator reads a subset of YAML.
fn beyond_strict_yaml(head: &str) -> Option<&'static str> {
    // For each open mapping, its keys and how many nodes it has. `None` for a list.
    let mut open: Vec<Option<(HashSet<String>, usize)>> = Vec::new();
    for (event, _) in Parser::new_from_str(head).map_while(Result::ok) {
        let (key, anchor, has_tag, opens) = match &event {
            Event::SequenceStart { style: StructureStyle::Flow, .. }
            | Event::MappingStart { style: StructureStyle::Flow, .. } => {
                return Some("it has a list or table in brackets");
            }
            Event::Scalar { value, anchor_id, tag, .. } => (Some(value), *anchor_id, tag.is_some(), None),
            Event::SequenceStart { anchor_id, tag, .. } => (None, *anchor_id, tag.is_some(), Some(None)),
            Event::MappingStart { anchor_id, tag, .. } => {
                (None, *anchor_id, tag.is_some(), Some(Some(Default::default())))
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop();
                continue;
            }
            _ => continue,
        };
        if anchor > 0 || has_tag {
            return Some("it has an anchor or a tag");
        }
        if let Some(Some((keys, nodes))) = open.last_mut() {
            *nodes += 1;
            if *nodes % 2 == 1 && key.is_some_and(|key| !keys.insert(key.to_string())) {
                return Some("it has a key twice");
            }
        }
        open.extend(opens);
    }
    None
}

fn scalar(fields: &Map<String, Value>, key: &str, longest: usize) -> Result<String, String> {
    let text = match fields.get(key) {
        Some(Value::Array(_) | Value::Object(_)) => return Err(format!("`{key}` is not text")),
        Some(Value::String(text)) => text.clone(),
        other => other.map(leaves).unwrap_or_default().concat(),
    };
    match text.chars().count() {
        _ if text.trim().is_empty() => Err(format!("`{key}` is missing")),
        length if length > longest => Err(format!("`{key}` has {length} characters, over {longest}")),
        _ => Ok(text),
    }
}

fn check_name(name: &str, folder: &str) -> Result<(), String> {
    let [name, folder] = [name, folder].map(|text| text.nfkc().collect::<String>());
    if !is_valid_name(&name) {
        Err("a name is lower-case letters and digits, with single hyphens between them".to_owned())
    } else if name != folder {
        Err(format!("the name is not that of its folder, {folder}"))
    } else {
        Ok(())
    }
}
