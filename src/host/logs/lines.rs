//! Reading one transcript from where the last reading stopped. Most of its lines are never parsed.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use regex::bytes::Regex;
use serde_json::Value;

use super::rows::Rows;
use crate::host::load::Bookmark;
use crate::host::recorder::Recorder;
use crate::{files, time};

const CHUNK: u64 = 128 << 10;
/// A longer line holds an image or a dump, and is passed over.
const LONGEST_LINE: usize = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Transcript<'a, 'r> {
    pub file: &'a Path,
    pub rows: &'a Rows,
    pub patterns: &'a [Regex],
    pub recorder: &'a mut Recorder<'r>,
}

impl Transcript<'_, '_> {
    pub fn read_from(mut self, bookmark: Bookmark) -> io::Result<Bookmark> {
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        // A file's name ends in its session's id, which is a UUID.
        let stem = name.split(".json").next().unwrap_or_default();
        stem[stem.floor_char_boundary(stem.len().saturating_sub(36))..]
            .clone_into(&mut self.recorder.next.session);
        let mut file = File::open(self.file)?;
        if name.ends_with(".json") {
            return self.read_document().map(|()| Bookmark::default());
        }
        if !name.contains(".jsonl") {
            return Err(self.unknown());
        }
        if name.ends_with(".zst") {
            return self.read_lines(zstd::Decoder::new(file)?, true).map(|_| Bookmark::default());
        }
        // A file that was rewritten is read again; the journal drops what it has already.
        let start = if tail(&file, bookmark.offset) == Some(bookmark.tail) { bookmark.offset } else { 0 };
        if start > 0 {
            let mut first = Vec::new();
            BufReader::new((&file).take(CHUNK)).read_until(b'\n', &mut first)?;
            // It says where the session works, and its loads were taken last time.
            let time = self.recorder.next.time;
            let loads = self.recorder.loads.len();
            self.read_row(&first);
            self.recorder.next.time = time;
            self.recorder.loads.truncate(loads);
        }
        file.seek(SeekFrom::Start(start))?;
        let offset = start + self.read_lines(&file, start == 0)?;
        Ok(Bookmark { offset, tail: tail(&file, offset).unwrap_or_default(), stamp: 0 })
    }

    fn read_document(&mut self) -> io::Result<()> {
        let text = files::read_text(self.file, files::MAX_SETTINGS_BYTES).map_err(|_| self.unknown())?;
        let document: Value = serde_json::from_str(&text).map_err(|_| self.unknown())?;
        let rows = document["messages"].as_array().ok_or_else(|| self.unknown())?;
        if let Some(session) = document["sessionId"].as_str() {
            session.clone_into(&mut self.recorder.next.session);
        }
        rows.iter().for_each(|row| self.rows.read(row, self.recorder));
        Ok(())
    }

    /// Returns how many bytes of whole lines it read.
    fn read_lines(&mut self, source: impl Read, is_whole_file: bool) -> io::Result<u64> {
        let mut reader = BufReader::new(source);
        let mut chunk = Vec::with_capacity(2 * CHUNK as usize);
        let mut length = 0;
        let mut probe = Probe::default();
        while reader.by_ref().take(CHUNK).read_to_end(&mut chunk)? > 0 {
            reader.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut chunk)?;
            let whole = memchr::memrchr(b'\n', &chunk).map_or(0, |end| end + 1);
            let is_overlong = chunk.len() - whole >= LONGEST_LINE;
            let lines = if is_overlong { &chunk[..whole] } else { &chunk };
            if length == 0 && is_whole_file {
                // The first row says where the session works.
                self.read_row(&lines[..memchr::memchr(b'\n', lines).unwrap_or(0)]);
            }
            probe.look_at(&chunk[..whole], self.rows);
            self.search(lines);
            self.note_days(lines);
            length += if is_overlong { chunk.len() + reader.skip_until(b'\n')? } else { whole } as u64;
            // A last line without its end may still be being written, so it is read again next time.
            if !is_overlong && whole < chunk.len() {
                break;
            }
            chunk.clear();
        }
        if probe.is_foreign(is_whole_file) { Err(self.unknown()) } else { Ok(length) }
    }

    fn search(&mut self, lines: &[u8]) {
        let mut wanted = BTreeSet::new();
        for pattern in self.patterns {
            let mut end = 0;
            while let Some(found) = pattern.find_at(lines, end) {
                let start = memchr::memrchr(b'\n', &lines[..found.start()]).map_or(0, |end| end + 1);
                end = memchr::memchr(b'\n', &lines[found.end()..]).map_or(lines.len(), |at| found.end() + at);
                wanted.insert((start, end));
            }
        }
        wanted.into_iter().for_each(|(start, end)| self.read_row(&lines[start..end]));
    }

    /// Any row shows that the agent was at work, so this looks at those that are not parsed too.
    fn note_days(&mut self, lines: &[u8]) {
        const KEY: &[u8] = b"\"timestamp\":";
        const DATE: usize = "2026-01-01".len();
        let mut last_date: &[u8] = &[];
        for found in memchr::memmem::find_iter(lines, KEY) {
            let rest = lines[found + KEY.len()..].trim_ascii_start();
            let rest = rest.strip_prefix(b"\"").unwrap_or(rest);
            let value = rest.split(|byte| b"\",}".contains(byte)).next().unwrap_or_default();
            if let Some(date) = value.get(..DATE).filter(|date| *date != last_date) {
                last_date = date;
                let text = String::from_utf8_lossy(value);
                let time = text.parse().map_or_else(|_| time::parse(&text), time::from_epoch);
                self.recorder.days.extend(time.map(time::day_number));
            }
        }
    }

    fn read_row(&mut self, line: &[u8]) {
        if let Some(row) = parse(line) {
            self.rows.read(&row, self.recorder);
        }
    }

    fn unknown(&self) -> io::Error {
        io::Error::other(format!("no longer reads as a transcript of {}", self.recorder.next.host))
    }
}

fn parse(line: &[u8]) -> Option<Value> {
    serde_json::from_slice(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)).ok()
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
            let row = parse(line).unwrap_or_default();
            self.rows += 1;
            self.objects += usize::from(row.is_object());
            self.is_known = rows.knows(&row);
        }
    }

    /// The end of a file may well have a run of rows that are new to us.
    fn is_foreign(&self, is_whole_file: bool) -> bool {
        let enough = match (is_whole_file, self.objects) {
            (true, 0) => 1,
            (true, _) | (false, 0) => 3,
            (false, _) => 40,
        };
        !self.is_known && self.rows >= enough
    }
}

/// A hash of the bytes just before `offset`.
fn tail(file: &File, offset: u64) -> Option<u64> {
    let mut bytes = vec![0; offset.min(256) as usize];
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start).ok().map(|()| files::stable_hash(bytes))
}
