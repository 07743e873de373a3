//! Why a skill may not be moved. Every command that archives goes by this one list.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The strongest first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    Unreadable,
    Pinned(Pin),
    Owned(Owner),
    InPlugin(String),
    /// It really lies elsewhere, and is reached through this link.
    BehindLink(String),
    /// A job or the like names it.
    Referenced(String),
    /// This file, folder or command may name it, and cannot be read.
    MaybeReferenced(String),
    DependencyOf(Dependant),
    /// The text of this skill names it.
    MentionedBy(Dependant),
    LinkedFrom(Dependant),
    /// It lies inside this skill, and moves only with it.
    PartOf(String),
    /// A protected skill lies inside it.
    Holds(String, Box<Protection>),
    NotAgentCreated,
}

/// A skill that needs another.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependant {
    /// Its name or path, and its library if that is another.
    pub label: String,
    /// Its place below the real root of its library.
    pub home: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pin {
    Command,
    Pattern(String),
    Frontmatter,
    Host,
}

impl Pin {
    /// Whether it is written in a file of the owner's, which `unpin` does not edit.
    pub fn is_written(&self) -> bool {
        matches!(self, Self::Pattern(_) | Self::Frontmatter)
    }
}

impl fmt::Display for Protection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable => write!(f, "unreadable"),
            Self::Pinned(Pin::Command) => write!(f, "pinned"),
            Self::Pinned(Pin::Pattern(pattern)) => write!(f, "pinned by \"{pattern}\" in the policy"),
            Self::Pinned(Pin::Frontmatter) => write!(f, "pinned in its frontmatter"),
            Self::Pinned(Pin::Host) => write!(f, "pinned in the host"),
            Self::Owned(Owner::Bundled) => write!(f, "bundled with the host"),
            Self::Owned(Owner::Essential) => write!(f, "bundled with the host, which needs it"),
            Self::Owned(Owner::Hub) => write!(f, "owned by the hub installer"),
            Self::Owned(Owner::Installer) => write!(f, "owned by an installer"),
            Self::Owned(Owner::External) => write!(f, "in an external folder"),
            Self::InPlugin(id) => write!(f, "part of the plugin {id}"),
            Self::MaybeReferenced(file) => write!(f, "perhaps named by {file}, which cannot be read"),
            Self::MentionedBy(skill) => write!(f, "named by the skill {}", skill.label),
            Self::BehindLink(link) => write!(f, "reached through the link {link}"),
            Self::Referenced(by) => write!(f, "named by {by}"),
            Self::DependencyOf(dependant) => write!(f, "a dependency of {}", dependant.label),
            Self::LinkedFrom(link) => write!(f, "the target of the link {}", link.label),
            Self::PartOf(outer) => write!(f, "part of {outer}"),
            Self::Holds(inner, protection) => write!(f, "home to {inner}, which is {protection}"),
            Self::NotAgentCreated => write!(f, "not agent-created"),
        }
    }
}

/// Who installed a skill, and expects to find it in place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    Bundled,
    Hub,
    Installer,
    /// Bundled, and part of the host's own commands.
    Essential,
    External,
}

/// Who asks for a change, which decides the protections that stand against it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Authority {
    /// The lifecycle, with nobody watching.
    Run,
    Owner {
        force: bool,
    },
    /// Another machine, through a sync.
    Remote,
}

impl Protection {
    pub fn stops(&self, authority: Authority) -> bool {
        let is_remote = authority == Authority::Remote;
        let is_unforced_owner = authority == Authority::Owner { force: false };
        match self {
            _ if authority == Authority::Run => true,
            Self::Holds(_, inner) => inner.stops(authority),
            Self::Pinned(Pin::Host | Pin::Pattern(_)) => true,
            Self::Unreadable
            | Self::Pinned(_)
            | Self::Owned(Owner::External)
            | Self::InPlugin(_)
            | Self::BehindLink(_) => !is_remote,
            // The other machine could not have known of these.
            Self::Referenced(_) | Self::MaybeReferenced(_) | Self::LinkedFrom(_) => {
                is_unforced_owner || is_remote
            }
            Self::Owned(_) | Self::DependencyOf(_) | Self::PartOf(_) => is_unforced_owner,
            Self::MentionedBy(_) | Self::NotAgentCreated => false,
        }
    }

    /// The home of the skill that needs this one, if that is the reason.
    pub fn dependant(&self) -> Option<&Path> {
        if let Self::Holds(_, inner) = self {
            return inner.dependant();
        }
        let (Self::DependencyOf(other) | Self::MentionedBy(other) | Self::LinkedFrom(other)) = self else {
            return None;
        };
        Some(&other.home)
    }

    pub fn yields_to_force(&self) -> bool {
        !self.stops(Authority::Owner { force: true })
    }
}
