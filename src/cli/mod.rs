//! The command line: one file for each command, arguments in, text or JSON out.

mod app;
mod archive;
mod attach;
mod audit;
mod briefing;
mod changes;
mod check_new;
mod connect;
mod demo;
mod diff;
mod doctor;
mod duplicates;
mod eval;
#[cfg(feature = "fitting")]
mod fitting;
mod forget;
mod help;
mod hook;
mod improve;
mod init;
mod list;
mod log;
mod merge;
mod model;
mod options;
mod output;
mod pause;
mod pin;
mod proposals;
mod purge;
mod record;
mod registry;
mod report;
mod restore;
mod route;
mod run;
mod schedule;
mod share;
mod show;
mod simulate;
mod status;
mod sync;
mod tidy;
mod tier;
mod undo;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use app::App;
use options::Globals;
use output::Output;

/// Looks after the skill libraries of AI agents. It never loses a byte, and can explain and undo
/// all that it does. With no command, it says whether all is well.
#[derive(Parser)]
#[command(
    name = "curator",
    version,
    max_term_width = 80,
    after_help = "New here? Try `curator demo`. Each command's `--help` has an example."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    globals: Globals,
}

// Only the chosen command's arguments are set up, which saves a millisecond on every hook and route.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Review all that waits for your yes, and make each prompt cheaper
    #[command(
        after_help = "The kinds are never-used, idle, installed-twice, drifted, duplicate, family, unused-plugin, \
    on-demand and broken."
    )]
    Tidy(tidy::Args),
    /// Mark idle skills stale, and archive those idle for long
    Run(run::Args),
    /// Check a draft against the skills that exist, or once did
    CheckNew(check_new::Args),
    /// Bring back an archived or deleted skill, or an earlier version
    Restore(restore::Args),
    /// Reverse the last operation, or a named one
    Undo(undo::Args),
    /// Sum up each library, and say what falls due next
    Status,
    /// List skills with their state, and what happens next
    List(list::Args),
    /// Show all that is known about one skill
    Show(show::Args),
    /// List the changes to a skill, or to all
    Log(log::Args),
    /// Show how a skill's files differ from an earlier version
    Diff(diff::Args),
    /// Choose the skill for a task, and at most two to support it
    Route(route::Args),
    /// Print all that the router knows of each skill, as JSON
    Registry,
    /// Replay labelled tasks through the router, and list the misses
    Eval(eval::Args),
    /// List skills that are the same, related, or installed twice
    Duplicates(duplicates::Args),
    /// Score descriptions, find those that compete, draft better ones
    Audit(audit::Args),
    /// Keep a few skills listed, and let the rest load on demand
    Tier(tier::Args),
    /// Replay the recorded use under other settings
    #[command(
        after_help = "Each takes a list, such as 60d,90d. With none, a few settings near the policy's are tried."
    )]
    Simulate(simulate::Args),
    /// Show the last run, or write a page about the libraries
    Report(report::Args),
    /// Train a skill, and propose the result if it scores higher
    Improve(improve::Args),
    /// Download or try the optional embedding model
    #[command(subcommand)]
    Model(model::Command),
    /// List the changes that await your judgement, or show one
    Proposals(proposals::Args),
    /// Carry out proposals
    Accept(proposals::Accept),
    /// Turn proposals down, until their skills change
    Reject(proposals::Reject),
    /// Merge skills into another or into a new umbrella, losing nothing
    #[command(after_help = "If no skill is called TARGET, it is created, as an umbrella for the sources.")]
    Merge(merge::Args),
    /// Archive skills in favour of another, which stays as it is
    Deprecate(merge::Skills),
    /// Give a skill another name and folder, and change what names it
    Rename(merge::Rename),
    /// Move skills to the archive now
    Archive(archive::Args),
    /// Keep skills from ever being moved
    Pin(pin::Args),
    /// Let skills be moved again
    Unpin(pin::Args),
    /// Delete old archives from disk; history keeps them
    Purge(purge::Args),
    /// Erase a skill's earlier versions for good, as for a leaked key
    Forget(forget::Args),
    /// Report that a skill was used
    Record(record::Args),
    /// Exchange skills with your other machines through a git remote
    Sync(sync::Args),
    /// Make a skill available to another profile or agent
    Share(share::Share),
    /// Take a shared skill out of that library again
    Unshare(share::Unshare),
    /// Write a policy that names the libraries found
    Init,
    /// Print or install the nightly timer
    Schedule(schedule::Args),
    /// Print or install the hooks that let an agent call the curator
    Connect(connect::Args),
    /// Check that use is seen, and that the timer and hooks work
    Doctor(doctor::Args),
    /// Answer an agent's hook, whose JSON is on stdin
    Hook(hook::Args),
    /// Serve the router and the gate to an MCP client on stdio
    Mcp,
    /// Stop scheduled runs from acting
    Pause,
    /// Let scheduled runs act again
    Resume,
    /// Give a library that has moved its history back
    Attach(attach::Args),
    /// Try the curator on a sample library in a fresh folder
    Demo(demo::Args),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

/// Runs the `curator` command.
pub fn main() -> ExitCode {
    let Cli { command, globals } = match Cli::try_parse() {
        Ok(cli) => cli,
        // To some agents, a hook's status of 2 means "block this call".
        Err(error) if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|word| word == "hook") => {
            drop(error.print());
            return ExitCode::FAILURE;
        }
        Err(error) if std::env::args_os().any(|word| word == "-h") => {
            help::short(Cli::command()).try_get_matches().err().unwrap_or(error).exit()
        }
        Err(error) => help::with_examples(Cli::command()).try_get_matches().err().unwrap_or(error).exit(),
    };
    let output = Output::new(globals.json, globals.verbose);
    if let Err(error) = dispatch(command, &globals, &output) {
        output.abort(&error);
    }
    output.exit_code()
}

fn dispatch(command: Option<Command>, globals: &Globals, output: &Output) -> Result<()> {
    let app = || App::new(globals, output);
    let Some(command) = command else {
        return status::run_short(&App::despite_policy_faults(globals, output)?);
    };
    match command {
        Command::Hook(_) | Command::Mcp | Command::Demo(_) if globals.dry_run => {
            Err(Error::new("this command has no dry run").with_hint("leave out `--dry-run`"))
        }
        Command::Tidy(args) => args.run(&app()?),
        Command::Run(args) => args.run(&App::despite_policy_faults(globals, output)?),
        Command::CheckNew(args) => args.run(&app()?),
        Command::Route(args) => args.run(&app()?),
        Command::Registry => registry::run(&app()?),
        Command::Eval(args) => args.run(&app()?),
        Command::Duplicates(args) => args.run(&app()?),
        Command::Audit(args) => args.run(&app()?),
        Command::Tier(args) => args.run(&app()?),
        Command::Simulate(args) => args.run(&app()?),
        Command::Report(args) => args.run(&app()?),
        Command::Improve(args) => args.run(&app()?),
        Command::Model(command) => command.run(&app()?),
        Command::Proposals(args) => args.run(&app()?),
        Command::Accept(args) => args.run(&app()?),
        Command::Reject(args) => args.run(&app()?),
        Command::Merge(args) => args.run(&app()?),
        Command::Deprecate(args) => args.deprecate(&app()?),
        Command::Rename(args) => args.run(&app()?),
        Command::Restore(args) => args.run(&App::despite_policy_faults(globals, output)?),
        Command::Undo(args) => args.run(&App::despite_policy_faults(globals, output)?),
        Command::Status => status::run(&app()?),
        Command::List(args) => args.run(&app()?),
        Command::Show(args) => args.run(&app()?),
        Command::Log(args) => args.run(&app()?),
        Command::Diff(args) => args.run(&app()?),
        Command::Archive(args) => args.run(&app()?),
        Command::Pin(args) => args.pin(&App::despite_policy_faults(globals, output)?),
        Command::Unpin(args) => args.unpin(&app()?),
        Command::Purge(args) => args.run(&app()?),
        Command::Forget(args) => args.run(&app()?),
        Command::Record(args) => args.run(&app()?),
        Command::Sync(args) => args.run(&app()?),
        Command::Share(args) => args.run(&app()?),
        Command::Unshare(args) => args.run(&app()?),
        Command::Init => init::run(&App::before_policy(globals, output)?),
        Command::Schedule(args) => args.run(&App::before_policy(globals, output)?),
        Command::Connect(args) => args.run(&app()?),
        Command::Doctor(args) => args.run(&app()?),
        Command::Hook(args) => {
            args.run(globals, output);
            Ok(())
        }
        Command::Mcp => {
            let policy_file = app::policy_file(globals);
            let selection = app()?.selection;
            crate::mcp::Server { policy_file, now: globals.now, selection }.run()
        }
        Command::Pause => pause::run(&app()?, true),
        Command::Resume => pause::run(&app()?, false),
        Command::Attach(args) => args.run(&app()?),
        Command::Demo(args) => args.run(globals, output),
        Command::Completions { shell } => {
            help::completions(Cli::command(), shell, output);
            Ok(())
        }
        Command::Man => {
            help::man(Cli::command(), output);
            Ok(())
        }
    }
}
