//! The user's own timers: the crontab, systemd units and launchd jobs.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::collector::Collector;
use super::reference::References;
use crate::config::Dirs;
use crate::error::{Error, Result};
use crate::process::{self, is_on_path};

pub fn in_timers(dirs: &Dirs) -> References {
    let mut collector = Collector::new(dirs);
    collector.bases.extend(["bin", ".local/bin"].map(|folder| dirs.home.join(folder)));
    let table = collector.or_unreadable(Path::new("the crontab"), crontab());
    let jobs = table.lines().filter(|line| !line.trim_start().starts_with('#')).map(without_schedule);
    collector.script(&jobs.map(|job| format!("cd ~; {job}\n")).collect::<String>(), "the crontab");
    for folder in [
        dirs.config.join("systemd/user"),
        dirs.data.join("systemd/user"),
        dirs.home.join("Library/LaunchAgents"),
    ] {
        collector.path(&folder);
    }
    collector.finish()
}

/// Empty if cron is not installed, or says that the user has no table.
fn crontab() -> Result<String> {
    const NO_TABLE: [&str; 3] = ["no crontab for", "No such file", "not allowed to use"];
    let limit = Some(Duration::from_secs(10));
    let cause = match process::run(Command::new("crontab").arg("-l").env("LC_ALL", "C"), b"", limit) {
        Ok(answer) if answer.status.success() => {
            return Ok(String::from_utf8_lossy(&answer.stdout).into_owned());
        }
        Ok(answer) => format!("{} ({})", String::from_utf8_lossy(&answer.stderr).trim(), answer.status),
        // If a folder of the PATH is closed, a missing program is reported as "permission denied".
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied && !is_on_path("crontab") => {
            return Ok(String::new());
        }
        Err(cause) => cause.to_string(),
    };
    if NO_TABLE.iter().any(|words| cause.contains(words)) {
        return Ok(String::new());
    }
    Err(Error::new(format!("`crontab -l` failed: {cause}")).with_hint(
        "no skill is archived until it works; under systemd, run `curator schedule --install` again",
    ))
}

fn without_schedule(line: &str) -> String {
    let fields = match line.trim_start().chars().next() {
        Some('@') => 1,
        Some('*' | '0'..='9') => 5,
        _ => 0,
    };
    line.split_whitespace().skip(fields).collect::<Vec<_>>().join(" ")
}
