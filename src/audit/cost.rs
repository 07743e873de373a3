//! What skills cost in tokens. Counts are cached, since the tokenizer is slow to load and to run.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::files;
use crate::host::Listing;
use crate::workspace::{Skill, Store, Workspace};

/// OpenAI's. Other models' tokenizers count somewhat differently.
pub const TOKENIZER: &str = "o200k_base";
/// The tokenizer is slow on a long run of one character, so long texts go in pieces.
const PIECE_BYTES: usize = 16 << 10;
const MOST_CACHED: usize = 100_000;

pub struct Tokens {
    file: PathBuf,
    known: HashMap<u64, usize>,
    new: Mutex<Vec<(u64, usize)>>,
}

impl Tokens {
    pub fn open(workspace: &Workspace) -> Self {
        let file = workspace
            .context
            .cache_dir()
            .join(Store::id(workspace.library))
            .join(format!("{TOKENIZER}.json"));
        let known = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { file, known: known.unwrap_or_default(), new: Mutex::default() }
    }

    pub fn count(&self, text: &str) -> usize {
        let hash = files::stable_hash(text);
        self.known.get(&hash).copied().unwrap_or_else(|| {
            let (mut rest, mut count) = (text, 0);
            while !rest.is_empty() {
                let piece;
                (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
                count += tiktoken_rs::o200k_base_singleton().count_ordinary(piece);
            }
            self.new.lock().into_iter().for_each(|mut new| new.push((hash, count)));
            count
        })
    }

    /// What each skill adds to every prompt, in the order of `workspace.skills`.
    pub fn listed(&self, workspace: &Workspace) -> Vec<usize> {
        let listing = workspace.host().listing();
        workspace
            .skills
            .par_iter()
            .map(|skill| entry(&listing, skill).map_or(0, |it| self.count(&it)))
            .collect()
    }
}

impl Drop for Tokens {
    fn drop(&mut self) {
        let Some(new) = self.new.get_mut().ok().filter(|new| !new.is_empty()) else { return };
        if self.known.len() > MOST_CACHED {
            self.known.clear();
        }
        self.known.extend(new.drain(..));
        // A cache that cannot be written only costs time.
        drop(self.file.parent().map(files::create_private_dir));
        drop(serde_json::to_vec(&self.known).map(|bytes| fs::write(&self.file, bytes)));
    }
}

/// `None` if the host does not list the skill. One that is not live has the entry that it would have.
pub fn entry(listing: &Listing, skill: &Skill) -> Option<String> {
    let (dir, aliases) = (skill.dir.as_ref()?, skill.aliases());
    let description = if listing.name_only.contains(aliases[1]) { "" } else { &skill.summary.description };
    listing
        .lists(&aliases, skill.summary.unlisted, dir)
        .then(|| listing.entry(skill.name(), description, dir))
}
