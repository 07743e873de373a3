//! A change to one of an agent's own files, which the owner asked for and can undo.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SettingChange {
    /// `keys` lead to the value in `file` that turns the plugin on.
    Plugin { id: String, file: PathBuf, keys: Vec<String>, enabled: bool },
    /// The owner's answer to a proposal to turn a plugin off. It changes no file.
    KeepPlugin { id: String, is_kept: bool },
    /// Makes the jobs or settings in `by` name another skill.
    Repoint { file: PathBuf, by: Vec<String>, before: String, after: String },
}

impl SettingChange {
    pub fn reversed(self) -> Self {
        match self {
            Self::Plugin { id, file, keys, enabled } => Self::Plugin { id, file, keys, enabled: !enabled },
            Self::KeepPlugin { id, is_kept } => Self::KeepPlugin { id, is_kept: !is_kept },
            Self::Repoint { file, by, before, after } => {
                Self::Repoint { file, by, before: after, after: before }
            }
        }
    }

    pub fn repoints(&self, reference: &str) -> bool {
        matches!(self, Self::Repoint { by, .. } if by.iter().any(|it| it == reference))
    }
}

impl std::fmt::Display for SettingChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Plugin { id, file, enabled, .. } => {
                write!(
                    f,
                    "turned the plugin {id} {} in {}",
                    if *enabled { "on" } else { "off" },
                    file.display()
                )
            }
            Self::KeepPlugin { id, is_kept: true } => write!(f, "the plugin {id} stays on"),
            Self::KeepPlugin { id, is_kept: false } => write!(f, "the plugin {id} may be proposed again"),
            Self::Repoint { file, .. } => write!(f, "changed the skill's name in {}", file.display()),
        }
    }
}
