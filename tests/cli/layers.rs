//! The source keeps to the layers of docs/architecture.md.

use crate::world::World;

/// From the bottom up. What is not listed is base.
const LAYERS: [&[&str]; 5] = [
    &["library", "history", "usage", "search", "host", "context"],
    &["workspace"],
    &["lifecycle", "duplicate", "route", "audit", "report", "sync", "improve"],
    &["job"],
    &["answers", "facade", "hook", "mcp", "cli", "lib", "fuzz"],
];

/// Each file's top-level module and its text.
fn sources() -> Vec<(String, String)> {
    let files = World::generic().snapshot(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).into_iter();
    let rust = files.filter(|(path, _)| path.extension().is_some_and(|extension| extension == "rs"));
    let module = |path: &std::path::Path| path.iter().next().unwrap().to_str().unwrap().replace(".rs", "");
    rust.map(|(path, (_, bytes))| (module(&path), String::from_utf8(bytes).unwrap())).collect()
}

#[test]
fn imports_point_down_or_sideways() {
    let layer = |module: &str| LAYERS.iter().position(|layer| layer.contains(&module));
    for (module, text) in sources() {
        for path in text.split("crate::").skip(1) {
            let ends = |c: char| if path.starts_with('{') { c == '}' } else { !c.is_alphanumeric() };
            for used in path.split(ends).next().unwrap().split(['{', ',', ' ']) {
                assert!(layer(used) <= layer(&module), "{module} imports {used}");
            }
        }
    }
}

#[test]
fn only_history_knows_git_and_only_the_command_line_prints() {
    for (module, text) in sources() {
        assert!(module == "history" || !text.contains("git2::"), "{module}");
        assert!(
            ["cli", "lib"].contains(&&*module) || !text.contains("println!") && !text.contains("io::stdout"),
            "{module}"
        );
    }
}
