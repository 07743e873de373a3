//! The gate, the record of use and the router, spoken in the hosts' hook protocols.

mod event;
pub mod trace;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::config::HostKind;
use crate::context::Context;
use crate::duplicate::{self, Draft, Verdict};
use crate::error::{At, Error, Result};
use crate::history::Key;
use crate::route::{self, Router};
use crate::skill::FILE_NAME;
use crate::usage::{Journal, Load};
use crate::words::one_line;
use crate::workspace::{Catalog, Freshness, Library, Selection, Store};
use crate::{answers, files, host};
use event::{Event, Payload};

/// Hermes sends the whole conversation.
pub const MAX_INPUT_BYTES: u64 = 64 * files::MIB;
/// A prompt with a pasted log is routed by its opening.
const ROUTED_BYTES: usize = 8 << 10;
const MOST_FINDINGS: usize = 3;

struct Call<'a> {
    context: &'a Context,
    selection: &'a Selection,
    host: HostKind,
}

/// What to print for the host, if anything.
pub fn answer(
    context: &mut Context,
    selection: &Selection,
    host: HostKind,
    input: &str,
) -> Result<Option<Value>> {
    let payload: Payload = serde_json::from_str(input).at(Path::new("stdin"))?;
    context.is_hurried = true;
    context.dirs.current = context.dirs.current.join(payload.cwd.as_deref().unwrap_or(Path::new("")));
    let blank = Load::blank(host, payload.session_id.as_deref().unwrap_or_default(), context.now);
    let call = Call { context, selection, host };
    let refusal = match payload.event(&blank, &context.dirs.current, &context.dirs.home) {
        None => None,
        Some(Event::Loaded(loads)) => return call.record(loads).map(|()| None),
        Some(Event::Prompted(prompt)) => return call.suggest(&prompt),
        Some(Event::Creating { name, text }) => call.gate(&call.libraries()?, &name, text)?,
        Some(Event::Writing(mut files)) => {
            let libraries = call.any_libraries()?;
            let is_rename =
                |from: &PathBuf| libraries.iter().any(|it| files::real(from).starts_with(it.real_root()));
            files.retain(|it| !it.moved_from.as_ref().is_some_and(is_rename));
            files.into_iter().find_map(|it| call.gate_file(&it.path, it.text).transpose()).transpose()?
        }
    };
    Ok(refusal.map(|reason| match host {
        HostKind::Hermes => json!({"decision": "block", "reason": reason}),
        _ => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }}),
    }))
}

impl Call<'_> {
    /// Those that the calling agent reads. Each Hermes profile has only its own.
    fn libraries(&self) -> Result<Vec<Library>> {
        let mut libraries = self.any_libraries()?;
        if !self.selection.names_one() {
            let profile = self.profile();
            libraries.retain(|it| {
                it.host == self.host && profile.as_ref().is_none_or(|root| it.real_root() == *root)
            });
        }
        Ok(libraries)
    }

    /// Having none is no failure here.
    fn any_libraries(&self) -> Result<Vec<Library>> {
        self.selection
            .libraries(self.context)
            .or_else(|error| if self.selection.names_one() { Err(error) } else { Ok(Vec::new()) })
    }

    fn profile(&self) -> Option<PathBuf> {
        let root = host::usual_root(self.host, &self.context.dirs).filter(|_| self.host == HostKind::Hermes);
        root.as_deref().map(files::real)
    }

    fn record(&self, mut loads: Vec<Load>) -> Result<()> {
        let root = match self.selection.names_one() {
            true => self.libraries()?.first().map(Library::real_root),
            false => self.profile(),
        };
        loads
            .iter_mut()
            .filter(|it| !it.name.is_empty())
            .for_each(|it| it.path = root.clone().unwrap_or_default());
        if loads.is_empty() { Ok(()) } else { Journal::create(&self.context.data_dir())?.add(&loads) }
    }

    fn gate_file(&self, file: &Path, text: String) -> Result<Option<String>> {
        let folder = files::real(file.parent().unwrap_or(file));
        let holds =
            |library: &Library| folder.parent().is_some_and(|outer| outer.starts_with(library.real_root()));
        let (home, outer) = (self.any_libraries()?.into_iter().find(holds), folder.with_file_name(""));
        // The first skill of a project makes its library.
        let new_root = (host::recognise(&outer) == self.host).then_some(outer);
        let Some(root) = home.as_ref().map(Library::real_root).or(new_root) else { return Ok(None) };
        // Whatever is written in a skill that exists, or in the archive, is an edit.
        let mut folders = folder.ancestors().take_while(|outer| *outer != root);
        if folders.any(|it| it.join(FILE_NAME).exists() || it.ends_with(crate::library::archive::FOLDER)) {
            return Ok(None);
        }
        let mut libraries = self.libraries()?;
        libraries.retain(|library| library.real_root() != root);
        libraries.splice(0..0, home);
        self.gate(&libraries, &folder.file_name().unwrap_or_default().to_string_lossy(), text)
    }

    /// Why the skill may not be created, in words for the agent.
    fn gate(&self, libraries: &[Library], folder: &str, text: String) -> Result<Option<String>> {
        let mut draft = Draft::parse(text, Path::new(FILE_NAME)).unwrap_or_default();
        draft.names.extend((!folder.is_empty()).then(|| folder.to_owned()));
        let catalog = Catalog::open(self.context, libraries, Freshness::Check)?;
        // A stub has nothing to compare, but may still take a name.
        let check = match duplicate::check(&catalog, &draft) {
            Err(_) if draft.says_nothing() => return Ok(None),
            other => other?,
        };
        let Some(first) = check.matches.first().filter(|_| check.verdict == Verdict::Blocked) else {
            return Ok(None);
        };
        let mut lines = vec![format!("curator blocked the creation of the skill {}.", draft.name())];
        for found in check.matches.iter().filter(|it| it.blocks).take(MOST_FINDINGS) {
            lines.push(format!("{}. {}", found.finding(), found.advice().unwrap_or_default()));
            lines.extend(
                (!found.adds.is_empty()).then(|| format!("Your draft would add {}.", found.adds.join(", "))),
            );
        }
        let kept = self.keep(&draft, first.skill.library).unwrap_or("DRAFT".into());
        let allow = first.skill.library.command(&[
            "check-new",
            &kept.to_string_lossy(),
            "--name",
            draft.name(),
            "--allow",
            "REASON",
        ]);
        lines.push(format!("If it really is another skill, ask the user, who can allow it with: {allow}"));
        Ok(Some(lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")))
    }

    /// The write that was blocked leaves no file, and the owner needs one in order to allow it.
    fn keep(&self, draft: &Draft, library: &Library) -> Result<PathBuf> {
        let store = Store::of(self.context, library);
        let file = store.dir.join(format!("blocked/{}.md", Key::mint(draft.name(), |_| false)));
        store.create().and_then(|()| files::replace(&file, draft.document.text().as_bytes())).map(|()| file)
    }

    fn suggest(&self, prompt: &str) -> Result<Option<Value>> {
        let libraries = self.libraries()?;
        let catalog = Catalog::open(self.context, &libraries, Freshness::Check)?;
        let task = &prompt[..prompt.floor_char_boundary(ROUTED_BYTES)];
        let routes = [Router::new(&catalog, route::Options::default()).route(task)?];
        route::log(&catalog, &routes, None).unwrap_or_else(|error: Error| tracing::debug!("{error}"));
        let lines = answers::route_lines(&routes[0]);
        let context = format!("Skills that fit this task, according to curator:\n{}", lines.join("\n"));
        Ok((!lines.is_empty()).then(|| match self.host {
            HostKind::Hermes => json!({"context": context}),
            _ => json!({"hookSpecificOutput": {
                "hookEventName": "UserPromptSubmit", "additionalContext": context,
            }}),
        }))
    }
}
