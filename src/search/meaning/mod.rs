//! Sentence embeddings, for what words alone miss.

#[cfg(feature = "semantic")]
mod bert;
mod download;
mod embedder;
mod model_files;
mod vector;

pub use download::download;
pub use embedder::{Meaning, gist, go_on_with_words};
pub use model_files::RECOMMENDED;
pub use vector::{Vector, cosine};
