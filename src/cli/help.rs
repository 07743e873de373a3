//! The help, grouped by job and with an example of each command, and the files that are made from it.

use std::fmt::Write;

use clap::Command;
use clap_complete::Shell;
use serde::Serialize;

use super::output::Output;

/// Each job with its commands, as examples.
const JOBS: [(&str, &[&str]); 9] = [
    ("Start here", &["tidy", "run --dry-run", "check-new draft/SKILL.md", "restore pdf-tables", "undo"]),
    (
        "Set up",
        &[
            "demo",
            "init --root ~/skills",
            "schedule --install",
            "connect claude --write",
            "doctor",
            "pause",
            "resume",
            "attach ~/old-skills --root ~/skills",
        ],
    ),
    (
        "See",
        &[
            "status",
            "list --state stale",
            "show deploy",
            "log deploy",
            "diff deploy",
            "report --html skills.html",
        ],
    ),
    (
        "Keep or archive",
        &[
            "pin deploy",
            "unpin deploy",
            "archive old-notes",
            "purge --older-than 180d",
            "forget deploy --file scripts/login.sh",
            "record deploy --outcome success",
            "simulate --archive-after 60d,90d",
        ],
    ),
    (
        "Merge duplicates",
        &[
            "duplicates",
            "proposals",
            "accept 3fa9c2d1",
            "reject 3fa9c2d1",
            "merge changelog --into release-notes",
            "deprecate changelog --into release-notes",
            "rename changelog release-notes",
        ],
    ),
    (
        "Help an agent choose",
        &[
            "route \"why did traffic drop\"",
            "audit ~/skills",
            "tier --apply",
            "improve deploy --description",
            "eval cases.jsonl",
            "registry",
            "model download",
        ],
    ),
    (
        "Share",
        &[
            "sync --remote git@example.com:me/skills.git",
            "share deploy --to claude",
            "unshare deploy --from claude",
        ],
    ),
    ("For agents to call", &["hook claude < event.json", "mcp"]),
    ("For your shell", &["completions zsh > ~/.zfunc/_curator", "man > curator.1"]),
];

/// What `-h` lists.
const EVERYDAY: [&str; 12] = [
    "tidy", "list", "show", "pin", "archive", "restore", "undo", "run", "report", "schedule", "connect",
    "doctor",
];

/// The same command line, with a help that fits one screen.
pub fn short(plain: Command) -> Command {
    let command = with_examples(plain);
    let bold = *command.get_styles().get_header();
    let mut listing = format!("{bold}Everyday commands:{bold:#}\n");
    for name in EVERYDAY {
        let about = command.find_subcommand(name).and_then(Command::get_about);
        _ = writeln!(listing, "  {name:10} {}", about.cloned().unwrap_or_default());
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}\n\
         Add --dry-run to see what a command would change.\n\
         `curator --help` lists all commands and options."
    ))
}

fn name_of(example: &str) -> &str {
    example.split(' ').next().unwrap_or_default()
}

/// The whole command line. Building its help takes a moment, so it is only for when help is wanted.
pub fn with_examples(mut command: clap::Command) -> Command {
    let bold = *command.get_styles().get_header();
    let mut listing = String::new();
    for (number, (job, examples)) in JOBS.iter().enumerate() {
        _ = writeln!(listing, "{bold}{job}:{bold:#}");
        for example in *examples {
            let about = command.find_subcommand(name_of(example)).and_then(Command::get_about);
            _ = writeln!(listing, "  {:12} {}", name_of(example), about.cloned().unwrap_or_default());
            if number == 0 {
                _ = writeln!(listing, "  {:12}   $ curator {example}", "");
            }
            command = command.mut_subcommand(name_of(example), |subcommand| {
                let notes =
                    subcommand.get_after_help().map(|notes| format!("{notes}\n\n")).unwrap_or_default();
                subcommand.after_help(format!("{notes}{bold}Example:{bold:#} curator {example}"))
            });
        }
        listing.push('\n');
    }
    let opening = "{about}\n\n{usage-heading} {usage}\n\n";
    let options = "{options}{after-help}";
    command.help_template(format!("{opening}{listing}{bold}Options:{bold:#}\n{options}"))
}

pub fn completions(mut command: clap::Command, shell: Shell, output: &Output) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "curator", &mut script);
    print(&script, output);
}

/// One page, with a part for each command.
pub fn man(plain: clap::Command, output: &Output) {
    let command = with_examples(plain).disable_help_subcommand(true);
    let mut page = Vec::new();
    let whole = clap_mangen::Man::new(command.clone());
    let head = [
        clap_mangen::Man::render_title,
        clap_mangen::Man::render_name_section,
        clap_mangen::Man::render_synopsis_section,
        clap_mangen::Man::render_options_section,
    ];
    head.iter().for_each(|render| drop(render(&whole, &mut page)));
    for (job, examples) in JOBS {
        page.extend(format!(".SH \"{}\"\n", job.to_uppercase()).bytes());
        for subcommand in examples.iter().filter_map(|example| command.find_subcommand(name_of(example))) {
            let name = subcommand.get_name();
            let mut part = Vec::new();
            let man = clap_mangen::Man::new(
                subcommand.clone().disable_help_flag(true).bin_name(format!("curator {name}")),
            );
            let body = [
                clap_mangen::Man::render_synopsis_section,
                clap_mangen::Man::render_description_section,
                clap_mangen::Man::render_options_section,
                clap_mangen::Man::render_extra_section,
            ];
            body.iter().for_each(|render| drop(render(&man, &mut part)));
            let part = String::from_utf8_lossy(&part);
            let lines = part.lines().map(|line| if line.starts_with(".SH") { ".PP" } else { line });
            page.extend(
                [format!(".SS {name}").as_str()]
                    .into_iter()
                    .chain(lines)
                    .flat_map(|line| [line, "\n"])
                    .collect::<String>()
                    .bytes(),
            );
        }
    }
    print(&page, output);
}

#[derive(Serialize)]
struct Printed<'a> {
    text: &'a str,
}

fn print(file: &[u8], output: &Output) {
    let file = String::from_utf8_lossy(file);
    output.emit(|| Printed { text: &file }, |text| text.block(&file));
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_has_one_example_and_it_parses() {
        let examples: Vec<_> = JOBS.iter().flat_map(|(_, examples)| *examples).collect();
        for subcommand in Cli::command().get_subcommands() {
            assert_eq!(
                examples.iter().filter(|example| name_of(example) == subcommand.get_name()).count(),
                1,
                "{subcommand}"
            );
        }
        for example in examples {
            let words =
                shlex::split(&format!("curator {}", example.split(['<', '>']).next().unwrap())).unwrap();
            assert!(with_examples(Cli::command()).try_get_matches_from(words).is_ok(), "{example}");
        }
    }
}
