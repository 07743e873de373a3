//! `curator attach`

use std::path::PathBuf;

use serde::Serialize;

use super::App;
use crate::answers::as_json;
use crate::error::Result;
use crate::txn;

#[derive(clap::Args)]
pub struct Args {
    /// Where the library used to be; not needed if only one library has gone missing
    old_root: Option<PathBuf>,
}

#[derive(Serialize)]
struct Answer<'a> {
    library: &'a str,
    root: &'a str,
    old_root: &'a str,
    set_aside: Option<&'a str>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let library = app.only_library()?;
        if app.context.is_dry_run {
            let (_, state) = txn::history_to_attach(&app.context, &library, self.old_root.as_deref())?;
            app.previews(|| format!("give {} the history of {}", library.root.display(), state.root));
            return Ok(());
        }
        let attached = txn::attach(&app.context, &library, self.old_root.as_deref())?;
        let old = attached.old_root.to_string_lossy();
        let new = library.root.to_string_lossy();
        let set_aside = attached.set_aside.as_ref().map(|dir| dir.to_string_lossy());
        app.output.emit(
            || {
                as_json(Answer {
                    library: &library.name,
                    root: &new,
                    old_root: &old,
                    set_aside: set_aside.as_deref(),
                })
            },
            |text| {
                text.line(format!("{new} now has the history of {old}."));
                if let Some(dir) = &set_aside {
                    text.line(format!("What had been recorded at the new place is kept in {dir}."));
                }
            },
        );
        Ok(())
    }
}
