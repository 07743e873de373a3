//! The audit's rules, its score, what it says of each host, and its drafts.

use serde_json::Value;

use crate::samples::{PDF, PDF_AGAIN, Sample, TUNNEL};
use crate::world::{NOTHING, Reply, World, rows, says};

const SOUND: &str = "Resize photos for the web. Use when an image is too heavy. Not for video.";
const TERSE: Sample = Sample::new(
    "photos",
    "Photo helper",
    "# Photos\n\nResizes and compresses photos for a web page.\n\n\
     ## When to use\n\n- When an image is too heavy\n- Making thumbnails\n\n\
     Use these instead:\n\n- Inkscape for logos\n\n\
     ## When not to use\n\n- Cutting video clips - use ffmpeg\n",
);

impl World {
    fn described(&self, name: &str, description: &str) -> &Self {
        self.write(
            &format!("{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {description}\n---\n"),
        )
    }

    #[track_caller]
    fn health(&self, path: &str) -> Value {
        let skills = self.json("audit")["skills"].take();
        skills.as_array().unwrap().iter().find(|skill| skill["path"] == path).unwrap().clone()
    }

    /// What cost a skill points, as "rule severity deduction".
    #[track_caller]
    fn deductions(&self, path: &str) -> Vec<String> {
        let mut found = rows(&self.health(path)["findings"], &["rule", "severity", "deduction"]);
        found.retain(|row| !row.ends_with(" 0"));
        found
    }

    /// Every finding whose rule begins so, as "rule message".
    #[track_caller]
    fn findings(&self, rule: &str) -> Vec<String> {
        let audit = self.json("audit");
        let lists = [&audit].into_iter().chain(audit["skills"].as_array().unwrap());
        let found = lists.flat_map(|it| rows(&it["findings"], &["rule", "message"]));
        found.filter(|row| row.starts_with(rule)).collect()
    }

    #[track_caller]
    fn drafted(&self, path: &str) -> Value {
        self.health(path)["prescription"]["description"].take()
    }
}

#[test]
fn a_sound_description_scores_100_in_english_and_chinese() {
    let world = World::generic();
    world.described("photos", SOUND);
    world.described(
        "disk",
        "分析磁盘空间，找出哪些文件可以安全删除。当用户说磁盘满了时使用。不适用于数据恢复。",
    );
    assert_eq!(rows(&world.json("audit --strict")["skills"], &["score", "prescription"]), ["100 null"; 2]);
}

#[test]
fn each_fault_of_wording_costs_its_points() {
    for (description, expected) in [
        ("Use when resizing. Not for video.", "short-description review 30"),
        ("Resize photos for the web. Use when an image is too heavy.", "no-exclusions review 25"),
        ("Resize photos and make thumbnails. Not for video.", "weak-triggers hint 15"),
        ("Help with various photos. Use when one is heavy. Not for video.", "vague-words review 10"),
        ("Photo stuff and more. Use when one is too heavy. Not for video.", "vague-words review 15"),
        (
            "帮我处理各种图片，压缩尺寸并且生成网页缩略图。当用户说图片太大时使用。不适用于视频剪辑。",
            "vague-words review 20",
        ),
    ] {
        assert_eq!(World::generic().described("photos", description).deductions("photos"), [expected]);
    }
}

#[test]
fn a_missing_name_or_description_is_fatal_and_fails_only_a_strict_audit() {
    let world = World::generic();
    world.write("a/SKILL.md", format!("---\ndescription: {SOUND}\n---\n"));
    world.write("b/SKILL.md", "---\nname: b\nexclusions: video\ntriggers: resize, thumbnail\n---\n");
    assert_eq!(world.deductions("a"), ["no-name fatal 20"]);
    assert_eq!(world.deductions("b"), ["no-description fatal 40"]);
    assert_eq!(rows(&world.json_exiting(1, "audit --strict")["skills"], &["score"]), ["80", "60"]);
}

#[test]
fn triggers_may_be_too_narrow_or_too_broad() {
    let many: Vec<_> = (0..21).map(|number| format!("photo{number}")).collect();
    for (triggers, fault) in
        [("resize", "narrow"), ("help, task", "any task"), (&many.join(", "), "too many")]
    {
        let world = World::generic();
        says(&world.skill_with("a", "a", &format!("triggers: {triggers}")).findings("weak")[0], &[fault]);
    }
}

#[test]
fn an_unreadable_skill_scores_nothing_and_the_rest_are_audited() {
    let world = World::generic();
    world.described("photos", SOUND).write("huge/SKILL.md", "x".repeat(5 << 20));
    assert_eq!(world.deductions("huge"), ["unreadable fatal 100"]);
    assert_eq!(world.health("photos")["score"], 100);
}

#[test]
fn the_policy_sets_deductions_and_switches_rules_off() {
    let world = World::generic();
    world
        .skill("a")
        .policy("[audit]\noff = ['no-exclusions']\nshortest_description = 5\ndeductions.weak-triggers = 7");
    assert_eq!(world.deductions("a"), ["weak-triggers hint 7"]);
    says(world.policy("[audit]\noff = ['no-such']").fails("audit"), &["no-exclusions"]);
}

#[test]
fn size_is_a_warning_from_30_and_serious_above_50() {
    let world = World::hermes();
    for (size, code, expected) in
        [(29, 0, None), (30, 0, Some("warning")), (50, 0, Some("warning")), (51, 1, Some("serious"))]
    {
        let audit = world.skills(size).json_exiting(code, "audit --strict");
        assert_eq!(rows(&audit["findings"], &["severity"]), Vec::from_iter(expected));
    }
}

#[test]
fn a_skill_is_installed_twice_by_name_or_by_content_and_is_then_no_conflict() {
    for copy in [PDF_AGAIN.named("PDF_Tables"), PDF.named("other")] {
        let world = World::generic();
        world.add(&[PDF, copy]);
        says(world.deductions("pdf-tables").join(" "), &["installed-twice fatal 25"]);
        assert_eq!(world.findings("conflict"), NOTHING);
    }
}

#[test]
fn one_skill_copied_into_two_roots_that_a_host_reads_is_installed_twice() {
    let world = World::codex();
    world.add(&[PDF]).add_at("~/.codex/skills/pdf-tables", PDF);
    says(&world.findings("installed-twice")[0], &[".codex/skills/pdf-tables", "identical"]);
}

#[test]
fn competing_descriptions_conflict_and_at_most_three_count() {
    let world = World::generic();
    for name in ["a1", "b2", "c3", "d4", "e5"] {
        world.described(name, SOUND);
    }
    assert_eq!(rows(&world.add(&[TUNNEL]).json("audit")["conflicts"], &["strong"]), ["true"; 10]);
    assert_eq!(world.deductions("a1"), ["conflict review 12"; 3]);
    says(world.text("audit"), &["approximation"]);
}

#[test]
fn shared_triggers_are_a_conflict() {
    let world = World::generic();
    world.add(&[PDF.with("triggers: invoice, ledger"), TUNNEL.with("triggers: invoice, bastion")]);
    assert_eq!(rows(&world.json("audit")["conflicts"], &["overlap", "strong"]), ["0.333 false"]);
}

#[test]
fn what_the_router_confuses_is_a_conflict() {
    let world = World::generic();
    says(&world.add(&[PDF]).described("x", "Tables as CSV").findings("conflict")[0], &["the router gives"]);
}

#[test]
fn a_large_audit_leads_with_duplicates_and_stays_short() {
    let world = World::generic();
    let text = world.skills(120).add(&[PDF]).add_at("again", PDF).text("audit");
    says(text.lines().nth(1).unwrap(), &["1. Keep one copy", "curator duplicates"]);
    says(&text, &["SIZE", "INSTALLED TWICE", "CONFLICTING PAIRS", "HEALTH", "PRESCRIPTIONS"]);
    assert!(!text.contains("curator tier"), "this host cannot load on demand");
    says(World::claude().skills(60).text("audit"), &["Load on demand 55 listed skills: curator tier"]);
    assert!(text.lines().count() < 70);
    says(world.text("audit --all"), &["s119", "it does not say what it is not for"]);
}

#[test]
fn an_audit_of_a_folder_needs_no_set_up_and_writes_only_its_cache() {
    let world = World::generic();
    let before = world.add(&[PDF, TUNNEL]).snapshot("~/");
    let audit = |dir| Reply::of(&mut world.unrooted(&format!("audit --json {dir}"))).expect(0).json();
    assert_eq!(rows(&audit("skills")["skills"], &["name"]).len(), 2);
    assert_eq!(rows(&audit("skills/pdf-tables")["skills"], &["name"]), ["pdf-tables"]);
    assert_eq!(world.remove("~/.cache").snapshot("~/"), before);
    says(World::generic().text("audit"), &["no live skills"]);
}

#[test]
fn violations_of_the_specification_cost_no_points() {
    let long = format!("name: a\ndescription: {}", "x".repeat(1025));
    for (head, rule) in [
        ("name: a\ndescription: Use when: x", "spec-yaml"),
        ("name: a\ndescription: d\nallowed-tools: [Read]", "spec-yaml"),
        ("name: a\nname: a\ndescription: d", "spec-yaml"),
        ("name: a\ndescription: d\nversion: 1", "spec-fields"),
        ("name: A\ndescription: d", "spec-name"),
        ("name: b\ndescription: d", "spec-name"),
        (&long, "spec-description"),
        ("name: a\ndescription: d\ncompatibility:\n  - linux", "spec-compatibility"),
        ("just words", "spec-frontmatter"),
    ] {
        let world = World::generic();
        says(&world.write("a/SKILL.md", format!("---\n{head}\n---\n")).findings("spec-")[0], &[rule]);
        assert!(!world.deductions("a").concat().contains("spec-"));
    }
}

#[test]
fn frontmatter_is_scored_as_the_hosts_read_it() {
    for field in [
        "Use when: photos are too heavy for the web. Not for video.\nargument-hint: [x] [y]",
        ">\n  Resize photos. Use when one is too heavy.\n  Not for video.",
    ] {
        let text = format!("---\nname: a\ndescription: {field}\n---\n").replace('\n', "\r\n");
        assert_eq!(World::generic().write("a/SKILL.md", text).health("a")["score"], 100);
    }
}

#[test]
fn broken_links_and_missing_metadata_cost_no_points() {
    let world = World::generic();
    let body = "[a](here.md#top) [b](gone.md) [c](https://example.com) `[d](code.md)`";
    world.described("a", SOUND).append("a/SKILL.md", body).write("a/here.md", "");
    assert_eq!(world.findings("broken"), ["broken-link it links to what is not there: gone.md"]);
    assert_eq!(world.findings("router"), ["router-metadata it has no domain, triggers, health_status"]);
    assert_eq!(world.health("a")["score"], 100);
}

#[test]
fn hermes_cuts_off_a_distinguishing_word_after_character_57() {
    let (world, opening) = (World::hermes(), "Upload, download, list and delete the files that are kept in");
    world.described("a", &format!("{opening} Dropbox")).described("b", &format!("{opening} OneDrive"));
    says(&world.findings("host-cuts")[0], &["Hermes", "57 characters", "dropbox"]);
}

#[test]
fn the_skills_beyond_a_hosts_budget_are_named() {
    let world = World::at(".openclaw/skills");
    world.skills(8).write("~/.openclaw/openclaw.json", "{skills: {limits: {maxSkillsInPrompt: 2}}}");
    says(&world.findings("host-budget")[0], &["OpenClaw", "2 skills", "6: s02"]);
    says(world.text("audit --all"), &["s02, s03, s04, s05, s06, s07"]);
}

#[test]
fn the_hosts_that_still_load_an_underscore_archive_are_named() {
    let found = World::claude().skill("_archive/a").skill(".archive/b").findings("host-").concat();
    says(&found, &["_archive/a", "Hermes", "Codex", "OpenClaw"]);
    assert!(!found.contains("Claude") && !found.contains(".archive/b"));
}

#[test]
fn what_a_host_fails_to_load_is_reported() {
    let marked = format!("\u{feff}{}", PDF.text());
    says(
        &World::codex().write("a/SKILL.md", marked).findings("host-skips")[0],
        &["Codex", "byte-order mark"],
    );
    says(&World::claude().skill("devops/a").findings("host-skips")[0], &["this deep", "devops/a"]);
}

#[test]
fn token_cost_stands_beside_use_and_follows_an_edit() {
    let world = World::generic();
    world.described("a", "Resize photos").text("record a");
    world.on(1).text("record a");
    let cost =
        || rows(&[world.health("a")["tokens"].take()].into(), &["listed", "share", "loaded", "per_use"]);
    assert_eq!(cost(), ["6 1.0 11 3.0"]);
    world.append("a/SKILL.md", "one two three");
    assert_eq!(cost(), ["6 1.0 14 3.0"]);
    says(world.text("audit"), &["o200k_base", "2/0/"]);
}

#[test]
fn a_draft_is_made_of_the_skills_own_words() {
    assert_eq!(
        World::generic().add(&[TERSE.with("triggers: shrink, 缩略图")]).drafted("photos"),
        "Photo helper. Resizes and compresses photos for a web page. When to use: an image is too heavy; \
         making thumbnails. Triggers: shrink, 缩略图. When not to use: cutting video clips."
    );
}

#[test]
fn a_draft_is_in_the_skills_own_language_or_there_is_none() {
    let world = World::generic();
    world
        .described("disk", "清理磁盘")
        .append("disk/SKILL.md", "## 适用场景\n\n- 电脑空间不足\n\n## 不适用\n\n- 恢复误删文件\n");
    world
        .described("ja", "ディスクをきれいにします")
        .append("ja/SKILL.md", "## 使用場景\n\n## When to use\n\n- 容量不足\n");
    assert_eq!(world.drafted("disk"), "清理磁盘。适用场景：电脑空间不足。不适用于：恢复误删文件。");
    assert_eq!(world.drafted("ja"), Value::Null);
}

#[test]
fn filler_makes_no_draft_and_the_author_is_told_what_to_add() {
    let body = "You are a photo wizard of great renown.\n\n\
                ## When to use\n\nFor the actions described above.\n\n\
                ## Do not use globals\n\n- Pass parameters around\n\n## Database triggers\n\n- Audit rows\n";
    let world = World::generic();
    assert_eq!(world.add(&[Sample { body, ..TERSE }]).drafted("photos"), Value::Null);
    says(
        world.text("audit"),
        &["must add what it does", "must add when to use it", "must add what it is not for"],
    );
}

#[test]
fn a_draft_rules_out_only_a_siblings_subject_that_the_skill_never_mentions() {
    let world = World::generic();
    world.described("blob-py", "Upload blobs to storage from Python.");
    world
        .described("blob-rust", "Upload blobs to storage from Rust.")
        .append("blob-rust/SKILL.md", "Python too.");
    world.described("blob-upload", "Upload blobs to storage.");
    assert_eq!(
        world.drafted("blob-py"),
        "Upload blobs to storage from Python. Not for Rust (use blob-rust)."
    );
    assert_eq!([world.drafted("blob-rust"), world.drafted("blob-upload")], [Value::Null, Value::Null]);
}

#[test]
fn accepting_a_draft_changes_only_the_description_and_can_be_undone() {
    for (mark, field, line_end) in [
        ("", "Photo helper", "\n"),
        ("\u{feff}", ">-\n  Photo\n  helper", "\r\n"),
        ("", "|\n  Photo helper", "\n"),
    ] {
        let file = |field: &str| {
            let head =
                format!("{mark}---\n# mine\nname:  photos\ndescription: {field}\n\nlicense: 'MIT'\n---\n");
            (head + TERSE.body).replace('\n', line_end)
        };
        let world = World::generic();
        let draft = world.write("photos/SKILL.md", file(field)).drafted("photos");
        world.text("audit --propose");
        assert_eq!(world.proposals(), ["describe photos"]);
        world.text("accept --kind describe");
        assert_eq!(world.read("photos/SKILL.md"), file(&draft.to_string()));
        assert_eq!(world.health("photos")["score"], 100);
        world.text("undo");
        assert_eq!(world.read("photos/SKILL.md"), file(field));
    }
}

#[test]
fn a_draft_is_proposed_once_and_not_after_its_rejection() {
    let world = World::generic();
    world.add(&[TERSE]).text("audit --propose");
    world.text("audit --propose");
    assert_eq!(world.proposals(), ["describe photos"]);
    world.text("reject --kind describe");
    world.text("audit --propose");
    assert_eq!(world.proposals(), NOTHING);
    assert_eq!(world.drafted("photos"), Value::Null);
}

#[test]
fn a_large_library_gets_drafts_only_on_request() {
    let world = World::generic();
    world.skills(300).add(&[TERSE]);
    let drafts = |line: &str| {
        let skills = rows(&world.json(line)["skills"], &["prescription"]);
        skills.iter().filter(|prescription| prescription.contains("thumbnails")).count()
    };
    assert_eq!([drafts("audit"), drafts("audit --all")], [0, 1]);
    says(world.text("audit"), &["Draft better descriptions for", "audit --propose"]);
}

#[test]
fn a_draft_that_would_take_another_skills_task_is_not_proposed() {
    let world = World::generic();
    let rival =
        Sample::new("thumbnails", "Make small previews.", "Crop, then shrink each for the gallery.\n");
    world.add(&[rival, TERSE.with("triggers: [crop gallery previews, shrink previews]")]);
    world.write("thumbnails/evals/evals.json", r#"[{"query": "crop and shrink the gallery previews"}]"#);
    world.add(&[TERSE]).write(
        "photos/SKILL.md",
        TERSE.text() + "\n## When to use\n\n- Crop and shrink the gallery previews\n",
    );
    says(Reply::of(&mut world.command("audit --propose")).expect(0).stderr, &["left out 1 draft"]);
    assert!(!world.proposals().contains(&"describe photos".to_owned()));
}

#[test]
fn a_draft_that_only_comes_closer_to_another_skills_task_is_not_proposed() {
    let task = "crop and shrink the gallery previews";
    let world = World::generic();
    let description = "Crop and shrink the gallery previews. Use when a gallery is slow. Not for video.";
    world.add(&[Sample::new("previews", description, "Crop, then shrink each for the gallery.\n")]);
    world.write("previews/evals/evals.json", format!(r#"[{{"query": "{task}"}}]"#));
    let photos = TERSE.text().replace("Making thumbnails", "Shrink the gallery previews");
    let draft = World::generic().write("photos/SKILL.md", &photos).drafted("photos").to_string();
    assert!(draft.contains("gallery previews"));
    assert_eq!(world.write("photos/SKILL.md", &photos).drafted("photos"), Value::Null);
    world.text("audit --propose");
    assert_eq!(world.proposals(), NOTHING);
    world.write("photos/SKILL.md", world.read("photos/SKILL.md").replace(TERSE.description, &draft));
    assert_eq!(world.json(&format!("route '{task}'"))["primary"]["name"], "previews");
}

#[test]
fn an_installers_skill_gets_no_proposal() {
    let world = World::hermes();
    world.add(&[TERSE]).write(".bundled_manifest", "photos:0\n").text("audit --propose");
    assert_eq!(world.proposals(), NOTHING);
}

#[test]
fn terminal_escapes_and_markup_show_as_text() {
    let world = World::claude();
    let head = r#"name: "a\e[2J<b>"
description: "<b>Photo</b> \e]0;title\a \u202e helper""#;
    world.write("a\x1b[31m/SKILL.md", format!("---\n{head}\n---\n{}", TERSE.body)).skills(9);
    for command in ["audit --all", "audit --propose", "proposals", "tier", "simulate"] {
        assert!(!world.text(command).contains(['\x1b', '\x07', '\u{202e}']), "{command}");
    }
    says(world.text("audit"), &["<b>Photo</b>"]);
}

#[test]
fn the_audit_of_one_skill_gives_the_cost_of_its_whole_library() {
    let world = World::generic();
    let whole = world.skills(3).json("audit")["libraries"][0]["listed_tokens"].clone();
    let one = world.json(&format!("audit {}", world.path("s00/SKILL.md").display()));
    assert_eq!(one["skills"].as_array().unwrap().len(), 1);
    assert_eq!(one["libraries"][0]["listed_tokens"], whole);
}
