//! The words of a text that may be the name of a skill.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// `N` stands for a name, and `Q` for a quotation mark.
const MARKED: [&str; 7] = [
    r#"(?m)(?:^|[ \t"'`(])[/$](N)(?:$|[ \t\r"'`),.;])"#,
    r"(?i-u:skill(?:s|_view|_name)?)Q?(?:[(:=] *\[?(?:name ?= ?)?Q?| +Q)(N(?:Q?, ?Q?N)*)",
    r"(?i-u:--skills?|(?:use|load|run|invoke|call)s? (?:the )?skill) Q?(N(?:,N)*)",
    // Apart from the last, where each match would first be tried as this one, to the end of its line.
    r"(?i-u:hermes(?u:.*) -s) Q?(N(?:,N)*)",
    r"(?:(?i-u:the|use|load|run|invoke) |Q)(N)Q* (?i-u:skill)",
    r"(N)Q* ?技能",
    r"技能[ ：]*Q?(N)",
];
/// In instructions, a word in backticks or with a hyphen is taken for a name too.
const LIKELY: [&str; 2] = [r"`(N|\p{Han}+)`", r#"(?m)(?:^|[^A-Za-z0-9_./@-])([A-Za-z0-9]+[-_]N)"#];

/// Where the text says that a word is a skill, as in `/deploy` or "the deploy skill".
pub fn marked(text: &str) -> Vec<Range<usize>> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(&MARKED));
    if may_mark_a_name(text) { find(&PATTERNS, text) } else { Vec::new() }
}

/// Most settings are single words, for which the patterns need not even be compiled.
pub fn may_mark_a_name(text: &str) -> bool {
    text.contains(['/', '$', '技']) || ["kill", "KILL", " -s "].iter().any(|mark| text.contains(mark))
}

pub fn likely(text: &str) -> Vec<Range<usize>> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| compile(&LIKELY));
    [marked(text), if text.contains(['`', '-', '_']) { find(&PATTERNS, text) } else { Vec::new() }].concat()
}

/// Whether the text or list under this key of a settings file is made of skills' names.
pub fn is_skill_key(key: &str) -> bool {
    key.to_lowercase().trim_end_matches('s').ends_with("skill")
}

/// Whether what is under this key is turned off, and so is not needed.
pub fn is_negative_key(key: &str) -> bool {
    let key = key.to_lowercase();
    ["disabled", "deny", "disallowed", "ignored", "exclude"].iter().any(|word| key.contains(word))
}

/// Whether the entry of one skill, or of one path, turns it off.
pub fn is_switched_off(entry: &serde_json::Value) -> bool {
    *entry == false || entry["enabled"] == false || *entry == "deny" || *entry == "off"
}

fn compile(patterns: &[&str]) -> Vec<Regex> {
    let name = "[A-Za-z0-9](?:[A-Za-z0-9_.:-]*[A-Za-z0-9])?";
    let one = |pattern: &&str| Regex::new(&pattern.replace('N', name).replace('Q', r#"["'`*“”「」]"#));
    patterns.iter().map(|pattern| one(pattern).expect("a test compiles them")).collect()
}

fn find(patterns: &[Regex], text: &str) -> Vec<Range<usize>> {
    let lists = patterns
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text))
        .filter_map(|captures| captures.get(1));
    let names = lists
        .flat_map(|list| list.as_str().split([',', ' ', '"', '\'', '`']))
        .filter(|name| !name.is_empty());
    let start = |name: &str| name.as_ptr().addr() - text.as_ptr().addr();
    names.map(|name| start(name)..start(name) + name.len()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has(found: fn(&str) -> Vec<Range<usize>>, text: &str, name: &str) -> bool {
        found(text).into_iter().any(|range| &text[range] == name)
    }

    #[test]
    fn an_everyday_word_is_a_name_only_where_it_is_marked_as_one() {
        for text in [
            "Run /deploy.",
            "claude -p \"$deploy now\"",
            "Skill(deploy)",
            "skill_view(name=\"deploy\")",
            "hermes chat --skills notes,deploy",
            "Always use the **deploy** skill first",
            "skills: [\"notes\", \"deploy\"]",
            "先用 deploy 技能",
        ] {
            assert!(has(marked, text, "deploy"), "{text}");
        }
        for text in ["We deploy on Fridays.", "It takes skill to deploy", "see /deploy/notes or ./deploy"] {
            assert!(!has(likely, text, "deploy"), "{text}");
        }
        assert!(
            has(likely, "Follow pdf-tables.", "pdf-tables") && !has(likely, "pdf-tables-2", "pdf-tables")
        );
    }
}
