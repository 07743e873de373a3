//! The tools with which an agent sees families, and proposes an umbrella for one.

use std::path::Path;

use serde::Serialize;

use super::tools::Tools;
use crate::error::{Error, Result};
use crate::observe::{Machine, Prefer, Skill, Snapshot};
use crate::ops::{self, Target, Text};
use crate::txn::Transaction;
use crate::{duplicate, files, skill};

#[derive(Serialize)]
pub struct Families {
    families: Vec<Family>,
}

#[derive(Serialize)]
struct Family {
    library: String,
    name: String,
    members: Vec<Member>,
    reasons: Vec<String>,
}

#[derive(Serialize)]
struct Member {
    name: String,
    path: String,
    description: String,
}

#[derive(Serialize)]
pub struct Submitted {
    id: String,
    /// The command with which the owner looks at it.
    review: String,
}

impl Tools {
    pub fn list_families(&self) -> Result<Families> {
        let machine = Machine::read(&self.context, &self.libraries)?;
        let member = |skill: &Skill| Member {
            name: skill.name().to_owned(),
            path: skill.path().to_owned(),
            description: skill.summary.description.clone(),
        };
        let family = |family: duplicate::Family| Family {
            library: machine.snapshots[family.members[0].library].library.name.clone(),
            members: family.members.iter().map(|id| member(&machine[*id])).collect(),
            name: family.name,
            reasons: family.reasons,
        };
        Ok(Families {
            families: duplicate::families(&self.context, &machine).into_iter().map(family).collect(),
        })
    }

    pub fn propose_umbrella(&self, names: &[String], content: &str) -> Result<Submitted> {
        let source = Path::new("content");
        let text = files::read_stream(content.as_bytes(), source, skill::MAX_BYTES)?;
        let draft = duplicate::Draft::parse(text.clone(), source)?;
        if draft.name().is_empty() {
            return Err(Error::new("the draft has no name").with_hint("give it a `name` in its frontmatter"));
        }
        if !draft.secrets.is_empty() {
            return Err(
                Error::new("the draft has a secret in it").with_hint("take it out, and propose it again")
            );
        }
        let mut transaction = Transaction::look(&self.context, &self.libraries)?;
        let has_all = |snapshot: &&Snapshot| names.iter().all(|name| !snapshot.named(name).is_empty());
        let snapshot = match transaction.machine().snapshots.iter().find(has_all) {
            Some(snapshot) if names.len() > 1 => snapshot,
            _ => {
                return Err(Error::new("`skills` has to name two or more skills of one library")
                    .with_hint("`list_families` gives some"));
            }
        };
        let target = Target::named(snapshot, draft.name())?;
        let members = target.members(snapshot.resolve_all(names, Prefer::Live)?);
        // An agent learns now, and not the owner later, that its draft cannot be used.
        drop(ops::merge(snapshot, &members, draft.name(), Text::Whole(&text), true)?);
        let evidence = vec!["an agent wrote its SKILL.md, and nothing has scored that".to_owned()];
        let proposal = duplicate::umbrella_proposal(draft.name(), &members, Some(text), evidence);
        let submitted = Submitted {
            review: snapshot.library.command(&["proposals", &proposal.id]),
            id: proposal.id.clone(),
        };
        transaction.add_proposals(proposal.library, vec![proposal])?;
        Ok(submitted)
    }
}
