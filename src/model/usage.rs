//! Summing events up. Nothing here touches the disk, so a dry run can count what it does not store.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::key::Key;
use crate::time::{self, Time};
use crate::words::expected;

/// Enough days to show how often a skill is used.
const DAYS_KEPT: usize = 32;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Kind {
    Use,
    View,
    Patch,
    Success,
    Failure,
    /// A host asked for the skill while it was not live.
    Miss,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub key: Key,
    pub source: String,
    pub kind: Kind,
    pub time: Time,
    /// How many times it happened. Zero only sets the baseline of a counter.
    pub count: u32,
    /// What the host's counter stood at, if the event was derived from one.
    pub reading: u32,
    pub detail: Option<String>,
}

impl Event {
    pub fn once(key: &Key, source: &str, kind: Kind, time: Time) -> Self {
        Self { key: key.clone(), source: source.to_owned(), kind, time, count: 1, reading: 0, detail: None }
    }
}

/// A host's running total, and when it last rose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    pub kind: Kind,
    pub total: u32,
    pub time: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub count: u32,
    #[serde(skip)]
    pub reading: u32,
    /// The last time on each recent day, oldest first.
    pub times: Vec<Time>,
}

#[derive(Debug, Default)]
pub struct Tallies(HashMap<Key, BTreeMap<(Kind, String), Tally>>);

/// What is known about the use of a skill, from every source.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Activity {
    pub uses: u32,
    pub views: u32,
    pub patches: u32,
    pub successes: u32,
    pub failures: u32,
    pub last_used: Option<Time>,
    pub last_viewed: Option<Time>,
    pub last_patched: Option<Time>,
    pub misses: u32,
    pub last_missed: Option<Time>,
    /// Recent uses, oldest first.
    #[serde(skip)]
    pub use_times: Vec<Time>,
}

impl Tally {
    pub fn add_times(&mut self, times: impl IntoIterator<Item = Time>) {
        self.times.extend(times);
        self.times.sort_by(|a, b| b.cmp(a));
        self.times.dedup_by_key(|time| time::day(*time));
        self.times.truncate(DAYS_KEPT);
        self.times.reverse();
    }
}

impl Tallies {
    pub fn add(&mut self, event: &Event) -> &Tally {
        let tally = self.entry(&event.key, &event.source, event.kind);
        tally.count = tally.count.saturating_add(event.count);
        tally.reading = event.reading;
        tally.add_times(if event.count > 0 { Some(event.time) } else { None });
        tally
    }

    /// What a host's counter says that is not yet known. Anything before `born` was another skill's.
    pub fn unrecorded(&self, key: &Key, source: &str, reading: Reading, born: Option<Time>) -> Option<Event> {
        let known = self.0.get(key).and_then(|tallies| tallies.get(&(reading.kind, source.to_owned())));
        let (total, last) = known.map_or((0, None), |tally| (tally.reading, tally.times.last().copied()));
        let is_later = Some(reading.time) > last;
        let count = match reading.total.checked_sub(total) {
            _ if Some(reading.time) < born => 0,
            Some(risen) => risen.max(is_later.into()),
            // The counter was wiped or rolled back.
            None => is_later.into(),
        };
        let event =
            Event { count, reading: reading.total, ..Event::once(key, source, reading.kind, reading.time) };
        (count > 0 || reading.total != total).then_some(event)
    }

    /// The pooled activity of some skills.
    pub fn activity(&self, keys: &[&Key]) -> Activity {
        let mut activity = Activity::default();
        for (kind, total) in keys.iter().flat_map(|key| self.totals(key, |_| true)) {
            activity.add(kind, total.count, &total.times);
        }
        activity.use_times.sort();
        activity
    }

    /// One skill's tally of each kind, over the sources that are `wanted`.
    pub fn totals(&self, key: &Key, wanted: impl Fn(&str) -> bool) -> BTreeMap<Kind, Tally> {
        let mut totals = BTreeMap::<Kind, Tally>::new();
        let mut counted = HashMap::new();
        for (kind, source, tally) in
            self.of(key).filter(|(_, source, tally)| tally.count > 0 && wanted(source))
        {
            // `claude` and `claude/sessions` saw the same uses, so only the larger count stands.
            let so_far = counted.entry((kind, source.split('/').next())).or_insert(0);
            let total = totals.entry(kind).or_default();
            total.count = total.count.saturating_add(tally.count.saturating_sub(*so_far));
            total.add_times(tally.times.iter().copied());
            *so_far = tally.count.max(*so_far);
        }
        totals
    }

    /// Each source's tallies of one skill.
    pub fn of(&self, key: &Key) -> impl Iterator<Item = (Kind, &str, &Tally)> {
        self.0.get(key).into_iter().flatten().map(|((kind, source), tally)| (*kind, source.as_str(), tally))
    }

    pub fn entry(&mut self, key: &Key, source: &str, kind: Kind) -> &mut Tally {
        self.0.entry(key.clone()).or_default().entry((kind, source.to_owned())).or_default()
    }
}

impl Activity {
    fn add(&mut self, kind: Kind, more: u32, times: &[Time]) {
        let (count, last) = match kind {
            Kind::Use => (&mut self.uses, &mut self.last_used),
            Kind::View => (&mut self.views, &mut self.last_viewed),
            Kind::Patch => (&mut self.patches, &mut self.last_patched),
            Kind::Miss => (&mut self.misses, &mut self.last_missed),
            Kind::Success => (&mut self.successes, &mut None),
            Kind::Failure => (&mut self.failures, &mut None),
        };
        *count = count.saturating_add(more);
        *last = times.last().copied().max(*last);
        if kind == Kind::Use {
            self.use_times.extend(times);
        }
    }

    /// The last use or view.
    pub fn last_wanted(&self) -> Option<Time> {
        self.last_used.max(self.last_viewed)
    }
}

/// The source of what is reported with `curator record`.
pub const REPORTED: &str = "record";

/// The source of what the access times of a skill's files showed.
pub const DISK: &str = "disk";
/// How the source begins of what another machine counted.
pub const SYNCED: &str = "machine:";

/// How the source ends of what an agent's hooks and transcripts showed.
pub const SESSIONS: &str = "/sessions";
