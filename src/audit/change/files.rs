//! The secrets and broken links that a change brings, which depend on other files than SKILL.md.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use super::revisions::{Revision, Revisions};
use super::sides::{Found, Sides};
use crate::audit::{links, secrets};
use crate::catalog::CatalogHit;
use crate::error::{At, Result};
use crate::library::MAX_VERSIONED_BYTES;
use crate::{files, secret};

/// A `.env` file counts here, since git does not ignore it.
pub fn new_secrets<'s>(sides: &'s Sides, revisions: &Revisions) -> Result<Found<'s>> {
    let checkout = revisions.checkout;
    let allowed = &sides.after.context.policy.secrets.allow;
    let mut found = Vec::new();
    for (path, Revision { folder, files, origin }) in &revisions.changed {
        let mut now = Vec::new();
        for file in files.iter().filter_map(|change| change.new.as_deref()) {
            let (whole, Ok(inside)) = (checkout.top.join(file), file.strip_prefix(folder)) else { continue };
            if whole
                .symlink_metadata()
                .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_VERSIONED_BYTES)
            {
                now.extend(secret::in_file(inside, &crate::files::read_unnoticed(&whole).at(&whole)?));
            }
        }
        if now.is_empty() {
            continue;
        }
        let Some(skill) = sides.skill(path) else { continue };
        let in_origin = |file: &&Path| origin.as_ref().is_some_and(|origin| file.starts_with(&origin.folder));
        let left = checkout.changes.iter().filter_map(|change| change.old.as_deref()).filter(in_origin);
        let mut known = HashSet::new();
        for file in files.iter().filter_map(|change| change.old.as_deref()).chain(left) {
            let bytes = checkout.old_bytes(file)?.unwrap_or_default();
            known.extend(secret::in_file(file, &bytes).into_iter().map(|secret| secret.id));
        }
        now.retain(|secret| !secret.is_among(known.iter().chain(allowed)));
        found.extend(now.into_iter().map(|secret| (skill, secrets::finding(secret))));
    }
    Ok(found)
}

/// Deleting a file can break a link in a skill that has not changed.
pub fn newly_broken_links<'s>(sides: &'s Sides, revisions: &Revisions) -> Result<Found<'s>> {
    let checkout = revisions.checkout;
    let mut skills = sides.after.live()?;
    if !checkout.removes_files() {
        skills.retain(|skill| revisions.has(skill.path()));
    }
    let broken = |skill: CatalogHit<'s>| {
        let broken = links::broken(&skill.document().ok()?, &skill.dir()?);
        (!broken.is_empty()).then_some((skill, broken))
    };
    let mut found = Vec::new();
    for (skill, broken) in skills.into_par_iter().filter_map(broken).collect::<Vec<_>>() {
        let old_text = sides.old_version(skill.path()).and_then(|old| old.document().ok());
        let old_links = links::all(&old_text.unwrap_or_default());
        let old_dir = match revisions.changed.get(skill.path()).and_then(|revision| revision.origin.as_ref())
        {
            Some(origin) => checkout.top.join(&origin.folder),
            None => files::real(&skill.dir().unwrap_or_default()),
        };
        let was_broken = |link: &links::Link| {
            let target = files::tidy(&old_dir.join(&link.path));
            old_links.iter().any(|old| old.path == link.path)
                && !target.strip_prefix(&checkout.top).is_ok_and(|path| checkout.had(path))
        };
        let new = broken.into_iter().filter(|link| !was_broken(link));
        found.extend(new.filter_map(|link| Some((skill, links::finding(&[link])?))));
    }
    Ok(found)
}
