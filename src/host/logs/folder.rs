//! A folder of transcripts, of which only those that have changed are read.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::delta::LogDelta;
use super::lines::Transcript;
use super::rows::Rows;
use crate::error::{At, Result};
use crate::host::load::{Bookmark, Bookmarks};
use crate::host::recorder::Recorder;
use crate::library;
use crate::progress::Progress;
use crate::time::Time;

/// Notes and settings, which hosts keep among their transcripts.
const OTHER_FILES: [&str; 9] = [".json", ".md", ".txt", ".yaml", ".lock", ".log", ".tmp", ".bak", ".png"];
const DEEPEST: usize = 8;

pub fn read(
    folder: &Path,
    rows: &Rows,
    known: &Bookmarks,
    recorder: &Recorder,
    progress: &Progress,
) -> Result<LogDelta> {
    let patterns = LazyLock::new(|| rows.patterns());
    let files = files_in(folder, rows, 0).at(folder)?;
    let begun = AtomicUsize::new(0);
    let read = |own: &mut Recorder, (file, metadata): &(PathBuf, Metadata)| {
        progress("Reading transcripts", begun.fetch_add(1, Ordering::Relaxed) + 1, files.len());
        let stamp = library::stamp(metadata);
        let bookmark = known.get(file).copied().unwrap_or_default();
        if stamp == bookmark.stamp {
            return Ok((Vec::new(), BTreeSet::new(), bookmark));
        }
        own.folder = recorder.folder.clone();
        own.entered = None;
        own.next.source = file.clone();
        own.set_time(changed(metadata));
        let next = Transcript { file, rows, patterns: &*patterns, recorder: own }.read_from(bookmark);
        let loads = std::mem::take(&mut own.loads);
        let days = std::mem::take(&mut own.days);
        next.map(|next| (loads, days, Bookmark { stamp, ..next })).at(file)
    };
    let results: Vec<_> = files.par_iter().map_init(|| recorder.fresh(), read).collect();

    let mut delta = LogDelta::default();
    for ((file, metadata), result) in files.into_iter().zip(results) {
        let time = changed(&metadata);
        match result {
            Ok((loads, days, bookmark)) => {
                delta.days.extend(days);
                delta.loads.extend(loads);
                delta.bookmarks.insert(file, bookmark);
                let (first, last) = delta.span.unwrap_or((time, time));
                delta.span = Some((first.min(time), last.max(time)));
            }
            Err(error) => {
                delta.unknown.push((
                    error.with_hint("move metadata away, or upgrade curator if the agent has a new format"),
                    time,
                ));
            }
        }
    }
    Ok(delta)
}

fn changed(metadata: &Metadata) -> Time {
    metadata.modified().map(Time::from).ok().and_then(crate::time::plausible).unwrap_or_default()
}

fn files_in(folder: &Path, rows: &Rows, depth: usize) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let of_entry = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = entry.path();
        let is_other = |ending: &&str| name.ends_with(ending) && !(rows.has_json_files && *ending == ".json");
        if name.starts_with('.')
            || rows.skips.iter().any(|ending| name.ends_with(ending) || name.contains(&format!("{ending}.")))
        {
            return Ok(Vec::new());
        }
        // The host may be clearing old ones away.
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() && depth < DEEPEST => files_in(&path, rows, depth + 1),
            Ok(metadata) if metadata.is_file() && metadata.len() > 0 && !OTHER_FILES.iter().any(is_other) => {
                Ok(vec![(path, metadata)])
            }
            _ => Ok(Vec::new()),
        }
    };
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    Ok(entries.into_par_iter().map(of_entry).collect::<io::Result<Vec<_>>>()?.concat())
}
