//! The skills that probably fit a prompt and are not loaded yet, as text to add to it.

use std::cell::LazyCell;

use super::call::Call;
use crate::answers;
use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::error::{Error, Result};
use crate::files;
use crate::host::{self, Load};
use crate::model::Kind;
use crate::route::{self, Candidate, Router};
use crate::secret;
use crate::store::Journal;

/// A prompt with a pasted log is routed by its opening.
const ROUTED_BYTES: usize = 8 << 10;

pub fn skills_for(call: &Call, prompt: &str) -> Result<Option<String>> {
    let prompt = host::users_words(prompt);
    // Someone who names a skill has chosen already.
    if prompt.is_empty() || prompt.starts_with(['/', '$']) {
        return Ok(None);
    }
    let libraries = call.libraries()?;
    let catalog = Catalog::open(call.context, &libraries, Freshness::Check)?;
    // Secrets are hidden before the last cut, since half of one would no longer be recognised.
    let opening = secret::hide(&prompt[..prompt.floor_char_boundary(2 * ROUTED_BYTES)]);
    let task = &opening[..opening.floor_char_boundary(ROUTED_BYTES)];
    let routes = [Router::new(&catalog, route::Options::default()).route(task)?];
    route::log(&catalog, &routes, None, route::TaskSource::Conversation)
        .unwrap_or_else(|error: Error| tracing::debug!("{error}"));
    let [route] = &routes;
    let is_probable = |candidate: &Candidate| {
        if candidate.skill.is_live() {
            !route.is_unlikely
        } else {
            candidate.probability >= call.context.policy.routing.min_probability
        }
    };
    let loads = LazyCell::new(|| loads_so_far(call));
    let is_loaded = |candidate: &Candidate| loads.iter().any(|load| is_load_of(load, candidate.skill));
    let lines = answers::route_lines(route, |candidate| is_probable(candidate) && !is_loaded(candidate));
    Ok((!lines.is_empty()).then(|| format!("curator suggests these skills:\n{}", lines.join("\n"))))
}

/// In this conversation. A journal that cannot be read only costs a repeated suggestion.
fn loads_so_far(call: &Call) -> Vec<Load> {
    let read = || {
        Journal::open(&Journal::file(&call.context.data_dir()))
            .ok()??
            .of_session(call.host, &call.session)
            .ok()
    };
    let mut loads = read().unwrap_or_default();
    loads.retain(|load| !load.session.is_empty() && load.kind != Kind::Miss);
    loads
}

fn is_load_of(load: &Load, skill: CatalogHit) -> bool {
    match load.name.as_str() {
        "" => skill.dir().is_some_and(|dir| files::real(&dir) == load.path),
        name => skill.goes_by(name),
    }
}
