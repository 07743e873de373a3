//! The proposals that await the owner, of every kind.

use crate::error::Result;
use crate::model::Proposal;
use crate::observe::Snapshot;
use crate::store::ProposalFile;
use crate::{lifecycle, route};

/// Those that are stored, and those that follow from the logs.
pub fn pending(snapshot: &Snapshot, stored: ProposalFile) -> Result<Vec<Proposal>> {
    let mut proposals = stored.proposals;
    proposals.extend(lifecycle::restore_proposals(snapshot));
    proposals.extend(lifecycle::unused_plugins(snapshot, |_| None));
    proposals.extend(route::rule_proposals(snapshot)?);
    proposals.retain(|proposal| snapshot.is_open(proposal));
    Ok(proposals)
}
