//! The user's own timers: the crontab, systemd units and launchd jobs.

use std::process::Command;
use std::time::Duration;

use super::collector::Collector;
use super::reference::References;
use crate::config::Dirs;
use crate::process;

pub fn in_timers(dirs: &Dirs) -> References {
    let mut collector = Collector::new(dirs);
    collector.bases.extend(["bin", ".local/bin"].map(|folder| dirs.home.join(folder)));
    // It fails if cron is not installed or the user has no table, and then there are no jobs.
    if let Ok(listing) = process::run(Command::new("crontab").arg("-l"), b"", Some(Duration::from_secs(10))) {
        let table = String::from_utf8_lossy(&listing.stdout);
        let commands = table.lines().filter(|line| !line.trim_start().starts_with('#')).map(without_schedule);
        collector.script(&commands.map(|it| format!("cd ~; {it}\n")).collect::<String>(), "the crontab");
    }
    for folder in [
        dirs.config.join("systemd/user"),
        dirs.data.join("systemd/user"),
        dirs.home.join("Library/LaunchAgents"),
    ] {
        collector.path(&folder);
    }
    collector.finish()
}

fn without_schedule(line: &str) -> String {
    let fields = match line.trim_start().chars().next() {
        Some('@') => 1,
        Some('*' | '0'..='9') => 5,
        _ => 0,
    };
    line.split_whitespace().skip(fields).collect::<Vec<_>>().join(" ")
}
