//! `curator pause` and `curator resume`

use serde::Serialize;

use super::App;
use crate::answers::Libraries;
use crate::error::Result;
use crate::txn;

#[derive(Serialize)]
struct Paused<'a> {
    name: &'a str,
    paused: bool,
}

pub fn run(app: &App, paused: bool) -> Result<()> {
    let libraries = app.libraries()?;
    let chosen: Vec<_> = libraries.iter().map(|library| library.name.as_str()).collect();
    if app
        .previews(|| format!("{} the runs of {}", if paused { "pause" } else { "resume" }, chosen.join(", ")))
    {
        return Ok(());
    }
    let names = app
        .each(&libraries, |library| txn::set_paused(&app.context, library, paused).map(|()| &library.name))?;
    let effect = if paused { "paused; scheduled runs only record use and edits" } else { "resumed" };
    let libraries = names.iter().map(|name| Paused { name, paused }).collect();
    app.output.emit(
        || Libraries { libraries },
        |text| names.iter().for_each(|name| text.line(format!("{name}: {effect}"))),
    );
    Ok(())
}
