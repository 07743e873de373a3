//! `curator diff`

use super::App;
use crate::error::Result;
use crate::observe::{self, Snapshot};

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path
    name: String,
    /// An entry of `curator log NAME`; without one, the version before the last change
    id: Option<String>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let library = app.library_of(std::slice::from_ref(&self.name))?;
        let comparison = observe::compare(
            &Snapshot::read_without_logs(&app.context, &library)?,
            &self.name,
            self.id.as_deref(),
        )?;
        app.output.emit(
            || &comparison,
            |text| match &comparison.from {
                Some(from) => {
                    text.line(format!("{} from version {from} to now", self.name));
                    text.block(&comparison.diff);
                }
                None => text.line(format!("History holds no other version of {}.", self.name)),
            },
        );
        Ok(())
    }
}
