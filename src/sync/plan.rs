//! One attempt at a sync, worked out against what was fetched: the commits to push, and what arrives.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::kept::Cause;
use super::outcome::{Arrival, KeptBack, Movement, Synced};
use super::pairing::Pairing;
use super::privacy::Privacy;
use super::reconcile::{Agreed, Agreement, Sides, SkillMerger};
use super::secrets;
use super::totals::Exchange;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::lifecycle::most_at_once;
use crate::model::{Action, Actor, Entry, Id, Key, Note, State, Version};
use crate::observe::{Skill, Snapshot};
use crate::store::{Batch, History, Link, SyncState};
use crate::txn;
use crate::words::count;

pub struct SyncPlan {
    /// The shared branch once this is pushed.
    pub tip: Option<Id>,
    /// The links that change with the push.
    pub links: BTreeMap<Key, Link>,
    /// The skills whose history is all on the remote after the push.
    pub settled: Vec<Key>,
    /// The skills whose deletion is not sent.
    pub held: BTreeSet<Key>,
    /// The skills that stay here because git ignores them.
    pub ignored: BTreeSet<Key>,
    pub arrivals: Vec<Arrival>,
    pub totals: Exchange,
    pub synced: Synced,
}

pub struct Planner<'a> {
    pub context: &'a Context,
    pub snapshot: &'a Snapshot,
    pub history: &'a History,
    pub sync_state: &'a SyncState,
    pub fetched: Option<Id>,
    pub force: bool,
}

impl Planner<'_> {
    pub fn plan(&self) -> Result<SyncPlan> {
        let Self { context, snapshot, history, sync_state, fetched, .. } = *self;
        let mut synced = Synced::default();
        let (remote, damaged) = self.remote_skills(&mut synced)?;
        let mut privacy = Privacy::of(&context.policy, snapshot, history, &sync_state.links)?;
        let pairing = Pairing::new(
            &context.policy,
            snapshot,
            &sync_state.links,
            &remote,
            &damaged,
            &privacy.ignored_skills,
        );
        synced.kept_back = self.kept_back(&privacy, &pairing, &remote)?;
        for skill in snapshot
            .skills
            .iter()
            .filter(|skill| sync_state.links.contains_key(&skill.key) && !pairing.scope.admits(&skill.record))
        {
            synced.notes.push(format!(
                "{} is no longer shared; what was pushed of it before stays on the remote",
                skill.name()
            ));
        }
        let totals = Exchange::of(snapshot, history, fetched, &sync_state.machine, &pairing)?;
        let mut skills: Vec<_> = snapshot
            .skills
            .iter()
            .filter(|skill| pairing.scope.has(&skill.key) && !skill.unreadable)
            .collect();
        skills.retain(|skill| !damaged.contains(&pairing.outward[&skill.key]));
        let mut unsent = self.unsent(&skills)?;
        privacy.add_past(snapshot, history, &unsent)?;
        let held = self.mass_deletion(&skills, &unsent);
        if !held.is_empty() {
            synced.failures.push(self.not_sent(&held, &unsent));
        }
        skills.retain(|skill| !held.contains(&skill.key));

        let merger = SkillMerger { snapshot, history, pairing: &pairing, totals: &totals, tip: fetched };
        let mut links = BTreeMap::new();
        let mut settled = Vec::new();
        let mut arrivals = Vec::new();
        let head = history.head()?;
        let ((), tip) = history.build_on(fetched, |batch| {
            history.begin_shared(batch, fetched, snapshot.now)?;
            for skill in skills {
                let remote_key = &pairing.outward[&skill.key];
                let unsent = unsent.remove(&skill.key).unwrap_or_default();
                let theirs = remote.get(remote_key);
                let local = pairing.exported(skill);
                let sides = Sides {
                    skill,
                    remote_key,
                    link: if theirs.is_some() { sync_state.links.get(&skill.key) } else { None },
                    theirs,
                    unsent,
                    privacy: &privacy.of_skill[&skill.key],
                };
                // A file that was kept back may have ceased to be, with no change to the skill.
                let is_whole = |link: &Link| link.base.content == skill.content && link.diverged.is_empty();
                let is_unchanged = |link: &Link| *link.local() == local && theirs == Some(&link.base);
                if sides.unsent.is_empty()
                    && sides.link.is_some_and(|link| is_whole(link) && is_unchanged(link))
                {
                    settled.push(skill.key.clone());
                    continue;
                }
                if let Some(why) = secrets::hold(&context.policy, snapshot, history, &sides)? {
                    synced.held.push(skill.name().to_owned());
                    synced.failures.push(why);
                    continue;
                }
                let is_changed = |theirs: &&Version| {
                    theirs.content != skill.content
                        && sides.link.is_none_or(|link| link.base.content != theirs.content)
                };
                if let Some(theirs) = theirs.filter(is_changed)
                    && let Err(why) = txn::require_safe_content(
                        &snapshot.library,
                        history,
                        theirs.content,
                        &skill.record.path,
                    )
                {
                    synced.refuse(skill.name(), &why);
                    continue;
                }
                let Agreed { ours, merged, content_here, diverged } = match merger.agree(batch, &sides)? {
                    Agreement::Reached(agreed) => *agreed,
                    Agreement::Refused(why) => {
                        synced.refuse(skill.name(), &why);
                        continue;
                    }
                    Agreement::Conflict(proposal) => {
                        synced.conflicts.push(proposal);
                        continue;
                    }
                };
                self.send(batch, &pairing, &sides, &merged)?;
                synced.outgoing.extend(Movement::between(theirs, &merged));
                if merged != ours {
                    let record = super::records::with_changes(
                        &pairing.import(&ours.record),
                        &pairing.import(&merged.record),
                        &skill.record,
                    );
                    arrivals.push(Arrival {
                        key: skill.key.clone(),
                        remote_key: remote_key.clone(),
                        shared: merged,
                        record,
                        content: content_here,
                        has_kept_files: !sides.privacy.today.0.is_empty(),
                    });
                }
                let local = Some(local).filter(|local| *local != ours);
                links.insert(
                    skill.key.clone(),
                    Link { remote_key: remote_key.clone(), base: ours, local, sent: head, diverged },
                );
                settled.push(skill.key.clone());
            }
            if let Some((path, text)) = &totals.outgoing {
                batch.commit_file(path, text, "Update the totals of use", snapshot.now)?;
            }
            Ok(())
        })?;
        for (remote_key, key) in pairing.inward.iter().filter(|(_, key)| snapshot.skill(key).is_none()) {
            let shared = remote[remote_key].clone();
            let record = pairing.import(&remote[remote_key].record);
            arrivals.push(Arrival {
                key: key.clone(),
                remote_key: remote_key.clone(),
                content: shared.content,
                shared,
                record,
                has_kept_files: false,
            });
        }
        secrets::refuse_forgotten(snapshot, history, &mut arrivals, &mut synced)?;
        Ok(SyncPlan { tip, links, settled, held, ignored: privacy.ignored_skills, arrivals, totals, synced })
    }

    /// Of the skills that are on disk, in order of path.
    fn kept_back(
        &self,
        privacy: &Privacy,
        pairing: &Pairing,
        remote: &BTreeMap<Key, Version>,
    ) -> Result<Vec<KeptBack>> {
        let mut kept_back = Vec::new();
        for skill in self.snapshot.skills.iter().filter(|skill| skill.state() != State::Removed) {
            let mut add = |path: String, cause: Cause, on_remote: bool| {
                kept_back.push(KeptBack { name: skill.name().to_owned(), path, cause, on_remote });
            };
            if privacy.ignored_skills.contains(&skill.key) {
                add(skill.path().to_owned(), Cause::Ignored, self.sync_state.links.contains_key(&skill.key));
            }
            let Some(kept) = privacy.of_skill.get(&skill.key).map(|privacy| &privacy.today) else { continue };
            if kept.0.is_empty() {
                continue;
            }
            let theirs = pairing.outward.get(&skill.key).and_then(|key| remote.get(key));
            let theirs =
                theirs.map(|version| self.history.manifest(version.content)).transpose()?.unwrap_or_default();
            for (path, cause) in &kept.0 {
                add(format!("{}/{}", skill.path(), path.display()), *cause, theirs.0.contains_key(path));
            }
        }
        Ok(kept_back)
    }

    /// Those that can be read, and the keys of those that cannot.
    fn remote_skills(&self, synced: &mut Synced) -> Result<(BTreeMap<Key, Version>, HashSet<Key>)> {
        let mut remote = BTreeMap::new();
        let mut damaged = HashSet::new();
        for (key, version) in self.history.versions_at(self.fetched)? {
            let is_plausible = |Version { record, .. }: &Version| {
                let times = [
                    Some(record.since),
                    Some(record.modified_at),
                    record.edited_at,
                    record.restored_at,
                    record.retired_at,
                ];
                key.is_well_formed()
                    && times.into_iter().flatten().all(|time| crate::time::plausible(time).is_some())
            };
            let version = version.and_then(|version| {
                if is_plausible(&version) { Ok(version) } else { Err(Error::new("its record is damaged")) }
            });
            match version {
                Ok(version) => drop(remote.insert(key, version)),
                Err(why) => {
                    synced.refuse(key.as_str(), &why);
                    damaged.insert(key);
                }
            }
        }
        Ok((remote, damaged))
    }

    /// Each skill's local commits since its history was last sent, oldest first.
    fn unsent(&self, skills: &[&Skill]) -> Result<HashMap<Key, Vec<Entry>>> {
        let sent = |skill: &Skill| self.sync_state.links.get(&skill.key).and_then(|link| link.sent);
        let mut waiting: HashMap<&Key, Option<Id>> =
            skills.iter().map(|skill| (&skill.key, sent(skill))).collect();
        let marks: HashSet<_> = waiting.values().copied().collect();
        let mut unsent: HashMap<_, Vec<_>> = HashMap::new();
        for entry in self.history.entries() {
            let entry = entry?;
            if marks.contains(&Some(entry.id)) {
                waiting.retain(|_, sent| *sent != Some(entry.id));
            }
            if waiting.is_empty() {
                break;
            }
            if waiting.contains_key(&entry.note.key) {
                unsent.entry(entry.note.key.clone()).or_default().insert(0, entry);
            }
        }
        Ok(unsent)
    }

    /// The deletions not to send. A suddenly empty folder is more likely a missing disk than a decision.
    fn mass_deletion(&self, skills: &[&Skill], unsent: &HashMap<Key, Vec<Entry>>) -> BTreeSet<Key> {
        let SyncState { links, held, .. } = self.sync_state;
        let was_there = |skill: &&&Skill| {
            links.get(&skill.key).is_some_and(|link| link.local().record.state != State::Removed)
        };
        let has_vanished = |skill: &&&Skill| {
            skill.state() == State::Removed
                && unsent
                    .get(&skill.key)
                    .and_then(|entries| entries.last())
                    .is_none_or(|last| last.note.actor == Actor::Outside)
        };
        let gone: Vec<_> =
            skills.iter().filter(was_there).filter(has_vanished).map(|skill| &skill.key).collect();
        let live = skills.iter().filter(was_there).filter(|skill| skill.is_live()).count();
        let is_mass = live == 0 || gone.len() > most_at_once(live + gone.len());
        // Once held they stay held, however many skills arrive afterwards.
        gone.into_iter().filter(|key| !self.force && (is_mass || held.contains(*key))).cloned().collect()
    }

    fn not_sent(&self, held: &BTreeSet<Key>, unsent: &HashMap<Key, Vec<Entry>>) -> Error {
        let operation =
            held.iter().find_map(|key| unsent.get(key)?.last()).map_or("ID", |last| &last.note.operation);
        let [undo, force] =
            [["undo", operation], ["sync", "--force"]].map(|words| self.snapshot.library.command(&words));
        let gone = count(held.len(), "skill");
        Error::new(format!("{gone} vanished from this library at once, so the deletions were not sent"))
            .with_hint(format!("`{undo}` brings them back; `{force}` deletes them everywhere"))
    }

    /// Replays the skill's own commits, so that its versions travel, and ends on the merged one.
    fn send(&self, batch: &mut Batch, pairing: &Pairing, sides: &Sides, merged: &Version) -> Result<()> {
        let context = self.context;
        let machine = Some(self.sync_state.machine.clone());
        let mut last = sides.link.map(|link| link.base.clone());
        let mut on_remote = sides.theirs.cloned();
        let their_files = sides.their_files(self.history)?;
        for entry in &sides.unsent {
            let Some(local) = self.history.version(entry.id, &entry.note.key)? else { continue };
            if !pairing.scope.may_send(self.history, &local)? {
                continue;
            }
            let Some(kept) = sides.privacy.at(entry.id, local.content, sides.skill) else { continue };
            let files = self.history.manifest(local.content)?;
            let Some(content) = kept.join(batch, self.history, &files, &their_files)? else { continue };
            let local = Version { content, ..local };
            let version = sides.as_shared(pairing.export(&local));
            // What a sync brought is on the remote already, unless this machine is resyncing.
            let is_known = match sides.link {
                Some(_) => entry.note.action == Action::Sync,
                None => on_remote.as_ref().is_some_and(|version| version.content == local.content),
            };
            if last.as_ref() != Some(&version) && !is_known {
                let key = sides.remote_key.clone();
                let reason = pairing.scope.without_private_names(&entry.note.reason);
                batch.commit(
                    &Note { key, reason, undoes: None, machine: machine.clone(), ..entry.note.clone() },
                    &version,
                    entry.time,
                )?;
                on_remote = Some(version.clone());
            }
            last = Some(version);
        }
        if on_remote.as_ref() == Some(merged) {
            return Ok(());
        }
        let step =
            sides.skill.step(Action::Sync, "joined the changes of two machines", merged.record.clone());
        let note = step.in_operation(&context.operation).note().clone();
        batch.commit(&Note { key: sides.remote_key.clone(), machine, ..note }, merged, context.now)
    }
}
