//! `curator share` and `curator unshare`

use super::App;
use crate::error::{Error, Result};
use crate::files::real;
use crate::model::Plan;
use crate::observe::{Library, Prefer, Selection, Snapshot, known};
use crate::ops;

#[derive(clap::Args)]
pub struct Share {
    /// A name, folder or path
    name: String,
    /// The library to link it into, by name or by folder
    #[arg(long, value_name = "LIBRARY")]
    to: String,
}

#[derive(clap::Args)]
pub struct Unshare {
    /// A name, folder or path
    name: String,
    /// The library to take the link out of [default: every one that has it]
    #[arg(long, alias = "to", value_name = "LIBRARY")]
    from: Option<String>,
    /// Go ahead although a job or another skill needs it there
    #[arg(long)]
    force: bool,
}

impl Share {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.library_of(std::slice::from_ref(&self.name))?;
        let target = library(app, &self.to)?;
        let source = Snapshot::read_without_logs(&app.context, &home)?;
        let skill = source.resolve(&self.name, Prefer::Live)?;
        app.change_all(&[target], |machine| ops::share(&app.context, &source, skill, &machine.snapshots[0]))
    }
}

impl Unshare {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = match &self.from {
            Some(from) => vec![library(app, from)?],
            None => self.linking(app)?,
        };
        if libraries.is_empty() {
            return Err(Error::new(format!("no library here has a link called `{}`", self.name))
                .with_hint("name one with `--from`"));
        }
        app.change_all(&libraries, |machine| {
            Plan::of_all(
                machine.snapshots.iter().map(|snapshot| ops::unshare(snapshot, &self.name, self.force)),
            )
        })
    }

    /// The chosen libraries that have the link, and the others whose link leads into one of them.
    fn linking(&self, app: &App) -> Result<Vec<Library>> {
        let mut libraries = app.libraries()?;
        let roots: Vec<_> = libraries.iter().map(Library::real_root).collect();
        libraries.extend(known(&app.context).into_iter().filter(|other| !roots.contains(&other.real_root())));
        libraries.retain(|library| {
            let Ok(snapshot) = Snapshot::read_without_logs(&app.context, library) else { return false };
            ops::link_named(&snapshot, &self.name).is_some_and(|link| {
                let ends = [library.real_root(), real(&library.root.join(link.path()))];
                ends.iter().any(|end| roots.iter().any(|root| end.starts_with(root)))
            })
        });
        Ok(libraries)
    }
}

fn library(app: &App, written: &str) -> Result<Library> {
    let selection = if written.contains('/') {
        Selection { root: Some(written.into()), ..Selection::default() }
    } else {
        Selection { library: Some(written.to_owned()), ..Selection::default() }
    };
    selection.first_library(&app.context)
}
