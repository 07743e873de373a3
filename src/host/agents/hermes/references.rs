//! The cron jobs, bundles, webhooks and tasks that name a skill, whether or not they are paused.

use std::path::Path;

use serde_json::Value;

use crate::error::Result;
use crate::host::references::Collector;
use crate::host::settings::{damaged, entries, read_json, read_yaml};
use crate::skill::leaves;

pub const JOBS: &str = "cron/jobs.json";
const OPEN_TASKS: &str = "SELECT 'task ' || id, json_object('skills', json(skills)) FROM tasks
                          WHERE json_valid(skills) AND status NOT IN ('done', 'archived')";

pub fn collect(home: &Path, collector: &mut Collector) {
    collector.bases.push(home.join("scripts"));
    let file = home.join(JOBS);
    for job in collector.or_unreadable(&file, cron_jobs(&file)) {
        let label = match (job["name"].as_str(), leaves(&job["id"]).concat()) {
            (Some(name), id) if !id.is_empty() && id != name => format!("{name} ({id})"),
            (name, id) => name.map_or(id, str::to_owned),
        };
        collector.value(&job, &file, &format!("cron job {label}"));
    }
    let folder = home.join("skill-bundles");
    for file in collector.or_unreadable(&folder, entries(&folder)) {
        if file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
            let bundle = collector.or_unreadable(&file, read_yaml(&file));
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            collector.value(&bundle, &file, &format!("bundle {}", bundle["name"].as_str().unwrap_or(&stem)));
        }
    }
    let file = home.join("webhook_subscriptions.json");
    for (name, route) in collector.or_unreadable(&file, read_json(&file)).as_object().into_iter().flatten() {
        collector.value(route, &file, &format!("webhook {name}"));
    }
    collector.table(&home.join("kanban.db"), "tasks", OPEN_TASKS);
}

pub fn cron_jobs(file: &Path) -> Result<Vec<Value>> {
    let mut contents = read_json(file)?;
    match if contents.is_object() { contents["jobs"].take() } else { contents } {
        Value::Array(jobs) => Ok(jobs),
        Value::Null => Ok(Vec::new()),
        _ => Err(damaged(file, "expected a list of jobs")),
    }
}
