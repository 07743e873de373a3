//! `curator pin` and `curator unpin`

use super::App;
use crate::error::{Error, Result};
use crate::model::Protection;
use crate::observe::Prefer;
use crate::ops;

#[derive(clap::Args)]
pub struct Args {
    /// Names, folders or paths
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

impl Args {
    pub fn pin(self, app: &App) -> Result<()> {
        app.change_despite_damage(&[app.library_of(&self.names)?], |snapshot| {
            for skill in
                snapshot.resolve_all(&self.names, Prefer::Live)?.into_iter().filter(|skill| !skill.is_live())
            {
                let warning = Error::new(format!(
                    "{} is {}, and a pin does not bring it back",
                    skill.name(),
                    skill.state()
                ));
                app.output.warn(&warning.with_hint(format!("run `{}`", snapshot.restore_command(skill))));
            }
            ops::pin(snapshot, &self.names)
        })
    }

    pub fn unpin(self, app: &App) -> Result<()> {
        app.change(&self.names, |snapshot| {
            for skill in snapshot.resolve_all(&self.names, Prefer::Live)? {
                let remaining = skill
                    .protections
                    .iter()
                    .filter(|protection| matches!(protection, Protection::Pinned(pin) if pin.is_written()));
                let still = |pin| {
                    Error::new(format!("{} is still {pin}", skill.name())).with_hint("remove the pin there")
                };
                remaining.for_each(|pin| app.output.fail(&still(pin)));
            }
            ops::unpin(snapshot, &self.names)
        })
    }
}
