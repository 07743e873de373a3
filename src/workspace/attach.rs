//! Giving a library that has moved its history back.

use std::fs;
use std::path::{Path, PathBuf};

use super::libraries::anchored;
use super::{Library, Store};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::library;

pub struct Attached {
    pub old_root: PathBuf,
    /// Where the history went that the new place had gathered meanwhile.
    pub set_aside: Option<PathBuf>,
}

/// The roots that have a history but no longer exist.
pub fn orphans(context: &Context) -> Vec<PathBuf> {
    stores(context).into_iter().map(|(root, _)| root).filter(|root| !root.exists()).collect()
}

/// Without `old_root`, takes the only history whose library is gone.
pub fn attach(context: &Context, library: &Library, old_root: Option<&Path>) -> Result<Attached> {
    library::require_root(&library.root)?;
    let orphans = orphans(context);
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
    let new = Store::of(context, library);
    let found = stores(context).into_iter().find(|(root, store)| *root == wanted && store.dir != new.dir);
    let (old_root, old) =
        found.ok_or_else(|| unclear(&format!("no other history is kept for {}", wanted.display())))?;

    let _old_lock = old.lock()?;
    let mut set_aside = None;
    if new.dir.exists() {
        let _new_lock = new.lock()?;
        let aside = context.data_dir().join("set-aside").join(&context.operation);
        library::relocate(&new.dir, &aside)?;
        set_aside = Some(aside);
    }
    library::relocate(&old.dir, &new.dir)?;
    let root = library.real_root().to_string_lossy().into_owned();
    new.save_ledger(&super::Ledger { root, ..new.ledger()? })?;
    Ok(Attached { old_root, set_aside })
}

fn stores(context: &Context) -> Vec<(PathBuf, Store)> {
    let stores = fs::read_dir(Store::parent(context))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| Store { dir: entry.path() });
    let mut found: Vec<_> = stores
        .filter_map(|store| {
            Some((PathBuf::from(store.ledger().ok().filter(|it| !it.root.is_empty())?.root), store))
        })
        .collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}
