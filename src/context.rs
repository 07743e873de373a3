//! What one command works with: the policy, the clock and the user's folders, each resolved once.

use std::path::{Path, PathBuf};

use crate::config::{Dirs, Policy};
use crate::error::{At, Error, Result};
use crate::files;
use crate::host::HostKind;
use crate::skill::FILE_NAME;
use crate::time::{self, Time};

/// Told what is being worked on, how much is done, and how much there is.
pub type Progress = Box<dyn Fn(&str, usize, usize) + Send + Sync>;

pub struct Context {
    pub now: Time,
    pub policy: Policy,
    /// Where the policy is, or would be written.
    pub policy_file: PathBuf,
    pub dirs: Dirs,
    /// Labels every change that this command makes, in any library. Later ones sort later.
    pub operation: String,
    pub progress: Progress,
    /// An agent is waiting, so slow work that can wait has to.
    pub is_hurried: bool,
}

impl Context {
    /// A policy file that is named has to exist; the default one need not.
    pub fn load(policy_file: Option<&Path>, now: Option<Time>) -> Result<Self> {
        let mut context = Self::with_defaults(policy_file, now)?;
        if policy_file.is_some() || context.policy_file.exists() {
            context.policy = Policy::load(&context.policy_file, &context.dirs, &HostKind::names())?;
        }
        context.require_outside_skills("data", &context.data_dir())?;
        context.require_outside_skills("cache", &context.cache_dir())?;
        Ok(context)
    }

    /// Inside a skill, history would version itself, and be archived with that skill.
    fn require_outside_skills(&self, key: &str, dir: &Path) -> Result<()> {
        let (real, home) = (files::real(dir), files::real(&self.dirs.home));
        let skill = real.ancestors().find(|it| !home.starts_with(it) && it.join(FILE_NAME).exists());
        skill.map_or(Ok(()), |skill| {
            Err(Error::in_file(dir, format!("the {key} folder is inside the skill {}", skill.display()))
                .with_hint(format!(
                    "set `{key}` under [storage] in the policy to a folder outside every skill"
                )))
        })
    }

    /// Does not read the policy file.
    pub fn with_defaults(policy_file: Option<&Path>, now: Option<Time>) -> Result<Self> {
        let dirs = Dirs::from_env()?;
        Ok(Self {
            now: now.unwrap_or_else(time::now),
            policy: Policy::default(),
            policy_file: policy_file
                .map_or(Ok(dirs.default_policy()), |file| std::path::absolute(file).at(file))?,
            dirs,
            operation: new_operation(),
            progress: Box::new(|_, _, _| {}),
            is_hurried: false,
        })
    }

    pub fn for_another_operation(&self) -> Result<Self> {
        Self::load(Some(&*self.policy_file).filter(|file| file.exists()), Some(self.now))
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
