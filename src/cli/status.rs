//! `curator status`

use serde::Serialize;
use serde_json::Value;

use super::briefing::{self, Briefing};
use super::output::Text;
use super::{App, run};
use crate::answers::{self, LibraryAnswer, as_json};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::host::HostKind;
use crate::lifecycle::{self, Hold, Verdict};
use crate::model::State;
use crate::observe::{self, Machine, Reader, Snapshot};
use crate::store::Store;
use crate::sync::SyncStatus;
use crate::time::{self, Time};
use crate::words::{count, some_of};

const STATES: [State; 4] = [State::Active, State::Stale, State::Archived, State::Removed];

struct Status<'a> {
    snapshot: &'a Snapshot,
    context: &'a Context,
    verdicts: Vec<Verdict>,
    next_run: Option<Time>,
    warnings: Vec<Error>,
    sync: Option<SyncStatus>,
}

#[derive(Serialize)]
struct Answer<'a> {
    libraries: Vec<LibraryStatus<'a>>,
    #[serde(flatten)]
    briefing: briefing::Json<'a>,
}

#[derive(Serialize)]
struct LibraryStatus<'a> {
    #[serde(flatten)]
    library: LibraryAnswer<'a>,
    history: String,
    reports: String,
    configured: bool,
    paused: bool,
    last_run: Option<Time>,
    next_run: Option<Time>,
    due: usize,
    readers: Vec<ReadBy<'a>>,
    /// The number of skills in each state.
    counts: Value,
    sync: Option<&'a SyncStatus>,
    shared: Vec<Shared<'a>>,
    warnings: Vec<&'a Error>,
}

#[derive(Serialize)]
pub struct ReadBy<'a> {
    host: HostKind,
    name: &'a str,
    title: String,
    through: String,
    whole: bool,
}

/// A skill, and a link to it from another library.
#[derive(Serialize)]
struct Shared<'a> {
    path: &'a str,
    link: &'a str,
}

pub fn run(app: &App) -> Result<()> {
    print(app, &app.read(&app.libraries_everywhere()?)?);
    Ok(())
}

/// `curator` with no command. What is broken is its answer, and not its failure.
pub fn run_short(app: &App) -> Result<()> {
    let libraries = match app.libraries_everywhere() {
        Err(_) if !app.selection.names_one() => Vec::new(),
        other => other?,
    };
    let machine = Machine::read(&app.context, &libraries)
        .unwrap_or_else(|error| Machine { failures: vec![error], ..Machine::default() });
    if app.output.is_json() {
        print(app, &machine);
    } else {
        let briefing = Briefing::of(app, &machine);
        app.output.emit(Value::default, |text| briefing.describe_machine(text));
    }
    Ok(())
}

fn print(app: &App, machine: &Machine) {
    let briefing = Briefing::of(app, machine);
    let statuses: Vec<_> = machine.snapshots.iter().map(|snapshot| Status::of(app, snapshot)).collect();
    let json = || {
        let libraries = statuses.iter().map(Status::to_json).collect();
        as_json(Answer { libraries, briefing: briefing.to_json() })
    };
    app.output.emit(json, |text| {
        statuses.iter().for_each(|status| status.describe(text));
        briefing.describe_news(text, true);
    });
}

impl<'a> Status<'a> {
    fn of(app: &'a App, snapshot: &'a Snapshot) -> Self {
        let context = &app.context;
        let mut warnings = snapshot.library.open_host(context).warnings();
        warnings.extend(observe::warnings(context, snapshot));
        if snapshot.head.is_none() {
            for (_, orphan) in Store::orphans(context) {
                let attach = snapshot.library.command(&["attach", &orphan.to_string_lossy()]);
                let warning =
                    Error::new(format!("there is a history for {}, which is gone", orphan.display()));
                warnings.push(warning.with_hint(format!("if this is that library, run `{attach}`")));
            }
        }
        Self {
            sync: SyncStatus::of(context, snapshot).map_err(|error| warnings.push(error)).ok().flatten(),
            snapshot,
            context,
            verdicts: lifecycle::verdicts(snapshot, &context.policy.lifecycle, false),
            next_run: briefing::next_run(app, snapshot),
            warnings,
        }
    }

    fn in_state(&self, state: State) -> usize {
        self.snapshot.skills.iter().filter(|skill| skill.state() == state).count()
    }

    fn links(&self) -> impl Iterator<Item = Shared<'_>> {
        self.snapshot.live().flat_map(|skill| {
            self.snapshot.links_to(skill).into_iter().map(|link| Shared { path: skill.path(), link })
        })
    }

    fn due(&self) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.change.is_some()).count()
    }

    fn to_json(&self) -> LibraryStatus<'_> {
        let Snapshot { library, state, store, .. } = self.snapshot;
        LibraryStatus {
            library: answers::library(library),
            history: store.history().display().to_string(),
            reports: store.reports().display().to_string(),
            configured: library.configured,
            paused: state.paused,
            last_run: state.last_run,
            next_run: self.next_run,
            due: self.due(),
            readers: self.snapshot.installed_readers().map(read_by).collect(),
            counts: STATES.iter().map(|state| (state.to_string(), self.in_state(*state))).collect(),
            sync: self.sync.as_ref(),
            shared: self.links().collect(),
            warnings: self.warnings.iter().chain(self.snapshot.faults.serious()).collect(),
        }
    }

    fn describe(&self, text: &mut Text) {
        let Snapshot { library, state, store, .. } = self.snapshot;
        let states =
            STATES.iter().map(|state| (self.in_state(*state), state)).filter(|(number, _)| *number > 0);
        let mut skills: Vec<_> = states.map(|(number, state)| format!("{number} {state}")).collect();
        let protected = self.snapshot.live().filter(|skill| !skill.protections.is_empty()).count();
        if protected > 0 {
            skills.push(format!("{protected} of them protected"));
        }
        let cadence = self.context.policy.lifecycle.cadence();
        let schedule = match self.next_run {
            _ if state.paused => format!("paused; `{}` goes on", library.command(&["resume"])),
            Some(next) => format!("{cadence}; the next run is due on {}", time::day(next)),
            None if library.named => "no timer has called yet; `curator schedule` sets one up".to_owned(),
            None => "only previewed until `curator init` names this library".to_owned(),
        };
        let due =
            format!("{}; see `{}`", count(self.due(), "change"), library.command(&["run", "--dry-run"]));
        let limit = self
            .verdicts
            .iter()
            .filter_map(|verdict| verdict.hold)
            .find(|hold| hold.is_safety_limit() || *hold == Hold::Doubt);
        let links: Vec<_> = self.links().map(|shared| shared.link).collect();
        text.gap();
        text.line(format!(
            "{} ({}) at {}",
            library.name,
            library.host,
            self.context.dirs.with_tilde(&library.root)
        ));
        text.fields([
            ("Skills", if skills.is_empty() { "none".to_owned() } else { skills.join(", ") }),
            ("Read by", readers_in_words(self.snapshot.installed_readers())),
            ("Due now", if self.due() > 0 { due } else { "nothing".to_owned() }),
            ("Held", limit.map(|limit| limit.to_string()).unwrap_or_default()),
            ("Next", run::next_due(&self.verdicts).unwrap_or_default()),
            ("Last run", state.last_run.map_or("never".to_owned(), |last| time::day(last).to_string())),
            ("Schedule", schedule),
            ("Shared", some_of(&links, 8)),
            ("Sync", self.sync.as_ref().map(sync_in_words).unwrap_or_default()),
            (
                "History",
                self.snapshot.head.map_or("none yet".to_owned(), |_| store.history().display().to_string()),
            ),
        ]);
        for warning in &self.warnings {
            text.paragraph(format!("Warning: {warning}"));
            if let Some(hint) = warning.hint() {
                text.line(format!("  hint: {hint}"));
            }
        }
    }
}

pub fn read_by(reader: &Reader) -> ReadBy<'_> {
    ReadBy {
        host: reader.kind,
        name: &reader.name,
        title: reader.title(),
        through: reader.through.display().to_string(),
        whole: reader.reads_all(),
    }
}

pub fn readers_in_words<'r>(readers: impl Iterator<Item = &'r Reader>) -> String {
    let in_words = |reader: &Reader| {
        if reader.reads_all() { reader.title() } else { format!("{} (through links)", reader.title()) }
    };
    readers.map(in_words).collect::<Vec<_>>().join(", ")
}

fn sync_in_words(standing: &SyncStatus) -> String {
    let last = standing.synced_at.map(|time| format!(", last on {}", time::day(time))).unwrap_or_default();
    let mut parts = vec![format!("{} with {}{last}", count(standing.shared, "skill"), standing.remote)];
    for (how, names) in
        [("ahead", &standing.ahead), ("behind", &standing.behind), ("in conflict", &standing.conflicts)]
    {
        if !names.is_empty() {
            parts.push(format!("{how}: {}", some_of(names, 5)));
        }
    }
    parts.join("; ")
}
