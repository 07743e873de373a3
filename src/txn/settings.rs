//! Making the changes that a plan has for the agents' own files.

use std::path::Path;

use crate::error::{Error, Result};
use crate::files;
use crate::host;
use crate::model::SettingChange;

/// Fails if the change cannot be made, and writes nothing.
pub fn check(change: &SettingChange) -> Result<()> {
    new_text(change).map(drop)
}

/// Making a change a second time does nothing.
pub fn apply(change: &SettingChange) -> Result<()> {
    new_text(change)?.map_or(Ok(()), |(file, text)| files::replace(file, text.as_bytes()))
}

fn new_text(change: &SettingChange) -> Result<Option<(&Path, String)>> {
    match change {
        SettingChange::KeepPlugin { .. } => Ok(None),
        SettingChange::Plugin { file, keys, enabled, .. } => {
            Ok(Some((file, host::with_switch(file, keys, *enabled)?)))
        }
        SettingChange::Repoint { file, before, after, .. } => {
            // The agent may have written to the file since.
            let current = host::read_exactly(file)?;
            let merge = similar::TextMerge::from_lines(before.as_str(), current.as_str(), after.as_str());
            if merge.is_conflicted() {
                return Err(Error::in_file(file, "has since been edited in the same place").with_hint(
                    "nothing was changed; put those lines back as they were, or make the change by hand",
                ));
            }
            Ok(Some((file, merge.to_string())))
        }
    }
}
