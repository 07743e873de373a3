//! What was decided about a skill, why, and how to say it.

use std::fmt;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::clock::{Clock, Reset, Rule};
use crate::model::{Key, Protection, State};
use crate::time::{self, Time};
use crate::words::{count, expected};

/// What a run does to a skill.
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
#[non_exhaustive]
pub enum Change {
    /// Marks it stale, and leaves it in place.
    MarkStale,
    /// Moves it to `.archive/`.
    Archive,
    /// Marks a stale skill active again.
    Reactivate,
}

#[derive(Debug, Clone)]
pub struct Verdict {
    pub key: Key,
    pub name: String,
    /// Its path and state before the change.
    pub path: String,
    pub state: State,
    pub change: Option<Change>,
    pub reason: Reason,
    /// Why it stays although it has been idle long enough to be archived.
    pub hold: Option<Hold>,
    /// More about that, with what the owner can do.
    pub advice: Option<String>,
    /// What falls due after this change, if the skill stays idle.
    pub next: Option<(Change, Time)>,
    /// When it goes stale and when it may be archived, unless it is protected.
    pub deadlines: Option<[Time; 2]>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    Timed {
        clock: Clock,
        idle: TimeDelta,
        /// The part of that time in which an agent was seen at work.
        counted: TimeDelta,
        rule: Rule,
        cut_by: Option<&'static str>,
    },
    Protected(Vec<Protection>),
    /// It lies inside this skill, and shares its verdict.
    InBundle(String, Box<Reason>),
    Retired {
        since: Option<Time>,
        because: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hold {
    /// Its reason says what keeps it.
    Exempt,
    TooManyAtOnce {
        limit: usize,
    },
    NoUseSeen {
        within: TimeDelta,
    },
    /// It may be in use without the curator seeing.
    Doubt,
    /// A scheduled run has to announce it first.
    Unannounced,
    JustWanted,
    Failed,
}

impl Change {
    pub(crate) fn new_state(self) -> State {
        match self {
            Self::MarkStale => State::Stale,
            Self::Archive => State::Archived,
            Self::Reactivate => State::Active,
        }
    }
}

impl Hold {
    pub fn is_safety_limit(self) -> bool {
        matches!(self, Self::TooManyAtOnce { .. } | Self::NoUseSeen { .. })
    }
}

impl Verdict {
    /// The reason, and what held the skill back if something did.
    pub fn explanation(&self) -> String {
        let text = match self.hold {
            None | Some(Hold::Exempt) => self.reason.to_string(),
            Some(hold) => format!("{}, but {hold}", self.reason),
        };
        [text].into_iter().chain(self.advice.clone()).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timed { clock, idle, counted, rule, cut_by } => {
                let ago = match idle.num_days() {
                    ..=0 => "today".to_owned(),
                    days => format!("{} ago", count(days, "day")),
                };
                write!(f, "{} {ago}", clock.event)?;
                if counted.num_days() < idle.num_days() {
                    write!(f, " ({} of seen work)", count(counted.num_days(), "day"))?;
                }
                match rule {
                    Rule::Ordinary => Ok(()),
                    Rule::Unproven => write!(f, ", new and never used"),
                    Rule::Recurring(period) => {
                        write!(f, ", and is used about every {}", count(period.num_days(), "day"))
                    }
                }?;
                cut_by.map_or(Ok(()), |agent| {
                    write!(f, "; {agent} could not see it, as its description is cut from the listing")
                })
            }
            Self::Protected(protections) => {
                f.write_str(&protections.iter().map(Protection::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::InBundle(bundle, reason) => write!(f, "moves with the bundle {bundle}: {reason}"),
            Self::Retired { since: Some(since), because } => write!(f, "on {}: {because}", time::day(*since)),
            Self::Retired { since: None, because } => f.write_str(because),
        }
    }
}

impl fmt::Display for Reset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FirstSeen => "no use on record, first seen",
            Self::Recorded => "no use on record, installed",
            Self::Modified => "no use on record, last modified",
            Self::Created => "created",
            Self::Edited => "last edited",
            Self::Viewed => "last viewed",
            Self::Used => "last used",
            Self::Restored => "restored",
            Self::CopyActive => "its copy was last active",
        })
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exempt => write!(f, "it is exempt"),
            Self::TooManyAtOnce { limit } => write!(f, "at most {limit} skills move in one run"),
            Self::NoUseSeen { within } => {
                write!(
                    f,
                    "no skill was used in the last {}, so tracking may be off",
                    count(within.num_days(), "day")
                )
            }
            Self::Doubt => write!(f, "it may be in use"),
            Self::Unannounced => write!(f, "a scheduled run announces it first"),
            Self::JustWanted => write!(f, "it was used, pinned or edited during the run"),
            Self::Failed => write!(f, "it could not be moved"),
        }
    }
}
