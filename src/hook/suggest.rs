//! The skills that fit a prompt, as text to add to it.

use super::call::Call;
use crate::answers;
use crate::catalog::{Catalog, Freshness};
use crate::error::{Error, Result};
use crate::route::{self, Router};

/// A prompt with a pasted log is routed by its opening.
const ROUTED_BYTES: usize = 8 << 10;

pub fn skills_for(call: &Call, prompt: &str) -> Result<Option<String>> {
    // Someone who names a skill has chosen already.
    if prompt.trim_start().starts_with(['/', '$']) {
        return Ok(None);
    }
    let libraries = call.libraries()?;
    let catalog = Catalog::open(call.context, &libraries, Freshness::Check)?;
    let task = &prompt[..prompt.floor_char_boundary(ROUTED_BYTES)];
    let routes = [Router::new(&catalog, route::Options::default()).route(task)?];
    route::log(&catalog, &routes, None).unwrap_or_else(|error: Error| tracing::debug!("{error}"));
    let lines = answers::route_lines(&routes[0]);
    let text = format!("Skills that fit this task, according to curator:\n{}", lines.join("\n"));
    Ok((!lines.is_empty()).then_some(text))
}
