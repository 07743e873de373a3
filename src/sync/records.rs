//! Three-way merges of records. They go by what changed since the common base, never by whose clock is later.

use crate::model::{Record, State, Version};
use crate::time::Time;

/// `onto`, with every field in which `new` differs from `old`.
pub fn with_changes(old: &Record, new: &Record, onto: &Record) -> Record {
    fn pick<T: PartialEq + Clone>(old: &T, new: &T, onto: &T) -> T {
        if new == old { onto } else { new }.clone()
    }
    let life = |record: &Record| (record.state, record.retired_at, record.absorbed_into.clone());
    let lived = if life(new) == life(old) { onto } else { new };
    Record {
        name: pick(&old.name, &new.name, &onto.name),
        path: pick(&old.path, &new.path, &onto.path),
        pinned: pick(&old.pinned, &new.pinned, &onto.pinned),
        on_demand: pick(&old.on_demand, &new.on_demand, &onto.on_demand),
        edited_at: pick(&old.edited_at, &new.edited_at, &onto.edited_at),
        restored_at: pick(&old.restored_at, &new.restored_at, &onto.restored_at),
        undone_at: pick(&old.undone_at, &new.undone_at, &onto.undone_at),
        decisions: &(&onto.decisions - &(&old.decisions - &new.decisions))
            | &(&new.decisions - &old.decisions),
        state: lived.state,
        retired_at: lived.retired_at,
        retired_because: lived.retired_because.clone(),
        idle_since: lived.idle_since,
        absorbed_into: lived.absorbed_into.clone(),
        ..onto.clone()
    }
}

/// `last_wanted` is the last use on any machine.
pub fn merged(base: &Version, ours: &Version, theirs: &Version, last_wanted: Option<Time>) -> Record {
    let mut record = with_changes(&base.record, &ours.record, &theirs.record);
    record.edited_at = record.edited_at.max(ours.record.edited_at.min(theirs.record.edited_at));
    let is_edited = |side: &Version| side.content != base.content;
    let is_wanted = |side: &&Version| {
        let own = &side.record;
        let old = &base.record;
        let is_brought_back = own.restored_at != old.restored_at || own.undone_at != old.undone_at;
        own.state.is_live() && (is_edited(side) || own.pinned && !old.pinned || is_brought_back)
    };
    let was_used =
        base.record.state.is_live() && record.idle_since.is_some_and(|idle| last_wanted > Some(idle));
    let is_kept = |side: &Version| {
        side.record.state == State::Archived && (is_edited(side) || base.record.state != State::Archived)
    };
    if !record.state.is_live() && (was_used || [ours, theirs].iter().any(is_wanted)) {
        record = record.revived();
    } else if record.state == State::Removed && (is_kept(ours) || is_kept(theirs)) {
        record.state = State::Archived;
    }
    record
}

/// What two skills that have never been synced are taken to have had in common.
pub fn assumed_base(ours: &Record, theirs: &Record) -> Record {
    let blank = Record { pinned: false, on_demand: false, decisions: Default::default(), ..ours.clone() };
    Record { restored_at: ours.restored_at.min(theirs.restored_at), ..blank }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn use_or_an_edit_on_one_side_beats_archiving_on_the_other() {
        let day = |number| Time::UNIX_EPOCH + chrono::TimeDelta::days(number);
        let base = Version::default();
        let with = |record| Version { record, ..base.clone() };
        let archived =
            with(Record { idle_since: Some(day(5)), ..base.record.archived("x".into(), day(95), "idle") });
        let edited = Version { content: "1".repeat(40).try_into().unwrap(), ..base.clone() };
        for (other, last_wanted, expected) in [
            (base.clone(), 5, State::Archived),
            (base.clone(), 6, State::Active),
            (edited, 5, State::Active),
            (with(Record { pinned: true, ..Record::default() }), 5, State::Active),
            (with(base.record.restored(day(1))), 5, State::Active),
            (with(base.record.removed(day(99), "deleted")), 5, State::Archived),
        ] {
            for (ours, theirs) in [(&archived, &other), (&other, &archived)] {
                assert_eq!(merged(&base, ours, theirs, Some(day(last_wanted))).state, expected, "{other:?}");
            }
        }
    }
}
