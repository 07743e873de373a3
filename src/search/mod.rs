//! The tokenizer and the index that routing and duplicate detection share.

mod cache;
mod entry;
mod index;
pub mod meaning;
mod query;
mod text;

pub use cache::Cache;
pub use entry::{Entry, Field, key_terms};
pub use index::{Doc, Hits, Index};
pub use query::{Query, Shape, Term};
pub use text::{each_term, fold, is_cjk, terms};
