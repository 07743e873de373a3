//! Totals of use. Each machine writes one file and reads the others', so these never conflict.

use std::collections::BTreeMap;

use super::pairing::Pairing;
use crate::error::{Error, Result};
use crate::model::{Id, Key, Kind, SYNCED, Tally};
use crate::observe::Snapshot;
use crate::store::History;
use crate::time::Time;

const FOLDER: &str = "usage";

/// Counts and days: no task, error or session.
type Totals = BTreeMap<Key, BTreeMap<String, Tally>>;

pub struct Exchange {
    /// The path and text of this machine's file, if it has changed.
    pub outgoing: Option<(String, Vec<u8>)>,
    /// What the others have counted and this machine has not stored yet, by local key.
    pub incoming: Vec<(Key, String, Kind, Tally)>,
    last_wanted: BTreeMap<Key, Time>,
}

impl Exchange {
    pub fn of(
        snapshot: &Snapshot,
        history: &History,
        tip: Option<Id>,
        machine: &str,
        pairing: &Pairing,
    ) -> Result<Self> {
        let tallies = &snapshot.usage.tallies;
        let of_skill = |key| {
            tallies
                .totals(key, |source| !source.starts_with(SYNCED))
                .into_iter()
                .map(|(kind, tally)| (kind.to_string(), tally))
        };
        let mut own: Totals = pairing
            .outward
            .iter()
            .map(|(local, remote)| (remote.clone(), of_skill(local).collect()))
            .collect();
        own.retain(|_, totals| !totals.is_empty());
        let name = format!("{machine}.json");
        let mut sent = Totals::new();
        let mut exchange = Self { outgoing: None, incoming: Vec::new(), last_wanted: BTreeMap::new() };
        for (file, blob) in history.folder(tip, FOLDER)? {
            // A file that cannot be read costs only its own counts.
            let totals: Totals = history
                .bytes(blob)
                .ok()
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .unwrap_or_default();
            if file == name {
                sent = totals;
                continue;
            }
            let source = format!("{SYNCED}{}", file.trim_end_matches(".json"));
            for (key, totals) in
                totals.into_iter().filter_map(|(key, totals)| Some((pairing.inward.get(&key)?, totals)))
            {
                for (word, mut tally) in totals {
                    let Ok(kind) = word.parse() else {
                        continue;
                    };
                    tally.times.retain(|time| crate::time::plausible(*time).is_some());
                    tally.add_times([]);
                    exchange.note(key, kind, &tally);
                    if !tallies.of(key).any(|known| known == (kind, &source, &tally)) {
                        exchange.incoming.push((key.clone(), source.clone(), kind, tally));
                    }
                }
            }
        }
        if own != sent {
            let text = serde_json::to_vec_pretty(&own).map_err(|cause| Error::new(cause.to_string()))?;
            exchange.outgoing = Some((format!("{FOLDER}/{name}"), text));
        }
        Ok(exchange)
    }

    /// On the other machines.
    pub fn last_wanted(&self, key: &Key) -> Option<Time> {
        self.last_wanted.get(key).copied()
    }

    fn note(&mut self, key: &Key, kind: Kind, tally: &Tally) {
        if matches!(kind, Kind::Use | Kind::View)
            && let Some(last) = tally.times.last().copied().max(self.last_wanted(key))
        {
            self.last_wanted.insert(key.clone(), last);
        }
    }
}
