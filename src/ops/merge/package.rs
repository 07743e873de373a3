//! Carrying one skill's support files into another: settling name clashes, and keeping links whole.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files::tidy;
use crate::model::{Files, Mode};
use crate::observe::Skill;
use crate::skill::{FILE_NAME, markdown};

pub struct Move {
    pub name: String,
    /// The source's name, as part of a file's.
    pub label: String,
    /// The two folders, relative to the library.
    from: PathBuf,
    to: PathBuf,
    files: Files,
    /// The files that cannot keep their path, and where they go instead.
    renamed: BTreeMap<PathBuf, PathBuf>,
    /// The files that the keeper has already.
    known: Vec<PathBuf>,
}

impl Move {
    pub fn new(source: &Skill, files: Files, keeper: &Skill, keepers: &Files) -> Self {
        let words = source.name().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut moving = Self {
            name: source.name().to_owned(),
            label: words.collect::<Vec<_>>().join("-").chars().take(48).collect(),
            from: source.record.path.clone().into(),
            to: keeper.record.path.clone().into(),
            files,
            renamed: BTreeMap::new(),
            known: Vec::new(),
        };
        let mut taken = moving.files.keys().chain(keepers.keys()).map(|path| (path.clone(), ())).collect();
        // Renaming one file changes those that link to it, which may then clash in turn.
        loop {
            let is_known = |path: &PathBuf| keepers.get(path) == Some(&moving.contents(path));
            let clashes = |path: &&PathBuf| {
                let is_skill_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME));
                !moving.renamed.contains_key(*path)
                    && (is_skill_file || is_taken(path, keepers))
                    && !is_known(path)
            };
            let clashing: Vec<_> = moving.files.keys().filter(clashes).cloned().collect();
            if clashing.is_empty() {
                moving.known = moving.files.keys().filter(|path| is_known(path)).cloned().collect();
                moving.known.retain(|path| !moving.renamed.contains_key(path));
                return moving;
            }
            for (path, wanted) in clashing.iter().flat_map(|path| moving.ways_out(path)).collect::<Vec<_>>() {
                let new = moving.renamed.entry(path).or_insert_with(|| free_path(wanted, &taken));
                taken.insert(new.clone(), ());
            }
        }
    }

    /// A clashing file takes a new name. Scripts are never rewritten, so if one names it, they move together.
    fn ways_out(&self, path: &Path) -> Vec<(PathBuf, PathBuf)> {
        let top = |path: &Path| path.parent().and_then(|folder| folder.iter().next()).map(PathBuf::from);
        let (suffix, stem) =
            (format!("from-{}", self.label), path.file_stem().unwrap_or_default().as_bytes());
        let fellows =
            || self.files.iter().filter(|(other, _)| top(other) == top(path) && !is_markdown(other));
        if is_markdown(path)
            || !fellows()
                .any(|(other, (_, bytes))| other != path && memchr::memmem::find(bytes, stem).is_some())
        {
            return vec![(path.to_owned(), with_suffix(path, &format!("-{suffix}")))];
        }
        let folder = top(path).map_or(PathBuf::from(&suffix), |top| with_suffix(&top, &format!("-{suffix}")));
        let inside = |other: &Path| other.iter().skip(usize::from(top(path).is_some())).collect::<PathBuf>();
        fellows().map(|(other, _)| (other.clone(), folder.join(inside(other)))).collect()
    }

    /// What the keeper gains.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, (Mode, Vec<u8>))> {
        self.arriving().map(|path| (self.destination(path).to_owned(), self.contents(path)))
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.arriving().map(|path| match self.renamed.get(path) {
            Some(new) => format!("gains {} of {} as {}", path.display(), self.name, new.display()),
            None => format!("gains {} of {}", path.display(), self.name),
        })
    }

    /// Markdown from the source's file `old`, as it has to read in the keeper's file `new`.
    pub fn rewritten(&self, text: &str, old: &Path, new: &Path) -> String {
        let (mut result, mut rest) = (String::new(), 0);
        for link in markdown::relative_links(text) {
            result += &self.with_new_names(&text[rest..link.start]);
            match self.retargeted(markdown::link_path(&text[link.clone()]).as_ref(), old, new) {
                Some(target) => result += &markdown::link_text(&target),
                None => result += &text[link.clone()],
            }
            rest = link.end;
        }
        result + &self.with_new_names(&text[rest..])
    }

    fn arriving(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().filter(|path| !self.known.contains(path))
    }

    fn destination<'p>(&'p self, path: &'p Path) -> &'p Path {
        self.renamed.get(path).map_or(path, PathBuf::as_path)
    }

    fn contents(&self, path: &Path) -> (Mode, Vec<u8>) {
        let ((mode, bytes), new) = (&self.files[path], self.destination(path));
        let changed = match str::from_utf8(bytes) {
            _ if *mode == Mode::Link => {
                let target = self.retargeted(OsStr::from_bytes(bytes).as_ref(), path, new);
                target.map(|target| target.into_os_string().into_encoded_bytes())
            }
            Ok(text) if is_markdown(path) => Some(self.rewritten(text, path, new).into_bytes()),
            _ => None,
        };
        (*mode, changed.unwrap_or_else(|| bytes.clone()))
    }

    /// Where a relative link has to lead, unless it can stay as it is.
    fn retargeted(&self, link: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
        let target = tidy(&self.from.join(old).with_file_name(link));
        let target = match target.strip_prefix(&self.from) {
            Ok(inside) => self.to.join(self.destination(inside)),
            Err(_) => target,
        };
        let folder = self.to.join(new).with_file_name("");
        (tidy(&folder.join(link)) != target).then(|| pathdiff::diff_paths(target, folder))?
    }

    /// Skills also name their files in commands and in prose: "run scripts/check.sh".
    fn with_new_names(&self, text: &str) -> String {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        self.renamed.iter().fold(text.to_owned(), |text, (old, new)| {
            let (old, mut result, mut rest) = (old.to_string_lossy(), String::new(), 0);
            for (at, _) in text.match_indices(&*old) {
                let (before, after) = (&text[..at], &text[at + old.len()..]);
                let is_deeper = before.strip_suffix('/').is_some_and(|outer| outer.ends_with(is_in_name));
                let is_whole =
                    !before.ends_with(is_in_name) && !after.trim_start_matches('.').starts_with(is_in_name);
                if is_whole && !is_deeper && old.contains(['.', '/']) {
                    result.extend([&text[rest..at], &new.to_string_lossy()]);
                    rest = at + old.len();
                }
            }
            result + &text[rest..]
        })
    }
}

/// `wanted`, or a path like it that is free.
pub fn free_path<T>(wanted: impl AsRef<Path>, files: &BTreeMap<PathBuf, T>) -> PathBuf {
    let mut wanted = wanted.as_ref().to_owned();
    if wanted.ancestors().skip(1).any(|folder| files.contains_key(folder)) {
        wanted = wanted.to_string_lossy().replace('/', "-").into();
    }
    let numbered = (2..).map(|number| with_suffix(&wanted, &format!("-{number}")));
    [wanted.clone()].into_iter().chain(numbered).find(|path| !is_taken(path, files)).unwrap_or_default()
}

/// By a file or a folder, in any letter case or Unicode form, since some file systems ignore those.
fn is_taken<T>(path: &Path, files: &BTreeMap<PathBuf, T>) -> bool {
    let overlaps = |other: &PathBuf| {
        path.iter().zip(other).all(|(one, other)| crate::files::folded(one) == crate::files::folded(other))
    };
    files.keys().any(overlaps)
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    name.extend(path.extension().into_iter().flat_map(|extension| [OsStr::new("."), extension]));
    path.with_file_name(name)
}
