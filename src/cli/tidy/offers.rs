//! After a review: offering the timer and the hooks, which keep the machine tidy.

use std::collections::HashSet;

use crate::cli::app::App;
use crate::cli::{connect, schedule};
use crate::job::timer;
use crate::observe::{Machine, Snapshot};

pub fn make(app: &App, machine: &Machine) {
    // The demo's timer would take the place of the user's own.
    if app.context.dirs.demo_launcher.is_some() {
        return;
    }
    let mut results = Vec::new();
    if timer::installed(&app.context).is_none()
        && app.output.confirms("Install the timer, which archives idle skills every night?")
    {
        results.push(schedule::Args::installing().run(app));
    }
    let mut asked = HashSet::new();
    for reader in machine.snapshots.iter().flat_map(Snapshot::installed_readers) {
        let agent = reader.kind;
        let hooks = reader.open(&app.context.dirs).host.hook_settings();
        let question =
            format!("Add hooks to {}, to record use and stop duplicate skills?", agent.agent().title);
        let is_missing =
            hooks.is_some_and(|settings| settings.installed().is_ok_and(|programs| programs.is_empty()));
        if is_missing && asked.insert(agent.to_string()) && app.output.confirms(&question) {
            results.push(connect::Args::writing(agent).run(app));
        }
    }
    results.iter().filter_map(|result| result.as_ref().err()).for_each(|error| app.output.fail(error));
}
