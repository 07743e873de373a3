//! `curator restore`

use super::App;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path; of several with one name, the last archived
    name: String,
    /// The files as they were after this entry of `curator log NAME`
    #[arg(long, value_name = "ID")]
    version: Option<String>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        app.change(std::slice::from_ref(&self.name), |writer| {
            writer.restore(&self.name, self.version.as_deref())
        })
    }
}
