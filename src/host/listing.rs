//! What a host tells its model about each skill, and how a skill is taken off that list.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::settings;
use crate::skill::{Document, FILE_NAME};

const UNLISTING_KEY: &str = "disable-model-invocation";

#[derive(Default)]
pub struct Listing {
    /// The host, as people call it.
    pub title: &'static str,
    /// A longer description is cut, with room for three dots. Zero if only paths are shown.
    pub longest_description: Option<usize>,
    /// Whether the path of the file is shown beside the description.
    pub shows_path: bool,
    pub budget: Option<Budget>,
    /// What makes it pass over a skill.
    pub refuses: &'static [Flaw],
    /// Whether two links to one folder are listed twice.
    pub repeats_links: bool,
    pub switch: Option<Switch>,
    /// Skills that its settings hide, or list by name alone.
    pub hidden: HashSet<String>,
    pub name_only: HashSet<String>,
}

pub struct Budget {
    pub characters: usize,
    pub skills: usize,
    /// Otherwise those last in the alphabet go first.
    pub cuts_least_used: bool,
}

impl Budget {
    const UNLIMITED: Self = Self { characters: usize::MAX, skills: usize::MAX, cuts_least_used: false };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flaw {
    ByteOrderMark,
    NoDescription,
    LinkedFile,
    LinkedFolder,
    LargerThan(usize),
}

/// How a skill is made to load only on demand.
#[derive(Clone, Copy, PartialEq)]
pub enum Switch {
    /// In the host's settings, as part of each `HostUpdate`. The name stays listed.
    Settings,
    Frontmatter,
    /// In a YAML file inside the skill, where `key` of `table` is set to false.
    File {
        path: &'static str,
        table: &'static str,
        key: &'static str,
    },
}

impl Flaw {
    /// In words, if this SKILL.md has it. `opening` is at least its first three bytes.
    pub fn in_file(self, file: &Path, opening: &[u8], length: usize, description: &str) -> Option<String> {
        match self {
            Self::ByteOrderMark => encoding_rs::Encoding::for_bom(opening)
                .map(|_| "the file begins with a byte-order mark".into()),
            Self::NoDescription => description.is_empty().then(|| "it has no description".into()),
            Self::LinkedFile => file.is_symlink().then(|| "its SKILL.md is a link".into()),
            Self::LinkedFolder => {
                file.parent()?.is_symlink().then(|| "it follows no link out of a workspace".into())
            }
            Self::LargerThan(most) => (length > most).then(|| format!("the file is over {most} bytes")),
        }
    }
}

impl Listing {
    /// Why the host passes over this SKILL.md, if it does.
    pub fn refusal(&self, file: &Path, description: &str) -> Option<String> {
        let bytes = std::fs::read(self.refuses.first().and(Some(file))?).ok()?;
        self.refuses.iter().find_map(|flaw| flaw.in_file(file, &bytes, bytes.len(), description))
    }

    /// As much of a description as the model sees.
    pub fn shown<'d>(&self, description: &'d str) -> &'d str {
        let end = |characters| description.char_indices().nth(characters).map(|(at, _)| at);
        let cut = self.longest_description.filter(|longest| end(*longest).is_some());
        cut.and_then(|longest| end(longest.saturating_sub(3))).map_or(description, |end| &description[..end])
    }

    /// `flagged` is what the skill's frontmatter asks for.
    pub fn lists(&self, aliases: &[&str], flagged: bool, dir: &Path) -> bool {
        let is_switched_off = match self.switch {
            None => false,
            Some(Switch::Settings | Switch::Frontmatter) => flagged,
            Some(Switch::File { path, table, key }) => {
                settings::read_yaml(&dir.join(path)).is_ok_and(|it| it[table][key] == false)
            }
        };
        !is_switched_off && !aliases.iter().any(|alias| self.hidden.contains(*alias))
    }

    /// Those that it has room to list in full, and the rest. Each comes with its uses, its name and its entry.
    pub fn split_at_budget<T>(&self, mut skills: Vec<((u32, &str, String), T)>) -> (Vec<T>, Vec<T>) {
        let Budget { characters, skills: most, cuts_least_used } =
            *self.budget.as_ref().unwrap_or(&Budget::UNLIMITED);
        skills.sort_by_key(|((uses, name, _), _)| (Reverse(if cuts_least_used { *uses } else { 0 }), *name));
        let mut spent = 0;
        let fits = |((.., entry), _): &&((u32, &str, String), T)| {
            spent += entry.chars().count();
            spent <= characters
        };
        let fitting = skills.iter().take(most).take_while(fits).count();
        let mut listed: Vec<_> = skills.into_iter().map(|(_, skill)| skill).collect();
        let cut = listed.split_off(fitting);
        (listed, cut)
    }

    /// A listed skill's entry. Each host decorates it a little.
    pub fn entry(&self, name: &str, description: &str, dir: &Path) -> String {
        match self.longest_description {
            Some(0) => format!("- {name}: {}\n", dir.join(FILE_NAME).display()),
            _ if self.shows_path => {
                format!("- {name}: {} {}\n", self.shown(description), dir.join(FILE_NAME).display())
            }
            _ => format!("- {name}: {}\n", self.shown(description)),
        }
    }
}

impl Switch {
    /// The file inside a skill that holds the switch, if one does.
    pub fn file(self) -> Option<&'static Path> {
        match self {
            Self::Settings => None,
            Self::Frontmatter => Some(FILE_NAME.as_ref()),
            Self::File { path, .. } => Some(path.as_ref()),
        }
    }

    /// That file's text with the switch set or taken out. `None` if it cannot be edited safely.
    pub fn apply(self, text: &str, on_demand: bool) -> Option<String> {
        let Self::File { table, key, .. } = self else {
            let document = Document::parse(text.to_owned(), FILE_NAME.as_ref()).ok()?;
            return Some(if on_demand {
                document.with_field(UNLISTING_KEY, &true.into())
            } else {
                document.without_field(UNLISTING_KEY)
            });
        };
        let old = Some(crate::skill::parse_yaml(text).ok()?).filter(|it| !it.is_null()).unwrap_or(json!({}));
        let mut new = old.as_object()?.clone();
        let entries = new.entry(table).or_insert(json!({})).as_object_mut()?;
        match on_demand {
            true => entries.insert(key.into(), false.into()),
            false => entries.shift_remove(key),
        };
        new.retain(|name, value| name != table || *value != json!({}));
        crate::skill::patched_file(text, &old, &Value::Object(new))
    }
}
