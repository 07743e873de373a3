//! What the curator needs to know of an agent. Each file in `agents/` fills this in.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::hook_settings::HookSettings;
use super::kind::HostKind;
use super::listing::Listing;
use super::logs::Log;
use super::protocol::{self, Protocol};
use super::update::HostUpdate;
use super::view::View;
use crate::config::Dirs;
use crate::error::{Error, Result};
use crate::library::Layout;

/// What is known of a host before one of its libraries is opened.
pub struct Agent {
    pub kind: HostKind,
    pub open: fn(&Path, &Dirs) -> Box<dyn Host>,
    /// The name and root of each library that the user may have, the usual one first.
    pub roots: fn(&Dirs) -> Vec<(String, PathBuf)>,
    /// The folders of a project whose `skills` it reads.
    pub project_folders: &'static [&'static str],
    /// Whether a folder in none of those places is its own.
    pub recognises: fn(&Path) -> bool,
    /// The variables that move its files.
    pub variables: &'static [&'static str],
    /// Whether each of its libraries belongs to a profile, which loads no other.
    pub has_profiles: bool,
    /// Whether it loads a skill with a tool of its own. If not, it loads one by reading the file.
    pub has_skill_tool: bool,
    /// Whether it also loads `~/.agents/skills`.
    pub loads_shared_folder: bool,
    /// Whether it may load what is in `.archive/`, so that its archive has to be outside the library.
    pub may_load_archive: bool,
    pub protocol: Protocol,
    /// The command that adds an MCP server, given as JSON, if it has one.
    pub add_mcp_server: Option<&'static str>,
}

impl Agent {
    /// An agent with nothing special, for the others to start from.
    pub(super) const fn new(kind: HostKind, open: fn(&Path, &Dirs) -> Box<dyn Host>) -> Self {
        Self {
            kind,
            open,
            roots: |_| Vec::new(),
            project_folders: &[],
            recognises: |_| false,
            variables: &[],
            has_profiles: false,
            has_skill_tool: true,
            loads_shared_folder: false,
            may_load_archive: false,
            protocol: protocol::COMMON,
            add_mcp_server: None,
        }
    }
}

/// An agent, as it sees one library.
pub trait Host: Sync {
    fn layout(&self) -> Layout;

    fn listing(&self) -> Listing {
        Listing::default()
    }

    /// Reads what the host has on record. Takes no lock and writes nothing.
    fn view(&self) -> View {
        View::default()
    }

    /// Keeps the host from recording a use or a pin for as long as the file is held.
    fn lock(&self) -> Result<Option<File>> {
        Ok(None)
    }

    /// Brings the host's records in line with ours.
    fn update_host(&self, _updates: &[HostUpdate]) -> Result<()> {
        Ok(())
    }

    /// Settings of the host that work against the curator.
    fn warnings(&self) -> Vec<Error> {
        Vec::new()
    }

    /// The transcripts and tables in which the host leaves a trace of each use.
    fn logs(&self) -> Vec<Log> {
        Vec::new()
    }

    /// `None` if the host has no hooks that the curator can install.
    fn hook_settings(&self) -> Option<HookSettings> {
        None
    }
}
