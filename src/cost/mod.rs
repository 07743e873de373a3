//! What skills cost in every prompt, and which of them could load on demand instead.

mod prompts;
pub mod tier;
mod tokens;

pub use prompts::{AgentCost, Prompts, Relisting};
pub use tokens::{TOKENIZER, count_tokens};
