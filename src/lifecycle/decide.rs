//! The decision: a function of skills, policy and the time, and of nothing else.

use std::collections::HashMap;

use super::clock::{self, Rule};
use super::verdict::{Change, Hold, Reason, Verdict};
use crate::config::{AgeBy, Lifecycle};
use crate::model::{Protection, State};
use crate::observe::Skill;
use crate::time::{self, Time};

/// This many skills may always move at once, and a smaller library is too small to judge tracking by.
const FEW: usize = 10;

pub fn decide(skills: &[Skill], policy: &Lifecycle, now: Time, force: bool) -> Vec<Verdict> {
    let mut verdicts: Vec<_> = skills.iter().map(|skill| judge(skill, policy, now)).collect();
    if !force {
        apply_safety_limits(&mut verdicts, skills, policy, now);
    }
    follow_bundles(&mut verdicts, skills);
    verdicts
}

fn judge(skill: &Skill, policy: &Lifecycle, now: Time) -> Verdict {
    let clock = clock::clock(skill, skill.record.since, policy);
    let (rule, archive_at) = clock::deadline(skill, clock, policy);
    let stale_at = skill.gaps.after(clock.time, policy.stale_after());
    let is_fresh = now < stale_at.min(archive_at);
    let mut verdict = Verdict {
        key: skill.key.clone(),
        name: skill.name().to_owned(),
        path: skill.path().to_owned(),
        state: skill.state(),
        change: None,
        reason: Reason::Timed {
            clock,
            idle: now - clock.time,
            counted: skill.gaps.counted(clock.time, now),
            rule,
            cut_by: if is_fresh { None } else { skill.cut_by },
        },
        hold: None,
        advice: None,
        next: None,
        deadlines: (skill.is_live() && skill.protections.is_empty())
            .then_some([stale_at.min(archive_at), archive_at]),
    };

    // An undo is no use, but a run must not do again what the owner has just taken back.
    let undone_at = skill.record.undone_at.filter(|undone| *undone >= clock.time);
    let waits_until = |due: Time, period| undone_at.map_or(due, |undone| due.max(undone + period));
    let stale_at = waits_until(stale_at, policy.stale_after());
    let archive_at = waits_until(archive_at, policy.archive_after());
    if !skill.is_live() {
        let because = skill.record.why_retired().unwrap_or_default();
        verdict.reason = Reason::Retired { since: skill.record.retired_at, because };
    } else if is_fresh && skill.state() == State::Stale && !skill.unreadable {
        verdict.change = Some(Change::Reactivate);
        verdict.next = skill.protections.is_empty().then(|| first_due(stale_at, archive_at));
    } else if !skill.protections.is_empty() {
        verdict.reason = Reason::Protected(skill.protections.clone());
        if now >= archive_at {
            verdict.hold = Some(Hold::Exempt);
            verdict.advice =
                skill.uninstall.as_ref().map(|command| format!("it is idle; to remove it: {command}"));
        }
    } else if now >= archive_at && skill.is_kept_by_owner() {
        verdict.hold = Some(Hold::Exempt);
        verdict.advice = Some("you rejected archiving it, so it stays until it is edited".to_owned());
    } else if now >= archive_at && skill.doubt.is_some() {
        verdict.hold = Some(Hold::Doubt);
        verdict.advice.clone_from(&skill.doubt);
    } else if now >= archive_at {
        verdict.change = Some(Change::Archive);
    } else if now < stale_at && skill.state() == State::Active {
        verdict.next = Some(first_due(stale_at, archive_at));
    } else {
        if skill.state() == State::Active {
            verdict.change = Some(Change::MarkStale);
        }
        verdict.next = Some((Change::Archive, archive_at));
        verdict.advice =
            undone_at.map(|undone| format!("it stays for now, after an undo on {}", time::day(undone)));
        let past_ordinary_limit = now >= skill.gaps.after(clock.time, policy.archive_after());
        if matches!(rule, Rule::Recurring(_)) && past_ordinary_limit {
            verdict.hold = Some(Hold::Exempt);
        }
    }
    verdict
}

/// Why a skill has been idle long enough to be archived, whatever protects it. Its clock starts at `since`.
pub fn overdue(skill: &Skill, since: Time, policy: &Lifecycle, now: Time) -> Option<Reason> {
    let clock = clock::clock(skill, since, policy);
    let (rule, archive_at) = clock::deadline(skill, clock, policy);
    let counted = skill.gaps.counted(clock.time, now);
    (now >= archive_at).then_some(Reason::Timed {
        clock,
        idle: now - clock.time,
        counted,
        rule,
        cut_by: skill.cut_by,
    })
}

fn first_due(stale_at: Time, archive_at: Time) -> (Change, Time) {
    if stale_at < archive_at { (Change::MarkStale, stale_at) } else { (Change::Archive, archive_at) }
}

/// A plain folder of some size with no recent use at all is more likely badly tracked than unused.
pub fn no_use_seen(skills: &[Skill], policy: &Lifecycle, now: Time) -> Option<Hold> {
    let within = policy.stale_after();
    let use_seen =
        skills.iter().any(|skill| skill.activity.last_wanted().is_some_and(|time| now - time < within));
    let is_judged = own_live(skills) >= FEW && policy.age_unrecorded_by != AgeBy::Modification;
    let is_plain_folder = skills.iter().all(|skill| skill.gaps.is_calendar_time());
    (is_plain_folder && is_judged && !use_seen).then_some(Hold::NoUseSeen { within })
}

/// How many skills may leave a library of this size at once.
pub fn most_at_once(live: usize) -> usize {
    FEW.max(live / 4)
}

pub(super) fn own_live(skills: &[Skill]) -> usize {
    skills.iter().filter(|skill| skill.is_live() && !skill.is_external()).count()
}

/// A skill inside a bundle is not held back: its turn comes with the bundle's.
fn follow_bundles(verdicts: &mut [Verdict], skills: &[Skill]) {
    let live = skills.iter().enumerate().filter(|(_, skill)| skill.is_live());
    let positions: HashMap<_, _> = live.clone().map(|(at, skill)| (skill.path(), at)).collect();
    for (at, skill) in live {
        if let [Protection::PartOf(bundle)] = &skill.protections[..]
            && let Some(&outer) = positions.get(bundle.as_str())
        {
            let reason = Reason::InBundle(bundle.clone(), verdicts[outer].reason.clone().into());
            let next = verdicts[outer].next.filter(|(change, _)| *change == Change::Archive);
            verdicts[at].reason = reason;
            verdicts[at].next = next;
            verdicts[at].hold = None;
        }
    }
}

fn apply_safety_limits(verdicts: &mut [Verdict], skills: &[Skill], policy: &Lifecycle, now: Time) {
    let limit = most_at_once(own_live(skills));
    let (allowed, hold) =
        no_use_seen(skills, policy, now).map_or((limit, Hold::TooManyAtOnce { limit }), |hold| (0, hold));
    let due = verdicts.iter_mut().zip(skills).filter(|(verdict, _)| verdict.change == Some(Change::Archive));
    let mut due: Vec<_> =
        due.map(|(verdict, skill)| (clock::idle_since(skill, policy), skill, verdict)).collect();
    due.sort_by_key(|(idle_since, ..)| *idle_since);
    for (idle_since, skill, verdict) in due.into_iter().skip(allowed) {
        verdict.hold = Some(hold);
        let is_stale = now >= skill.gaps.after(idle_since, policy.stale_after());
        verdict.change = (verdict.state == State::Active && is_stale).then_some(Change::MarkStale);
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;
    use crate::model::Origin;

    fn day(number: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::days(number)
    }

    #[test]
    fn each_skill_gets_the_change_that_its_clock_calls_for() {
        use Change::{Archive, MarkStale, Reactivate};
        use Origin::{Born, Found};
        use State::{Active, Stale};
        // Every skill dates from day 0.
        type Row = (Origin, State, &'static [i64], i64, Option<Change>);
        let table: [Row; 14] = [
            (Found, Active, &[], 29, None),
            (Found, Active, &[], 30, Some(MarkStale)),
            (Found, Stale, &[], 89, None),
            (Found, Stale, &[], 90, Some(Archive)),
            (Found, Stale, &[80], 90, Some(Reactivate)),
            (Born, Active, &[], 13, None),
            (Born, Active, &[], 14, Some(Archive)),
            (Born, Active, &[1], 20, None),
            (Found, Active, &[500], 100, None),
            (Found, Stale, &[0, 112, 224], 224 + 167, None),
            (Found, Stale, &[0, 112, 224], 224 + 168, Some(Archive)),
            (Found, Stale, &[0, 1, 2, 91, 92, 182, 183], 183 + 120, None),
            (Found, Stale, &[0, 112], 112 + 90, Some(Archive)),
            (Found, Stale, &[0, 35, 235], 235 + 90, Some(Archive)),
        ];
        for row @ (origin, state, uses, today, expected) in table {
            let mut skill = Skill::default();
            skill.record.origin = origin;
            skill.record.state = state;
            skill.activity.use_times = uses.iter().copied().map(day).collect();
            skill.activity.last_used = skill.activity.use_times.last().copied();
            assert_eq!(
                decide(&[skill], &Lifecycle::default(), day(today), false)[0].change,
                expected,
                "{row:?}"
            );
        }
    }
}
