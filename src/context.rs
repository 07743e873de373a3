//! What one command works with: the policy, the clock and the user's folders, each resolved once.

use std::path::{Path, PathBuf};

use crate::config::{Dirs, Policy};
use crate::error::{At, Error, Result};
use crate::files;
use crate::host::HostKind;
use crate::progress::Progress;
use crate::skill::FILE_NAME;
use crate::time::{self, Time};
use crate::words::shell_word;

pub struct Context {
    pub now: Time,
    pub policy: Policy,
    /// Where the policy is, or would be written.
    pub policy_file: PathBuf,
    /// Why most of the policy could not be read. Only the way back is open then.
    pub policy_fault: Option<Error>,
    pub dirs: Dirs,
    /// Labels every change that this command makes, in any library. Later ones sort later.
    pub operation: String,
    pub progress: Progress,
    /// An agent is waiting, so slow work that can wait has to.
    pub is_hurried: bool,
    /// The command only says what it would change.
    pub is_dry_run: bool,
}

impl Context {
    /// A policy file that is named has to exist; the default one need not.
    pub fn load(policy_file: Option<&Path>, now: Option<Time>) -> Result<Self> {
        Self::load_in(Dirs::from_env()?, policy_file, now)
    }

    pub fn load_in(dirs: Dirs, policy_file: Option<&Path>, now: Option<Time>) -> Result<Self> {
        let mut context = Self::with_defaults(dirs, policy_file, now)?;
        if policy_file.is_some() || context.policy_file.exists() {
            context.policy = Policy::load(&context.policy_file, &context.dirs, &HostKind::names())?;
        }
        context.require_outside_skills("data", &context.data_dir())?;
        context.require_outside_skills("cache", &context.cache_dir())?;
        Ok(context)
    }

    /// Like `load`, for a command that has to work even if the policy has a fault.
    pub fn load_despite_faults(policy_file: Option<&Path>, now: Option<Time>) -> Result<Self> {
        let fault = match Self::load(policy_file, now) {
            Ok(context) => return Ok(context),
            Err(fault) => fault,
        };
        let context = Self::with_defaults(Dirs::from_env()?, policy_file, now)?;
        let Some(policy) = Policy::load_places(&context.policy_file, &context.dirs, &HostKind::names())
        else {
            return Err(fault);
        };
        let context = Self { policy, policy_fault: Some(fault), ..context };
        context.require_outside_skills("data", &context.data_dir()).map(|()| context)
    }

    /// Inside a skill, history would version itself, and be archived with that skill.
    fn require_outside_skills(&self, key: &str, dir: &Path) -> Result<()> {
        let (real, home) = (files::real(dir), files::real(&self.dirs.home));
        let skill =
            real.ancestors().find(|folder| !home.starts_with(folder) && folder.join(FILE_NAME).exists());
        skill.map_or(Ok(()), |skill| {
            Err(Error::in_file(dir, format!("the {key} folder is inside the skill {}", skill.display()))
                .with_hint(format!(
                    "set `{key}` under [storage] in the policy to a folder outside every skill"
                )))
        })
    }

    /// Does not read the policy file.
    pub fn with_defaults(dirs: Dirs, policy_file: Option<&Path>, now: Option<Time>) -> Result<Self> {
        Ok(Self {
            now: now.unwrap_or_else(time::now),
            policy: Policy::default(),
            policy_fault: None,
            policy_file: policy_file
                .map_or(Ok(dirs.default_policy()), |file| std::path::absolute(file).at(file))?,
            dirs,
            operation: new_operation(),
            progress: Box::new(|_, _, _| {}),
            is_hurried: false,
            is_dry_run: false,
        })
    }

    pub fn for_another_operation(&self) -> Result<Self> {
        Self::load_in(
            self.dirs.clone(),
            Some(&*self.policy_file).filter(|file| file.exists()),
            Some(self.now),
        )
    }

    /// This program's path, and the options that an agent has to call it with.
    pub fn program(&self) -> Result<Vec<String>> {
        let path = self.dirs.demo_launcher.clone().map_or_else(crate::own_path::lasting, Ok)?;
        let mut words = vec![path.to_string_lossy().into_owned()];
        if self.policy_file != self.dirs.default_policy() {
            words.extend(["--config".to_owned(), self.policy_file.to_string_lossy().into_owned()]);
        }
        Ok(words)
    }

    /// A command line for every library, safe to paste into a shell.
    pub fn command(&self, arguments: &[&str]) -> String {
        let policy = self.policy_file.to_string_lossy();
        let options =
            ["--config", &policy].into_iter().filter(|_| self.policy_file != self.dirs.default_policy());
        let words = arguments.iter().copied().chain(options).map(shell_word);
        [self.program_name()].into_iter().chain(words).collect::<Vec<_>>().join(" ")
    }

    /// What the user types to start the curator.
    pub fn program_name(&self) -> String {
        self.dirs
            .demo_launcher
            .as_ref()
            .map_or("curator".to_owned(), |launcher| shell_word(&launcher.to_string_lossy()))
    }

    pub fn data_dir(&self) -> PathBuf {
        self.policy.storage.data.clone().unwrap_or_else(|| self.dirs.data.join("curator"))
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.policy.storage.cache.clone().unwrap_or_else(|| self.dirs.cache.join("curator"))
    }
}

/// From the real clock, since `--now` may stand still or run backwards.
pub fn new_operation() -> String {
    format!("op{:014x}", chrono::Utc::now().timestamp_micros())
}
