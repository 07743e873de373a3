//! Which skills an agent has no room to describe to its model. Such a skill may be idle only for that reason.

use super::snapshot::Snapshot;

impl Snapshot<'_> {
    pub(super) fn note_cut_descriptions(&mut self) {
        for reader in self.readers.iter().filter(|it| it.reads_all() && it.agent.host.is_installed()) {
            let listing = reader.agent.host.listing();
            let listed = self.skills.iter().enumerate().filter(|(_, it)| it.is_live() && reader.loads(it));
            let (bare, described): (Vec<_>, Vec<_>) = listed.partition(|(_, it)| {
                it.aliases()
                    .iter()
                    .any(|name| listing.hidden.contains(*name) || listing.name_only.contains(*name))
            });
            let entries =
                described.into_iter().filter(|(_, it)| listing.budget.is_some() && !it.summary.unlisted);
            let entries = entries.filter_map(|(at, it)| {
                let text = listing.entry(it.name(), &it.summary.description, it.dir.as_ref()?);
                Some(((it.activity.uses, it.name(), text), at))
            });
            let cut =
                [listing.split_at_budget(entries.collect()).1, bare.into_iter().map(|(at, _)| at).collect()];
            cut.concat().into_iter().for_each(|at| _ = self.skills[at].cut_by.get_or_insert(listing.title));
        }
    }
}
