//! Which skills Hermes bundles, and which its hub installed.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::error::Result;
use crate::files;
use crate::host::settings::{damaged, read_json};
use crate::host::update::HostUpdate;
use crate::model::Owner;

pub const MANIFEST: &str = ".bundled_manifest";
pub const HUB_LOCK: &str = ".hub/lock.json";
const SUPPRESSED: &str = ".curator_suppressed";

/// Backs the `/plan` command; Hermes's own curator never moves it either.
const ESSENTIAL: &str = "plan";

pub fn read(root: &Path) -> Result<HashMap<String, Owner>> {
    let kind = |name: &str| if name == ESSENTIAL { Owner::Essential } else { Owner::Bundled };
    let mut owners: HashMap<_, _> =
        bundled(root)?.into_iter().map(|name| (name.clone(), kind(&name))).collect();
    let file = root.join(HUB_LOCK);
    let lock = read_json(&file)?;
    if !(lock.is_object() || lock.is_null()) {
        return Err(damaged(&file, "expected an object"));
    }
    for (name, entry) in lock["installed"].as_object().into_iter().flatten() {
        let path = entry["install_path"]
            .as_str()
            .map(|path| Path::new(path).strip_prefix(root).unwrap_or(path.as_ref()));
        owners.insert(name.clone(), Owner::Hub);
        owners.extend(path.map(|path| (path.to_string_lossy().trim_end_matches('/').to_owned(), Owner::Hub)));
    }
    Ok(owners)
}

/// Lists archived bundled skills, so that `hermes update` neither seeds them again nor stops
/// updating one that is back.
pub fn update_suppressed(root: &Path, updates: &[HostUpdate]) -> Result<()> {
    let bundled = bundled(root)?;
    let file = root.join(SUPPRESSED);
    let before = files::read_text_if_present(&file)?.unwrap_or_default();
    let before: Vec<&str> = before.lines().map(str::trim).collect();
    let mut lines = before.clone();
    for update in updates.iter().filter(|update| bundled.contains(&update.name)) {
        if update.state.is_live() {
            lines.retain(|line| *line != update.name);
        } else if !lines.contains(&update.name.as_str()) {
            lines.push(&update.name);
        }
    }
    if lines == before {
        return Ok(());
    }
    files::replace(&file, lines.iter().flat_map(|line| [line, "\n"]).collect::<String>().as_bytes())
}

/// Lines are `name:hash`, or bare names in older manifests.
fn bundled(root: &Path) -> Result<BTreeSet<String>> {
    let text = files::read_text_if_present(&root.join(MANIFEST))?.unwrap_or_default();
    let names = text.lines().filter_map(|line| line.split(':').next()).map(str::trim);
    Ok(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
}
