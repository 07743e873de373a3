//! Giving a library that has moved its history back.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::library;
use crate::observe::{Library, anchored};
use crate::store::{LocalState, RecordCopy, Store};

pub struct Attached {
    pub old_root: PathBuf,
    /// Where the history went that the new place had gathered meanwhile.
    pub set_aside: Option<PathBuf>,
}

pub fn attach(context: &Context, library: &Library, old_root: Option<&Path>) -> Result<Attached> {
    library::require_root(&library.root)?;
    let _lock = Store::lock_all(context)?;
    let (old, state) = history_to_attach(context, library, old_root)?;
    let old_root = PathBuf::from(&state.root);
    let new = Store::usual(context, &library.root);
    let mut set_aside = None;
    if new.dir.exists() {
        let aside = new.set_aside(&context.operation);
        library::relocate(&new.dir, &aside)?;
        set_aside = Some(aside);
    }
    move_store(&old, &new)?;
    let root = library.real_root().to_string_lossy().into_owned();
    new.save(&LocalState { root, given_root: String::new(), ..state })?;
    Ok(Attached { old_root, set_aside })
}

/// Without `old_root`, it is the only history whose library is gone.
pub fn history_to_attach(
    context: &Context,
    library: &Library,
    old_root: Option<&Path>,
) -> Result<(Store, LocalState)> {
    let orphans: Vec<_> = Store::orphans(context).into_iter().map(|(_, root)| root).collect();
    let unclear = |what: &str| {
        let roots: Vec<_> = orphans.iter().map(|root| root.to_string_lossy()).collect();
        let hint = if roots.is_empty() {
            "give the path that the library had".to_owned()
        } else {
            format!("give one of: {}", roots.join(", "))
        };
        Error::new(what).with_hint(hint)
    };
    let wanted = match (old_root, &orphans[..]) {
        (Some(root), _) => anchored(root)?,
        (None, [only]) => only.clone(),
        (None, _) => return Err(unclear("cannot tell which history to attach")),
    };
    let new = Store::usual(context, &library.root);
    let found =
        Store::all(context).into_iter().find(|(store, state)| wanted == state.root && store.dir != new.dir);
    found.ok_or_else(|| unclear(&format!("no other history is kept for {}", wanted.display())))
}

/// The store of a library that has moved behind a link is renamed to match, as its old place may get
/// another library.
pub(super) fn settle_store(context: &Context, library: &Library) -> Result<Store> {
    let found = library.store(context);
    let usual = Store::usual(context, &library.root);
    if found.dir != usual.dir && !usual.dir.exists() {
        move_store(&found, &usual)?;
    }
    Ok(usual)
}

/// The second copy of the records is written again at the new place.
fn move_store(from: &Store, to: &Store) -> Result<()> {
    RecordCopy::discard(&from.record_copy())?;
    RecordCopy::discard(&to.record_copy())?;
    library::relocate(&from.dir, &to.dir)
}
