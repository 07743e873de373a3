//! The user's folders, from `HOME` and the XDG variables.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Dirs {
    pub home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    pub cache: PathBuf,
    /// Where the user, or the agent, is working.
    pub current: PathBuf,
}

impl Dirs {
    pub fn from_env() -> Result<Self> {
        let home = env::home_dir()
            .ok_or_else(|| Error::new("cannot tell where your home folder is").with_hint("set HOME"))?;
        let xdg = |variable: &str, default: &str| {
            let set = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
            set.unwrap_or_else(|| home.join(default))
        };
        Ok(Self {
            config: xdg("XDG_CONFIG_HOME", ".config"),
            data: xdg("XDG_DATA_HOME", ".local/share"),
            cache: xdg("XDG_CACHE_HOME", ".cache"),
            current: env::current_dir().unwrap_or_else(|_| home.clone()),
            home,
        })
    }

    pub fn default_policy(&self) -> PathBuf {
        self.config.join("curator/curator.toml")
    }

    pub fn expand_home(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }

    /// A folder named by one of a host's variables.
    pub fn variable(&self, name: &str) -> Option<PathBuf> {
        let value = env::var_os(name).filter(|value| !value.is_empty())?;
        std::path::absolute(self.expand_home(Path::new(&value))).ok()
    }
}
