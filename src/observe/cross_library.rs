//! Skills that other libraries have too, through a link or an external folder. Their use is pooled,
//! and a folder that another library links to is never archived.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::libraries::{Library, anchored};
use super::snapshot::Snapshot;
use crate::files::real;
use crate::library::{self, Folder, archive};
use crate::model::REPORTED;
use crate::skill::FILE_NAME;

impl Snapshot<'_> {
    pub(super) fn add_cross_library_links(&mut self) {
        let real_root = self.library.real_root();
        let mut others = super::libraries::known(self.context);
        others.retain(|other| other.real_root() != real_root);
        let live = self.skills.iter().enumerate().filter(|(_, skill)| skill.is_live() && !others.is_empty());
        let mut own: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        live.for_each(|(at, skill)| own.entry(real_folder(&real_root, &skill.place)).or_default().push(at));
        for other in &others {
            let Ok(scan) = library::scan(&other.root, &other.open_host(self.context).layout()) else {
                continue;
            };
            let (other_root, mut shared) = (other.real_root(), Vec::new());
            for folder in scan.folders.iter().filter(|folder| !archive::contains(&folder.path)) {
                let target = real_folder(&other_root, folder);
                let links_to = |place: &Path| {
                    !folder.is_external() && target == place && target != other_root.join(&folder.path)
                };
                let mut passed = links_passed(other_root.join(&folder.path));
                passed.retain(|link| link.starts_with(&real_root));
                for at in own.get(&target).into_iter().flatten() {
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
            }
        }
    }

    /// `shared` pairs the position of a skill here with its path there.
    fn add_use_from(&mut self, library: &Library, shared: &[(usize, &str)]) {
        let other = match Snapshot::read_without_logs(self.context, library) {
            Ok(other) => other,
            Err(error) => return self.view.blind_spots.push(error),
        };
        self.view.blind_spots.extend(other.view.blind_spots.iter().chain(&other.view.damage).cloned());
        let by_path: HashMap<_, _> = other.live().map(|skill| (skill.path(), &skill.key)).collect();
        let (name, own_counter) = (&library.name, self.library.host.to_string());
        for (at, key) in shared.iter().filter_map(|(at, path)| Some((at, *by_path.get(path)?))) {
            for (kind, source, tally) in other.tallies.of(key) {
                // These count apart in each library. The rest saw uses that this one may have seen too.
                let mark = if source == REPORTED || source == own_counter { '@' } else { '/' };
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
