//! Changing the policy file while keeping the user's comments and layout.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::DEFAULT_TEXT;
use crate::error::{At, Error, Result};
use crate::files;

pub struct PolicyEditor {
    file: PathBuf,
    document: DocumentMut,
}

impl PolicyEditor {
    /// Opens the file, or starts from the commented default if there is none.
    pub fn open(file: &Path) -> Result<Self> {
        let text = files::read_text_if_present(file)?;
        let document = text.as_deref().unwrap_or(DEFAULT_TEXT).parse().at(file)?;
        Ok(Self { file: file.to_owned(), document })
    }

    pub fn add_library(&mut self, name: &str, root: &Path, host: &str) -> Result<()> {
        let root = root.to_str().ok_or_else(|| {
            Error::in_file(root, "a policy cannot name a path that is not UTF-8")
                .with_hint("rename the folder")
        })?;
        let mut entry = Table::new();
        // A comment at the end of the file belongs to what is above it.
        let trailing = self.document.trailing().as_str().unwrap_or_default().to_owned();
        entry.decor_mut().set_prefix(trailing + "\n");
        self.document.set_trailing("");
        entry["root"] = value(root);
        entry["host"] = value(host);
        self.table("libraries")?.insert(name, Item::Table(entry));
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        files::replace(&self.file, self.document.to_string().as_bytes())
    }

    fn table(&mut self, name: &str) -> Result<&mut dyn TableLike> {
        let mut empty = Table::new();
        empty.set_implicit(true);
        let table = self.document.entry(name).or_insert(Item::Table(empty)).as_table_like_mut();
        table.ok_or_else(|| Error::in_file(&self.file, format!("`{name}` is not a table")))
    }
}
