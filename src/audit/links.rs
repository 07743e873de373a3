//! The links from a SKILL.md to files that are not there.

use std::path::Path;

use super::finding::Finding;
use crate::config::Rule;
use crate::skill::{Document, FILE_NAME, markdown};
use crate::words::some_of;

pub struct Link {
    pub path: String,
    line: usize,
}

/// The first link to each file, in order of path. Templates are left out.
pub fn all(document: &Document) -> Vec<Link> {
    let (text, body) = (document.text(), document.body());
    // Parsing Markdown is most of the cost of the rules.
    if !body.contains("](") && !body.contains("]:") {
        return Vec::new();
    }
    let (mut links, mut counted, mut line) = (Vec::new(), 0, 1);
    for range in markdown::relative_links(body) {
        let start = text.len() - body.len() + range.start;
        line += text[counted..start].matches('\n').count();
        counted = start;
        links.push(Link { path: markdown::link_path(&body[range]), line });
    }
    links.retain(|link| !link.path.contains(['{', '$', '<']));
    links.sort_by(|a, b| a.path.cmp(&b.path));
    links.dedup_by(|a, b| a.path == b.path);
    links
}

pub fn broken(document: &Document, dir: &Path) -> Vec<Link> {
    all(document).into_iter().filter(|link| !dir.join(&link.path).exists()).collect()
}

pub fn finding(broken: &[Link]) -> Option<Finding> {
    let line = broken.iter().map(|link| link.line).min()?;
    let items: Vec<_> = broken.iter().map(|link| link.path.clone()).collect();
    let message = format!("it links to what is not there: {}", some_of(&items, 5));
    Some(Finding { items, ..Finding::new(Rule::BrokenLink, message).at(FILE_NAME, line) })
}
