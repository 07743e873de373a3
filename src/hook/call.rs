//! Who is calling the hook, and which libraries that agent reads.

use std::path::PathBuf;

use crate::context::Context;
use crate::error::Result;
use crate::files;
use crate::host::{self, HostKind};
use crate::observe::{Library, Selection};

pub struct Call<'a> {
    pub context: &'a Context,
    pub selection: &'a Selection,
    pub host: HostKind,
    pub session: String,
}

impl Call<'_> {
    /// Those that the calling agent reads.
    pub fn libraries(&self) -> Result<Vec<Library>> {
        let mut libraries = self.any_libraries()?;
        if !self.selection.names_one() {
            let profile = self.profile();
            libraries.retain(|library| match &profile {
                Some(root) => library.host == self.host && library.real_root() == *root,
                None => library.host == self.host || library.is_loaded_by(self.host, self.context),
            });
        }
        Ok(libraries)
    }

    /// Having none is no failure here.
    pub fn any_libraries(&self) -> Result<Vec<Library>> {
        self.selection
            .libraries(self.context)
            .or_else(|error| if self.selection.names_one() { Err(error) } else { Ok(Vec::new()) })
    }

    /// The real root of the caller's library, if its host keeps one for each profile.
    pub fn profile(&self) -> Option<PathBuf> {
        if !self.host.agent().has_profiles {
            return None;
        }
        host::usual_root(self.host, &self.context.dirs).as_deref().map(files::real)
    }
}
