//! The owner is told first: a scheduled run archives only what the one before it announced.

use chrono::TimeDelta;

use super::clock::idle_since;
use super::decide::{decide, most_at_once, no_use_seen, own_live};
use super::verdict::{Change, Hold, Reason, Verdict};
use crate::config::Lifecycle;
use crate::model::{Key, State};
use crate::observe::{Prefer, Skill, Snapshot};
use crate::store::{Notice, Notices};
use crate::time::Time;

/// A run may come this much before its time.
const LEEWAY: TimeDelta = TimeDelta::hours(12);

/// A skill whose notice stands.
#[derive(Debug, Clone)]
pub struct Upcoming {
    pub key: Key,
    pub name: String,
    pub path: String,
    pub announced_at: Time,
    pub on: Time,
    /// The command that keeps it.
    pub pin: String,
}

/// The run after this one.
#[derive(Debug, Clone, Copy)]
pub struct NextRun {
    pub due: Time,
    /// When the timer will have made its call.
    pub latest: Time,
}

/// The notices for the skills that the next run would archive. Those of `earlier` are not announced twice.
pub fn announce(
    snapshot: &Snapshot,
    policy: &Lifecycle,
    earlier: &Notices,
    next: NextRun,
    force: bool,
) -> Notices {
    let skills = &snapshot.skills;
    let mut notices = Vec::new();
    for (skill, verdict) in skills.iter().zip(decide(skills, policy, snapshot.now, true)) {
        if let Some(due) = archive_at(skill, &verdict)
            && due <= next.latest
        {
            let on = due.max(next.due);
            let notice = match standing(skill, policy, earlier) {
                Some(earlier) => Notice { on: on.max(earlier.on), ..*earlier },
                None => Notice {
                    announced_at: snapshot.now,
                    on,
                    idle_since: idle_since(skill, policy),
                    content: skill.content,
                },
            };
            notices.push((skill.key.clone(), notice));
        }
    }
    if !force {
        let is_held = no_use_seen(skills, policy, snapshot.now).is_some();
        notices.sort_by_key(|(_, notice)| notice.idle_since);
        notices.truncate(if is_held { 0 } else { most_at_once(own_live(skills)) });
    }
    Notices { skills: notices.into_iter().collect() }
}

/// Holds back each archiving whose notice was never given, was withdrawn, or names a later day.
pub fn require_notices(verdicts: &mut [Verdict], snapshot: &Snapshot, policy: &Lifecycle, notices: &Notices) {
    for (verdict, skill) in verdicts.iter_mut().zip(&snapshot.skills) {
        let is_announced =
            standing(skill, policy, notices).is_some_and(|notice| notice.on <= snapshot.now + LEEWAY);
        if verdict.change != Some(Change::Archive) || is_announced {
            continue;
        }
        let is_stale =
            matches!(verdict.reason, Reason::Timed { counted, .. } if counted >= policy.stale_after());
        verdict.hold = Some(Hold::Unannounced);
        verdict.change =
            if is_stale && verdict.state == State::Active { Some(Change::MarkStale) } else { None };
    }
}

/// What has been announced, and will go unless something happens. The earliest come first.
pub fn upcoming(snapshot: &Snapshot, policy: &Lifecycle, notices: &Notices) -> Vec<Upcoming> {
    let mut upcoming = Vec::new();
    if notices.skills.is_empty() || snapshot.state.paused {
        return upcoming;
    }
    for (skill, verdict) in snapshot.skills.iter().zip(decide(&snapshot.skills, policy, snapshot.now, true)) {
        if let Some(notice) = standing(skill, policy, notices)
            && let Some(due) = archive_at(skill, &verdict)
        {
            upcoming.push(Upcoming {
                key: skill.key.clone(),
                name: skill.name().to_owned(),
                path: skill.path().to_owned(),
                announced_at: notice.announced_at,
                on: notice.on.max(due).max(snapshot.now),
                pin: snapshot.library.command(&["pin", snapshot.handle(skill, Prefer::Live)]),
            });
        }
    }
    upcoming.sort_by_key(|skill| skill.on);
    upcoming
}

/// A skill's notice, unless it has been used, edited or protected since.
pub fn standing<'n>(skill: &Skill, policy: &Lifecycle, notices: &'n Notices) -> Option<&'n Notice> {
    let notice = notices.skills.get(&skill.key)?;
    let is_untouched = skill.content == notice.content && idle_since(skill, policy) <= notice.idle_since;
    let is_kept = !skill.protections.is_empty() || skill.is_kept_by_owner();
    if is_untouched && skill.is_live() && !is_kept { Some(notice) } else { None }
}

/// From when a run would archive it, if it stays idle.
fn archive_at(skill: &Skill, verdict: &Verdict) -> Option<Time> {
    let [_, deadline] = verdict.deadlines?;
    match verdict.next {
        _ if verdict.change == Some(Change::Archive) => Some(deadline),
        _ if skill.doubt.is_some() || skill.is_kept_by_owner() => None,
        Some((Change::Archive, time)) => Some(time),
        // It may go stale and fall due between two runs. The deadline does not allow for an undo.
        Some(_) if skill.record.undone_at.is_none() => Some(deadline),
        Some(_) | None => None,
    }
}
