//! What the host should have on record. All of it is stated every time, so a missed update is made up for.

use std::collections::{BTreeMap, BTreeSet};

use super::edits::make_edit;
use super::{ignore_rules, router};
use crate::context::Context;
use crate::error::Result;
use crate::host::HostUpdate;
use crate::model::{Key, Pin, Protection, State};
use crate::observe::{Skill, Snapshot};

pub fn update_host(context: &Context, snapshot: &mut Snapshot) -> Result<()> {
    let library = &snapshot.library;
    ignore_rules::prune_archive(library)?;
    drop(std::fs::remove_dir(library.root.join(library.archive())));
    // Without the policy, not every pin is known.
    if context.policy_fault.is_some() {
        return Ok(());
    }
    for reader in snapshot.installed_readers() {
        // `doctor` says so for as long as an archived skill is still loaded.
        let hidden = reader
            .open(&context.dirs)
            .hide_archived(&context.dirs, &|edit| make_edit(context, edit).map(drop));
        hidden.unwrap_or_else(|error| tracing::debug!("{error}"));
    }
    let (updates, pins) = host_updates(snapshot);
    // Noted before a pin is set and forgotten after it is cleared, so that a crash in between
    // cannot make our copy look like the host's own.
    snapshot
        .store
        .update_state(&mut snapshot.state, |state| state.pins_copied.extend(pins.iter().cloned()))?;
    let on_demand =
        snapshot.live().filter(|skill| skill.record.on_demand).map(|skill| skill.key.clone()).collect();
    let host = snapshot.library.open_host(context);
    router::update(context, snapshot, &*host, &on_demand)?;
    router::update_tiers(context, snapshot, &*host, &on_demand)?;
    host.update_host(&updates)?;
    let needs_router = router::is_needed(snapshot);
    snapshot.store.update_state(&mut snapshot.state, |state| {
        state.added_router.take_if(|_| !needs_router);
        state.pins_copied = pins;
        state.tiers_copied = on_demand;
    })
}

/// With the skills whose pin in the host will be our copy.
fn host_updates(snapshot: &Snapshot) -> (Vec<HostUpdate>, BTreeSet<Key>) {
    let mut by_name: BTreeMap<&str, Vec<&Skill>> = BTreeMap::new();
    for skill in snapshot.skills.iter().filter(|skill| skill.state() != State::Removed) {
        by_name.entry(skill.name()).or_default().push(skill);
    }
    let mut copied = BTreeSet::new();
    let updates =
        by_name.into_values().filter_map(|namesakes| update_of(snapshot, &namesakes, &mut copied)).collect();
    (updates, copied)
}

/// The host has one record for a name, so if names collide, report active before stale before archived.
fn update_of(snapshot: &Snapshot, namesakes: &[&Skill], copied: &mut BTreeSet<Key>) -> Option<HostUpdate> {
    let chosen =
        namesakes.iter().min_by_key(|skill| (skill.state(), std::cmp::Reverse(skill.record.retired_at)))?;
    let same_state = || namesakes.iter().filter(|skill| skill.is_live() == chosen.is_live());
    let pins = || {
        same_state()
            .flat_map(|skill| &skill.protections)
            .filter(|protection| matches!(protection, Protection::Pinned(_)))
    };
    let pinned = if pins().any(|pin| *pin == Protection::Pinned(Pin::Host)) {
        None
    } else if pins().next().is_some() {
        copied.extend(namesakes.iter().map(|skill| skill.key.clone()));
        Some(true)
    } else {
        namesakes.iter().any(|skill| snapshot.state.pins_copied.contains(&skill.key)).then_some(false)
    };
    let record = &chosen.record;
    (!chosen.is_external()).then(|| HostUpdate {
        name: record.name.clone(),
        state: record.state,
        pinned,
        since: record.since,
        retired_at: record.retired_at,
        restored_at: record.restored_at.filter(|_| chosen.is_live()),
    })
}
