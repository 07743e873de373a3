//! Small changes to a text: reading them from a reply, ranking them, and applying them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Deserializer, Value};

use crate::words::shorten;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Edit {
    /// Below the line that has `after`, or else at the end.
    Add {
        text: String,
        after: Option<String>,
    },
    Delete {
        old: String,
    },
    Replace {
        old: String,
        #[serde(alias = "new")]
        text: String,
    },
}

impl Edit {
    /// Models wrap JSON in prose and fences. An edit that is malformed is left out.
    pub fn all_in(reply: &str) -> Vec<Self> {
        let value_at = |(at, _)| Deserializer::from_str(&reply[at..]).into_iter::<Value>().next()?.ok();
        let edits = |value: Value| {
            let list = value.get("edits").unwrap_or(&value);
            let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
            Some(items.iter().filter_map(|item| Self::deserialize(item).ok()).collect::<Vec<_>>())
                .filter(|edits| !edits.is_empty())
        };
        reply.match_indices(['{', '[']).take(50).filter_map(value_at).find_map(edits).unwrap_or_default()
    }

    /// Those suggested most often come first, and otherwise the earlier.
    pub fn ranked(suggested: Vec<Self>) -> Vec<Self> {
        let mut votes: Vec<(Self, usize)> = Vec::new();
        let mut places = HashMap::new();
        for edit in suggested {
            let place = *places.entry(edit.gist()).or_insert(votes.len());
            match votes.get_mut(place) {
                Some((_, count)) => *count += 1,
                None => votes.push((edit, 1)),
            }
        }
        votes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        votes.into_iter().map(|(edit, _)| edit).collect()
    }

    /// The same for edits that differ only in case, spacing and where an addition goes.
    pub fn gist(&self) -> [String; 2] {
        self.parts().map(|part| crate::search::fold(part).split_whitespace().collect())
    }

    /// `None` if it does not fit the text, or would change nothing. An addition follows a `separator`.
    pub fn applied(&self, to: &str, separator: &str) -> Option<String> {
        let [old, new] = self.parts();
        let result = match self {
            Self::Add { .. } if to.contains(new.trim()) => return None,
            Self::Add { after, .. } => {
                let line_end = |at: usize| to[at..].find('\n').map(|length| at + length);
                let anchor = after
                    .as_deref()
                    .filter(|after| !after.is_empty())
                    .and_then(|after| line_end(to.find(after)?));
                let (before, rest) = to.split_at(anchor.unwrap_or(to.trim_end().len()));
                [before, if before.is_empty() { "" } else { separator }, new.trim(), rest].concat()
            }
            _ if old.is_empty() => return None,
            _ => to.replacen(old, new, 1),
        };
        (result != to && !result.trim().is_empty()).then_some(result)
    }

    pub fn in_words(&self) -> String {
        match self.parts().map(|part| shorten(part, 100)) {
            [old, new] if old.is_empty() => format!("add \"{new}\""),
            [old, new] if new.is_empty() => format!("delete \"{old}\""),
            [old, new] => format!("replace \"{old}\" with \"{new}\""),
        }
    }

    fn parts(&self) -> [&str; 2] {
        match self {
            Self::Add { text, .. } => ["", text],
            Self::Delete { old } => [old, ""],
            Self::Replace { old, text } => [old, text],
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn edits_are_found_in_prose_ranked_by_votes_and_applied() {
        let reply = r#"Sure [1]: ```json {"edits": [{"op": "delete", "old": "b\n"}, {"op": "?"},
            {"op": "add", "text": "x", "after": "a"}, {"op": "add", "text": " X"}]} ```"#;
        let edits = Edit::ranked(Edit::all_in(reply));
        let texts: Vec<_> = edits.iter().map(|edit| edit.applied("a\nb\nc\n", "\n").unwrap()).collect();
        assert_eq!(texts, ["a\nx\nb\nc\n", "a\nc\n"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn no_edit_empties_a_text(text in "[aé \n]{0,8}", old in "[aé \n]{0,3}", new in "[aé \n]{0,3}") {
            let add = Edit::Add { text: new.clone(), after: Some(old.clone()) };
            for edit in [add, Edit::Delete { old: old.clone() }, Edit::Replace { old, text: new }] {
                prop_assert!(edit.applied(&text, "\n").is_none_or(|result| !result.trim().is_empty()));
            }
        }
    }
}
