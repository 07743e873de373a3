//! Which skills other live skills name, in their text or their scripts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use petgraph::graphmap::DiGraphMap;
use rayon::prelude::*;

use super::cross_library::Neighbour;
use super::finder::SkillFinder;
use super::reader::Reader;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::files::{real, tidy};
use crate::host::{SkillMentions, mentions_in_skill};
use crate::library::{Package, folder_name, is_settled};
use crate::model::Protection;
use crate::store::MentionCache;

/// One skill naming another.
struct Mention {
    /// The position of the skill that is named.
    named: usize,
    /// The position of the one that names it, if that is in this library.
    by: Option<usize>,
    protection: Protection,
}

/// A live skill whose files are read.
struct Source<'n> {
    dir: PathBuf,
    /// Its position, if it is in this library.
    position: Option<usize>,
    neighbour: Option<&'n Neighbour>,
}

impl Snapshot<'_> {
    /// Returns the cache for next time, unless the stored one will do.
    pub(super) fn add_mentions(&mut self, neighbours: &[Neighbour]) -> Option<MentionCache> {
        let cache = self.store.load::<MentionCache>().ok().flatten().unwrap_or_default();
        let own = self.skills.iter().enumerate().filter(|(_, skill)| skill.is_live());
        let own = own.filter_map(|(at, it)| {
            Some(Source { dir: it.dir.clone()?, position: Some(at), neighbour: None })
        });
        let others = neighbours.iter().flat_map(|other| {
            let dirs = other.folders.iter().map(|folder| other.library.root.join(&folder.path));
            dirs.map(move |dir| Source { dir, position: None, neighbour: Some(other) })
        });
        let (sources, skills): (Vec<_>, _) = (own.chain(others).collect(), &self.skills);
        let stamps: Vec<_> =
            sources.iter().map(|it| (&it.dir, it.position.map(|at| skills[at].stamp))).collect();
        let all: Vec<_> = stamps.par_iter().map(|(dir, stamp)| mentions_of(dir, *stamp, &cache)).collect();
        let dirs = &self.context.dirs;
        let real_paths = |(source, (_, found)): (&(&PathBuf, _), &(_, SkillMentions))| {
            found.paths.iter().map(|path| real(&tidy(&source.0.join(dirs.expand_home(path))))).collect()
        };
        let paths: Vec<Vec<_>> = stamps.par_iter().zip(&all).map(real_paths).collect();

        let (finder, mut mentions) = (std::cell::LazyCell::new(|| SkillFinder::new(self)), Vec::new());
        for ((&Source { ref dir, position: by, neighbour }, (_, found)), paths) in
            sources.iter().zip(&all).zip(paths).filter(|((_, (_, it)), _)| *it != SkillMentions::default())
        {
            let name = by.map_or_else(
                || dir.file_name().unwrap_or_default().to_string_lossy(),
                |at| self.skills[at].name().into(),
            );
            let label = neighbour.map_or(name.to_string(), |it| format!("{name} in {}", it.library.name));
            let by_path = paths
                .into_iter()
                .flat_map(|path| finder.at(&path).to_vec())
                .map(|it| (it, Protection::DependencyOf(label.clone())));
            let names = found.names.iter().filter(|it| {
                **it != name
                    && !finder.named(it).is_empty()
                    && neighbour.is_none_or(|other| self.is_ours(it, other))
            });
            let by_name = names
                .flat_map(|name| finder.named(name))
                .map(|it| (*it, Protection::MentionedBy(label.clone())));
            let is_other = |skill: &Skill| {
                let package = self.library.root.join(skill.place.inside.as_deref().unwrap_or(skill.path()));
                let is_inside = || match by.map(|at| &self.skills[at].place) {
                    Some(place) if !place.is_indirect() && !skill.place.is_indirect() => {
                        dir.starts_with(&package)
                    }
                    _ => real(dir).starts_with(real(&package)),
                };
                skill.is_live() && skill.name() != name && !is_inside()
            };
            let named = by_path.chain(by_name).filter(|(skill, _)| is_other(skill));
            mentions.extend(named.map(|(skill, protection)| Mention {
                named: self.positions[&skill.key],
                by,
                protection,
            }));
        }
        drop(finder);
        for Mention { named, by, protection } in mentions {
            let by = by.map(|at| self.skills[at].key.clone());
            self.skills[named].mentions.push((by, protection));
        }
        let settled = sources
            .into_iter()
            .zip(all)
            .filter_map(|(Source { dir, .. }, (stamp, it))| Some((dir.to_str()?.to_owned(), (stamp?, it))));
        Some(MentionCache { folders: settled.collect() }).filter(|next| next.folders != cache.folders)
    }

    /// Whether a name in a skill of another folder means one here: an agent loads both, and it is not there.
    fn is_ours(&self, name: &str, other: &Neighbour) -> bool {
        let start = name.split('/').next().unwrap_or(name);
        let loads_both =
            |reader: &Reader| reader.folders.iter().any(|it| real(it) == other.library.real_root());
        other.folders.iter().all(|it| folder_name(&it.path) != start)
            && self.readers.iter().filter(|it| it.reads_all()).any(loads_both)
    }

    /// Skills that only name each other, and are all idle, would otherwise keep each other for ever.
    pub(super) fn release_idle_circles(&mut self) {
        let mut graph = DiGraphMap::<usize, ()>::new();
        for (named, skill) in self.skills.iter().enumerate() {
            let by = skill.mentions.iter().filter_map(|(by, _)| self.positions.get(by.as_ref()?));
            by.for_each(|by| _ = graph.add_edge(*by, named, ()));
        }
        let cutoff = self.context.now - self.context.policy.lifecycle.archive_after();
        for circle in petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|circle| circle.len() > 1) {
            let members: HashSet<_> = circle.iter().map(|at| &self.skills[*at].key).collect();
            let is_idle = |skill: &Skill| {
                let (record, activity) = (&skill.record, &skill.activity);
                let times = [
                    Some(record.since),
                    record.edited_at,
                    record.restored_at,
                    activity.last_patched,
                    activity.last_wanted(),
                ];
                let is_from_circle = |it: &Protection| {
                    skill
                        .mentions
                        .iter()
                        .any(|(by, own)| own == it && by.as_ref().is_some_and(|by| members.contains(by)))
                };
                times.into_iter().flatten().all(|time| time <= cutoff)
                    && skill.protections.iter().all(is_from_circle)
            };
            if circle.iter().all(|at| is_idle(&self.skills[*at])) {
                circle.iter().for_each(|at| self.skills[*at].protections.clear());
            }
        }
    }
}

/// With the stamp under which they may be cached.
fn mentions_of(dir: &Path, stamp: Option<u64>, cache: &MentionCache) -> (Option<u64>, SkillMentions) {
    let cached = |stamp: u64| cache.folders.get(dir.to_str()?).filter(|(known, _)| *known == stamp).cloned();
    let listed = std::cell::LazyCell::new(|| Package::list(dir).unwrap_or_default());
    if let Some((stamp, mentions)) = cached(stamp.unwrap_or_else(|| listed.stamp())) {
        return (Some(stamp), mentions);
    }
    let is_settled = listed.files.iter().all(|file| is_settled(&file.metadata));
    (
        is_settled.then(|| listed.stamp()),
        mentions_in_skill(dir, listed.files.iter().map(|file| file.path.as_path())),
    )
}
