//! Plugins that nobody uses. Their skills cannot be archived, so the owner is asked to turn them off.

use crate::host::Plugin;
use crate::model::{Proposal, Proposed};
use crate::observe::{Skill, Snapshot};
use crate::time::{self, Time};
use crate::words::count;

/// `watched_since` may know that a skill's use was recorded before the curator first saw its plugin.
pub fn unused_plugins(snapshot: &Snapshot, watched_since: impl Fn(&Skill) -> Option<Time>) -> Vec<Proposal> {
    let context = snapshot.context;
    let proposal = |plugin: &Plugin| {
        let skills = snapshot.skills_of(plugin);
        let last_used = skills.iter().filter_map(|skill| skill.activity.last_wanted()).max();
        let unseen_until = skills.iter().filter_map(|skill| Some(skill.unseen_until.as_ref()?.0)).max();
        let watched = skills.iter().map(|skill| watched_since(skill)).collect::<Option<Vec<_>>>();
        let seen = snapshot.state.plugins_seen.get(&plugin.id).copied();
        let first_known = watched.and_then(|all| all.into_iter().max()).into_iter().chain(seen).min();
        let since = last_used.max(unseen_until).max(first_known)?;
        let is_needed = |skill: &&Skill| skill.protections.len() > 1 || skill.unseen_use.is_some();
        if skills.is_empty()
            || skills.iter().any(is_needed)
            || context.now - since < context.policy.lifecycle.archive_after()
        {
            return None;
        }
        let evidence = format!(
            "it has {} and nothing else, with no use since {}",
            count(skills.len(), "skill"),
            time::day(since)
        );
        let change = Proposed::UnusedPlugin { plugin: plugin.id.clone() };
        Some(Proposal::new(change, &skills, format!("turn off the plugin {}", plugin.id), vec![evidence]))
    };
    snapshot.plugins.iter().filter(|plugin| plugin.has_only_skills).filter_map(proposal).collect()
}
