//! Reading uses out of transcripts: each line once, in bounded memory, and most lines never parsed.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::kind::HostKind;
use super::load::{Bookmark, Bookmarks, Load};
use crate::config::Dirs;
use crate::error::{At, Error, Result};
use crate::{files, library, time};

const CHUNK: u64 = 256 << 10;
/// A longer line holds an image or a dump, and is passed over.
const LONGEST_LINE: usize = 16 << 20;
/// This many rows with none of a known type mean that the format has changed.
const PROBED_ROWS: usize = 40;
/// A broken transcript is a broken source until there is a sound one that is this much newer.
const SUPERSEDED_SECONDS: u64 = 86_400;

/// A folder of transcripts, or one table.
pub struct Log {
    pub host: HostKind,
    pub path: PathBuf,
    pub(super) format: Format,
}

pub(super) enum Format {
    Lines(&'static Rows),
    Table(fn(&Path) -> Result<Vec<Load>>),
}

/// A format with one JSON object to a line.
pub(super) struct Rows {
    /// A pattern that every line about a use has.
    pub needle: &'static str,
    /// The values of `type` that such a line may have.
    pub types: &'static [&'static str],
    pub loads: fn(&Row) -> Vec<Load>,
}

pub(super) struct Row<'a> {
    pub value: Value,
    pub home: &'a Path,
    /// A use with the row's host, session and time, but no skill yet.
    pub blank: Load,
}

/// What was new in a log.
#[derive(Default)]
pub struct LogDelta {
    pub loads: Vec<Load>,
    pub bookmarks: Bookmarks,
    /// Why it can no longer be relied on.
    pub fault: Option<Error>,
}

#[derive(Deserialize)]
struct Typed {
    r#type: String,
}

impl Log {
    pub fn read(&self, known: &Bookmarks, dirs: &Dirs) -> LogDelta {
        let read = match self.format {
            Format::Table(read) => read(&self.path).map(|loads| LogDelta { loads, ..LogDelta::default() }),
            Format::Lines(rows) => self.read_lines(rows, known, &dirs.home),
        };
        read.unwrap_or_else(|fault| LogDelta { fault: Some(fault), ..LogDelta::default() })
    }

    fn read_lines(&self, rows: &Rows, known: &Bookmarks, home: &Path) -> Result<LogDelta> {
        let (needle, transcripts) =
            (LazyLock::new(|| Regex::new(rows.needle)), transcripts_in(&self.path).at(&self.path)?);
        let read = |(file, metadata): &(PathBuf, Metadata)| {
            let (stamp, bookmark) = (library::stamp(metadata), known.get(file).copied().unwrap_or_default());
            if stamp == bookmark.stamp {
                return Ok((Vec::new(), bookmark));
            }
            let needle = needle.as_ref().map_err(Clone::clone).at(file)?;
            let transcript = Transcript { host: self.host, file, rows, needle, home };
            transcript.read_from(bookmark).map(|(loads, next)| (loads, Bookmark { stamp, ..next })).at(file)
        };
        let results: Vec<_> = transcripts.par_iter().map(read).collect();

        let age =
            |metadata: &Metadata| Some(metadata.modified().ok()?.elapsed().unwrap_or_default().as_secs());
        let newest = transcripts.iter().filter_map(|(_, metadata)| age(metadata)).min().unwrap_or_default();
        let mut delta = LogDelta::default();
        for ((file, metadata), result) in transcripts.into_iter().zip(results) {
            match result {
                Ok((loads, bookmark)) => {
                    delta.loads.extend(loads);
                    delta.bookmarks.insert(file, bookmark);
                }
                Err(fault) if age(&metadata) <= Some(newest + SUPERSEDED_SECONDS) => {
                    delta.fault = Some(
                        fault.with_hint("move it away, or upgrade curator if the host has a new format"),
                    );
                }
                Err(fault) => tracing::debug!("{fault}"),
            }
        }
        Ok(delta)
    }
}

fn transcripts_in(dir: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let of_entry = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let is_transcript =
            [".jsonl", ".jsonl.zst"].iter().any(|it| name.as_encoded_bytes().ends_with(it.as_bytes()));
        // The host may be clearing old ones away.
        match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => transcripts_in(&entry.path()),
            Ok(metadata) if metadata.is_file() && is_transcript => Ok(vec![(entry.path(), metadata)]),
            _ => Ok(Vec::new()),
        }
    };
    let entries = fs::read_dir(dir)?.collect::<io::Result<Vec<_>>>()?;
    Ok(entries.into_par_iter().map(of_entry).collect::<io::Result<Vec<_>>>()?.concat())
}

struct Transcript<'a> {
    host: HostKind,
    file: &'a Path,
    rows: &'a Rows,
    needle: &'a Regex,
    home: &'a Path,
}

impl Transcript<'_> {
    fn read_from(&self, bookmark: Bookmark) -> io::Result<(Vec<Load>, Bookmark)> {
        let mut file = File::open(self.file)?;
        // A file that was rewritten is read again; the journal drops what it has already.
        let start = if tail(&file, bookmark.offset) == Some(bookmark.tail) { bookmark.offset } else { 0 };
        file.seek(SeekFrom::Start(start))?;
        let (mut reader, mut chunk) = (BufReader::new(&file), Vec::with_capacity(2 * CHUNK as usize));
        let (mut loads, mut offset, mut probe) = (Vec::new(), start, Probe::default());
        while reader.by_ref().take(CHUNK).read_to_end(&mut chunk)? > 0 {
            reader.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut chunk)?;
            // A last line without its end is still being written.
            let whole = memchr::memrchr(b'\n', &chunk).map_or(0, |end| end + 1);
            let lines = chunk[..whole].strip_prefix("\u{feff}".as_bytes()).unwrap_or(&chunk[..whole]);
            probe.look_at(lines, self.rows);
            self.search(lines, &mut loads);
            let is_overlong = chunk.len() - whole >= LONGEST_LINE;
            offset += if is_overlong { chunk.len() + reader.skip_until(b'\n')? } else { whole } as u64;
            if !is_overlong && whole < chunk.len() {
                break;
            }
            chunk.clear();
        }
        if probe.is_foreign(start == 0) {
            return Err(io::Error::other(format!("no longer reads as a transcript of {}", self.host)));
        }
        Ok((loads, Bookmark { offset, tail: tail(&file, offset).unwrap_or_default(), stamp: 0 }))
    }

    fn search(&self, mut lines: &[u8], loads: &mut Vec<Load>) {
        while let Some(found) = self.needle.find(lines) {
            let start = memchr::memrchr(b'\n', &lines[..found.start()]).map_or(0, |end| end + 1);
            let end = memchr::memchr(b'\n', &lines[found.end()..]).map_or(lines.len(), |at| found.end() + at);
            loads.extend(self.row(&lines[start..end]).iter().flat_map(self.rows.loads));
            lines = &lines[end..];
        }
    }

    fn row(&self, line: &[u8]) -> Option<Row<'_>> {
        // Skipping through a row is much cheaper than building it, and the largest are of no interest.
        self.rows.types.contains(&&*serde_json::from_slice::<Typed>(line).ok()?.r#type).then_some(())?;
        let value: Value = serde_json::from_slice(line).ok()?;
        let time = time::from_json(&value["timestamp"])?;
        // A file's name ends in its session's id, which is a UUID.
        let stem = self.file.file_stem()?.to_str()?;
        let session = value["sessionId"].as_str().or(stem.get(stem.len().saturating_sub(36)..))?;
        Some(Row { blank: Load::blank(self.host, session, time), value, home: self.home })
    }
}

/// Tells a few unknown rows from a format that has changed.
#[derive(Default)]
struct Probe {
    rows: usize,
    objects: usize,
    is_known: bool,
}

impl Probe {
    fn look_at(&mut self, lines: &[u8], rows: &Rows) {
        let mut lines = lines.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        while !self.is_known
            && let Some(line) = lines.next()
        {
            let row = serde_json::from_slice::<Value>(line).unwrap_or_default();
            self.rows += 1;
            self.objects += usize::from(row.is_object());
            self.is_known = row["type"].as_str().is_some_and(|kind| rows.types.contains(&kind));
        }
    }

    fn is_foreign(&self, is_whole_file: bool) -> bool {
        let enough_garbage = if is_whole_file { 1 } else { 3 };
        !self.is_known && self.rows >= if self.objects == 0 { enough_garbage } else { PROBED_ROWS }
    }
}

/// A hash of the bytes just before `offset`.
fn tail(file: &File, offset: u64) -> Option<u64> {
    let mut bytes = vec![0; offset.min(256) as usize];
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start).ok().map(|()| files::stable_hash(bytes))
}

impl Row<'_> {
    /// The blocks of a message, or the message itself if it is plain text.
    pub fn blocks(message: &Value) -> &[Value] {
        message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice)
    }

    /// A path as the agent wrote it, made absolute.
    pub fn path(&self, written: &str) -> PathBuf {
        super::shell::absolute(written, self.value["cwd"].as_str().unwrap_or_default().as_ref(), self.home)
    }
}
