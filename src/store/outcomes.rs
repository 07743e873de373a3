//! Uses and outcomes that someone reports. They need no lock, so they never wait for a running pass.

use serde::Serialize;
use strum::{EnumString, VariantNames};

use super::folder::Store;
use super::usage::Usage;
use crate::error::{Error, Result};
use crate::model::{Event, Key, Kind, REPORTED};
use crate::time::Time;
use crate::words::{expected, shorten};

const LONGEST_ERROR: usize = 2000;

/// How a use of a skill went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Outcome {
    /// The skill did its job.
    Success,
    /// It did not.
    Failure,
}

impl Store {
    pub fn record_use(
        &self,
        key: &Key,
        now: Time,
        outcome: Option<Outcome>,
        error: Option<&str>,
    ) -> Result<()> {
        let outcome = outcome.map(|outcome| outcome_event(key, now, outcome, error)).transpose()?;
        self.record([Event::once(key, REPORTED, Kind::Use, now)].into_iter().chain(outcome).collect())
    }

    /// For a use that is counted already.
    pub fn record_outcome(&self, key: &Key, now: Time, outcome: Outcome, error: Option<&str>) -> Result<()> {
        self.record(vec![outcome_event(key, now, outcome, error)?])
    }

    pub fn record_miss(&self, key: &Key, now: Time) -> Result<()> {
        self.record(vec![Event::once(key, REPORTED, Kind::Miss, now)])
    }

    fn record(&self, events: Vec<Event>) -> Result<()> {
        self.create()?;
        Usage::create(&self.usage())?.record(&events)
    }
}

fn outcome_event(key: &Key, now: Time, outcome: Outcome, error: Option<&str>) -> Result<Event> {
    // Models fill an optional field with an empty string.
    let detail = error.filter(|error| !error.trim().is_empty()).map(|error| shorten(error, LONGEST_ERROR));
    match outcome {
        Outcome::Success if detail.is_some() => {
            Err(Error::new("a success has no error").with_hint("leave out the error, or report a failure"))
        }
        Outcome::Success => Ok(Event::once(key, REPORTED, Kind::Success, now)),
        Outcome::Failure => Ok(Event { detail, ..Event::once(key, REPORTED, Kind::Failure, now) }),
    }
}
