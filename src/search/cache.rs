//! Keeping an index on disk up to date. Whatever is wrong with it, it is simply built again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::indexer::IndexWriterOptions;
use tantivy::schema::{FAST, INDEXED, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions};
use tantivy::{IndexSettings, IndexWriter, SegmentReader, TantivyDocument, Term};

use super::entry::FIELDS;
use super::{Entry, Index};
use crate::error::{At, Error, Result};
use crate::files;

/// Changes with the release, and whenever entries are made another way.
const RECIPE: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");
const FINGERPRINT: &str = "fingerprint";
const CARD: &str = "card";
const THREAD_BYTES: usize = 16 << 20;
/// More entries than this get a second thread.
const MANY: usize = 256;
/// Bounds how many entries wait in memory, since the writer queues thousands.
const BATCH: usize = 1000;
/// How long to wait for another process's update before indexing in memory.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Cache {
    dir: PathBuf,
}

/// Written after each update, to vouch for the index.
#[derive(Serialize, Deserialize)]
struct Seal {
    recipe: String,
    files: Vec<(PathBuf, u64, SystemTime)>,
    stamp: Option<u64>,
    problems: Vec<Error>,
}

impl Cache {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// The index, if it is intact and `is_current` accepts its stamp, and the problems noted with it.
    pub fn open(&self, is_current: impl FnOnce(Option<u64>) -> bool) -> Option<(Index, Vec<Error>)> {
        let seal = self.intact_seal().filter(|seal| is_current(seal.stamp))?;
        Some((Index::of(&tantivy::Index::open_in_dir(self.index_dir()).ok()?).ok()?, seal.problems))
    }

    /// Makes the index hold exactly the entries with these fingerprints; `entry` makes one by its position.
    pub fn refresh(
        &self,
        stamp: Option<u64>,
        problems: &[Error],
        fingerprints: &[u64],
        entry: impl Fn(usize) -> Entry + Sync,
    ) -> Result<Index> {
        let on_disk = || {
            let _lock = self.lock()?;
            let index = self.reuse_or_create()?;
            update(&index, fingerprints, &entry)?;
            let seal =
                Seal { recipe: RECIPE.into(), files: self.files()?, stamp, problems: problems.to_vec() };
            let file = self.seal_file();
            fs::write(&file, serde_json::to_vec(&seal).at(&file)?).at(&file)?;
            Ok(Index::of(&index)?)
        };
        on_disk().or_else(|error: Error| {
            tracing::debug!("indexing in memory: {error}");
            in_memory(fingerprints, &entry)
        })
    }

    fn index_dir(&self) -> PathBuf {
        self.dir.join("index")
    }

    fn seal_file(&self) -> PathBuf {
        self.dir.join("seal.json")
    }

    fn intact_seal(&self) -> Option<Seal> {
        let seal: Seal = serde_json::from_slice(&fs::read(self.seal_file()).ok()?).ok()?;
        (seal.recipe == RECIPE && self.files().ok()? == seal.files).then_some(seal)
    }

    fn files(&self) -> Result<Vec<(PathBuf, u64, SystemTime)>> {
        let describe = |entry: std::io::Result<fs::DirEntry>| {
            let (name, metadata) = entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?)))?;
            Ok((name.into(), metadata.len(), metadata.modified()?))
        };
        let dir = self.index_dir();
        let mut files =
            fs::read_dir(&dir).at(&dir)?.map(describe).collect::<std::io::Result<Vec<_>>>().at(&dir)?;
        files.sort();
        Ok(files)
    }

    fn lock(&self) -> Result<File> {
        files::create_private_dir(&self.dir)?;
        let (file, started) = (files::lock_file(&self.dir.join("lock"))?, Instant::now());
        loop {
            match file.try_lock() {
                Err(_) if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(10)),
                result => return result.map(|()| file).at(&self.dir),
            }
        }
    }

    fn reuse_or_create(&self) -> Result<tantivy::Index> {
        let dir = self.index_dir();
        let is_sound = |index: &tantivy::Index| index.validate_checksum().is_ok_and(|bad| bad.is_empty());
        let reusable =
            self.intact_seal().and_then(|_| tantivy::Index::open_in_dir(&dir).ok()).filter(is_sound);
        reusable.map_or_else(|| create(&dir), Ok)
    }
}

pub(super) fn in_memory(fingerprints: &[u64], entry: impl Fn(usize) -> Entry + Sync) -> Result<Index> {
    let index = builder().create_in_ram()?;
    update(&index, fingerprints, &entry)?;
    Ok(Index::of(&index)?)
}

fn create(dir: &Path) -> Result<tantivy::Index> {
    drop(fs::remove_dir_all(dir));
    fs::create_dir(dir).at(dir)?;
    Ok(builder().create_in_dir(dir)?)
}

fn builder() -> tantivy::IndexBuilder {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
    let text =
        TextOptions::default().set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqs));
    for field in FIELDS {
        schema.add_text_field(&field.to_string(), text.clone());
    }
    schema.add_u64_field(FINGERPRINT, INDEXED | FAST);
    schema.add_bytes_field(CARD, STORED);
    // Cards are read one at a time, from all over the index.
    let settings = IndexSettings { docstore_blocksize: 2048, ..IndexSettings::default() };
    tantivy::Index::builder().schema(schema.build()).settings(settings)
}

fn update(
    index: &tantivy::Index,
    fingerprints: &[u64],
    entry: &(impl Fn(usize) -> Entry + Sync),
) -> tantivy::Result<()> {
    let mut outdated = HashSet::new();
    for segment in index.searchable_segments()? {
        let reader = SegmentReader::open(&segment)?;
        let column = reader.fast_fields().u64(FINGERPRINT)?;
        outdated.extend(reader.doc_ids_alive().filter_map(|doc| column.first(doc)));
    }
    let missing: Vec<_> = (0..fingerprints.len()).filter(|at| !outdated.remove(&fingerprints[*at])).collect();
    if missing.is_empty() && outdated.is_empty() {
        return Ok(());
    }
    let (fingerprint, card) = (index.schema().get_field(FINGERPRINT)?, index.schema().get_field(CARD)?);
    let options = IndexWriterOptions::builder()
        .num_worker_threads(if missing.len() > MANY { 2 } else { 1 })
        .memory_budget_per_thread(THREAD_BYTES)
        .num_merge_threads(1);
    let mut writer: IndexWriter = index.writer_with_options(options.build())?;
    for old in outdated {
        writer.delete_term(Term::from_field_u64(fingerprint, old));
    }
    let add = |writer: &IndexWriter, at: &usize| {
        let (entry, mut document) = (entry(*at), TantivyDocument::new());
        FIELDS.iter().zip(&entry.fields).for_each(|(field, terms)| document.add_text(field.id(), terms));
        document.add_u64(fingerprint, fingerprints[*at]);
        document.add_bytes(card, &entry.card);
        writer.add_document(document).map(drop)
    };
    for (number, batch) in missing.chunks(BATCH).enumerate() {
        if number > 0 {
            writer.commit()?;
        }
        batch.par_iter().try_for_each(|at| add(&writer, at))?;
    }
    writer.commit()?;
    writer.wait_merging_threads()
}
