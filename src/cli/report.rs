//! `curator report`

use std::path::PathBuf;

use serde_json::json;

use super::App;
use crate::error::{At, Result};
use crate::{files, job, report};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the page
    #[arg(long, value_name = "FILE")]
    html: PathBuf,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let (libraries, file) = (app.libraries()?, std::path::absolute(&self.html).at(&self.html)?);
        let chapters =
            app.read(&libraries)?.iter().map(|it| job::chapter(it, true)).collect::<Result<Vec<_>>>()?;
        files::replace(&file, report::render(&chapters, app.context.now)?.as_bytes())?;
        app.output.emit(
            || json!({"html": file.to_string_lossy()}),
            |text| text.line(format!("Wrote {}", file.display())),
        );
        Ok(())
    }
}
