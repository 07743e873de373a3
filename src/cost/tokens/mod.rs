//! Counting tokens, as OpenAI's tokenizer does.

mod split;
mod table;

/// Other models' tokenizers count somewhat differently.
pub const TOKENIZER: &str = "o200k_base";
/// The work on a piece grows with the square of its length, so a longer one is counted in parts.
const LONGEST_PIECE: usize = 512;

static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tokens.bin"));

/// The rank of bytes that are no token.
const NO_TOKEN: u32 = u32::MAX;

/// Some bytes of a piece that are one token so far.
struct Part {
    start: usize,
    /// The rank of this part and the next one together.
    joined_rank: u32,
}

pub fn count_tokens(text: &str) -> usize {
    let pieces = split::pieces(text).flat_map(|piece| piece.as_bytes().chunks(LONGEST_PIECE));
    let mut parts = Vec::new();
    pieces.map(|piece| count_piece(piece, &mut parts)).sum()
}

/// Begins with single bytes, and keeps joining the two neighbours that make the token of lowest rank.
fn count_piece(piece: &[u8], parts: &mut Vec<Part>) -> usize {
    if rank(piece) != NO_TOKEN {
        return 1;
    }
    let joined_rank = |parts: &[Part], position: usize| {
        if position + 1 == parts.len() {
            return NO_TOKEN;
        }
        let end = parts.get(position + 2).map_or(piece.len(), |after| after.start);
        rank(&piece[parts[position].start..end])
    };
    parts.clear();
    for start in 0..piece.len() {
        parts.push(Part { start, joined_rank: piece.get(start..start + 2).map_or(NO_TOKEN, rank) });
    }
    while let Some((position, best)) = parts.iter().enumerate().min_by_key(|(_, part)| part.joined_rank)
        && best.joined_rank != NO_TOKEN
    {
        parts.remove(position + 1);
        for changed in position.saturating_sub(1)..=position {
            parts[changed].joined_rank = joined_rank(parts, changed);
        }
    }
    parts.len()
}

fn rank(bytes: &[u8]) -> u32 {
    let hash = table::hash(bytes);
    for place in table::places(hash) {
        let slot = u64::from_le_bytes(TABLE.as_chunks().0[place]);
        if slot == table::EMPTY {
            break;
        }
        if table::mark(slot) == table::mark(hash) {
            return (slot - table::mark(slot)) as u32;
        }
    }
    NO_TOKEN
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn reference(text: &str) -> usize {
        tiktoken_rs::o200k_base_singleton().count_ordinary(text)
    }

    #[test]
    fn prose_and_code_count_as_with_the_reference_tokenizer() {
        for text in [include_str!("../../../README.md"), include_str!("split.rs")] {
            assert_eq!(count_tokens(text), reference(text));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_mix_of_scripts_and_spaces_does_too(
            text in "([a-eA-E0-2 ./_=\t\r\n]|'s|'LL|'| the|[éÉßЖж清理盘，。हिन्दी⚠\u{fe0f}\u{a0}²🙂]){0,30}"
        ) {
            prop_assert_eq!(count_tokens(&text), reference(&text));
        }
    }
}
