//! The other folders of skills on this machine, and what they share with a library through links. Use is
//! pooled, a folder that is linked to is never archived, and whoever loads the other folder is a reader.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::libraries::{Library, anchored, known_everywhere};
use super::reader::{Reader, Share};
use super::snapshot::Snapshot;
use crate::files::real;
use crate::host::InstalledAgent;
use crate::library::{self, Folder, Layout, archive};
use crate::model::REPORTED;
use crate::skill::FILE_NAME;
use crate::store::Store;

/// Another folder of skills, with its live ones.
pub struct Neighbour {
    pub library: Library,
    pub folders: Vec<Folder>,
}

/// An agent, with every folder that it loads.
pub type AgentFolders = (InstalledAgent, Vec<PathBuf>);

impl Snapshot<'_> {
    /// Every known library, every folder that an agent loads, and every folder that `share` has written to.
    pub(super) fn neighbours(&self, agents: &[AgentFolders]) -> Vec<Neighbour> {
        let context = self.context;
        let known = known_everywhere(
            context,
            self.readers.iter().map(|it| &it.agent).chain(agents.iter().map(|it| &it.0)),
        )
        .into_iter()
        .map(|library| {
            let layout = library.layout(context);
            (library, layout)
        });
        let of_readers = self.readers.iter().map(|it| (&it.agent, &it.folders));
        let loaded = agents.iter().map(|(agent, folders)| (agent, folders)).chain(of_readers).flat_map(
            |(agent, folders)| {
                let layout = Layout { external: Vec::new(), ..agent.host.layout() };
                folders.iter().map(move |folder| (Library::unnamed(folder), layout.clone()))
            },
        );
        let written = Store::all(context).into_iter().map(|(_, state)| {
            let library = Library::unnamed(state.root.as_ref());
            let layout = Layout { deepest: 1, ..library.layout(context) };
            (library, layout)
        });
        let mut seen: HashSet<_> =
            self.plugins.iter().flat_map(|it| &it.skill_folders).map(|it| real(it)).collect();
        seen.insert(self.library.real_root());
        let others =
            known.chain(loaded).chain(written).filter(|(library, _)| seen.insert(library.real_root()));
        let scanned = |(library, layout): (Library, Layout)| {
            let mut folders = library::scan(&library.root, &layout).ok()?.folders;
            folders.retain(|folder| !archive::contains(&folder.path));
            Some(Neighbour { library, folders })
        };
        others.filter_map(scanned).collect()
    }

    pub(super) fn add_links(&mut self, neighbours: &[Neighbour], agents: Vec<AgentFolders>) {
        let real_root = self.library.real_root();
        let live =
            self.skills.iter().enumerate().filter(|(_, skill)| skill.is_live() && !neighbours.is_empty());
        let mut own: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        live.for_each(|(at, skill)| own.entry(real_folder(&real_root, &skill.place)).or_default().push(at));
        let mut shared_with = HashMap::new();
        for Neighbour { library: other, folders } in neighbours {
            let (other_root, mut shared) = (other.real_root(), Vec::new());
            for folder in folders {
                let target = real_folder(&other_root, folder);
                let links_to = |place: &Path| {
                    !folder.is_external() && target == place && target != other_root.join(&folder.path)
                };
                let Some(positions) = own.get(&target) else { continue };
                let passed = links_passed(other_root.join(&folder.path));
                for at in positions {
                    let (path, place) = (self.skills[*at].path(), real_root.join(self.skills[*at].path()));
                    if links_to(&place) || passed.contains(&place) {
                        self.linked_from_elsewhere
                            .push((path.into(), format!("{} in {}", folder.path, other.name)));
                    }
                    shared.push((*at, folder.path.as_str()));
                }
            }
            if !shared.is_empty() {
                self.add_use_from(other, &shared);
                shared_with.insert(other_root, shared);
            }
        }
        for (agent, folders) in agents {
            let links =
                || folders.iter().filter_map(|folder| Some((folder, shared_with.get(&real(folder))?)));
            let paths = links()
                .flat_map(|(_, it)| it)
                .map(|(at, path)| (self.skills[*at].key.clone(), (*path).to_owned()));
            match links().next().map(|(through, _)| (through.clone(), Share::Linked(paths.collect()))) {
                Some((through, share)) => {
                    let reader = Reader::new((agent, folders), &through, share, &self.context.dirs);
                    self.readers.push(Reader { project: None, ..reader });
                }
                None => self.other_agents.push(agent),
            }
        }
    }

    /// `shared` pairs the position of a skill here with its path there.
    fn add_use_from(&mut self, library: &Library, shared: &[(usize, &str)]) {
        let other = match Snapshot::read_without_logs(self.context, library) {
            Ok(other) => other,
            Err(error) => {
                let why = format!("its use in {} cannot be read", library.name);
                shared.iter().for_each(|(at, _)| self.skills[*at].unseen_use = Some(why.clone()));
                return self.problems.push(error);
            }
        };
        let by_path: HashMap<_, _> = other.live().map(|skill| (skill.path(), &skill.key)).collect();
        let (name, own_counter) = (&library.name, self.library.host.to_string());
        let has_own_counter = self.library.host.agent().has_profiles;
        for (at, key) in shared.iter().filter_map(|(at, path)| Some((at, *by_path.get(path)?))) {
            for (kind, source, tally) in other.tallies.of(key) {
                // These count apart in each library. The rest saw uses that this one may have seen too.
                let mark =
                    if source == REPORTED || has_own_counter && source == own_counter { '@' } else { '/' };
                *self.tallies.entry(&self.skills[*at].key, &format!("{source}{mark}{name}"), kind) =
                    tally.clone();
            }
        }
    }
}

/// Where a skill's SKILL.md really is.
fn real_folder(real_root: &Path, folder: &Folder) -> PathBuf {
    let file = real_root.join(&folder.path).join(FILE_NAME);
    let file = if folder.is_indirect() || file.is_symlink() { real(&file) } else { file };
    file.parent().unwrap_or(real_root).to_owned()
}

/// The places that a chain of links leads through, each of which it needs.
fn links_passed(link: PathBuf) -> Vec<PathBuf> {
    let next = |link: &PathBuf| anchored(&link.with_file_name(link.read_link().ok()?)).ok();
    std::iter::successors(Some(link), next).skip(1).take(8).collect()
}
