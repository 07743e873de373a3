//! Commit messages: a line for people, and trailers for `log` and `undo`.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::key::Key;
use super::manifest::Id;
use crate::time::Time;
use crate::words::{expected, one_line};

/// What happened to a skill.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Action {
    Adopt,
    Create,
    Edit,
    Move,
    Delete,
    Return,
    MarkStale,
    Reactivate,
    Archive,
    Restore,
    Pin,
    Unpin,
    Purge,
    Merge,
    Absorb,
    Rename,
    /// Its text follows another skill that was merged or renamed.
    Repoint,
    Allow,
    Reject,
    Disambiguate,
    Describe,
    Improve,
    Tier,
    Sync,
    Share,
    Unshare,
    Undo,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Actor {
    Curator,
    /// A person, an agent or another tool.
    Outside,
}

/// All that a commit says about its change.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    pub action: Action,
    pub name: String,
    pub key: Key,
    pub reason: String,
    pub actor: Actor,
    /// Shared by all the changes of one command.
    pub operation: String,
    /// The commit that this one reverses.
    pub undoes: Option<Id>,
    /// On the shared branch, where the change was made.
    pub machine: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub id: Id,
    /// The ids that it had before `curator forget` wrote history again.
    pub former_ids: Vec<Id>,
    pub parent: Option<Id>,
    pub time: Time,
    pub note: Note,
}

impl Action {
    /// Whether it gives a skill text that the skill has never had, which only its owner may do.
    pub fn writes_new_text(self) -> bool {
        matches!(self, Self::Merge | Self::Rename | Self::Repoint | Self::Describe | Self::Improve)
    }
}

impl Note {
    /// Users' text is kept to one line, so that it cannot add a trailer.
    pub fn message(&self) -> String {
        let Self { action, key, actor, operation, .. } = self;
        let name = one_line(&self.name);
        let reason = one_line(&self.reason);
        let undoes = self.undoes.map(|commit| format!("Undoes: {commit}\n")).unwrap_or_default();
        let machine =
            self.machine.as_ref().map(|machine| format!("Machine: {machine}\n")).unwrap_or_default();
        format!(
            "{action} {name}\n\n{reason}\n\n\
             Action: {action}\nSkill: {name}\nKey: {key}\nActor: {actor}\n\
             Operation: {operation}\n{undoes}{machine}"
        )
    }

    /// The message for a commit that takes the place of `old`. `undone` is the old and the new id of
    /// the commit that it reverses.
    pub fn rewritten(message: &str, old: Id, undone: Option<(Id, Id)>) -> String {
        let renamed =
            |(old, new): (Id, Id)| message.replace(&format!("\nUndoes: {old}"), &format!("\nUndoes: {new}"));
        format!("{}\nWas: {old}\n", undone.map_or(message.to_owned(), renamed).trim_end())
    }

    pub fn former_ids(message: &str) -> Vec<Id> {
        let trailers = message.rsplit_once("\n\n").unwrap_or_default().1.lines();
        trailers.filter_map(|line| line.strip_prefix("Was: ")?.to_owned().try_into().ok()).collect()
    }

    pub fn parse(message: &str) -> Option<Self> {
        let (prose, trailers) = message.rsplit_once("\n\n")?;
        let trailer =
            |name: &str| trailers.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        Some(Self {
            action: trailer("Action")?.parse().ok()?,
            name: trailer("Skill")?.to_owned(),
            key: trailer("Key")?.to_owned().into(),
            reason: prose.split_once("\n\n").map_or("", |(_, reason)| reason).to_owned(),
            actor: trailer("Actor")?.parse().ok()?,
            operation: trailer("Operation")?.to_owned(),
            undoes: trailer("Undoes").and_then(|id| id.to_owned().try_into().ok()),
            machine: trailer("Machine").map(str::to_owned),
        })
    }
}

impl Entry {
    /// Whether `typed` is the start of this entry's id, and long enough to mean it.
    pub fn has_id(&self, typed: &str) -> bool {
        let mut ids = self.former_ids.iter().chain([&self.id]);
        typed.len() >= 4 && ids.any(|id| id.to_string().starts_with(&typed.to_lowercase()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn no_name_or_reason_can_forge_a_trailer(text in "(\n|\r|\0| |é|Action: undo|Key: other){0,8}") {
            let note = Note {
                action: Action::Edit,
                name: text.clone(),
                key: "a-1".to_owned().into(),
                reason: text.clone(),
                actor: Actor::Outside,
                operation: "op1".into(),
                undoes: None,
                machine: None,
            };
            let read = Note::parse(&note.message()).unwrap();
            prop_assert_eq!((read.action, read.key, read.name), (Action::Edit, note.key, one_line(&text)));
        }
    }
}
