//! Where a model is kept.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::{Error, Result};

pub const RECOMMENDED: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
pub const FILES: [&str; 4] =
    ["config.json", "sentence_bert_config.json", "tokenizer.json", "model.safetensors"];

pub fn folder(context: &Context, model: &Path) -> PathBuf {
    context.cache_dir().join("models").join(model)
}

pub fn require_feature() -> Result<()> {
    let error = Error::new("this curator was built without models")
        .with_hint("install it with `--features semantic`");
    cfg!(feature = "semantic").then_some(()).ok_or(error)
}
