//! The credentials in a skill's files.

use std::path::Path;

use super::Finding;
use crate::config::Rule;
use crate::library::Package;
use crate::secret::{self, Secret};

/// One that cannot be read has a finding of its own.
pub fn findings(dir: &Path, allowed: &[String]) -> Vec<Finding> {
    let files = Package::list(dir).and_then(|package| package.contents()).unwrap_or_default();
    secret::in_files(&files, allowed).into_iter().map(finding).collect()
}

pub fn finding(secret: Secret) -> Finding {
    let message = format!("it has a secret: {secret}; {}", secret.advice());
    let Secret { file, line, kind, id, .. } = secret;
    let finding = Finding::new(Rule::Secret, message).at(file, line);
    Finding { kind: Some(kind), items: vec![id.clone()], id: Some(id), ..finding }
}
