//! `curator registry`

use super::App;
use crate::answers::as_json;
use crate::catalog::Freshness;
use crate::error::{Error, Result};
use crate::observe::Snapshot;
use crate::route::Registry;
use crate::words::some_of;

/// Prints JSON either way; without `--json` it is indented, and the findings are also warnings.
pub fn run(app: &App) -> Result<()> {
    let libraries = app.libraries()?;
    let catalog = app.catalog(&libraries, Freshness::Check)?;
    let registry =
        Registry::of(&catalog, &app.each(&libraries, |library| Snapshot::read(&app.context, library))?)?;
    app.output.emit(|| &registry, |text| text.block(&format!("{:#}\n", as_json(&registry))));
    if app.output.is_json() {
        return Ok(());
    }
    for (domain, skills) in &registry.shared_domains {
        app.output.warn(&Error::new(format!("the domain {domain} is claimed by {}", some_of(skills, 8))));
    }
    for missing in &registry.missing_dependencies {
        let what = format!("{} depends on {}, which is {}", missing.skill, missing.dependency, missing.state);
        app.output.warn(&Error::new(what).with_hint(format!("run `{}`", missing.restore)));
    }
    for cycle in &registry.dependency_cycles {
        app.output.warn(&Error::new(format!("these depend on one another: {}", cycle.join(", "))));
    }
    Ok(())
}
