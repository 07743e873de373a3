//! `curator schedule`

use serde::Serialize;

use super::{App, init};
use crate::answers::as_json;
use crate::error::{Error, Result};
use crate::job::timer::{self, Call};
use crate::news::News;

#[derive(clap::Args)]
pub struct Args {
    /// Use a crontab line
    #[arg(long, group = "scheduler")]
    cron: bool,
    /// Use a launchd agent, as is the default on macOS
    #[arg(long, group = "scheduler")]
    launchd: bool,
    /// Use systemd user units, as is the default elsewhere
    #[arg(long, group = "scheduler")]
    systemd: bool,
    /// Install and start it, instead of printing it
    #[arg(long)]
    install: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Scheduler {
    Cron,
    Launchd,
    Systemd,
}

#[derive(Serialize)]
struct Answer<'a> {
    service: &'a str,
    timer: &'a str,
    crontab: &'a str,
    launchd: String,
    installed: bool,
    files: &'a [String],
}

impl Args {
    fn scheduler(&self) -> Scheduler {
        if self.cron {
            Scheduler::Cron
        } else if self.launchd || cfg!(target_os = "macos") && !self.systemd {
            Scheduler::Launchd
        } else {
            Scheduler::Systemd
        }
    }

    /// Installs with whichever scheduler this machine has.
    pub fn installing() -> Self {
        let cron = !cfg!(target_os = "macos") && !timer::has_systemd();
        Self { cron, launchd: false, systemd: false, install: true }
    }

    pub fn run(self, app: &App) -> Result<()> {
        let context = &app.context;
        let libraries = app.libraries()?;
        // The timer curates what the policy names, so a library that was asked for has to be in it.
        let needs_init = context.policy.libraries.is_empty()
            || libraries.iter().any(|library| library.named && !library.configured);
        let call = Call::new(context, self.install || context.policy_file.exists())?;
        let mut files = Vec::new();
        if self.install {
            if app.previews(|| "install the timer that this command prints without `--install`".to_owned()) {
                return Ok(());
            }
            if needs_init {
                init::name_libraries(app, &libraries)?;
            }
            match self.scheduler() {
                Scheduler::Cron => call.install_in_crontab()?,
                Scheduler::Launchd => files.push(call.install_launch_agent(context)?),
                Scheduler::Systemd => {
                    files = call.write_units(context)?;
                    timer::start_systemd_timer()?;
                }
            }
            // So that a timer which never calls is noticed too.
            News::update(context, |news| news.last_call = Some(context.now))?;
        } else if needs_init {
            let warning = Error::new("the timer curates only the libraries that the policy names");
            app.output.warn(
                &warning.with_hint(format!("run `{}`, or add `--install`", libraries[0].command(&["init"]))),
            );
        }
        call.warnings(context).iter().for_each(|warning| app.output.warn(warning));

        let units = call.units();
        let crontab = call.crontab_line();
        let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        let json = || {
            let [(_, service), (_, timer)] = &units;
            as_json(Answer {
                service,
                timer,
                crontab: &crontab,
                launchd: call.launch_agent(),
                installed: self.install,
                files: &files,
            })
        };
        app.output.emit(json, |text| match (self.install, self.scheduler()) {
            (false, Scheduler::Cron) => text.line(&crontab),
            (false, Scheduler::Launchd) => text.block(&call.launch_agent()),
            (false, Scheduler::Systemd) => units.iter().for_each(|(name, unit)| {
                text.gap();
                text.line(format!("# {name}"));
                text.block(unit);
            }),
            (true, _) => {
                if needs_init {
                    init::describe(text, app, &libraries);
                }
                files.iter().for_each(|file| text.line(format!("Wrote {file}")));
                let cadence = context.policy.lifecycle.cadence();
                text.line(format!("The curator is called each night at 03:00, and acts {cadence}."));
                text.line("A run archives only what the run before it announced.");
                if self.scheduler() == Scheduler::Systemd {
                    if context.policy.notify.command.is_none() {
                        text.line("Notices go to your desktop, and `curator` shows them. On a server, set `command` under [notify].");
                    }
                    text.line("To keep it going while you are logged out: loginctl enable-linger");
                }
            }
        });
        Ok(())
    }
}
