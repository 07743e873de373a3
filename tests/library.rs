//! The public Rust interface, every item of it, so that losing one fails to compile.

use std::fs;

use skill_curator::{
    Change, Curator, Decision, DraftCheck, Error, Level, Likeness, Result, Routing, RunSummary, SkillRef,
    State, Verdict,
};

const SKILL: &str = "---\nname: pdf-tables\ndescription: Extract tables from PDF files into CSV.\n---\n";

#[test]
fn a_program_can_plan_apply_check_route_and_restore() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let (root, policy) = (dir.path().join("skills"), dir.path().join("policy.toml"));
    fs::create_dir_all(root.join("pdf-tables")).unwrap();
    fs::write(root.join("pdf-tables/SKILL.md"), SKILL).unwrap();
    fs::File::open(root.join("pdf-tables/SKILL.md")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::write(
        &policy,
        "storage = {data = 'data', cache = 'cache'}\nlifecycle.age_unrecorded_by = 'modification'",
    )
    .unwrap();
    let curator = Curator::open(&root)?.with_policy(&policy);

    let Decision { name, path, state, change, reason, .. } = curator.plan()?.remove(0);
    assert_eq!(
        (&*name, &*path, state, change),
        ("pdf-tables", "pdf-tables", State::Active, Some(Change::Archive))
    );
    assert!(reason.contains("last modified"));
    let RunSummary { decisions, failures, .. } = curator.apply()?;
    assert_eq!((decisions.len(), failures), (1, vec![]));

    let DraftCheck { verdict, mut matches, .. } = curator.check(SKILL)?;
    let Likeness { skill: SkillRef { name, path, state, .. }, level, same_name, reasons, .. } =
        matches.remove(0);
    assert_eq!((verdict, level, same_name), (Verdict::Blocked, Level::Duplicate, true));
    assert_eq!((&*path, state, reasons.is_empty()), (".archive/pdf-tables", State::Archived, false));

    curator.restore(&name)?;
    let Routing { primary, support, uncertain, archived, .. } = curator.route("tables in a PDF")?;
    assert_eq!((primary.unwrap().name, support.len(), uncertain, archived.len()), (name, 0, false, 0));
    let error: Error = curator.restore("pdf-tabels").unwrap_err();
    assert_eq!(error.hint(), Some("did you mean `pdf-tables`?"));
    Ok(())
}

#[test]
fn the_other_variants_keep_their_names() {
    let (states, changes) = ([State::Stale, State::Removed], [Change::MarkStale, Change::Reactivate]);
    let (levels, verdicts) = ([Level::Related, Level::Distinct], [Verdict::Clear, Verdict::Review]);
    let names = serde_json::json!([states, changes, levels, verdicts]).to_string();
    assert_eq!(
        names,
        r#"[["stale","removed"],["mark-stale","reactivate"],["related","distinct"],["clear","review"]]"#
    );
}
