//! What each host really shows of a library, and what it fails to load.

use std::collections::BTreeMap;

use super::{Finding, Severity, SkillAudit};
use crate::config::Rule;
use crate::duplicate::is_topical;
use crate::host::{self, HostKind, Listing};
use crate::library::{self, Layout, archive};
use crate::observe::{Skill, Snapshot};
use crate::search::{each_term, terms};
use crate::words::{count, some_of};

/// Folders that people put skills in to be rid of them.
const RETIREMENTS: [&str; 9] =
    ["archive", "archived", "backup", "backups", "deprecated", "disabled", "old", "trash", "retired"];
const MOST_NAMED: usize = 3;

pub struct Hosts {
    all: Vec<(Listing, Layout)>,
    /// The library's own host, or all of them for a folder that has none.
    concerned: Vec<Listing>,
}

impl Hosts {
    pub fn of(snapshot: &Snapshot) -> Self {
        let all = host::open_all(&snapshot.library.root, &snapshot.dirs);
        let concerned = match snapshot.library.host {
            HostKind::GENERIC => all.iter().map(|host| host.listing()).collect(),
            _ => vec![snapshot.listing().clone()],
        };
        Self { all: all.iter().map(|host| (host.listing(), host.layout())).collect(), concerned }
    }

    pub fn on_skill(&self, audit: &SkillAudit, rival: Option<&SkillAudit>) -> Vec<Finding> {
        let mut found = Vec::new();
        for listing in &self.concerned {
            let flaw = listing.refusal(&audit.skill.summary, audit.skill.place.link.is_some());
            found.extend(flaw.map(|flaw| {
                Finding::new(Rule::HostSkips, format!("{} does not load it: {flaw}", listing.title))
            }));
            found.extend(cut(listing, audit, rival));
        }
        found
    }

    pub fn on_library(&self, snapshot: &Snapshot, audits: &[SkillAudit]) -> Vec<Finding> {
        let mut collections = BTreeMap::<&str, Vec<&SkillAudit>>::new();
        for audit in audits {
            collections.entry(&audit.skill.collection).or_default().push(audit);
        }
        let mut found = Vec::new();
        for together in collections.values() {
            found.extend(self.concerned.iter().filter_map(|listing| over_budget(listing, together)));
        }
        found.extend(self.misplaced(snapshot));
        found
    }

    /// Skills that someone has archived by hand but hosts still load, and those that lie where this host never looks.
    fn misplaced(&self, snapshot: &Snapshot) -> Vec<Finding> {
        let library = &snapshot.library;
        let layout = &snapshot.readers[0].layout;
        let everywhere = Layout {
            skips: |name| [".git", "node_modules"].contains(&name),
            deepest: usize::MAX,
            ..layout.clone()
        };
        let folders = library::scan(&library.root, &everywhere).unwrap_or_default().folders;
        let mut found = Vec::new();
        let mut unreached = Vec::new();
        for folder in folders
            .iter()
            .filter(|found| !archive::contains(&found.path) && !found.is_external() && found.inside.is_none())
        {
            let is_retirement =
                |name: &str| RETIREMENTS.contains(&name.trim_matches(['_', '.']).to_lowercase().as_str());
            let loaders: Vec<_> = self
                .all
                .iter()
                .filter(|(_, rules)| rules.reaches(folder))
                .map(|(listing, _)| listing.title)
                .collect();
            if folder.path.rsplit('/').skip(1).any(is_retirement) && !loaders.is_empty() {
                let message = format!(
                    "{} seems archived by hand, but is still loaded by {}; only .archive/ is hidden",
                    folder.path,
                    loaders.join(", ")
                );
                found.push(Finding::new(Rule::HostLoads, message).about([&*folder.path]));
            } else if !layout.reaches(folder)
                && !folder.path.starts_with('.')
                && !folder.path.split('/').any(layout.skips)
            {
                unreached.push(&*folder.path);
            }
        }
        let message = format!(
            "{} does not look this deep: {}",
            snapshot.listing().title,
            some_of(&unreached, MOST_NAMED)
        );
        found
            .extend((!unreached.is_empty()).then(|| Finding::new(Rule::HostSkips, message).about(unreached)));
        found
    }
}

fn cut(listing: &Listing, audit: &SkillAudit, rival: Option<&SkillAudit>) -> Option<Finding> {
    let description = &audit.listed.indexed.description;
    let shown =
        Some(listing.shown(description)).filter(|part| !part.is_empty() && part.len() < description.len())?;
    let rivals_terms = rival.map(|rival| terms(&rival.pitch.offer)).unwrap_or_default();
    let (visible, mut telling) = (terms(shown), Vec::new());
    each_term(&audit.pitch.offer, |term, word| {
        if is_topical(term) && !rivals_terms.iter().any(|other| other == term) {
            telling.push((visible.iter().any(|other| other == term), word.to_owned()));
        }
    });
    let message =
        format!("{} cuts the description off after {} characters", listing.title, shown.chars().count());
    if telling.is_empty() || telling.iter().any(|(is_visible, _)| *is_visible) {
        return Some(Finding::new(
            Rule::HostCuts,
            format!("{message}: \"{}...\"", crate::words::shorten(shown, 80)),
        ));
    }
    let words: Vec<_> = telling.iter().map(|(_, word)| word).collect();
    let message = format!("{message}, before what sets it apart: {}", some_of(&words, 4));
    Some(Finding { severity: Severity::Review, ..Finding::new(Rule::HostCuts, message) })
}

fn over_budget(listing: &Listing, audits: &[&SkillAudit]) -> Option<Finding> {
    let budget = listing.budget?;
    let mut entries: Vec<_> =
        audits.iter().filter_map(|audit| Some((audit.skill, entry(listing, audit.skill)?))).collect();
    entries.sort_by_key(|(skill, _)| budget.rank(skill.name(), skill.activity.uses));
    let room = budget.room_for(entries.iter().map(|(_, entry)| entry.chars().count()));
    let cut: Vec<_> = entries[room..].iter().map(|(skill, _)| skill.path()).collect();
    let message = format!(
        "{} has room to list about {} in full, and cuts short or drops {}: {}",
        listing.title,
        count(room, "skill"),
        cut.len(),
        some_of(&cut, MOST_NAMED)
    );
    (!cut.is_empty()).then(|| Finding::new(Rule::HostBudget, message).about(cut))
}

/// What any host would list of a skill, whether or not it is one of the library's readers.
pub fn entry(listing: &Listing, skill: &Skill) -> Option<String> {
    let dir = skill.dir.as_ref()?;
    let description =
        if listing.name_only.contains(skill.folder_name()) { "" } else { &skill.summary.description };
    listing
        .lists(&skill.aliases(), skill.summary.unlisted, dir)
        .then(|| listing.entry(skill.name(), description, dir))
}
