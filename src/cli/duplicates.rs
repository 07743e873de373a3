//! `curator duplicates`

use serde_json::{Value, json};

use super::App;
use super::output::Text;
use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::duplicate::{self, Copies, Level, Pair, Profile, Survey};
use crate::error::Result;
use crate::observe::Library;
use crate::words::{count, some_of};

/// Of each kind, unless all are asked for.
const MOST_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Compare just these two skills, however unlike they are
    #[arg(num_args = 2, value_name = "NAME", action = clap::ArgAction::Set)]
    pair: Vec<String>,
    /// List every group and pair, not only the first of each kind
    #[arg(long)]
    all: bool,
}

struct Findings<'c> {
    library: &'c Library,
    survey: Survey<'c>,
    /// The paths of each skill's copies, the newest first, with the verdict and whether they differ.
    copies: Vec<(Vec<String>, String, bool)>,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        if let [a, b] = &self.pair[..] {
            return compare(app, &app.catalog(&libraries, Freshness::Check)?, [a, b]);
        }
        let catalogs = app.each(&libraries, |it| app.catalog(std::slice::from_ref(it), Freshness::Check))?;
        let findings = catalogs.iter().map(|it| Findings::of(it, &libraries)).collect::<Result<Vec<_>>>()?;
        let most = if self.all { usize::MAX } else { MOST_SHOWN };
        app.output.emit(|| to_json(&findings), |text| findings.iter().for_each(|it| it.describe(text, most)));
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
    for Findings { library, survey, copies: found } in findings {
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

fn paths<'c>(skills: &[CatalogHit<'c>]) -> Vec<&'c str> {
    skills.iter().map(CatalogHit::path).collect()
}

impl<'c> Findings<'c> {
    /// A set of copies that spans several of the libraries `asked` about is given to the first.
    fn of(catalog: &'c Catalog, asked: &[Library]) -> Result<Self> {
        let (context, library) = (catalog.context, &catalog.libraries[0]);
        let (companions, repeats_links) =
            (library.with_companions(context), library.open_host(context).listing().repeats_links);
        let wider = (companions.len() > 1)
            .then(|| Catalog::open(context, &companions, Freshness::Check))
            .transpose()?;
        let is_its = |copies: &Copies| {
            let first =
                asked.iter().find(|asked| copies.skills.iter().any(|it| it.library.name == asked.name));
            first.is_some_and(|first| first.name == library.name)
        };
        let copies = duplicate::copies(&wider.as_ref().unwrap_or(catalog).live()?, repeats_links)
            .into_iter()
            .filter(is_its);
        let copies =
            copies.map(|it| (it.paths(library), it.verdict(library), it.newer_by.is_some())).collect();
        Ok(Self { library, survey: duplicate::survey(catalog)?, copies })
    }

    fn describe(&self, text: &mut Text, most: usize) {
        let Survey { pairs, groups } = &self.survey;
        let large: Vec<_> = groups.iter().filter(|group| group.members.len() > 2).collect();
        let group_of: std::collections::HashMap<_, _> = large
            .iter()
            .zip(0..)
            .flat_map(|(it, number)| it.members.iter().map(move |it| (it.doc, number)))
            .collect();
        let is_grouped =
            |it: &Pair| group_of.get(&it.a.doc).is_some_and(|own| group_of.get(&it.b.doc) == Some(own));
        let loose =
            |level| pairs.iter().filter(move |pair| pair.judgement.level == level && !is_grouped(pair));
        let pair =
            |it: &Pair| vec![format!("{} + {}", it.a.path(), it.b.path()), it.judgement.reasons.join("; ")];
        let group = |it: &&duplicate::Group| {
            let kind = if it.level == Level::Duplicate { "with duplicates" } else { "related" };
            vec![
                format!("{}, {kind}", count(it.members.len(), "skill")),
                some_of(&paths(&it.members), most.max(8)),
            ]
        };
        let copies =
            self.copies.iter().map(|(paths, verdict, _)| vec![some_of(paths, most), verdict.clone()]);
        let sections: [(_, Vec<_>); 4] = [
            (["INSTALLED TWICE", "WHICH IS NEWER"], copies.collect()),
            (["GROUP", "MEMBERS"], large.iter().map(group).collect()),
            (["DUPLICATES", "WHY"], loose(Level::Duplicate).map(pair).collect()),
            (["RELATED", "WHY"], loose(Level::Related).map(pair).collect()),
        ];
        let duplicates = pairs.iter().filter(|pair| pair.judgement.level == Level::Duplicate).count();
        text.gap();
        text.line(format!(
            "{}: {}, {} related",
            self.library.name,
            count(duplicates, "duplicate pair"),
            pairs.len() - duplicates
        ));
        for (header, rows) in sections {
            text.gap();
            text.first_rows(&header, rows, most, "`--all` lists them");
        }
        if duplicates > 0 {
            let merge = self.library.command(&["merge", "SOURCE", "--into", "KEEPER", "--dry-run"]);
            text.gap();
            text.line(format!("To merge one into another: {merge}"));
        }
    }
}
