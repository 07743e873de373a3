//! `curator record`

use serde::Serialize;

use super::App;
use crate::error::{Error, Result};
use crate::observe::{Prefer, Snapshot};
use crate::store::Outcome;
use crate::time::Time;

#[derive(clap::Args)]
pub struct Args {
    /// A name, folder or path
    name: String,
    /// How it went: success or failure
    #[arg(long)]
    outcome: Option<Outcome>,
    /// What went wrong; implies a failure
    #[arg(long, value_name = "TEXT")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Answer<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    time: Time,
    outcome: Option<Outcome>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let library = app.library_of(std::slice::from_ref(&self.name))?;
        let snapshot = Snapshot::read_without_logs(&app.context, &library)?;
        let skill = snapshot.resolve(&self.name, Prefer::Live)?;
        let outcome = self.outcome.or(self.error.is_some().then_some(Outcome::Failure));
        if app.previews(|| format!("record a use of {}", skill.name())) {
            return Ok(());
        }
        snapshot.store.record_use(&skill.key, app.context.now, outcome, self.error.as_deref())?;
        if !skill.is_live() {
            let warning = Error::new(format!("{} is {}", skill.name(), skill.state()));
            app.output
                .warn(&warning.with_hint(format!("`{}` brings it back", snapshot.restore_command(skill))));
        }
        let answer = Answer {
            library: &library.name,
            name: skill.name(),
            path: skill.path(),
            time: app.context.now,
            outcome,
        };
        app.output.emit(|| answer, |text| text.line(format!("Recorded a use of {}.", skill.name())));
        Ok(())
    }
}
