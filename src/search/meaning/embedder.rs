//! Making vectors, once for each text and model.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Once;

use rusqlite::{Connection, OptionalExtension};

use super::model_files::{FILES, folder, require_feature};
use super::vector::Vector;
use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::files;

const BATCH: usize = 64;
/// A hook makes no more vectors than this; the next run makes the rest.
const MOST_IN_A_HOOK: usize = 48;

pub struct Meaning<'a> {
    context: &'a Context,
    dir: PathBuf,
    /// Changes with the model's files.
    pub id: u64,
}

impl<'a> Meaning<'a> {
    /// `None` if the policy names no model. One that is missing is mentioned once.
    pub fn of(context: &'a Context) -> Option<Self> {
        Self::open(context, context.policy.semantic.model.as_ref()?)
            .map_err(|error| go_on_with_words(&error))
            .ok()
    }

    pub fn open(context: &'a Context, model: &Path) -> Result<Self> {
        require_feature()?;
        let dir = folder(context, model);
        let stamp = |name: &str| {
            dir.join(name).metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
        };
        let stamps = ["tokenizer.json", "model.safetensors"].map(stamp);
        if stamps.contains(&None) {
            let hint = if model.is_absolute() {
                format!("the folder needs {}", FILES.join(", "))
            } else {
                "run `curator model download`".into()
            };
            return Err(Error::new(format!("the model {} is missing", model.display())).with_hint(hint));
        }
        Ok(Self { context, id: files::quick_hash((&dir, stamps)), dir })
    }

    /// `None` if the model fails, or if there is no time.
    pub fn try_vectors(&self, texts: &[String]) -> Option<Vec<Vector>> {
        self.vectors(texts).map_err(|error| go_on_with_words(&error)).ok()
    }

    pub fn vectors(&self, texts: &[String]) -> Result<Vec<Vector>> {
        // A cache that cannot be opened only costs time.
        let cache = self.cache().or_else(|_| prepared(Connection::open_in_memory())).at(&self.dir)?;
        let mut known: HashMap<&str, Vector> = HashMap::new();
        let mut select = cache.prepare("SELECT vector FROM vectors WHERE text = ?1").at(&self.dir)?;
        for text in texts {
            let bytes =
                select.query_row([hash(text)], |row| row.get::<_, Vec<u8>>(0)).optional().at(&self.dir)?;
            known.extend(bytes.map(|vector| {
                (text.as_str(), vector.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
            }));
        }
        let mut missing: Vec<&str> =
            texts.iter().map(String::as_str).filter(|text| !known.contains_key(text)).collect();
        // Texts of like length waste little on padding.
        missing.sort_by_key(|text| (text.len(), *text));
        missing.dedup();
        if self.context.is_hurried && missing.len() > MOST_IN_A_HOOK {
            return Err(Error::new("most skills have no vector yet").with_hint("`curator run` makes them"));
        }
        for (number, batch) in missing.chunks(BATCH).enumerate() {
            (self.context.progress)("Embedding skills", number * BATCH + batch.len(), missing.len());
            for (text, vector) in batch.iter().zip(self.embed(batch)?) {
                let bytes: Vec<u8> = vector.iter().flat_map(|number| number.to_le_bytes()).collect();
                drop(cache.execute("REPLACE INTO vectors VALUES (?1, ?2)", (hash(text), bytes)));
                known.insert(text, vector);
            }
        }
        Ok(texts.iter().map(|text| known[text.as_str()].clone()).collect())
    }

    /// Stores nothing, so it suits a task, whose text the policy may not want kept in any form.
    #[cfg(feature = "semantic")]
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let embedded = super::bert::Bert::loaded(&self.dir, self.id).and_then(|bert| bert.embed(texts));
        embedded.map_err(|cause| {
            Error::in_file(&self.dir, cause)
                .with_hint("name a BERT sentence-transformers model, or download it again")
        })
    }

    #[cfg(not(feature = "semantic"))]
    pub fn embed(&self, _texts: &[&str]) -> Result<Vec<Vector>> {
        require_feature().map(|()| Vec::new())
    }

    fn cache(&self) -> rusqlite::Result<Connection> {
        drop(files::create_private_dir(&self.context.cache_dir()));
        let file = self.context.cache_dir().join(format!("vectors-{:016x}.sqlite", self.id));
        let connection = Connection::open(&file);
        drop(files::make_private(&file));
        prepared(connection)
    }
}

/// What stands for a skill.
pub fn gist(name: &str, description: &str) -> String {
    crate::words::shorten(&format!("{}: {description}", name.replace(['-', '_'], " ")), 1000)
}

pub fn go_on_with_words(error: &Error) {
    static SAID: Once = Once::new();
    SAID.call_once(|| {
        tracing::warn!("matching by words alone, as {error}; {}", error.hint().unwrap_or_default())
    });
}

fn prepared(connection: rusqlite::Result<Connection>) -> rusqlite::Result<Connection> {
    let schema = "PRAGMA synchronous = OFF;
                  CREATE TABLE IF NOT EXISTS vectors (text INTEGER PRIMARY KEY, vector BLOB NOT NULL)";
    connection.and_then(|connection| connection.execute_batch(schema).map(|()| connection))
}

fn hash(text: &str) -> i64 {
    files::stable_hash(text).cast_signed()
}
