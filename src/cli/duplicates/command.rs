//! Comparing two skills, or all of them.

use serde::Serialize;
use serde_json::Value;

use super::findings::{Findings, ListedFamily, path_from};
use crate::answers::{self, as_json};
use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::cli::App;
use crate::duplicate::{self, Level, Likeness, Pair, Profile};
use crate::error::Result;
use crate::model::Group;
use crate::observe::{Library, Snapshot};
use crate::tidy::{self, Facts};

#[derive(clap::Args)]
pub struct Args {
    /// Compare just these two skills, however unlike they are
    #[arg(num_args = 2, value_name = "NAME", action = clap::ArgAction::Set)]
    pair: Vec<String>,
    /// List every pair, and the skills that are only related
    #[arg(long)]
    all: bool,
}

#[derive(Default, Serialize)]
struct Answer<'a> {
    pairs: Vec<ListedPair<'a>>,
    groups: Vec<ListedGroup<'a>>,
    copies: Vec<ListedCopies<'a>>,
    families: Vec<&'a ListedFamily<'a>>,
    /// A comparison of two skills has no such list.
    #[serde(skip_serializing_if = "Option::is_none")]
    proposals: Option<Vec<Value>>,
}

#[derive(Serialize)]
struct ListedPair<'a> {
    library: &'a str,
    a: String,
    b: String,
    level: Level,
    score: f64,
    reasons: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    signals: Option<Value>,
}

#[derive(Serialize)]
struct ListedGroup<'a> {
    library: &'a str,
    level: Level,
    members: &'a [String],
}

#[derive(Serialize)]
struct ListedCopies<'a> {
    library: &'a str,
    members: &'a [String],
    newer: Option<&'a String>,
    reason: String,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        if let [a, b] = &self.pair[..] {
            return compare(app, &app.catalog(&libraries, Freshness::Check)?, [a, b]);
        }
        // With no library named, it covers what `tidy` does.
        let asked = if app.selection.names_one() { libraries } else { app.libraries_everywhere()? };
        let machine = app.read(&app.with_others(&asked))?;
        let libraries = machine.libraries();
        let catalog = Catalog::around(&app.context, &machine.snapshots, &libraries)?;
        let survey = duplicate::survey(&catalog, |pair| duplicate::is_apart(&machine, pair))?;
        let facts = Facts::read(&app.context, &machine, duplicate::among(&machine, &survey.pairs))?;
        let mut proposals = tidy::decide(&machine, &facts, &app.context.policy.lifecycle);
        proposals.retain(|proposal| {
            matches!(
                proposal.group(),
                Group::InstalledTwice | Group::Drifted | Group::Duplicate | Group::Family
            )
        });
        let copies = duplicate::copies(&machine, &facts.texts);
        let is_asked =
            |snapshot: &&Snapshot| asked.iter().any(|library| library.root == snapshot.library.root);
        let of_library =
            |snapshot| Findings::of(&machine, snapshot, &survey, &copies, &facts.families, &proposals);
        let findings: Vec<_> = machine.snapshots.iter().filter(is_asked).map(of_library).collect();
        app.output.emit(
            || to_json(&findings),
            |text| findings.iter().for_each(|found| found.describe(text, self.all)),
        );
        Ok(())
    }
}

fn compare(app: &App, catalog: &Catalog, [a, b]: [&str; 2]) -> Result<()> {
    let a = catalog.resolve(a)?;
    let b = catalog.resolve(b)?;
    let profile = |skill: CatalogHit| skill.document().map(|document| Profile::of(catalog, skill, &document));
    let pair = Pair { a, b, judgement: duplicate::judge(&profile(a)?, &profile(b)?) };
    let json = || {
        let signals = Some(as_json(&pair.judgement.signals));
        as_json(Answer {
            pairs: vec![ListedPair { signals, ..listed_pair(&pair, a.library) }],
            ..Answer::default()
        })
    };
    app.output.emit(json, |text| {
        let judgement = &pair.judgement;
        text.line(format!("{} and {}: {}, score {}", a.path(), b.path(), judgement.level, judgement.score));
        judgement.reasons.iter().for_each(|reason| text.line(format!("  {reason}")));
    });
    Ok(())
}

fn listed_pair<'a>(Pair { a, b, judgement }: &'a Pair, library: &'a Library) -> ListedPair<'a> {
    ListedPair {
        library: &library.name,
        a: path_from(library, a),
        b: path_from(library, b),
        level: judgement.level,
        score: judgement.score,
        reasons: &judgement.reasons,
        signals: None,
    }
}

fn to_json(findings: &[Findings]) -> Value {
    let mut answer = Answer::default();
    let mut proposals = Vec::new();
    for found in findings {
        let library = found.library.name.as_str();
        answer.pairs.extend(found.pairs.iter().map(|pair| listed_pair(pair, found.library)));
        for (level, members) in &found.groups {
            answer.groups.push(ListedGroup { library, level: *level, members });
        }
        for (members, set) in &found.copies {
            let newer = matches!(set.likeness, Likeness::Drifted(_)).then(|| &members[0]);
            answer.copies.push(ListedCopies { library, members, newer, reason: set.verdict(&members[0]) });
        }
        answer.families.extend(&found.families);
        proposals.extend(found.proposals.iter().map(|proposal| answers::proposal(found.library, proposal)));
    }
    as_json(Answer { proposals: Some(proposals), ..answer })
}
