//! Running the checks on each library, and printing what they found.

use serde::Serialize;

use super::checks::{Check, Topic, examine};
use super::repair;
use crate::answers::{self, LibraryAnswer};
use crate::cli::App;
use crate::cli::output::Text;
use crate::error::Result;
use crate::job::timer;
use crate::observe::Library;
use crate::words::some_of;

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if anything needs a fix
    #[arg(long)]
    strict: bool,
    /// Mend damaged stores from what is left, and say what could not be recovered
    #[arg(long)]
    repair: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    libraries: Vec<Examined<'a>>,
    repairs: &'a [repair::Repaired],
}

#[derive(Serialize)]
struct Examined<'a> {
    #[serde(flatten)]
    library: LibraryAnswer<'a>,
    checks: &'a [Check],
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        let timer = timer::installed(&app.context);
        let is_repairing = self.repair && !app.context.is_dry_run;
        let repairs = if is_repairing { repair::everywhere(app)? } else { Vec::new() };
        let examined: Vec<_> =
            libraries.iter().map(|library| (library, examine(app, library, timer))).collect();
        if self.strict && examined.iter().flat_map(|(_, checks)| checks).any(|check| !check.ok) {
            app.output.answer_no();
        }
        let listed =
            examined.iter().map(|(library, checks)| Examined { library: answers::library(library), checks });
        app.output.emit(
            || Answer { libraries: listed.collect(), repairs: &repairs },
            |text| {
                if is_repairing {
                    repair::describe(text, &repairs);
                }
                describe(text, &examined);
                if self.repair && !is_repairing {
                    text.line("This was a dry run. `--repair` mends what the check `history` finds.");
                }
            },
        );
        Ok(())
    }
}

/// A finding that several libraries share comes once. What needs a fix comes last, where the eye is.
fn describe(text: &mut Text, examined: &[(&Library, Vec<Check>)]) {
    let mut findings: Vec<(&Check, Vec<&str>)> = Vec::new();
    for (library, checks) in examined {
        for check in checks {
            match findings.iter_mut().find(|(known, _)| *known == check) {
                Some((_, libraries)) => libraries.push(&library.name),
                None => findings.push((check, vec![&library.name])),
            }
        }
    }
    findings.sort_by_key(|(check, _)| (!check.ok, check.waiting, check.check));
    let mut rows = Vec::new();
    for (Check { check, ok, waiting, message, hint }, libraries) in &findings {
        let mark = match (ok, waiting) {
            (false, _) => "FIX",
            (true, true) => "wait",
            (true, false) => "ok",
        };
        let is_of_all = libraries.len() == examined.len() || matches!(check, Topic::Reader | Topic::Run);
        let message =
            if is_of_all { message.clone() } else { format!("{}: {message}", some_of(libraries, 4)) };
        rows.push(vec![mark.to_owned(), check.to_string(), message]);
        rows.extend(hint.iter().map(|hint| vec![String::new(), String::new(), hint.clone()]));
    }
    text.gap();
    text.table(&[], rows);
}
