//! The `[lifecycle]` table.

use std::fmt;

use chrono::TimeDelta;
use serde::Deserialize;
use strum::{EnumString, VariantNames};
use toml::Spanned;

use super::crontab::Crontab;
use super::fault::Fault;
use super::values::{self, Pattern, Period};
use crate::error::Result;
use crate::words::expected;

/// Whose skills a run may move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Scope {
    AgentCreated,
    Unowned,
    WithBundled,
}

/// Where the clock starts for a skill that the first run finds with no record of use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum AgeBy {
    FirstRun,
    Modification,
}

/// Keys that are checked against each other keep their place in the file.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lifecycle {
    stale_after: Option<Spanned<Period>>,
    archive_after: Option<Spanned<Period>>,
    pub new_skill_idle: Period,
    interval: Option<Period>,
    schedule: Option<Spanned<Crontab>>,
    pub pins: Vec<Pattern>,
    #[serde(deserialize_with = "values::word")]
    pub scope: Scope,
    #[serde(deserialize_with = "values::word")]
    pub age_unrecorded_by: AgeBy,
    #[serde(deserialize_with = "values::one_or_more")]
    ignore_unseen_use: Vec<String>,
}

impl Default for Lifecycle {
    fn default() -> Self {
        Self {
            stale_after: None,
            archive_after: None,
            new_skill_idle: Period::days(14),
            interval: None,
            schedule: None,
            pins: Vec::new(),
            scope: Scope::Unowned,
            age_unrecorded_by: AgeBy::FirstRun,
            ignore_unseen_use: Vec::new(),
        }
    }
}

/// Other lengths of time to try. `None` keeps the policy's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Periods {
    pub interval: Option<Period>,
    pub stale_after: Option<Period>,
    pub archive_after: Option<Period>,
    pub new_skill_idle: Option<Period>,
}

/// How often scheduled runs act.
pub enum Cadence<'a> {
    Every(Period),
    At(&'a Crontab),
}

impl Lifecycle {
    pub fn stale_after(&self) -> TimeDelta {
        self.stale_after.as_ref().map_or(TimeDelta::days(30), |period| period.get_ref().0)
    }

    pub fn archive_after(&self) -> TimeDelta {
        self.archive_after.as_ref().map_or(TimeDelta::days(90), |period| period.get_ref().0)
    }

    pub fn ignores_unseen_use_by(&self, host: &str) -> bool {
        self.ignore_unseen_use.iter().any(|name| name.trim().eq_ignore_ascii_case(host))
    }

    pub fn cadence(&self) -> Cadence<'_> {
        match &self.schedule {
            Some(schedule) => Cadence::At(schedule.get_ref()),
            None => Cadence::Every(self.interval.unwrap_or(Period::days(7))),
        }
    }

    pub fn with(&self, periods: Periods) -> Self {
        let unplaced = |period: Option<Period>| period.map(|period| Spanned::new(0..0, period));
        Self {
            interval: periods.interval.or(self.interval),
            schedule: if periods.interval.is_some() { None } else { self.schedule.clone() },
            stale_after: unplaced(periods.stale_after).or(self.stale_after.clone()),
            archive_after: unplaced(periods.archive_after).or(self.archive_after.clone()),
            new_skill_idle: periods.new_skill_idle.unwrap_or(self.new_skill_idle),
            ..self.clone()
        }
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        let stale = Period(self.stale_after());
        let archive = Period(self.archive_after());
        if archive < stale {
            return Err(Fault {
                span: self.archive_after.as_ref().or(self.stale_after.as_ref()).map(Spanned::span),
                message: format!("archive_after ({archive}) is shorter than stale_after ({stale})"),
                hint: "a skill goes stale before it is archived: lower stale_after or raise archive_after"
                    .into(),
            });
        }
        match (&self.schedule, self.interval) {
            (Some(schedule), Some(_)) => Err(Fault {
                span: Some(schedule.span()),
                message: "both schedule and interval are set".into(),
                hint: "remove one of them".into(),
            }),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Cadence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Every(period) => write!(f, "every {period}"),
            Self::At(crontab) => write!(f, "at \"{crontab}\""),
        }
    }
}
