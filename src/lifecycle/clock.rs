//! How long a skill has been idle, and how long it may be.

use chrono::TimeDelta;

use crate::config::{AgeBy, Lifecycle};
use crate::model::Origin;
use crate::observe::Skill;
use crate::time::Time;

/// The last thing that reset a skill's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clock {
    pub time: Time,
    pub event: Reset,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reset {
    FirstSeen,
    Recorded,
    Modified,
    Created,
    Edited,
    Viewed,
    Used,
    Restored,
    CopyActive,
}

/// Which rule says when a skill is archived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Ordinary,
    /// New, and never used or viewed.
    Unproven,
    /// Used about this often.
    Recurring(TimeDelta),
}

/// `since` is from when a use of it would be known.
pub fn clock(skill: &Skill, since: Time, policy: &Lifecycle) -> Clock {
    let record = &skill.record;
    let activity = &skill.activity;
    let start = match (record.origin, policy.age_unrecorded_by) {
        (Origin::Found, AgeBy::FirstRun) => Clock { time: since, event: Reset::FirstSeen },
        (Origin::Found, AgeBy::Modification) => Clock { time: record.modified_at, event: Reset::Modified },
        (Origin::Recorded, _) => Clock { time: since, event: Reset::Recorded },
        (Origin::Born, _) => Clock { time: since, event: Reset::Created },
    };
    let resets = [
        (record.edited_at.max(activity.last_patched), Reset::Edited),
        (record.copy_active_at, Reset::CopyActive),
        (activity.last_viewed, Reset::Viewed),
        (activity.last_used, Reset::Used),
        (record.restored_at, Reset::Restored),
    ];
    let resets = resets.into_iter().filter_map(|(time, event)| Some(Clock { time: time?, event }));
    resets.fold(start, |latest, reset| if reset.time >= latest.time { reset } else { latest })
}

/// Its last sign of life, as a run counts it.
pub fn idle_since(skill: &Skill, policy: &Lifecycle) -> Time {
    clock(skill, skill.record.since, policy).time
}

/// The rule for a skill, and the moment from which it may be archived.
pub fn deadline(skill: &Skill, clock: Clock, policy: &Lifecycle) -> (Rule, Time) {
    let never_wanted =
        skill.activity.last_wanted().or(skill.record.restored_at).or(skill.record.copy_active_at).is_none();
    if skill.record.origin == Origin::Born && never_wanted {
        return (Rule::Unproven, skill.gaps.after(clock.time, policy.new_skill_idle.0));
    }
    let ordinary = skill.gaps.after(clock.time, policy.archive_after());
    let overdue =
        |(period, last_used): (TimeDelta, Time)| (Rule::Recurring(period), last_used + period * 3 / 2);
    let recurring = usual_pause(&skill.activity.use_times, policy.stale_after())
        .zip(skill.activity.last_used)
        .map(overdue);
    recurring.filter(|(_, deadline)| *deadline > ordinary).unwrap_or((Rule::Ordinary, ordinary))
}

/// The longer of the last two pauses between bursts of use, if they are alike. One pause shows no pattern.
fn usual_pause(uses: &[Time], shortest_pause: TimeDelta) -> Option<TimeDelta> {
    let mut pauses =
        uses.windows(2).rev().map(|pair| pair[1] - pair[0]).filter(|pause| *pause >= shortest_pause);
    let last = pauses.next()?;
    let before = pauses.next()?;
    (last.max(before) <= last.min(before) * 2).then(|| last.max(before))
}
