//! `curator connect`

use std::path::PathBuf;

use serde::Serialize;

use super::App;

use crate::error::{Error, Result};
use crate::host::{self, HookSettings, HostKind, InstalledAgent};
use crate::model::Applied;
use crate::txn;
use crate::words::shell_word;

#[derive(clap::Args)]
pub struct Args {
    /// The agent; for one that has no hooks, the settings of the MCP server are printed
    #[arg(value_name = "HOST")]
    agent: HostKind,
    /// Install the hooks, keeping the rest of the file and a backup
    #[arg(long)]
    write: bool,
    /// Take them out again
    #[arg(long, conflicts_with = "route")]
    remove: bool,
    /// Also give each prompt the skills that fit it
    #[arg(long)]
    route: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    host: HostKind,
    settings: &'a str,
    files: &'a [EditedFile],
    approval: Option<&'a str>,
}

#[derive(Serialize)]
struct EditedFile {
    path: String,
    changed: bool,
    backup: Option<String>,
}

impl Args {
    pub fn writing(agent: HostKind) -> Self {
        Self { agent, write: true, remove: false, route: false }
    }

    pub fn run(self, app: &App) -> Result<()> {
        let all_settings = self.hook_settings(app)?;
        let Some(first) = all_settings.first() else { return self.describe_mcp(app) };
        let command = host::hook_command(self.agent, &app.context.program()?);
        let edit_of = |settings: &HookSettings| {
            if self.remove { settings.remove() } else { settings.install(&command, self.route) }
        };
        let is_editing = self.write || self.remove;
        if app.context.is_dry_run && is_editing {
            let mut edits = all_settings.iter().map(edit_of).collect::<Result<Vec<_>>>()?;
            edits.retain(|edit| edit.changes_anything());
            let verb = if self.remove { "remove the hooks from" } else { "install the hooks in" };
            let notes = edits.iter().map(|edit| format!("Would {verb} {}.", edit.file.display())).collect();
            app.report(&[], &Applied { notes, ..Applied::default() });
            return Ok(());
        }
        let mut files = Vec::new();
        if is_editing {
            for settings in &all_settings {
                let edit = edit_of(settings)?;
                let backup = txn::edit_settings(&app.context, &edit)?;
                files.push(EditedFile {
                    path: settings.file.display().to_string(),
                    changed: edit.changes_anything(),
                    backup: backup.map(|backup| backup.display().to_string()),
                });
            }
            for agent in
                InstalledAgent::all(&app.context.dirs).iter().filter(|agent| agent.kind == self.agent)
            {
                txn::hide_archived(&app.context, agent).unwrap_or_else(|error| app.output.warn(&error));
            }
        }
        let snippet = first.snippet(&command, self.route);
        let approval = if self.remove { None } else { first.approval };
        let answer = Answer { host: self.agent, settings: &snippet, files: &files, approval };
        app.output.emit(
            || answer,
            |text| {
                if !is_editing {
                    for settings in &all_settings {
                        text.line(format!("`--write` adds this to {}", settings.file.display()));
                    }
                    text.block(&snippet);
                }
                for EditedFile { path, changed, backup } in &files {
                    let news = match (changed, self.remove) {
                        (false, _) => "Nothing to change in",
                        (true, false) => "Installed the hooks in",
                        (true, true) => "Removed the hooks from",
                    };
                    text.line(format!("{news} {path}"));
                    if let Some(backup) = backup {
                        text.line(format!("  The file as it was: {backup}"));
                    }
                }
                if let Some(approval) = approval {
                    text.paragraph(approval);
                }
            },
        );
        Ok(())
    }

    /// One for each file: an agent may have one in every profile.
    fn hook_settings(&self, app: &App) -> Result<Vec<HookSettings>> {
        let libraries =
            if app.selection.names_one() { app.libraries()? } else { app.libraries().unwrap_or_default() };
        let own =
            libraries.into_iter().filter(|library| library.host == self.agent).map(|library| library.root);
        let mut roots: Vec<_> = own.collect();
        if roots.is_empty() {
            roots.extend(host::usual_root(self.agent, &app.context.dirs));
        }
        let settings = |root: &PathBuf| host::open(self.agent, root, &app.context.dirs).hook_settings();
        let mut all_settings: Vec<_> = roots.iter().filter_map(settings).collect();
        all_settings.sort_by(|a, b| a.file.cmp(&b.file));
        all_settings.dedup_by(|a, b| a.file == b.file);
        Ok(all_settings)
    }

    fn describe_mcp(&self, app: &App) -> Result<()> {
        let host = self.agent;
        let server = host::mcp_server(host, &app.context.program()?).to_string();
        let step = match host.agent().add_mcp_server {
            Some(command) => format!("run: {command} {}", shell_word(&server)),
            None => format!("add this stdio server to its MCP settings: {server}"),
        };
        if self.write || self.remove {
            return Err(
                Error::new(format!("{host} has no hooks that the curator can install")).with_hint(step)
            );
        }
        app.output.emit(
            || Answer { host, settings: &server, files: &[], approval: None },
            |text| text.line(format!("{host} gets the gate and the router over MCP; {step}")),
        );
        Ok(())
    }
}
