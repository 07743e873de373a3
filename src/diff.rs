//! Unified diffs.

use std::time::Duration;

use similar::TextDiff;

use crate::secret;

/// After this long the diff is still right, only longer than it need be.
const DEADLINE: Duration = Duration::from_secs(2);

/// Each side is a label and the bytes. Secrets are hidden first, since a part of one would not be recognised.
pub fn unified((old_label, old): (&str, &[u8]), (new_label, new): (&str, &[u8])) -> String {
    if old != new && (old.contains(&0) || new.contains(&0)) {
        return format!("Binary files {old_label} and {new_label} differ\n");
    }
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let differs = old != new;
    let (old, new) = (secret::hide(&old), secret::hide(&new));
    if differs && old == new {
        return format!("Files {old_label} and {new_label} differ only in a secret\n");
    }
    let diff = TextDiff::configure().timeout(DEADLINE).diff_lines(&*old, &*new);
    diff.unified_diff().header(old_label, new_label).to_string()
}
