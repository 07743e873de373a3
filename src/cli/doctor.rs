//! `curator doctor`

use chrono::TimeDelta;
use serde::Serialize;
use serde_json::{Value, json};

use super::App;
use crate::error::{Error, Result};
use crate::hook::trace;
use crate::job::timer;
use crate::model::{Kind, SYNCED};
use crate::observe::{Library, Snapshot};
use crate::time::day;
use crate::words::{count, shell_word};

/// A nightly timer that has been silent for longer has stopped.
const SILENCE: TimeDelta = TimeDelta::days(3);

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if anything needs a fix
    #[arg(long)]
    strict: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Topic {
    Usage,
    Timer,
    Hooks,
    Rival,
    History,
}

#[derive(Serialize)]
struct Check {
    check: Topic,
    ok: bool,
    message: String,
    hint: Option<String>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let (libraries, timer) = (app.libraries()?, timer::installed(&app.context));
        let examined: Vec<_> =
            libraries.iter().map(|library| (library, examine(app, library, timer))).collect();
        if self.strict && examined.iter().flat_map(|(_, checks)| checks).any(|check| !check.ok) {
            app.output.answer_no();
        }
        let library =
            |(it, checks): &(&Library, Vec<Check>)| crate::answers::library(it, json!({"checks": checks}));
        app.output.emit(
            || json!({"libraries": examined.iter().map(library).collect::<Value>()}),
            |text| {
                for (library, checks) in &examined {
                    text.gap();
                    text.line(format!("{} ({}) at {}", library.name, library.host, library.root.display()));
                    for Check { check, ok, message, hint } in checks {
                        text.line(format!("  {:4}  {check:7}  {message}", if *ok { "ok" } else { "FIX" }));
                        hint.iter().for_each(|hint| text.line(format!("{:17}{hint}", "")));
                    }
                }
            },
        );
        Ok(())
    }
}

fn examine(app: &App, library: &Library, timer: Option<&str>) -> Vec<Check> {
    let findings = match Snapshot::read(&app.context, library) {
        Ok(snapshot) if snapshot.skills.is_empty() => {
            vec![(Topic::Usage, Ok("it has no skills yet".into()))]
        }
        Ok(snapshot) => vec![
            (Topic::Usage, usage(&snapshot)),
            (Topic::Timer, schedule(&snapshot, timer)),
            (Topic::Hooks, hooks(&snapshot)),
            (Topic::Rival, snapshot.host().warnings().pop().map_or(Ok("no other curator is on".into()), Err)),
            (Topic::History, history(&snapshot)),
        ],
        Err(error) => vec![(Topic::History, Err(error))],
    };
    let check = |(check, finding): (Topic, Result<String>)| match finding {
        Ok(message) => Check { check, ok: true, message, hint: None },
        Err(error) => {
            Check { check, ok: false, message: error.to_string(), hint: error.hint().map(Into::into) }
        }
    };
    findings.into_iter().map(check).collect()
}

fn usage(snapshot: &Snapshot) -> Result<String> {
    snapshot.unreadable_logs().iter().chain(snapshot.damage()).next().cloned().map_or(Ok(()), Err)?;
    let tallies = snapshot.skills.iter().flat_map(|skill| snapshot.tallies().of(&skill.key));
    let uses: Vec<_> = tallies
        .filter(|(kind, source, tally)| {
            matches!(kind, Kind::Use | Kind::View) && tally.count > 0 && !source.starts_with(SYNCED)
        })
        .collect();
    let times = || uses.iter().flat_map(|(.., tally)| &tally.times).copied();
    let library = snapshot.library;
    let hint = match snapshot.host().hook_settings() {
        Some(_) => format!(
            "use a skill and look again; `curator connect {} --write` records each load",
            library.host
        ),
        None => format!(
            "serve skills with `curator mcp`, or report use with `{}`",
            library.command(&["record", "NAME"])
        ),
    };
    let Some((first, last)) = times().min().zip(times().max()) else {
        return Err(Error::new("no use has ever been seen").with_hint(hint));
    };
    if snapshot.context.now - last >= snapshot.context.policy.lifecycle.stale_after() {
        return Err(Error::new(format!("no use has been seen since {}", day(last))).with_hint(hint));
    }
    let sources: std::collections::BTreeSet<_> = uses.iter().map(|(_, source, _)| *source).collect();
    Ok(format!(
        "seen since {}, last on {}, through {}",
        day(first),
        day(last),
        Vec::from_iter(sources).join(", ")
    ))
}

fn schedule(snapshot: &Snapshot, timer: Option<&str>) -> Result<String> {
    let (library, state) = (snapshot.library, &snapshot.state);
    let fix = |what: String, command| {
        Err(Error::new(what).with_hint(format!("run `{}`", library.command(command))))
    };
    match (timer, state.last_scheduled) {
        _ if state.paused => fix("scheduled runs are paused".into(), &["resume"][..]),
        (_, Some(last)) if snapshot.context.now - last <= SILENCE => {
            Ok(format!("last called on {}", day(last)))
        }
        (None, _) => fix("no timer is installed".into(), &["schedule", "--install"]),
        (Some(_), _) if !library.configured => fix("the timer only previews this library".into(), &["init"]),
        (Some(timer), last) => {
            let since = last.map_or("yet".to_owned(), |last| format!("since {}", day(last)));
            Err(Error::new(format!("{timer} is installed, but has not called {since}")).with_hint(
                "it calls at 03:00; while you are logged out, systemd needs `loginctl enable-linger`",
            ))
        }
    }
}

fn hooks(snapshot: &Snapshot) -> Result<String> {
    let (context, host) = (snapshot.context, snapshot.library.host);
    let Some(settings) = snapshot.host().hook_settings() else {
        return Ok("this host has none; `curator mcp` serves it".into());
    };
    settings.require_enabled()?;
    let (programs, connect) = (settings.installed()?, format!("run `curator connect {host} --write`"));
    if let Some(gone) = programs.iter().find(|program| program.is_absolute() && !program.exists()) {
        return Err(Error::new(format!("they call {}, which is gone", gone.display())).with_hint(connect));
    }
    match (trace::last_call(context, host), trace::last_failure(context, host)) {
        _ if programs.is_empty() => Err(Error::new("not installed").with_hint(connect)),
        (None, _) => Err(Error::new("installed, but they have never fired")
            .with_hint(settings.approval.unwrap_or("start a new session of the agent, and look again"))),
        (_, Some((time, why))) if context.now - time <= SILENCE => {
            let log = trace::file(context, host);
            Err(Error::new(format!("a call failed on {}: {why}", day(time)))
                .with_hint(format!("see {}", log.display())))
        }
        (Some(last), _) => Ok(format!("installed, and last fired on {}", day(last))),
    }
}

fn history(snapshot: &Snapshot) -> Result<String> {
    let Some(history) = snapshot.history() else {
        let begin = snapshot.library.command(&["run", "--if-due"]);
        return Err(Error::new("there is none yet")
            .with_hint(format!("the timer begins it, or `{begin}`, which only previews")));
    };
    let dir = shell_word(&snapshot.store.history().to_string_lossy());
    let commits = history
        .verify()
        .map_err(|it| it.with_hint(format!("run `git --git-dir {dir} fsck`, and restore a backup")))?;
    Ok(format!("sound, with {}", count(commits, "commit")))
}
