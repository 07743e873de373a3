//! The cron jobs, bundles, channels and webhooks that name a skill, whether or not they are paused.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::error::Result;
use crate::host::settings::{damaged, read_json, read_yaml};
use crate::host::view::Reference;
use crate::skill;

pub fn read(home: &Path, config: &Value) -> Result<Vec<Reference>> {
    let mut references = cron_jobs(&home.join("cron/jobs.json"))?;
    let mut bundles: Vec<_> =
        fs::read_dir(home.join("skill-bundles")).into_iter().flatten().flatten().collect();
    bundles.sort_by_key(fs::DirEntry::file_name);
    for file in bundles.iter().map(fs::DirEntry::path) {
        if file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
            let bundle = read_yaml(&file)?;
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            references.extend(named_in(&bundle, "bundle", bundle["name"].as_str().unwrap_or(&stem)));
        }
    }
    references.extend(webhooks(&read_json(&home.join("webhook_subscriptions.json"))?));
    in_settings(config, &mut references);
    Ok(references)
}

fn cron_jobs(file: &Path) -> Result<Vec<Reference>> {
    let contents = read_json(file)?;
    let jobs = match if contents.is_object() { &contents["jobs"] } else { &contents } {
        Value::Array(jobs) => jobs.as_slice(),
        Value::Null => &[],
        _ => return Err(damaged(file, "expected a list of jobs")),
    };
    let label = |job: &Value| match (job["name"].as_str(), skill::leaves(&job["id"]).concat()) {
        (Some(name), id) if !id.is_empty() && id != name => format!("{name} ({id})"),
        (name, id) => name.map_or(id, str::to_owned),
    };
    Ok(jobs.iter().flat_map(|job| named_in(job, "cron job", &label(job))).collect())
}

fn webhooks(routes: &Value) -> Vec<Reference> {
    routes
        .as_object()
        .into_iter()
        .flatten()
        .flat_map(|(name, route)| named_in(route, "webhook", name))
        .collect()
}

/// Each platform nests these at a depth of its own.
fn in_settings(settings: &Value, references: &mut Vec<Reference>) {
    for (key, value) in settings.as_object().into_iter().flatten() {
        match key.as_str() {
            "routes" => references.extend(webhooks(value)),
            "channel_skill_bindings" => {
                let channel = |binding| named_in(binding, "channel", &skill::leaves(&binding["id"]).concat());
                references.extend(value.as_array().into_iter().flatten().flat_map(channel));
            }
            _ => in_settings(value, references),
        }
    }
}

fn named_in(holder: &Value, kind: &str, label: &str) -> Vec<Reference> {
    let skills = [&holder["skills"], &holder["skill"]].into_iter().flat_map(skill::leaves);
    skills.map(|skill| Reference { skill, by: format!("{kind} {label}") }).collect()
}
