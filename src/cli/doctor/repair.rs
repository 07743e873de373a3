//! `curator doctor --repair`

use serde::Serialize;

use crate::cli::App;
use crate::cli::output::Text;
use crate::error::{Error, Result};
use crate::txn::{self, Repair};

#[derive(Serialize)]
pub struct Repaired {
    library: String,
    #[serde(flatten)]
    repair: Repair,
}

/// In every project, since all libraries share the journal.
pub fn everywhere(app: &App) -> Result<Vec<Repaired>> {
    let mut libraries = app.selection.libraries_everywhere(&app.context)?;
    libraries.retain(|library| library.store(&app.context).has_begun());
    let mut repairs = app.each(&libraries, |library| {
        Ok(Repaired { library: library.name.clone(), repair: txn::repair(&app.context, library)? })
    })?;
    repairs.retain(|repaired| !repaired.repair.mended.is_empty());
    Ok(repairs)
}

pub fn describe(text: &mut Text, repairs: &[Repaired]) {
    if repairs.is_empty() {
        text.line("No store is damaged.");
    }
    for Repaired { library, repair } in repairs {
        text.gap();
        text.line(format!("Repaired the stores of {library}."));
        repair.mended.iter().for_each(|damage| text.line(format!("  Found: {damage}")));
        repair.lost.iter().for_each(|lost| text.line(format!("  Not recovered: {lost}.")));
        if let Some(folder) = &repair.set_aside {
            text.line(format!("  The damaged files are in {}", folder.display()));
        }
    }
}

pub fn is_for_repair(error: &Error) -> bool {
    error.hint().is_some_and(|hint| hint.contains("doctor --repair"))
}
