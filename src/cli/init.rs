//! `curator init`

use serde_json::{Value, json};

use super::App;
use super::output::Text;
use crate::config::PolicyEditor;
use crate::error::Result;
use crate::workspace::Library;

pub fn run(app: &App) -> Result<()> {
    let libraries = app.libraries()?;
    name_libraries(app, &libraries)?;
    let json = || {
        let library = |it: &Library| json!({"name": it.name, "root": it.root.to_string_lossy(), "host": it.host, "added": !it.configured});
        json!({"config": app.context.policy_file.to_string_lossy(), "libraries": libraries.iter().map(library).collect::<Value>()})
    };
    app.output.emit(json, |text| {
        describe(text, app, &libraries);
        text.line("Next: `curator run --dry-run` previews a run, and `curator schedule --install` sets up the timer.");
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
        policy.add_library(&library.name, &library.root, library.host)?;
    }
    policy.save()
}

pub fn describe(text: &mut Text, app: &App, libraries: &[Library]) {
    text.line(format!("The policy is {}", app.context.policy_file.display()));
    let row = |it: &Library| {
        let news = if it.configured { "already named" } else { "added" };
        vec![it.name.clone(), it.host.to_string(), it.root.display().to_string(), news.to_owned()]
    };
    text.table(&[], libraries.iter().map(row));
}
