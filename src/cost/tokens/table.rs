//! The layout of the table of tokens, which `build.rs` writes and the program reads.
//!
//! A slot holds the upper bits of a token's hash, and below them the token's rank.

use std::hash::Hasher;

/// A prime, and twice the number of tokens.
pub const SLOTS: usize = 400_009;
pub const EMPTY: u64 = 0;
const RANK_BITS: u32 = 18;

pub fn hash(token: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(token);
    hasher.finish()
}

/// The slots to try for a token, in order.
pub fn places(hash: u64) -> impl Iterator<Item = usize> {
    ((hash % SLOTS as u64) as usize..SLOTS).chain(0..SLOTS)
}

/// A hash or a slot, without the bits that hold a rank.
pub fn mark(value: u64) -> u64 {
    value >> RANK_BITS << RANK_BITS
}
