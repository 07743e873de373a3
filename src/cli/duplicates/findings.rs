//! The copies, duplicates and related skills of one library, and how to show them briefly.

use std::collections::{BTreeMap, HashSet};

use crate::catalog::{Catalog, CatalogHit, Freshness};
use crate::cli::output::Text;
use crate::duplicate::{self, Copies, Level, Pair, Survey};
use crate::error::Result;
use crate::observe::Library;
use crate::words::{count, some_of};

/// Of each kind, unless all are asked for.
const MOST_SHOWN: usize = 10;
const MOST_NAMED: usize = 8;

pub struct Findings<'c> {
    pub library: &'c Library,
    pub survey: Survey<'c>,
    /// The paths of each skill's copies, the newest first, with the verdict and whether they differ.
    pub copies: Vec<(Vec<String>, String, bool)>,
    live: HashSet<&'c str>,
}

/// A row of a table, and the bundle or group that it can be counted under.
type Row = (Option<String>, [String; 2]);

pub fn paths<'c>(skills: &[CatalogHit<'c>]) -> Vec<&'c str> {
    skills.iter().map(CatalogHit::path).collect()
}

impl<'c> Findings<'c> {
    /// A set of copies that spans several of the libraries `asked` about is given to the first.
    pub fn of(catalog: &'c Catalog, asked: &[Library]) -> Result<Self> {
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
        let live = catalog.live()?.iter().map(CatalogHit::path).collect();
        Ok(Self { library, survey: duplicate::survey(catalog)?, copies, live })
    }

    pub fn describe(&self, text: &mut Text, all: bool) {
        let pairs = |level| self.survey.pairs.iter().filter(move |pair| pair.judgement.level == level);
        let (duplicates, related) = (pairs(Level::Duplicate).count(), pairs(Level::Related).count());
        text.keep_narrow();
        text.gap();
        text.line(format!(
            "{}: {}, {} installed twice, {}",
            self.library.name,
            count(duplicates, "duplicate pair"),
            count(self.copies.len(), "skill"),
            count(related, "related pair")
        ));
        let copy = |(paths, verdict, _): &(Vec<String>, String, bool)| {
            let names = some_of(paths, if all { usize::MAX } else { MOST_NAMED });
            (paths.iter().find_map(|path| self.bundle_of(path)), [names, verdict.clone()])
        };
        let sections: [(_, Vec<Row>); 3] = [
            (
                ["DUPLICATES", "WHY"],
                pairs(Level::Duplicate).filter(|it| !self.are_copies(it)).map(|it| self.row(it)).collect(),
            ),
            (["INSTALLED TWICE", "WHICH IS NEWER"], self.copies.iter().map(copy).collect()),
            (["RELATED", "WHY"], pairs(Level::Related).filter(|_| all).map(|it| self.row(it)).collect()),
        ];
        let mut is_partial = !all && related > 0;
        for (header, rows) in sections {
            let whole = rows.len();
            let rows = if all { rows.into_iter().map(|(_, row)| row.into()).collect() } else { folded(rows) };
            is_partial |= !all && rows.len().min(MOST_SHOWN) < whole;
            text.gap();
            text.first_rows(&header, rows, if all { usize::MAX } else { MOST_SHOWN }, "see below");
        }
        text.gap();
        if is_partial {
            text.line(format!("To list every pair: {}", self.library.command(&["duplicates", "--all"])));
        }
        if duplicates + self.copies.len() > 0 {
            text.line(format!("To review them, and keep one of each: {}", self.library.command(&["tidy"])));
        }
    }

    fn row(&self, Pair { a, b, judgement }: &Pair) -> Row {
        let group = || {
            let group =
                self.survey.groups.iter().find(|it| it.members.iter().any(|member| member.doc == a.doc))?;
            Some(format!("among {}", some_of(&paths(&group.members), MOST_NAMED)))
        };
        let whole = self.bundle_of(a.path()).or_else(|| self.bundle_of(b.path())).or_else(group);
        (whole, [format!("{} + {}", a.path(), b.path()), judgement.reasons.join("; ")])
    }

    fn are_copies(&self, pair: &Pair) -> bool {
        let has_both =
            |paths: &[String]| [pair.a, pair.b].iter().all(|it| paths.iter().any(|path| path == it.path()));
        self.copies.iter().any(|(paths, ..)| has_both(paths))
    }

    fn bundle_of(&self, path: &str) -> Option<String> {
        let mut outer = path.match_indices('/').map(|(end, _)| &path[..end]);
        outer.find(|it| self.live.contains(it)).map(|it| format!("in the bundle {it}"))
    }
}

/// Three rows or more of one bundle or group become one row, and those come first.
fn folded(rows: Vec<Row>) -> Vec<Vec<String>> {
    let mut sizes: BTreeMap<String, usize> = BTreeMap::new();
    rows.iter()
        .filter_map(|(whole, _)| whole.clone())
        .for_each(|whole| *sizes.entry(whole).or_default() += 1);
    sizes.retain(|_, size| *size > 2);
    let single =
        rows.into_iter().filter(|(whole, _)| whole.as_ref().is_none_or(|it| !sizes.contains_key(it)));
    let sums = sizes.iter().map(|(whole, size)| vec![format!("{size} of them"), whole.clone()]);
    sums.chain(single.map(|(_, row)| row.into())).collect()
}
