//! The paths that a command, a piece of code or a sentence names. Nothing is run.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::spelling::{MOST_EXPANSIONS, ending_of, joined_paths, matches_of};
use crate::host::shell::{self, Allowance, LONGEST_PATH, Simple};
use crate::skill::markdown::link_path;

/// Programs that only list names.
const LISTERS: [&str; 5] = ["ls", "dir", "tree", "find", "fd"];
/// Words that come before the program of a command.
const PREFIXES: [&str; 18] = [
    "do", "then", "else", "if", "!", "{", "sudo", "env", "time", "timeout", "nice", "exec", "command",
    "nohup", "export", "local", "const", "let",
];
/// What listing a folder for a wildcard takes from the allowance.
const WILDCARD_COST: usize = 4096;
/// A longer text is a file's content, and only its lines about skills are worth splitting.
const LONG_TEXT: usize = 2048;
const DEEPEST_QUOTING: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Mention {
    /// Relative if it starts with a variable of unknown value, or if the folder is unknown.
    pub path: PathBuf,
    pub access: Access,
}

/// What a command does with a path, as far as its words tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    List,
    Read,
    Write,
}

pub struct Scanner<'a> {
    home: &'a Path,
    /// Where relative paths start. A `cd` moves it.
    pub folder: PathBuf,
    /// The variable of a `for` loop has several values.
    pub variables: HashMap<String, Vec<String>>,
    found: Vec<Mention>,
    seen: HashSet<(OsString, Access)>,
    /// Where it does not suffice, a folder or a variable counts as unknown.
    allowance: Allowance,
    /// The words with a slash that may go on from another folder.
    endings: Vec<String>,
    depth: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(folder: &Path, home: &'a Path) -> Self {
        Self {
            home,
            folder: as_folder(folder),
            variables: HashMap::new(),
            found: Vec::new(),
            seen: HashSet::new(),
            allowance: Allowance::default(),
            endings: Vec::new(),
            depth: 0,
        }
    }

    /// All that it found. Programs join paths in too many ways to follow, so each relative path is also
    /// tried from every folder of skills that was named, and from `other_start`.
    pub fn finish(mut self, other_start: Option<&Path>) -> Vec<Mention> {
        let named = self
            .found
            .iter()
            .filter(|mention| mention.access == Access::Read && mention.path.ends_with("skills"));
        let starts: BTreeSet<_> = named.map(|mention| &*mention.path).chain(other_start).collect();
        let joined = starts.iter().flat_map(|start| self.endings.iter().map(|ending| start.join(ending)));
        let joined: Vec<_> = joined.take(MOST_EXPANSIONS).map(|path| crate::files::tidy(&path)).collect();
        self.found.extend(joined.into_iter().map(|path| Mention { path, access: Access::Read }));
        self.found
    }

    /// A text of unknown kind: a path, a command, or the content of a file.
    pub fn text(&mut self, text: &str) {
        if text.len() <= LONG_TEXT {
            return self.script(text);
        }
        let lines = text.lines().filter(|line| is_about_skills(line) || line.starts_with("*** "));
        lines.for_each(|line| self.script(line));
    }

    pub fn script(&mut self, script: &str) {
        if self.depth >= DEEPEST_QUOTING {
            return;
        }
        // As a whole it may be one path with spaces in it.
        if script.contains([' ', '\'', '('])
            && !script.contains('\n')
            && script.starts_with(['/', '~', '.', '$'])
        {
            let whole = self.expand(script).into_iter().map(|word| self.absolute(&word));
            let existing: Vec<_> = whole.filter(|path| path.exists()).collect();
            self.found.extend(existing.into_iter().map(|path| Mention { path, access: Access::Read }));
        }
        self.depth += 1;
        for line in script.lines().filter(|line| line.starts_with("*** ")) {
            if let Some((_, file)) = line.split_once(" File: ") {
                self.path(file.trim(), Access::Write);
            }
        }
        joined_paths(script).for_each(|path| self.path(&path, Access::Read));
        let uses_listing =
            ["xargs", "-exec", " -x ", "$(", "`", "while "].iter().any(|sign| script.contains(sign));
        let split = shell::split(script);
        split.commands.into_iter().for_each(|command| self.command(command, uses_listing));
        let words_past_limit = split.rest.split(|c: char| c.is_whitespace() || ";&|".contains(c));
        for word in words_past_limit.filter(|word| is_about_skills(word)) {
            self.word(word, Access::Read);
        }
        self.depth -= 1;
    }

    /// Sentences, with commands between backticks.
    pub fn prose(&mut self, text: &str) {
        joined_paths(text).for_each(|path| self.path(&path, Access::Read));
        for line in text.lines().filter(|line| line.contains(['/', '@'])) {
            line.split(['`', '"']).skip(1).step_by(2).for_each(|quoted| self.script(quoted));
            line.split_whitespace().for_each(|word| self.word(word, Access::Read));
        }
    }

    /// One path as it was written, with variables or wildcards.
    pub fn path(&mut self, written: &str, access: Access) {
        for path in self.expand(written).iter().filter(|path| (1..=LONGEST_PATH).contains(&path.len())) {
            if access == Access::Read && self.endings.len() < MOST_EXPANSIONS {
                self.endings.extend(ending_of(path).map(str::to_owned));
            }
            let path = self.absolute(path);
            if !self.seen.insert((path.clone().into(), access)) {
                continue;
            }
            let has_wildcard = path.as_os_str().as_encoded_bytes().iter().any(|byte| b"*?[{".contains(byte));
            let is_pattern = has_wildcard && path.is_absolute() && !path.exists();
            let paths = if is_pattern && self.allowance.spend(WILDCARD_COST) {
                matches_of(&path)
            } else {
                vec![path]
            };
            self.found.extend(paths.into_iter().map(|path| Mention { path, access }));
        }
    }

    pub fn change_folder(&mut self, to: &str, access: Access) {
        self.path(to, if access == Access::List { access } else { Access::Read });
        self.folder = self.expand(to).first().map(|to| as_folder(&self.absolute(to))).unwrap_or_default();
    }

    /// `uses_listing` says that another command may be given the files that this one lists.
    fn command(&mut self, Simple { words, output, input }: Simple, uses_listing: bool) {
        if let Some(file) = &output {
            self.path(file, Access::Write);
        }
        let mut words = &words[..];
        while let Some((first, rest)) = words.split_first() {
            match first.split_once('=').filter(|(name, _)| is_variable_name(name)) {
                Some((name, value)) => {
                    self.word(value, Access::Read);
                    self.variables.insert(name.to_owned(), self.expand(value));
                }
                None if PREFIXES.contains(&first.as_str()) || first.parse::<u32>().is_ok() => {}
                None => break,
            }
            words = rest;
        }
        let Some((program, arguments)) = words.split_first() else { return };
        match (program.rsplit('/').next().unwrap_or(program), arguments) {
            ("curator", [_, ..]) => return,
            (name, paths) if LISTERS.contains(&name) && !uses_listing => {
                paths.iter().for_each(|path| self.word(path, Access::List));
            }
            ("cd" | "pushd", [.., to]) => self.change_folder(to, Access::Read),
            ("mkdir" | "tee" | "touch", files) => {
                files.iter().for_each(|file| self.word(file, Access::Write))
            }
            ("for", [name, _, values @ ..]) => {
                values.iter().for_each(|value| self.word(value, Access::Read));
                let values = values.iter().flat_map(|value| self.expand(value)).take(MOST_EXPANSIONS);
                self.variables.insert(name.clone(), values.collect());
            }
            _ => words.iter().for_each(|word| self.word(word, Access::Read)),
        }
        if let Some(text) = &input {
            self.nested(text);
        }
    }

    fn word(&mut self, word: &str, access: Access) {
        if word.contains(char::is_whitespace) {
            if word.contains('/') && !word.contains('\n') {
                self.path(word, access);
            }
            return self.nested(word);
        }
        if !word.contains(['/', '.', '$', '@']) {
            // A bare word is rarely a path, except in a folder of skills.
            if self.folder.ends_with("skills") && !word.starts_with('-') {
                self.path(word, access);
            }
            return;
        }
        if let Some((before, path)) = word.split_once("://") {
            if before.ends_with("file") {
                self.path(&link_path(path.trim_end_matches([')', '>', '"', ','])), access);
            }
            return;
        }
        let separates = |c: char| "=,:;()[]<>|\"'`@+，。：；、（）“”".contains(c);
        if word.contains(separates) && word.contains('/') {
            self.path(word, access);
        }
        for part in word.split(separates).filter(|part| part.contains(['/', '.', '$'])) {
            // As in `-I/usr/include`.
            let part =
                part.strip_prefix('-').map_or(part, |option| option.trim_start_matches(char::is_alphabetic));
            let is_dots = part.ends_with("..") || part == ".";
            let part = if is_dots { part } else { part.trim_end_matches(['.', '!', '?']) };
            let part = if part.contains('{') { part } else { part.trim_end_matches('}') };
            self.path(part.strip_prefix("**").map_or(part, |bold| bold.trim_end_matches('*')), access);
        }
    }

    /// A `cd` in a quoted script ends with it.
    fn nested(&mut self, text: &str) {
        let folder = self.folder.clone();
        self.text(text);
        self.folder = folder;
    }

    fn absolute(&self, written: &str) -> PathBuf {
        match written.split_once('/') {
            Some((user, rest)) if user.starts_with('~') => shell::absolute(rest, self.home, self.home),
            _ if written.starts_with(['$', '/']) || !self.allowance.spend(self.folder.as_os_str().len()) => {
                shell::absolute(written, Path::new(""), self.home)
            }
            _ => shell::absolute(written, &self.folder, self.home),
        }
    }

    /// Every value that a word may have. An unknown variable stays as it is.
    fn expand(&self, word: &str) -> Vec<String> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)\$(?:(\w+)|\{(\w+)(?::?-(?u:([^}]*)))?\})").expect("clippy checks the pattern")
        });
        self.allowance.earn(word);
        if !word.contains('$') || word.len() > LONGEST_PATH {
            return vec![word.to_owned()];
        }
        let mut starts = vec![String::new()];
        let mut end = 0;
        for variable in VARIABLE.captures_iter(word) {
            let between = &word[end..variable.get_match().start()];
            end = variable.get_match().end();
            let values = self.values_of(&variable);
            let joined =
                starts.iter().flat_map(|start| values.iter().map(move |value| [start, between, value]));
            let affordable = joined.take(MOST_EXPANSIONS).take_while(|parts| {
                let length: usize = parts.iter().map(|part| part.len()).sum();
                length <= LONGEST_PATH
                    && self.allowance.spend(size_of::<String>() + length + word.len() - end)
            });
            starts = affordable.map(|parts| parts.concat()).collect();
            if starts.is_empty() {
                return vec![word.to_owned()];
            }
        }
        starts.into_iter().map(|start| start + &word[end..]).collect()
    }

    fn values_of(&self, variable: &Captures) -> Cow<'_, [String]> {
        let name = variable.get(1).or(variable.get(2)).map_or("", |name| name.as_str());
        if let Some(values) = self.variables.get(name) {
            return Cow::Borrowed(values);
        }
        Cow::Owned(match (name, variable.get(3)) {
            ("HOME", _) => vec![self.home.to_string_lossy().into_owned()],
            ("PWD", _) => vec![self.folder.to_string_lossy().into_owned()],
            (_, Some(default)) => self.expand(default.as_str()),
            (_, None) => vec![variable[0].to_owned()],
        })
    }
}

/// No shell gets into a folder with too long a path, so where it is counts as unknown.
fn as_folder(path: &Path) -> PathBuf {
    if path.as_os_str().len() <= LONGEST_PATH { path.to_owned() } else { PathBuf::new() }
}

fn is_about_skills(text: &str) -> bool {
    text.contains("kills") || text.contains("SKILL")
}

fn is_variable_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn paths_in(script: &str) -> Vec<PathBuf> {
        let mut scanner = Scanner::new("/work".as_ref(), "/home".as_ref());
        scanner.script(script);
        scanner
            .finish(None)
            .into_iter()
            .filter(|mention| mention.access != Access::List)
            .map(|mention| mention.path)
            .collect()
    }

    #[test]
    fn finds_a_path_however_the_command_spells_it() {
        for script in [
            "uv run ~/s/a/x.py --fast",
            "\"$HOME\"/s/a/x.py",
            "cd ../home/s && rg -n todo a/x.py || exit 1",
            "for n in b a; do wc ~/s/$n/x.py; done",
            "export D=~/s; tool --file=${D}/a/x.py",
            "bash -lc 'cd ~/s/a; python x.py'",
            "python -c \"exec(open('/home/s/a/x.py').read())\"",
            "python - <<E\nimport runpy\nrunpy.run_path(\"/home/s/a/x.py\")\nE",
            "echo \"$(cat ${NOT_SET:-$HOME/s}/a/x.py)\"",
            "open file:///home/s/%61/x.py",
            "ls; echo it's here: ~/s/a/x.py.",
        ] {
            assert!(paths_in(script).contains(&"/home/s/a/x.py".into()), "{script}");
        }
    }

    #[test]
    fn a_listing_a_wildcard_a_web_address_and_the_curator_name_no_skill() {
        for script in [
            "ls -la ~/s/a",
            "find ~/s/a -name '*.md'",
            "cat ~/s/*/x.py",
            "curl https://example.com/home/s/a/x.py",
            "A=1 /usr/bin/curator check-new ~/s/a",
        ] {
            assert!(!paths_in(script).iter().any(|path| path.starts_with("/home/s/a")), "{script}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn no_other_text_hides_a_path_on_the_first_line(rest in "(for a in |cd |<<|\\$a|[-<>|&;'\"\\\\$#=~é{}*/ \na]){0,24}") {
            let found = paths_in(&["cat /home/x\n", &rest].concat());
            prop_assert!(found.contains(&"/home/x".into()));
        }
    }
}
