//! Which words name the same kind of action, as `fetch` and `download` do.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::search::{term_id, terms};

/// Each line is one kind.
static KINDS: LazyLock<FxHashMap<u32, u32>> = LazyLock::new(|| {
    let lines = include_str!("words/actions.txt").lines().map(terms);
    lines
        .flat_map(|line| line.iter().map(|term| (term_id(term), term_id(&line[0]))).collect::<Vec<_>>())
        .collect()
});

pub fn is_action(term: u32) -> bool {
    KINDS.contains_key(&term)
}

/// The same for every action of one kind. Any other term stands for itself.
pub fn kind_of(term: u32) -> u32 {
    KINDS.get(&term).copied().unwrap_or(term)
}
