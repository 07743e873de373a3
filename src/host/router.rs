//! How an agent reaches the router, and through it the skills that are off its listing.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::agent::Host;
use super::hook_settings::HookSettings;
use super::kind::HostKind;
use super::settings::{self, read_by_extension};
use crate::error::Result;
use crate::model::FileEdit;
use crate::words::shell_word;

const SERVER_NAME: &str = "curator";

pub enum Router {
    /// A hook gives each prompt the skills that fit it.
    PromptHook(HookSettings),
    /// The model asks the MCP server. `keys` lead to the table of servers in `file`.
    McpServer { file: PathBuf, keys: &'static [&'static str] },
}

impl Router {
    pub fn of(host: &dyn Host) -> Option<Self> {
        let hook =
            host.hook_settings().filter(|settings| settings.prompt_event.is_some()).map(Self::PromptHook);
        hook.or_else(|| host.mcp_servers().map(|(file, keys)| Self::McpServer { file, keys }))
    }

    pub fn file(&self) -> &Path {
        match self {
            Self::PromptHook(settings) => &settings.file,
            Self::McpServer { file, .. } => file,
        }
    }

    /// Fails if the agent would not call it even so.
    pub fn is_connected(&self) -> Result<bool> {
        match self {
            Self::PromptHook(settings) => {
                settings.require_enabled().and_then(|()| settings.has_prompt_hook())
            }
            Self::McpServer { file, keys } => {
                let settings = read_by_extension(file)?;
                Ok(!keys.iter().fold(&settings, |table, key| &table[key])[SERVER_NAME].is_null())
            }
        }
    }

    /// Whether the curator's other hooks are installed.
    pub fn has_hooks(&self) -> bool {
        matches!(self, Self::PromptHook(settings) if settings.is_installed())
    }

    /// What the owner still has to do before the agent calls it.
    pub fn approval(&self) -> Option<&'static str> {
        match self {
            Self::PromptHook(settings) => settings.approval,
            Self::McpServer { .. } => None,
        }
    }

    /// `program` is the curator's path, followed by the options that every call needs.
    pub fn connect(&self, host: HostKind, program: &[String]) -> Result<FileEdit> {
        match self {
            Self::PromptHook(settings) => settings.install(&hook_command(host, program), true),
            Self::McpServer { file, keys } => settings::edit(file, |settings| {
                let servers = settings::table_at(settings, keys)?;
                servers.as_object_mut()?.insert(SERVER_NAME.to_owned(), mcp_server(host, program));
                Some(())
            }),
        }
    }

    pub fn disconnect(&self, host: HostKind, program: &[String], keeps_hooks: bool) -> Result<FileEdit> {
        match self {
            Self::PromptHook(settings) if keeps_hooks => {
                settings.install(&hook_command(host, program), false)
            }
            Self::PromptHook(settings) => settings.remove(),
            Self::McpServer { file, keys } => settings::edit(file, |settings| {
                remove(settings, &[keys, &[SERVER_NAME][..]].concat());
                Some(())
            }),
        }
    }
}

pub fn hook_command(host: HostKind, program: &[String]) -> String {
    let words = call(program, &["hook", &host.to_string()]);
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

pub fn mcp_server(host: HostKind, program: &[String]) -> Value {
    let words = call(program, &["mcp", "--host", &host.to_string()]);
    json!({"command": words.first(), "args": words.get(1..)})
}

fn call(program: &[String], arguments: &[&str]) -> Vec<String> {
    let (path, options) = program.split_at(program.len().min(1));
    path.iter()
        .cloned()
        .chain(arguments.iter().map(|argument| (*argument).to_owned()))
        .chain(options.iter().cloned())
        .collect()
}

/// Takes out a value, and the tables that this leaves empty.
fn remove(settings: &mut Value, keys: &[&str]) {
    let (Some(table), [key, rest @ ..]) = (settings.as_object_mut(), keys) else { return };
    if let Some(inner) = table.get_mut(*key) {
        remove(inner, rest);
    }
    if rest.is_empty() || table.get(*key) == Some(&json!({})) {
        table.shift_remove(*key);
    }
}
