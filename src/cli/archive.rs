//! `curator archive`

use super::App;
use crate::error::Result;
use crate::ops;

#[derive(clap::Args)]
pub struct Args {
    /// Names, folders or paths
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT", default_value = "archived on request")]
    reason: String,
    /// Archive a skill that a job, another skill or an installer needs; a pinned one still stays
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        app.change(&self.names, |snapshot| ops::archive(snapshot, &self.names, &self.reason, self.force))
    }
}
