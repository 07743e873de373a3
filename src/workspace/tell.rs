//! Bringing all of the host's records in line with ours, so that a missed update heals itself.

use std::collections::{BTreeMap, BTreeSet};

use super::protection::Pin;
use super::{Protection, Skill, Writer};
use crate::error::Result;
use crate::history::{Key, State};
use crate::host::HostUpdate;

impl Writer<'_> {
    pub(super) fn tell_host(&mut self) -> Result<()> {
        let mut by_name: BTreeMap<&str, Vec<&Skill>> = BTreeMap::new();
        for skill in self.skills.iter().filter(|skill| skill.state() != State::Removed) {
            by_name.entry(skill.name()).or_default().push(skill);
        }
        let mut told = BTreeSet::new();
        let standings: Vec<_> =
            by_name.into_values().filter_map(|namesakes| self.standing(&namesakes, &mut told)).collect();
        // Noted before a pin is set and forgotten after it is cleared, so that a crash in between
        // cannot make our copy look like the host's own.
        self.update_ledger(|ledger| ledger.pins_told.extend(told.iter().cloned()))?;
        self.host.update_host(&standings)?;
        let on_demand = self.live().filter(|it| it.record.on_demand).map(|it| it.key.clone()).collect();
        self.update_ledger(|ledger| (ledger.pins_told, ledger.tiers_told) = (told, on_demand))
    }

    /// The host has one record for a name, and the liveliest skill of that name speaks for it.
    fn standing(&self, namesakes: &[&Skill], told: &mut BTreeSet<Key>) -> Option<HostUpdate> {
        let speaker = namesakes
            .iter()
            .min_by_key(|skill| (skill.state(), std::cmp::Reverse(skill.record.retired_at)))?;
        let peers = || namesakes.iter().filter(|skill| skill.is_live() == speaker.is_live());
        let pins =
            || peers().flat_map(|skill| &skill.protections).filter(|it| matches!(it, Protection::Pinned(_)));
        let pinned = if pins().any(|pin| *pin == Protection::Pinned(Pin::Host)) {
            None
        } else if pins().next().is_some() {
            told.extend(namesakes.iter().map(|skill| skill.key.clone()));
            Some(true)
        } else {
            namesakes.iter().any(|skill| self.ledger.pins_told.contains(&skill.key)).then_some(false)
        };
        let record = &speaker.record;
        let on_demand = record.on_demand && speaker.is_live();
        let has_moved = on_demand != self.ledger.tiers_told.contains(&speaker.key);
        (!speaker.is_external()).then(|| HostUpdate {
            name: record.name.clone(),
            state: record.state,
            pinned,
            on_demand: has_moved.then(|| (speaker.aliases()[1].to_owned(), on_demand)),
            since: record.since,
            retired_at: record.retired_at,
            restored_at: record.restored_at.filter(|_| speaker.is_live()),
        })
    }
}
