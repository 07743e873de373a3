//! What a host tells its model about each skill, and how a skill is taken off that list.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::settings;
use crate::skill::{Document, FILE_NAME, Summary};

const UNLISTING_KEY: &str = "disable-model-invocation";

#[derive(Clone, Default)]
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

#[derive(Clone, Copy)]
pub struct Budget {
    pub characters: usize,
    pub skills: usize,
    /// Whether the least used lose their descriptions. Otherwise those last in the alphabet are left out.
    pub cuts_least_used: bool,
}

impl Budget {
    pub const UNLIMITED: Self = Self { characters: usize::MAX, skills: usize::MAX, cuts_least_used: false };

    /// Skills get their room in this order.
    pub fn rank(self, name: &str, uses: u32) -> impl Ord {
        (Reverse(if self.cuts_least_used { uses } else { 0 }), name)
    }

    /// How many entries of these lengths it has room for, from the first.
    pub fn room_for(self, lengths: impl Iterator<Item = usize>) -> usize {
        let mut spent = 0;
        let fits = |length: &usize| {
            spent += length;
            spent <= self.characters
        };
        lengths.take(self.skills).take_while(fits).count()
    }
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
    /// In the host's settings, by its `tier_edit`. The name stays listed.
    Settings,
    Frontmatter,
    /// In a YAML file inside the skill, where `key` of `table` is set to false.
    File {
        path: &'static str,
        table: &'static str,
        key: &'static str,
    },
}

impl Listing {
    /// Why the host passes over a skill with this SKILL.md, if it does.
    pub fn refusal(&self, file: &Summary, is_linked_folder: bool) -> Option<String> {
        self.refuses.iter().find_map(|flaw| match flaw {
            Flaw::ByteOrderMark if file.has_byte_order_mark => {
                Some("the file begins with a byte-order mark".into())
            }
            Flaw::NoDescription if file.description.is_empty() => Some("it has no description".into()),
            Flaw::LinkedFile if file.is_link => Some("its SKILL.md is a link".into()),
            Flaw::LinkedFolder if is_linked_folder => Some("it follows no link out of a workspace".into()),
            Flaw::LargerThan(most) if file.bytes > *most => Some(format!("the file is over {most} bytes")),
            _ => None,
        })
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
                settings::read_yaml(&dir.join(path)).is_ok_and(|settings| settings[table][key] == false)
            }
        };
        !is_switched_off && !aliases.iter().any(|alias| self.hidden.contains(*alias))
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
        let old =
            Some(crate::skill::parse_yaml(text).ok()?).filter(|old| !old.is_null()).unwrap_or(json!({}));
        let mut new = old.as_object()?.clone();
        let entries = new.entry(table).or_insert(json!({})).as_object_mut()?;
        if on_demand {
            entries.insert(key.into(), false.into());
        } else {
            entries.shift_remove(key);
        }
        new.retain(|name, value| name != table || *value != json!({}));
        crate::skill::patched_file(text, &old, &Value::Object(new))
    }
}
