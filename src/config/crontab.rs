//! Cron expressions that mean what they mean in crontab(5).

use std::fmt;

use chrono::NaiveDateTime;
use cron::{Schedule, TimeUnitSpec};
use serde::Deserialize;

use crate::error::Result;

const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Crontab {
    text: String,
    /// It fires when any of these does.
    schedules: Vec<Schedule>,
}

impl Crontab {
    /// Works on wall-clock time, so a clock change neither skips nor repeats a firing.
    pub fn next_after(&self, wall_clock: NaiveDateTime) -> Option<NaiveDateTime> {
        let firings =
            self.schedules.iter().filter_map(|schedule| schedule.after(&wall_clock.and_utc()).next());
        firings.min().map(|firing| firing.naive_utc())
    }
}

impl TryFrom<String> for Crontab {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let example = "write five fields (minute, hour, day, month, weekday), like \"0 3 * * 0\"";
        let schedules = translate(&text.trim().to_lowercase())
            .ok_or_else(|| format!("\"{text}\" is not a cron expression; {example}"))?;
        let crontab = Self { text, schedules };
        match crontab.next_after(NaiveDateTime::default()) {
            Some(_) => Ok(crontab),
            None => Err(format!("\"{crontab}\" never fires; {example}")),
        }
    }
}

impl fmt::Display for Crontab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn translate(text: &str) -> Option<Vec<Schedule>> {
    let text = match text {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@yearly" | "@annually" => "0 0 1 1 *",
        other => other,
    };
    let [minute, hour, day, month, weekday] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        // With seconds in front it is the `cron` crate's own dialect.
        return Some(vec![text.parse().ok()?]);
    };
    let weekdays = weekday_names(weekday)?;
    let schedule =
        |day: &str, weekdays: &str| format!("0 {minute} {hour} {day} {month} {weekdays}").parse().ok();
    if day.starts_with('*') || weekday.starts_with('*') {
        Some(vec![schedule(day, &weekdays)?])
    } else {
        // With both day fields restricted, Unix takes either and the crate wants both.
        Some(vec![schedule(day, "*")?, schedule("*", &weekdays)?])
    }
}

/// Unix numbers weekdays from 0 to 7 and the crate from 1, so they are handed over by name.
fn weekday_names(field: &str) -> Option<String> {
    let mut numeric = field.replace("-sun", "-7").replace('*', "0-6");
    for (number, name) in WEEKDAYS.iter().enumerate() {
        numeric = numeric.replace(name, &number.to_string());
    }
    // The hour field counts from 0, so it can expand the lists, ranges and steps.
    let expanded: Schedule = format!("0 0 {numeric} * * *").parse().ok()?;
    let names = expanded.hours().iter().map(|day| (day <= 7).then(|| WEEKDAYS[day as usize % 7]));
    Some(names.collect::<Option<Vec<_>>>()?.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_fields_mean_what_they_mean_in_crontab() {
        let thursday = crate::time::parse("2026-01-01T12:00").unwrap().naive_utc();
        for (expression, next) in [
            ("0 3 * * 0", "2026-01-04 03:00"),
            ("0 3 * * 7", "2026-01-04 03:00"),
            ("0 3 * * 1", "2026-01-05 03:00"),
            ("0 3 * * 1-5", "2026-01-02 03:00"),
            ("0 3 * * SAT-SUN", "2026-01-03 03:00"),
            ("0 3 * * */3", "2026-01-03 03:00"),
            ("0 3 15 * 1", "2026-01-05 03:00"),
            ("0 3 2 * 1", "2026-01-02 03:00"),
            ("0 3 */2 * 2", "2026-01-13 03:00"),
            ("*/20 * * feb *", "2026-02-01 00:00"),
            ("@weekly", "2026-01-04 00:00"),
        ] {
            let firing = Crontab::try_from(expression.to_owned()).unwrap().next_after(thursday).unwrap();
            assert_eq!(firing.format("%F %R").to_string(), next, "{expression}");
        }
    }

    #[test]
    fn refuses_what_cannot_fire() {
        for expression in ["0 3 * *", "61 3 * * *", "0 3 * * 8", "0 3 30 2 *", "*/0 * * * *", "weekly"] {
            assert!(Crontab::try_from(expression.to_owned()).is_err(), "{expression}");
        }
    }
}
