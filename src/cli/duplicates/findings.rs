//! The copies, duplicates and related skills of one library, and how to show them briefly.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::catalog::CatalogHit;
use crate::cli::output::Text;
use crate::duplicate::{self, Copies, Family, Level, Likeness, Pair, Survey};
use crate::model::Proposal;
use crate::observe::{Library, Machine, Snapshot};
use crate::skill::plain_name;
use crate::tidy::wording;
use crate::words::{count, some_of};

/// Of each kind, unless all are asked for.
const MOST_SHOWN: usize = 10;
const MOST_NAMED: usize = 8;

/// What spans several libraries is given to the first.
pub struct Findings<'c> {
    pub library: &'c Library,
    pub pairs: Vec<&'c Pair<'c>>,
    pub groups: Vec<(Level, Vec<String>)>,
    /// Each with the paths of its skills.
    pub copies: Vec<(Vec<String>, &'c Copies<'c>)>,
    pub families: Vec<ListedFamily<'c>>,
    pub proposals: Vec<&'c Proposal>,
    live: HashSet<&'c str>,
}

#[derive(Serialize)]
pub struct ListedFamily<'c> {
    library: &'c str,
    name: &'c str,
    members: Vec<&'c str>,
    reasons: &'c [String],
}

/// A row of a table, and the bundle or group that it can be counted under.
type Row = (Option<String>, [String; 2]);

/// Relative to the library, or whole for a skill that lies in another.
pub fn path_from(library: &Library, skill: &CatalogHit) -> String {
    if skill.library.root == library.root {
        return skill.path().to_owned();
    }
    skill.library.root.join(skill.path()).display().to_string()
}

impl<'c> Findings<'c> {
    pub fn of(
        machine: &'c Machine,
        snapshot: &'c Snapshot,
        survey: &'c Survey,
        copies: &'c [Copies],
        families: &'c [Family],
        proposals: &'c [Proposal],
    ) -> Self {
        let library = &snapshot.library;
        let is_own_pair = |pair: &&Pair| {
            let skills = duplicate::skill_of(machine, pair.a).zip(duplicate::skill_of(machine, pair.b));
            skills.is_some_and(|(a, b)| {
                a.id.library.min(b.id.library) == snapshot.number
                    && (a.id.library == b.id.library || machine.agent_with_both(a, b).is_some())
            })
        };
        let mut groups = Vec::new();
        for group in &survey.groups {
            let own = group.members.iter().filter(|member| member.library.root == library.root);
            groups.push((group.level, own.map(|member| member.path().to_owned()).collect::<Vec<_>>()));
        }
        groups.retain(|(_, members)| members.len() > 1);
        let copies = copies.iter().filter(|set| set.library() == snapshot.number);
        let first_library =
            |proposal: &Proposal| proposal.subjects.iter().map(|subject| subject.library).min();
        let listed = |family: &'c Family| ListedFamily {
            library: &library.name,
            name: &family.name,
            members: family.members.iter().map(|member| machine[*member].path()).collect(),
            reasons: &family.reasons,
        };
        Self {
            library,
            families: families
                .iter()
                .filter(|family| family.members[0].library == snapshot.number)
                .map(listed)
                .collect(),
            pairs: survey.pairs.iter().filter(is_own_pair).collect(),
            groups,
            copies: copies.map(|set| (set.paths(machine, snapshot.number), set)).collect(),
            proposals: proposals
                .iter()
                .filter(|proposal| first_library(proposal) == Some(snapshot.number))
                .collect(),
            live: snapshot.live().map(|skill| skill.path()).collect(),
        }
    }

    pub fn describe(&self, text: &mut Text, all: bool) {
        let in_copies: HashSet<_> = self
            .copies
            .iter()
            .filter(|(_, set)| set.likeness != Likeness::Renamed)
            .flat_map(|(paths, _)| paths)
            .collect();
        let are_copies = |pair: &Pair| {
            plain_name(pair.a.name()) == plain_name(pair.b.name())
                && in_copies.contains(&path_from(self.library, &pair.a))
        };
        let pairs =
            |level| self.pairs.iter().filter(move |pair| pair.judgement.level == level && !are_copies(pair));
        let duplicates = pairs(Level::Duplicate).count();
        let related = pairs(Level::Related).count();
        text.keep_narrow();
        text.gap();
        text.line(format!(
            "{}: {}, {} installed twice, {}",
            self.library.name,
            count(duplicates, "duplicate pair"),
            count(self.copies.len(), "skill"),
            count(related, "related pair")
        ));
        let copy = |(paths, set): &(Vec<String>, &Copies)| {
            let names = some_of(paths, if all { usize::MAX } else { MOST_NAMED });
            (paths.iter().find_map(|path| self.bundle_of(path)), [names, set.verdict(&paths[0])])
        };
        let family = |family: &ListedFamily| (None, [family.name.to_owned(), family.members.join(", ")]);
        let are_duplicates = |family: &ListedFamily| {
            let is_duplicate = |path: &&str| {
                pairs(Level::Duplicate).any(|pair| [pair.a.path(), pair.b.path()].contains(path))
            };
            family.members.iter().all(is_duplicate)
        };
        let related_rows =
            if all { pairs(Level::Related).map(|pair| self.row(pair)).collect() } else { Vec::new() };
        let sections: [(_, Vec<Row>); 4] = [
            (["DUPLICATES", "WHY"], pairs(Level::Duplicate).map(|pair| self.row(pair)).collect()),
            (["INSTALLED TWICE", "WHICH IS NEWER"], self.copies.iter().map(copy).collect()),
            (
                ["FAMILY", "MEMBERS"],
                self.families.iter().filter(|family| !are_duplicates(family)).map(family).collect(),
            ),
            (["RELATED", "WHY"], related_rows),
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
        if !self.proposals.is_empty() {
            let groups = self.proposals.chunk_by(|a, b| a.group() == b.group());
            let headings: Vec<_> = groups.map(|group| wording::heading(group.iter().copied())).collect();
            text.paragraph(format!(
                "These make {} ({}).",
                count(self.proposals.len(), "proposal"),
                headings.join("; ")
            ));
            text.line(format!("To review them: {}", self.library.command(&["tidy"])));
        }
    }

    fn row(&self, Pair { a, b, judgement }: &Pair) -> Row {
        let [a, b] = [a, b].map(|skill| path_from(self.library, skill));
        let group = || {
            let (_, members) = self.groups.iter().find(|(_, members)| members.contains(&a))?;
            Some(format!("among {}", some_of(members, MOST_NAMED)))
        };
        let whole = self.bundle_of(&a).or_else(|| self.bundle_of(&b)).or_else(group);
        (whole, [format!("{a} + {b}"), judgement.reasons.join("; ")])
    }

    fn bundle_of(&self, path: &str) -> Option<String> {
        let mut outer = path.match_indices('/').map(|(end, _)| &path[..end]);
        outer.find(|folder| self.live.contains(folder)).map(|bundle| format!("in the bundle {bundle}"))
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
        rows.into_iter().filter(|(whole, _)| whole.as_ref().is_none_or(|whole| !sizes.contains_key(whole)));
    let sums = sizes.iter().map(|(whole, size)| vec![format!("{size} of them"), whole.clone()]);
    sums.chain(single.map(|(_, row)| row.into())).collect()
}
