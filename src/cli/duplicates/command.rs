//! Comparing two skills, or all of them.

use serde_json::{Value, json};

use super::findings::{Findings, paths};
use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::cli::App;
use crate::duplicate::{self, Pair, Profile};
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Compare just these two skills, however unlike they are
    #[arg(num_args = 2, value_name = "NAME", action = clap::ArgAction::Set)]
    pair: Vec<String>,
    /// List every pair, and the skills that are only related
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        if let [a, b] = &self.pair[..] {
            return compare(app, &app.catalog(&libraries, Freshness::Check)?, [a, b]);
        }
        let catalogs = app.each(&libraries, |it| app.catalog(std::slice::from_ref(it), Freshness::Check))?;
        let findings = catalogs.iter().map(|it| Findings::of(it, &libraries)).collect::<Result<Vec<_>>>()?;

        app.output
            .emit(|| to_json(&findings), |text| findings.iter().for_each(|it| it.describe(text, self.all)));
        Ok(())
    }
}

fn compare(app: &App, catalog: &Catalog, [a, b]: [&str; 2]) -> Result<()> {
    let (a, b) = (catalog.resolve(a)?, catalog.resolve(b)?);
    let profile = |skill: CatalogHit| skill.document().map(|document| Profile::of(catalog, skill, &document));
    let pair = Pair { a, b, judgement: duplicate::judge(&profile(a)?, &profile(b)?) };
    let json = || {
        let mut fields = pair_json(&pair);
        fields["signals"] = json!(pair.judgement.signals);
        json!({"pairs": [fields], "groups": [], "copies": []})
    };
    app.output.emit(json, |text| {
        let judgement = &pair.judgement;
        text.line(format!("{} and {}: {}, score {}", a.path(), b.path(), judgement.level, judgement.score));
        judgement.reasons.iter().for_each(|reason| text.line(format!("  {reason}")));
    });
    Ok(())
}

fn pair_json(Pair { a, b, judgement }: &Pair) -> Value {
    json!({
        "library": a.library.name, "a": a.path(), "b": b.path(),
        "level": judgement.level, "score": judgement.score, "reasons": judgement.reasons,
    })
}

fn to_json(findings: &[Findings]) -> Value {
    let (mut pairs, mut groups, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for Findings { library, survey, copies: found, .. } in findings {
        pairs.extend(survey.pairs.iter().map(pair_json));
        for group in &survey.groups {
            groups.push(
                json!({"library": library.name, "level": group.level, "members": paths(&group.members)}),
            );
        }
        for (members, reason, differ) in found {
            let newer = differ.then(|| &members[0]);
            copies
                .push(json!({"library": library.name, "members": members, "newer": newer, "reason": reason}));
        }
    }
    Value::from_iter([("pairs", pairs), ("groups", groups), ("copies", copies)])
}
