use std::path::Path;

use proptest::prelude::*;

use super::{Document, FILE_NAME};

fn document(text: &str) -> Document {
    Document::parse(text.to_owned(), Path::new(FILE_NAME)).unwrap()
}

#[test]
fn reads_descriptions_as_the_hosts_do() {
    for (head, expected) in [
        ("description: Use when: x", "Use when: x"),
        ("description: plain\nargument-hint: [x] [y]", "plain"),
        ("description: >-\n  folded\n  text", "folded text"),
        ("description: |\n  kept\n  apart", "kept\napart"),
        ("description: \"say \"hi\" twice\"", "say \"hi\" twice"),
        ("description: Use when: x\n  and more", "Use when: x and more"),
        ("Description: no", "no"),
        ("description：全角冒号", "全角冒号"),
    ] {
        let skill = document(&format!("---\nname: a\n{head}\n---\nBody\n"));
        assert_eq!((skill.name().unwrap(), skill.description()), ("a".into(), expected.into()));
        assert_eq!(skill.body(), "Body\n");
    }
}

#[test]
fn one_broken_entry_does_not_hide_the_others() {
    let skill = document(
        "---\ndescription: a: b\ndependencies:\n- x\n- y\nmetadata:\n  note: c: d\n  pinned: yes\n---\n",
    );
    assert_eq!(skill.list("dependencies"), ["x", "y"]);
    assert!(skill.flag("pinned"));
}

#[test]
fn lists_come_as_lists_or_strings_from_any_level() {
    let skill = document("---\ntags: a, b\nmetadata:\n  hermes:\n    tags: [b, 磁盘]\n---\n");
    assert_eq!(skill.list("tags"), ["a", "b", "磁盘"]);
}

#[test]
fn numbers_keep_their_spelling() {
    let skill = document("---\nname: 007\nversion: 1.10\n---\n");
    assert_eq!((skill.name().unwrap(), skill.scalar("version").unwrap()), ("007".into(), "1.10".into()));
}

#[test]
fn a_rule_in_the_body_is_not_frontmatter() {
    let skill = document("# Title\n---\nname: a\n---\n");
    assert_eq!(skill.name(), None);
}

#[test]
fn an_alias_bomb_costs_only_its_own_entries() {
    let mut head = "name: a\nl0: &l0 [x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..12 {
        let below = vec![format!("*l{}", level - 1); 9].join(", ");
        head += &format!("l{level}: &l{level} [{below}]\n");
    }
    assert_eq!(document(&format!("---\n{head}---\n")).name().unwrap(), "a");
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn line_ends_and_leading_blanks_change_nothing(
        description in "[a-z][a-z :\\[\\]磁盘]{0,20}[a-z]",
        line_end in "\n|\r\n|\r",
        lead in "\u{feff}?\n{0,2}",
    ) {
        let clean = format!("---\nname: a\ndescription: {description}\ntags:\n  - t\n---\nBody");
        let (clean, saved) = (document(&clean), document(&format!("{lead}{clean}").replace('\n', &line_end)));
        prop_assert_eq!(saved.description(), clean.description());
        prop_assert_eq!(saved.list("tags"), ["t"]);
        prop_assert_eq!(saved.body(), "Body");
    }

    #[test]
    fn the_body_survives_any_frontmatter(head in "([a-c:：#&*\"'\\[\\]{}|>é \t\r\n]|- ){0,60}") {
        let skill = document(&format!("---\n{head}\n---\nBody"));
        prop_assert_eq!(skill.body(), "Body");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn an_edit_changes_one_field_and_keeps_every_other_line(
        tags in prop::sample::select(vec!["tags: [a]\n", "Tags:\n- a\n", "tags: a\n", "metadata:\n  tags:\n    - a\n"]),
        description in "description: (x|Use when: x|>\n  x\n  y)\n",
        line_end in "\n|\r\n",
    ) {
        let text = format!("---\nname: a # mine\n{description}\n# why\n{tags}hint: [x] [y]\n---\nBody");
        let skill = document(&text.replace('\n', &line_end));
        let edited = document(&document(&skill.with_field("description", &"b: #c".into())).with_items("tags", &["b".into()]));
        prop_assert_eq!((edited.description(), edited.list("tags")), ("b: #c".into(), vec!["a".into(), "b".into()]));
        for kept in ["name: a # mine\n", "\n\n# why\n", "hint: [x] [y]\n---\nBody"] {
            let kept = kept.replace('\n', &line_end);
            prop_assert!(edited.text().contains(&kept));
        }
        prop_assert_eq!(document(&skill.with_field("pinned", &true.into())).without_field("pinned"), skill.text());
    }
}
