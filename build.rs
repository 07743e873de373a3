//! Lays out the tokenizer's vocabulary as a table, so that the program does not have to load it.
//! Loading takes longer than most commands.

use std::error::Error;
use std::path::PathBuf;

#[path = "src/cost/tokens/table.rs"]
mod table;

/// The ordinary tokens of `o200k_base`. The special ones come after them.
const TOKENS: u32 = 199_998;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let tokenizer = tiktoken_rs::o200k_base()?;
    let mut slots = vec![table::EMPTY; table::SLOTS];
    for rank in 0..TOKENS {
        let hash = table::hash(&tokenizer.decode_bytes(&[rank])?);
        let free = table::places(hash).find(|place| slots[*place] == table::EMPTY);
        slots[free.ok_or("the table is too small")?] = table::mark(hash) | u64::from(rank);
    }
    let bytes: Vec<u8> = slots.into_iter().flat_map(u64::to_le_bytes).collect();
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    Ok(std::fs::write(folder.join("tokens.bin"), bytes)?)
}
