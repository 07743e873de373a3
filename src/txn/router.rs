//! Connecting the router while skills load on demand, and taking it out again when none does.

use std::collections::BTreeSet;

use super::edits::make_edit;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::host::{Host, Router};
use crate::model::{Key, Step};
use crate::observe::Snapshot;
use crate::store::{AddedRouter, Store};

pub fn needs_router(step: &Step) -> bool {
    step.after().record.on_demand && !step.before().record.on_demand
}

/// An archived skill that is on demand needs it again as soon as it is restored.
pub fn is_needed(snapshot: &Snapshot) -> bool {
    snapshot.skills.iter().any(|skill| skill.record.on_demand && skill.record.location().is_some())
}

/// `None` if the library's host reaches the router already. Fails if it cannot be made to.
pub fn router_to_connect(context: &Context, snapshot: &Snapshot) -> Result<Option<Router>> {
    let refusal = |why: &dyn std::fmt::Display| {
        let title = snapshot.listing().title;
        Error::new(format!("{title} would have no way to load a skill that is off its list: {why}"))
    };
    let router = Router::of(&*snapshot.library.open_host(context))
        .ok_or_else(|| refusal(&"the router cannot be connected to it"))?;
    let tried = router.is_connected().and_then(|is_connected| {
        router.connect(snapshot.library.host, &context.program()?).map(|_| is_connected)
    });
    match tried {
        Ok(is_connected) => Ok((!is_connected).then_some(router)),
        Err(error) => Err(refusal(&error).with_hint(error.hint().unwrap_or("fix that first"))),
    }
}

/// What has to be on record before a skill goes on demand. `None` if the owner connected the router.
pub fn to_add(context: &Context, snapshot: &Snapshot) -> Result<Option<AddedRouter>> {
    let Some(router) = router_to_connect(context, snapshot)? else {
        let file = Router::of(&*snapshot.library.open_host(context)).map(|router| router.file().to_owned());
        return Ok(added_for_others(context, snapshot).find(|added| Some(&added.file) == file.as_ref()));
    };
    Ok(Some(AddedRouter {
        file: router.file().to_owned(),
        had_hooks: router.has_hooks(),
        program: context.program()?,
    }))
}

/// Brings the agent's settings in line with the skills that are now on demand.
pub fn update(
    context: &Context,
    snapshot: &Snapshot,
    host: &dyn Host,
    on_demand: &BTreeSet<Key>,
) -> Result<()> {
    let state = &snapshot.state;
    let Some(added) = &state.added_router else { return Ok(()) };
    let Some(router) = Router::of(host) else { return Ok(()) };
    let host = snapshot.library.host;
    let edit = if !on_demand.is_subset(&state.tiers_copied) {
        router.connect(host, &added.program)?
    } else if !is_needed(snapshot)
        && router.is_connected()?
        && added_for_others(context, snapshot).all(|other| other.file != added.file)
    {
        router.disconnect(host, &added.program, added.had_hooks)?
    } else {
        return Ok(());
    };
    make_edit(context, &edit).map(drop)
}

/// Tells the host of the skills that have gone on demand, or come back, since it was last told.
pub fn update_tiers(
    context: &Context,
    snapshot: &Snapshot,
    host: &dyn Host,
    on_demand: &BTreeSet<Key>,
) -> Result<()> {
    let changed =
        on_demand.symmetric_difference(&snapshot.state.tiers_copied).filter_map(|key| snapshot.skill(key));
    let mut moved: Vec<_> =
        changed.map(|skill| (skill.folder_name(), on_demand.contains(&skill.key))).collect();
    // A folder that one skill leaves may be that of another which is on demand.
    moved.sort_by_key(|(_, is_on_demand)| *is_on_demand);
    if !moved.is_empty()
        && let Some(edit) = host.tier_edit(&moved)?
    {
        make_edit(context, &edit)?;
    }
    Ok(())
}

/// One agent may have several libraries with skills on demand.
fn added_for_others(context: &Context, snapshot: &Snapshot) -> impl Iterator<Item = AddedRouter> {
    let others = Store::all(context).into_iter().filter(|(store, _)| store.dir != snapshot.store.dir);
    others.filter_map(|(_, state)| state.added_router)
}
