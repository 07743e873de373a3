//! What one skill has that another lacks. Each measure runs from 0 to 1.

use super::actions::{is_action, kind_of};
use super::profile::{Profile, Word, is_decoration};
use crate::search::{ratio, term_id, terms};

/// A word with this rarity among skills at large counts in full.
const RARE: f32 = 4.0;
/// A word of this many letters may be another one cut short, as `postgres` is.
const SHORTEST_PREFIX: usize = 4;

/// A word, and how far it belongs to one skill only.
pub type Own<'a> = Option<(&'a Word, f32)>;

/// How much less central a word of `skill` is to `other`.
pub fn lacks(skill: &Profile, other: &Profile, word: u32) -> f32 {
    let own = skill.centrality(word);
    ratio(own - other.centrality(word), own).powi(2)
}

/// The words of its name that the other's name has neither as they are nor as the same kind of action.
pub fn unshared<'a>(skill: &'a Profile, other: &Profile) -> impl Iterator<Item = &'a Word> {
    // A word that both names have stands for no second one, as `writing` would for `plans` in `writing-plans`.
    let is_free = |word: &Word| skill.name_words.iter().all(|own| own.id != word.id);
    let stands_for = move |known: &Word, word: &Word| {
        known.id == word.id || kind_of(known.id) == kind_of(word.id) && is_free(known)
    };
    skill.name_words.iter().filter(move |word| !other.name_words.iter().any(|known| stands_for(known, word)))
}

/// A word used once proves little, unless all else came from a template.
pub fn own_word<'a>(skill: &'a Profile, other: &Profile, templated: f32) -> Own<'a> {
    let in_name = unshared(skill, other).map(|word| {
        let uses = f32::from(skill.term(word.id).uses);
        (word, (uses / (uses + 8.0)).max(templated) * lacks(skill, other, word.id))
    });
    // Chinese skills have Latin names, so what sets one apart shows in its description.
    let in_description = skill.heading.iter().filter(|word| {
        let term = skill.term(word.id);
        let is_comparable = skill.is_cjk == other.is_cjk && skill.name != other.name;
        is_comparable && term.is_cjk && term.uses >= 2 && other.term(word.id).uses == 0
    });
    strongest(in_description.take(1).map(|word| (word, templated)).chain(in_name))
}

/// A rare word of its name that is central to it alone.
pub fn own_rare_word<'a>(skill: &'a Profile, other: &Profile) -> Own<'a> {
    strongest(unshared(skill, other).map(|word| {
        let rarity = (skill.term(word.id).rarity() / RARE).min(1.0);
        (word, rarity * skill.centrality(word.id) * lacks(skill, other, word.id))
    }))
}

/// A word of its name that its description repeats, and that the other's name and description lack.
pub fn own_described_word<'a>(skill: &'a Profile, other: &Profile) -> Own<'a> {
    let is_described =
        |word: &&Word| skill.heading.iter().any(|known| known.id == word.id && known.count > 2.0);
    let own = unshared(skill, other).filter(is_described).filter(|word| !heading_has(other, word));
    strongest(own.map(|word| (word, lacks(skill, other, word.id).sqrt())))
}

/// A product, language, platform or place that only this skill works on. A description may list many, so
/// one that is not in the name counts as far as it is central.
pub fn own_product<'a>(skill: &'a Profile, other: &Profile) -> Own<'a> {
    let proper = skill.heading.iter().filter(|word| word.properness > 0.5 && !heading_has(other, word));
    strongest(proper.map(|word| {
        let stress = if is_named_for(skill, word) { 1.0 } else { 0.9 * skill.centrality(word.id).powi(2) };
        (word, stress * word.properness * lacks(skill, other, word.id))
    }))
}

/// The step that each takes, if they are named for one subject and for different steps.
pub fn different_steps<'a>(a: &'a Profile, b: &'a Profile) -> Option<[&'a str; 2]> {
    if let Some(steps) = swapped_steps(a, b) {
        return Some(steps);
    }
    let is_shared = |word: &Word| b.name_words.iter().any(|other| other.id == word.id);
    let same_subject = a.name_words.iter().any(|word| !is_action(word.id) && is_shared(word));
    if a.name == b.name || !same_subject {
        return None;
    }
    Some([&own_action(a, b)?.text, &own_action(b, a)?.text])
}

/// The one word in which two names differ, if it swaps an action for another kind of action or for none.
/// `db-backup` and `db-restore` speak of each other's step throughout, so only their names tell them apart.
fn swapped_steps<'a>(a: &'a Profile, b: &'a Profile) -> Option<[&'a str; 2]> {
    let [ours, theirs] = [a, b].map(|skill| skill.name.split('-').collect::<Vec<_>>());
    if ours.len() != theirs.len() || ours.len() < 2 {
        return None;
    }
    let differing: Vec<_> = ours.into_iter().zip(theirs).filter(|(one, other)| one != other).collect();
    let [(our_word, their_word)] = differing[..] else { return None };
    let our_term = terms(our_word).pop()?;
    let their_term = terms(their_word).pop()?;
    let is_swapped = match (is_action(term_id(&our_term)), is_action(term_id(&their_term))) {
        (true, true) => kind_of(term_id(&our_term)) != kind_of(term_id(&their_term)),
        (true, false) => is_decoration(&their_term),
        (false, true) => is_decoration(&our_term),
        (false, false) => false,
    };
    is_swapped.then_some([our_word, their_word])
}

/// The action that it is named for, if the other does nothing of that kind. In a family whose names give no
/// action, the one that its description opens with.
fn own_action<'a>(skill: &'a Profile, other: &Profile) -> Option<&'a Word> {
    let opens = |word: &Word| {
        skill.opening.as_ref().is_some_and(|opening| opening.id == word.id && opening.properness < 0.5)
    };
    let mut actions: Vec<_> =
        unshared(skill, other).filter(|word| is_action(word.id) || opens(word)).collect();
    if actions.is_empty() && skill.is_family_of(other) {
        actions.extend(skill.opening.iter().filter(|word| is_action(word.id)));
    }
    let is_own = actions.iter().all(|word| !other.actions.contains(&kind_of(word.id)));
    actions.first().copied().filter(|_| is_own)
}

pub fn is_named_for(skill: &Profile, word: &Word) -> bool {
    skill.name_words.iter().any(|own| own.id == word.id || is_cut_short(own, word))
}

fn heading_has(skill: &Profile, word: &Word) -> bool {
    skill
        .heading
        .iter()
        .any(|known| known.id == word.id || is_cut_short(known, word) || is_cut_short(word, known))
}

fn is_cut_short(short: &Word, long: &Word) -> bool {
    short.text.len() >= SHORTEST_PREFIX && long.text.starts_with(&*short.text)
}

fn strongest<'a>(words: impl Iterator<Item = (&'a Word, f32)>) -> Own<'a> {
    words.filter(|(_, strength)| *strength > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
}
