//! Whether one section of a broader skill already says what a draft does.

use rustc_hash::FxHashSet;

use super::differences::unshared;
use super::profile::Profile;
use crate::search::{Background, each_term, ratio, term_id};
use crate::skill::{Document, markdown};

/// A broader skill has at least this many times the words, and this many headings.
const BROADER: f32 = 1.5;
const FEWEST_HEADINGS: usize = 2;
/// The part of a share that comes from the section's heading having the words of the draft's name.
const BY_HEADING: f32 = 0.25;
/// A section with a smaller share is not worth naming.
const LEAST_SHARE: f32 = 0.6;
/// From this share a section is decisive.
const DECISIVE_SHARE: f32 = 0.85;

pub struct Coverage {
    pub section: String,
    /// From 0 to 1: how much of the draft's subject and name the section has.
    pub share: f32,
    /// Whether the section alone makes the draft a duplicate.
    pub is_decisive: bool,
}

impl Coverage {
    /// `document` is that of the `broad` skill.
    pub fn of(draft: &Profile, broad: &Profile, document: &Document) -> Option<Self> {
        let weight = |id, is_cjk| Background::of_id(id, is_cjk).weight();
        let subject: Vec<_> =
            draft.terms.iter().map(|term| (term.id, term.value * weight(term.id, term.is_cjk))).collect();
        let name: Vec<_> = unshared(draft, broad).map(|word| (word.id, weight(word.id, false))).collect();
        let combined = |text: f32, heading: f32| (1.0 - BY_HEADING) * text + BY_HEADING * heading;
        let anywhere = |id| f32::from(broad.term(id).uses > 0);
        // Most skills are ruled out here, before their text is read again.
        let at_most = combined(share(&subject, anywhere), share(&name, anywhere));
        if at_most < LEAST_SHARE || broad.length < BROADER * draft.length {
            return None;
        }
        let sections = markdown::subsections(document.body());
        let each = sections.iter().map(|section| {
            let (heading, text) = (ids(section.heading), ids(section.text));
            let is_near = |id| text.contains(&id) || broad.heading.iter().any(|word| word.id == id);
            let in_text = share(&subject, |id| if is_near(id) { 1.0 } else { anywhere(id) / 2.0 });
            let in_heading = share(&name, |id| f32::from(heading.contains(&id)));
            let share = combined(in_text, in_heading);
            // A draft with no name has nothing to find in a heading, so all of its text has to be there.
            let is_decisive = if draft.name.is_empty() { in_text >= 1.0 } else { share >= DECISIVE_SHARE };
            Self { section: section.heading.to_owned(), share, is_decisive }
        });
        let best = each.max_by(|a, b| a.share.total_cmp(&b.share));
        best.filter(|coverage| coverage.share >= LEAST_SHARE && sections.len() >= FEWEST_HEADINGS)
    }
}

fn share(terms: &[(u32, f32)], found: impl Fn(u32) -> f32) -> f32 {
    ratio(terms.iter().map(|(id, weight)| weight * found(*id)).sum(), terms.iter().map(|term| term.1).sum())
}

fn ids(text: &str) -> FxHashSet<u32> {
    let mut ids = FxHashSet::default();
    each_term(text, |term, _| _ = ids.insert(term_id(term)));
    ids
}
