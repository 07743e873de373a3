//! `curator init`

use serde::Serialize;

use super::App;
use super::output::Text;
use crate::answers::{self, LibraryAnswer, as_json};
use crate::config::PolicyEditor;
use crate::error::Result;
use crate::observe::Library;

#[derive(Serialize)]
struct Answer<'a> {
    config: &'a str,
    libraries: Vec<Named<'a>>,
}

#[derive(Serialize)]
struct Named<'a> {
    #[serde(flatten)]
    library: LibraryAnswer<'a>,
    added: bool,
}

pub fn run(app: &App) -> Result<()> {
    let libraries = app.libraries()?;
    let names: Vec<_> = libraries.iter().map(|library| library.name.as_str()).collect();
    if app.previews(|| format!("name {} in {}", names.join(", "), app.context.policy_file.display())) {
        return Ok(());
    }
    name_libraries(app, &libraries)?;
    let json = || {
        let named = libraries
            .iter()
            .map(|library| Named { library: answers::library(library), added: !library.configured });
        as_json(Answer { config: &app.context.policy_file.to_string_lossy(), libraries: named.collect() })
    };
    app.output.emit(json, |text| {
        describe(text, app, &libraries);
        text.line("To preview a run:    curator run --dry-run");
        text.line("To set up the timer: curator schedule --install");
    });
    Ok(())
}

/// Adds to the policy those libraries that it lacks, and keeps all else in it.
pub fn name_libraries(app: &App, libraries: &[Library]) -> Result<()> {
    if libraries.iter().all(|library| library.configured) {
        return Ok(());
    }
    let mut policy = PolicyEditor::open(&app.context.policy_file)?;
    for library in libraries.iter().filter(|library| !library.configured) {
        crate::library::require_root(&library.root)?;
        policy.add_library(&library.name, &library.root, &library.host.to_string())?;
    }
    policy.save()
}

pub fn describe(text: &mut Text, app: &App, libraries: &[Library]) {
    text.line(format!("The policy is {}", app.context.policy_file.display()));
    let row = |library: &Library| {
        let news = if library.configured { "already named" } else { "added" };
        vec![
            library.name.clone(),
            library.host.to_string(),
            library.root.display().to_string(),
            news.to_owned(),
        ]
    };
    text.table(&[], libraries.iter().map(row));
}
